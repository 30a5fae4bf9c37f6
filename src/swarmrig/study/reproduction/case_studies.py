"""Section 4.6 of the thesis. It gives its three worlds only as pictures, so these are laid out from its description."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swarmrig.navigation.grid import Cell
from swarmrig.recording.record import Summary, TickRecord, Watcher
from swarmrig.sim.launch import run
from swarmrig.study.report.charts import COLOURS
from swarmrig.study.report.wording import figure
from swarmrig.study.reproduction.runner import THESIS_WORLD, ExperimentRunner
from swarmrig.study.reproduction.section import Section


def _block(west: int, south: int, east: int, north: int) -> list[Cell]:
    return [(x, y) for x in range(west, east + 1) for y in range(south, north + 1)]


class _Case(NamedTuple):
    groups: list[list[Cell]]
    no_fly: list[Cell]


_ISLES = [_block(3, 21, 5, 23), _block(13, 17, 15, 19), _block(24, 19, 26, 21)]
_CASES = {
    "Figure 4.5, isles": _Case(_ISLES, []),
    "Figure 4.6, isles with a wall": _Case(_ISLES, _block(0, 13, 21, 13)),
    "Figure 4.7, no-fly zones": _Case(
        [[(2, 24)], [(15, 24)], [(27, 24)]], _block(6, 12, 11, 29) + _block(18, 12, 23, 29)
    ),
}
_STARTS = [[x, 2, "N"] for x in (14, 15, 16)]
_AT_A_GROUP_CELLS = 3
_PUBLISHED_SPREAD = {"Greedy": "stays together", "Feature-Q": "stays together", "MACS": "divides"}


class _Tracks(Watcher):
    def __init__(self) -> None:
        self.places: list[Any] = []

    def watch(self, record: TickRecord) -> None:
        self.places.append(record.cells()[:-1])


def case_studies(runner: ExperimentRunner) -> list[Section]:
    picture, rows = Figure(figsize=(7.5, 7.8), layout="constrained"), []
    for panels, (title, case) in zip(picture.subplots(3, 3), _CASES.items(), strict=True):
        world = {"world.areas": [cell for group in case.groups for cell in group], "world.no_fly": case.no_fly}
        for axes, (name, keys) in zip(panels, runner.strategies.items(), strict=True):
            summary, tracks = runner.workers.submit(_flown, world | keys | {"fleet.vehicles": _STARTS}).result()
            cost = figure(summary.cost) if summary.outcome == "complete" else summary.outcome
            spread = _PUBLISHED_SPREAD[name], *_spread(case, tracks)
            rows.append((title, name, *spread, cost, summary.ticks, summary.no_fly_entries))
            _draw(axes, case, tracks)
            axes.set_title(f"{name}, cost {cost}")
        panels[0].set_ylabel(title)
    text = (
        "One flight each, by three vehicles over a perfect radio. The thesis observes that under Greedy and Feature-Q "
        "the whole fleet makes for one group of areas, while MACS divides it; and that only Feature-Q, now and then, "
        "crosses a no-fly cell. The groups are counted that some vehicle comes to first, and last."
    )
    header = ("world", "algorithm", "published", "first groups", "last groups", "cost", "ticks", "no-fly entries")
    return [Section("Figures 4.5 to 4.7: the case studies", text, header, rows, [runner.save(picture, "thesis-cases")])]


def _flown(keys: Mapping[str, Any]) -> tuple[Summary, Any]:
    tracks = _Tracks()
    summary = run("standard", {**THESIS_WORLD, **keys}, mode="inproc", watchers=[tracks])
    return summary, np.stack(tracks.places, axis=1)


def _spread(case: _Case, tracks: Any) -> tuple[int, int]:
    """How many different groups of areas are some vehicle's first, and how many are some vehicle's last."""
    middles = np.array([np.mean(group, axis=0) for group in case.groups])
    distances = np.linalg.norm(tracks[:, :, None] - middles, axis=3)
    met = [nearby for own in distances if (nearby := np.nonzero(own <= _AT_A_GROUP_CELLS)[1]).size]
    return len({groups[0] for groups in met}), len({groups[-1] for groups in met})


def _draw(axes: Axes, case: _Case, tracks: Any) -> None:
    for cells, colour in ((case.no_fly, "#8894a0"), ([cell for group in case.groups for cell in group], "#e6b800")):
        axes.plot(*np.reshape(cells, (-1, 2)).T, "s", color=colour, markersize=4)
    for number, track in enumerate(tracks):
        axes.plot(*(track + 0.2 * (number - 1)).T, "o-", color=COLOURS[number], linewidth=1, markevery=[0], ms=3)
    axes.set(xlim=(-4, 33), ylim=(-4, 33), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set_visible(True)
