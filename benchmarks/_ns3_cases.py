"""Flies a case of the table of ns-3 results as a scenario, with Python agents."""

import csv
import time
from pathlib import Path

import numpy as np

import swarmrig
from swarmrig import Agent, Decision, Packet, Watcher

_LOSS_AT_1M_DB = 40.185  # in free space, at the profile's frequency


class Beacon(Agent):
    def __init__(self, briefing):
        super().__init__(briefing)
        params = briefing.params
        self._packets = [Packet(bytes(params["bytes"]))] if briefing.name in params["senders"] else []
        self.heard = 0

    def step(self, observation, inbox):
        self.heard += len(inbox)
        return Decision(send=self._packets)


def read_cases(path):
    """The relay case is left out: it passes a frame on at once, which an agent that steps once a tick cannot."""
    with Path(path).open() as file:
        return [case for case in csv.DictReader(file) if case["relay"] == "0"]


def nodes_of(case):
    """Rows of east, north, whether it sends and whether it counts."""
    return np.array([node.split() for node in case["nodes_x_y_sends_counts"].split(";")], float).astype(int)


def scenario_keys(case):
    """The `wifi` profile, with only what the table states in place of its own figures."""
    nodes, rate_hz, size = nodes_of(case), float(case["rate_hz"]), int(case["payload_bytes"])
    return {
        "strategy": f"{__file__}:Beacon",
        "tick_s": 1 / rate_hz,
        "max_ticks": round(rate_hz * sum(float(case[key]) for key in ("warm_s", "measure_s", "drain_s"))),
        "params": {"bytes": size, "senders": [f"uav{n + 1}" for n in np.flatnonzero(nodes[:, 2])]},
        "world": {"size": (nodes[:, :2].max(axis=0) + 3).tolist(), "cell_m": 1.0, "areas": []},
        "ground": {"position": [-10_000, -10_000]},
        "fleet": {"motion": "rotor", "vehicles": [[x, y, "N"] for x, y, _, _ in nodes.tolist()]},
        "radio": {
            "profile": "wifi",
            "model": "log-distance",
            "tx_dbm": float(case["tx_dbm"]),
            "sensitivity_dbm": float(case["preamble_min_dbm"]),
            "exponent": float(case["exponent"]),
            "system_loss_db": float(case["loss_at_1m_db"]) - _LOSS_AT_1M_DB,
            "shadowing_db": 0.0,
            "fading": "rayleigh" if case["rayleigh"] == "1" else "none",
            "bit_rate_bps": 6e6,
            "overhead_bytes": round(float(case["frame_us"]) * 6 / 8 - size),
            "queue_frames": int(case["queue_frames"]),
        },
    }


class _Tally(Watcher):
    """Counts as the table does: frames that were offered within the window, at counting nodes within reach."""

    def __init__(self, case):
        nodes, rate_hz, warm_s = nodes_of(case), float(case["rate_hz"]), float(case["warm_s"])
        gaps = np.hypot(*(nodes[:, None, :2] - nodes[None, :, :2]).T)
        counted = (gaps <= float(case["counted_within_m"])) & (nodes[:, 3] == 1) & ~np.eye(len(nodes), dtype=bool)
        self._counted, senders = np.pad(counted, (0, 1)), nodes[:, 2].sum()
        first, last = round(warm_s * rate_hz), round((warm_s + float(case["measure_s"])) * rate_hz)
        self._serials = first * senders, last * senders
        self.expected, self.received = (last - first) * counted[nodes[:, 2] == 1].sum(), 0

    def watch(self, record):
        if arrivals := record.arrivals:
            serials, senders, _ = arrivals.origins[arrivals.picks].T
            receivers = np.arange(len(self._counted)).repeat(np.diff(arrivals.starts))
            in_window = (self._serials[0] <= serials) & (serials < self._serials[1])
            self.received += (in_window & self._counted[senders, receivers]).sum()


def _fly(case, watchers, **keys):
    return swarmrig.run(scenario_keys(case) | keys, watchers=watchers)


def accuracy(case, seed=1):
    """The share delivered, and `radio_delay_ms`."""
    summary = _fly(case, [tally := _Tally(case)], seed=seed)
    return tally.received / tally.expected, summary["radio_delay_ms"]


def cpu_s(case):
    """Of the ticks alone, as ns-3's is of its event loop."""
    began, wall = time.process_time(), time.perf_counter()
    loop_s = _fly(case, [])["loop_seconds"]
    return loop_s * (time.process_time() - began) / (time.perf_counter() - wall)
