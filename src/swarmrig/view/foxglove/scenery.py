"""The 3D scene: the site, the mission's shapes, the fleet and its frames."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from foxglove import messages as fox

from swarmrig.api.drawing import MARKERS, Shape
from swarmrig.broker.radio.traffic import EVERYONE
from swarmrig.navigation.grid import Cell
from swarmrig.recording.record import Status
from swarmrig.scenario.setup import Setup
from swarmrig.view.foxglove.primitives import WORLD, colour, line, points, pose, text, update, vector
from swarmrig.view.mosaic import Mosaic, Pixels, tinted
from swarmrig.view.palette import COLOURS, FLEET_COLOURS
from swarmrig.view.scenes import Scene, deliveries
from swarmrig.view.site import edges, lattice, relief, zone_outlines

_MESH_POINTS, _RASTER_PIXELS = 120, 256
_TRAIL_POINTS, _MAX_TRAIL_TICKS = 600, 40
_CIRCLE = np.exp(np.linspace(0, 2j * np.pi, 49))
_LIFT_M = 0.5  # so that what lies on the ground is not hidden in it


class Scenery:
    """Gives the messages of the `/scene` topics, from a run's scenes taken in order."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._mission = setup, setup.mission
        fleet = len(self._mission.fleet)
        self._size_m = max(self._mission.size) * self._mission.cell_m / 70
        self._colours = [FLEET_COLOURS[node % len(FLEET_COLOURS)] for node in range(fleet)] + [COLOURS["muted"]]
        self._trail = deque[Any](maxlen=min(max(_TRAIL_POINTS // fleet, 2), _MAX_TRAIL_TICKS))
        self._shapes: dict[int, tuple[Shape, list[tuple[str, Any]]]] = {}
        self._no_fly = set(self._mission.no_fly)
        self._mosaic = Mosaic(self._mission, _RASTER_PIXELS)

    def messages(self, scene: Scene, stamp: fox.Timestamp, bearings: Sequence[float]) -> Iterator[tuple[str, Any]]:
        record = scene.record
        if not record.tick:
            yield "/scene/site", update(stamp, "site", triangles=[self._ground()], **self._zones())
        closed = {event.cell for event in record.events if event.kind == "new_no_fly" and event.cell}
        self._no_fly |= closed
        if closed or (self._no_fly and not record.tick):
            yield "/scene/no_fly", update(stamp, "no_fly", triangles=[self._tiles(sorted(self._no_fly))])
        yield from self._mission_shapes(scene, stamp)
        yield "/scene/fleet", update(stamp, "fleet", **self._fleet(scene, bearings))
        yield "/scene/links", update(stamp, "links", lines=list(self._frames(scene)))

    def _on_ground(self, places_m: Any, lift_m: float = _LIFT_M) -> Any:
        places, terrain = np.reshape(places_m, (-1, 2)).astype(float), self._mission.terrain
        heights = terrain.height_at(*places.T) if terrain else np.zeros(len(places))
        return np.column_stack([places, heights + lift_m]).tolist()

    def _ground(self) -> fox.TriangleListPrimitive:
        mission, terrain = self._mission, self._mission.terrain
        x, y = lattice(mission, _MESH_POINTS if terrain else 2)
        paint = tinted(COLOURS["grid"], np.full(x.shape, 255)) / 255
        if terrain:
            shade = relief(mission, terrain, _MESH_POINTS).pixels / 255
            paint[..., :3] += (shade[..., :3] - paint[..., :3]) * shade[..., 3:]
        corners, columns = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1), x.shape[1]
        return fox.TriangleListPrimitive(
            pose=pose(),
            points=points(self._on_ground(np.dstack([x, y]) * mission.cell_m, -_LIFT_M)),
            colors=[fox.Color(r=r, g=g, b=b, a=a) for r, g, b, a in paint.reshape(-1, 4).tolist()],
            indices=(corners + np.array([0, 1, columns + 1, 0, columns + 1, columns])).ravel().tolist(),
        )

    def _zones(self) -> dict[str, Any]:
        zones, paint, cell_m = list(zone_outlines(self._setup)), colour(COLOURS["muted"]), self._mission.cell_m
        named = [(zone.name, np.multiply(zone.middle, cell_m)) for zone in zones if zone.name]
        return {
            "lines": [line(self._on_ground(ring * cell_m), paint) for zone in zones for ring in zone.rings],
            "texts": [text(name, self._on_ground(middle)[0], paint) for name, middle in named],
        }

    def _tiles(self, cells: Sequence[Cell]) -> fox.TriangleListPrimitive:
        corners = np.array(cells)[:, None] + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
        indices = 4 * np.arange(len(cells))[:, None] + np.array([0, 1, 2, 0, 2, 3])
        places = points(self._on_ground(corners * self._mission.cell_m))
        return fox.TriangleListPrimitive(
            pose=pose(), points=places, color=colour(COLOURS["no-fly"]), indices=indices.ravel().tolist()
        )

    def _mission_shapes(self, scene: Scene, stamp: fox.Timestamp) -> Iterator[tuple[str, Any]]:
        changed = [self._shapes.pop(number)[0] for number in scene.erased] + list(scene.drawn.values())
        self._shapes |= {number: (shape, list(self._primitives(shape))) for number, shape in scene.drawn.items()}
        if any(not shape.levels for shape in changed):
            kinds = defaultdict[str, list[Any]](list)
            for kind, primitive in (pair for _, pairs in self._shapes.values() for pair in pairs):
                kinds[kind].append(primitive)
            yield "/scene/mission", update(stamp, "mission", **kinds)
        if any(shape.levels for shape in changed):
            yield "/scene/raster", self._grid(stamp, self._mosaic.paint(shape for shape, _ in self._shapes.values()))

    def _primitives(self, shape: Shape) -> Iterator[tuple[str, Any]]:
        paint, places = colour(COLOURS[f"tone-{shape.tone}"]), self._on_ground(shape.points_m)
        if shape.kind in MARKERS:
            yield "spheres", fox.SpherePrimitive(pose=pose(places[0]), size=vector(*[self._size_m] * 3), color=paint)
        elif shape.kind == "circle":
            rim = complex(*shape.points_m[0]) + shape.radius_m * _CIRCLE
            yield "lines", line(self._on_ground(np.column_stack([rim.real, rim.imag])), paint)
        elif not shape.levels:
            yield "lines", line(places + places[:1] * (shape.kind == "polygon"), paint)
        if shape.label:
            yield "texts", text(shape.label, np.add(places[0], (0, 0, 2 * self._size_m)).tolist(), paint)

    def _grid(self, stamp: fox.Timestamp, pixels: Pixels | None) -> fox.Grid:
        """A grid is flat, so over terrain it floats at the height of the highest ground."""
        pixels = np.zeros((1, 1, 4), np.uint8) if pixels is None else pixels
        mission, byte = self._mission, fox.PackedElementFieldNumericType.Uint8
        west, _, south, _ = np.multiply(edges(mission), mission.cell_m).tolist()
        top = float(mission.terrain.heights_m.max()) if mission.terrain else 0.0
        channels = enumerate(("red", "green", "blue", "alpha"))
        return fox.Grid(
            timestamp=stamp,
            frame_id=WORLD,
            pose=pose((west, south, top)),
            cell_size=fox.Vector2(x=self._mosaic.pixel_m[0], y=self._mosaic.pixel_m[1]),
            column_count=pixels.shape[1],
            row_stride=4 * pixels.shape[1],
            cell_stride=4,
            fields=[fox.PackedElementField(name=name, offset=offset, type=byte) for offset, name in channels],
            data=pixels.tobytes(),
        )

    def _fleet(self, scene: Scene, bearings: Sequence[float]) -> dict[str, Any]:
        places, size = scene.places_m.tolist(), self._size_m
        self._trail.append(places)
        dart = {
            "shaft_length": 0.2 * size,
            "shaft_diameter": 0.3 * size,
            "head_length": 1.6 * size,
            "head_diameter": size,
        }
        arrows, texts, lines = [], [], []
        for node, (name, place) in enumerate(zip(self._mission.nodes, places, strict=True)):
            status = Status(scene.record.statuses[node])
            paint = colour(self._colours[node], 1.0 if status == Status.AWAKE else 0.4)
            words = name if status == Status.AWAKE else f"{name} {status.name.lower()}"
            texts.append(text(words, (*place[:2], place[2] + 2 * size), paint))
            if node < len(self._mission.fleet):
                arrows.append(fox.ArrowPrimitive(pose=pose(place, bearings[node]), color=paint, **dart))
                lines.append(line((then[node] for then in self._trail), paint))
        station = fox.CubePrimitive(
            pose=pose(places[-1]), size=vector(size, size, size), color=colour(self._colours[-1])
        )
        return {"arrows": arrows, "texts": texts, "lines": lines, "cubes": [station]}

    def _frames(self, scene: Scene) -> Iterator[fox.LinePrimitive]:
        places = scene.places_m.tolist()
        for fate, rows in (("delivered", deliveries(scene.record)), ("dropped", scene.drops)):
            if ends := np.unique(rows[rows[:, 1] != EVERYONE, :2], axis=0).ravel().tolist():
                yield line(places, colour(COLOURS[fate], 0.7), 1, type=fox.LinePrimitiveLineType.LineList, indices=ends)
