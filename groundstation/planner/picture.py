"""A plan as a picture."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle

from swarmrig.api.mission import Mission
from swarmrig.groundstation.planner.result import Plan
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import HEADING_NUMBER, Cell

_MOST_NAMED = 10  # as many as there are colours
_ARROW = [(0, 5), (-4, -5), (0, -2), (4, -5), (0, 5)]


def _columns(cells: Iterable[Cell]) -> np.ndarray:
    return np.reshape(list(cells), (-1, 2)).T


def draw(plan: Plan, path: Path) -> None:
    """Save the map, the paths and the areas, in the format that the file's ending names."""
    figure, axes = _map(plan.airspace)
    dot = max(2.5, 180 / max(*plan.airspace.size, 30))
    for name, states in plan.paths.items():
        label = name if len(plan.paths) <= _MOST_NAMED else None
        (line,) = axes.plot(*_columns(state.cell for state in states), linewidth=1.4, label=label)
        colour, ((x, y), heading) = line.get_color(), states[0]
        axes.plot(*_columns(stop.cell for stop in plan.routes[name]), "o", markersize=dot, color=colour, zorder=3)
        arrow = MarkerStyle(_ARROW).rotated(deg=-45 * HEADING_NUMBER[heading])
        axes.plot(x, y, marker=arrow, markersize=6 + dot, color=colour, markeredgecolor="black", zorder=4)
    if plan.left:
        axes.plot(*_columns(plan.left), "x", markersize=dot + 1, color="black", label="left out")
    seconds = max((cost.seconds for cost in plan.flights.values()), default=0)
    longest = f"{seconds:.0f} s" if seconds else f"{plan.makespan} ticks"
    _save(figure, axes, f"distance {plan.distance:.1f} cells, longest flight {longest}", path)


def draw_tracks(mission: Mission, tracks_m: Mapping[str, Sequence[Sequence[float]]], path: Path) -> None:
    """Likewise, for a mission's own plan."""
    figure, axes = _map(mission.airspace)
    for name, track in tracks_m.items():
        label = name if len(tracks_m) <= _MOST_NAMED else None
        axes.plot(*np.reshape(track, (-1, 2)).T / mission.cell_m, linewidth=1.4, label=label)
    _save(figure, axes, f"the plan of the {mission.name}", path)


def _map(airspace: Airspace) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, 8), layout="constrained")
    axes, edge = figure.subplots(), -airspace.margin - 0.5
    extent = (edge, edge + airspace.width, edge, edge + airspace.height)
    axes.imshow(airspace.free, "gray", vmin=-1.5, vmax=1, origin="lower", extent=extent, interpolation="nearest")
    return figure, axes


def _save(figure: Figure, axes: Axes, title: str, path: Path) -> None:
    axes.set(title=title, xlabel="x (cells east)", ylabel="y (cells north)")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=150)
