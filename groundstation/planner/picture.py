"""A plan as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from swarmrig.core.grid import STEPS
from swarmrig.groundstation.planner.result import Plan

_MOST_NAMED = 10  # as many as there are colours


def draw(plan: Plan, path: Path) -> None:
    """Save the map, the paths and the areas, in the format that the file's ending names."""
    airspace, figure = plan.airspace, Figure(figsize=(8, 8), layout="constrained")
    axes, edge = figure.subplots(), -airspace.margin - 0.5
    extent = (edge, edge + airspace.width, edge, edge + airspace.height)
    axes.imshow(airspace.free, "gray", vmin=-1.5, vmax=1, origin="lower", extent=extent, interpolation="nearest")
    dot = max(8, 1000 / max(airspace.size[0], airspace.size[1], 25))
    for name, states in plan.paths.items():
        label = name if len(plan.paths) <= _MOST_NAMED else None
        (line,) = axes.plot(*zip(*(state.cell for state in states), strict=True), linewidth=1.4, label=label)
        colour, (dx, dy) = line.get_color(), STEPS[states[0].heading]
        if route := plan.routes[name]:
            axes.scatter(*zip(*(stop.cell for stop in route), strict=True), s=dot, color=colour, zorder=3)
        arrow = [
            (dx, dy),
            (-dx - 0.8 * dy, 0.8 * dx - dy),
            (-dx / 2, -dy / 2),
            (0.8 * dy - dx, -dy - 0.8 * dx),
            (dx, dy),
        ]
        axes.scatter(*states[0].cell, s=60 + 3 * dot, marker=arrow, color=colour, edgecolors="black", zorder=4)
    if plan.left:
        axes.scatter(*zip(*plan.left, strict=True), s=1.5 * dot, marker="x", color="black", label="left out")
    title = f"distance {plan.distance:.1f} cells, longest flight {plan.makespan} ticks"
    axes.set(title=title, xlabel="x (cells east)", ylabel="y (cells north)")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=150)
