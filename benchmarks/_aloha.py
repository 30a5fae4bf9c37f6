"""LoRa nodes that each send 20 bytes to the ground station every 6 s, which is just within their duty cycle."""

import math
from pathlib import Path

import numpy as np

from swarmrig.api.mission import Mission, Vehicle, vehicle_name
from swarmrig.broker.radio.channel import Channel
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import Offers

PERIOD_S, BYTES = 6.0, 20
WITH_CAPTURE = {10: 0.89, 25: 0.71, 50: 0.52, 100: 0.29}
"""By LoRaSim's rules, for nodes spread evenly over a disc."""
_RADIUS_M = 100.0


def pure_aloha(nodes, period_s=PERIOD_S):
    return math.exp(-2 * nodes * Radio(profile="lora").resolved(Path()).airtime_s(BYTES) / period_s)


def delivered(nodes, frames, capture, period_s=PERIOD_S, seed=1):
    """The share of about so many frames. The nodes take new places on the disc in each period."""
    radio = Radio(profile="lora", **{} if capture else {"fading": "none", "capture_db": 100})
    fleet = tuple(Vehicle(vehicle_name(number), "rotor") for number in range(nodes))
    channel = Channel(radio, Mission((1, 1), 0, "strict", (), frozenset(), (0, 0), fleet), seed, period_s)
    offers, rng = Offers(list(range(nodes)), [nodes] * nodes, [bytes(BYTES)] * nodes), np.random.default_rng(seed)
    positions, heard, ticks = np.zeros((nodes + 1, 3)), 0, frames // nodes
    for tick in range(1, ticks + 1):
        positions[:-1, 0], positions[:-1, 2] = _RADIUS_M * np.sqrt(rng.random(nodes)), 50
        channel.transmit(tick, offers, positions)
        heard += len(channel.deliver(tick + 1).picks)
    return heard / (ticks * nodes)
