"""Each tick as messages, and the MCAP file that holds them. A message's time is the run's own, from 0."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
from foxglove import messages as fox
from mcap.writer import Writer

from swarmrig.broker.radio.traffic import DROP_REASONS, EVERYONE
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import Status
from swarmrig.view.foxglove.primitives import WORLD, facing, pose, vector
from swarmrig.view.foxglove.scenery import Scenery
from swarmrig.view.scenes import Scene, deliveries, scenes_of, signals_dbm
from swarmrig.view.tables import figure_names
from swarmrig.view.wording import ALARMING

_NS = 10**9
_NUMBER, _TEXT = {"type": "number"}, {"type": "string"}


class Plain(NamedTuple):
    """A message in JSON, for what Foxglove has no schema of."""

    schema_name: str
    properties: dict[str, Any]
    values: dict[str, Any]


def _known(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


_STATE = {"status": _TEXT} | dict.fromkeys(
    ("east_m", "north_m", "up_m", "above_ground_m", "speed_mps", "battery_wh", "battery_ticks", "frames_heard"), _NUMBER
)
_LINK = {"sender": _TEXT, "receiver": _TEXT, "fate": _TEXT, "rssi_dbm": _NUMBER}
_LINKS = {"frames": {"type": "array", "items": {"type": "object", "properties": _LINK}}}


def foxglove_pieces(recording: Recording) -> Iterator[bytes]:
    with TemporaryFile() as file:  # the writer asks for its place in the file, which a pipe cannot tell
        output, topics = _Output(file), _Topics(recording)
        for scene in scenes_of(recording):
            time_ns = round(scene.record.tick * recording.setup.scenario.tick_s * _NS)
            for topic, message in topics.messages(scene, fox.Timestamp(*divmod(time_ns, _NS))):
                output.add(topic, message, time_ns)
        output.writer.add_metadata("summary", {name: json.dumps(value) for name, value in recording.summary.items()})
        output.writer.finish()
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


class _Output:
    def __init__(self, file: IO[bytes]) -> None:
        self.writer = Writer(file)
        self.writer.start(library="swarmrig")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}

    def add(self, topic: str, message: Any, time_ns: int) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._register(topic, message)
        data = json.dumps(message.values).encode() if isinstance(message, Plain) else message.encode()
        self.writer.add_message(self._channels[topic], time_ns, data, time_ns)

    def _register(self, topic: str, message: Any) -> int:
        if isinstance(message, Plain):
            name, language, encoding = message.schema_name, "jsonschema", "json"
            data = json.dumps({"type": "object", "properties": message.properties}).encode()
        else:
            schema = message.get_schema()
            name, language, encoding, data = schema.name, schema.encoding, schema.encoding, schema.data
        if name not in self._schemas:
            self._schemas[name] = self.writer.register_schema(name, language, data)
        return self.writer.register_channel(topic, encoding, self._schemas[name])


class _Topics:
    def __init__(self, recording: Recording) -> None:
        self._scenario, self._mission = recording.setup.scenario, recording.setup.mission
        self._scenery = Scenery(recording.setup)
        self._figures = dict.fromkeys(["tick", *figure_names(recording)], _NUMBER)
        self._before: Any = None

    def messages(self, scene: Scene, stamp: fox.Timestamp) -> Iterator[tuple[str, Any]]:
        record, names = scene.record, self._mission.nodes
        places, bearings = scene.places_m.tolist(), scene.bearings.tolist()
        frame = partial(fox.FrameTransform, timestamp=stamp, parent_frame_id=WORLD)
        nodes = list(zip(names, places, bearings, strict=True))
        frames = [frame(child_frame_id=name, translation=vector(*at), rotation=facing(to)) for name, at, to in nodes]
        yield "/tf", fox.FrameTransforms(transforms=frames)
        for name, place, bearing in nodes:
            yield f"/{name}/pose", fox.PoseInFrame(timestamp=stamp, frame_id=WORLD, pose=pose(place, bearing))
        yield from self._fixes(scene, stamp)
        yield from self._states(scene)
        yield from self._scenery.messages(scene, stamp, bearings)
        yield "/links", Plain("swarmrig.Links", _LINKS, {"frames": list(_frames(scene, names))})
        yield "/figures", Plain("swarmrig.Figures", self._figures, _known(**scene.figures | {"tick": record.tick}))
        for event, words in scene.events:
            level = fox.LogLevel.Warning if event.kind in ALARMING else fox.LogLevel.Info
            yield "/events", fox.Log(timestamp=stamp, level=level, name=event.kind, message=words)

    def _fixes(self, scene: Scene, stamp: fox.Timestamp) -> Iterator[tuple[str, Any]]:
        grid, site, terrain = self._scenario.world.earth, self._scenario.site, self._mission.terrain
        if grid:
            places = scene.places_m
            degrees = grid.to_degrees(places[:, :2] / self._mission.cell_m).tolist()
            altitudes = places[:, 2] + (terrain.elevation_m if terrain else site.home_elevation_m if site else 0)
            for name, (north, east), up in zip(self._mission.nodes, degrees, altitudes.tolist(), strict=True):
                fix = fox.LocationFix(timestamp=stamp, frame_id=name, latitude=north, longitude=east, altitude=up)
                yield f"/{name}/gps", fix

    def _states(self, scene: Scene) -> Iterator[tuple[str, Any]]:
        record, terrain = scene.record, self._mission.terrain
        places = scene.places_m
        moved = places - (places if self._before is None else self._before)
        self._before = places
        above = places[:, 2] - (terrain.height_at(*places[:, :2].T) if terrain else 0)
        rows = np.column_stack([places, above, np.hypot(*moved[:, :2].T) / self._scenario.tick_s]).round(3).tolist()
        heard = np.bincount(deliveries(record)[:, 1], minlength=len(rows)).tolist()
        observations = dict(zip(record.awake, record.observations, strict=True))
        for node, name in enumerate(self._mission.nodes):
            batteries = (seen.battery_wh, seen.battery_ticks) if (seen := observations.get(node)) else (None, None)
            values = Status(record.statuses[node]).name.lower(), *rows[node], *batteries, heard[node]
            yield f"/{name}/state", Plain("swarmrig.State", _STATE, _known(**dict(zip(_STATE, values, strict=True))))


def _frames(scene: Scene, names: Sequence[str]) -> Iterator[dict[str, Any]]:
    signals = signals_dbm(scene.record)
    for place, (sender, receiver, _) in enumerate(deliveries(scene.record).tolist()):
        signal = signals[place] if signals else None
        yield _known(sender=names[sender], receiver=names[receiver], fate="delivered", rssi_dbm=signal)
    for sender, receiver, reason in scene.drops.tolist():
        addressee = None if receiver == EVERYONE else names[receiver]
        yield _known(sender=names[sender], receiver=addressee, fate=DROP_REASONS[reason])
