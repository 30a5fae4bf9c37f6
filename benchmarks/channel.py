"""What the channel alone costs: deliver, inboxes and transmit, with every vehicle sending 40 bytes a tick."""

import gc
import math
import time

import numpy as np

from swarmrig.api.mission import Mission, Vehicle
from swarmrig.broker.radio.channel import Channel
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import EVERYONE, Offers

NEIGHBOURS, REACH_CELLS = 8, 12
CASES = [
    *(("default", {}, vehicles) for vehicles in (6, 50, 1_000, 10_000)),
    ("all hear all", {"range_m": math.inf}, 200),
    ("bursts of 500 ticks", {"burst_ticks": 500}, 1_000),
    ("jitter", {"jitter_ticks": 3}, 1_000),
    *((profile, {"profile": profile}, vehicles) for profile in ("wifi", "lora") for vehicles in (6, 1_000)),
]


def measure(keys, vehicles):
    """Microseconds and deliveries per tick, in the best of five rounds."""
    side = REACH_CELLS * (math.sqrt(math.pi * vehicles / NEIGHBOURS) if vehicles > NEIGHBOURS else math.sqrt(0.5))
    fleet = tuple(Vehicle(f"uav{number + 1}", "rotor") for number in range(vehicles))
    channel = Channel(Radio(**keys), Mission((int(side),) * 2, 0, "strict", (), frozenset(), (0, 0), fleet), 1, 1.0)
    positions = np.random.default_rng(1).integers(int(side), size=(vehicles + 1, 3)) * (20.0, 20.0, 0.0)
    offers = Offers(list(range(vehicles)), [EVERYONE] * vehicles, [bytes(40)] * vehicles)
    gc.set_threshold(700 + 50 * vehicles)  # as in a run
    ticks, best = max(5, 10_000 // vehicles), math.inf
    for first in range(1, 5 * ticks, ticks):
        start = time.perf_counter()
        for tick in range(first, first + ticks):
            inboxes = channel.deliver(tick).inboxes()
            channel.transmit(tick, offers, positions)
        best = min(best, time.perf_counter() - start)
    return best / ticks * 1e6, sum(map(len, inboxes))


if __name__ == "__main__":
    print(f"{'radio':22}{'vehicles':>9}{'us/tick':>11}{'us/vehicle':>12}{'deliveries/tick':>17}")
    for name, keys, vehicles in CASES:
        micros, deliveries = measure(keys, vehicles)
        print(f"{name:22}{vehicles:9}{micros:11.1f}{micros / vehicles:12.2f}{deliveries:17}")
