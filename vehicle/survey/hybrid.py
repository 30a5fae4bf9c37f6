"""Hybrid: the ground station's routes where it can be heard, and team-q wherever it cannot."""

from swarmrig.api.agent import Observation
from swarmrig.navigation.grid import Cell, Heading
from swarmrig.vehicle.survey.team_q import TeamQ


class Hybrid(TeamQ):
    """A team-q vehicle that lets the ground station plan first, and flies its routes as they are given."""

    station = "swarmrig.groundstation.hybrid_station:HybridStation"
    ground_plans = True

    def work(self, here: Observation, own: list[Cell]) -> Heading | None:
        share = self.shares.of(self.peers.me)
        if not own or share.author != self.peers.ground:
            return super().work(here, own)
        self.following = f"the route of tick {share.tick}"
        # The planned heading serves the next leg, so it is chosen anew if that leg has changed.
        place = share.stops.index(own[0])
        is_as_planned = len(own) > 1 and share.stops[place + 1 : place + 2] == (own[1],)
        return self.fly_tour(here, own, share.headings[own[0]] if is_as_planned else None)
