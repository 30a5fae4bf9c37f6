"""The ground stations of a search: one that only takes reports, and one that also plans and places the relays."""

from collections.abc import Sequence

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.groundstation.search.relays import RelayPlanner
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.navigation.prior import Place
from swarmrig.navigation.sweep_lattice import lattice_of
from swarmrig.vehicle.search.finds import Finds
from swarmrig.vehicle.search.messages import (
    KNOWN,
    LONGEST_WAIT_TICKS,
    ORDERS,
    PART_WAYPOINTS,
    describe,
    is_turn_to_speak,
    ordered_waypoints,
    packed_route,
)

_STEPS_BETWEEN_PARTS = 4


class FindStation(Agent):
    """Reports the finds that it hears of, and tells the fleet which those are. Until then it is silent."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.gossip = Gossip(briefing)
        self.finds = Finds(self.gossip)
        self.speaks = self._has_stepped = False

    def direct(self, tick: int, heard: Sequence[tuple[int, Message]]) -> None:
        """Called in each tick, to post orders."""

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        heard = self.gossip.listen(observation, inbox)
        self.finds.exchange(heard)
        self.direct(observation.tick, heard)
        has_restarted, self._has_stepped = observation.tick > 1 and not self._has_stepped, True
        if (report := self.finds.report()) or has_restarted:
            self.gossip.post(list(self.finds.known), KNOWN)
            self.speaks = True
        is_asked = any(message.asides for _, message in heard)
        speaks = self.speaks and (is_asked or is_turn_to_speak(self.briefing, observation.tick))
        return Decision(send=self.gossip.speak(observation, aside=self.finds.aside) if speaks else (), report=report)

    def belief(self) -> Belief:
        return Belief(peers=self.gossip.belief()["peers"], note=f"finds known: {len(self.finds.known)}")

    def describe(self, payload: bytes) -> str | None:
        return describe(self.briefing, payload)


class SweepStation(FindStation):
    """Plans the sweeps before take-off and sends them out. With `keep_contact` it moves the relays instead."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        mission, groups = briefing.mission, briefing.params.get("groups")
        self.speaks = True
        self._fleet = [each for each in mission.fleet if not each.stationary and (not groups or each.group in groups)]
        numbers = [mission.node_number[each.name] for each in self._fleet]
        self._relays = RelayPlanner(briefing, self.gossip, numbers) if mission.task["keep_contact"] else None
        self._routes: dict[str, list[Place]] | None = None
        self._steps = 0
        if ordered_waypoints(briefing):
            from swarmrig.groundstation.search.planner import warm_up  # Numba is slow to import

            warm_up()  # a first compilation is then not taken for a slow tick

    def direct(self, tick: int, heard: Sequence[tuple[int, Message]]) -> None:
        if self._relays:
            self._relays.update(tick, heard)
        if self._routes is None:
            waypoints = ordered_waypoints(self.briefing) if tick <= LONGEST_WAIT_TICKS else 0
            self._routes = self._planned(waypoints) if waypoints else {}
        # By steps, since on the wall clock the plan itself takes some ticks.
        (part, wait), mission = divmod(self._steps, _STEPS_BETWEEN_PARTS), self.briefing.mission
        self._steps += 1
        for name, route in () if wait else self._routes.items():
            if places := route[part * PART_WAYPOINTS : (part + 1) * PART_WAYPOINTS]:
                packed = packed_route(places, mission.task["sensor_radius_m"])
                self.gossip.post(packed, ORDERS + part, about=mission.node_number[name])

    def _planned(self, waypoints: int) -> dict[str, list[Place]]:
        from swarmrig.groundstation.search.planner import flight_m, plan_sweeps

        mission = self.briefing.mission
        longest_m = max(flight_m(mission, each, self.briefing.tick_s) for each in self._fleet)
        length_m = min(longest_m, (waypoints - 1) * lattice_of(mission).step_m)
        return plan_sweeps(mission, [each.name for each in self._fleet], length_m)
