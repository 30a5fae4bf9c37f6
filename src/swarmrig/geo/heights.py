"""The height that a site's files ask for, and the zones that a fleet at those heights passes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from swarmrig.geo.attributes import Height
from swarmrig.geo.contents import Contents, Outline
from swarmrig.geo.gathering import Site
from swarmrig.geo.report import ImportReport
from swarmrig.scenario.site import SiteTable
from swarmrig.scenario.zone_cells import FleetHeights
from swarmrig.wording import some


class GroundLevel(NamedTuple):
    """Metres above the sea: at home, and the least and the most that the ground under a flight may have."""

    home_m: float
    lowest_m: float
    highest_m: float


def chosen_altitude(
    read: Sequence[Contents], wanted_m: float | None, ground: GroundLevel | None, report: ImportReport
) -> Height:
    """The highest that any file asks for, above home or above the ground."""
    given = [height for contents in read for height in contents.altitudes]
    known = [
        Height(height.metres - ground.home_m, "home") if ground and height.datum == "sea" else height
        for height in given
    ]
    known = [height for height in known if height.datum in ("home", "ground") and 0 < height.metres < 100_000]
    follows_terrain = any(height.datum == "ground" for height in known)
    metres = [height.metres for height in known if height.datum == "ground" or not follows_terrain]
    altitude_m = wanted_m or max(round(max(metres, default=SiteTable().altitude_m), 2), 1.0)
    if len(known) < len(given) and not wanted_m:
        unused = some(list(dict.fromkeys(f"{height.metres:g} m" for height in given if height not in known)))
        report.remark(f"heights that are not known to be above home or the ground are not used ({unused})")
    if len(known) > len(metres):
        report.remark("some heights are above the terrain and some above home; the whole flight follows the terrain")
    if metres and (min(metres) < altitude_m - 0.01 or max(metres) > altitude_m + 0.01):
        span = " to ".join(dict.fromkeys(f"{each:.4g}" for each in (min(metres), max(metres))))
        report.remark(f"the files fly at {span} m; each vehicle keeps one height, from {altitude_m:g} m (--altitude-m)")
    elif not (metres or wanted_m):
        report.remark(f"no file gives a height to fly at, so it is {altitude_m:g} m; see --altitude-m")
    return Height(altitude_m, "ground" if follows_terrain else "home")


def with_zones_passed(site: Site, fleet: FleetHeights, ground: GroundLevel | None) -> Site:
    """Each zone's limits become heights above the ground. One that cannot be told for sure is no limit."""

    def above_ground(limit: Height | None, level: str) -> Height | None:
        if limit and limit.datum == "sea" and ground:
            return Height(round(limit.metres - getattr(ground, level), 2), "ground")
        return Height(round(limit.metres, 2), "ground") if limit and limit.datum == "ground" else None

    def of_zone(zone: Outline) -> Outline:
        floor, ceiling = above_ground(zone.floor, "highest_m"), above_ground(zone.ceiling, "lowest_m")
        if floor is None:  # on its own, a ceiling may be the height up to which flight is allowed
            return zone._replace(floor=zone.floor and zone.floor._replace(datum="unknown"), ceiling=None)
        if ceiling and 0 < ceiling.metres < floor.metres:
            return zone._replace(floor=None, ceiling=None)
        return zone._replace(floor=floor, ceiling=ceiling if ceiling and ceiling.metres > 0 else None)

    def of_fence(fence: Outline) -> Outline:
        top = above_ground(fence.ceiling, "highest_m") or fence.ceiling
        is_limit = top and top.metres > 0 and top.datum != "sea"
        return fence._replace(floor=None, ceiling=top._replace(datum="ground") if top and is_limit else None)

    zones = list(map(of_zone, site.no_fly))
    ways = [fleet.passes(zone.geometry, *zone.limits_m) for zone in zones]
    return replace(
        site,
        fences=list(map(of_fence, site.fences)),
        no_fly=[zone for zone, way in zip(zones, ways, strict=True) if not way],
        passed=[(zone, way) for zone, way in zip(zones, ways, strict=True) if way],
    )
