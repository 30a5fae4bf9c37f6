"""Every strategy, with loss and a kill: one digest in `inproc` and on each broker, busy or not, with any hash seed."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

from swarmrig.api.registry import STRATEGIES
from swarmrig.broker.servers import find_mosquitto

SEEDS = 2
SCENARIOS = {"formation": "hexagon", "search": "rescue", "lawnmower": "rescue"}


def digest(strategy, seed, hash_seed, *options):
    scenario = [SCENARIOS.get(strategy, "standard"), "--set", f"strategy={strategy}"]
    command = [sys.executable, "-m", "swarmrig", "run", *scenario, f"--set=seed={seed}", "--set=radio.loss=0.3"]
    command += ["--set=max_ticks=120", "--fault=kill:uav2@8", "--no-record", "--json", *options]
    ran = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": str(hash_seed)}, stdout=subprocess.PIPE)
    assert ran.returncode in (0, 1), ran
    return json.loads(ran.stdout)["digest"]


def main():
    ways = ["--mode=inproc", "--broker=embedded", *["--broker=mosquitto"] * bool(find_mosquitto())]
    agreed = 0
    for seed in range(1, SEEDS + 1):
        with ExitStack() as stack:
            for _ in range((os.cpu_count() or 1) * (seed == SEEDS)):
                stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
            for strategy in STRATEGIES:
                digests = {digest(strategy, seed, 10 * seed + number, way) for number, way in enumerate(ways)}
                agreed += len(digests) == 1
                print(f"{strategy:10} seed {seed}{', CPUs busy' * (seed == SEEDS)}: {' '.join(digests)}", flush=True)
    print(f"{agreed} of {SEEDS * len(STRATEGIES)} gave one digest in all of {', '.join(ways)}")
    sys.exit(agreed != SEEDS * len(STRATEGIES))


if __name__ == "__main__":
    main()
