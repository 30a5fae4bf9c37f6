"""The map in a picture. `draw` returns what it added, so that an animation can take it away again."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform

from swarmrig.broker.radio.traffic import EVERYONE
from swarmrig.recording.record import Status
from swarmrig.view.beliefs import cells_of
from swarmrig.view.history import History
from swarmrig.view.mosaic import Mosaic, Pixels, tinted
from swarmrig.view.palette import COLOURS, FLEET_COLOURS
from swarmrig.view.picture_shapes import draw_shapes
from swarmrig.view.scenes import Scene, deliveries
from swarmrig.view.site import edges, relief, zone_outlines

_DART = Path([(0, 1.1), (0.85, -0.9), (0, -0.45), (-0.85, -0.9), (0, 1.1)], closed=True)
_HOUSE = Path([(0, 1), (0.9, 0.15), (0.7, 0.15), (0.7, -0.8), (-0.7, -0.8), (-0.7, 0.15), (-0.9, 0.15), (0, 1)])
_LABEL_BACKING = {"fc": COLOURS["field"], "alpha": 0.75, "lw": 0, "pad": 0.6}
_LABEL_SIDES, _LABEL_GAP = np.array([(1, 0), (0, 1), (0, -1), (-1, 0)]), np.array([9, 8])
_NAMED_FLEET = 30
_MAX_LINKS = 2000


class MapPicture:
    """The site and the fleet at one tick."""

    def __init__(self, axes: Axes, history: History) -> None:
        self._axes, self._history, self._mission = axes, history, history.setup.mission
        fleet = len(self._mission.fleet)
        self._colours = np.array([FLEET_COLOURS[node % len(FLEET_COLOURS)] for node in range(fleet)] + [COLOURS["ink"]])
        self._size = 1.0 if fleet <= _NAMED_FLEET and max(self._mission.size) <= 100 else 0.55
        self._mosaic = Mosaic(self._mission, round(max(axes.bbox.size)))
        self._labels: dict[str, tuple[Text, Any]] = {}
        self._draw_terrain()

    def draw(self, scene: Scene, trail_ticks: int) -> list[Artist]:
        tick = scene.record.tick
        trails = self._history.places[max(tick - trail_ticks, 0) : tick + 1, :-1].swapaxes(0, 1)
        rasters = self._mosaic.paint(self._history.shapes[tick])
        return [
            *([] if rasters is None else [self._picture(rasters, zorder=0.8)]),
            *self._hazards(scene),
            self._lines(trails, colors=self._colours, alpha=0.5, linewidths=1.4 * self._size),
            *self._intentions(scene),
            *self._frames(scene),
            *draw_shapes(self._axes, self._history.shapes[tick], self._mission.cell_m, self._size),
            *self._nodes(scene),
            *(self._names(scene) if len(self._mission.fleet) <= _NAMED_FLEET else ()),
        ]

    def _draw_terrain(self) -> None:
        axes, (width, height) = self._axes, self._mission.size
        west, east, south, north = edges(self._mission)
        axes.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[], facecolor=COLOURS["field"])
        if self._mission.terrain:
            pixels, contours, _ = relief(self._mission, self._mission.terrain)
            if any(shape.levels for shapes in self._history.shapes.values() for shape in shapes):
                pixels[..., :3] = pixels[..., :3].mean(axis=2, keepdims=True)  # grey leaves colour to the rasters
            self._picture(pixels, zorder=0, interpolation="bilinear")
            self._lines(contours, colors=COLOURS["muted"], linewidths=0.4, alpha=0.4, zorder=0.5)
        elif max(width, height) <= 64:
            axes.vlines(np.arange(width + 1) - 0.5, -0.5, height - 0.5, COLOURS["grid"], linewidth=0.7, zorder=0)
            axes.hlines(np.arange(height + 1) - 0.5, -0.5, width - 0.5, COLOURS["grid"], linewidth=0.7, zorder=0)
        self._picture(tinted(COLOURS["no-fly"], 255 * ~self._mission.airspace.free), zorder=1)
        for kind, name, rings, middle in zone_outlines(self._history.setup):
            self._lines(rings, colors=COLOURS["muted"], linewidths=0.8, linestyles="--" if kind == "fence" else "-")
            axes.annotate(name, middle, ha="center", va="center", size=7, color=COLOURS["ink"], parse_math=False)
        axes.spines[:].set_color(COLOURS["line"])

    def _hazards(self, scene: Scene) -> Iterator[Artist]:
        walls = [(*cell, *cell) for cell, tick in self._history.new_no_fly.items() if tick <= scene.record.tick]
        blackouts = [fault.region for fault in scene.faults.values() if fault.region]
        for boxes, fill in ((walls, COLOURS["no-fly"]), (blackouts, COLOURS["dropped"] + "18")):
            for west, south, east, north in boxes:
                size = east - west + 1, north - south + 1
                box = Rectangle((west - 0.5, south - 0.5), *size, fc=fill, ec=COLOURS["dropped"], lw=0.6, ls=":")
                yield self._axes.add_patch(box)

    def _intentions(self, scene: Scene) -> Iterator[Artist]:
        cells = scene.points
        for node, belief in (scene.record.beliefs or {}).items():
            colour = self._colours[node]
            if (route := cells_of(belief, "route")) and len(cells) <= _NAMED_FLEET + 1:
                points = np.reshape([*cells[node], *route], (1, -1, 2))
                yield self._lines(points, colors=colour, linewidths=1.2, linestyles=[(0, (1, 2.2))], alpha=0.8)
            if slot := cells_of(belief, "slot"):
                yield self._marks([slot], "s", 13, mfc="none", mec=colour, mew=0.7)

    def _frames(self, scene: Scene) -> Iterator[Artist]:
        cells = scene.points
        heard, lost = (
            cells[np.unique(rows[rows[:, 1] != EVERYONE, :2], axis=0)[:: len(rows) // _MAX_LINKS + 1]]
            for rows in (deliveries(scene.record), scene.drops)
        )
        lost[:, 1] = lost[:, 0] + 0.62 * (lost[:, 1] - lost[:, 0])  # it stops short of its receiver
        yield self._lines(heard, colors=COLOURS["delivered"], linewidths=0.7 * self._size, alpha=0.45)
        yield self._lines(lost, colors=COLOURS["dropped"], linewidths=0.7 * self._size, alpha=0.7, linestyles="--")
        yield self._marks(lost[:, 1], "x", 4.5, mec=COLOURS["dropped"], mew=1.1 * self._size)

    def _nodes(self, scene: Scene) -> Iterator[Artist]:
        """One collection for each status, as an artist for each node would take most of an animation's time."""
        statuses, field = np.frombuffer(scene.record.statuses, np.uint8), COLOURS["field"]
        for status in np.unique(statuses):
            nodes = np.flatnonzero(statuses == status)
            colours, (x, y) = self._colours[nodes], scene.points[nodes].T
            if status == Status.DEAD:
                yield self._axes.scatter(x, y, (8 * self._size) ** 2, c=colours, marker="x", lw=2.2 * self._size)
                continue
            size, face, edge, width = (12, field, colours, 1) if status == Status.FROZEN else (13, colours, field, 0.6)
            marks = self._axes.scatter(x, y, (size * self._size) ** 2, fc=face, ec=edge, lw=width)
            turns = (Affine2D().rotate_deg(-scene.bearings[node]).scale(0.46) for node in nodes)
            shapes = (_HOUSE if node == len(statuses) - 1 else _DART for node in nodes)
            marks.set_paths(list(map(Path.transformed, shapes, turns)))
            yield marks

    def _names(self, scene: Scene) -> Iterator[Artist]:
        """Each takes the first side of its node that covers no node and no other name, or is left out."""
        axes, pixels = self._axes, self._axes.transData.transform(scene.points)
        point = axes.figure.dpi / 72
        taken = [Bbox([middle - 5 * point, middle + 5 * point]) for middle in pixels]
        for node, name in enumerate(self._mission.nodes):
            status = Status(scene.record.statuses[node])
            label, size = self._label(name if status == Status.AWAKE else f"{name} {status.name.lower()}", node)
            for side in _LABEL_SIDES:
                middle = pixels[node] + side * (size / 2 + _LABEL_GAP * point)
                if not (box := Bbox([middle - size / 2, middle + size / 2])).count_overlaps(taken):
                    taken.append(box)
                    label.set_position(middle)
                    yield axes.add_artist(label)
                    break

    def _label(self, words: str, node: int) -> tuple[Text, Any]:
        """Placed in pixels, with its width and height. It is laid out once for all frames."""
        if words not in self._labels:
            label = Text(0, 0, words, size=8, color=self._colours[node], ha="center", va="center", clip_on=False)
            label.set(bbox=_LABEL_BACKING, transform=IdentityTransform(), figure=self._axes.figure)
            self._labels[words] = label, label.get_window_extent().size
        return self._labels[words]

    def _picture(self, pixels: Pixels, **style: Any) -> Artist:
        return self._axes.imshow(pixels, origin="lower", extent=edges(self._mission), **style)

    def _lines(self, lines: Any, **style: Any) -> Artist:
        return self._axes.add_collection(LineCollection(list(lines), **style), autolim=False)

    def _marks(self, cells: Any, shape: Any, size: float, **style: Any) -> Artist:
        return self._axes.plot(*np.reshape(cells, (-1, 2)).T, ls="", marker=shape, ms=size * self._size, **style)[0]
