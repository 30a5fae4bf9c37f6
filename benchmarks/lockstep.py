"""The beacon workload in `lockstep`, beside a bare loop over the same libraries and broker that simulates nothing."""

import math

from _bare_loop import ticks_per_second as bare
from _workload import beacon_scenario

import swarmrig
from swarmrig.broker.servers import find_mosquitto


def ours(vehicles, ticks, broker):
    summary = swarmrig.run(beacon_scenario(vehicles, ticks), mode="lockstep", broker=broker)
    assert summary.outcome == "complete", summary
    return ticks / summary.loop_seconds


def lose_nothing(vehicles=100, ticks=20):
    """Each node checks that what reached it is what the radio sent, so a frame delivered is a frame heard."""
    perfect = {"radio.loss": 0.0, "radio.range_m": math.inf}
    summary = swarmrig.run(beacon_scenario(vehicles, ticks), perfect, mode="lockstep")
    assert summary.outcome == "complete", summary
    due = vehicles * vehicles * (ticks - 1)  # to every other vehicle and the ground station
    print(f"{vehicles} vehicles, no loss, no range limit: {summary.frames_delivered:,} of {due:,} frames heard")


def main():
    lose_nothing()
    print("broker     vehicles  ticks/s  bare loop  share (target 80%)  a publish per delivery  times (target 2)")
    for broker in ["mosquitto"] * bool(find_mosquitto()) + ["embedded"]:
        for vehicles in (25, 100):
            ticks = (5000 if broker == "mosquitto" else 2500) // vehicles
            rate, batched = ours(vehicles, ticks, broker), bare(vehicles, ticks, broker)
            singly = bare(vehicles, ticks // 3, broker, per_delivery=True)
            figures = f"{rate:8.1f} {batched:10.1f} {rate / batched:19.0%} {singly:23.1f} {rate / singly:17.1f}"
            print(f"{broker:10} {vehicles:8} {figures}", flush=True)


if __name__ == "__main__":
    main()
