"""What a stationary group runs by default."""

from collections.abc import Sequence

from swarmrig.api.agent import Agent, Decision, Frame, Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.vehicle.survey.narration import describe


class Relay(Agent):
    """Passes on the gossip that it hears. It keeps its own position to itself, so that nobody leaves work to it."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self.gossip = Gossip(briefing, positions=False)

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        self.gossip.listen(observation, inbox)
        if observation.on_area:
            self.gossip.chart.visit(observation.cell)
        return Decision(send=self.gossip.speak(observation))

    def describe(self, payload: bytes) -> str | None:
        return describe(self.briefing, payload)
