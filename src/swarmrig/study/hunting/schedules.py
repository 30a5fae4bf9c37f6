"""Random schedules of faults.

Each schedule keeps to a few kinds, since a flaw that needs the same fault twice is rarely met in an even mix (swarm
testing: Groce and others, 2012). Faults are often made to overlap, or to strike a node that was struck before.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from swarmrig.api.faults import Fault, FaultKind
from swarmrig.api.mission import GROUND
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.reach import largest_region
from swarmrig.scenario.fault_table import KINDS
from swarmrig.streams import stream
from swarmrig.study.hunting.fairness import Fairness, last_tick

_TRIES_PER_FAULT = 6
_WEIGHTS = {"kill": 4, "restart": 2, "partition": 2}  # these lose or split state, which is where most flaws lie


def draw_schedule(fairness: Fairness, kinds: Sequence[FaultKind], most: int) -> list[Fault]:
    """The scenario's own faults, and up to `most` more that leave the mission possible."""
    rng = stream(fairness.setup.scenario.seed, "hunt")
    kinds = [kind for kind in kinds if kind != "new_area" or fairness.can_announce]
    kinds = [kind for kind in kinds if kind != "jam" or fairness.setup.scenario.radio.has_power]
    kinds = [kind for kind in kinds if kind != "wind" or fairness.can_fly_in(0.0)]
    weights = [_WEIGHTS.get(kind, 1) for kind in kinds]
    chosen = rng.choices(kinds, weights, k=rng.choice((1, 2, 3, 5, 14))) if kinds else []
    faults, drawer = list(fairness.setup.faults), _Drawer(fairness, rng)
    for _ in range(rng.randint(1, most) if chosen else 0):
        for _ in range(_TRIES_PER_FAULT):
            fault = drawer.draw(rng.choice(chosen), faults)
            if fault and fairness.allows([*faults, fault]):
                faults.append(fault)
                break
    if fairness.needs.settling_ticks and faults and rng.random() < 0.5:
        # A run ends as soon as all is right after its last fault. This one keeps it flying, to see it settle.
        end = last_tick(faults) + fairness.needs.settling_ticks + 1
        if fairness.allows(longer := [*faults, Fault("duplicate", end, end + 1, probability=0.0)]):
            faults = longer
    return sorted(faults, key=lambda fault: fault.at)


class _Drawer:
    def __init__(self, fairness: Fairness, rng: Random) -> None:
        self._fairness, self._mission, self._rng = fairness, fairness.mission, rng
        batteries = [math.inf if self._mission.recharges else fairness.endurance(each) for each in self._mission.fleet]
        ticks = fairness.baseline.ticks
        self._horizon = max(int(min(ticks, max(batteries) - ticks)), 2)

    def draw(self, kind: FaultKind, earlier: Sequence[Fault]) -> Fault | None:
        rng, keys = self._rng, (*KINDS[kind].needs, *KINDS[kind].takes)
        other = rng.choice(earlier) if earlier and rng.random() < 0.4 else None
        at = rng.choice((other.at, other.until or other.at)) + rng.randint(-2, 4) if other else self._tick()
        fault = Fault(kind, max(at, 1), **self._particulars(kind))
        if "until" in keys and rng.random() > (0.5 if kind == "kill" else 0.1):
            fault = replace(fault, until=fault.at + self._span(2 * self._horizon))
        if "node" in KINDS[kind].needs or ("node" in keys and rng.random() < 0.4):
            fault = replace(fault, node=other.node if other and other.node and rng.random() < 0.5 else self._node())
        is_taken = fault.cell and any(fault.cell == each.cell for each in earlier)
        is_void = (kind == "new_area" and not fault.cell) or (kind == "drift" and fault.node == GROUND)
        return None if is_taken or is_void else fault

    def _tick(self) -> int:
        """The first few ticks, in which a swarm hands out its work, get more than their share."""
        return self._span(self._horizon) if self._rng.random() < 0.4 else self._rng.randint(1, self._horizon)

    def _span(self, most: int) -> int:
        return round(most ** self._rng.random())

    def _node(self) -> str:
        has_station = self._fairness.needs.ground and self._rng.random() < 0.2
        return GROUND if has_station else self._rng.choice(self._mission.fleet).name

    def _particulars(self, kind: FaultKind) -> dict[str, Any]:
        rng, nodes, (width, height) = self._rng, self._mission.nodes, self._mission.size
        match kind:
            case "drift":
                return {"offset": rng.choice([(x, y) for x in range(-3, 4) for y in range(-3, 4) if x or y])}
            case "partition":
                return {"nodes": tuple(sorted(rng.sample(nodes, rng.randint(1, len(nodes) - 1)), key=nodes.index))}
            case "blackout":
                (west, east), (south, north) = (sorted(rng.choices(range(side), k=2)) for side in (width, height))
                return {"region": (west, south, east, north)}
            case "degrade" if rng.random() < 0.6:
                return {"loss": rng.choice((0.5, 0.7, 0.9, 1.0))}
            case "degrade":
                return {"range_m": float(self._mission.cell_m * rng.choice((0, 2, 4, 6)))}
            case "duplicate" | "corrupt":
                return {"probability": rng.choice((0.1, 0.3, 0.6, 1.0))}
            case "jam":
                place = (float(rng.randrange(side) * self._mission.cell_m) for side in (width, height))
                return {"position_m": tuple(place), "power_dbm": rng.choice((-20.0, 0.0, 20.0))}
            case "wind":
                speeds = [speed for speed in (0.0, 2.0, 4.0, 6.0) if self._fairness.can_fly_in(speed)]
                return {"speed_mps": rng.choice(speeds), "from_deg": float(rng.randrange(0, 360, 45))}
            case "new_area":
                return {"cell": rng.choice(self._spare_cells) if self._spare_cells else None}
            case "new_no_fly":
                x, y, long, short = rng.randrange(width), rng.randrange(height), rng.randint(1, 6), rng.randint(1, 2)
                across, up = rng.choice(((long, short), (short, long)))
                columns, rows = range(x, min(x + across, width)), range(y, min(y + up, height))
                return {"cells": tuple((column, row) for column in columns for row in rows)}
        return {}

    @cached_property
    def _spare_cells(self) -> list[Cell]:
        """Cells that a vehicle can reach and leave again, on whichever heading it arrives."""
        mission, vehicle = self._mission, min(self._mission.fleet, key=lambda vehicle: vehicle.stationary)
        airspace, (width, height) = mission.airspace, mission.size
        region = largest_region(airspace, vehicle.motion, self._fairness.reach(vehicle), self._rng)
        arrivals = airspace.routes.safe_headings(vehicle.motion) & airspace.routes.entries.ravel()
        cells = map(airspace.cell, np.flatnonzero((region > 0) & (arrivals & ~region == 0)).tolist())
        taken = {*mission.areas, *mission.no_fly}
        return [cell for cell in cells if 0 <= cell[0] < width and 0 <= cell[1] < height and cell not in taken]
