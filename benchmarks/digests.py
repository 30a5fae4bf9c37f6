"""Whether every built-in strategy gives the same digest in `inproc` and in `lockstep`.

Each flies up to 120 ticks with 30% loss and a kill. The two runs have different hash seeds, and the brokers take turns.
"""

import json
import os
import subprocess
import sys
from itertools import cycle

from swarmrig.api.registry import STRATEGIES
from swarmrig.broker.servers import find_mosquitto

SCENARIOS = {"formation": "hexagon", "search": "rescue", "lawnmower": "rescue"}


def digest(strategy, hash_seed, *options):
    scenario = [SCENARIOS.get(strategy, "standard"), "--set", f"strategy={strategy}"]
    command = [sys.executable, "-m", "swarmrig", "run", *scenario, "--set=radio.loss=0.3"]
    command += ["--set=max_ticks=120", "--fault=kill:uav2@8", "--no-record", "--json", *options]
    ran = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": str(hash_seed)}, stdout=subprocess.PIPE)
    assert ran.returncode in (0, 1), ran
    return json.loads(ran.stdout)["digest"]


def main():
    brokers = ["embedded", *["mosquitto"] * bool(find_mosquitto())]
    for strategy, broker in zip(STRATEGIES, cycle(brokers)):
        assert digest(strategy, 1, "--mode=inproc") == digest(strategy, 2, f"--broker={broker}"), (strategy, broker)
    print(f"The digests agree for each of {', '.join(f'`{name}`' for name in STRATEGIES)}.")


if __name__ == "__main__":
    main()
