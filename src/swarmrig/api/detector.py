"""The base of a board's own sensor in the field."""

from typing import Any

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing


class Detector:
    """What a board really senses, in place of what a mission's rules would simulate. Unlike an agent, it may do I/O."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def sense(self, observation: Observation) -> Any:
        """Called before each step of the agent, which reads the result as `observation.sensed`."""
        raise NotImplementedError(f"{type(self).__name__} needs a sense(self, observation) method")
