"""Frees a sweep's waypoints from the lattice, so that it follows paths and shores and does not overlap in its turns.

It climbs the gradient of the probability swept, less a price on length. Each edge of the swath pulls the track its way
by the density that lies there uncovered. The track is judged as it is flown, with the round corners of `sweep_tracks`.
"""

from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from swarmrig.navigation.prior import Prior
from swarmrig.navigation.sweep_lattice import Floats, Lattice

_ALONG = (np.arange(4) + 0.5) / 4
_BLEND = np.column_stack([(1 - _ALONG) ** 2 / 2, 0.5 + _ALONG * (1 - _ALONG), _ALONG**2 / 2])
"""Four points of the track at each waypoint, as shares of the waypoint before it, itself and the next."""
_SOFT_RADII = 0.04  # over how wide a gap an edge goes from covered to open
_LONGEST_MOVE_RADII = 0.06
_LENGTH_PRICE = 0.9  # of what a metre gathers at the end of the sweep
_STIFFNESS = 0.01
_EARLY_SHARE = 0.25


def polished(lattice: Lattice, prior: Prior, routes: Any, effort: int) -> Floats:
    """From rows of cells to rows of east and north. The early steps are done first, with no thought for the rest."""
    points, steps = np.stack([lattice.east_m[routes], lattice.north_m[routes]], -1), routes.shape[1]
    early = max(int(_EARLY_SHARE * steps), 3)
    for first, end, rounds in ((1, early, 4 * effort), (early - 2, steps, effort)):
        gathered = lattice.mass[routes[:, (first + 2 * end) // 3 : end]].mean() / lattice.step_m
        for done in range(rounds if gathered else 0):
            pull = _gradient(points[:, :end], prior, lattice.radius_m, _LENGTH_PRICE * gathered)
            pull /= gathered / 2 + np.linalg.norm(pull, axis=-1, keepdims=True)
            points[:, first : end - 1] += (
                pull[:, first:-1] * lattice.radius_m * 2 * _LONGEST_MOVE_RADII * (1 - done / rounds)
            )
    return points


def _gradient(points: Floats, prior: Prior, radius_m: float, price: float) -> Floats:
    threes = np.stack([points[:, :-2], points[:, 1:-1], points[:, 2:]], 2)
    track = (_BLEND @ threes).reshape(len(points), -1, 2)
    ahead = _unit(np.gradient(track, axis=1))
    left, soft_m, tree = ahead[..., ::-1] * (-1, 1), _SOFT_RADII * radius_m, KDTree(track.reshape(-1, 2))
    pull = price * np.gradient(ahead, axis=1)
    for outwards in (left, -left):
        edge = track + radius_m * outwards
        nearest_m = tree.query(edge + soft_m * outwards)[0]
        is_open = np.clip((nearest_m - radius_m + 3 * soft_m) / (4 * soft_m), 0, 1)
        pixels = np.moveaxis((edge - prior.corner_m) / prior.cell_m - 0.5, -1, 0)[::-1]
        density = map_coordinates(prior.chances, pixels, order=1, mode="grid-constant") / prior.cell_m**2
        length_m = np.maximum((np.gradient(edge, axis=1) * ahead).sum(-1), 0)
        pull += (density * is_open * length_m)[..., None] * outwards
    shares, gradient = _BLEND.T @ pull.reshape(len(points), -1, len(_BLEND), 2), np.zeros_like(points)
    bends = _STIFFNESS * price / radius_m * np.diff(points, 2, axis=1)
    for place, weight in enumerate((-1, 2, -1)):
        gradient[:, place : points.shape[1] - 2 + place] += shares[:, :, place] + weight * bends
    return gradient


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
