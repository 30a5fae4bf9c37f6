"""What one node knows of the finds, and which of them the ground station is still to learn of."""

import math
from collections.abc import Sequence

from swarmrig.files.plain import pack, unpack
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message
from swarmrig.navigation.prior import SAME_PLACE_M
from swarmrig.vehicle.search.messages import FINDS, KNOWN

Find = tuple[int, int]
"""East and north, to the metre."""
_FIND_BYTES = 11
_MARK = b"\xc1"  # which begins no MessagePack value, and so no other strategy's aside


class Finds:
    """Finds only ever grow. The ground's latest list says which are reported, so one that it forgets is sent again."""

    def __init__(self, gossip: Gossip) -> None:
        self._gossip, task = gossip, gossip.briefing.mission.task
        self._targets: int = task["targets"]
        is_in_the_field = not gossip.briefing.fix_can_drift  # where a detector may give two places for one target
        self.same_m = SAME_PLACE_M - 1 if is_in_the_field else 0.0
        """Sightings this near each other are one find."""
        self._apart_m: float = task["sensor_radius_m"] if is_in_the_field else 0.0
        """Finds this near each other are both reported, but count as one target."""
        self.known: dict[Find, None] = {}
        self.unreported: list[Find] = []
        self.carriers: list[int] = []
        """The teammates that were heard in this tick with every unreported find."""
        self.has_all = False
        """Whether it knows of as many finds as there are targets, so that the search is over."""
        self._own: list[Find] = []
        self._posted = self._told = self._turn = 0

    def has(self, place: Sequence[float]) -> bool:
        return any(math.dist(find, _find_at(place)) <= self.same_m for find in self.known)

    def add(self, place: Sequence[float]) -> None:
        if not self.has(place):
            self._own.append(find := _find_at(place))
            self.known[find] = None

    def exchange(self, heard: Sequence[tuple[int, Message]]) -> None:
        """Once a tick, after `add`."""
        gossip = self._gossip
        if not (heard or self.known):
            return
        if self._posted < len(self._own):
            gossip.post(self._own, FINDS)
            self._posted = len(self._own)
        asides = [(sender, aside.data) for sender, message in heard for aside in message.asides]
        carried = [(sender, unpack(data[1:])) for sender, data in asides if data.startswith(_MARK)]
        posted = [each.value for topic in (FINDS, KNOWN) for each in gossip.bulletins(topic).values()]
        for finds in (*posted, *(finds for _, finds in carried)):
            self.known |= dict.fromkeys(finds)
        if self.known:
            at_ground = gossip.bulletins(KNOWN).get(gossip.peers.ground)
            self.unreported = [find for find in self.known if not (at_ground and find in at_ground.value)]
            self.carriers = [sender for sender, finds in carried if set(self.unreported) <= set(finds)]
        if not self.has_all and 0 < self._targets <= len(self.known):
            self.has_all = self._targets <= self._count()

    def _count(self) -> int:
        distinct: list[Find] = []
        for find in self.known:
            distinct += [find] * all(math.dist(find, other) > self._apart_m for other in distinct)
        return len(distinct)

    def aside(self) -> bytes | None:
        """Unreported finds go in every frame, ahead of all that waits in the gossip's queues. Many take turns.

        So do the others once the search is over, so that one frame can call a teammate off.
        """
        if not (finds := self.unreported or [*self.known] * self.has_all):
            return None
        room = min(max((self._gossip.spare_bytes - 7) // _FIND_BYTES, 1), 8, len(finds))
        self._turn = (self._turn + room) % len(finds)
        return _MARK + pack((finds + finds)[self._turn : self._turn + room])

    def report(self) -> list[Find] | None:
        """For the mission's rules, whenever there is news."""
        is_news, self._told = self._told < len(self.known), len(self.known)
        return list(self.known) if is_news else None


def _find_at(place: Sequence[float]) -> Find:
    return round(place[0]), round(place[1])
