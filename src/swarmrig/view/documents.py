"""What the page is sent, as plain data. page/run.js and page/details.js read it."""

import math
from base64 import b64encode
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from swarmrig.api.drawing import Shape
from swarmrig.api.mission import GROUND
from swarmrig.broker.radio.traffic import DROP_REASONS, Ints
from swarmrig.navigation.earth import Floats
from swarmrig.navigation.propagation import ANTENNA_M
from swarmrig.navigation.terrain import Terrain
from swarmrig.recording.record import TickRecord
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import caveat
from swarmrig.view.beliefs import BeliefParts, text_of
from swarmrig.view.decoding import FrameDescriber
from swarmrig.view.scenes import Scene, deliveries, signals_dbm
from swarmrig.view.site import lattice, relief, zone_outlines
from swarmrig.view.wording import ALARMING, command_words, run_words, strategy_name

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
        "airframes": [vehicle.airframe and vehicle.airframe.kind for vehicle in mission.fleet],
        "takesAreas": setup.profile.takes_new_areas,
        "noFly": [part for cell in mission.no_fly for part in cell],
        "caveat": caveat(mission.terrain is not None) if setup.scenario.world.earth else None,
        "terrain": mission.terrain and _terrain_document(setup, mission.terrain),
        "degrees": _degrees_document(setup),
        "zones": [zone._asdict() | {"rings": list(map(_flat, zone.rings))} for zone in zone_outlines(setup)],
        "measures": [measure._asdict() for measure in setup.profile.measures],
        "reasons": [reason.replace("_", " ") for reason in DROP_REASONS],
    }


def _terrain_document(setup: Setup, terrain: Terrain) -> Document:
    mission = setup.mission
    pixels, contours, interval_m = relief(mission, terrain)
    corner, step = np.divide(terrain.corner_m, mission.cell_m), terrain.spacing_m / mission.cell_m
    return {
        "heights": _grid_document(terrain.heights_m, corner.tolist(), [step, step]),
        "antennasM": [ANTENNA_M, setup.briefing(GROUND).links.budget.ground_height_m],
        "elevationM": terrain.elevation_m,
        "pixels": b64encode(pixels.tobytes()).decode(),
        "columns": pixels.shape[1],
        "contours": list(map(_flat, contours)),
        "intervalM": interval_m,
    }


def _degrees_document(setup: Setup) -> list[Document] | None:
    """Latitudes and longitudes on a lattice, so that the page needs no projection of its own."""
    if not (grid := setup.scenario.world.earth):
        return None
    points = np.dstack(lattice(setup.mission, 33))
    places = grid.to_degrees(points)
    places[..., 1] = (places[..., 1] - grid.origin[1] + 180) % 360 - 180 + grid.origin[1]
    corner, steps = points[0, 0].tolist(), (points[1, 1] - points[0, 0]).tolist()
    return [_grid_document(places[..., part], corner, steps) for part in (0, 1)]


def _grid_document(values: Floats, corner: list[float], steps: list[float]) -> Document:
    packed = b64encode(values.astype("<f8").tobytes()).decode()
    return {"values": packed, "columns": values.shape[1], "corner": corner, "steps": steps}


def _flat(points: Floats) -> Any:
    return points.round(2).ravel().tolist()


def scene_document(scene: Scene, cell_m: float) -> Document:
    record = scene.record
    document: Document = {
        "xy": scene.points.ravel().tolist(),
        "up": scene.places_m[:, 2].round(1).tolist(),
        "bearings": scene.bearings.round().astype(int).tolist(),
        "statuses": list(record.statuses),
        "figures": scene.figures,
    }
    seldom = {
        "drawn": [_shape_document(shape, cell_m) for shape in scene.drawn.values()],
        "erased": scene.erased,
        "charges": scene.charges,
        "doing": {
            node: text_of(belief, "doing") for node, belief in (record.beliefs or {}).items() if "doing" in belief
        },
    }
    document |= {key: value for key, value in seldom.items() if value}
    if scene.events or not record.tick:
        document["events"] = [
            event._asdict() | {"words": words, "isAlarming": event.kind in ALARMING} for event, words in scene.events
        ]
        document["reach"] = scene.reach._asdict()
        document["wind"] = scene.wind
        document["begun"] = {
            number: {
                "kind": fault.kind,
                "region": fault.region,
                "nodes": fault.nodes,
                "ends": fault.until,
                "positionM": fault.position_m,
            }
            for number, fault in scene.faults.items()
            if fault.at == record.tick
        }
    return document


def _shape_document(shape: Shape, cell_m: float) -> Document:
    """In cells, as the page's map is."""
    points = [[round(part / cell_m, 3) for part in point] for point in shape.points_m]
    texts = {key: text for key in ("kind", "tone", "name", "words", "label") if (text := getattr(shape, key))}
    raster = {"levels": b64encode(b"".join(rows)).decode(), "columns": len(rows[0])} if (rows := shape.levels) else {}
    return {"points": points, "radius": shape.radius_m / cell_m, **texts, **raster}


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
    places = np.array([record.positions_m() for record, _ in ticks])
    stations = np.repeat(places[:, -1], places.shape[1], axis=0)
    signals = setup.briefing(GROUND).links.signal_dbm(places.reshape(-1, 3), stations, with_ground=True)
    for document, row in zip(documents, () if signals is None else signals.reshape(len(ticks), -1), strict=False):
        document["groundSignals"] = [round(signal, 1) if math.isfinite(signal) else None for signal in row.tolist()]
    return {"ticks": documents, "parts": parts.parts}


def _traffic(record: TickRecord, drops: Ints, decoder: FrameDescriber) -> Document:
    arrivals = record.arrivals
    frames = zip(arrivals.frames, arrivals.origins[:, 2].tolist(), strict=True) if arrivals else ()
    return {
        "frames": [(sent, len(frame.payload), decoder.words(frame)) for frame, sent in frames],
        "delivered": deliveries(record).ravel().tolist(),
        "signals": signals_dbm(record),
        "dropped": drops.ravel().tolist(),
        "senders": record.offers.senders,
    }


def _steps(record: TickRecord) -> dict[int, tuple[Any, ...]]:
    leaders = {node: decision.leader for node, decision in record.extras.items()}
    return {
        node: (
            *seen.cell,
            seen.battery_ticks,
            seen.battery_wh,
            command_words(move, record.extras.get(node)),
            leaders.get(node),
        )
        for node, seen, move in zip(record.awake, record.observations, record.moves, strict=True)
    }
