"""The emulator in one process, beside GrADyS.

Rotors in open sky each move, read their inbox and broadcast 40 bytes a tick to about eight neighbours at 20% loss. The
agent is `TextBeacon` of `examples/beacon.py`, flown `inproc` with the digest on. The peer is GrADyS-SIM NextGen 0.8.2
with the same workload, and on both sides a vehicle formats its name, count and position as text. The peer is a
discrete-event simulator, with timers and messages at any instant, while we step whole ticks. Each figure is the best of
three runs, without their set-up. The recorder compresses on a second thread; all else has one.
"""

import logging
import random
import tempfile
import time
from pathlib import Path

from _markdown import table
from _workload import LOSS, RANGE_M, beacon_scenario, side_m
from gradysim.protocol.interface import IProtocol
from gradysim.protocol.messages.communication import BroadcastMessageCommand
from gradysim.protocol.messages.mobility import GotoCoordsMobilityCommand
from gradysim.simulator.handler.communication import CommunicationHandler, CommunicationMedium
from gradysim.simulator.handler.mobility import MobilityConfiguration, MobilityHandler
from gradysim.simulator.handler.timer import TimerHandler
from gradysim.simulator.simulation import SimulationBuilder, SimulationConfiguration

import swarmrig

REPEATS = 3
# The airframe, the vehicles, our ticks, the peer's ticks and the target. A take-off is a small part of so long a run.
CASES = [
    ("grid", 6, 10_000, 2000, 3.5),
    ("grid", 50, 2000, 200, 10),
    ("grid", 1000, 100, 3, 100),
    ("grid", 10_000, 20, 0, None),
    ("quadcopter", 6, 10_000, 2000, 2),
    ("quadcopter", 50, 2000, 200, 10),
    ("quadcopter", 1000, 200, 3, 100),
]


class PeerBeacon(IProtocol):
    side = 0.0

    def initialize(self):
        self.heard = self.sent = 0
        self.name, self.goal, self.latest = self.provider.get_id(), None, None
        self.provider.schedule_timer("beacon", 1.5)

    def handle_timer(self, timer):
        self.sent += 1
        x, y, z = self.position
        message = f"{self.name:5d},{self.sent:6d},{x:9.2f},{y:9.2f},{z:7.2f}"
        self.provider.send_communication_command(BroadcastMessageCommand(message))
        self.provider.schedule_timer(timer, self.provider.current_time() + 1)

    def handle_packet(self, message):
        self.heard += 1
        self.latest = message

    def handle_telemetry(self, telemetry):
        x, y, z = self.position = telemetry.current_position
        if self.goal in (None, (x, y, z)):
            self.goal = self.near(x), self.near(y), z
            self.provider.send_mobility_command(GotoCoordsMobilityCommand(*self.goal))

    def near(self, here):
        return self.side - abs(self.side - (here + random.uniform(-100, 100)) % (2 * self.side))

    def finish(self):
        pass


def peer(vehicles, ticks, all_hear_all):
    """Vehicle-ticks and deliveries a second."""
    random.seed(1)
    side = PeerBeacon.side = side_m(vehicles)
    builder = SimulationBuilder(SimulationConfiguration(duration=ticks + 0.75, execution_logging=False))
    builder.add_handler(TimerHandler())
    builder.add_handler(MobilityHandler(MobilityConfiguration(update_rate=1.0, default_speed=10)))
    medium = CommunicationMedium(transmission_range=2 * side if all_hear_all else RANGE_M, failure_rate=LOSS)
    builder.add_handler(CommunicationHandler(medium))
    for _ in range(vehicles):
        builder.add_node(PeerBeacon, (random.uniform(0, side), random.uniform(0, side), 50.0))
    simulation = builder.build()
    began = time.perf_counter()
    simulation.start_simulation()
    seconds = time.perf_counter() - began
    drones = [simulation.get_node(node).protocol_encapsulator.protocol for node in range(vehicles)]
    assert sum(drone.sent for drone in drones) == vehicles * ticks, "the peer's run ended early"
    return vehicles * ticks / seconds, sum(drone.heard for drone in drones) / seconds


def ours(vehicles, ticks, all_hear_all=False, record=False, airframe="grid"):
    with tempfile.TemporaryDirectory() as folder:
        summary = swarmrig.run(
            beacon_scenario(vehicles, ticks, all_hear_all, airframe), out=Path(folder) if record else None
        )
    assert (summary.outcome, summary.refused_moves) == ("complete", 0), summary
    return vehicles * ticks / summary.loop_seconds, summary.frames_delivered / summary.loop_seconds


def best(measure, *arguments):
    return max(measure(*arguments) for _ in range(REPEATS))


def row(airframe, vehicles, ticks, peer_ticks, target):
    rate, deliveries = best(ours, vehicles, ticks, False, False, airframe)
    versus = "", "", ""
    if peer_ticks:
        peer_rate, _ = best(peer, vehicles, peer_ticks, False)
        versus = f"{peer_rate:,.0f}", f"{rate / peer_rate:.1f}", target
    recording = f"{rate / best(ours, vehicles, ticks, False, True)[0] - 1:.0%}" if airframe == "grid" else ""
    return airframe, f"{vehicles:,}", f"{deliveries / rate / (1 - LOSS):.1f}", f"{rate:,.0f}", *versus, recording


def main():
    logging.disable(logging.INFO)
    header = "airframe", "vehicles", "neighbours", "vehicle-ticks a second", "the peer", "times", "target"
    table((*header, "recording adds"), (row(*case) for case in CASES))
    deliveries, peer_deliveries = best(ours, 200, 100, True)[1], best(peer, 200, 5, True)[1]
    print(
        f"With all 200 vehicles hearing all, it makes {deliveries:,.0f} deliveries a second, which is "
        f"{deliveries / peer_deliveries:.1f} times the peer's {peer_deliveries:,.0f}. The target is 20 times."
    )


if __name__ == "__main__":
    main()
