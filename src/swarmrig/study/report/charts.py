"""A study's pictures. Hollow marks and starred cells stand for means that leave runs out."""

import io
import math
import textwrap
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from swarmrig.study.report.wording import percent, titled, with_interval
from swarmrig.study.results import COMPLETION, Results

MOST_PANELS = 12
_WIDTH_INCHES = 3.6
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#555555")  # after Okabe, Ito
_MARKS = "osD^vP<"
_INK, _FAINT = "#1f2933", "#d9dee4"
_STYLE: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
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


class Panel(NamedTuple):
    """One panel, narrow enough for a phone or a column of a paper."""

    title: str
    picture: Figure
    settings: Sequence[int]
    is_map: bool = False

    def files(self) -> dict[str, bytes]:
        """By ending. They hold no date, so that a study's files are the same each time."""
        files = {}
        for ending, blank in (("svg", ("Creator", "Date", "Format", "Type")), ("pdf", ("CreationDate",))):
            self.picture.savefig(content := io.BytesIO(), format=ending, metadata=dict.fromkeys(blank))
            self.picture.set_layout_engine("none")  # laying it out again would double the time
            files[ending] = content.getvalue()
        return files


def numeric_keys(results: Results) -> list[str]:
    """The varied keys that can be an axis, the one with the most values first."""
    design = results.design
    keys = [key for key in design.keys if design.is_numeric(key) and len(design.values(key)) > 1]
    return sorted(keys, key=lambda key: (key == design.compare, -len(design.values(key))))


def charts_of(results: Results, name: str) -> list[Panel]:
    """Curves against a numeric key, with a heat map if there are two. Without such a key, a dot for each setting."""
    return [*(_curves if numeric_keys(results) else _dots)(results, name), *_heat_maps(results, name)]


def _curves(results: Results, name: str) -> Iterator[Panel]:
    estimates = np.array(results.estimates(name))
    for chart, axes in _panels(results.groups(_line_keys(results)), height=2.7):
        _lines(axes, results, name, estimates, chart.settings)
        axes.set_ylabel(_axis_label(name))
        _legend(chart.picture, results)
        yield chart


def side_by_side(results: Results, names: Sequence[str]) -> Figure:
    """A panel of curves for each figure, of a study that varies one numeric key and at most one other."""
    picture = Figure(figsize=(3.4 * len(names), 3.2), layout="constrained")
    for axes, name in zip(picture.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        _lines(axes, results, name, np.array(results.estimates(name)), range(len(results.design.settings)))
        axes.set_title(_axis_label(name), loc="left")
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
    places, names = _places(values), design.values(series[0]) if series else []
    lines = defaultdict[int, Any](lambda: np.full((len(values), 4), np.nan))  # an impossible cell leaves a gap
    for number in numbers:
        labels = design.settings[number].labels
        style = names.index(labels[series[0]]) if series else 0
        lines[style][bisect_left(values, labels[along])] = *estimates[number], whole[number]
    for style, line in lines.items():
        mean, low, high, is_whole = line.T
        axes.plot(places, mean, color=_colour(style), linewidth=1.6)
        _marks(axes, np.array(places), mean, is_whole == 1, style)
        axes.fill_between(places, low, high, color=_colour(style), alpha=0.15, linewidth=0)
    if len(values) <= 9 and min(np.diff(places)) > 0.1 * (places[-1] - places[0]):
        axes.set_xticks(places, [f"{value:g}" for value in values])
    elif math.isinf(values[-1]):
        axes.set_xticks([places[0], places[-2], places[-1]], [f"{values[at]:g}" for at in (0, -2, -1)])
    axes.set_xlabel(along)
    axes.grid(axis="y")
    if name == COMPLETION:
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.set_ylim(_span(estimates))


def _span(estimates: Any) -> tuple[float, float]:
    """The same for every panel of a figure."""
    if not np.isfinite(estimates[:, 0]).any():
        return 0, 1
    # The mean of a handful of runs has a vast interval, which must not flatten every curve.
    least, most = np.nanmin(estimates[:, 0]), np.nanmax(estimates[:, 0])
    room = max(abs(least), abs(most)) / 2
    bottom, top = np.clip([np.nanmin(estimates), np.nanmax(estimates)], least - room, most + room)
    return bottom - (margin := (top - bottom) / 20 or 1), top + margin


def _heat_maps(results: Results, name: str) -> Iterator[Panel]:
    """The figure against two numeric keys, if there are two."""
    design = results.design
    if len(keys := numeric_keys(results)[:2]) < 2:
        return
    columns, rows = (sorted(design.values(key)) for key in keys)
    estimates, whole = results.estimates(name), _is_whole(results, name)
    known = [estimate.value for estimate in estimates if not math.isnan(estimate.value)] or [0]
    low, high = (0, 1) if name == COMPLETION else (min(known), max(known))
    colours = matplotlib.colormaps["YlOrRd_r" if name == COMPLETION else "YlGnBu"].with_extremes(bad="#eceff2")
    has_text = len(columns) <= 6 and len(rows) <= 10
    for chart, axes in _panels(results.groups(keys), height=min(max(1 + 0.4 * len(rows), 2.7), 5)):
        grid = np.full((len(rows), len(columns)), np.nan)
        for number in chart.settings:
            labels, (value, least, most) = design.settings[number].labels, estimates[number]
            x, y = columns.index(labels[keys[0]]), rows.index(labels[keys[1]])
            grid[y, x] = value
            if has_text:
                text = with_interval(estimates[number]).replace(" ± ", "\n±") + "*" * (not whole[number])
                text = f"{percent(value)}\n{100 * least:.0f}-{100 * most:.0f}" if name == COMPLETION else text
                size = 9 if len(columns) <= 5 else 8
                is_dark = sum(colours((value - low) / (high - low or 1))[:3]) < 1.6
                axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=size, color="w" if is_dark else _INK)
        mesh = axes.pcolormesh(grid, cmap=colours, vmin=low, vmax=max(high, low + 1e-9), edgecolor="w", linewidth=0.5)
        for axis, values, key in ((axes.xaxis, columns, keys[0]), (axes.yaxis, rows, keys[1])):
            every = math.ceil(len(values) / 7)
            axis.set_ticks(np.arange(0.5, len(values), every), [f"{value:g}" for value in values[::every]])
            axis.set_label_text(key)
        if has_text:
            chart.picture.suptitle(_axis_label(name), size=9.5)
        else:
            chart.picture.colorbar(mesh, ax=axes, label=_axis_label(name), aspect=35)
        yield chart._replace(is_map=True)


def _dots(results: Results, name: str) -> Iterator[Panel]:
    design, key = results.design, results.design.rivals
    rivals = design.values(key) if key else [design.base.source]
    estimates, whole = np.array(results.estimates(name)), _is_whole(results, name)
    for chart, axes in _panels(results.groups([key or ""]), height=min(0.9 + 0.28 * len(rivals), 12)):
        for number in chart.settings:
            mean, low, high = estimates[number]
            style = rivals.index(design.settings[number].labels[key]) if key else 0
            axes.plot([low, high], [style, style], color=_colour(style), linewidth=2)
            _marks(axes, np.array([mean]), np.array([style]), whole[[number]], style)
        axes.set_yticks(range(len(rivals)), [_short(design.short_label(key or "", each), 18) for each in rivals])
        axes.set(xlabel=_axis_label(name), xlim=_span(estimates), ylim=(len(rivals) - 0.5, -0.5))
        axes.grid(axis="x")
        if name == COMPLETION:
            axes.set_xlim(-0.04, 1.04)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        yield chart


def _panels(groups: dict[str, list[int]], height: float) -> Iterator[tuple[Panel, Axes]]:
    for title, numbers in list(groups.items())[:MOST_PANELS]:
        lines = list(map(_short, filter(None, title.split(", "))))
        picture = Figure(figsize=(_WIDTH_INCHES, height + 0.2 * len(lines)), layout="constrained")
        axes = picture.add_subplot()
        axes.set_title("\n".join(lines), loc="left")
        yield Panel(title, picture, numbers), axes


def _marks(axes: Axes, x: Any, y: Any, whole: Any, style: int) -> None:
    for chosen, face in ((whole, _colour(style)), (~whole, "w")):
        mark = _MARKS[style % len(_MARKS)]
        axes.plot(x[chosen], y[chosen], mark, color=_colour(style), markerfacecolor=face, markersize=5)


def _legend(picture: Figure, results: Results) -> None:
    design, (_, *series) = results.design, _line_keys(results)
    if not series:
        return
    key = series[0]
    names = [design.short_label(key, value) for value in design.values(key)]
    handles = [Line2D([], [], color=_colour(n), marker=_MARKS[n % len(_MARKS)], ms=5) for n in range(len(names))]
    labels = [f" {_short(name)}" for name in names[:24]]
    across = max(int(picture.get_figwidth() / (0.5 + 0.07 * max(map(len, labels)))), 1)
    picture.set_figheight(picture.get_figheight() + 0.2 * math.ceil(len(labels) / across))
    title = None if key in ("strategy", "case") else key
    spacing = {"columnspacing": 0.8, "handletextpad": 0.1, "handlelength": 1.5}
    picture.legend(handles[:24], labels, title=title, loc="outside upper center", ncols=across, **spacing)


def _places(values: Sequence[float]) -> list[float]:
    """Where sorted values go on an axis. Infinity stands a little past the last of the others."""
    if not math.isinf(values[-1]):
        return list(values)
    return [*values[:-1], values[-2] + ((values[-2] - values[0]) / 4 or 1)]


def _is_whole(results: Results, name: str) -> Any:
    return (np.isnan(results.values(name)) != results.flown).all(axis=1)


def _colour(style: int) -> str:
    return COLOURS[style % len(COLOURS)]


def _axis_label(name: str) -> str:
    return textwrap.fill(titled(_short(name)), 30)


def _short(label: object, most: int = 40) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(label))
    return text if len(text) <= most else "…" + text[1 - most :]
