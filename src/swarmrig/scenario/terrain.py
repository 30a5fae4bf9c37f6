"""From a scenario's `world.terrain` to the table that its resolved form holds."""

from pathlib import Path

from swarmrig.errors import blaming
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.grid import Cell
from swarmrig.scenario.schema import WorldTable
from swarmrig.scenario.terrain_table import TerrainTable


def resolved_terrain(world: WorldTable, airspace: Airspace, ground: Cell) -> TerrainTable | None:
    """It must cover the airspace and the ground station."""
    if (given := world.terrain) is None:
        return None
    west, south = ((min(-airspace.margin, part) - 0.5) * world.cell_m for part in ground)
    ends = (max(side + airspace.margin - 1, part) for side, part in zip(airspace.size, ground, strict=True))
    east, north = ((end + 0.5) * world.cell_m for end in ends)
    if isinstance(given, TerrainTable):
        given.check_covers((west, south, east, north))
        return given
    from swarmrig.scenario.terrain_files import read_terrain  # rasterio is slow to import

    assert world.origin
    paths = [Path(given)] if isinstance(given, str) else list(map(Path, given))
    with blaming("world.terrain"):
        return read_terrain(paths, world.origin, (west, south, east, north), world.terrain_unit)
