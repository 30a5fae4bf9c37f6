"""Every fault begins at tick 4 and, if it can end, ends at tick 8. A frame is heard the tick after it is sent."""

from collections import defaultdict
from itertools import permutations
from pathlib import Path

import pytest
from flying import fly_logged, need

import swarmrig
from swarmrig import BadInput
from swarmrig.broker.servers import find_mosquitto

CHATTER = f"{Path(__file__).with_name('talkers.py')}:Chatter"
NODES = ("uav1", "uav2", "uav3", "ground")
SCENARIO = {
    "strategy": CHATTER,
    "max_ticks": 12,
    "world": {"areas": [], "no_fly": []},
    "fleet": {"vehicles": [[10, 10, "N"], [12, 10, "N"], [20, 10, "N"]], "motion": "rotor"},
    "ground": {"agent": CHATTER},
    "radio": {"loss": 0.0},
}
ALL_TICKS, SENT_MEANWHILE, DUE_MEANWHILE = set(range(1, 12)), {4, 5, 6, 7}, {3, 4, 5, 6}


def fly(*faults, **overrides):
    """The summary, the log, and what crossed each link as (sending tick, payload)."""
    summary, log = fly_logged(SCENARIO, faults=faults, overrides=overrides)
    heard = defaultdict(list)
    for record in log.records[1:]:
        for receiver, inbox in zip(NODES, record.arrivals.inboxes(), strict=True):
            for sender, payload in inbox:
                heard[sender, receiver].append((record.tick - 1, payload))
    return summary, log, heard


def cut(ticks, senders=NODES, receivers=NODES):
    return {(a, b): ticks for a in senders for b in receivers if a != b}


def cut_off(node, sending, hearing):
    return cut(sending, senders=[node]) | cut(hearing, receivers=[node])


def apart(some, others):
    return cut(SENT_MEANWHILE, some, others) | cut(SENT_MEANWHILE, others, some)


@pytest.mark.parametrize(
    ("fault", "reason", "gaps"),
    [
        ("kill:uav1@4-8", "dead", cut_off("uav1", SENT_MEANWHILE, DUE_MEANWHILE)),
        ("kill:ground@4-8", "dead", cut_off("ground", SENT_MEANWHILE, DUE_MEANWHILE)),
        ("freeze:uav1@4-8", "frozen", cut_off("uav1", SENT_MEANWHILE, DUE_MEANWHILE)),
        ("freeze:ground@4-8", "frozen", cut_off("ground", SENT_MEANWHILE, DUE_MEANWHILE)),
        ("mute:uav1@4-8", "mute", cut(SENT_MEANWHILE, senders=["uav1"])),
        ("deaf:ground@4-8", "deaf", cut(DUE_MEANWHILE, receivers=["ground"])),
        ("partition:uav1+uav3@4-8", "partition", apart(["uav1", "uav3"], ["uav2", "ground"])),
        ("blackout:12,10,15,15@4-8", "blackout", apart(["uav2", "ground"], NODES)),
        ("degrade@4-8,loss=1", "loss", cut(SENT_MEANWHILE)),
        ("degrade:uav2@4-8,loss=1", "loss", apart(["uav2"], NODES)),
        ("degrade@4-8,range_m=150", "range", apart(["uav3"], ["uav1", "uav2"])),
        ("broker@4-8", "broker", cut(SENT_MEANWHILE | DUE_MEANWHILE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_cuts_just_its_links_for_just_its_ticks(fault, reason, gaps):
    summary, _, heard = fly(fault)
    missing = {link: ALL_TICKS - {tick for tick, _ in heard[link]} for link in permutations(NODES, 2)}
    assert {link: ticks for link, ticks in missing.items() if ticks} == gaps
    assert set(summary.frames_dropped) == {reason}


def test_overlapping_partitions_cut_finer_and_the_later_degrade_wins():
    heard = fly("partition:uav1+uav2@4-8", "partition:uav2+uav3@4-8")[2]
    assert all(tick not in SENT_MEANWHILE for frames in heard.values() for tick, _ in frames)
    heard = fly("degrade@2-10,loss=1", "degrade:uav1@4-8,loss=0,range_m=999", **{"radio.range_m": 50})[2]
    assert {tick for tick, _ in heard["uav3", "uav1"]} == SENT_MEANWHILE


@pytest.mark.parametrize(
    ("fault", "ages"),
    [
        ("kill:uav1@4-8", [1, 2, 3, 1, 2, 3, 4]),
        ("freeze:uav1@4-8", [1, 2, 3, 4, 5, 6, 7]),
        ("restart:uav1@4", [1, 2, 3, 1, 2, 3, 4, 5, 6, 7, 8]),
    ],
)
def test_a_killed_node_forgets_and_a_frozen_one_remembers(fault, ages):
    assert [payload[1] for _, payload in fly(fault)[2]["uav1", "ground"]] == ages


def test_duplicate_delivers_a_nodes_frames_twice_while_it_lasts():
    heard = fly("duplicate:uav1@4-8,probability=1")[2]
    assert [tick for tick, _ in heard["uav1", "uav2"]] == sorted([*ALL_TICKS, *SENT_MEANWHILE])
    assert len(set(heard["uav1", "uav2"])) == len(heard["uav3", "uav2"]) == len(ALL_TICKS)


def test_corrupt_damages_each_copy_differently_while_it_lasts():
    _, log, heard = fly("corrupt@4-8,probability=1")
    sent = [record.offers.payloads[0] for record in log.records[1:-1]]
    copies = zip(sent, heard["uav1", "uav2"], heard["uav1", "uav3"], strict=True)
    versions = [{original, one, other} for original, (_, one), (_, other) in copies]
    assert [len(each) for each in versions] == [1, 1, 1, 3, 3, 3, 3, 1, 1, 1, 1]
    assert {len(payload) for each in versions for payload in each} == {6}


def test_duplicate_and_corrupt_strike_as_often_as_they_are_told():
    heard = fly("duplicate@1,probability=0.5", "corrupt@1,probability=0.25", max_ticks=201)[2]
    assert sum(map(len, heard.values())) == pytest.approx(1.5 * 12 * 200, rel=0.03)
    damaged = [payload[:2] != bytes([tick, tick]) for frames in heard.values() for tick, payload in frames]
    assert sum(damaged) / len(damaged) == pytest.approx(
        0.25 * (1 / 3 + 3 / 5 + 4 / 5) / 3, abs=0.02
    )  # 1 to 3 bytes of 6


def test_drift_falsifies_the_fix_and_not_the_place():
    _, log, _ = fly("drift:uav1@4-8,offset=[2,-1]")
    assert [seen.cell for seen in log.seen_by("uav1").values()] == [(10, 10)] * 3 + [(12, 9)] * 4 + [(10, 10)] * 5
    assert {record.state(0).cell for record in log.records} == {(10, 10)}


def test_a_new_area_is_told_to_the_ground_alone_and_a_new_no_fly_cell_also_to_those_near_it():
    summary, log, _ = fly("new_area:3,3@4", "new_no_fly:21,10@4")
    told = {name: [(t, *n) for t, seen in log.seen_by(name).items() for n in seen.notices] for name in NODES}
    area, no_fly = (4, "new_area", (3, 3)), (4, "new_no_fly", (21, 10))
    assert told == {"uav1": [], "uav2": [], "uav3": [no_fly], "ground": [area, no_fly]}
    assert ["E" in log.seen_by("uav3")[tick].legal_moves for tick in (3, 4)] == [True, False]
    assert (summary.outcome, summary.areas_total) == ("timeout", 1)


def test_a_flat_battery_silences_a_vehicle_for_good():
    heard = fly(**{"fleet.endurance_ticks": [3, 99, 99]})[2]
    assert [tick for tick, _ in heard["uav1", "ground"]] == [1, 2, 3]


@pytest.mark.parametrize(
    ("fault", "share"),
    [("mute:uav1@4-8", 32 / 36), ("kill:uav1@4-8", 1), ("kill:ground@4-8", 2 / 3), ("degrade@4-8,loss=1", 2 / 3)],
)
def test_ground_contact_counts_live_vehicles_that_can_reach_the_ground_station(fault, share):
    assert fly(fault)[0].ground_contact == pytest.approx(share, abs=1e-6)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("kil:uav1@4", "did you mean kill"), ("mute:uav9@4", "uav9 is no node"), ("partition:uav1+base@4", "base is no")],
)
def test_an_unknown_kind_or_node_is_refused_before_flight(fault, message):
    with pytest.raises(BadInput, match=message):
        swarmrig.run(SCENARIO, faults=[fault])


EVERY_FAULT = [
    *("kill:uav1@2-5", "kill:ground@6-8", "restart:uav2@9", "freeze:uav3@3-7", "freeze:ground@10-12"),
    *(
        "broker@13-16",
        "kill:uav2@14-15",
        "freeze:uav1@12-17",
        "mute:uav2@3-6",
        "deaf:uav1@7-10",
        "drift:random@2..5-20",
    ),
    *("partition@17-20", "blackout:0,0,11,30@19-22", "degrade@21-24,loss=0.6,range_m=200"),
    *("duplicate@5-25", "corrupt@5-25", "new_area@8", "new_no_fly:16,12+17,12@11"),
]
RICH_RADIO = {"profile": "esp-now", "loss": 0.1, "burst_ticks": 3, "jitter_ticks": 2, "bit_rate_bps": 20_000}


@pytest.mark.parametrize("broker", ["embedded", "mosquitto"])
@pytest.mark.parametrize("radio", [{}, RICH_RADIO], ids=["default", "rich"])
def test_every_fault_gives_the_same_run_in_one_process_and_in_many(radio, broker):
    need(broker == "embedded" or find_mosquitto(), "Mosquitto is not installed")
    overrides = {"max_ticks": 28, "params.roam": True, "radio": radio, "fleet.endurance_ticks": [99, 99, 25]}
    alone = swarmrig.run(SCENARIO, overrides, faults=EVERY_FAULT)
    apart = swarmrig.run(SCENARIO, overrides, faults=EVERY_FAULT, mode="lockstep", broker=broker)
    assert alone.ticks == 28
    assert {key: apart[key] for key in alone} | {"loop_seconds": 0} == alone | {"loop_seconds": 0}
