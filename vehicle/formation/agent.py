"""The formation vehicle. Each tick it listens, follows or gives an order, flies to its slot and passes on news."""

from collections.abc import Sequence
from dataclasses import replace

from swarmrig.api.agent import Agent, Belief, Decision, Frame, Observation, Packet
from swarmrig.api.briefing import Briefing
from swarmrig.errors import BadInput
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import decode
from swarmrig.messaging.tag import TAG_BYTES
from swarmrig.navigation.flight_cost import ticks_per_cell
from swarmrig.navigation.grid import Cell, Heading, after, moves_between, octile
from swarmrig.vehicle.formation.assignment import cheapest, travel_costs
from swarmrig.vehicle.formation.course import Course
from swarmrig.vehicle.formation.leading import Leadership
from swarmrig.vehicle.formation.orders import ABSENT, ORDER_HEAD_BYTES, Order, Timetable, read_order
from swarmrig.vehicle.formation.pilot import Pilot
from swarmrig.vehicle.formation.roster import Roster

_GREETING = b"\0"
"""All that a vehicle says while it hears nobody."""
_LEAST_FRAME_BYTES = 52  # and a byte for each vehicle: the tag, an order and the sender's own sighting
_MOVE_BY_MOVE = 1.2  # a multirotor that knows only its next cell cannot reach its full speed
_STAND_OFF_CELLS = 3  # clear of every cell that a vehicle on its slot could want next


class Formation(Agent):
    """A rotor that takes its slot, follows the leader, and leads when it is the best ranked of those present."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        mission = briefing.mission
        if (table := mission.formation) is None:
            raise BadInput('the formation agent needs a [formation] table, or strategy = "formation"')
        if mission.areas or mission.return_home:
            key = "world.areas" if mission.areas else "fleet.return_home"
            raise BadInput(f"{key} is for surveys; a formation flies to formation.waypoints, so leave it out")
        frames = {vehicle.airframe for vehicle in mission.fleet}
        slowest = max(ticks_per_cell(frame, mission.cell_m, briefing.tick_s, mission.wind) for frame in frames)
        self._pace = max(_MOVE_BY_MOVE * slowest, 1.0) if any(frames) else 1.0
        """The ticks that a move takes. All must agree on it, as they do on the timetable."""
        self._number, self._speed = mission.node_number[briefing.name], table["speed"] / self._pace
        self._course = Course(table["offsets"], table["track"], mission.airspace)
        if briefing.mtu_bytes < (least := _LEAST_FRAME_BYTES + len(mission.fleet)):
            raise BadInput(
                f"radio.mtu_bytes is {briefing.mtu_bytes}; a formation of {len(mission.fleet)} needs {least} or more"
            )
        self._gossip = Gossip(briefing, whole_fleet=True, aside_bytes=ORDER_HEAD_BYTES + len(mission.fleet))
        self._silence_ticks = table["silence_ticks"] * self._gossip.cycle_ticks
        self.pilot = Pilot(briefing.rng, table["tables"], table["centre"], briefing.home, self._pace)
        self._roster = self._new_roster(born=0)
        self._leadership: Leadership | None = None
        self._order: Order | None = None
        self._tick = 0
        self._slot: Cell | None = None
        self._guess: Cell | None = None

    def step(self, observation: Observation, inbox: Sequence[Frame]) -> Decision:
        tick, cell = observation.tick, observation.cell
        if not self._tick or tick - self._tick > self._silence_ticks:  # after a long freeze, old news misleads
            self._roster, self._leadership = self._new_roster(born=tick), None
        self._tick = tick
        orders = self._listen(observation, inbox)
        self._roster.update(tick, cell)
        leader = self._roster.leader(tick)
        if leader == self._number:
            self._lead(cell, orders)
        else:
            self._follow(leader, orders)
        move = self.pilot.fly(observation, self._goal(cell), self._course.airspace)
        cell = after(cell, move) if move else cell
        if cell == self._slot:
            self.pilot.paper_axes = None
        send = self._speak(observation, move)
        return Decision(move, send, leader=None if leader is None else self.briefing.mission.nodes[leader])

    def belief(self) -> Belief:
        roster, names, order = self._roster, self.briefing.mission.nodes, self._order
        peers = {names[n]: (*roster.cells[n], roster.news_ticks[n]) for n in roster.members if n != self._number}
        belief = Belief(peers=peers, note=self._in_words(order) if order else "listening for a leader")
        if order:
            belief["following"] = "its own order" if order.leader == self._number else f"{names[order.leader]}'s order"
        if self._slot:
            belief["slot"] = self._slot
            if self.pilot.paper_axes is not None:
                belief["doing"] = "learning"
        return belief

    def describe(self, payload: bytes) -> str | None:
        names = self.briefing.mission.nodes
        message = decode(payload[:-TAG_BYTES], len(names))
        if not message.sightings:
            return "hears nobody" if message.asides else None
        parts = [f"at {list(message.sightings[0].cell)}", f"teammates mentioned: {len(message.sightings) - 1}"]
        parts += [f"{block.bits.bit_count()} new no-fly cells" for block in message.no_fly]
        for order in filter(None, (self._order_in(aside.data) for aside in message.asides)):
            parts.append(f"{names[order.leader]}'s order of tick {order.issued}: {self._in_words(order)}")
        return "; ".join(parts)

    def _new_roster(self, born: int) -> Roster:
        round_trip = 2 * self.briefing.latency_ticks
        return Roster(self._number, self.briefing.mission.fleet, self._silence_ticks, round_trip, born)

    def _order_in(self, data: bytes) -> Order | None:
        return read_order(data, self._course.fleet, self._course.last_step)

    def _listen(self, observation: Observation, inbox: Sequence[Frame]) -> list[Order]:
        """Take in the news, and return the orders that came with it."""
        orders = []
        for _, message in self._gossip.listen(observation, inbox):
            self._roster.hear(self._tick, message.sightings)
            for aside in message.asides:
                if (order := self._order_in(aside.data)) and order.issued <= self._tick:
                    orders.append(order)
        if (airspace := self._gossip.chart.navigator.airspace) is not self._course.airspace:
            self._course = replace(self._course, airspace=airspace)
        return orders

    def _lead(self, cell: Cell, orders: Sequence[Order]) -> None:
        if not self._leadership:
            order = self._order
            inherited = (order.timetable, order.head_count) if order else (self._timetable_near(cell), 0)
            self._leadership = Leadership(self._roster, self._speed, *inherited, self._pace)
        self._leadership.consider(self._tick, [order for order in orders if order.leader != self._number])
        self._order = self._leadership.command(self._tick, self._course)

    def _follow(self, leader: int | None, orders: Sequence[Order]) -> None:
        """The last order stands until the leader's own arrives. Before the election, the largest group's will do."""
        self._leadership = None
        held = [self._order] if self._order else []
        if leader is None:
            self._order = max([*held, *orders], key=lambda order: (order.head_count, order.issued), default=None)
        elif leaders := [order for order in (*held, *orders) if order.leader == leader]:
            self._order = max(leaders, key=lambda order: order.issued)

    def _timetable_near(self, cell: Cell) -> Timetable:
        """For a leader that has heard no order. One that was restarted under way takes up the track where it is."""
        course = self._course
        could_have_reached = course.track[: int((self._tick - 1) * self._speed) + 1]
        reach = course.extent(course.fleet) + 1
        near = (step for step, centre in enumerate(could_have_reached) if moves_between(cell, centre) <= reach)
        step = next(near, 0) if self._tick > 2 * self._silence_ticks else 0
        return Timetable(0, step, step)

    def _goal(self, cell: Cell) -> Cell:
        """Its slot. Without one it keeps near the formation and out of its way."""
        order, course, self._slot = self._order, self._course, None
        if not order:
            return self._first_guess(cell) if self._tick <= self._silence_ticks else cell
        slots = course.slots(order.head_count, order.timetable.step_at(self._tick, self._speed), order.shift)
        if (number := order.slots[self._number]) != ABSENT:
            self._slot = slots[number]
            return self._slot
        nearest = min(slots, key=lambda slot: moves_between(cell, slot))
        if cell == nearest:
            return cell[0] + self.briefing.rng.randint(-1, 1), cell[1] + self.briefing.rng.randint(-1, 1)
        return nearest if moves_between(cell, nearest) > _STAND_OFF_CELLS else cell

    def _first_guess(self, cell: Cell) -> Cell:
        """At take-off, the slot that the first order is likely to give it."""
        course, members = self._course, self._roster.members
        slots = course.slots(course.fleet, 0)
        if len(members) < len(slots):
            return min(slots, key=lambda slot: octile(cell, slot))
        if not self._guess:
            cells = [self._roster.cells[member] for member in members]
            self._guess = slots[cheapest(travel_costs(course.airspace, cells, slots))[members.index(self._number)]]
        return self._guess

    def _speak(self, observation: Observation, move: Heading | None) -> list[Packet]:
        """It repeats the order that it follows, and passes on news only of those that it takes for present."""
        gossip, is_alone = self._gossip, self._roster.hears_nobody
        gossip.shares_position = not is_alone
        gossip.relay_only(self._roster.members)
        said = iter([_GREETING if is_alone else self._order.to_bytes() if self._order else None])
        return gossip.speak(observation, move, aside=lambda: next(said, None))

    def _in_words(self, order: Order) -> str:
        x, y = self._course.track[order.timetable.limit]
        errand = ", looking for the rest" if any(order.shift) else ""
        return f"a formation of {order.head_count} to {[x + order.shift[0], y + order.shift[1]]}{errand}"
