"""The map in a picture. `draw` returns what it added, so that an animation can take it away again."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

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
_LABEL_SIDES = (((9, 0), "left"), ((0, 12), "center"), ((0, -12), "center"), ((-9, 0), "right"))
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
        record, names = scene.record, self._mission.nodes
        for node, cell in enumerate(scene.points.tolist()):
            colour, status = self._colours[node], Status(record.statuses[node])
            shape = _HOUSE if node == len(names) - 1 else _DART
            turned = MarkerStyle(shape, transform=Affine2D().rotate_deg(-scene.bearings[node]))
            if status == Status.DEAD:
                yield self._marks([cell], "x", 8, mec=colour, mew=2.2 * self._size)
            elif status == Status.FROZEN:
                yield self._marks([cell], turned, 12, mfc=COLOURS["field"], mec=colour)
            else:
                yield self._marks([cell], turned, 13, mfc=colour, mec=COLOURS["field"], mew=0.6)

    def _names(self, scene: Scene) -> Iterator[Artist]:
        """Each takes the first side of its node that covers no node and no other name, or is left out."""
        record, axes = scene.record, self._axes
        half = 5 * axes.figure.dpi / 72
        taken = [Bbox([middle - half, middle + half]) for middle in axes.transData.transform(scene.points)]
        for node, (name, cell) in enumerate(zip(self._mission.nodes, scene.points.tolist(), strict=True)):
            status = Status(record.statuses[node])
            words = name if status == Status.AWAKE else f"{name} {status.name.lower()}"
            style: dict[str, Any] = {"size": 8, "color": self._colours[node], "bbox": _LABEL_BACKING}
            for offset, across in _LABEL_SIDES:
                label = axes.annotate(words, cell, offset, textcoords="offset points", ha=across, va="center", **style)
                if not (box := label.get_window_extent()).count_overlaps(taken):
                    taken.append(box)
                    yield label
                    break
                label.remove()

    def _picture(self, pixels: Pixels, **style: Any) -> Artist:
        return self._axes.imshow(pixels, origin="lower", extent=edges(self._mission), **style)

    def _lines(self, lines: Any, **style: Any) -> Artist:
        return self._axes.add_collection(LineCollection(list(lines), **style), autolim=False)

    def _marks(self, cells: Any, shape: Any, size: float, **style: Any) -> Artist:
        return self._axes.plot(*np.reshape(cells, (-1, 2)).T, ls="", marker=shape, ms=size * self._size, **style)[0]
