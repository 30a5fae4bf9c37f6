"""Figures and shapes for records that hold only events: those of format 1, and on-board logs."""

from typing import Any

from swarmrig.api.drawing import Shape, area_shape
from swarmrig.api.mission import Mission, mission_cost
from swarmrig.recording.record import TickRecord


def visit_progress(distance: float, total: int, visited: int, reported: int, no_fly_entries: int = 0) -> dict[str, Any]:
    cost = round(mission_cost(distance, visited, no_fly_entries), 6)
    return {"cost": cost, "areas_total": total, "areas_visited": visited, "areas_reported": reported}


def with_area_shapes(record: TickRecord, mission: Mission) -> TickRecord:
    drawn: dict[Shape, None] = dict.fromkeys(area_shape(mission, cell) for cell in mission.areas if not record.tick)
    erased = []
    for event in record.events:
        if event.cell and event.kind == "new_area":
            drawn[area_shape(mission, event.cell)] = None
        elif event.cell and event.kind == "visited":
            if (waiting := area_shape(mission, event.cell)) in drawn:
                del drawn[waiting]
            else:
                erased.append(waiting)
            drawn[area_shape(mission, event.cell, (event.node or "", record.tick))] = None
    return record._replace(drawn=[*record.drawn, *drawn], erased=erased)
