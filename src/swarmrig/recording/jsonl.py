"""A recording as one JSON object a line: the mission, each tick, and the summary."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

from swarmrig.navigation.grid import HEADINGS
from swarmrig.recording.mcap_file import Recording
from swarmrig.recording.record import Status, TickRecord
from swarmrig.scenario.setup import Setup


def jsonl_lines(recording: Recording) -> Iterator[str]:
    setup = recording.setup
    flown = setup.with_faults(fault for record in recording.ticks() for fault in record.added_faults)
    yield json.dumps(_mission(flown))
    for record in recording.ticks():
        yield json.dumps(_tick(record, setup.mission.nodes))
    yield json.dumps({"type": "summary", **recording.summary})


def _mission(setup: Setup) -> dict[str, Any]:
    """The areas include those that faults add. The no-fly cells are those at the start; each tick lists new ones."""
    mission, radio = setup.mission, setup.scenario.radio
    new_areas = [fault.cell for fault in setup.faults if fault.kind == "new_area"]
    own = [group.radio.range_m for group in setup.scenario.fleet.groups if group.radio]
    reach = max(radio.hard_range_m, *(metres or 0 for metres in (0, *own, *(fault.range_m for fault in setup.faults))))
    motions = {vehicle.motion for vehicle in mission.fleet}
    facts = setup.profile.facts
    return {
        "type": "mission",
        "size": mission.size,
        "margin": mission.margin,
        "rules": mission.rules,
        "motion": motions.pop() if len(motions) == 1 else "mixed",
        "cell_m": mission.cell_m,
        "range_m": None if math.isinf(reach) else reach,
        "mtu_bytes": radio.mtu_bytes,
        "latency_ticks": radio.latency_ticks,
        **facts,
        "ends_on_last_visit": bool(facts.get("ends_on_last_visit")) and not new_areas,
        "ground": mission.ground,
        "areas": [*mission.areas, *new_areas],
        "no_fly": sorted(mission.no_fly),
    }


def _tick(record: TickRecord, names: Sequence[str]) -> dict[str, Any]:
    vehicles = {
        name: [x, y, HEADINGS[heading]]
        for name, (x, y), heading, status in zip(
            names[:-1], record.cells().tolist(), record.headings, record.statuses, strict=False
        )
        if status != Status.DEAD
    }
    delivered = []
    if arrivals := record.arrivals:
        sent = arrivals.origins[:, 2].tolist()
        for receiver, start, end in zip(names, arrivals.starts, arrivals.starts[1:], strict=False):
            for pick in arrivals.picks[start:end].tolist():
                sender, payload = arrivals.frames[pick]
                delivered.append([sender, receiver, sent[pick], len(payload)])
    positions = {
        name: row for name, row in zip(names, record.positions_m().round(3).tolist(), strict=True) if name in vehicles
    }
    line = {"type": "tick", "tick": record.tick, "vehicles": vehicles, "positions_m": positions, "delivered": delivered}
    if record.events:
        line["events"] = [{k: v for k, v in event._asdict().items() if v is not None} for event in record.events]
    return line
