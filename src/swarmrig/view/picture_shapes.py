"""A mission's shapes in a picture. page/map_shapes.js draws the same in the browser."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Polygon
from matplotlib.path import Path

from swarmrig.api.drawing import MARKERS, Shape
from swarmrig.view.palette import COLOURS

_CHECK = Path([(-0.8, -0.1), (-0.2, -0.7), (0.8, 0.6)])
_FLAG = Path([(0, 0), (0, 1.6), (1, 1.2), (0, 0.8)])
_MARKERS = {"dot": ("o", 7.5), "check": (_CHECK, 7), "cross": ("x", 6), "flag": (_FLAG, 20)}
_MOST_KEYS = 3


def draw_shapes(axes: Axes, shapes: Iterable[Shape], cell_m: float, scale: float) -> Iterator[Artist]:
    markers = defaultdict[tuple[str, str], list[Any]](list)
    for shape in shapes:
        points, colour = np.array(shape.points_m) / cell_m, COLOURS[f"tone-{shape.tone}"]
        if shape.kind in MARKERS:
            markers[shape.kind, shape.tone].append(points[0])
        elif shape.kind == "line":
            yield axes.add_line(Line2D(points[:, 0], points[:, 1], color=colour, lw=1.2))
        elif not shape.levels:
            outline = Circle(points[0], shape.radius_m / cell_m) if shape.kind == "circle" else Polygon(points)
            outline.set(facecolor=f"{colour}22", edgecolor=colour, linewidth=1.0)
            yield axes.add_patch(outline)
        if shape.label:
            yield axes.annotate(
                shape.label, points[0], (9, -4), textcoords="offset points", size=7, color=COLOURS["muted"]
            )
    for (kind, tone), marked in markers.items():
        yield axes.plot(*np.transpose(marked), **_style(kind, tone, scale))[0]


def legend_keys(shapes: Iterable[Shape]) -> list[Line2D]:
    named = list({shape.name: shape for shape in shapes if shape.name}.values())[:_MOST_KEYS]
    keys = [Line2D([], [], label=shape.name.lower(), **_style(shape.kind, shape.tone, 0.8)) for shape in named]
    for key in keys:
        key.set_markersize(min(key.get_markersize(), 12))
    return keys


def _style(kind: str, tone: str, scale: float) -> dict[str, Any]:
    colour = COLOURS[f"tone-{tone}"]
    if kind not in _MARKERS:
        return {"color": colour, "ls": "", "marker": "s"} if kind == "raster" else {"color": colour, "lw": 1.2}
    marker, size = _MARKERS[kind]
    paint = {"mfc": colour, "mec": COLOURS["ink"], "mew": 0.4} if kind == "dot" else {"mfc": "none", "mec": colour}
    return {"ls": "", "marker": marker, "ms": size * scale, "mew": 1.2 * scale, **paint}
