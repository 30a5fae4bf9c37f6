"""The return policy of a vehicle on a real airframe, which counts in seconds and watt-hours, and in the wind."""

import math
from itertools import pairwise

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.airframe import Wind
from swarmrig.navigation.flight_cost import (
    RESERVE_SHARE,
    Cost,
    cruise_cost,
    hold_cost,
    landing_cost,
    lap_s,
    stop_cost,
    takeoff_cost,
    total,
)
from swarmrig.navigation.grid import Cell, Heading, Pose, State, octile
from swarmrig.vehicle.survey.return_policy import ReturnPolicy

_TURN_BACK_SHARE = 0.8
"""Of the reserve. An area that could just be afforded is then not given up on the way to it."""
_SAMPLE_CELLS = 3
_MOST_TRIPS = 256
_NEVER = Cost(math.inf, math.inf)


class FlightReturns(ReturnPolicy):
    """Turns home while the battery lasts for the way back, the landing and a reserve. An idle vehicle goes to land."""

    def __init__(self, briefing: Briefing, gossip: Gossip) -> None:
        super().__init__(briefing, gossip)
        assert briefing.airframe
        self._frame, self._own = briefing.airframe, self._mission.fleet[gossip.peers.me]
        self._is_retiring = False
        self._ways_back: dict[tuple[Cell, Heading], Cost] = {}
        self._trips: dict[tuple[Cell, Heading, Cell, Heading | None], Cost] = {}
        self._known_for: object = None
        """The map and the wind for which those hold. A trip is from a state to an area and back."""
        self._delay = _NEVER
        self._landing_ticks = landing_cost(self._frame, self._own.level_m).seconds / briefing.tick_s

    def note_work(self, here: Observation) -> None:
        super().note_work(here)
        self._is_retiring = False

    def moves_left(self, here: Observation) -> int | None:
        """The battery as the strategies count it."""
        if here.battery_ticks is None:
            return None
        return max(int((here.battery_ticks - self._landing_ticks) / self._briefing.ticks_per_cell), 1)

    def can_afford(self, here: Observation, area: Cell, arrive: Heading | None = None) -> bool:
        if here.battery_ticks is None:
            return self._chart.navigator.distance(here, area, arrive) < math.inf
        self._forget_stale(here)
        if (key := (here.cell, here.heading, area, arrive)) not in self._trips:
            if len(self._trips) > _MOST_TRIPS:
                self._trips.clear()
            self._trips[key] = self._trip(here, area, arrive)
        return self._trips[key] is not _NEVER and self._lasts(here, self._trips[key], 1.0)

    def _trip(self, here: Observation, area: Cell, arrive: Heading | None) -> Cost:
        navigator, there = self._chart.navigator, State(area, arrive or "N")
        if (cells := navigator.distance(here, area, arrive)) == math.inf:
            return _NEVER
        if self._briefing.motion != "rotor" and not arrive:
            there = State(*(navigator.path(here, area) or [there])[-1])
        return total([self._leg(here, here.cell, area, cells), self._way_back(here, there)])

    def guard(self, here: Observation, move: Heading | None) -> Heading | None:
        if here.battery_ticks is None or self._must_be_at() is None:
            return move
        self._forget_stale(here)
        if self._is_retiring or not self._lasts(here, self._way_back(here, here), _TURN_BACK_SHARE):
            self.doing, self._is_retiring = "turning back on a low battery", True
            return self._fly_to(here, self._briefing.home)
        return move

    def _should_go_home(self, here: Observation) -> bool:
        """With no duty to, it goes once it has held for as much energy as going to land and coming back would take."""
        if super()._should_go_home(here) or self.doing == "going home":
            return True
        cells = self._chart.navigator.distance(here, self._briefing.home)
        if cells == math.inf:
            return False
        legs = [self._leg(here, here.cell, self._briefing.home, cells)] * 2
        trip = total(
            [*legs, landing_cost(self._frame, self._own.level_m), takeoff_cost(self._frame, self._own.level_m)]
        )
        idle_s = (here.tick - max(self._busy_tick, self._called_tick)) * self._briefing.tick_s
        return hold_cost(self._frame, idle_s).energy_wh > trip.energy_wh

    def _may_call(self, here: Observation) -> bool:
        return (perch := self._by_the_ground(here)) is not None and self.can_afford(here, perch)

    def _forget_stale(self, here: Observation) -> None:
        if (outside := (self._chart.navigator, here.wind_mps)) != self._known_for:
            self._known_for, self._trips, self._ways_back, frame = outside, {}, {}, self._frame
            # It may find out a tick late, and have to turn about or come round a lap.
            delay_s = self._briefing.tick_s + stop_cost(frame).seconds + lap_s(frame, self._wind(here))
            self._delay = hold_cost(frame, delay_s)

    def _must_be_at(self) -> Cell | None:
        return self._briefing.home if self._mission.return_home or self._own.battery_wh else None

    def _lasts(self, here: Observation, flight: Cost, reserve: float) -> bool:
        frame, own, terrain = self._frame, self._own, self._mission.terrain
        east, north, up = here.position_m
        to_climb = own.level_m - up + (terrain.height_at(float(east), float(north)) if terrain else 0.0)
        climb = [takeoff_cost(frame, to_climb)] if to_climb > 1 else []
        need = total([flight, *climb, Cost(reserve * self._delay.seconds, reserve * self._delay.energy_wh)])
        if here.battery_wh is not None and need.energy_wh > here.battery_wh - reserve * RESERVE_SHARE * (
            own.battery_wh or 0
        ):
            return False
        ticks = need.seconds / self._briefing.tick_s
        return not own.endurance_ticks or here.tick + ticks <= own.endurance_ticks * (1 - reserve * RESERVE_SHARE)

    def _way_back(self, here: Observation, start: Pose) -> Cost:
        if (home := self._must_be_at()) is None:
            return Cost(0.0, 0.0)
        if (key := (start.cell, start.heading)) not in self._ways_back:
            leg = self._leg(here, start.cell, home, self._chart.navigator.distance(start, home))
            self._ways_back[key] = total([leg, landing_cost(self._frame, self._own.level_m, self._wind(here))])
        return self._ways_back[key]

    def _leg(self, here: Observation, start: Cell, end: Cell, cells: float) -> Cost:
        """The straight line, and what a path of this many cells adds to it, half with the wind and half against."""
        if cells == math.inf:
            return _NEVER
        frame, wind, cell_m, terrain = self._frame, self._wind(here), self._mission.cell_m, self._mission.terrain
        dx, dy = end[0] - start[0], end[1] - start[1]
        parts = max(abs(dx), abs(dy)) // _SAMPLE_CELLS + 1 if terrain else 1
        places = [
            ((start[0] + dx * n / parts) * cell_m, (start[1] + dy * n / parts) * cell_m) for n in range(parts + 1)
        ]
        heights = [terrain.height_at(*place) if terrain else 0.0 for place in places]
        costs = [
            cruise_cost(frame, dx * cell_m / parts, dy * cell_m / parts, wind, b - a) for a, b in pairwise(heights)
        ]
        straight = octile(start, end) if self._briefing.motion == "rotor" else math.hypot(dx, dy)
        if (detour_m := (cells - straight) * cell_m) > 0.01:
            along = Wind(math.hypot(wind.east_mps, wind.north_mps), 0.0, wind.gust_mps)
            costs += [*(cruise_cost(frame, way * detour_m / 2, 0.0, along) for way in (1, -1)), stop_cost(frame)]
        if not frame.has_wings and self._briefing.motion != "rotor":  # it flies move by move, and slows for each
            costs *= 2
        return total([*costs, stop_cost(frame)])

    def _wind(self, here: Observation) -> Wind:
        """As it is measured, or else as forecast."""
        forecast = self._mission.wind
        return Wind(*here.wind_mps, forecast.gust_mps) if here.wind_mps else forecast
