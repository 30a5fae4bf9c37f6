"""Whether a board's memory grows over a long flight in the field.

The board's driver, guidance, MAVLink, agent and log run with no clock. The aircraft is at each target by the next tick,
a frame comes in each tick, and every publish fails, since there is no broker. The process holds the ground station's
libraries too, so only the growth is a board's.
"""

import asyncio
import tempfile
from pathlib import Path
from types import SimpleNamespace

import psutil
from _markdown import table
from _workload import beacon_scenario

from swarmrig import load_scenario
from swarmrig.files.plain import pack
from swarmrig.node.field_node import FieldNode
from swarmrig.sim.field import FieldFlight, FieldOptions
from swarmrig.sim.rehearsal import free_listen
from swarmrig.vehicle.autopilot.autopilot_thread import AutopilotThread
from swarmrig.vehicle.autopilot.board import Board
from swarmrig.vehicle.autopilot.guidance import Guidance
from swarmrig.vehicle.autopilot.mavlink import MavlinkReader, MavlinkWriter
from swarmrig.vehicle.autopilot.stand_in import StandIn, StandInSettings

TICKS, TICK_S = 30_000, 0.05
SHOWN = 1000, 10_000, 20_000, TICKS


async def fly(folder):
    scenario = load_scenario(beacon_scenario(2, TICKS), {"world.origin": [47, 8]})
    flight = FieldFlight.begin(scenario, FieldOptions(speed=1e6), free_listen(), folder)
    field_config, reader, now = flight.field_config("uav1"), MavlinkReader(1), 0.0
    briefing, seat = field_config.briefing, field_config.aircraft
    guidance = Guidance(field_config.earth, briefing.mission.airspace, briefing.motion, seat.heading, seat.envelope)
    airframe = StandInSettings("px4", 1, field_config.earth.middle_of(briefing.home), 1e4, 1, 0)
    vehicle = StandIn(airframe, lambda data: reader.feed(data, now))
    writer, sizes, flown, cells = MavlinkWriter(1, vehicle.hear), [], 0, set()
    async with FieldNode(field_config, flight.keyring.join_files["uav1"].broker, folder) as node:
        board = Board(
            field_config, node, AutopilotThread("uav1", SimpleNamespace(write=None), 1, guidance), folder / "mark"
        )
        for tick in range(1, TICKS + 1):
            vehicle.advance(now := tick * TICK_S, 1e9 + now)
            if target := guidance.steer(reader.status(now)):
                writer.target(target, now)
            node._hear("", pack(("ground", tick, [bytes(40)], None)))
            await node.close_tick(tick, report := board.turn(tick))
            flown += report.is_flying
            cells.add(report.state and report.state.cell)
            if tick in SHOWN:
                sizes.append((tick, psutil.Process().memory_info().rss / 1e6))
    print(f"The board flew for {flown:,} ticks, over {len(cells) - 1} cells.")
    growth = ((f"{tick:,}", f"{size - sizes[0][1]:.1f}") for tick, size in sizes[1:])
    table(["tick", f"MB more than in tick {SHOWN[0]:,}"], growth)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(fly(Path(name)))
