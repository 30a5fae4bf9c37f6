"""The ground station of the strategies that fly by themselves."""

from collections.abc import Sequence

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.vehicle.survey.narration import describe


class ListeningStation(Agent):
    """Collects the visits, relays like any node, and passes on the new areas and no-fly cells that it is told of."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.gossip = Gossip(briefing)
        self.chart, self.peers = self.gossip.chart, self.gossip.peers
        self.heard: Sequence[tuple[int, Message]] = ()
        self._reported = 0

    def direct(self, tick: int) -> None:
        """Where a station that gives orders does so, between listening and speaking."""

    def aside(self) -> bytes | None:
        """Bytes for the neighbours, to go with this tick's gossip."""
        return None

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        self.heard = self.gossip.listen(observation, inbox)
        self.direct(observation.tick)
        news, self._reported = self.chart.visited[self._reported :], len(self.chart.visited)
        return Decision(send=self.gossip.speak(observation, aside=self.aside), reported=news)

    def belief(self) -> Belief:
        return self.gossip.belief()

    def describe(self, payload: bytes) -> str | None:
        return describe(self.briefing, payload)
