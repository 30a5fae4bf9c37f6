"""Ticks a second as real processes, beside a bare loop.

The workload is that of [beacon](#beacon). The bare loop uses the same libraries and broker in the usual way, and
simulates nothing. Starting and stopping are left out on both sides.
"""

from _bare_loop import ticks_per_second as bare
from _markdown import table
from _workload import beacon_scenario

import swarmrig
from swarmrig.broker.servers import find_mosquitto

VEHICLE_TICKS = 5000


def ours(vehicles, ticks, broker):
    summary = swarmrig.run(beacon_scenario(vehicles, ticks), mode="lockstep", broker=broker)
    assert summary.outcome == "complete", summary
    return ticks / summary.loop_seconds


def rows():
    for broker, vehicles in [("mosquitto", 25), ("mosquitto", 100)] * bool(find_mosquitto()) + [("embedded", 25)]:
        ticks = VEHICLE_TICKS // vehicles
        batched, singly = bare(vehicles, ticks, broker), bare(vehicles, ticks // 3, broker, per_delivery=True)
        yield broker, vehicles, *(f"{rate:.1f}" for rate in (ours(vehicles, ticks, broker), batched, singly))


if __name__ == "__main__":
    table(["broker", "vehicles", "`lockstep`", "a bare loop", "a bare loop with a publish for each delivery"], rows())
