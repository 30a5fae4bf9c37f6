"""Our brokers keep each node to its own topics, and no broker can change a run unnoticed."""

import asyncio
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import aiomqtt
import pytest
from swarming import chatter, fly, installed, on_both_brokers, until

from swarmrig.broker.servers import Hosting, choose_broker, find_mosquitto, new_passwords, refusal, reserved_port
from swarmrig.sim.processes import remote_channel as air
from swarmrig.sim.processes.brokers import OwnBroker
from swarmrig.sim.processes.supervisor import Supervisor


@pytest.fixture
def hosting(broker):
    with Supervisor() as supervisor, reserved_port() as port:
        hosting = Hosting(port, new_passwords(["uav1", "uav2"]))
        own = OwnBroker(choose_broker(installed(broker)), hosting, supervisor)
        own.start()
        own.wait_until_up(time.sleep)
        yield hosting


@on_both_brokers
async def test_a_node_can_neither_read_nor_write_anothers_topics_not_even_by_will(hosting):
    def client(user, **more):
        return aiomqtt.Client(
            "127.0.0.1", hosting.port, username=user, **{"password": hosting.passwords.get(user)} | more
        )

    async def first_heard(listener):
        return (await asyncio.wait_for(anext(listener.messages), 60)).payload

    for stranger in client(None), client("uav9", password="x"), client("uav1", password=hosting.passwords["uav2"]):
        with pytest.raises(aiomqtt.MqttError):
            await stranger.__aenter__()

    async with client("radio") as radio, client("uav1") as nosy, client("uav2") as other:
        await radio.subscribe("swarmrig/tx/+")
        await other.subscribe("swarmrig/rx/uav2")
        for topic in "#", "+/+/+", "swarmrig/rx/+", "swarmrig/rx/uav2", "swarmrig/tx/uav2", "swarmrig/rx/uav1":
            await nosy.subscribe(topic)
        for topic in "swarmrig/rx/uav2", "swarmrig/tx/uav2", "swarmrig/rx/uav1":
            await nosy.publish(topic, b"forged", qos=1)
            with suppress(aiomqtt.MqttError):  # one broker refuses the connection, the other the will
                async with client("uav1", will=aiomqtt.Will(topic, b"bequeathed")) as dying:
                    dying._client.socket().shutdown(socket.SHUT_RDWR)
                    await anext(dying.messages)
        await other.publish("swarmrig/tx/uav2", b"from uav2", qos=1)
        assert await first_heard(radio) == b"from uav2"
        await radio.publish("swarmrig/rx/uav2", b"for uav2", qos=1)
        assert await first_heard(other) == b"for uav2"
        await radio.publish("swarmrig/rx/uav1", b"for uav1", qos=1)
        assert await first_heard(nosy) == b"for uav1"


@pytest.fixture(scope="module")
def open_broker(tmp_path_factory):
    """The port of somebody else's broker."""
    installed("mosquitto")
    with reserved_port() as port:
        settings = tmp_path_factory.mktemp("broker") / "open.conf"
        settings.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n")
        with subprocess.Popen([find_mosquitto(), "-c", settings], stderr=subprocess.DEVNULL) as process:
            try:
                until(lambda: not refusal("127.0.0.1", port))
                yield port
            finally:
                process.kill()


@contextmanager
def go_between(port, meddle):
    """The URL of a relay to the broker that passes each client's PUBLISH packets through `meddle`."""

    class Relay(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as broker, suppress(OSError):
                threading.Thread(target=self.pass_back, args=[broker], daemon=True).start()
                while len(head := self.rfile.read(2)) == 2:
                    while head[-1] & 128:
                        head += self.rfile.read(1)
                    packet = head + self.rfile.read(sum((byte & 127) << 7 * i for i, byte in enumerate(head[1:])))
                    broker.sendall(meddle(packet) if packet[0] >> 4 == 3 else packet)

        def pass_back(self, broker):
            with suppress(OSError):
                while data := broker.recv(65536):
                    self.request.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        try:
            yield f"mqtt://127.0.0.1:{relay.server_address[1]}"
        finally:
            relay.shutdown()


@pytest.mark.parametrize(
    ("topic", "change", "message"),
    [
        (b"/rx/uav2", "alter", "uav2 failed in tick 2: a batch on uav2's topic was altered"),
        (b"/tx/uav2", "alter", "radio failed in tick 1: a batch on uav2's topic was altered"),
        (b"/rx/uav2", "drop", "uav2 failed in tick 2: the radio's batch did not come through the broker"),
        (b"/tx/uav2", "drop", "radio failed in tick 1: uav2's batch did not come through the broker"),
    ],
)
def test_one_batch_altered_or_lost_in_the_broker_breaks_the_run(topic, change, message, open_broker, monkeypatch):
    if change == "drop":
        monkeypatch.setattr(air, "TRANSIT_S", 2.0)
    struck = []

    def meddle(packet):
        if struck or topic not in packet:
            return packet
        struck.append(packet)
        return packet[:-1] + bytes([packet[-1] ^ 1]) if change == "alter" else b""

    with go_between(open_broker, meddle) as url:
        summary = fly(chatter(vehicles=2, radio={"loss": 0.0, "range_m": 1e4}), broker=url)
    assert summary.outcome == "error" and message in summary.error


def test_only_frames_touch_the_broker_and_an_agent_gets_to_flush_its_files(open_broker, tmp_path):
    published = []
    scenario = chatter("Diarist", ticks=4, params={"folder": str(tmp_path)}, radio={"loss": 0.0, "range_m": 1e4})
    with go_between(open_broker, lambda packet: published.append(packet) or packet) as url:
        summary = fly(scenario, broker=url)
    assert (summary.outcome, summary.frames_delivered, len(published)) == ("complete", 1, 2)
    assert b"/tx/uav1" in published[0] and b"/rx/uav2" in published[1]
    assert (tmp_path / "uav3.txt").read_text() == "1 2 3 4 "


def test_a_broker_that_is_not_there_is_named_without_its_password():
    with reserved_port() as port:
        summary = fly(chatter(), broker=f"mqtt://me:secret@127.0.0.1:{port}")
    assert summary.error == f"cannot reach the broker at 127.0.0.1:{port}: Connection refused"
