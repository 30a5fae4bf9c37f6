"""`SwarmEnv` under random actions, resets included, beside POGEMA 1.4, which has no radio.

A figure is agent-steps for each second of processor time. POGEMA needs older libraries, so it runs in a Python of its
own, straight after ours.
"""

import random
import subprocess
import sys
import time
from pathlib import Path

from _markdown import table

from swarmrig import SwarmEnv

PEER = Path(sys.prefix, "pogema", "bin", "python")
STEPS = 20_000


def ours(vehicles, size, areas):
    keys = {"fleet.vehicles": vehicles, "world.size": [size, size], "world.areas": areas, "max_ticks": 256}
    env, steps = SwarmEnv("standard", keys), 0
    env.reset(seed=1)
    began = time.process_time()
    while steps < STEPS:
        if not env.agents:
            env.reset()
        steps += len(env.agents)
        env.step({name: random.randrange(9) for name in env.agents})
    return steps / (time.process_time() - began)


def peer(vehicles, size):
    script = Path(__file__).with_name("_pogema.py")
    return float(subprocess.check_output([PEER, script, str(vehicles), str(size), str(5 * STEPS)]))


def row(vehicles, size, areas):
    rate, peer_rate = ours(vehicles, size, areas), peer(vehicles, size)
    return f"{vehicles} vehicles on {size} x {size}", f"{rate:,.0f}", f"{peer_rate:,.0f}", f"{rate / peer_rate:.2f}"


def main():
    if not PEER.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER.parents[1]], check=True)
    subprocess.run([PEER, "-m", "pip", "install", "--quiet", "pogema==1.4.0"], check=True)
    random.seed(1)
    table(["world", "`SwarmEnv`", "POGEMA", "times"], (row(*case) for case in ((5, 30, 26), (32, 64, 120))))


if __name__ == "__main__":
    main()
