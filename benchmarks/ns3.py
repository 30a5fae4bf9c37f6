"""The `wifi` profile's medium beside ns-3: delivery, delay and speed.

    python benchmarks/ns3.py [TABLE.csv [PROGRAM]] [--only TEXT ...]

TABLE has ns-3's results. PROGRAM is the ns-3 program that made them; with it, each case is timed on this machine too.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
from _ns3_cases import accuracy, cpu_s, nodes_of, read_cases

TABLE = Path(__file__).resolve().parents[2] / "shared" / "data" / "wifi" / "ns3-broadcast.csv"
_OPTIONS = {"B": "payload_bytes", "F": "rate_hz", "warm": "warm_s", "meas": "measure_s", "drain": "drain_s"}


def peer_cpu_s(program, case):
    options = [f"--{option}={case[key]}" for option, key in (_OPTIONS | {"fading": "rayleigh"}).items()]
    nodes = "\n".join(" ".join(map(str, node)) for node in nodes_of(case).tolist())
    said = subprocess.run([program, *options], input=nodes, capture_output=True, text=True, check=True).stdout
    return float(said.split()[5])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default=TABLE, type=Path)
    parser.add_argument("program", nargs="?")
    parser.add_argument("--only", nargs="*", default=[""], help="the cases whose names end in one of these")
    arguments = parser.parse_args()
    if not arguments.table.exists():
        print(f"{arguments.table} is missing, so there is nothing to compare with.")
        return
    print(f"{'':28}{'delivery':>16}{'delay, ms':>16}{'CPU, ms':>16}\n{'case':28}" + f"{'ours':>8}{'ns-3':>8}" * 3)
    rows = []
    for case in read_cases(arguments.table):
        if case["case"].endswith(tuple(arguments.only)):
            delivery, delay_ms = accuracy(case)
            peer_s = peer_cpu_s(arguments.program, case) if arguments.program else float(case["cpu_s"])
            row = delivery, float(case["delivery"]), delay_ms, float(case["mean_delay_ms"])
            rows.append((*row, 1000 * min(cpu_s(case) for _ in range(2)), 1000 * peer_s))
            print("{:28}{:8.3f}{:8.3f}{:8.2f}{:8.2f}{:8.0f}{:8.0f}".format(case["case"], *rows[-1]), flush=True)
    ours, theirs, delay, their_delay, cpu, their_cpu = np.transpose(rows)
    points = 100 * np.abs(ours - theirs)
    print(f"Delivery is off by {points.mean():.1f} points on average, and {points.max():.1f} at worst.")
    print(f"Delivering every frame would be off by {100 * (1 - theirs).mean():.1f} points on average.")
    print(f"The delay is off by {np.median(np.abs(delay / their_delay - 1)):.1%} in the median case.")
    where = "this machine's" if arguments.program else "the table's"
    print(f"Against {where} ns-3, we are {np.median(their_cpu / cpu):.0f} times as fast in the median case.")


if __name__ == "__main__":
    main()
