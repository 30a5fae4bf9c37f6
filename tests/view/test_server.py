"""The server's guards, and what a browser can and cannot do to a run."""

import gzip
import json
import signal
import socket
import time
from contextlib import suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

import swarmrig
from swarmrig.cli.view import command as view


def ask(url, path, body=None, **headers):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=120)
    headers = {"Authorization": f"Bearer {address.fragment}"} | headers
    connection.request("POST" if body else "GET", path, body, headers)
    with connection.getresponse() as response:
        answer = response.status, response.read()
    connection.close()
    return answer


def wait_for(url, condition):
    """Follows the run as the page does, until the condition holds of its state and its count of scenes."""
    count, state = 0, {}
    while not (state and condition(state, count)):
        answer = json.loads(gzip.decompress(ask(url, f"/api/scenes/{count}?seen={state.get('version')}")[1]))
        count, state = count + len(answer["scenes"]), answer["state"] or state
    return state


def test_controls_need_the_token_and_our_own_origin(serving, talker, tmp_path):
    process, url = serving("run", "--paused", "--mode", "inproc", "--out", tmp_path, f"--set=strategy={talker}")
    wait_for(url, lambda state, count: count == 1)
    _, server = psutil.Process(process.pid).children(recursive=True)
    assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}

    kill = json.dumps({"do": "fault", "fault": {"kind": "kill", "node": "uav1"}})
    strangers = [
        {"Authorization": ""},
        {"Authorization": "Bearer wrong"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "example.test", "Origin": "http://example.test"},
    ]
    for headers in strangers:
        assert ask(url, "/api/control", kill, **headers)[0] == 403
        assert ask(url, "/api/mission", **headers)[0] == 403
    for nonsense in ("{", "[]", '{"do": "fly"}', '{"do": "speed", "speed": -1}'):
        assert ask(url, "/api/control", nonsense)[0] == 400
    assert ask(url, "/api/control", kill.replace("uav1", "uav2"), Origin=url.partition("/#")[0])[0] == 202
    ask(url, "/api/control", '{"do": "step"}')
    wait_for(url, lambda state, count: count == 2)

    process.send_signal(signal.SIGINT)
    assert wait_for(url, lambda state, count: "summary" in state)["summary"]["outcome"] == "interrupted"
    assert process.wait(60) == 130
    assert not server.is_running()
    assert [fault.node for fault in swarmrig.load_scenario(tmp_path / "scenario.toml").faults] == ["uav2"]


def test_a_view_that_is_stuck_or_dies_does_not_change_or_hold_up_the_run(serving, talker, tmp_path):
    overrides = {"strategy": talker, "max_ticks": 400, "fleet.vehicles": 12, "world.areas": 300}
    settings = [f"--set={key}={value}" for key, value in overrides.items()]
    unwatched = swarmrig.run("standard", overrides).digest
    for mishap in (signal.SIGSTOP, signal.SIGKILL):
        out = tmp_path / mishap.name
        process, url = serving("run", "--paused", "--mode", "inproc", "--out", out, *settings)
        _, server = psutil.Process(process.pid).children(recursive=True)
        with suppress(psutil.NoSuchProcess, ConnectionError):  # if this test is held up, the run may be over
            ask(url, "/api/control", '{"do": "resume"}')
            wait_for(url, lambda state, count: count > 1)
            server.send_signal(mishap)
        assert process.wait(120) == 1
        assert json.loads((out / "summary.json").read_text())["digest"] == unwatched
        assert not server.is_running()


def test_a_pause_outlasts_the_step_timeout(serving, talker):
    settings = [
        f"--set={each}" for each in (f"strategy={talker}", "step_timeout_s=2", "max_ticks=3", "fleet.vehicles=1")
    ]
    _, url = serving("run", "--paused", "--no-record", *settings)
    ask(url, "/api/control", '{"do": "step"}')
    wait_for(url, lambda state, count: count == 2)
    time.sleep(3)
    ask(url, "/api/control", '{"do": "resume"}')
    assert wait_for(url, lambda state, count: "summary" in state)["summary"]["ticks"] == 3


def test_a_port_in_use_is_refused(recorded):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(swarmrig.BadInput, match="in use"):
        view(recorded, port=taken.getsockname()[1])
