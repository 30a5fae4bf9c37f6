"""Random scenarios, radios and faults, flown by an agent that tries anything, and checked against the rules afresh."""

import math
from itertools import pairwise
from pathlib import Path

from flying import fly_logged
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmrig
from swarmrig import HEADINGS, STEPS
from swarmrig.recording.record import Status

TICKS, SIDE = 24, 12
RECKLESS = f"{Path(__file__).with_name('talkers.py')}:Reckless"


@st.composite
def faults(draw, names):
    node, share, side = st.sampled_from([*names, "random"]), st.floats(0, 1), st.integers(0, SIDE - 1)
    kind, keys = draw(
        st.sampled_from(
            [
                *((kind, {"node": node}) for kind in ("kill", "restart", "freeze", "mute", "deaf")),
                *((kind, {"probability": share}) for kind in ("duplicate", "corrupt")),
                ("drift", {"node": st.just("random")}),
                ("partition", {"nodes": st.lists(st.sampled_from(names), min_size=1, unique=True)}),
                ("blackout", {"region": st.tuples(st.just(0), st.just(0), side, side)}),
                ("degrade", {"loss": share, "node": node}),
                ("broker", {}),
                ("new_area", {}),
                ("new_no_fly", {"cells": st.lists(st.tuples(side, side), min_size=1, max_size=4)}),
            ]
        )
    )
    at = draw(st.integers(1, TICKS))
    until = None if kind in ("restart", "new_area", "new_no_fly") else draw(st.none() | st.integers(at + 1, at + 9))
    return {"kind": kind, "at": at, "until": until, **draw(st.fixed_dictionaries(keys))}


@st.composite
def scenarios(draw):
    vehicles = draw(st.integers(1, 5))
    names = [*(f"uav{number + 1}" for number in range(vehicles)), "ground"]
    radio = st.fixed_dictionaries(
        {"range_m": st.floats(0, 400), "loss": st.sampled_from([0, 0.3]), "latency_ticks": st.integers(0, 2)},
        optional={
            "jitter_ticks": st.integers(1, 3),
            "burst_ticks": st.floats(1, 9),
            "bit_rate_bps": st.floats(30, 900),
        },
    )
    return {
        "seed": draw(st.integers(0, 10**6)),
        "strategy": RECKLESS,
        "max_ticks": TICKS,
        "world": {
            "size": [SIDE, SIDE],
            "areas": draw(st.integers(0, 20)),
            "no_fly": draw(st.integers(0, 20)),
            "rules": draw(st.sampled_from(["strict", "thesis"])),
        },
        "fleet": {
            "vehicles": vehicles,
            "motion": draw(st.sampled_from(["fixed-wing", "rotor"])),
            "endurance_ticks": draw(st.integers(5, 2 * TICKS)),
        },
        "ground": {"agent": RECKLESS},
        "radio": draw(radio) | {"mtu_bytes": 8, "frames_per_tick": 2},
        "faults": draw(st.lists(faults(names), max_size=8)),
    }


def check_flight(setup, records, summary):
    mission, distance, entries = setup.mission, 0.0, 0
    no_fly, areas = set(mission.no_fly), set(mission.areas)
    visited = areas & {start.cell for start in setup.starts.values()}
    for before, now in pairwise(records):
        no_fly |= {event.cell for event in now.events if event.kind == "new_no_fly"}
        areas |= {event.cell for event in now.events if event.kind == "new_area"}
        for node, vehicle in enumerate(mission.fleet):
            ((x, y), was_heading), (cell, heading) = before.state(node), now.state(node)
            assert now.tick <= vehicle.endurance_ticks or now.statuses[node] == Status.DEAD
            if now.statuses[node] != Status.DEAD:
                visited |= areas & {(x, y), cell}
            if cell == (x, y):
                assert heading == was_heading
                continue
            assert now.statuses[node] == Status.AWAKE
            assert (cell[0] - x, cell[1] - y) == STEPS[heading] and cell in mission.airspace
            assert vehicle.motion == "rotor" or (HEADINGS.index(heading) - HEADINGS.index(was_heading)) % 8 in (7, 0, 1)
            assert mission.rules == "thesis" or not no_fly & {cell, (x, cell[1]), (cell[0], y)}
            distance, entries = distance + math.dist(cell, (x, y)), entries + (cell in no_fly)
    assert summary.areas_visited == len(visited)
    assert math.isclose(summary.cost, distance - len(visited) + 0.1 * entries, abs_tol=1e-4)
    assert summary.outcome != "complete" or visited == areas


def check_frames(setup, records, summary):
    radio, names, delivered = setup.scenario.radio, setup.mission.nodes, 0
    offered = [frame for record in records for frame in zip(*record.offers, strict=True)]

    def in_force(kind, tick):
        return [f for f in setup.faults if f.kind == kind and f.at <= tick < (f.until or math.inf)]

    for record in records[1:]:
        frames, origins, starts, picks, *_ = record.arrivals
        for receiver, name in enumerate(names):
            inbox = picks[starts[receiver] : starts[receiver + 1]]
            order = [(sent, sender, serial) for serial, sender, sent in origins[inbox].tolist()]
            assert order == sorted(order)
            for pick, (sent, sender, serial) in zip(inbox, order, strict=True):
                delivered += 1
                ends = records[sent - 1].cells()[[sender, receiver]].tolist()
                assert offered[serial][:2] in ((sender, -1), (sender, receiver)) and sender != receiver
                assert frames[pick] == (names[sender], offered[serial][2]) or in_force("corrupt", sent)
                assert order.count((sent, sender, serial)) == 1 or in_force("duplicate", sent)
                assert len(frames[pick].payload) <= radio.mtu_bytes
                assert 0 <= record.tick - sent - 1 - radio.latency_ticks <= radio.jitter_ticks
                assert 20 * math.dist(*ends) <= radio.range_m + 1e-6
                assert record.statuses[receiver] == records[sent].statuses[sender] == Status.AWAKE
                assert not in_force("broker", sent) and not in_force("broker", record.tick)
                assert all(fault.node != names[sender] for fault in in_force("mute", sent))
                assert all(fault.node != name for fault in in_force("deaf", record.tick))
                assert all((name in f.nodes) == (names[sender] in f.nodes) for f in in_force("partition", sent))
                assert not any(
                    0 <= x <= f.region[2] and 0 <= y <= f.region[3] for f in in_force("blackout", sent) for x, y in ends
                )
    assert (summary.frames_sent, summary.frames_delivered) == (len(offered), delivered)


@settings(max_examples=150)
@given(scenarios())
def test_the_worlds_rules_hold_under_any_faults_and_the_run_repeats(scenario):
    summary, log = fly_logged(scenario)
    assert summary.outcome in ("complete", "timeout", "lost")
    setup = swarmrig.prepare(swarmrig.load_scenario(scenario))
    check_flight(setup, log.records, summary)
    check_frames(setup, log.records, summary)
    assert swarmrig.run(setup.scenario).digest == summary.digest
