"""What every search vehicle does besides sweeping: second looks, getting word back, and coming home."""

import math
from collections.abc import Sequence

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.errors import BadInput
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.navigation.grid import Cell
from swarmrig.navigation.lines import cell_of
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import lattice_of
from swarmrig.navigation.sweep_tracks import open_cell
from swarmrig.vehicle.search.finds import Finds
from swarmrig.vehicle.search.messages import OFF_DUTY, describe, is_turn_to_speak
from swarmrig.vehicle.search.pilot import Pilot

_TRIP_MARGIN = 1.25
_CHECK_IN_TRIPS, _IDLE_CHECK_IN_TRIPS, _LEAST_CHECK_IN_S = 8, 24, 300.0
_SHOWN_WAYPOINTS = 12


class Searcher(Agent):
    """A subclass writes `sweep`, which keeps `self.pilot` in waypoints."""

    station = "swarmrig.groundstation.search.station:FindStation"
    parameters = ()
    is_silent = False
    """It then speaks only to report a find of its own, and takes no notice of its teammates."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        mission = briefing.mission
        if "prior" not in mission.task:
            raise BadInput(f'{type(self).__name__} flies a search; set mission = "search"')
        self.gossip = Gossip(briefing, positions=not self.is_silent)
        self.lattice, self.finds = lattice_of(mission), Finds(self.gossip)
        self.pilot, self._errand_pilot = Pilot(briefing), Pilot(briefing)
        self.base_m = mission.position_m(mission.ground)[:2]
        self.metres_per_tick = briefing.airframe.speed_mps * briefing.tick_s if briefing.airframe else mission.cell_m
        self.note = "sweeping"
        self._errand: Place | None = None
        self._to_look_at: list[Place] = []
        self._cleared: list[Place] = []
        self._report_from = self._unreported = 0
        self._must_return = mission.return_home and not mission.fleet[self.gossip.peers.me].stays_out
        self._is_returning = self._has_tried_the_base = False
        self._checked_in: int | None = None

    def sweep(self, observation: Observation) -> None:
        """Called in each tick in which the vehicle is free to sweep."""
        raise NotImplementedError

    def keep_up(self, observation: Observation, heard: Sequence[tuple[int, Message]]) -> None:
        """Called in every tick, before `sweep`."""

    def teammate_to_recall(self, tick: int) -> Place | None:
        """Where to call a teammate home from, once the search is over."""
        return None

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        if self.is_silent:
            inbox = [frame for frame in inbox if frame.sender == self.briefing.mission.nodes[-1]]
        heard = self.gossip.listen(observation, inbox)
        self._take_in(observation.sensed or ())
        self.finds.exchange(heard)
        self.keep_up(observation, heard)
        errand = self._choose_errand(observation)
        if errand != self._errand:
            self._errand_pilot.follow([errand] if errand else [])
            self.pilot.resume()
            self._errand = errand
        decision = self._run_errand(observation, errand) if errand else self._fly_sweep(observation)
        if self.finds.unreported or (not self.is_silent and is_turn_to_speak(self.briefing, observation.tick)):
            passed = OFF_DUTY if self._is_returning or self.finds.has_all else self.pilot.passed
            decision.send = self.gossip.speak(observation, decision.move, orders=passed, aside=self.finds.aside)
        decision.report = self.finds.report()
        return decision

    def belief(self) -> Belief:
        pilot, cell_m = self._errand_pilot if self._errand else self.pilot, self.briefing.mission.cell_m
        ahead = pilot.waypoints[pilot.passed : pilot.passed + _SHOWN_WAYPOINTS]
        route = [(cell_of(east, cell_m), cell_of(north, cell_m)) for east, north in ahead]
        return Belief(peers=self.gossip.belief()["peers"], route=route, note=self.note)

    def describe(self, payload: bytes) -> str | None:
        return describe(self.briefing, payload)

    def place_of(self, cell: Cell) -> Place:
        return self.briefing.mission.position_m(cell)[:2]

    def _fly_sweep(self, observation: Observation) -> Decision:
        self.sweep(observation)
        return self.pilot.fly(observation, self.gossip.chart.navigator)

    def _take_in(self, sightings: Sequence[tuple[float, float, str]]) -> None:
        for east, north, verdict in sightings:
            place = east, north
            if verdict == "possible":
                self._to_look_at += [place] * (place not in self._cleared and not self.finds.has(place))
                continue
            self._to_look_at = [each for each in self._to_look_at if math.dist(each, place) > self.finds.same_m]
            if verdict == "confirmed":
                self.finds.add(place)
            else:
                self._cleared.append(place)

    def _choose_errand(self, observation: Observation) -> Place | None:
        """Where the vehicle must go in place of sweeping, if anywhere."""
        mission, peers, finds, home = self.briefing.mission, self.gossip.peers, self.finds, self.briefing.home
        if self._must_return and not self._is_returning:
            self._is_returning = self._is_short(observation, home, self.base_m if finds.unreported else None)
        is_at_the_base = observation.cell == mission.ground or (
            self._errand == self.base_m and not self._errand_pilot.left
        )
        if is_at_the_base or self._checked_in is None:
            self._checked_in = observation.tick
        self._has_tried_the_base = bool(finds.unreported) and (self._has_tried_the_base or is_at_the_base)
        is_excused = self._is_returning and (home == mission.ground or not finds.unreported or self._has_tried_the_base)
        if self._must_report(observation) and not is_excused:
            self.note = "taking word of a find to the base" if finds.unreported else "checking in"
            return self.base_m
        if self._is_returning or (finds.has_all and self._must_return):
            teammate_m = None if self._is_returning else self.teammate_to_recall(observation.tick)
            self.note = "calling a teammate home" if teammate_m else "going home"
            return teammate_m or self.place_of(home)
        needs_contact = finds.unreported or (mission.task["targets"] and not peers.in_touch(peers.ground))
        if finds.has_all or (needs_contact and self._is_short(observation, mission.ground)):
            self.note = "going back into contact"
            return self.base_m
        self.note = "taking a second look" if self._to_look_at else "sweeping"
        return self._to_look_at[0] if self._to_look_at else None

    def _must_report(self, observation: Observation) -> bool:
        """It gives a relay or a teammate that is nearer the base their time, and then goes itself."""
        peers, finds, tick = self.gossip.peers, self.finds, observation.tick
        own_m = math.dist(observation.position_m[:2], self.base_m)
        if len(finds.unreported) > self._unreported:
            self._report_from = tick + math.ceil(2 * peers.timeout) * peers.in_touch(peers.ground)
        self._unreported = len(finds.unreported)
        if not finds.unreported:
            return self._must_check_in(observation, own_m / self.metres_per_tick)
        for node in finds.carriers:
            if node in peers.latest and peers.in_touch(node):
                its_m = math.dist(self.place_of(peers.latest[node].cell), self.base_m)
                if its_m + peers.timeout * self.metres_per_tick < own_m:
                    self._report_from = tick + math.ceil(2 * (its_m / self.metres_per_tick + peers.timeout))
        return finds.has_all or self._is_returning or tick >= self._report_from

    def _must_check_in(self, observation: Observation, trip_ticks: float) -> bool:
        """A restarted ground may have forgotten a find. And the search may be over, with no battery to send it home."""
        peers, finds = self.gossip.peers, self.finds
        is_endless = self._must_return and observation.battery_ticks is None and self.briefing.mission.task["targets"]
        if not (finds.known or is_endless):
            return False
        trips = _CHECK_IN_TRIPS if finds.known else _IDLE_CHECK_IN_TRIPS
        age = min(peers.age(peers.ground), observation.tick - (self._checked_in or 0))
        patience = max(trips * trip_ticks, _LEAST_CHECK_IN_S / self.briefing.tick_s)
        return age > patience or (self._errand == self.base_m and age > peers.timeout)

    def _is_short(self, observation: Observation, goal: Cell, by_way_of: Place | None = None) -> bool:
        """Whether the battery holds little more than the flight to this cell."""
        if observation.battery_ticks is None:
            return False
        briefing, navigator, here = self.briefing, self.gossip.chart.navigator, observation.position_m[:2]
        goal_m, cell_m = self.place_of(goal), briefing.mission.cell_m
        metres = math.dist(here, by_way_of or here) + math.dist(by_way_of or here, goal_m)
        spare = 3 * briefing.takeoff_ticks + 12 * briefing.ticks_per_cell  # to land, and to turn about
        if navigator.airspace.no_fly and observation.battery_ticks < 4 * metres / self.metres_per_tick + spare:
            around = navigator.distance(observation.cell, open_cell(navigator.airspace, cell_m, goal_m)) * cell_m
            metres = max(metres, around if around < math.inf else 0)
        speed = self.metres_per_tick
        if briefing.airframe:
            headway = briefing.airframe.max_airspeed_mps - briefing.mission.wind.strongest_mps
            speed = min(speed, headway * briefing.tick_s)
        return observation.battery_ticks <= _TRIP_MARGIN * metres / speed + spare

    def _run_errand(self, observation: Observation, errand: Place) -> Decision:
        pilot = self._errand_pilot
        if self.note == "going home" and observation.cell == self.briefing.home:
            return Decision()  # which lands
        if not pilot.left:
            if errand in self._to_look_at:  # it cannot get near enough
                self._to_look_at.remove(errand)
            pilot.follow([errand])
        return pilot.fly(observation, self.gossip.chart.navigator)
