"""What a mode gives the loop: a channel, and nodes that turn each tick's inputs into decisions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from swarmrig.api.agent import Belief, Decision
from swarmrig.broker.radio.traffic import ChannelInterface
from swarmrig.sim.schedule import NodeChanges
from swarmrig.sim.simulation import TickInputs


class Nodes(Protocol):
    """The agents of a run, wherever they are."""

    def rearrange(self, tick: int, changes: NodeChanges) -> None:
        """Kill, start, stop and continue nodes and the broker, before this tick begins."""

    def decide(self, turn: TickInputs) -> Sequence[Decision]:
        """A checked decision for each node of the turn. Raises `AgentFailure` or `RigFailure`."""

    def beliefs(self, turn: TickInputs) -> Mapping[int, Belief]:
        """What the nodes that have a belief held after deciding this turn."""

    def figures(self) -> dict[str, Any]:
        """What this mode adds to the summary."""


class Backend(NamedTuple):
    """A mode's channel and nodes."""

    channel: ChannelInterface
    nodes: Nodes
    on_pause: Callable[[float], None] | None = None
    """For a mode with a clock: it is told how long the run was held up between two ticks."""
