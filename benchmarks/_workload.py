"""The beacon workload: rotors in open sky at 10 m/s, each broadcasting 40 bytes a second at 20% loss."""

import math
from pathlib import Path

from scipy.optimize import brentq

BEACON = f"{Path(__file__).resolve().parents[1] / 'examples' / 'beacon.py'}:TextBeacon"
RANGE_M, CELL_M, LOSS, NEIGHBOURS = 100.0, 10.0, 0.2, 8


def side_m(vehicles):
    """The side of a square in which a vehicle has eight others in range on average, or all of them if it has fewer."""
    if vehicles - 1 <= NEIGHBOURS:
        return RANGE_M / math.sqrt(2)

    def excess(ratio):  # the chance that two points in a unit square are within `ratio` of each other
        return (math.pi * ratio**2 - 8 / 3 * ratio**3 + ratio**4 / 2) * (vehicles - 1) - NEIGHBOURS

    return RANGE_M / brentq(excess, 0, 1)


def beacon_scenario(vehicles, ticks, all_hear_all=False, airframe="grid"):
    """Off the grid all fly at one height, as the peer's do, so the guidance has to keep them apart."""
    side = round(side_m(vehicles) / CELL_M)
    return {
        "strategy": BEACON,
        "max_ticks": ticks,
        "world": {"size": [side, side], "areas": [], "cell_m": CELL_M},
        "fleet": {"vehicles": vehicles, "motion": "rotor"}
        | ({} if airframe == "grid" else {"airframe": airframe, "level_m": 50}),
        "ground": {"position": [-1000, -1000]},  # the peer has no ground station to hear the beacons
        "radio": {"range_m": side * CELL_M * 2 if all_hear_all else RANGE_M, "loss": LOSS},
    }
