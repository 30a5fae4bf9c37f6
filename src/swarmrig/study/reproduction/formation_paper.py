"""The experiments of Prasad, Manjunath and Ramasangu, "Multi-agent Polygon Formation using Reinforcement Learning".

Tables 1 and 2, Figures 1 to 4 and section 3.1.2 come from the paper's own learner: two actions, the states -2 to 3, and
a fresh table for each target. What it calls episodes are steps. Figures 5 to 8 are flights of the built-in scenarios.
"""

from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from swarmrig.navigation.grid import Cell
from swarmrig.recording.record import Status, TickRecord, Watcher
from swarmrig.sim.launch import run
from swarmrig.study.reproduction.section import Section
from swarmrig.vehicle.formation.learner import PAPER_STATES as STATES
from swarmrig.vehicle.formation.learner import PaperAxis

TARGETS: Mapping[int, Cell] = {1: (-1, 0), 2: (0, 1), 3: (1, 1), 4: (2, 0), 5: (1, -1), 6: (0, -1)}
ELIMINATED = {"hexagon": (), "pentagon": (4,), "square": (1, 4), "triangle": (3, 4, 5)}
PUBLISHED_STEPS = {"x": (2, 6, 9, 12, 9, 6), "y": (4, 7, 7, 4, 3, 3)}

_AXIS_NOTES = {
    "x": "Table 1 and Figures 1 and 2. Each agent starts at -2 with a table of zeros.",
    "y": "Table 2 and Figures 3 and 4, by the same learner that gives Table 1. It does not give the published counts: "
    "the paper has 6 steps from -2 to 0 along x and 4 along y, though it describes one algorithm for both.",
}


def walk(start: int, target: int) -> list[int]:
    """The states that a fresh learner passes through, from its start to its first arrival."""
    axis, states = PaperAxis(target), [start]
    while (state := states[-1]) != target:
        axis.learn(state, step := axis.step(state))
        states.append(state + step)
    return states


def reproduce_formation(folder: Path) -> list[Section]:
    """Run the paper's experiments, save their pictures in `folder`, and return each result beside the published one."""
    folder.mkdir(parents=True, exist_ok=True)
    return [_axis("x", folder), _axis("y", folder), _starts_and_targets(folder), _patterns(folder)]


def _axis(axis: str, folder: Path) -> Section:
    walks = {agent: walk(STATES[0], target["xy".index(axis)]) for agent, target in TARGETS.items()}
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    course, ends = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    for agent, states in walks.items():
        apart = 0.04 * (agent - 3.5)  # agents with one target walk alike
        (line,) = course.plot([state + apart for state in states], marker=".", label=f"agent {agent}")
        ends.plot([agent], states[:1], "o", [agent], states[-1:], "x", color=line.get_color(), fillstyle="none")
    course.set(xlabel="step", ylabel=axis, title=f"The way to the target along {axis}", yticks=STATES[:-1])
    course.legend(fontsize="small", ncols=2)
    ends.set(xlabel="agent", title="Start (o) and end (x)", xticks=list(walks))
    rows = [
        (agent, states[-1], published, len(states) - 1)
        for (agent, states), published in zip(walks.items(), PUBLISHED_STEPS[axis], strict=True)
    ]
    header = ("agent", "target", "steps, published", "steps, here")
    picture = _saved(figure, folder / f"formation-learning-{axis}.png")
    return Section(f"Polygon formation: learning along {axis}", _AXIS_NOTES[axis], header, rows, [picture])


def _starts_and_targets(folder: Path) -> Section:
    steps = {(start, target): len(walk(start, target)) - 1 for start, target in permutations(STATES, 2)}
    up, down = ([count for (start, target), count in steps.items() if (start < target) == way] for way in (True, False))
    text = (
        "Section 3.1.2 gives no figures, and finds that the steps depend on which way the target lies. "
        f"Over every start and target here, a target above the start takes {fmean(up):.1f} steps on average and one "
        f"below it {fmean(down):.1f}. The cause is the tie-break: an untried state always tries -1 first. "
        "That agrees with the paper for positive values, and for negative ones if -2 counts as lower than -1."
    )
    rows = [(start, *(steps.get((start, target), 0) for target in STATES)) for start in STATES]
    figure = Figure(figsize=(4.6, 3.6), layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(STATES, STATES, [row[1:] for row in rows], cmap="Blues")
    axes.set(xlabel="target", ylabel="start", title="Steps to the first arrival")
    figure.colorbar(mesh, ticks=MaxNLocator(integer=True))
    header = ("start", *(f"to {target}" for target in STATES))
    picture = _saved(figure, folder / "formation-starts-and-targets.png")
    return Section("Polygon formation: starts and targets", text, header, rows, [picture])


class _Trails(Watcher):
    """The cells that each vehicle has flown through. One that dies is forgotten."""

    def __init__(self) -> None:
        self.of: dict[int, list[Cell]] = {}

    def watch(self, record: TickRecord) -> None:
        for node, status in enumerate(record.statuses[:-1]):
            if status == Status.DEAD:
                self.of.pop(node, None)
            else:
                self.of.setdefault(node, []).append(record.state(node).cell)


def _patterns(folder: Path) -> Section:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    rows = []
    for axes, (name, gone) in zip(figure.subplots(1, 4, sharex=True, sharey=True), ELIMINATED.items(), strict=True):
        summary = run(name, watchers=[trails := _Trails()])
        published = [cell for agent, cell in TARGETS.items() if agent not in gone]
        axes.fill(*zip(*published, strict=True), color="0.88")
        for node, trail in trails.of.items():
            axes.plot(*zip(*trail, strict=True), color=f"C{node}", linewidth=0.8, alpha=0.6)
            axes.plot(*trail[0], "o", *trail[-1], "x", color=f"C{node}", fillstyle="none")
        axes.set(title=name, aspect="equal")
        flown = [trail[-1] for trail in trails.of.values()]
        rows.append((name, ", ".join(map(str, gone)) or "none", _listed(published), _listed(flown), summary.ticks))
    text = "Table 3 and Figures 5 to 8, flown over the lossy radio from random starts (o) to the slots (x)."
    header = ("pattern", "eliminated", "cells, published", "cells, here", "ticks")
    picture = _saved(figure, folder / "formation-patterns.png")
    return Section("Polygon formation: the four patterns", text, header, rows, [picture])


def _listed(cells: Sequence[Cell]) -> str:
    return " ".join(f"({x},{y})" for x, y in sorted(cells))


def _saved(figure: Figure, path: Path) -> Path:
    figure.savefig(path, dpi=90)
    return path
