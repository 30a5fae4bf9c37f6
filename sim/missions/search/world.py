"""What a search sets in its scenario: the prior itself, and a world that holds it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarmrig.errors import BadInput
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.prior import Prior
from swarmrig.scenario.limits import MAX_SIDE_CELLS
from swarmrig.scenario.schema import WorldTable
from swarmrig.sim.missions.search.priors import cells_over, checked, drawn_prior
from swarmrig.sim.missions.search.settings import SearchTable


def scenario_keys(settings: SearchTable, given: Mapping[str, Any]) -> dict[str, Any]:
    world, keys = given.get("world", {}), dict[str, Any]()
    if "start" not in given.get("fleet", {}):
        keys["fleet.start"] = "ground"
    if isinstance(settings.prior, str):
        try:
            prior, placing = _from_file(Path(settings.prior), world, settings.sensor_radius_m)
        except BadInput as error:
            raise BadInput(f"search.prior: {error}") from None
        keys |= placing
    elif settings.prior:
        prior = settings.prior.prior()
        chances = checked(prior.chances, "search.prior")
        if settings.prior.packed:
            return keys
        prior = replace(prior, chances=chances)
    elif settings.area or settings.last_known:
        table = WorldTable(**{key: world[key] for key in ("origin", "size", "cell_m") if key in world})
        if not table.origin:
            raise BadInput("search.area and search.last_known need world.origin, the [latitude, longitude] of [0, 0]")
        prior = drawn_prior(settings, EarthGrid(table.origin, table.cell_m), table.size)
        keys |= {"search.area": (), "search.last_known": None, "search.spread_m": None}
    else:
        return keys
    return keys | {"search.prior": prior.to_plain()}


def _from_file(path: Path, world: Mapping[str, Any], radius_m: float) -> tuple[Prior, dict[str, Any]]:
    from swarmrig.sim.missions.search.prior_files import read_prior  # rasterio is slow to import

    prior, origin = read_prior(path, world.get("origin"))
    if origin and "size" in world and "origin" in world:
        return prior, {}
    if "map" in world:
        raise BadInput(f"{path} would set the world's size, and so does world.map; keep one")
    if origin and "origin" in world and min(prior.corner_m) < -2 * prior.cell_m:
        raise BadInput(f"{path} reaches south or west of world.origin; leave that key out, or give world.size too")
    far_m = prior.far_corner_m
    cell_m = world.get("cell_m") or max(min(prior.cell_m, radius_m), round(max(far_m) / (MAX_SIDE_CELLS - 1), 3))
    size = [cells_over(metres, cell_m) for metres in far_m]
    if max(size) > MAX_SIDE_CELLS:
        raise BadInput(
            f"{path} is {max(size):,} cells wide, and a world at most {MAX_SIDE_CELLS:,}; raise world.cell_m"
        )
    keys = {"world.size": size, "world.cell_m": cell_m}
    if origin:
        return prior, keys | {"world.origin": origin}
    east, north = (round(side // 2 * cell_m - metres / 2, 3) for side, metres in zip(size, far_m, strict=True))
    return replace(prior, corner_m=(east, north)), keys
