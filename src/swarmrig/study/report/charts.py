"""A study's pictures. Hollow marks and starred cells stand for means that leave incomplete runs out."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from swarmrig.study.report.wording import percent, with_interval
from swarmrig.study.results import COMPLETION, Results

_MOST_PANELS = 12
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#555555")  # after Okabe, Ito
_MARKS = "osD^vP<"
_INK, _FAINT = "#1f2933", "#d9dee4"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "swarmrig",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8894a0",
    "axes.axisbelow": True,
    "grid.color": _FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


def svg_of(picture: Figure) -> str:
    text = io.StringIO()
    picture.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]


def numeric_keys(results: Results) -> list[str]:
    """The varied keys that can be an axis, the one with the most values first."""
    design = results.design
    keys = [key for key in design.keys if design.is_numeric(key) and len(design.values(key)) > 1]
    return sorted(keys, key=lambda key: (key == design.compare, -len(design.values(key))))


def curves(results: Results, name: str) -> Figure:
    """The figure against a numeric key, a line for each rival. Without such a key, a dot for each setting."""
    if not numeric_keys(results):
        return _dots(results, name)
    picture, estimates = Figure(layout="constrained"), np.array(results.estimates(name))
    for axes, numbers in _panels(picture, results.groups(_line_keys(results)), height=3.0):
        _lines(axes, results, name, estimates, numbers)
    picture.axes[0].set_ylabel(name)
    _legend(picture, results)
    return picture


def side_by_side(results: Results, names: Sequence[str]) -> Figure:
    """A panel of curves for each figure, of a study that varies one numeric key and at most one other."""
    picture = Figure(figsize=(3.4 * len(names), 3.2), layout="constrained")
    for axes, name in zip(picture.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        _lines(axes, results, name, np.array(results.estimates(name)), range(len(results.design.settings)))
        axes.set_title(name, loc="left")
    _legend(picture, results)
    return picture


def _line_keys(results: Results) -> list[str]:
    """The key along the axis, then the one that tells the lines apart if there is another."""
    design, along = results.design, numeric_keys(results)[0]
    return [along, *sorted((key for key in design.keys if key != along), key=lambda key: key != design.rivals)][:2]


def _lines(axes: Axes, results: Results, name: str, estimates: Any, numbers: Sequence[int]) -> None:
    design, whole = results.design, _is_whole(results, name)
    along, *series = _line_keys(results)
    values = sorted(design.values(along))
    places, lines = _places(values), defaultdict[tuple[Any, ...], list[int]](list)
    for number in sorted(numbers, key=lambda number: design.settings[number].labels[along]):
        lines[tuple(design.settings[number].labels[key] for key in series)].append(number)
    for style, own in enumerate(lines.values()):
        mean, low, high = estimates[own].T
        axes.plot(places, mean, color=_colour(style), linewidth=1.6)
        _marks(axes, np.array(places), mean, whole[own], style)
        axes.fill_between(places, low, high, color=_colour(style), alpha=0.15, linewidth=0)
    if len(values) <= 11 and min(np.diff(places)) > 0.07 * (places[-1] - places[0]):
        axes.set_xticks(places, [f"{value:g}" for value in values])
    elif math.isinf(values[-1]):
        axes.set_xticks([places[0], places[-2], places[-1]], [f"{values[at]:g}" for at in (0, -2, -1)])
    axes.set_xlabel(along)
    axes.grid(axis="y")
    if name == COMPLETION:
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif np.isfinite(estimates[:, 0]).any():
        # The mean of a handful of runs has a vast interval, which must not flatten every curve.
        least, most = np.nanmin(estimates[:, 0]), np.nanmax(estimates[:, 0])
        room = max(abs(least), abs(most)) / 2
        bottom, top = np.clip([np.nanmin(estimates), np.nanmax(estimates)], least - room, most + room)
        axes.set_ylim(bottom - (margin := (top - bottom) / 20 or 1), top + margin)


def heat_maps(results: Results, name: str) -> Figure | None:
    """The figure against two numeric keys, if there are two."""
    design = results.design
    if len(keys := numeric_keys(results)[:2]) < 2:
        return None
    columns, rows = (sorted(design.values(key)) for key in keys)
    estimates, whole = results.estimates(name), _is_whole(results, name)
    known = [estimate.value for estimate in estimates if not math.isnan(estimate.value)] or [0]
    low, high = (0, 1) if name == COMPLETION else (min(known), max(known))
    colours = matplotlib.colormaps["YlOrRd_r" if name == COMPLETION else "YlGnBu"].with_extremes(bad="#eceff2")
    picture = Figure(layout="constrained")
    panels = results.groups(keys)
    for axes, numbers in _panels(picture, panels, height=min(max(1.3 + 0.45 * len(rows), 3), 6)):
        grid = np.full((len(rows), len(columns)), np.nan)
        for number in numbers:
            labels, (value, least, most) = design.settings[number].labels, estimates[number]
            x, y = columns.index(labels[keys[0]]), rows.index(labels[keys[1]])
            grid[y, x] = value
            if len(columns) <= 8 and len(rows) <= 10:
                text = with_interval(estimates[number]).replace(" ± ", "\n±") + "*" * (not whole[number])
                text = f"{percent(value)}\n{100 * least:.0f}-{100 * most:.0f}" if name == COMPLETION else text
                size = 9 if len(columns) * min(len(panels), 3) <= 12 else 7
                is_dark = sum(colours((value - low) / (high - low or 1))[:3]) < 1.6
                axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=size, color="w" if is_dark else _INK)
        mesh = axes.pcolormesh(grid, cmap=colours, vmin=low, vmax=max(high, low + 1e-9), edgecolor="w", linewidth=0.5)
        for axis, values, key in ((axes.xaxis, columns, keys[0]), (axes.yaxis, rows, keys[1])):
            every = math.ceil(len(values) / 10)
            axis.set_ticks(np.arange(0.5, len(values), every), [f"{value:g}" for value in values[::every]])
            axis.set_label_text(key)
    picture.colorbar(mesh, ax=picture.axes, label=name, aspect=35)
    return picture


def _dots(results: Results, name: str) -> Figure:
    design = results.design
    rivals = design.values(design.rivals) if design.rivals else [design.base.source]
    estimates, whole = np.array(results.estimates(name)), _is_whole(results, name)
    picture = Figure(layout="constrained")
    groups = results.groups([design.rivals or ""])
    for axes, numbers in _panels(picture, groups, height=min(1 + 0.28 * len(rivals), 12)):
        for style, number in enumerate(numbers):
            mean, low, high = estimates[number]
            axes.plot([low, high], [style, style], color=_colour(style), linewidth=2)
            _marks(axes, np.array([mean]), np.array([style]), whole[[number]], style)
        axes.set_yticks(range(len(rivals)), list(map(_short, rivals)))
        axes.set(xlabel=name, ylim=(len(rivals) - 0.5, -0.5))
        axes.grid(axis="x")
        if name == COMPLETION:
            axes.set_xlim(-0.04, 1.04)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    return picture


def _panels(picture: Figure, groups: dict[str, list[int]], height: float) -> Iterator[tuple[Axes, list[int]]]:
    shown = list(groups.items())[:_MOST_PANELS]
    across = 2 if len(shown) == 4 else min(len(shown), 3)
    down = math.ceil(len(shown) / across)
    picture.set_size_inches(5.6 if across == 1 else 11.2, height * down + 0.4)
    if len(shown) < len(groups):
        picture.supxlabel(f"The first {len(shown)} of {len(groups)} panels. The table below has every setting.")
    for place, (title, numbers) in enumerate(shown, 1):
        first = picture.axes[0] if picture.axes else None
        axes = picture.add_subplot(down, across, place, sharex=first, sharey=first)
        axes.set_title("\n".join(map(_short, title.split(", "))), loc="left")
        yield axes, numbers


def _marks(axes: Axes, x: Any, y: Any, whole: Any, style: int) -> None:
    for chosen, face in ((whole, _colour(style)), (~whole, "w")):
        mark = _MARKS[style % len(_MARKS)]
        axes.plot(x[chosen], y[chosen], mark, color=_colour(style), markerfacecolor=face, markersize=5)


def _legend(picture: Figure, results: Results) -> None:
    design, (_, *series) = results.design, _line_keys(results)
    if not series:
        return
    key = series[0]
    names = [f"{key} = {value:g}" if design.is_numeric(key) else value for value in design.values(key)]
    handles = [Line2D([], [], color=_colour(n), marker=_MARKS[n % len(_MARKS)], ms=5) for n in range(len(names))]
    labels = [f" {_short(name)}" for name in names[:24]]
    across = int(picture.get_figwidth() / (0.6 + 0.075 * max(map(len, labels))))
    picture.set_figheight(picture.get_figheight() + 0.2 * (len(labels) // across))
    picture.legend(handles[:24], labels, loc="outside upper center", ncols=across, columnspacing=1, handletextpad=0.2)


def _places(values: Sequence[float]) -> list[float]:
    """Where sorted values go on an axis. Infinity stands a little past the last of the others."""
    if not math.isinf(values[-1]):
        return list(values)
    return [*values[:-1], values[-2] + ((values[-2] - values[0]) / 4 or 1)]


def _is_whole(results: Results, name: str) -> Any:
    return (results.complete == results.flown).all(axis=1) | results.counts_every_run(name)


def _colour(style: int) -> str:
    return COLOURS[style % len(COLOURS)]


def _short(label: object) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(label))
    return text if len(text) <= 44 else "…" + text[-43:]
