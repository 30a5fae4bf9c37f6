"""CBBA's consensus phase (Choi, Brunet and How, 2009): who has the best bid for each area.

A bid is a price, so the lower one wins, and the lower node number among equals. The paper's timestamps are
the ticks of the sightings that travel in the same frames. Where the bids do not all fit in a frame, they take turns.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import msgpack

from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Message, unpacked
from swarmrig.vehicle.survey.silence import hears_all_in_range

NOBODY = -1
_FRAME_SHARE = 0.65  # the rest carries the visits and the timestamps
_HEAD_START_FRAMES = 8  # of a changed bid over the rest


class Bid(NamedTuple):
    """A node's price for an area."""

    price: int
    node: int


NO_BID = Bid(0, NOBODY)


def resolve(
    sender: int, receiver: int, theirs: Bid, mine: Bid, their_ticks: Mapping[int, int], my_ticks: Mapping[int, int]
) -> Literal["update", "reset", "leave"]:
    """The paper's Table I: what the receiver does about one area."""

    def newer(node: int) -> bool:
        return their_ticks.get(node, 0) > my_ticks.get(node, 0)

    def update_if(condition: bool) -> Literal["update", "leave"]:
        return "update" if condition else "leave"

    said, held, is_better = theirs.node, mine.node, theirs < mine
    held_by_third = held not in (receiver, sender, NOBODY)
    if said == sender:
        return update_if(is_better if held == receiver else not held_by_third or newer(held) or is_better)
    if said == receiver:
        return "reset" if held == sender or (held_by_third and newer(held)) else "leave"
    if said == NOBODY:
        return update_if(held == sender or (held_by_third and newer(held)))
    if held == receiver:
        return update_if(newer(said) and is_better)
    if held == sender:
        return "update" if newer(said) else "reset"
    if held in (said, NOBODY):
        return update_if(newer(said))
    if newer(said):
        return update_if(newer(held) or is_better)
    return "reset" if newer(held) and my_ticks.get(said, 0) > their_ticks.get(said, 0) else "leave"


class Consensus:
    """One node's table of the best bid for each area, by the area's number."""

    def __init__(self, gossip: Gossip) -> None:
        self._gossip, self._peers = gossip, gossip.peers
        self.bids: dict[int, Bid] = {}
        self.changes = 0
        self._ticks: dict[int, int] = {}
        self._ticks_of: dict[int, dict[int, int]] = {}
        self._due: dict[int, int] = {}
        self._frames = 0

    def set(self, area: int, bid: Bid) -> None:
        if self.bids.get(area) != bid:
            self.bids[area], self._due[area] = bid, self._frames - _HEAD_START_FRAMES
            self.changes += 1

    def hear(self, heard: Iterable[tuple[int, Message]]) -> None:
        chart, me = self._gossip.chart, self._peers.me
        for sender, message in heard:
            theirs = self._ticks_of.setdefault(sender, {})
            theirs.update((seen.node, seen.tick) for seen in message.sightings)
            for area, bid in self._bids_in(message):
                if bid != (mine := self.bids.get(area, NO_BID)) and chart.is_open(chart.cell(area)):
                    action = resolve(sender, me, bid, mine, theirs, self._ticks)
                    self.set(area, {"update": bid, "reset": NO_BID, "leave": mine}[action])
            self._ticks.update(
                (seen.node, seen.tick) for seen in message.sightings if seen.tick > self._ticks.get(seen.node, 0)
            )
        self._drop_stale()

    def say(self) -> bytes:
        """As many bids as fit, the newest and the longest unsaid first."""
        self._frames += 1
        data, room = b"", (self._gossip.spare_bytes - 5) * _FRAME_SHARE
        for area in sorted(self._due, key=self._due.__getitem__):
            entry = b"".join(map(msgpack.packb, (area, *self.bids[area])))
            if data and len(data) + len(entry) > room:
                break
            data, self._due[area] = data + entry, self._frames
        return data

    def _bids_in(self, message: Message) -> Iterator[tuple[int, Bid]]:
        for aside in message.asides:
            numbers = unpacked(aside.data)
            for area, price, node in zip(numbers, numbers, numbers, strict=False):
                if type(area) is type(price) is type(node) is int and NOBODY <= node < self._peers.ground:
                    yield area, Bid(price, node)

    def _drop_stale(self) -> None:
        """Forget visited areas, and free those of teammates that are lost or long overdue."""
        chart, peers = self._gossip.chart, self._peers
        pace = self._gossip.briefing.ticks_per_cell
        won: dict[int, list[int]] = {}
        for area, bid in list(self.bids.items()):
            if not chart.is_open(chart.cell(area)):
                del self.bids[area], self._due[area]
            elif bid.node not in (NOBODY, peers.me) and bid.node in peers.latest and not peers.in_touch(bid.node):
                won.setdefault(bid.node, []).append(area)
        for node, areas in won.items():
            seen = peers.latest[node]
            stops = [cell for cell in map(chart.cell, (seen.goal, seen.then)) if cell]
            is_overdue = peers.age(node) > (len(areas) + 2) * chart.spacing * pace + 2 * peers.timeout
            if is_overdue or (hears_all_in_range(self._gossip.briefing) and peers.is_lost(node, stops)):
                for area in areas:
                    self.set(area, NO_BID)
