"""One vehicle of a rehearsal: the board's own code and join file, with a simulated autopilot on the wire."""

import os
import signal
import time
from contextlib import ExitStack, closing
from pathlib import Path

from swarmrig.errors import RigFailure
from swarmrig.node.field_config import FieldConfig
from swarmrig.node.field_node import FieldNode
from swarmrig.node.join_file import JoinFile
from swarmrig.vehicle.autopilot.autopilot_thread import AutopilotThread
from swarmrig.vehicle.autopilot.board import Board
from swarmrig.vehicle.autopilot.mavlink import Point
from swarmrig.vehicle.autopilot.ports import Port, open_port
from swarmrig.vehicle.autopilot.preflight import READING
from swarmrig.vehicle.autopilot.simulator import Simulator, SimulatorSettings
from swarmrig.vehicle.autopilot.stand_in import StandInSettings, UdpStandIn

TRUTH_SUFFIX = ".truth.csv"
_PATIENCE_S = 20.0


def main(settings: StandInSettings | SimulatorSettings, path: Path, folder: Path, scratch: Path) -> None:
    """The board keeps this host's time, as simulators' clocks drift apart."""
    joining = JoinFile.read(path)
    config = FieldConfig.from_plain(joining.field_config or {}, path)
    name, earth, unsafe_since = config.briefing.name, config.earth, list[float]()
    aircraft = Simulator(settings, scratch) if isinstance(settings, SimulatorSettings) else UdpStandIn(settings)

    def note_truth(point: Point) -> None:
        east, north = earth.to_cells(point.place) * earth.cell_m
        truth.write(f"{time.time():.3f},{east:.2f},{north:.2f},{point.altitude_m:.2f}\n")

    def may_take_off() -> bool:
        if (findings := autopilot.preflight.findings) not in ([], [READING]):
            unsafe_since.append(time.monotonic())
            if unsafe_since[-1] - unsafe_since[0] > _PATIENCE_S:
                raise RigFailure(f"its pilot does not take off, as it is not safe to fly. {'. '.join(findings)}")
        return not findings

    def give_up(failure: Exception) -> None:
        (scratch / f"{name}.log").write_text(str(failure), encoding="utf-8")  # which the ground quotes
        os.kill(os.getpid(), signal.SIGTERM)

    with ExitStack() as stack:
        truth = stack.enter_context((folder / f"{name}{TRUTH_SUFFIX}").open("w", buffering=1, encoding="utf-8"))
        truth.write("unix_s,east_m,north_m,up_m\n")
        aircraft.on_truth, aircraft.may_take_off, aircraft.on_failure = note_truth, lambda: False, give_up
        signal.signal(signal.SIGTERM, lambda *_: os._exit(3))  # until the board takes the signal over
        stack.enter_context(aircraft)
        port: Port
        if isinstance(aircraft, Simulator):
            port = aircraft.port
        else:
            port = stack.enter_context(closing(open_port(aircraft.address)))
        autopilot = AutopilotThread(config, port)
        aircraft.may_take_off = may_take_off
        Board(config, FieldNode(config, joining.broker, folder), autopilot, folder).fly(time.time)
    raise SystemExit(3 if aircraft.failure else 0)
