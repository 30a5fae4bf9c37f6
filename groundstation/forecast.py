"""Where a vehicle will be when a route from the ground station reaches it."""

from collections.abc import Iterable
from typing import NamedTuple

from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation.grid import Cell, Heading, State, after


class Forecast(NamedTuple):
    """A vehicle at the moment when a new route will reach it."""

    state: State
    tick: int
    made: tuple[State, ...]
    """The stops that it will have made by then."""


def forecast_of(
    briefing: Briefing, gossip: Gossip, node: int, course: Iterable[tuple[Cell, Heading | None]], sent_at: int
) -> Forecast:
    """A route is taken to need as long on its way out as the vehicle's news did on its way in.

    `course` is the areas that the vehicle is flying to, each with the heading to arrive on if it has one.
    """
    peers, seen = gossip.peers, gossip.peers.latest[node]
    told_at = sent_at + round(max(peers.gap_ticks, peers.age(node)))
    navigator = gossip.chart.navigator.for_motion(briefing.mission.fleet[node].motion)
    state, stops, made = seen.state, list(course), []
    aloft_from = max(seen.tick, briefing.takeoff_ticks)
    for _ in range(int((told_at - aloft_from - 1) / briefing.ticks_per_cell)):
        if stops and state.cell == stops[0][0]:
            made.append(State(state.cell, stops.pop(0)[1] or state.heading))
        if not stops or (move := navigator.next_move(state, *stops[0])) is None:
            break
        state = State(after(state.cell, move), move)
    return Forecast(state, told_at, tuple(made))
