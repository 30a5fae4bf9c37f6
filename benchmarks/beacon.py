"""The beacon workload in `inproc`, with the digest on, beside GrADyS-SIM NextGen. Each figure is the best of three."""

import logging
import random
import tempfile
import time
from pathlib import Path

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


class PeerBeacon(IProtocol):
    side = 0.0

    def initialize(self):
        self.heard = self.sent = 0
        self.goal = self.latest = None
        self.provider.schedule_timer("beacon", 1.5)

    def handle_timer(self, timer):
        self.sent += 1
        self.provider.send_communication_command(BroadcastMessageCommand(f"{self.sent:40d}"))
        self.provider.schedule_timer(timer, self.provider.current_time() + 1)

    def handle_packet(self, message):
        self.heard += 1
        self.latest = message

    def handle_telemetry(self, telemetry):
        x, y, z = telemetry.current_position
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


def on_quadcopters():
    """Like for like, as both now move in metres. The runs are long enough for the take-off to be a small part."""
    print("on quadcopters")
    for vehicles, ticks, peer_ticks, target in ((6, 10_000, 2000, 2), (50, 2000, 200, 10), (1000, 200, 3, 100)):
        rate, deliveries = best(ours, vehicles, ticks, False, False, "quadcopter")
        peer_rate, _ = best(peer, vehicles, peer_ticks, False)
        neighbours = deliveries / rate / (1 - LOSS)
        print(f"{vehicles:8,} {rate:16,.0f}  {peer_rate:8,.0f} {rate / peer_rate:6.1f} {target:7} {neighbours:11.1f}")


def main():
    logging.disable(logging.INFO)
    print("vehicles  vehicle-ticks/s      peer  times  target  neighbours  recording adds")
    for vehicles, peer_ticks, target in ((6, 2000, 3), (50, 200, 10), (1000, 3, 100), (10_000, 0, 0)):
        ticks = max(150_000 // vehicles, 40)
        rate, deliveries = best(ours, vehicles, ticks)
        recorded, _ = best(ours, vehicles, ticks, False, True)
        versus = " " * 23
        if peer_ticks:
            peer_rate, _ = best(peer, vehicles, peer_ticks, False)
            versus = f"{peer_rate:8,.0f} {rate / peer_rate:6.1f} {target:7}"
        print(
            f"{vehicles:8,} {rate:16,.0f}  {versus} {deliveries / rate / (1 - LOSS):11.1f} {rate / recorded - 1:15.0%}"
        )
    on_quadcopters()
    deliveries, peer_deliveries = best(ours, 200, 100, True)[1], best(peer, 200, 5, True)[1]
    print(
        f"all 200 hear all: {deliveries:,.0f} deliveries/s, the peer {peer_deliveries:,.0f}: "
        f"{deliveries / peer_deliveries:.1f} times (target 20)"
    )


if __name__ == "__main__":
    main()
