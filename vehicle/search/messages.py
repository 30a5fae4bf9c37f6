"""What a search puts into the gossip. Each kind is a bulletin, so a relay that knows no search passes it on."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

from swarmrig.api.agent import Frame
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import read
from swarmrig.navigation.prior import Place

FINDS, KNOWN, ROUTE, CHAIN = range(32, 36)  # clear of the topics that a user's agent is likely to take
"""A vehicle's own finds; all that the ground knows of; a route that a vehicle planned itself; the relays' posts."""
ORDERS, ORDER_PARTS, PART_WAYPOINTS = 40, 8, 42
"""The ground's route for a vehicle comes in parts, on topics from `ORDERS` on, so that it can set out on the first."""
TRACK = ORDERS + ORDER_PARTS
"""A run of swept cells has this topic plus the tick in which it began."""
LONGEST_WAIT_TICKS = 40
"""A vehicle that has no orders by then plans for itself."""
OFF_DUTY = -1
"""In a sighting, in place of the count of waypoints that the vehicle has passed."""
TIMEOUTS_OF_SILENCE = 3
"""After so many of the gossip's timeouts a node is out of contact, as it speaks only every few seconds."""

_UNITS_PER_RADIUS = 16
_ORDERS_S = 40.0
_PERIOD_S, _PERIOD_TICKS = 3.0, 30
_WAYPOINT_BYTES = 3.5  # with its share of a piece's header and of a frame's
_NAMES = {FINDS: "finds", KNOWN: "finds known to the ground", ROUTE: "route", CHAIN: "relay posts"}


def as_steps(numbers: Iterable[int]) -> list[int]:
    """Each number less the one before. MessagePack takes one byte for a small difference."""
    return [later - earlier for earlier, later in pairwise([0, *numbers])]


def packed_route(places: Sequence[Place], radius_m: float) -> list[list[int]]:
    return [as_steps(round(place[axis] * _UNITS_PER_RADIUS / radius_m) for place in places) for axis in (0, 1)]


@lru_cache(maxsize=512)
def unpacked_route(value: Any, radius_m: float) -> Sequence[Place]:
    unit_m = radius_m / _UNITS_PER_RADIUS
    return tuple((east * unit_m, north * unit_m) for east, north in zip(*map(accumulate, value), strict=True))


def orders_for(gossip: Gossip, node: int, radius_m: float) -> list[Place]:
    """As much of a vehicle's ordered route as has arrived in one piece."""
    route: list[Place] = []
    for topic in range(ORDERS, TRACK):
        if (part := gossip.bulletins(topic).get(node)) is None:
            break
        route += unpacked_route(part.value, radius_m)
    return route


def ordered_waypoints(briefing: Briefing) -> int:
    """How many for each vehicle the radio can carry before they have flown apart. 0 if the vehicles plan alone."""
    frames = briefing.frames_per_tick * min(briefing.mtu_bytes, 250)
    rate = min(frames, briefing.bytes_per_tick or frames, (briefing.medium_bytes_per_tick or 4 * frames) / 4)
    waypoints = int(rate * _ORDERS_S / briefing.tick_s / _WAYPOINT_BYTES / len(briefing.mission.fleet))
    is_of_use = waypoints >= PART_WAYPOINTS and not briefing.mission.task["keep_contact"]
    return min(waypoints, ORDER_PARTS * PART_WAYPOINTS) if is_of_use else 0


def is_turn_to_speak(briefing: Briefing, tick: int) -> bool:
    """With no find to pass on, and once the orders are out, a frame every few seconds says all that is new."""
    if briefing.bytes_per_tick or tick * briefing.tick_s <= _ORDERS_S:  # where airtime counts, the gossip paces itself
        return True
    period = min(max(int(_PERIOD_S / briefing.tick_s), 1), _PERIOD_TICKS)
    return (tick + briefing.mission.node_number[briefing.name]) % period == 0


def describe(briefing: Briefing, payload: bytes) -> str | None:
    names = briefing.mission.nodes
    for sender in names:
        if message := read(briefing.key, len(names), Frame(sender, payload)):
            kinds = (
                f"{_NAMES.get(piece.topic, 'orders' if piece.topic < TRACK else 'swept cells')} ({names[piece.node]})"
                for piece in message.pieces
            )
            places = (f"{names[seen.node]} at {seen.x},{seen.y}" for seen in message.sightings)
            return "; ".join([*["finds"] * bool(message.asides), *places, *dict.fromkeys(kinds)])
    return None
