"""CBBA's ground station."""

from swarmrig.api.briefing import Briefing
from swarmrig.groundstation.station import ListeningStation
from swarmrig.vehicle.survey.consensus import Consensus


class BidRelay(ListeningStation):
    """A ground station that joins the consensus and never bids, so CBBA has the same relay as the others."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._consensus = Consensus(self.gossip)

    def direct(self, tick: int) -> None:
        self._consensus.hear(self.heard)

    def aside(self) -> bytes:
        return self._consensus.say()
