import math
from itertools import permutations
from statistics import fmean

import pytest

import swarmrig
from swarmrig.api.agent import Frame, Observation
from swarmrig.groundstation.planner import plan
from swarmrig.messaging.gossip import Gossip
from swarmrig.navigation import compiled, tours
from swarmrig.navigation.grid import moves_between
from swarmrig.navigation.tours import Tourer, plan_tours
from swarmrig.vehicle.survey.insertion import BundlePath
from swarmrig.vehicle.survey.shares import Shares
from swarmrig.vehicle.survey.split import sectors

SETUP = swarmrig.prepare(swarmrig.load_scenario("standard"))
AREAS, NAVIGATOR = SETUP.mission.areas, SETUP.briefing("uav1").navigator


def ticks(strategy, overrides, seeds=3):
    runs = [swarmrig.run("standard", {"strategy": strategy, "seed": seed, **overrides}) for seed in range(1, seeds + 1)]
    assert {run.outcome for run in runs} == {"complete"}
    return fmean(run.ticks for run in runs)


def test_a_board_finds_the_same_tours_as_the_compiled_search(monkeypatch):
    def search():
        vehicles = [Tourer((0, 0), 2, AREAS[:3], end=(9, 9)), Tourer((29, 5), None, limit=30)]
        return plan_tours(NAVIGATOR, vehicles, AREAS[3:14], soonest=True, in_moves=True, rounds=60)

    compiled.accelerate()
    fast = search()
    monkeypatch.setattr(tours.TOUR_ENGINE, "improve", tours.TourEngine().improve)
    assert search() == fast
    assert sorted(area for tour in fast.stops for area in tour) == sorted(AREAS[:14])


def test_a_rotors_short_tour_is_the_best_of_all_orders():
    def moves(order):
        return sum(map(moves_between, [(0, 0), *order], order))

    found = plan_tours(NAVIGATOR, [Tourer((0, 0), None)], AREAS[:7], soonest=True, in_moves=True, rounds=70)
    assert moves(found.stops[0]) == min(map(moves, permutations(AREAS[:7])))


@pytest.mark.parametrize("vehicles", [1, 5, 40])
def test_every_area_is_in_one_sector(vehicles):
    mission = swarmrig.prepare(swarmrig.load_scenario("standard", {"fleet.vehicles": vehicles})).mission
    assert sorted(area for sector in sectors(mission).values() for area in sector) == sorted(mission.areas)


def test_sectors_sends_nothing_and_covers_for_a_lost_teammate():
    summary = swarmrig.run("standard", {"strategy": "sectors"}, faults=["kill:uav1@3"])
    assert (summary.outcome, summary.frames_sent) == ("complete", 0)


def test_a_trade_moves_areas_for_whoever_hears_it_and_the_later_plan_stands():
    def node(name, tick):
        gossip = Gossip(SETUP.briefing(name))
        gossip.listen(seen := Observation(tick, (0, 0), "N", (), (), False), [])
        return gossip, Shares(SETUP.briefing(name), gossip), seen

    own, frames = sectors(SETUP.mission), []
    for name, tick, trade in (("uav2", 5, {0: own[1], 1: own[0]}), ("uav1", 4, {0: (), 1: own[0] + own[1]})):
        gossip, shares, seen = node(name, tick)
        shares.announce(trade)
        frames.append(Frame(name, gossip.speak(seen)[0].payload))
    gossip, shares, seen = node("uav3", 6)
    for frame in frames:
        gossip.listen(seen, [frame])
        shares.listen()
    assert [tuple(shares.stops(number)) for number in range(3)] == [own[1], own[0], own[2]]


def test_a_radio_makes_hybrid_sooner_than_silence_and_a_slow_one_does_no_harm():
    silent = ticks("sectors", {})
    assert ticks("hybrid", {"radio.range_m": math.inf, "radio.loss": 0}) < 0.85 * silent
    assert ticks("hybrid", {"radio.latency_ticks": 30}) < 1.05 * silent


@pytest.mark.parametrize(("radio", "battery"), [({"radio.profile": "lora"}, 150), ({"radio.latency_ticks": 30}, 100)])
def test_hybrid_does_not_wait_its_battery_away(radio, battery):
    assert ticks("hybrid", {**radio, "fleet.return_home": True, "fleet.endurance_ticks": battery}, seeds=2) < battery


@pytest.mark.parametrize("drift", ["drift:uav2@38-39,offset=[2,0]", "drift:uav2@38,offset=[2,0]"])
def test_a_vehicle_that_restarts_during_a_drift_finds_its_home(drift):
    scenario = {
        "strategy": "greedy",  # it is still out in tick 38, and shares its locator with the others
        "max_ticks": 400,
        "world": {"areas": [[7, 23], [9, 22], [27, 24], [23, 9], [14, 21]], "no_fly": []},
        "fleet": {"vehicles": [[8, 28, "E"], [26, 18, "E"]], "motion": "rotor", "return_home": True},
    }
    assert swarmrig.run(scenario, faults=[drift, "restart:uav2@38"]).outcome == "complete"


def test_a_discounted_bid_is_the_reward_that_an_area_adds():
    path = BundlePath("rotor", swarmrig.State((0, 0), "E"), [(10, 0)])
    ((price, added, place),) = path.insertions([(-1, 0)], discount=0.9)
    assert (added, place) == (2, 0)
    assert 0.9**price == pytest.approx(0.9**1 + 0.9**12 - 0.9**10)


def test_on_a_star_a_teammate_out_of_the_grounds_range_is_not_taken_for_lost():
    assert ticks("hybrid", {"radio.topology": "star"}, seeds=6) < ticks("sectors", {}, seeds=6)


def test_heavy_loss_is_not_taken_for_lost_teammates():
    assert ticks("hybrid", {"radio.loss": 0.8}, seeds=12) < 1.05 * ticks("sectors", {}, seeds=12)


def test_the_ground_plans_every_area_for_a_large_fleet_that_it_hears():
    keys = {
        "world.size": [60, 60],
        "world.areas": 104,
        "fleet.vehicles": 20,
        "radio.range_m": math.inf,
        "radio.loss": 0,
    }
    setup = swarmrig.prepare(swarmrig.load_scenario("standard", keys))
    assert ticks("hybrid", keys, seeds=1) <= 1.2 * plan(setup.mission, setup.starts).makespan


def test_a_drift_that_began_like_a_late_move_is_seen_to_end():
    fleet = {"vehicles": [[11, 1, "E"]], "motion": "rotor", "return_home": True}
    scenario = {"max_ticks": 40, "world": {"size": [20, 20], "areas": [[12, 9]], "no_fly": []}, "fleet": fleet}
    for offset in ("[0,1]", "[0,-1]"):
        assert swarmrig.run(scenario, faults=[f"drift:uav1@10-11,offset={offset}"]).outcome == "complete"


def test_silent_aeroplanes_wait_for_each_other_to_land_before_they_set_out_again():
    areas = [[10, 6], [11, 1], [8, 6], [7, 7], [9, 1], [0, 5], [4, 3]]
    world = {"size": [14, 14], "areas": areas, "no_fly": [[7, 6], [7, 8]], "cell_m": 100.0}
    fleet = {"vehicles": [[0, 9, "SE"], [3, 6, "N"], [0, 9, "NW"]], "airframe": "aeroplane", "return_home": True}
    scenario = {
        "max_ticks": 250,
        "tick_s": 2.0,
        "world": world,
        "fleet": fleet,
        "wind": {"speed_mps": 4, "gust_mps": 2},
    }
    assert swarmrig.run(scenario, {"radio.loss": 1}).outcome == "complete"
