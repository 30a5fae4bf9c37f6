"""One tick of flight for a whole fleet: the guidance and the dynamics that a board runs as they are, compiled."""

import inspect
import math
from dataclasses import dataclass, fields
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from swarmrig.navigation import (
    aircraft,
    airframe,
    flight_map,
    guidance,
    lines,
    rotor_guidance,
    separation,
    wing_guidance,
)
from swarmrig.navigation.aircraft import FLYING, LANDED, LANDING, ON_VELOCITY, SINKING, TAKING_OFF, Aircraft, advance
from swarmrig.navigation.airframe import Airframe, length
from swarmrig.navigation.flight_map import FlightMap, ground_m
from swarmrig.navigation.guidance import has_somewhere_to_go, locate, open_moves, take_command, touch_down
from swarmrig.navigation.jit import BORROWING, HELPER
from swarmrig.navigation.lines import cell_of, is_free
from swarmrig.navigation.rotor_guidance import keep_rotor_inside, steer_rotor
from swarmrig.navigation.separation import NEAR_MISS_M, blocks_launch, forget_others, give_way, slow_between_others
from swarmrig.navigation.wing_guidance import keep_wing_inside, land_by_the_pad, steer_wing

PASSED, NEAR_MISS, RAN_DRY, CRASHED, REFUSED, TRESPASSED = range(6)
"""What can happen to a vehicle. Each row of the news is its kind, the vehicle's place, and a cell or another place."""
LEAST, ALOFT, DISTANCE, NEAR_MISSES = range(4)
"""The running figures: the least separation, the vehicles aloft, the metres flown and the near misses."""
_SOFT_MPS = 2.0  # a multirotor that meets the ground more slowly has landed


@dataclass(slots=True)
class FlownAircraft(Aircraft):
    """An aircraft with what only the sim knows of it."""

    node: int = 0
    is_live: bool = True
    battery_wh: float = math.inf
    """What is left."""
    used_wh: float = 0.0
    distance_m: float = 0.0
    reach_m: float = 0.0
    step_m: float = 0.0
    is_trespassing: bool = False
    was_east: float = 0.0
    was_north: float = 0.0
    was_up: float = 0.0


_TYPES = {float: "f8", int: "i8", bool: "?"}
AIRCRAFT = np.dtype([(each.name, _TYPES[each.type]) for each in fields(FlownAircraft)], align=True)  # type: ignore[index]
AIRFRAME = np.dtype([(name, _TYPES[kind]) for name, kind in Airframe.__annotations__.items()], align=True)


def _tell(news: Any, told: int, kind: int, place: int, first: int, second: int) -> int:
    """A crowd can have more near misses than there are rows, so those are counted apart."""
    if told >= news.shape[0] // 2 and kind == NEAR_MISS:
        return told
    news[told, 0], news[told, 1], news[told, 2], news[told, 3] = kind, place, first, second
    return told + 1


def _steer(fleet: Any, frames: Any, points: Any, site: FlightMap, wind: Any, dt_s: float) -> None:
    for place in range(len(fleet) - 1, -1, -1):  # of aeroplanes that share a home, the highest is launched first
        own, frame = fleet[place], frames[place]
        if not own.is_live:
            continue
        if own.is_idle:
            own.idle_s += dt_s
        if not frame.has_wings:
            steer_rotor(own, frame, points[place], site, wind[0], wind[1], dt_s)
        elif own.phase != LANDED or (has_somewhere_to_go(own, points[place], site) and _may_launch(fleet, own)):
            steer_wing(own, frame, points[place], site, wind[0], wind[1], wind[2], dt_s)
        forget_others(own)


def _may_launch(fleet: Any, own: Any) -> bool:
    for place in range(len(fleet) * own.keeps_level):
        other = fleet[place]
        if other.is_live and blocks_launch(own, other, own.reach_m + other.reach_m):
            return False
    return True


def _meet(fleet: Any, frames: Any, order: Any, figures: Any, news: Any, told: int, dt_s: float) -> int:
    """Let each pair in reach keep apart, and measure how close it came in the last step."""
    widest = 0.0
    for rank in range(len(order)):  # the order by east changes little, so it is mended by insertion
        place, at = order[rank], rank
        widest = max(widest, fleet[place].reach_m)
        while at and fleet[order[at - 1]].east > fleet[place].east:
            order[at], at = order[at - 1], at - 1
        order[at] = place
    for rank in range(len(order)):
        place = order[rank]
        own = fleet[place]
        if own.phase == LANDED or not own.is_live:
            continue
        window = max(own.reach_m, figures[LEAST]) + widest
        for later in range(rank + 1, len(order)):
            other_place = order[later]
            other = fleet[other_place]
            if other.east - own.east > window:
                break
            if abs(other.north - own.north) > window or other.phase == LANDED or not other.is_live:
                continue
            square = (other.east - own.east) ** 2 + (other.north - own.north) ** 2
            if square < (max(figures[LEAST], NEAR_MISS_M) + own.step_m + other.step_m) ** 2:
                before, closest = _closest(own, other)
                figures[LEAST] = min(figures[LEAST], closest)
                if closest < NEAR_MISS_M <= before:
                    figures[NEAR_MISSES] += 1
                    told = _tell(news, told, NEAR_MISS, min(place, other_place), max(place, other_place), 0)
            if square <= (own.reach_m + other.reach_m) ** 2:
                wings = frames[place].has_wings or frames[other_place].has_wings
                if own.keeps_level:
                    give_way(own, frames[place], other, wings, place > other_place, dt_s)
                if other.keeps_level:
                    give_way(other, frames[other_place], own, wings, place < other_place, dt_s)
    return told


def _closest(own: Any, other: Any) -> tuple[float, float]:
    """Their distance at the start of the last step, and the least in its course."""
    east, north, up = other.was_east - own.was_east, other.was_north - own.was_north, other.was_up - own.was_up
    by_east, by_north, by_up = other.east - own.east - east, other.north - own.north - north, other.up - own.up - up
    share = -(east * by_east + north * by_north + up * by_up) / max(by_east**2 + by_north**2 + by_up**2, 1e-12)
    share = max(0.0, min(share, 1.0))
    least = (east + share * by_east) ** 2 + (north + share * by_north) ** 2 + (up + share * by_up) ** 2
    return math.sqrt(east * east + north * north + up * up), math.sqrt(least)


def _fly(own: Any, frame: Any, site: FlightMap, wind: Any, dt_s: float) -> int:
    """One step for one that is aloft. Returns what ended its flight, or -1."""
    if frame.has_wings:
        keep_wing_inside(own, frame, site, dt_s)
    else:
        slow_between_others(own)
        keep_rotor_inside(own, frame, site, dt_s)
    energy_wh = min(advance(own, frame, wind[0], wind[1], dt_s) * dt_s / 3600, own.battery_wh)
    own.used_wh += energy_wh
    own.battery_wh -= energy_wh
    ground, ending = ground_m(site, own.east, own.north), -1
    if own.up <= ground:
        own.up = ground
        is_soft = not frame.has_wings and length(own.v_east, own.v_north) < _SOFT_MPS
        if own.phase == SINKING:
            land_by_the_pad(own, site)
        elif is_soft and (own.phase == LANDING or (own.mode == ON_VELOCITY and own.phase == FLYING)):
            touch_down(own, site)
        elif own.phase not in (TAKING_OFF, LANDING) or not (is_soft or frame.has_wings):
            ending = CRASHED
    if ending < 0 and own.battery_wh <= 0 and own.phase != LANDED:
        ending = RAN_DRY
    if ending >= 0:
        own.is_live, own.v_east, own.v_north, own.v_up = False, 0.0, 0.0, 0.0
    return ending


def _show(own: Any, frame: Any, site: FlightMap, place: int, world: Any, told: Any) -> None:
    """What the world and the agent are told, to the millimetre."""
    (metres, cells, headings), (seen, seen_cells, senses) = world, told
    for axis, value in enumerate((own.east, own.north, own.up)):
        metres[own.node, axis] = seen[0, place, axis] = math.floor(value * 1000 + 0.5) / 1000
    for axis, value in enumerate((own.v_east, own.v_north, own.v_up)):
        seen[1, place, axis] = math.floor(value * 1000 + 0.5) / 1000
    cells[own.node, 0], cells[own.node, 1], headings[own.node] = own.x, own.y, own.heading
    senses[0, place], senses[1, place] = open_moves(own, site, frame.has_wings), open_moves(own, site, True)
    seen_cells[place, 0], seen_cells[place, 1], senses[3, place] = own.x, own.y, own.heading
    senses[2, place] = own.is_over and own.over_x == own.x and own.over_y == own.y


def _compiled() -> Any:
    modules = aircraft, airframe, flight_map, guidance, lines, rotor_guidance, separation, wing_guidance
    functions = [each for module in modules for each in vars(module).values() if inspect.isfunction(each)]
    for function in {*functions, _tell, _steer, _may_launch, _meet, _closest, _fly, _show}:
        if function.__module__.startswith("swarmrig."):
            register_jitable(**BORROWING | HELPER)(function)  # nothing allocates or divides by zero
    # Numba's cache heeds a closure's values, but not changes in other files.
    sources = int(sha256(b"".join(Path(str(each.__file__)).read_bytes() for each in modules)).hexdigest()[:8], 16)

    def fly_tick(  # type: ignore[no-untyped-def]
        commands, steps, tick_s, wind_east, wind_north, end_east, end_north, strongest_wind,
        fleet, frames, points, order, figures, news, metres, cells, headings, seen, seen_cells, senses,
        free, areas, exits, safe_exits, ground, wing_floor, margin, cell_m, spacing_m, corner_east, corner_north,
    ):  # fmt: skip
        """Returns how many rows of `news` it has filled. Plain arguments are much quicker to pass than tuples."""
        site = FlightMap(
            free, areas, exits, safe_exits, ground, wing_floor, margin, cell_m, spacing_m, corner_east, corner_north
        )
        told, dt_s = 0 * sources, tick_s / max(steps, 1)
        for place in range(len(commands)):
            if fleet[place].is_live and not take_command(
                fleet[place], frames[place], points[place], site, commands[place]
            ):
                told = _tell(news, told, REFUSED, place, 0, 0)
        for step in range(steps):
            share = (step + 0.5) / steps
            wind = (
                wind_east + share * (end_east - wind_east),
                wind_north + share * (end_north - wind_north),
                strongest_wind,
            )
            _steer(fleet, frames, points, site, wind, dt_s)
            told = _meet(fleet, frames, order, figures, news, told, dt_s)
            for place in range(len(fleet)):
                own, frame = fleet[place], frames[place]
                own.was_east, own.was_north, own.was_up = own.east, own.north, own.up
                if not own.is_live:
                    continue
                if own.phase != LANDED:
                    ending = _fly(own, frame, site, wind, dt_s)
                    if ending >= 0:
                        told = _tell(news, told, ending, place, 0, 0)
                    flown = length(own.east - own.was_east, own.north - own.was_north)
                    own.step_m = flown
                    own.distance_m += flown
                    figures[DISTANCE] += flown
                    was_trespassing = own.is_trespassing
                    own.is_trespassing = not is_free(
                        free, margin, cell_of(own.east, cell_m), cell_of(own.north, cell_m)
                    )
                    if own.is_trespassing and not was_trespassing:
                        told = _tell(news, told, TRESPASSED, place, 0, 0)
                if locate(own, frame, points[place], site, tick_s if step == steps - 1 else 0.0):
                    told = _tell(news, told, PASSED, place, own.over_x, own.over_y)
        figures[ALOFT] = 0
        for place in range(len(fleet)):
            _show(fleet[place], frames[place], site, place, (metres, cells, headings), (seen, seen_cells, senses))
            figures[ALOFT] += fleet[place].is_live and fleet[place].phase != LANDED
        return told

    return njit(cache=True, error_model="numpy", no_cfunc_wrapper=True)(fly_tick)


fly_tick = _compiled()
