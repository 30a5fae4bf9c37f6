"""Where a vehicle hears the ground station, over a whole site."""

import math
from typing import NamedTuple

import numpy as np

from swarmrig.api.briefing import Briefing
from swarmrig.api.link_model import GuardedLinkModel
from swarmrig.api.links import Floats

_POINTS_A_SIDE = 160


class Coverage(NamedTuple):
    """The share of the ground station's frames that are strong enough, on a grid whose rows run from the south."""

    east_m: Floats
    north_m: Floats
    height_m: float
    """Of the vehicle, above the ground below it."""
    shares: Floats
    ground_m: Floats


def coverage(station: Briefing, height_m: float, model: GuardedLinkModel | None = None) -> Coverage:
    """Over the world, its margin and the ground station."""
    mission, links = station.mission, station.links
    low = np.minimum(-mission.margin, mission.ground) * mission.cell_m
    high = np.maximum(np.add(mission.size, mission.margin - 1), mission.ground) * mission.cell_m
    step_m = max(*(high - low), mission.cell_m) / _POINTS_A_SIDE
    east_m, north_m = (np.linspace(a, b, max(2, math.ceil((b - a) / step_m))) for a, b in zip(low, high, strict=True))
    east, north = np.meshgrid(east_m, north_m)
    ground_m = mission.terrain.height_at(east, north) if mission.terrain else np.zeros(east.shape)
    places = np.stack([east, north, height_m + ground_m * (not links.on_grid)], axis=-1).reshape(-1, 3)
    station_m = np.broadcast_to(mission.position_m(mission.ground), places.shape)
    shares = links.delivery(places, station_m, with_ground=True)
    if model and (open_links := shares > 0).any():
        shares[open_links] = model.delivery(station_m[open_links], places[open_links], 1)
    return Coverage(east_m, north_m, height_m, shares.reshape(east.shape), ground_m)
