"""Delivery against distance, found by sending frames through the real channel to a row of listeners."""

import math
from pathlib import Path

import numpy as np

from swarmrig.api.mission import Mission, Vehicle, vehicle_name
from swarmrig.broker.radio.channel import Channel
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import EVERYONE, Offers

FRAMES = 4000
"""For each distance. The standard error of a share is then at most 0.008."""
_TICKS_APART = 100_003  # so that two frames seldom fall in one burst

_NOT_OF_A_LONE_LINK = {
    *("latency_ticks", "jitter_ticks", "topology", "line_of_sight", "wall_loss_db", "medium", "queue_frames"),
    *("bit_rate_bps", "overhead_bytes", "spreading_factor", "bandwidth_khz", "duty_cycle"),
    *("slot_us", "contention_window", "capture_db", "retries", "ack_us", "building_height_m"),
}


def delivery(
    radio: Radio, step_m: float, steps: int, *, with_ground: bool, height_m: float = 0.0, seed: int = 1
) -> list[float]:
    """The share of frames that cross 0, 1, ... `steps` steps of open air, with nobody else sending."""
    fleet = tuple(Vehicle(vehicle_name(number), "rotor") for number in range(steps + 2))
    mission = Mission((steps + 1, 1), 0, "strict", (), frozenset(), (0, 0), fleet, cell_m=step_m, altitude_m=height_m)
    lone = Radio(**radio.resolved(Path()).model_dump(exclude=_NOT_OF_A_LONE_LINK, exclude_none=True))
    channel = Channel(lone, mission, seed, tick_s=1.0)
    positions = np.zeros((steps + 3, 3))
    positions[: steps + 1, 0] = np.arange(steps + 1) * step_m
    positions[:-1, 2] = height_m
    offers, heard = Offers([steps + 1 + with_ground], [EVERYONE], [b""]), np.zeros(steps + 1)
    out_of_the_shadow = min(math.ceil((lone.shadowing_m or 0) / step_m), 100_000)
    for tick in range(1, FRAMES * _TICKS_APART, _TICKS_APART):
        channel.transmit(tick, offers, positions)
        heard += np.diff(channel.deliver(tick + 1).starts)[: steps + 1]
        positions[:, 1] += out_of_the_shadow * step_m
    return (heard / FRAMES).tolist()
