"""What the survey benchmarks share: the radios of the comparison, and figures from a study's rows."""

import math
import sys
from statistics import fmean

from swarmrig import sweep

KILL = {"kind": "kill", "node": "uav1", "at": 10}
RADIOS = {
    "perfect": {"radio.range_m": math.inf, "radio.loss": 0},
    "240 m, loss 0.3": {"radio.loss": 0.3},
    "the same, uav1 killed": {"radio.loss": 0.3, "faults": [KILL]},
    "160 m, loss 0.5": {"radio.range_m": 160, "radio.loss": 0.5},
}
FIRST_SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 1


def study(cases, strategies, seeds):
    """The rows of each case and strategy, in the order of their seeds."""
    rows = sweep(vary={"strategy": strategies}, cases=cases, seeds=seeds, first_seed=FIRST_SEED)
    rows.sort(key=lambda row: row["seed"])
    pairs = [(case, strategy) for case in cases for strategy in strategies]
    return {pair: [row for row in rows if (row["case"], row["strategy"]) == pair] for pair in pairs}


def figures(rows, nodes=6):
    done = [row for row in rows if row["outcome"] == "complete"]
    if not done:
        return f"complete 0/{len(rows)}"
    cost, ticks, frames, sent = (
        fmean(row[key] for row in done) for key in ("cost", "ticks", "frames_sent", "bytes_sent")
    )
    return (
        f"complete {len(done)}/{len(rows)}  cost {cost:6.1f}  ticks {ticks:5.1f}  "
        f"frames/node/tick {frames / ticks / nodes:.2f}  kB {sent / 1000:5.1f}"
    )
