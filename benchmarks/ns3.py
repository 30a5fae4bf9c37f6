"""The `wifi` profile's delivery, delay and speed, beside ns-3.

The reference is a table of 802.11g ad hoc broadcast at 6 Mbit/s from ns-3 3.37: crowds that all hear each other, hidden
senders, a line, and up to 200 scattered nodes, from 5% load to overload. Each case is flown as a scenario with Python
agents and the `wifi` profile, in which only the path loss, the bit rate and the frame's length are replaced. Nothing
was fitted to the cases. One case is left out, since it relays a frame within a tick, which an agent cannot do.

Speed is CPU time, without setting up on either side. The table's times for ns-3 were not taken in this run, and timing
it again has given up to a third less. To time it side by side, give the program that made the table as an argument.
"""

import subprocess
import sys

import numpy as np
from _data import DATA
from _markdown import table
from _ns3_cases import accuracy, cpu_s, nodes_of, read_cases

TABLE = DATA / "wifi" / "ns3-broadcast.csv"
_OPTIONS = {"B": "payload_bytes", "F": "rate_hz", "warm": "warm_s", "meas": "measure_s", "drain": "drain_s"}


def peer_cpu_s(program, case):
    options = [f"--{option}={case[key]}" for option, key in (_OPTIONS | {"fading": "rayleigh"}).items()]
    nodes = "\n".join(" ".join(map(str, node)) for node in nodes_of(case).tolist())
    said = subprocess.run([program, *options], input=nodes, capture_output=True, text=True, check=True).stdout
    return float(said.split()[5])


def measure(case, program):
    delivery, delay_ms = accuracy(case)
    peer_s = peer_cpu_s(program, case) if program else float(case["cpu_s"])
    return delivery, float(case["delivery"]), delay_ms, float(case["mean_delay_ms"]), peer_s / cpu_s(case)


def main(program=None):
    if not TABLE.exists():
        print("There are no figures, since the reference data has no `wifi/ns3-broadcast.csv`.")
        return
    rows = {case["case"]: measure(case, program) for case in read_cases(TABLE)}
    ours, theirs, delay, their_delay, times = np.transpose(list(rows.values()))
    points, lossless = 100 * np.abs(ours - theirs), 100 * (1 - theirs)
    print(f"Delivery is off by {points.mean():.1f} points on average and {points.max():.1f} at worst.")
    print(f"A channel that loses nothing would be off by {lossless.mean():.0f} and {lossless.max():.0f} points.")
    print(f"In the median case the delay is off by {np.median(np.abs(delay / their_delay - 1)):.1%},")
    print(f"and Swarmrig is {np.median(times):.0f} times as fast as ns-3 {'here' if program else 'in the table'}.")
    table(
        ["case", "delivery", "ns-3", "delay, ms", "ns-3", "times as fast"],
        ([name, *map(format, row, (".3f", ".3f", ".2f", ".2f", ".0f"))] for name, row in rows.items()),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
