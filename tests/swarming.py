"""What the tests of real processes share."""

import time
from contextlib import suppress

import psutil
import pytest
from flying import ROOT, need

from swarmrig import Watcher, load_scenario, prepare
from swarmrig.broker.servers import find_mosquitto
from swarmrig.sim.launch import launch
from swarmrig.sim.modes import RunOptions

MISFITS = ROOT / "tests" / "processes" / "misfits.py"
on_both_brokers = pytest.mark.parametrize("broker", ["embedded", "mosquitto"])


def installed(broker):
    need(broker != "mosquitto" or find_mosquitto(), "Mosquitto is not installed")
    return broker


def chatter(agent="Chatter", vehicles=3, ticks=8, external=(), **keys):
    return {
        "strategy": f"{MISFITS}:{agent}",
        "max_ticks": ticks,
        "world": {"size": [10, 10], "areas": []},
        "fleet": {"vehicles": vehicles, "external": list(external)},
        **keys,
    }


def fly(scenario, mode="lockstep", *, faults=(), watchers=(), out=None, between_ticks=None, **options):
    setup = prepare(load_scenario(scenario, None, faults))
    return launch(
        setup,
        RunOptions(mode, **options),
        watchers=watchers,
        between_ticks=between_ticks,
        out=out,
        record=out is not None,
    )


class AtTicks(Watcher):
    """Calls `act` with each tick's record."""

    def __init__(self, act):
        self.watch = act


class Done(KeyboardInterrupt):
    """A watcher raises it once it has seen enough, for a run that would take a different time on each machine."""


def fly_until_done(*arguments, **options):
    with pytest.raises(KeyboardInterrupt) as ended:
        fly(*arguments, **options)
    return ended.value.summary


def family(pid=None):
    """The live descendants of a process, by what `ps` shows."""
    found = {}
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            words = child.cmdline() or ["zombie"]
            title = " ".join(words).strip()
            found["swarmrig broker" if words[0] == "mosquitto" else title.removesuffix(" amqtt")] = child
    return found


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def until(condition, within_s=240):
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
