"""A flight in the field with nothing that flies: each vehicle is a process with a simulated autopilot."""

import math
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from swarmrig.broker.servers import LOOPBACK
from swarmrig.errors import BadInput
from swarmrig.navigation.earth import Floats
from swarmrig.sim.field import FieldFlight, FieldHooks
from swarmrig.sim.processes.keyring import Listen
from swarmrig.sim.processes.supervisor import Supervisor
from swarmrig.vehicle.autopilot.rehearsing import TRUTH_SUFFIX
from swarmrig.vehicle.autopilot.simulator import SimulatorSettings
from swarmrig.vehicle.autopilot.stand_in import Firmware, StandInSettings

_HAND_OVER_M, _ALOFT_M = 10.0, 0.5
_SAMPLE_S = 0.05  # of flight
_PORTS = range(10_000, 32_000, 2)  # below those that the system hands out, any of which may be taken before we listen


def free_listen(host: str = LOOPBACK) -> Listen:
    """On loopback, rehearsals can run side by side and no real board can join one."""
    while True:
        with suppress(BadInput):
            return Listen(host, secrets.choice(_PORTS)).bindable()


class Rehearsal(FieldHooks):
    """Starts an aircraft on each vehicle's pad, and afterwards measures where they truly were."""

    def __init__(
        self, flight: FieldFlight, firmware: Path | Sequence[Firmware], parameters: Mapping[str, float]
    ) -> None:
        """`firmware` is ArduPilot's simulator, or the kinds of stand-in, which take turns."""
        self._flight, self._firmware, self._parameters = flight, firmware, parameters

    def launch(self, supervisor: Supervisor) -> None:
        target, flight = "swarmrig.vehicle.autopilot.rehearsing:main", self._flight
        supervisor.preload(target.partition(":")[0])
        for number, name in enumerate(flight.setup.starts):
            places = flight.keyring.path_of(name).absolute(), flight.folder.absolute(), supervisor.folder
            supervisor.start(name, f"swarmrig rehearse {name}", target, self.settings(number), *places)

    def settings(self, number: int) -> StandInSettings | SimulatorSettings:
        """An autopilot that has been set up as the check before flight asks."""
        config = self._flight.field_config(self._flight.setup.mission.nodes[number])
        assert config.aircraft
        system, level_m = config.aircraft.system_id, config.aircraft.limits.altitude_m
        latitude, longitude = config.earth.to_degrees(np.divide(config.aircraft.pads_m[number], config.earth.cell_m))
        home, hand_over_m = (float(latitude), float(longitude)), min(_HAND_OVER_M, level_m)
        parameters = {"RTL_ALT": 100 * level_m, "FENCE_ENABLE": 1, "FENCE_TYPE": 4, **self._parameters}
        airframe, wind = config.briefing.airframe, self._flight.setup.scenario.wind
        assert airframe
        if isinstance(self._firmware, Path):
            air = {"SIM_WIND_SPD": wind.speed_mps, "SIM_WIND_DIR": wind.from_deg, "SIM_WIND_T": 1}
            parameters = {"WPNAV_SPEED": 100 * airframe.speed_mps, **air, **parameters}
            required = frozenset(self._parameters)
            return SimulatorSettings(self._firmware, system, home, config.speed, parameters, hand_over_m, required)
        if (firmware := self._firmware[number % len(self._firmware)]) == "px4":
            parameters = {"RTL_RETURN_ALT": level_m, **self._parameters}
        settings = StandInSettings(firmware, system, home, airframe, config.speed, parameters=parameters)
        return settings._replace(hand_over_m=hand_over_m, wind=config.briefing.mission.wind)

    def figures(self) -> dict[str, Any]:
        flight, mission = self._flight, self._flight.setup.mission
        files = [flight.folder / f"{name}{TRUTH_SUFFIX}" for name in flight.setup.starts]
        rows = (file.read_text(encoding="utf-8").split("\n")[1:-1] for file in files if file.exists())
        tracks = [np.loadtxt(lines, delimiter=",", ndmin=2) for lines in rows if lines]
        half, sample_s = mission.cell_m / 2, _SAMPLE_S / flight.field_config(mission.nodes[0]).speed
        middles = np.array(sorted(mission.no_fly), float).reshape(-1, 2) * mission.cell_m
        zones = shapely.STRtree(shapely.box(*(middles - half).T, *(middles + half).T))
        flown = (shapely.points(track[:, 1:3]) for track in tracks if len(middles))
        gaps = {
            "least_separation_m": [_least_gap_m(*pair, sample_s) for pair in combinations(tracks, 2)],
            "least_zone_distance_m": [zones.query_nearest(points, return_distance=True)[1].min() for points in flown],
        }
        least = {name: float(min(each, default=math.inf)) for name, each in gaps.items()}
        return {name: round(gap_m, 2) if gap_m < math.inf else None for name, gap_m in least.items()}


def _least_gap_m(one: Floats, other: Floats, sample_s: float) -> float:
    """Between two tracks, whose rows are a time and a position, while either aircraft is aloft."""
    times = np.arange(max(one[0, 0], other[0, 0]), min(one[-1, 0], other[-1, 0]), sample_s)
    first, second = (np.array([np.interp(times, own[:, 0], part) for part in own.T[1:]]) for own in (one, other))
    gaps = np.linalg.norm(first - second, axis=0)
    return float(gaps[np.maximum(first[2], second[2]) > _ALOFT_M].min(initial=math.inf))
