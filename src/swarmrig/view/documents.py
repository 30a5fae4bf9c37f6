"""What the page is sent, as plain data. page/run.js and page/details.js read it."""

from collections.abc import Sequence
from typing import Any, cast

from swarmrig.api.drawing import Shape
from swarmrig.broker.radio.traffic import DROP_REASONS, Ints
from swarmrig.recording.record import TickRecord
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import FLAT_GROUND
from swarmrig.view.beliefs import BeliefParts
from swarmrig.view.decoding import FrameDescriber
from swarmrig.view.scenes import Scene, deliveries
from swarmrig.view.wording import run_words, strategy_name

Document = dict[str, Any]


def mission_document(setup: Setup) -> Document:
    mission = setup.mission
    return {
        "title": strategy_name(setup),
        "subtitle": run_words(setup),
        "size": mission.size,
        "margin": mission.margin,
        "cellM": mission.cell_m,
        "tickS": setup.scenario.tick_s,
        "names": mission.nodes,
        "motions": [vehicle.motion for vehicle in mission.fleet],
        "takesAreas": setup.profile.takes_new_areas,
        "noFly": [part for cell in mission.no_fly for part in cell],
        "caveat": FLAT_GROUND if setup.scenario.world.earth else None,
        "measures": [measure._asdict() for measure in setup.profile.measures],
        "reasons": [reason.replace("_", " ") for reason in DROP_REASONS],
    }


def scene_document(scene: Scene, cell_m: float) -> Document:
    record = scene.record
    document = {
        "xy": scene.points.ravel().tolist(),
        "headings": list(record.headings),
        "statuses": list(record.statuses),
        "figures": scene.figures,
    }
    for key, shapes in (("drawn", record.drawn), ("erased", record.erased)):
        if shapes:
            document[key] = [_shape_document(shape, cell_m) for shape in shapes]
    if scene.events or not record.tick:
        document["events"] = [event._asdict() | {"words": words} for event, words in scene.events]
        document["reach"] = scene.reach._asdict()
        document["begun"] = {
            number: {"kind": fault.kind, "region": fault.region, "nodes": fault.nodes}
            for number, fault in scene.faults.items()
            if fault.at == record.tick
        }
    return document


def _shape_document(shape: Shape, cell_m: float) -> Document:
    """In cells, as the page's map is."""
    points = [[round(part / cell_m, 3) for part in point] for point in shape.points_m]
    texts = {key: text for key in ("kind", "tone", "name", "words", "label") if (text := getattr(shape, key))}
    return {"points": points, "radius": shape.radius_m / cell_m, **texts}


def details_document(ticks: Sequence[tuple[TickRecord, Ints]], setup: Setup, decoder: FrameDescriber) -> Document:
    """A few ticks in full. Beliefs refer to places in `parts`."""
    parts = BeliefParts(setup.mission.node_number)
    documents = []
    for record, drops in ticks:
        beliefs = {
            node: {key: parts.place_of(node, key, cast(bytes, packed)) for key, packed in belief.items()}
            for node, belief in (record.beliefs or {}).items()
        }
        documents.append(_traffic(record, drops, decoder) | {"steps": _steps(record), "beliefs": beliefs})
    return {"ticks": documents, "parts": parts.parts}


def _traffic(record: TickRecord, drops: Ints, decoder: FrameDescriber) -> Document:
    arrivals = record.arrivals
    frames = zip(arrivals.frames, arrivals.origins[:, 2].tolist(), strict=True) if arrivals else ()
    return {
        "frames": [(sent, len(frame.payload), decoder.words(frame)) for frame, sent in frames],
        "delivered": deliveries(record).ravel().tolist(),
        "dropped": drops.ravel().tolist(),
        "senders": record.offers.senders,
    }


def _steps(record: TickRecord) -> dict[int, tuple[Any, ...]]:
    leaders = {node: decision.leader for node, decision in record.extras.items()}
    return {
        node: (*seen.cell, seen.battery_ticks, move, leaders.get(node))
        for node, seen, move in zip(record.awake, record.observations, record.moves, strict=True)
    }
