"""The right-hand side of a picture: the run's faults, and the same three charts as the page has."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from swarmrig.api.drawing import Measure
from swarmrig.view.history import History
from swarmrig.view.palette import COLOURS

LEFT, WIDTH = 0.585, 0.385
_FAULTS_SHOWN = 5
_MAX_POINTS = 300


class Charts:
    """The faults and the three measures, over the whole run."""

    def __init__(self, figure: Figure, history: History) -> None:
        self._history, self._measures = history, history.setup.profile.measures
        self._last = max(len(history.figures) - 1, 1)
        self._faults = self._row(figure, "Faults", 0.635, 0.15)
        self._draw_faults(self._faults)
        self._charts = [self._row(figure, m.name, 0.47 - 0.165 * n, 0.095) for n, m in enumerate(self._measures)]
        for axes, measure in zip(self._charts, self._measures, strict=True):
            self._draw_share(axes, measure)
        self._charts[-1].xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))

    def draw(self, tick: int) -> Iterator[Artist]:
        """The cursor, and each measure's value under it."""
        for axes in (self._faults, *self._charts):
            yield axes.axvline(tick, color=COLOURS["ink"], linewidth=1.2, clip_on=False)
        for axes, measure in zip(self._charts, self._measures, strict=True):
            part, whole = _part_and_whole(measure, self._history.figures[tick])
            words = f"{part / whole:.1%}" if whole and part % 1 else f"{part:,g} of {whole:,g}"
            yield axes.text(1, 1.15, words, transform=axes.transAxes, ha="right", size=9.5, color=COLOURS["ink"])

    def _row(self, figure: Figure, name: str, bottom: float, height: float) -> Axes:
        axes = figure.add_axes(
            (LEFT, bottom, WIDTH, height), xlim=(0, self._last), ylim=(0, 1.04), xticks=[], yticks=[]
        )
        axes.spines[["left", "right", "top"]].set_visible(False)
        axes.spines["bottom"].set_color(COLOURS["line"])
        axes.tick_params(color=COLOURS["line"], labelcolor=COLOURS["muted"], labelsize=8)
        figure.text(LEFT, bottom + height + 0.014, name, size=9.5, color=COLOURS["muted"])
        return axes

    def _draw_faults(self, axes: Axes) -> None:
        faults = list(self._history.faults.values())
        if len(faults) > _FAULTS_SHOWN:
            rest = faults[_FAULTS_SHOWN - 1 :]
            faults[_FAULTS_SHOWN - 1 :] = [(rest[0][0], max(end for _, end, _ in rest), f"{len(rest)} more")]
        axes.set_ylim(max(len(faults), 4) - 0.4, -0.5)
        for lane, (began, ended, words) in enumerate(faults):
            axes.barh(lane, min(ended, self._last) - began, 0.8, began, color=COLOURS["dropped"], alpha=0.18, lw=0)
            axes.vlines(began, lane - 0.4, lane + 0.4, COLOURS["dropped"])
            is_late = began > 0.6 * self._last
            side = "right" if is_late else "left"
            axes.text(
                began, lane, f" {words} ", ha=side, va="center_baseline", size=8, color=COLOURS["ink"], clip_on=True
            )
        if not faults:
            axes.text(0, 0, "none", va="center", size=9, color=COLOURS["muted"])

    def _draw_share(self, axes: Axes, measure: Measure) -> None:
        """In a long run, each point pools several ticks."""
        pairs = np.array([_part_and_whole(measure, figures) for figures in self._history.figures])
        ticks = np.arange(0, len(pairs), len(pairs) // _MAX_POINTS + 1)
        parts, wholes = np.add.reduceat(pairs, ticks).T
        ticks, shares = ticks[wholes > 0], parts[wholes > 0] / wholes[wholes > 0]
        axes.fill_between(ticks, shares, color=COLOURS["accent"], alpha=0.12, linewidth=0)
        axes.plot(ticks, shares, color=COLOURS["accent"], linewidth=1.2)


def _part_and_whole(measure: Measure, figures: Mapping[str, Any]) -> tuple[float, float]:
    return figures.get(measure.part) or 0, figures.get(measure.whole) or 0
