"""A site for a search: its polygons are where to look, and its point is where the person was last known to be."""

import re
from dataclasses import replace
from typing import Any

from swarmrig.errors import BadInput
from swarmrig.geo.contents import Outline
from swarmrig.geo.gathering import Site
from swarmrig.geo.report import ImportReport
from swarmrig.geo.roles import words
from swarmrig.scenario import geometry as shapes
from swarmrig.wording import some

_LAST_KNOWN = re.compile(r"\b(last (known|seen)|lkp|pls|ipp)\b")
_USUAL_REACH_M = 1500.0


def for_a_search(site: Site, radius_m: float | None, report: ImportReport) -> tuple[Site, dict[str, Any]]:
    """The site to lay a grid over, and the scenario's `[search]` table."""
    points = [each for each in site.waypoints if _LAST_KNOWN.search(words(each.name))] or site.waypoints
    if len(points) > 1:
        raise BadInput(
            f"a search has one last known point, and there are {some([each.name for each in points])}; "
            'name one of them "Last known"'
        )
    report.leave_out("a search visits no waypoints", [each.name for each in site.waypoints if each not in points])
    table: dict[str, Any] = {}
    for name, place in points:
        table["last_known"] = place
        report.remark(f"{name} is the last known point")
    if not (surveys := site.surveys):
        reach_m = radius_m or _USUAL_REACH_M
        surveys = [Outline("the search", "survey", shapes.circle(points[0].place, reach_m))]
        report.remark(f"no file gives an area, so the search reaches {reach_m:g} m from there; see --radius-km")
    parts = shapes.parts(shapes.merged([survey.geometry for survey in surveys]))
    table["area"] = [ring for part in parts for ring in shapes.rings_of(part)]
    return replace(site, waypoints=[], surveys=surveys), table
