"""Store-and-forward gossip: a node repeats what it knows, news first, and takes in what it hears.

There are no requests and no acknowledgements. What a node knows of areas only grows, and a sighting or a bulletin
gives way to one from a later tick, so any frame that gets through does some good and none does harm.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

from swarmrig.api.agent import Belief, Frame, Observation, Packet
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.chart import Chart
from swarmrig.messaging.messages import NO_AREA, Aside, Message, Piece, Record, Sighting, Visited, encode, read
from swarmrig.messaging.peers import Peers
from swarmrig.messaging.send_queue import Pacer, SendQueue, fill
from swarmrig.messaging.tag import seal
from swarmrig.messaging.transfer import Assembly, Bulletin, split
from swarmrig.navigation.grid import HEADING_NUMBER, Cell, Heading, after

URGENT_COPIES = 3  # at a loss of 0.5, one of them arrives seven times in eight
_SIGHTING_BYTES = 28  # at the limits of fleet, grid and ticks
_USUAL_SIGHTING_BYTES = 12
_ASIDE_HEAD_BYTES = 4
_ROOMY_BYTES = 64
"""With less room in a frame, a node's own sighting goes first only every other time, or nothing long would ever fit."""
_NEAR_CELLS = 8


class Gossip:
    """One node's part in the gossip. Call `listen` at the start of each step and `speak` at its end."""

    def __init__(
        self, briefing: Briefing, *, positions: bool = True, whole_fleet: bool = False, aside_bytes: int = 0
    ) -> None:
        """Without `positions`, this node keeps to itself where it is.

        With `whole_fleet` it passes on every teammate's position as often as the radio allows, however far off or many
        they are. `aside_bytes` is the length of an aside that must fit beside that.
        """
        self.briefing, self.shares_position, self._whole_fleet = briefing, positions, whole_fleet
        beside = _USUAL_SIGHTING_BYTES + (aside_bytes and aside_bytes + _ASIDE_HEAD_BYTES)
        self._pacer = Pacer(briefing, beside + 2 * _USUAL_SIGHTING_BYTES, yields_in_a_crowd=not whole_fleet)
        self.chart = Chart(briefing)
        self.peers = Peers(briefing, self._pacer.period, keeps_all=whole_fleet)
        self._frames_wanted, self._aside_every, self.cycle_ticks = self._cycle(beside) if whole_fleet else (1, 1, 1)
        """With `whole_fleet`, `cycle_ticks` is how long it takes to mention every teammate."""
        self._turns = 0
        self._bulletins: dict[int, dict[int, Bulletin]] = {}
        self._assemblies: dict[tuple[int, int], Assembly] = {}
        self._visits, self._changes, self._pieces = SendQueue(), SendQueue(), SendQueue()
        self._sightings = SendQueue(self._rest)
        self._queues = [self._visits, self._pieces, self._changes, self._sightings]
        self._frames_sent = 0
        self.copies = 1
        """How many times each tick's frame is sent, as far as the radio allows. Raise it while news is urgent."""

    @property
    def spare_bytes(self) -> int:
        """The longest record that is sure of a place in a frame."""
        room = self._pacer.room
        return room - _SIGHTING_BYTES if room >= _ROOMY_BYTES else room

    def listen(self, observation: Observation, inbox: Sequence[Frame]) -> list[tuple[int, Message]]:
        """Take in the notices and the frames. Returns the genuine messages, each with its sender's number."""
        chart, peers, key = self.chart, self.peers, self.briefing.key
        numbers, heard = self.briefing.mission.node_number, []
        peers.now, peers.here = observation.tick, observation.cell
        if observation.notices:
            chart.notice(observation.notices)
        last = None
        for frame in inbox:
            if (sender := numbers.get(frame.sender)) is None or (message := read(key, len(numbers), frame)) is None:
                continue
            heard.append((sender, message))
            if message is last:
                continue
            last = message
            chart.merge(message)
            for sighting in peers.hear(sender, message.sightings):
                self._sightings.put(sighting.node, sighting)
            for piece in message.pieces:
                if piece.tick <= peers.now and peers.is_of_interest(piece.node):
                    self._take(piece)
        return heard

    def post(self, value: Any, topic: int = 1, about: int | None = None) -> None:
        """Spread a value of any length that MessagePack can carry, in place of the last one. Once a tick at most.

        Each node has one bulletin on each topic: its own, unless another posts `about` it. Topic 0 is for routes.
        """
        node = self.peers.me if about is None else about
        for piece in split(topic, node, self.peers.now, value, self.spare_bytes):
            self._take(piece)

    def bulletins(self, topic: int = 1) -> dict[int, Bulletin]:
        """The latest whole bulletin of each node, by its number. Lists arrive as tuples."""
        return self._bulletins.setdefault(topic, {})

    def speak(
        self,
        observation: Observation,
        move: Heading | None = None,
        goals: Sequence[Cell] = (),
        *,
        orders: int = 0,
        aside: Callable[[], bytes | None] | None = None,
    ) -> list[Packet]:
        """This tick's frames, if airtime allows any. `goals` are the areas that this node will fly to next.

        `aside` is asked for bytes for the neighbours alone whenever a frame has room: `spare_bytes` less 5 will fit.
        """
        tick, briefing, pacer = observation.tick, self.briefing, self._pacer
        if not pacer.may_speak(tick):
            return []
        for record in self.chart.unsaid:
            (self._visits if type(record) is Visited else self._changes).put((type(record).__name__, record[0]), record)
        self.chart.unsaid.clear()
        own = encode(self._sighting(observation, move, goals, orders)) if self.shares_position else b""
        packets: list[Packet] = []
        self._turns += 1
        aside = None if self._turns % self._aside_every else aside
        while body := self._body(own, aside):
            packets.append(Packet(seal(briefing.key, briefing.name, body)))
            pacer.spend(tick, len(packets[-1].payload), self.peers.neighbours())
            has_more = len(packets) < self._frames_wanted or self._has_backlog()
            if len(packets) == briefing.frames_per_tick or not (has_more and pacer.may_speak(tick)):
                break
        while 0 < len(packets) < min(self.copies, briefing.frames_per_tick) and pacer.has_time_to_spare(tick):
            packets.append(packets[0])
            pacer.spend(tick, len(packets[0].payload), self.peers.neighbours())
        return packets

    def withhold(self, topic: int, node: int) -> None:
        """Stop passing on a node's bulletin, until it posts another."""
        for part in self._assemblies[topic, node].pieces:
            self._pieces.drop(((topic, node), part))

    def relay_only(self, nodes: Collection[int]) -> None:
        """Stop passing on the positions of all other nodes, until there is newer news of them."""
        for node in self._sightings.records.keys() - nodes:
            self._sightings.drop(node)

    def belief(self) -> Belief:
        """What the gossip has taught this node, in the form of `Agent.belief`."""
        names = self.briefing.mission.nodes
        peers = {names[node]: (seen.x, seen.y, seen.tick) for node, seen in self.peers.latest.items()}
        return Belief(open_areas=self.chart.open_areas(), peers=peers)

    def _cycle(self, beside: int) -> tuple[int, int, int]:
        """The frames to send in a tick, the turns between two asides, and the ticks to mention the whole fleet."""
        room, others = self._pacer.room, max(len(self.briefing.mission.fleet) - 1, 1)
        first, further = (max(room - used, 0) // _USUAL_SIGHTING_BYTES for used in (beside, _USUAL_SIGHTING_BYTES))
        further, period = max(further, 1), math.ceil(self._pacer.period)
        frames = min(
            1 + math.ceil(max(others - first, 0) / further), self.briefing.frames_per_tick if period == 1 else 1
        )
        if mentioned := first + (frames - 1) * further:
            return frames, 1, period * math.ceil(others / mentioned)
        return 1, 2, 2 * period * math.ceil(others / further)

    def _body(self, own: bytes, aside: Callable[[], bytes | None] | None) -> bytes:
        room, turn = self._pacer.room, self._frames_sent
        self._frames_sent += 1
        is_roomy = room >= _ROOMY_BYTES or self._whole_fleet
        data = aside() if aside and (is_roomy or turn % 4 == 1) else None
        extra = encode(Aside(data)) if data else b""
        if is_roomy:
            return own + extra + fill(room - len(own) - len(extra), self._queues)
        first = (own, extra, own, b"")[turn % 4]
        body = first if len(first) <= room else b""
        start = turn // 4 % 4 if turn % 4 == 3 else 0
        body += fill(room - len(body), self._queues[start:] + self._queues[:start])
        return body + own if first is not own and len(body) + len(own) <= room else body

    def _has_backlog(self) -> bool:
        """Whether a second frame in one tick is called for: news is waiting, and frames are tiny or routes many."""
        may_repeat = self._pacer.room < _ROOMY_BYTES or self.peers.me == self.peers.ground
        return may_repeat and any(queue.unsent for queue in self._queues)

    def _sighting(self, observation: Observation, move: Heading | None, goals: Sequence[Cell], orders: int) -> Sighting:
        x, y = after(observation.cell, move) if move else observation.cell
        goal, then, *_ = *map(self.chart.number, goals[:2]), NO_AREA, NO_AREA
        heading = HEADING_NUMBER[move or observation.heading]
        return Sighting(self.peers.me, observation.tick, x, y, heading, goal, then, orders)

    def _take(self, piece: Piece) -> None:
        subject = piece[:2]
        assembly = self._assemblies.get(subject)
        if assembly is None or piece.tick > assembly.tick:
            for part in assembly.pieces if assembly else ():
                self._pieces.drop((subject, part))
            assembly = self._assemblies[subject] = Assembly(piece)
        if assembly.add(piece):
            self._pieces.put((subject, piece.part), piece)
            if bulletin := assembly.whole():
                self.bulletins(piece.topic)[piece.node] = bulletin

    def _rest(self, sighting: Record) -> float:
        """Near teammates are passed on more often than far ones, and the ground station always."""
        if sighting[0] == self.peers.ground or self._whole_fleet:
            return 0
        return 1 + math.dist(sighting[2:4], self.peers.here) / _NEAR_CELLS
