import random
from dataclasses import replace

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmrig
from swarmrig import Frame, Notice, Observation
from swarmrig.api.registry import STRATEGIES
from swarmrig.api.user_code import load_class
from swarmrig.messaging.gossip import Gossip
from swarmrig.messaging.messages import Aside, NewArea, NoFly, Piece, Sighting, Visited, decode, encode
from swarmrig.messaging.tag import seal, unseal
from swarmrig.scenario.strategies import declaration

SURVEYS = sorted(name for name, reference in STRATEGIES.items() if ".survey." in reference and name != "sectors")
SETUP = swarmrig.prepare(
    swarmrig.load_scenario("standard", {"world.size": [12, 12], "world.areas": 5, "world.no_fly": 4})
)
KEY = SETUP.briefing("uav1").key
AREAS = SETUP.mission.areas


def gossip_of(name, setup=SETUP, **changes):
    return Gossip(replace(setup.briefing(name), **changes))


def seeing(tick, cell=(0, 0), notices=()):
    return Observation(tick, cell, "N", (), (), False, notices=tuple(notices))


def spoken(gossip, name, tick, **options):
    gossip.listen(seeing(tick, **options), [])
    return [Frame(name, packet.payload) for packet in gossip.speak(seeing(tick, **options))]


def stepped(strategy, role, inbox):
    """A fresh agent after a few ticks of this inbox."""
    name = "ground" if role == "ground" else "uav1"
    agent = load_class(STRATEGIES[strategy] if role == "vehicle" else declaration(strategy).station, swarmrig.Agent)(
        SETUP.briefing(name)
    )
    start, airspace = SETUP.starts["uav1"], SETUP.mission.airspace
    moves = airspace.legal_moves(start, "fixed-wing"), airspace.safe_moves(start, "fixed-wing")
    for tick in (1, 9, 30):
        decision = agent.step(Observation(tick, *start, *moves, False), inbox)
        assert all(len(packet.payload) <= 250 for packet in decision.send)
    agent.belief()
    for frame in inbox:
        agent.describe(frame.payload)
    return agent


def test_a_tag_holds_for_one_key_one_sender_and_one_body():
    payload = seal(KEY, "uav1", b"news")
    assert unseal(KEY, Frame("uav1", payload)) == b"news"
    assert unseal(KEY, Frame("uav2", payload)) is None
    assert unseal(b"another key", Frame("uav1", payload)) is None
    for bit in range(8 * len(payload)):
        assert unseal(KEY, Frame("uav1", (int.from_bytes(payload) ^ 1 << bit).to_bytes(len(payload)))) is None


def test_records_come_back_as_they_went_and_unknown_kinds_are_passed_over():
    records = Sighting(3, 70_000, -2, 2047, 7, 5, -1, 12), Visited(1, 1 << 63), NoFly(0, 5), NewArea(26, 3, 4)
    records += Piece(0, 2, 9, 1, 3, b"abc"), Aside(b"xyz")
    body = msgpack.packb([99, "from a later release"]) + b"".join(map(encode, records))
    assert decode(body, nodes=6) == tuple((record,) for record in records)


@pytest.mark.parametrize("role", ["vehicle", "ground"])
@pytest.mark.parametrize("strategy", SURVEYS)
def test_nothing_without_the_key_is_believed(strategy, role):
    lie = encode(Visited(0, 2**64 - 1)) + encode(Sighting(1, 1, 3, 3, 0))
    genuine, rng = seal(KEY, "uav2", lie), random.Random(1)
    forged = [lie, seal(b"a guess", "uav2", lie), genuine[:-1], genuine + b"\0", seal(KEY, "uav3", lie), b""]
    inbox = [Frame("uav2", payload) for payload in [*forged, *(rng.randbytes(size) for size in range(0, 250, 5))]]
    agent = stepped(strategy, role, [*inbox, Frame("stranger", seal(KEY, "stranger", lie))])
    assert not agent.chart.visited
    assert not agent.peers.latest
    assert len(stepped(strategy, role, [Frame("uav2", genuine)]).chart.visited) == len(AREAS)


NUMBERS = st.integers(-2, 9) | st.integers(-(2**63), 2**64 - 1)
VALUES = st.recursive(NUMBERS | st.none() | st.floats() | st.text(max_size=3), st.lists, max_leaves=6)
BYTES = st.binary(max_size=20) | st.lists(VALUES, max_size=3).map(lambda values: b"".join(map(msgpack.packb, values)))
SMALL = st.integers(-1, 6)
RECORDS = st.one_of(
    st.tuples(st.just(0), SMALL, NUMBERS, NUMBERS, NUMBERS, SMALL, NUMBERS, NUMBERS, NUMBERS),
    st.tuples(st.integers(1, 2), NUMBERS, NUMBERS),
    st.tuples(st.just(3), NUMBERS, NUMBERS, NUMBERS),
    st.tuples(st.just(4), st.integers(-1, 1), SMALL, NUMBERS, st.just(0), st.integers(0, 2), BYTES),
    st.tuples(st.just(5), BYTES),
    VALUES,
)


@settings(max_examples=150)
@given(st.sampled_from(SURVEYS), st.lists(RECORDS, max_size=6), st.binary(max_size=8))
def test_even_nonsense_under_the_key_crashes_no_agent(strategy, records, tail):
    inbox = [Frame("uav2", seal(KEY, "uav2", b"".join(map(msgpack.packb, records)) + tail))]
    for role in ("vehicle", "ground"):
        chart = stepped(strategy, role, inbox).chart
        assert chart.open_count == len(chart.open_areas()) == chart.area_count - len(set(chart.visited))


@pytest.mark.parametrize("mtu_bytes", [32, 70, 250])
def test_a_long_bulletin_is_relayed_through_loss_doubles_and_disorder(mtu_bytes):
    names, rng = ("uav1", "uav2", "uav3"), random.Random(mtu_bytes)
    chain, in_flight = [gossip_of(name, mtu_bytes=mtu_bytes) for name in names], [[], [], []]
    value = tuple(range(300))
    for tick in range(1, 1500):
        for place, gossip in enumerate(chain):
            rng.shuffle(in_flight[place])
            inbox, in_flight[place] = in_flight[place][:3], in_flight[place][3:]
            gossip.listen(seeing(tick), inbox)
            if place == 0 and tick in (1, 3):
                gossip.post(value if tick == 3 else value[::-1])
            for packet in gossip.speak(seeing(tick)):
                assert len(packet.payload) <= mtu_bytes
                if place < 2:
                    in_flight[place + 1] += [Frame(names[place], packet.payload)] * rng.choice([0, 0, 1, 2])
        if chain[2].bulletins().get(0, (0,))[0] == 3:
            break
    assert chain[2].bulletins()[0] == (3, value)


def test_an_old_frame_never_replaces_newer_news():
    speaker, listener, frames = gossip_of("uav1"), gossip_of("uav2"), []
    for tick in (1, 2):
        speaker.listen(seeing(tick), [])
        speaker.post(f"said in {tick}")
        frames += spoken(speaker, "uav1", tick, cell=(tick, 0))
    listener.listen(seeing(3), frames[::-1])
    assert listener.bulletins()[0].value == "said in 2"
    assert listener.peers.latest[0].cell == (2, 0)


def test_a_restarted_node_is_believed_at_once():
    listener = gossip_of("uav2")
    listener.listen(seeing(51), spoken(gossip_of("uav1"), "uav1", 50, cell=(1, 1)))
    listener.listen(seeing(61), spoken(gossip_of("uav1"), "uav1", 60, cell=(2, 2)))
    assert listener.peers.latest[0].cell == (2, 2)


def test_a_visit_counts_even_if_news_of_the_area_comes_later():
    cell = next((x, 0) for x in range(12) if (x, 0) not in AREAS and (x, 0) not in SETUP.mission.no_fly)
    vehicle = gossip_of("uav1")
    vehicle.chart.visit(cell)
    assert not vehicle.chart.visited
    vehicle.listen(seeing(6), spoken(gossip_of("ground"), "ground", 5, notices=[Notice("new_area", cell)]))
    assert vehicle.chart.visited == [cell]


def test_silence_means_loss_only_where_a_teammate_should_have_been_heard():
    listener = gossip_of("uav3")
    frames = [*spoken(gossip_of("uav1"), "uav1", 1, cell=(10, 0)), *spoken(gossip_of("uav2"), "uav2", 1, cell=(5, 0))]
    listener.listen(seeing(2), frames)
    assert not listener.peers.is_lost(1)
    listener.listen(seeing(40), [])
    assert not listener.peers.is_lost(0, [(25, 0)])
    assert listener.peers.predict(0, [(25, 0), (25, 40)]).cell == (25, 21)
    assert listener.peers.is_lost(1)


def test_frames_are_put_into_words():
    station = load_class(declaration("macs").station, swarmrig.Agent)(SETUP.briefing("ground"))
    station.gossip.listen(seeing(4), [])
    station.chart.visit(AREAS[0])
    station.orders.issue(1, [swarmrig.State(AREAS[1], "N")], due=20)
    words = station.describe(station.gossip.speak(seeing(4, cell=(6, 6)))[0].payload)
    assert words == f"ground at (6, 6) N in tick 4; 1 visited; route of tick 4 for uav2: {AREAS[1]}"
