"""Vehicles on other hosts: here, processes of the test's own that come in by TLS and CURVE."""

import asyncio
import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from itertools import groupby

import pytest
import zmq
from flying import NEAREST, Log, need, swarmrig_cli
from swarming import MISFITS, AtTicks, Done, chatter, fly, fly_until_done, installed, on_both_brokers, until

from swarmrig import BadInput
from swarmrig.node.join_file import JoinFile
from swarmrig.node.mqtt_client import MqttClient, Undelivered
from swarmrig.sim.processes.keyring import Keyring, Listen
from swarmrig.sim.rehearsal import free_listen

JOIN = [sys.executable, "-m", "swarmrig.vehicle.join"]


@pytest.fixture
def start():
    """Starts a process, and ends it with the test."""
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        yield start


def site(folder, host="127.0.0.1", nodes=("uav2",)):
    """The options of a run, and the keys made for it."""
    listen = free_listen(host)
    return {"listen": f"{host}:{listen.port}", "keys": folder / "keys"}, Keyring(folder / "keys", listen, nodes)


@on_both_brokers
def test_a_vehicle_that_joins_from_outside_changes_nothing_and_strangers_get_nowhere(broker, tmp_path, start, caplog):
    options, keyring = site(tmp_path)
    own, foreign = keyring.join_files["uav2"], site(tmp_path / "other")[1].join_files["uav2"]
    own._replace(keys=foreign.keys._replace(server=own.keys.server)).write(tmp_path / "wrong-own-key")
    own._replace(keys=own.keys._replace(server=foreign.keys.server)).write(tmp_path / "wrong-sim-key")
    newer = "from swarmrig.node import wire; wire.PROTOCOL += 1; from swarmrig.vehicle.join import main; main()"
    board = start(*JOIN, keyring.path_of("uav2"))

    async def is_let_in(access):
        post = MqttClient(access, "uav2", print)
        try:
            return bool(await post.connected(60 if access == own.broker else 0.5))
        except Undelivered:
            return False
        finally:
            await post.close()

    async def who_is_let_in(accesses):
        return await asyncio.gather(*map(is_let_in, accesses))

    def knock(record):
        if record.tick > 1 and "speaks protocol" not in caplog.text:
            time.sleep(0.01 * 2**record.tick)  # for a greeting, which the sim reads only while it ticks
        if record.tick != 1:
            return
        strangers = [start(*JOIN, tmp_path / name) for name in ("wrong-own-key", "wrong-sim-key")]
        strangers.append(start(sys.executable, "-c", newer, keyring.path_of("uav2")))
        with zmq.Context() as context, context.socket(zmq.DEALER) as keyless:
            refused = keyless.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_DISCONNECTED)
            keyless.connect(own.sim)
            assert refused.poll(60_000)
            refused.close()
        access = own.broker
        wrong = {"password": foreign.broker.password}, {"certificate": foreign.broker.certificate}
        keyless = {"username": None, "password": None}, {"tls": False, "certificate": None}
        assert asyncio.run(is_let_in(access))
        assert not any(asyncio.run(who_is_let_in(access._replace(**change) for change in (*wrong, *keyless))))
        until(lambda: None not in [stranger.poll() for stranger in strangers[:2]])
        knock.strangers = strangers
        assert "waiting" in strangers[2].stderr.readline()

    faults = ["kill:uav2@3-5", "broker@6-8", "freeze:uav2@9-11"]
    scenario = chatter(ticks=13, external=["uav2"])
    summary = fly(scenario, faults=faults, broker=installed(broker), watchers=[AtTicks(knock)], **options)
    assert (summary.outcome, summary.digest) == ("complete", fly(scenario, "inproc", faults=faults).digest)
    assert board.wait(60) == 0
    messages = ["does not accept this join file"] * 2 + ["speaks protocol 3 and the sim speaks 2"]
    for stranger, message in zip(knock.strangers, messages, strict=True):
        assert stranger.wait(60) == 2 and message in stranger.stderr.read()
    assert messages[2] in caplog.text


@pytest.mark.parametrize("mode", ["lockstep", "realtime"])
def test_a_vehicle_joins_late_and_comes_back_after_a_reboot(mode, tmp_path, start):
    options, keyring = site(tmp_path)
    boards, steps = [], []

    def boot():
        boards.append(start(*JOIN, keyring.path_of("uav2")))

    def follow(record):
        steps.extend(belief["note"] for node, belief in (record.beliefs or {}).items() if node == 1)
        if len(boards) == 1 and len(set(steps)) == 3:
            boards[0].kill()
            boot()
        if [note for note, _ in groupby(steps)].count("1 steps") == 2 and steps[-1] == "4 steps":
            raise Done

    watcher = AtTicks(follow)
    watcher.wants_beliefs = True
    threading.Timer(1.0, boot).start()
    scenario = chatter(vehicles=2, ticks=2000, tick_s=0.1, external=["uav2"])
    assert fly_until_done(scenario, mode, watchers=[watcher], **options).external_reboots == 1
    assert boards[1].wait(60) == 0


def test_an_empty_seat_breaks_a_lockstep_run_by_name(tmp_path):
    summary = fly(chatter(vehicles=2, external=["uav2"]), wait_s=0.1, **site(tmp_path)[0])
    assert summary.error == "uav2 failed in tick 0: it did not join within 0.1 s (--wait)"


def test_a_board_with_other_code_is_refused(tmp_path, start):
    options, keyring = site(tmp_path)
    (tmp_path / "misfits.py").write_text(MISFITS.read_text() + "# edited\n")
    start(*JOIN, keyring.path_of("uav2"), "--agent", tmp_path / "misfits.py")
    with pytest.raises(BadInput, match=r"uav2's copy of .*misfits\.py differs"):
        fly(chatter(vehicles=2, external=["uav2"]), **options)


@pytest.fixture
def far_host():
    """A network namespace at the end of a virtual cable: its name, and this end's address and device."""
    need(os.geteuid() == 0 and shutil.which("ip"), "a network namespace needs root and iproute2")
    name, net = f"rig{secrets.token_hex(4)}", f"198.18.{secrets.randbelow(256)}"  # a block set aside for tests
    if subprocess.run(["ip", "netns", "add", name], check=False).returncode:
        pytest.skip("this system does not allow a network namespace")
    try:
        for command in (
            f"link add {name} type veth peer name far netns {name}",
            f"addr add {net}.1/30 dev {name}",
            f"link set {name} up",
            f"-n {name} addr add {net}.2/30 dev far",
            f"-n {name} link set far up",
        ):
            subprocess.run(["ip", *command.split()], check=True)
        yield name, f"{net}.1"
    finally:
        subprocess.run(["ip", "netns", "delete", name], check=True)


@pytest.mark.parametrize("mode", ["lockstep", "realtime"])
def test_a_vehicle_in_its_own_network_is_cut_off_and_let_back(mode, far_host, tmp_path, start):
    name, host = far_host
    options, keyring = site(tmp_path, host, ["uav1"])
    board, log = start("ip", "netns", "exec", name, *JOIN, keyring.path_of("uav1")), Log()

    def cable(state):
        subprocess.run(["ip", "-n", name, "link", "set", "far", state], check=True)

    # Seven seconds in all, which is long enough for the sim's connection to be given up.
    mend_from, mend_in_s = (4, 7.0) if mode == "lockstep" else (26, 4.8)
    mend = threading.Timer(mend_in_s, cable, ["up"])

    def cut(record):
        if record.tick == 4:
            cable("down")
        if record.tick == mend_from:
            mend.start()

    scenario = {"strategy": NEAREST, "tick_s": 0.1, "world": {"size": [10, 10], "areas": 5, "no_fly": 0}}
    scenario["fleet"] = {"vehicles": 1, "external": ["uav1"]}
    summary = fly(scenario, mode, watchers=[AtTicks(cut), log], wait_s=120, **options)
    mend.join()
    assert (summary.outcome, board.wait(60)) == ("complete", 0)
    assert summary.loop_seconds > 7 and "external_reboots" not in summary
    if mode == "lockstep":
        assert summary.digest == fly(scenario, "inproc").digest
    else:
        assert summary.late_moves > 20 and not any(record.moves[0] for record in log.records[5:25])


def test_keys_are_private_last_from_run_to_run_and_can_be_withdrawn(tmp_path):
    arguments = "keys", "--set", 'fleet.external=["uav1", "uav2"]', "--keys", tmp_path / "keys", "--listen"
    paths = [tmp_path / line for line in swarmrig_cli(*arguments, "192.0.2.1").stdout.splitlines()]
    first = [JoinFile.read(path) for path in paths]
    assert [path.stat().st_mode & 0o077 for path in [tmp_path / "keys", *(tmp_path / "keys").iterdir()]] == [0] * 7
    paths[1].unlink()
    again = Keyring(tmp_path / "keys", Listen.parse("192.0.2.9:9000"), ["uav1", "uav2"]).join_files
    assert (first[0].sim, again["uav1"].sim) == ("tcp://192.0.2.1:7883", "tcp://192.0.2.9:9000")
    assert again["uav1"].keys == first[0].keys and again["uav1"].broker.password == first[0].broker.password
    assert again["uav2"].keys != first[1].keys and again["uav2"].broker.password != first[1].broker.password


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path, plain: path.chmod(0o644), "chmod 600"),
        (lambda path, plain: path.unlink(), "No such file"),
        (lambda path, plain: path.write_text(path.read_text()[:200]), "is no join file"),
        (lambda path, plain: path.write_text(json.dumps(plain | {"format": 2})), "upgrade Swarmrig"),
        (lambda path, plain: path.write_text(json.dumps(plain | {"keys": {}})), "damaged"),
        (lambda path, plain: path.write_text(json.dumps(plain | {"keys": dict.fromkeys(plain["keys"], "x")})), "Z85"),
        (lambda path, plain: path.write_text(path.read_text().replace("BEGIN", "BEG")), "damaged"),
    ],
)
def test_a_bad_join_file_gets_one_clear_message(spoil, message, tmp_path):
    path = site(tmp_path)[1].path_of("uav2")
    spoil(path, json.loads(path.read_text()))
    with pytest.raises(BadInput, match=message):
        JoinFile.read(path)
