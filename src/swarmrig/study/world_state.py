"""The truth of a run as arrays, for a trainer's critic and for its videos. No vehicle is given any of it."""

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.drawing import MARKERS
from swarmrig.recording.record import Status
from swarmrig.sim.simulation import Simulation

_PICTURE_PIXELS = 480
_FIELD, _NO_FLY, _OPEN = (250, 251, 253), (180, 189, 202), (244, 180, 26)
_NODES = {Status.AWAKE: (30, 100, 220), Status.FROZEN: (150, 190, 240), Status.DEAD: (214, 55, 43)}


def state_of(simulation: Simulation) -> NDArray[np.float32]:
    """For each vehicle east, north, heading east, heading north and whether it is awake; then the two maps."""
    world, (width, height) = simulation.world, simulation.setup.mission.size
    places = world.positions_m[:-1, :2] / world.mission.cell_m / (width, height)
    angles = np.frombuffer(world.headings, np.uint8)[:-1] * (np.pi / 4)
    awake = np.frombuffer(world.statuses, np.uint8)[:-1] == Status.AWAKE
    fleet = np.column_stack([places, np.sin(angles), np.cos(angles), awake])
    return np.concatenate([fleet.ravel(), *(each.ravel() for each in _maps(simulation))], dtype=np.float32)


def picture_of(simulation: Simulation) -> NDArray[np.uint8]:
    """Rows from the north, of red, green and blue, with a square for each cell."""
    world, (no_fly, wanted) = simulation.world, _maps(simulation)
    pixels = np.full((*no_fly.shape, 3), _FIELD, np.uint8)
    pixels[no_fly], pixels[wanted] = _NO_FLY, _OPEN
    for vehicle in world.fleet:
        if vehicle.cell in world.airspace:
            pixels.reshape(-1, 3)[world.airspace.index(vehicle.cell)] = _NODES[Status(world.statuses[vehicle.number])]
    zoom = max(_PICTURE_PIXELS // max(no_fly.shape), 1)
    return pixels[::-1].repeat(zoom, axis=0).repeat(zoom, axis=1)


def _maps(simulation: Simulation) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The no-fly cells, and the cells that the mission marks as open or overdue, in rows from the south."""
    airspace, mission = simulation.world.airspace, simulation.mission
    wanted, cell_m = np.zeros_like(airspace.free), simulation.setup.mission.cell_m
    for shape in mission.guard.call(simulation.tick, lambda: list(mission.rules.shapes())):
        cell = round(shape.points_m[0][0] / cell_m), round(shape.points_m[0][1] / cell_m)
        if shape.kind in MARKERS and shape.tone in ("open", "alert") and cell in airspace:
            wanted.ravel()[airspace.index(cell)] = True
    return ~airspace.free, wanted
