"""The Foxglove export, read with the standard MCAP reader and nothing but the file's own schemas."""

import json
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from flying import scripted
from google.protobuf import descriptor_pb2, message_factory
from mcap.reader import make_reader

import swarmrig
from swarmrig import MissionRules, Shape
from swarmrig.cli.export import command as export

ORIGIN = 61.5, 28.3


class Shaded(MissionRules):
    def shapes(self):
        yield Shape("raster", [(0, 0), (200, 200)], "open", levels=[[255, 0], [0, 0]])
        yield Shape("circle", [(100, 100)], radius_m=10.0 * (self.world.tick // 4 + 1), label="ring")


@cache
def protobuf_class(name, data):
    return message_factory.GetMessages(list(descriptor_pb2.FileDescriptorSet.FromString(data).file))[name]


def conforms(value, schema):
    if schema["type"] == "object":
        return all(conforms(part, schema["properties"][key]) for key, part in value.items())
    if schema["type"] == "array":
        return all(conforms(part, schema["items"]) for part in value)
    return isinstance(value, {"string": str, "number": int | float}[schema["type"]])


def exported(folder, *scenario, **options):
    """The summary, the records, and by topic each message under its time in seconds."""
    summary = swarmrig.run(*scenario, out=folder / "run", **options)
    export(folder / "run", out=folder / "run.mcap")
    topics = defaultdict(lambda: defaultdict(list))
    with (folder / "run.mcap").open("rb") as file:
        for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            if schema.encoding == "protobuf":
                value = protobuf_class(schema.name, schema.data).FromString(message.data)
            else:
                value = json.loads(message.data)
                assert conforms(value, json.loads(schema.data))
            topics[channel.topic][message.log_time / 1e9].append(value)
    return summary, list(swarmrig.load_run(folder / "run").ticks()), topics


def xyz(point):
    return [point.x, point.y, point.z]


def test_a_flight_over_terrain_decodes_to_what_was_flown(tmp_path):
    settings = {"max_ticks": 20, "tick_s": 0.5, "strategy": "greedy", "world.origin": ORIGIN, "fleet.airframe": "grid"}
    summary, records, topics = exported(tmp_path, "hills", settings, faults=["kill:uav2@9"])
    assert list(topics["/uav1/pose"]) == list(topics["/figures"]) == [tick / 2 for tick in range(21)]
    mission = swarmrig.load_run(tmp_path / "run").setup.mission
    for record in records:
        seconds, places = record.tick / 2, record.positions_m().tolist()
        places = [[east, north, up + mission.terrain.height_at(east, north)] for east, north, up in places]
        assert [xyz(each.translation) for each in topics["/tf"][seconds][0].transforms] == places
        pose = topics["/uav1/pose"][seconds][0].pose
        yaw = np.degrees(2 * np.arctan2(pose.orientation.z, pose.orientation.w))
        assert xyz(pose.position) == places[0] and round(90 - yaw) % 360 == 45 * record.headings[0]
    fates = [frame["fate"] for (links,) in topics["/links"].values() for frame in links["frames"]]
    assert fates.count("delivered") == summary.frames_delivered > 0
    assert any(update.entities[0].lines for (update,) in topics["/scene/links"].values())
    assert topics["/figures"][10][0]["areas_visited"] == summary.areas_visited
    assert "kill uav2" in [log.message for log in topics["/events"][4.5]]
    assert [topics["/uav2/state"][seconds][0]["status"] for seconds in (4, 4.5)] == ["awake", "dead"]

    fix, (_, north_m, up_m) = topics["/uav1/gps"][10][0], places[0]
    assert fix.latitude == pytest.approx(ORIGIN[0] + north_m / 111_440, abs=2e-6)
    assert fix.altitude == pytest.approx(up_m + mission.terrain.elevation_m)
    ground = np.array([xyz(point) for point in topics["/scene/site"][0][0].entities[0].triangles[0].points])
    assert ground[:, 2] == pytest.approx(mission.terrain.height_at(*ground[:, :2].T), abs=0.51)


def test_each_message_of_a_missions_shapes_is_whole(tmp_path):
    *_, topics = exported(tmp_path, {"mission": f"{__file__}:Shaded", "max_ticks": 9}, agent=scripted())
    rings = {seconds: update.entities[0].lines for seconds, (update,) in topics["/scene/mission"].items()}
    assert {seconds: [max(point.x for point in ring.points) for ring in lines] for seconds, lines in rings.items()} == {
        0: [110],
        4: [120],
        8: [130],
    }
    (grid,) = topics["/scene/raster"][0]
    rows, columns = np.frombuffer(grid.data, np.uint8).reshape(-1, grid.column_count, 4)[..., 3].nonzero()
    east, north = columns * grid.cell_size.x + grid.pose.position.x, rows * grid.cell_size.y + grid.pose.position.y
    assert [east.min(), north.min(), east.max(), north.max()] == pytest.approx([0, 0, 100, 100], abs=5)
