"""The beacon workload in `lockstep`, beside a bare loop over the same libraries and broker that simulates nothing."""

from _bare_loop import ticks_per_second as bare
from _workload import beacon_scenario

import swarmrig
from swarmrig.broker.servers import find_mosquitto


def ours(vehicles, ticks, broker):
    summary = swarmrig.run(beacon_scenario(vehicles, ticks), mode="lockstep", broker=broker)
    assert summary.outcome == "complete", summary
    return ticks / summary.loop_seconds


def main():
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
