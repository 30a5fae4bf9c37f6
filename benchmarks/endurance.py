"""Whether runs as real processes always end and clear up.

Short runs follow each other with random faults. About half also meet SIGINT, SIGTERM, or SIGKILL for a child or the
launcher, at any moment from start-up to clearing up. An argument sets the number of runs, for a longer trial.
"""

import faulthandler
import logging
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from _markdown import table

import swarmrig
from swarmrig.broker.servers import find_mosquitto

AGENT = f"{Path(__file__).resolve().parents[1] / 'examples' / 'nearest.py'}:Nearest"
NODES = "uav1", "uav2", "uav3", "ground"
BLOWS = "none", "none", "none", "SIGINT", "SIGTERM", "kill a child", "kill the launcher"
HUNG_S = 120


def random_run(rng):
    faults = []
    for kind in rng.choices(["kill", "freeze", "restart", "broker", "mute"], k=rng.randint(1, 5)):
        at = rng.randint(1, 8)
        span = f"@{at}" if kind == "restart" else f"@{at}-{at + rng.randint(1, 5)}"
        faults.append(kind + (span if kind == "broker" else f":{rng.choice(NODES)}{span}"))
    world = {"size": [12, 12], "areas": 12, "no_fly": 4}
    scenario = {"seed": rng.randrange(10**6), "strategy": AGENT, "max_ticks": 15, "world": world}
    broker = rng.choice(["embedded", *["mosquitto"] * 2 * bool(find_mosquitto())])
    mode = rng.choice(["lockstep"] * 4 + ["realtime"])
    options = {"mode": mode, "broker": broker, "speed": 50, "faults": faults}
    return scenario | {"fleet": {"vehicles": 3}}, options


def kill_a_child(rng):
    with suppress(psutil.NoSuchProcess, IndexError):
        rng.choice(psutil.Process().children(recursive=True)).kill()


def fly(scenario, options, blow, after_s, rng):
    """The outcome. The blow falls at any moment, start-up and clearing up included."""
    if blow == "kill the launcher":
        launcher = multiprocessing.get_context("fork").Process(target=swarmrig.run, args=[scenario], kwargs=options)
        launcher.start()
        launcher.join(after_s)
        launcher.kill()
        launcher.join()
        launcher.close()
        return "its launcher was killed"
    acts = {"none": lambda: None, "kill a child": lambda: kill_a_child(rng)}
    timer = threading.Timer(after_s, acts.get(blow, lambda: os.kill(os.getpid(), getattr(signal, blow))))
    timer.start()
    try:
        summary = swarmrig.run(scenario, **options)
    except KeyboardInterrupt:
        return "interrupted"
    finally:
        timer.cancel()
        timer.join()
    assert summary.outcome != "error" or blow == "kill a child", summary.error
    if summary.outcome != "error" and options["mode"] == "lockstep":
        assert summary.digest == swarmrig.run(scenario, faults=options["faults"]).digest
        return "with the digest of `inproc`"
    return "with an error for a killed child" if summary.outcome == "error" else "flown in `realtime`"


def leftovers(folder):
    """The files in this benchmark's temporary folder, and the processes that were given it. Ports go with those."""
    others = (each for each in psutil.process_iter(["environ"]) if each.pid != os.getpid())
    return [*folder.iterdir(), *(each for each in others if (each.info["environ"] or {}).get("TMPDIR") == str(folder))]


def main(runs=15):
    for number in signal.SIGINT, signal.SIGTERM:  # a blow that comes just after its run is not for us
        signal.signal(number, lambda *_: None if threading.active_count() > 1 else sys.exit(1))
    logging.disable(logging.WARNING)  # realtime at this pace is meant to be late
    outcomes, descriptors, usual_s = Counter(), None, 2.0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        for run in range(runs):
            faulthandler.dump_traceback_later(HUNG_S, exit=True)
            rng, began = random.Random(run), time.monotonic()
            scenario, options = random_run(rng)
            blow = rng.choice(BLOWS) if run else "none"
            try:
                outcomes[fly(scenario, options, blow, usual_s * rng.random() ** 0.5, rng)] += 1
                if blow == "none":
                    usual_s = time.monotonic() - began
                deadline = time.monotonic() + 20
                while left := leftovers(Path(folder)):
                    assert time.monotonic() < deadline, f"left behind: {left}"
                descriptors = descriptors or psutil.Process().num_fds()
                assert psutil.Process().num_fds() == descriptors, "a descriptor was left open"
            except Exception as error:
                error.add_note(f"in run {run}, with the blow {blow}: {scenario} {options}")
                raise
    print(f"None of the {runs} runs hung, or left a process, port, descriptor or file behind.")
    table(["how it ended", "runs"], outcomes.most_common())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
