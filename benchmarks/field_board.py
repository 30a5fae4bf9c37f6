"""Whether a board in the field grows over 100,000 ticks: its driver, guidance, MAVLink, agent and log, with no clock.

The aircraft is at each target by the next tick, a frame comes in each tick, and every publish fails, with no broker.

python benchmarks/field_board.py
"""

import asyncio
import tempfile
from pathlib import Path
from types import SimpleNamespace

import psutil
from _workload import beacon_scenario

from swarmrig import load_scenario
from swarmrig.link.field_node import FieldNode
from swarmrig.link.wire import pack
from swarmrig.sim.field import FieldOptions, Flight
from swarmrig.sim.rehearsal import free_listen
from swarmrig.vehicle.autopilot.board import Board
from swarmrig.vehicle.autopilot.guidance import Guidance
from swarmrig.vehicle.autopilot.helm import Helm
from swarmrig.vehicle.autopilot.mavlink import Reader, Writer
from swarmrig.vehicle.autopilot.stand_in import Airframe, StandIn

TICKS, TICK_S = 100_000, 0.05
SHOWN = 1000, 10_000, 50_000, TICKS


async def fly(folder):
    scenario = load_scenario(beacon_scenario(2, TICKS), {"world.origin": [47, 8]})
    flight = Flight.begin(scenario, FieldOptions(speed=1e6), free_listen(), folder)
    sortie, reader, now = flight.sortie("uav1"), Reader(1), 0.0
    briefing, seat = sortie.briefing, sortie.seat
    guidance = Guidance(sortie.earth, briefing.mission.airspace, briefing.motion, seat.heading, seat.envelope)
    airframe = Airframe("px4", 1, sortie.earth.middle_of(briefing.home), 1e4, 1, 0)
    craft = StandIn(airframe, lambda data: reader.feed(data, now))
    writer, sizes, flown, cells = Writer(1, craft.hear), [], 0, set()
    async with FieldNode(sortie, flight.keyring.join_files["uav1"].broker, folder) as node:
        board = Board(sortie, node, Helm("uav1", SimpleNamespace(write=None), 1, guidance), folder / "mark")
        for tick in range(1, TICKS + 1):
            craft.advance(now := tick * TICK_S, 1e9 + now)
            if target := guidance.steer(reader.status(now)):
                writer.target(target, now)
            node._hear("", pack(("ground", tick, [bytes(40)], None)))
            await node.close_tick(tick, report := board.turn(tick))
            flown += report.is_flying
            cells.add(report.state and report.state.cell)
            if tick in SHOWN:
                sizes.append(f"{psutil.Process().memory_info().rss / 1e6:.1f} MB at tick {tick:,}")
    print(f"{flown:,} ticks flown over {len(cells) - 1} cells: {', '.join(sizes)} (target: no growth)")
    print("This process holds the ground's libraries too, so only the difference is a board's.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(fly(Path(name)))
