"""What the page and the pictures chart: progress, delivery and connectivity."""

from typing import NamedTuple

from swarmrig.scenario.setup import Setup


class Measure(NamedTuple):
    """A share over time. `part`, `whole` and `second_part` name fields of `Figures`."""

    name: str
    about: str
    part: str
    whole: str
    second_part: str | None = None


_VISITED = Measure("Areas visited", "Dashed: known to the ground", "areas_visited", "areas_total", "areas_reported")
_ON_SLOT = Measure("On their slot", "Live vehicles on the cell that they take for their slot", "on_slot", "live")
_LIVE = Measure("Vehicles live", "Frozen ones too", "live", "vehicles")
_DELIVERED = Measure("Delivered", "Of the frames due at a receiver in range, or addressed to one", "delivered", "due")
_LINKED = Measure("Linked to ground", "Live vehicles with a radio path there, of any length", "in_contact", "live")
_HEARING = Measure("Heard a frame", "Live vehicles that received a frame in this tick", "hearing", "live")


def measures_for(setup: Setup) -> tuple[Measure, ...]:
    if setup.mission.formation is not None:
        return _ON_SLOT, _DELIVERED, _HEARING
    is_survey = setup.mission.areas or any(fault.kind == "new_area" for fault in setup.faults)
    return _VISITED if is_survey else _LIVE, _DELIVERED, _LINKED
