"""ArduPilot Copter's own simulator as one vehicle of a rehearsal, and a pilot for it.

The simulator binds a port on every address, and has no option against that. So it runs in an empty network namespace
of its own, and its two MAVLink links are pseudo-terminals: one for the board, and one for the pilot.
"""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from swarmrig.errors import BadInput, RigFailure
from swarmrig.navigation.earth import LatLon
from swarmrig.node.field_config import AutopilotAddress
from swarmrig.vehicle.autopilot.background import Background
from swarmrig.vehicle.autopilot.mavlink import COPTER_GUIDED, DEGREE, Point, mav, new_codec
from swarmrig.vehicle.autopilot.ports import SerialPort

ISOLATED = ["unshare", "--net", *["--map-root-user"] * (os.geteuid() != 0), "--"]
_ELEVATION_M = 100.0
_BRAKE = 17  # a hover that needs no transmitter
_PILOT_SYSTEM, _WARM_UP_SPEED = 254, 10
_ASKS_S = 5.0  # a parameter that is not given in this long is unknown
_STREAMS = "SIMSTATE", "SIM_STATE", "GLOBAL_POSITION_INT", "EKF_STATUS_REPORT"
_QUADCOPTER = {
    "FRAME_CLASS": 1,
    "FRAME_TYPE": 0,
    "ARMING_CHECK": 0,  # nobody has calibrated it. It still refuses Guided until it has a position.
    "BATT_MONITOR": 4,
    "BATT_CAPACITY": 12_000,
    "BATT_FS_LOW_ACT": 2,
    "LOG_BACKEND_TYPE": 0,
    "TERRAIN_ENABLE": 0,
    "SIM_TERRAIN": 0,
    "SERIAL0_BAUD": 921,
    "SERIAL1_BAUD": 921,
}


class SimulatorSettings(NamedTuple):
    """One simulated aircraft, and how its pilot flies it."""

    program: Path
    system: int
    home: LatLon
    speed: float
    parameters: Mapping[str, float]
    hand_over_m: float = 10.0
    required: frozenset[str] = frozenset()
    """The parameters that it must have. ArduPilot starts without a word about one that it does not know."""


def check_program(program: Path) -> None:
    if not (program.is_file() and os.access(program, os.X_OK)):
        raise BadInput(f"--firmware is {program}; accepted: ardupilot, px4, both, or the path of a built arducopter")
    try:
        subprocess.run([*ISOLATED, "true"], check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BadInput(
            "--firmware: ArduPilot's simulator listens on every address, so it is run only in a network namespace "
            f"of its own, and `unshare --net` cannot make one here: {str(getattr(error, 'stderr', error)).strip()}"
        ) from None


class Simulator(Background):
    """The simulator's process, and the thread of a pilot who takes off, hovers and hands over."""

    def __init__(self, settings: SimulatorSettings, folder: Path | None = None) -> None:
        super().__init__()
        self._settings, self._parent, self._stack = settings, folder, ExitStack()
        self.may_take_off: Callable[[], bool] = lambda: True
        self.may_hand_over: Callable[[], bool] = lambda: True
        self.on_truth: Callable[[Point], None] = lambda _: None
        self.is_hovering = self.has_handed_over = False
        self._latest: dict[str, Any] = {}
        self._is_warm, self._unconfirmed, self._asks_until = False, set(settings.required), 0.0

    def __enter__(self) -> "Simulator":
        settings, stack = self._settings, self._stack
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self._parent)))
        lines = (f"{name} {value}\n" for name, value in {**_QUADCOPTER, **settings.parameters}.items())
        (self._folder / "parameters").write_text("".join(lines), encoding="utf-8")
        (self.port, boards), (self._own_port, pilots) = self._new_line(), self._new_line()
        self._codec = new_codec(_PILOT_SYSTEM, mav.MAV_COMP_ID_MISSIONPLANNER, self._own_port.write)
        options = {
            "model": "+",
            "speedup": max(settings.speed, _WARM_UP_SPEED),
            "sysid": settings.system,
            "home": "{:.8f},{:.8f},{},0".format(*settings.home, _ELEVATION_M),
            "defaults": "parameters",
            "serial0": f"uart:{boards}",
            "serial1": f"uart:{pilots}",
            "serial2": "none:0",
        }
        command = [*ISOLATED, str(settings.program.absolute()), *(f"--{key}={value}" for key, value in options.items())]
        with (self._folder / "output").open("w") as output:
            self._process = subprocess.Popen(
                command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        stack.enter_context(self._process)
        stack.callback(self._process.kill)
        return super().__enter__()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._stack.close()

    def set_parameter(self, name: str, value: float) -> None:
        self._codec.param_set_send(self._settings.system, 1, name.encode(), value, mav.MAV_PARAM_TYPE_REAL32)

    def set_mode(self, mode: int) -> None:
        self._order(mav.MAV_CMD_DO_SET_MODE, mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, mode)

    def _new_line(self) -> tuple[SerialPort, str]:
        ours, theirs = os.openpty()
        self._stack.callback(os.close, theirs)
        path = os.ttyname(theirs)
        return self._stack.enter_context(closing(SerialPort(AutopilotAddress("serial", path, 115_200), ours))), path

    def _order(self, command: int, *values: float) -> None:
        self._codec.command_long_send(self._settings.system, 1, command, 0, *values, *[0] * (7 - len(values)))

    def _work(self) -> None:
        act_at = 0.0
        while not self._over.is_set():
            if self._process.poll() is not None:
                words = (self._folder / "output").read_text(errors="replace")[-500:]
                raise RigFailure(f"{self._settings.program} ended with status {self._process.returncode}\n{words}")
            select.select([self._own_port], [], [], 0.05)
            for message in self._codec.parse_buffer(self._own_port.read()) or ():
                if (message.get_srcSystem(), message.get_srcComponent()) == (self._settings.system, 1):
                    self._hear(message)
            if (now := time.monotonic()) >= act_at and "HEARTBEAT" in self._latest and not self.has_handed_over:
                act_at = now + 0.3 / self._settings.speed
                self._act()

    def _hear(self, message: Any) -> None:
        """One message of the truth has the exact place, and the other the height."""
        self._latest[kind := message.get_type()] = message
        if kind == "PARAM_VALUE":
            self._unconfirmed.discard(message.param_id)
        if kind == "SIMSTATE" and (other := self._latest.get("SIM_STATE")):
            self.on_truth(Point((message.lat / DEGREE, message.lng / DEGREE), other.alt - _ELEVATION_M))

    def _confirm_parameters(self) -> bool:
        self._asks_until = self._asks_until or time.monotonic() + _ASKS_S
        if self._unconfirmed and time.monotonic() > self._asks_until:
            raise RigFailure(f"--param: {self._settings.program} has no {', '.join(sorted(self._unconfirmed))}")
        for name in self._unconfirmed:
            self._codec.param_request_read_send(self._settings.system, 1, name.encode(), -1)
        return not self._unconfirmed

    def _act(self) -> None:
        latest, settings = self._latest, self._settings
        if missing := [kind for kind in _STREAMS if kind not in latest]:
            for kind in missing:
                self._order(mav.MAV_CMD_SET_MESSAGE_INTERVAL, getattr(mav, f"MAVLINK_MSG_ID_{kind}"), 200_000)
            return
        beat, position = latest["HEARTBEAT"], latest["GLOBAL_POSITION_INT"]
        if not self._is_warm:  # its estimator needs most of a minute, which need not be waited out
            if latest["EKF_STATUS_REPORT"].flags & mav.EKF_POS_HORIZ_ABS and self._confirm_parameters():
                self.set_parameter("SIM_SPEEDUP", settings.speed)
                self._is_warm = getattr(latest.get("PARAM_VALUE"), "param_id", None) == "SIM_SPEEDUP"
        elif self.is_hovering:
            if self.may_hand_over():
                self.set_mode(COPTER_GUIDED)
                self.has_handed_over = beat.custom_mode == COPTER_GUIDED
        elif position.relative_alt / 1000 + max(-position.vz / 100, 0) >= settings.hand_over_m:
            self.set_mode(_BRAKE)
            self.is_hovering = beat.custom_mode == _BRAKE and abs(position.vz) < 30
        elif beat.custom_mode == _BRAKE:
            self.is_hovering = abs(position.vz) < 30
        elif not self.may_take_off():
            return
        elif beat.custom_mode != COPTER_GUIDED:
            self.set_mode(COPTER_GUIDED)
        elif not beat.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED:
            self._order(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)
        elif position.relative_alt < 500:  # to well above the hover, as the end of a take-off would be a hand-over
            self._order(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, settings.hand_over_m + 10)
