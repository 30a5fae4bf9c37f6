"""The leader's decisions: the pattern, who takes which slot, and when to fly on.

The timetable is only ever extended a little way ahead, and only while everyone keeps up, so the formation waits for a
straggler and halts by itself when its leader is lost.
"""

import math
from collections.abc import Iterable

from swarmrig.navigation.grid import STEPS, Cell, moves_between
from swarmrig.vehicle.formation.assignment import cheapest, travel_costs
from swarmrig.vehicle.formation.course import NO_SHIFT, Course
from swarmrig.vehicle.formation.orders import ABSENT, Order, Timetable
from swarmrig.vehicle.formation.roster import Roster

_KEEPING_UP_CELLS = 2
_STALL_TICKS = 16  # time for a jammed pilot to try a detour and come back
_SPARE_TICKS = 6  # a follower can miss this many orders in a row without halting
_DETOUR = 1.5  # an allowance for no-fly cells on the way in
_LOOK_OUT_AFTER_TICKS = 24
_LOOK_OUT_WAYS = (STEPS["E"], STEPS["N"], STEPS["W"], STEPS["S"])


class Leadership:
    """One spell as the leader."""

    def __init__(self, roster: Roster, speed: float, timetable: Timetable, head_count: int, pace: float = 1.0) -> None:
        """It carries on from a timetable that `head_count` vehicles were flying by. A move takes `pace` ticks."""
        self._roster, self._speed, self._move_ticks = roster, speed, pace
        self._timetable, self._head_count = timetable, head_count
        self._slot_of: dict[int, int] = {}
        self._assigned_at = 0
        self._least_lag, self._gained_at = math.inf, 0
        self._shift, self._look_outs = NO_SHIFT, 0

    def consider(self, tick: int, others: Iterable[Order]) -> None:
        """Where groups meet, the larger one's progress counts: a lone vehicle neither recalls nor hurries it."""
        for order in others:
            theirs, ours = (table.step_at(tick, self._speed) for table in (order.timetable, self._timetable))
            is_elsewhere = not self._timetable.step <= order.timetable.limit or theirs > self._timetable.limit
            if is_elsewhere and (order.head_count, theirs) > (self._head_count, ours):
                self._timetable, self._head_count = order.timetable, order.head_count

    def command(self, tick: int, course: Course) -> Order:
        roster = self._roster
        delay = max(tick - min(roster.news_ticks[member] for member in roster.members), 1)
        if self._slot_of.keys() != set(roster.members):
            self._slot_of, self._shift, self._least_lag = {}, NO_SHIFT, math.inf
            self._head_count = len(roster.members)
            self._assign(tick, course)
        lags = self._lags(course)
        if sum(lags) < self._least_lag:
            self._least_lag, self._gained_at = sum(lags), tick
        # An assignment needs a round trip to show. In a jam it gets longer, lest the changes keep the jam up.
        if any(lags) and tick - self._assigned_at >= 2 * delay * self._move_ticks + (tick - self._gained_at) // 4:
            self._assign(tick, course)
        if self._timetable.step_at(tick, self._speed) < course.last_step:
            if self._timetable.limit or self._has_mustered(tick, course):
                self._pace(tick, max(lags), delay, course.last_step)
        elif len(roster.members) < course.fleet:
            self._look_out(tick, max(lags), delay, course)
        slots = bytes(self._slot_of.get(number, ABSENT) for number in range(course.fleet))
        return Order(roster.own, tick, self._timetable, self._shift, slots)

    def _slots(self, tick: int, course: Course) -> tuple[Cell, ...]:
        return course.slots(len(self._roster.members), self._timetable.step_at(tick, self._speed), self._shift)

    def _lags(self, course: Course) -> list[int]:
        """How far each member was from its slot when it last gave news."""
        cells, ticks = self._roster.cells, self._roster.news_ticks
        slots_at = {tick: self._slots(tick, course) for tick in {ticks[member] for member in self._slot_of}}
        return [moves_between(cells[member], slots_at[ticks[member]][slot]) for member, slot in self._slot_of.items()]

    def _assign(self, tick: int, course: Course) -> None:
        """Slots change hands only for a gain. Old news is carried along with the formation."""
        roster, members = self._roster, self._roster.members
        x, y = course.track[self._timetable.step_at(tick, self._speed)]
        then = (course.track[self._timetable.step_at(roster.news_ticks[member], self._speed)] for member in members)
        cells = [
            (roster.cells[m][0] + x - a, roster.cells[m][1] + y - b) for m, (a, b) in zip(members, then, strict=True)
        ]
        costs = travel_costs(course.airspace, cells, self._slots(tick, course))
        for row, member in enumerate(members):
            if member in self._slot_of:
                costs[row, self._slot_of[member]] -= 1e-3
        self._slot_of, self._assigned_at = dict(zip(members, cheapest(costs), strict=True)), tick

    def _has_mustered(self, tick: int, course: Course) -> bool:
        """Whether everyone has been heard of, or has had the time to fly in from the furthest corner."""
        airspace, (x, y) = course.airspace, course.track[0]
        furthest = max(x, y, airspace.size[0] - x, airspace.size[1] - y) + airspace.margin
        return len(self._roster.cells) == course.fleet or tick > (_DETOUR * furthest + _STALL_TICKS) * self._move_ticks

    def _pace(self, tick: int, lag: int, delay: int, last_step: int) -> None:
        step = self._timetable.step_at(tick, self._speed)
        limit = min(step + 1 + math.ceil((delay + _SPARE_TICKS) * self._speed), last_step)
        if step < self._timetable.limit:
            self._least_lag = math.inf
            if lag <= _KEEPING_UP_CELLS:
                self._timetable = self._timetable._replace(limit=max(limit, self._timetable.limit))
        elif not lag or self._has_stalled(tick, delay):
            self._timetable = Timetable(tick + delay, step, limit)

    def _look_out(self, tick: int, lag: int, delay: int, course: Course) -> None:
        """At the journey's end with vehicles missing, fly the whole shape aside and back now and then.

        That clears the cell on which a killed vehicle waits to come back, and it carries a small group out to a large
        ring that stands round it beyond radio range.
        """
        if self._shift != NO_SHIFT:
            if not lag or self._has_stalled(tick, delay):
                self._shift, self._least_lag = NO_SHIFT, math.inf
        elif tick - self._gained_at > _LOOK_OUT_AFTER_TICKS * self._move_ticks + 2 * delay:
            reach = max(course.extent(course.fleet) - course.extent(len(self._slot_of)), 1)
            east, north = _LOOK_OUT_WAYS[self._look_outs % len(_LOOK_OUT_WAYS)]
            self._shift, self._least_lag = (east * reach, north * reach), math.inf
            self._look_outs += 1

    def _has_stalled(self, tick: int, delay: int) -> bool:
        return tick - self._gained_at > _STALL_TICKS * self._move_ticks + 2 * delay
