"""What the radio channel alone costs.

Every vehicle moves and broadcasts 40 bytes in every tick, and about eight others hear at least half of its frames. The
time is CPU time, in the best of three rounds. With path loss the cost follows the number of nodes that a frame can
disturb, which is far more than eight in the air, so it levels off only in a much larger fleet.
"""

import gc
import math
import time
from pathlib import Path

import numpy as np
from _markdown import table

from swarmrig.api.links import reach_m
from swarmrig.api.mission import Mission, Vehicle
from swarmrig.broker.radio.channel import Channel
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import EVERYONE, Offers
from swarmrig.navigation.terrain import Terrain

NEIGHBOURS, CELL_M = 8, 20.0
WIFI = {"profile": "wifi"}
NS3 = WIFI | {"model": "log-distance", "fading": "none", "shadowing_db": 0}
CASES = [
    *(("default", {}, vehicles) for vehicles in (6, 50, 1_000, 10_000)),
    ("all hear all", {"range_m": math.inf}, 200),
    ("bursts of 500 ticks", {"burst_ticks": 500}, 1_000),
    ("jitter", {"jitter_ticks": 3}, 1_000),
    *(("wifi", WIFI, vehicles) for vehicles in (100, 1_000, 10_000)),
    *(("wifi as in ns-3", NS3, vehicles) for vehicles in (100, 1_000, 10_000)),
    ("wifi over hills", WIFI, 1_000),
    ("lora", {"profile": "lora"}, 1_000),
]


def measure(keys, vehicles, hilly=False):
    """CPU microseconds and deliveries per tick, in the best of three rounds. Every vehicle moves in every tick."""
    radio, rng = Radio(**keys).resolved(Path()), np.random.default_rng(1)
    reach_cells = reach_m(radio.budget(), 50, 50, False, 0.5) / CELL_M if radio.has_power else 12
    side = int(reach_cells * math.sqrt(math.pi * vehicles / NEIGHBOURS if vehicles > NEIGHBOURS else 0.5))
    fleet = tuple(Vehicle(f"uav{number + 1}", "rotor") for number in range(vehicles))
    hills = Terrain(rng.uniform(0, 60, (512, 512)), side * CELL_M / 511, (0.0, 0.0)) if hilly else None
    channel = Channel(radio, Mission((side, side), 0, "strict", (), frozenset(), (0, 0), fleet, terrain=hills), 1, 1.0)
    positions = rng.integers(side, size=(vehicles + 1, 3)) * (CELL_M, CELL_M, 0.0)
    positions[:-1, 2] = 50
    offers = Offers(list(range(vehicles)), [EVERYONE] * vehicles, [bytes(40)] * vehicles)
    gc.set_threshold(700 + 50 * vehicles)  # as in a run
    ticks, best = max(2, 4_000 // vehicles), math.inf
    for first in range(1, 3 * ticks, ticks):
        start = time.process_time()
        for tick in range(first, first + ticks):
            inboxes = channel.deliver(tick).inboxes()
            positions[:-1, 0] += CELL_M
            channel.transmit(tick, offers, positions)
        best = min(best, time.process_time() - start)
    return best / ticks * 1e6, sum(map(len, inboxes))


def rows():
    for name, keys, vehicles in CASES:
        micros, deliveries = measure(keys, vehicles, "hills" in name)
        yield name, f"{vehicles:,}", f"{micros / vehicles:.1f}", f"{deliveries:,}"


if __name__ == "__main__":
    table(["radio", "vehicles", "µs for each vehicle and tick", "deliveries a tick"], rows())
