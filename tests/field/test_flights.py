"""`swarmrig field` and the boards as real processes, with the stand-ins in the test's own, where the truth is known."""

import json
import math
import os
import re
import select
import signal
import subprocess
import sys
import time
import venv
from contextlib import ExitStack
from importlib.metadata import distribution
from itertools import count
from pathlib import Path

import pytest
from flying import NEAREST, swarmrig_cli
from swarming import until

from swarmrig import load_run
from swarmrig.cli import rehearse
from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid
from swarmrig.recording.jsonl import jsonl_lines
from swarmrig.scenario.airframes import airframe_named
from swarmrig.sim.rehearsal import free_listen
from swarmrig.vehicle.autopilot.mavlink import mav
from swarmrig.vehicle.autopilot.ports import open_port
from swarmrig.vehicle.autopilot.stand_in import StandIn, StandInSettings, UdpStandIn
from swarmrig.view.replay import replay
from swarmrig.view.scene_store import SceneStore

EARTH = EarthGrid((-35.36, 149.16), 20)
STARTS = [(0, 0), (7, 0), (0, 7)]
WALL = [(3, 2), (3, 3), (3, 4), (4, 4)]
AREAS = [(2, 3), (5, 3), (6, 6), (3, 6), (4, 1)]
SPEED, QUADCOPTER = 5, airframe_named("quadcopter")
SET_UP = {"FENCE_ENABLE": 1, "RTL_RETURN_ALT": 20}
HURRIED = (
    "import functools, swarmrig.cli.field as field, swarmrig.cli.main as main; "
    f"field.FieldOptions = functools.partial(field.FieldOptions, speed={SPEED}); main.main()"
)
"""`swarmrig`, with flights on a quicker clock."""
SCENARIO = f"""
tick_s = 1.0
fleet = {{ motion = "rotor", vehicles = {json.dumps([[*start, "N"] for start in STARTS])} }}
site = {{ altitude_m = 20, altitude_step_m = 6 }}
[world]
size = [8, 8]
margin = 0
origin = {list(EARTH.origin)}
areas = {json.dumps(AREAS)}
no_fly = {json.dumps(WALL)}
"""
TROUBLED = """
from swarmrig import Agent, Decision

class Troubled(Agent):
    def step(self, observation, inbox):
        if observation.cell == (0, 1):
            raise RuntimeError("out of ideas")
        while observation.cell == (1, 7):
            pass
        return Decision({"uav1": "N", "uav2": "N" if observation.cell[1] < 3 else "W", "uav3": "E"}[self.briefing.name])
"""


def descendants(pid):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        yield from (int(child), *descendants(child))


def is_broker(pid):
    return re.search("mosquitto|amqtt", Path(f"/proc/{pid}/cmdline").read_text())


class Aircraft(UdpStandIn):
    """Keeps all that it is told, and everywhere that it has been."""

    def __init__(self, number, firmware, take_off_s):
        super().__init__(
            StandInSettings(
                firmware, number, EARTH.middle_of(STARTS[number - 1]), QUADCOPTER, SPEED, 0.3, take_off_s, SET_UP
            )
        )
        self.may_take_off = lambda: bool(self.vehicle.fence)
        self.told, self.track = [], []
        hear, advance = self.vehicle.hear, self.vehicle.advance
        self.vehicle.hear = lambda data: self.told.extend(hear(data))
        self.vehicle.advance = lambda now, unix_s: (
            self.track.append((*self.where, self.vehicle.position[2])),
            advance(now, unix_s + 1000),  # so GPS time is not this host's
        )

    @property
    def where(self):
        return tuple(EARTH.to_cells(self.vehicle.place).tolist())

    @property
    def targets(self):
        return [message for message in self.told if message.get_type() == "SET_POSITION_TARGET_GLOBAL_INT"]

    def is_near(self, cell):
        return math.dist(self.where, cell) < 0.3

    def wait_for_targets(self, more):
        so_far = len(self.targets)
        until(lambda: len(self.targets) >= so_far + more)

    def gets_no_targets(self):
        """Between the board's next two heartbeats. What comes before the first may have been on its way."""
        so_far = len(self.told)
        until(lambda: sum(message.get_type() == "HEARTBEAT" for message in self.told[so_far:]) >= 2)
        return "TARGET" not in " ".join(message.get_type() for message in self.told[so_far:]).split("HEARTBEAT")[1]


class Field(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.flight = folder, folder / "flight"
        (folder / "site.toml").write_text(SCENARIO)

    def start(self, name, *arguments):
        return self.launch(name, [sys.executable, "-m", *map(str, arguments)])

    def launch(self, name, command, env=None):
        with (self.folder / f"{name}.txt").open("a") as log:
            process = self.enter_context(subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log))
        self.callback(process.kill)
        return process

    def ground(self, *options):
        where = "--listen", f"127.0.0.1:{free_listen().port}", "--out", self.flight
        options = "site.toml", *where, "--start-in", 1000, "--upload-fence", *options
        process = self.launch("ground", [sys.executable, "-c", HURRIED, "field", *map(str, options)])
        until(lambda: "--resume" in self.said("ground") or process.poll(), 300)
        return process

    def board(self, number, address, *more):
        options = "--autopilot", address, "--out", self.flight, *more
        return self.start(f"uav{number}", "swarmrig.vehicle.join", f"flight/keys/uav{number}.join.json", *options)

    def aircraft(self, number, firmware, take_off_s=0):
        aircraft = self.enter_context(Aircraft(number, firmware, take_off_s))
        aircraft.board = self.board(number, aircraft.address)
        return aircraft

    def said(self, name):
        return (self.folder / f"{name}.txt").read_text()

    def hears(self, name, words):
        until(lambda: words in self.said(name))


@pytest.fixture
def field(tmp_path):
    with Field(tmp_path) as field:
        yield field
        print(*(file.read_text() for file in tmp_path.glob("*.txt")), sep="\n")


def test_three_vehicles_survey_a_site_and_their_recordings_replay(field):
    ground = field.ground("--set", f"strategy={NEAREST}")
    fleet = [field.aircraft(n, firmware, n * 0.5) for n, firmware in enumerate(["ardupilot", "px4", "px4"], 1)]
    field.hears("ground", " of 5 areas visited")  # two may be counted at once
    os.kill(next(pid for pid in descendants(ground.pid) if is_broker(pid)), signal.SIGKILL)
    assert ground.wait(120) == 0
    assert "the broker was ended by signal 9 (Killed), and is being started again" in field.said("ground")
    track = [point for aircraft in fleet for point in aircraft.track]
    assert all(min(math.dist(area, point[:2]) for point in track) < 0.4 for area in AREAS)
    assert not {(round(x), round(y)) for x, y, _ in track} & set(WALL)
    for number, (aircraft, start) in enumerate(zip(fleet, STARTS, strict=True)):
        field.hears(f"uav{number + 1}", "the mission has ended (complete)")
        under_way = [height for *place, height in aircraft.track if math.dist(place, start) > 0.5]
        assert all(abs(height - (20 + 6 * number)) < 2 for height in under_way)
        said = {(message.get_type(), getattr(message, "command", None)) for message in aircraft.told}
        asked = "COMMAND_LONG", mav.MAV_CMD_SET_MESSAGE_INTERVAL  # and so it never arms, takes off or sets a mode
        others = {kind for kind, _ in said - {asked} if not kind.startswith("MISSION_")}
        assert others == {"HEARTBEAT", "SET_POSITION_TARGET_GLOBAL_INT", "PARAM_REQUEST_READ"}
        assert {getattr(message, "mission_type", 1) for message in aircraft.told} == {mav.MAV_MISSION_TYPE_FENCE}
        aircraft.board.terminate()
        assert aircraft.board.wait(30) == 0

    recording = load_run(field.flight)
    assert (recording.summary.outcome, recording.summary.areas_visited) == ("complete", len(AREAS))
    assert recording.summary.frames_delivered > 0
    verdicts = [replay(recording, node) for node in recording.setup.mission.nodes]
    assert all(verdict.difference is None for verdict in verdicts) and sum(each.steps > 3 for each in verdicts) > 1
    for path in (field.flight, field.flight / "uav1.1.swarmlog", field.flight / "ground.1.swarmlog"):
        store = SceneStore(load_run(path).setup, trusted=False)
        store.load(load_run(path))
        assert len(store) == load_run(path).summary.ticks + 1 > 5 and store.details(0) and store.mission()
    assert len(list(jsonl_lines(recording))) == recording.summary.ticks + 3
    assert all(path.stat().st_mode & 0o077 == 0 for path in field.flight.glob("keys/*"))


def test_an_agent_that_raises_hangs_or_heads_into_a_no_fly_cell_leaves_its_aircraft_holding(field):
    (field.folder / "troubled.py").write_text(TROUBLED)
    field.ground("--set", "strategy=troubled.py:Troubled", "--set", "step_timeout_s=1")
    fleet = [field.aircraft(number, "px4") for number in (1, 2, 3)]
    field.hears("uav1", "out of ideas")
    field.hears("uav2", "W from (4, 3) is no legal move")
    field.hears("uav3", "did not return within 1 s")
    field.hears("ground", "uav3: holding: its agent has failed")
    for aircraft, cell in zip(fleet, [(0, 1), (4, 3), (1, 7)], strict=True):
        until(lambda: math.dist(aircraft.where, cell) < 0.5)  # noqa: B023
        aircraft.wait_for_targets(5)
        assert aircraft.vehicle.is_guided and math.dist(aircraft.where, cell) < 0.5
    replayed = swarmrig_cli("replay", field.flight / "uav1.1.swarmlog", "--node", "uav1")
    assert replayed.returncode == 3 and "out of ideas" in replayed.stderr


def test_one_aircraft_through_a_lost_fix_a_ground_restart_a_reboot_and_a_take_over(field):
    (field.folder / "pacer.py").write_text(
        "from swarmrig import Agent, Decision\nclass Pacer(Agent):\n"
        "    def step(self, seen, inbox):\n        return Decision('S' if seen.cell[1] else 'N')\n"
    )
    ground = field.ground("--set", "strategy=pacer.py:Pacer")
    aircraft = field.aircraft(1, "ardupilot")

    def paces():
        until(lambda: aircraft.is_near((0, 1)))
        until(lambda: aircraft.is_near((0, 0)))

    def holds():
        aircraft.wait_for_targets(16)
        return len({(target.lat_int, target.lon_int) for target in aircraft.targets[-7:]}) == 1

    paces()
    aircraft.vehicle.has_fix = False
    until(lambda: field.said("uav1").endswith("no fresh 3D fix\n"))
    assert holds()
    aircraft.vehicle.has_fix = True
    paces()

    ground.send_signal(signal.SIGINT)
    assert ground.wait(30) == 130
    field.hears("uav1", "the mission has ended (interrupted)")
    assert holds()
    aircraft.board.kill()
    aircraft.board.wait()
    aircraft.board = field.board(1, aircraft.address)
    until(lambda: "no word from the ground yet" in field.said("uav1").rpartition("listens to")[2])
    assert holds()
    field.start("ground", "swarmrig", "field", "--resume", field.flight)
    paces()

    aircraft.vehicle.take_over()
    field.hears("uav1", "the pilot has taken over")
    assert aircraft.vehicle.hand_over() and aircraft.gets_no_targets()
    aircraft.board.kill()
    field.board(1, aircraft.address)
    until(lambda: field.said("uav1").count("the pilot has taken over") == 2)
    assert aircraft.gets_no_targets()
    verdict = replay(load_run(field.flight), "uav1")
    assert verdict.steps > 4 and verdict.difference is None


def test_a_bundle_flies_over_a_serial_line_with_nothing_but_the_light_dependencies_and_pymavlink(field):
    ours, theirs = os.openpty()
    field.callback(os.close, ours)
    field.callback(os.close, theirs)
    field.ground("--set", "strategy=greedy", "--waive", "fence")
    bundle, light = field.folder / "bundle", field.folder / "light"
    assert swarmrig_cli("bundle", field.folder / "site.toml", "--field", "--out", bundle).returncode == 0
    light.mkdir()
    wanted = re.findall(r"^\w+", (bundle / "requirements.txt").read_text(), re.MULTILINE)
    assert wanted == ["aiomqtt", "msgpack", "numpy", "pyzmq", "pymavlink", "cryptography"]
    for package in map(distribution, [*wanted, "paho-mqtt"]):
        for top in {file.parts[0] for file in package.files} - {".."}:
            (light / top).symlink_to(package.locate_file(top))
    venv.create(bundle / ".venv")
    command = bundle / "fly", "flight/keys/uav1.join.json", "--autopilot", f"{os.ttyname(theirs)},921600"
    field.launch("uav1", command, env={"PATH": os.environ["PATH"], "PYTHONPATH": light, "PYTHONDONTWRITEBYTECODE": "1"})
    field.hears("uav1", "listens to system 1")
    with pytest.raises(BadInput, match="another program has it"):
        open_port(command[-1])
    settings = StandInSettings("px4", 1, EARTH.origin, QUADCOPTER, SPEED, parameters=SET_UP)
    vehicle, steps = StandIn(settings, lambda data: os.write(ours, data)), count()

    def has_left():
        vehicle.hear(os.read(ours, 4096) if select.select([ours], [], [], 0)[0] else b"")
        vehicle.advance(0.02 * next(steps), time.time() + 1000)
        return math.hypot(*vehicle.position[:2]) > 30

    until(has_left)


def test_a_rehearsal_flies_the_default_strategy_and_a_cut_off_log_still_opens(tmp_path):
    small = "fleet.vehicles=3", "world.size=[10, 10]", "world.areas=6", "world.no_fly=6", "complete_when=reported"
    options = [part for setting in small for part in ("--set", setting)]
    ran = swarmrig_cli("rehearse", *options, "--speed", 8, "--out", tmp_path / "r", "--json")
    assert ran.returncode == 0, ran.stderr
    summary = json.loads(ran.stdout)
    assert summary["areas_reported"] == 6 and summary["least_separation_m"] >= 4
    assert summary["seconds"] > 5 and summary["least_zone_distance_m"] > 0
    recording = load_run(tmp_path / "r")
    assert [replay(recording, node).difference for node in recording.setup.mission.nodes] == [None] * 4

    whole = (tmp_path / "r" / "ground.1.swarmlog").read_bytes()
    (cut := Path(tmp_path, "cut.swarmlog")).write_bytes(whole[:-300] + bytes(500))
    assert load_run(cut).is_cut_off and 0 < load_run(cut).summary.ticks < recording.summary.ticks
    cut.write_bytes(whole.replace(b"swarmlog\x02", b"swarmlog\x03", 1))
    with pytest.raises(BadInput, match="upgrade"):
        load_run(cut)


def test_a_teammate_takes_over_the_areas_of_a_vehicle_that_its_fence_stalls(tmp_path):
    site = "world.size=[8, 8]", "world.areas=[[0, 4], [7, 2]]", "world.no_fly=0", "strategy=cbba"
    options = [part for key in (*site, 'fleet.vehicles=[[0, 0, "N"], [7, 0, "N"]]') for part in ("--set", key)]
    fence = "--param", "FENCE_TYPE=2", "--param", "FENCE_RADIUS=30", "--waive", "fence"  # uav2's PX4 has neither
    ran = swarmrig_cli("rehearse", *options, *fence, "--speed", 10, cwd=tmp_path)
    assert ran.returncode == 0 and "2 of 2 areas" in ran.stdout, ran.stderr
    assert re.search("uav1: stalled.*FENCE_RADIUS is 30", ran.stdout + ran.stderr)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"speed": 0}, "more than 0"),
        ({"parameters": ["SIM_WIND_SPD=6"]}, "has no SIM_WIND_SPD"),
        ({"parameters": ["RTL_ALT=2000"], "firmware": "px4"}, "has no RTL_ALT"),
        ({"parameters": ["COM_RC_OVERRIDE=1e12"]}, "32-bit"),
    ],
)
def test_a_rehearsal_refuses_an_option_that_it_cannot_honour(tmp_path, options, words):
    with pytest.raises(BadInput, match=words):
        rehearse.command(out=tmp_path / "r", **options)
    assert not (tmp_path / "r").exists()


def test_a_rehearsal_ends_with_the_traceback_once_every_agent_has_failed(tmp_path):
    (tmp_path / "idle.py").write_text("from swarmrig import Agent\nclass Idle(Agent): pass\n")
    options = "--set", "strategy=idle.py:Idle", "--set", "fleet.vehicles=1", "--speed", 10
    ran = swarmrig_cli("rehearse", *options, cwd=tmp_path)
    assert ran.returncode == 3 and "every vehicle's agent has failed\nuav1 failed in tick" in ran.stderr


def test_a_vehicle_holds_for_want_of_a_detector_and_its_agent_reads_one_that_it_is_given(field):
    (field.folder / "smoke.py").write_text(
        "from swarmrig import Agent, Decision, Detector, MissionRules\n"
        "class Smoke(MissionRules):\n    level = None\n    def sense(self):\n        return {'uav1': 1}\n"
        "    def hear(self, node, decision):\n        self.level = decision.report\n"
        "    def outcome(self):\n        return 'complete' if self.level else None\n"
        "    def figures(self):\n        return {'level': self.level}\n"
        "class Nose(Detector):\n    def sense(self, observation):\n        return 42\n"
        "class Teller(Agent):\n    def step(self, seen, inbox):\n        return Decision(report=seen.sensed)\n"
    )
    ground = field.ground("--set", "mission=smoke.py:Smoke", "--set", "strategy=smoke.py:Teller")
    aircraft = field.aircraft(1, "ardupilot")
    field.hears("ground", "uav1: holding: the mission senses something, so start its board with --detector")
    aircraft.board.kill()
    aircraft.board.wait()
    field.board(1, aircraft.address, "--detector", "smoke.py:Nose")
    assert ground.wait(120) == 0 and load_run(field.flight).summary.level == 42
