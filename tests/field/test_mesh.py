"""The mesh: its datagrams by hand, and three boards in network namespaces of the test's own."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from field_rig import begin
from flying import need
from swarming import until

from swarmrig import load_run
from swarmrig.errors import BadInput
from swarmrig.files.plain import pack, unpack
from swarmrig.node.mesh import MeshCodec

KEY = bytes(range(32))
BOARD = """
import random, sys
from pathlib import Path
from swarmrig.node import mesh
from swarmrig.sim.field import FieldFlight
from swarmrig.sim.rehearsal import Rehearsal
from swarmrig.vehicle.autopilot.rehearsing import main

opened = mesh.MeshCodec.open
mesh.MeshCodec.open = lambda *given: None if random.random() < 0.3 else opened(*given)
flight, number = FieldFlight.resume(Path(sys.argv[1])), int(sys.argv[2])
settings = Rehearsal(flight, ["ardupilot"], {}).settings(number)
main(settings, flight.keyring.path_of(f"uav{number + 1}"), flight.folder, flight.folder)
"""


def say(codec, now, packets=(), note="note"):
    return list(codec.seal(pack((1, packets, note)), now))


def hear(codec, datagrams, now):
    return [unpack(batch) for datagram in datagrams if (batch := codec.open(datagram, now))]


def acquainted(*names):
    """In a line, with clocks that agree on nothing."""
    line = [MeshCodec(name, KEY) for name in names]
    for _ in range(2):
        for place, codec in enumerate(line):
            for neighbour in (*line[max(place - 1, 0) : place], *line[place + 1 : place + 2]):
                hear(neighbour, say(codec, 0, note=None), 0)
    return line


def test_each_frame_is_a_datagram_for_its_addressee_and_none_is_readable():
    one, two = acquainted("uav1", "uav2")
    sent = say(one, 1, [(None, b"to all"), ("uav2", b"to two"), ("uav3", b"to three")])
    assert [payloads for _, _, payloads, *_ in hear(two, sent, 1)] == [(), (b"to all",), (b"to two",), ()]
    assert not any(word in datagram for datagram in sent for word in (b"to all", b"uav1", b"note"))


def test_a_datagram_without_the_key_or_with_a_changed_byte_is_nothing():
    one, two = acquainted("uav1", "uav2")
    (sound,) = say(one, 1)
    changed = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in range(len(sound))]
    assert hear(two, [b"", sound[:5], sound[:-1], *changed, *say(MeshCodec("uav1", bytes(32)), 9)], 1) == []
    assert hear(two, [sound], 1)


def test_an_old_datagram_is_nothing_whether_repeated_held_back_or_played_to_a_restarted_node():
    one, two = acquainted("uav1", "uav2")
    first, second, held_back = say(one, 1), say(one, 2), say(one, 3)
    assert hear(two, second, 2) and not hear(two, second + first, 2) and not hear(two, held_back, 9)
    restarted = MeshCodec("uav2", KEY)
    assert not hear(restarted, first + second + held_back, 3)
    hear(one, say(restarted, 4), 4)
    assert hear(restarted, say(one, 4), 4)


def test_reports_are_passed_on_with_their_age_and_frames_are_not():
    one, two, three = acquainted("uav1", "uav2", "uav3")
    hear(two, say(one, 1, [(None, b"frame")], "from one"), 1)
    assert hear(three, say(two, 1.5), 1.5) == [("uav2", 1, (), "note", (("uav1", 0.5, "from one"),))]
    assert hear(three, say(two, 2), 2)[0][-1] == ()


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


@pytest.fixture
def line():
    """Three namespaces, each with a `radio0`, on a bridge in a fourth that keeps the two ends from each other."""
    need(os.geteuid() == 0 and shutil.which("ip"), "network namespaces need root and iproute2")
    air, *boards = (f"swarmrig-{secrets.token_hex(4)}" for _ in range(4))
    with ExitStack() as stack:
        for name in (air, *boards):
            ip("netns", "add", name)
            stack.callback(ip, "netns", "del", name)
        ip("-n", air, "link", "add", "air", "up", "type", "bridge")
        for number, name in enumerate(boards):
            port = f"port{number}"
            ip("-n", air, "link", "add", port, "type", "veth", "peer", "radio0", "netns", name)
            ip("-n", air, "link", "set", port, "master", "air", "up")
            ip("-n", air, "link", "set", port, "type", "bridge_slave", "isolated", "off" if number == 1 else "on")
            ip("-n", name, "address", "add", f"10.0.0.{number + 1}/24", "dev", "radio0")
            for device in ("radio0", "lo"):
                ip("-n", name, "link", "set", device, "up")
        yield boards


def test_three_boards_in_a_line_finish_a_survey_with_no_base_at_30_percent_loss(line, tmp_path):
    areas = [[1, 3], [3, 4], [4, 2], [6, 3], [8, 2]]
    overrides = {"world.areas": areas, "strategy": "cbba", "tick_s": 2}
    flight = begin(tmp_path, [(0, 0), (4, 0), (8, 0)], overrides, mesh_interface="lo", speed=6)
    for name in flight.setup.starts:
        path = flight.keyring.path_of(name)
        path.write_text(path.read_text().replace('"lo"', '"radio0"'))

    def is_surveyed():
        try:
            return load_run(tmp_path).summary.areas_visited == len(areas)
        except BadInput:  # no board has begun its log
            return False

    with ExitStack() as stack:
        for number, space in enumerate(line):
            command = ["ip", "netns", "exec", space, sys.executable, "-c", BOARD, tmp_path, str(number)]
            stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        until(lambda: time.sleep(1) or is_surveyed(), 200)  # reading the logs is costly
    heard = {name: set() for name in flight.setup.starts}
    for record in load_run(tmp_path).ticks():
        for name, inbox in zip(heard, record.arrivals.inboxes() if record.arrivals else (), strict=False):
            heard[name] |= {frame.sender for frame in inbox}
    assert heard == {"uav1": {"uav2"}, "uav2": {"uav1", "uav3"}, "uav3": {"uav2"}}
