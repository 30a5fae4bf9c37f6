"""What a survey vehicle owes beyond visiting areas: to report, to ask for new work, and to get home in time."""

import math

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.flight_cost import landing_cost
from swarmrig.navigation.grid import Cell, Heading, Pose, State, after
from swarmrig.vehicle.survey.routes import muster_ticks

_NEARBY_CELLS = 12  # how far from a ground station in a no-fly zone a place to hover is looked for


def _homing_ticks(briefing: Briefing) -> float:
    mission, own = briefing.mission, briefing.mission.fleet[briefing.mission.node_number[briefing.name]]
    if not mission.return_home or own.endurance_ticks:  # such a battery runs down at home too
        return 0.0
    landing_s = landing_cost(own.airframe, own.level_m, mission.wind).seconds if own.airframe else 0.0
    return max(mission.size) * briefing.ticks_per_cell + landing_s / briefing.tick_s


class ReturnPolicy:
    """Decides when a survey vehicle flies to the ground station or home.

    A vehicle is in contact while it has fresh news of the ground station, first hand or relayed. Each node on such a
    path both hears and speaks, so its own news gets back the same way.
    """

    def __init__(self, briefing: Briefing, gossip: Gossip) -> None:
        self._briefing, self._mission, self._chart, self._peers = briefing, briefing.mission, gossip.chart, gossip.peers
        self._gossip = gossip
        self.doing: str | None = None
        self.destination: Cell | None = None
        """Where the last move that it gave leads."""
        self.homing_ticks = _homing_ticks(briefing)
        """What it gives its teammates to get home before it sets out again, as all must be there together."""
        self._patience = sum(self._mission.size) * briefing.ticks_per_cell + briefing.takeoff_ticks + self.homing_ticks
        self._contact_tick = self._called_tick = self._busy_tick = self._visit_tick = 0.0
        self._calling_since: int | None = None
        self._waited = 0
        self._perch: Cell | None = None

    @property
    def is_calling(self) -> bool:
        """Whether it is on its way to the ground station, or waiting there."""
        return self._calling_since is not None

    def idle_move(self, here: Observation) -> Heading | None:
        """For a vehicle with no area to fly to."""
        self._note_contact()
        if self._calling_since is None and self._is_time_to_call(here.tick) and self._may_call(here):
            self._calling_since, self._waited = here.tick, 0
        if self._calling_since is not None:
            return self._call_in(here)
        if self._should_go_home(here):
            self.doing = "going home"
            return self._fly_to(here, self._briefing.home)
        self.doing = "holding"
        return None

    def note_work(self, here: Observation) -> None:
        self.doing, self._busy_tick, self._calling_since = None, here.tick, None

    def note_visit(self, tick: int) -> None:
        self._visit_tick = tick

    def can_afford(self, here: Observation, area: Cell, arrive: Heading | None = None) -> bool:
        """Whether the area can be reached, and the battery lasts for it and for the way back."""
        navigator = self._chart.navigator
        if navigator.distance(here, area, arrive) == math.inf:
            return False
        if here.battery_ticks is None:
            return True
        path = navigator.path(here, area, arrive)
        return len(path) <= here.battery_ticks and self._gets_back(
            path[-1] if path else here, here.battery_ticks - len(path)
        )

    def guard(self, here: Observation, move: Heading | None) -> Heading | None:
        """The move, unless it would leave too little battery to get back."""
        if here.battery_ticks is None or (base := self._base(here)) is None:
            return move
        if self._gets_back(State(after(here.cell, move), move) if move else here, here.battery_ticks - 1):
            return move
        self.doing = "turning back on a low battery"
        return self._fly_to(here, base)

    def _fly_to(self, here: Observation, cell: Cell | None) -> Heading | None:
        self.destination = cell
        return self._chart.navigator.next_move(here, cell)

    def _should_go_home(self, here: Observation) -> bool:
        return self._mission.return_home and self._seems_finished(here.tick)

    def _may_call(self, here: Observation) -> bool:
        return True

    def _seems_finished(self, tick: int) -> bool:
        """Out of touch it may never hear that all is done, so it takes a spell without work as the sign."""
        is_idle = tick > muster_ticks(self._gossip) and tick - self._busy_tick > self._peers.timeout / 2
        return is_idle or not self._chart.open_count

    def _base(self, pose: Pose) -> Cell | None:
        """Where this vehicle must be before its battery is flat."""
        if self._mission.return_home:
            return self._briefing.home
        if self._mission.complete_when == "reported" and not self._peers.in_touch(self._peers.ground):
            return self._by_the_ground(pose) if self._owes_report() else None
        return None

    def _gets_back(self, pose: Pose, ticks: int) -> bool:
        if (base := self._base(pose)) is None:
            return True
        navigator = self._chart.navigator
        # No move is shorter than 1, so the distance settles most cases without tracing the path.
        return navigator.distance(pose, base) <= ticks or len(navigator.path(pose, base)) <= ticks

    def _note_contact(self) -> None:
        if ground := self._peers.latest.get(self._peers.ground):
            self._contact_tick = max(self._contact_tick, ground.tick)

    def _owes_report(self) -> bool:
        """Whether it has yet to be in contact for long enough, since its last visit, for that to have got through."""
        self._note_contact()
        return self._visit_tick > 0 and self._contact_tick < self._visit_tick + self._peers.timeout / 2

    def _is_time_to_call(self, tick: int) -> bool:
        if self._peers.in_touch(self._peers.ground):
            return False
        if self._mission.complete_when == "reported" and self._owes_report():
            return True
        # The ground station may have new areas, or have restarted and forgotten the visits.
        return tick - max(self._contact_tick, self._busy_tick) > self._patience + self._peers.timeout

    def _call_in(self, here: Observation) -> Heading | None:
        """Fly towards the ground station until it answers, or wait a while beside it."""
        assert self._calling_since is not None
        self.doing = "seeking the ground station"
        move = None if self._peers.age(self._peers.ground) <= 2 else self._fly_to(here, self._by_the_ground(here))
        self._waited += move is None
        if self._waited > 2 * self._peers.timeout:
            self._calling_since, self._contact_tick, self._called_tick = None, here.tick, here.tick
            self._patience *= 2  # so that in the end the whole fleet is at home together
        return move

    def _by_the_ground(self, pose: Pose) -> Cell | None:
        """The nearest cell to the ground station that this vehicle can reach."""
        navigator, (x, y) = self._chart.navigator, self._mission.ground
        if self._perch is None or navigator.distance(pose, self._perch) == math.inf:
            span = range(-_NEARBY_CELLS, _NEARBY_CELLS + 1)
            cells = sorted(((x + i, y + j) for i in span for j in span), key=lambda cell: math.dist(cell, (x, y)))
            free = (cell for cell in cells if cell not in navigator.airspace.no_fly)
            self._perch = next((cell for cell in free if navigator.distance(pose, cell) < math.inf), pose.cell)
        return self._perch
