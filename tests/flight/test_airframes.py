import math

import numpy as np
import pytest
from tracks import Track

import swarmrig
from swarmrig import Agent, BadInput, Decision
from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.flight_cost import path_cost
from swarmrig.navigation.grid import State
from swarmrig.navigation.onboard import FlightGuidance, Multirotor
from swarmrig.scenario.airframes import airframe_named


def fly(decide, ticks, airframe="quadcopter", vehicles=([5, 5, "E"],), faults=(), **keys):
    class Commanded(Agent):
        def step(self, observation, inbox):
            return decide(observation, self.briefing.name)

    cell_m = 100 if airframe == "aeroplane" else 20
    scenario = {
        "max_ticks": ticks,
        "world": {"size": [85, 64], "areas": [], "cell_m": cell_m},
        "fleet": {"airframe": airframe, "vehicles": list(vehicles)},
    }
    overrides = {key.replace("__", "."): value for key, value in keys.items()}
    summary = swarmrig.run(scenario, overrides, agent=Commanded, faults=faults, watchers=[track := Track()])
    return summary, track


def always(**command):
    return lambda seen, name: Decision(**command)


def durations(seconds, track):
    """Aloft, and away from the pad."""
    aloft = seconds[track[:, 2] > 0.3]
    away = seconds[np.hypot(*(track[:, :2] - (700, 200)).T) > 10]
    return np.ptp(aloft), np.ptp(away)


@pytest.mark.parametrize("name", ["auto1", "auto2"])
def test_a_quadcopter_takes_as_long_as_ardupilot(shared, name):
    folder = shared / "data" / "flights"
    rows = np.loadtxt(folder / f"{name}.waypoints", skiprows=1)[:, 8:11]
    earth = EarthGrid(tuple(rows[0, :2]), 1.0)
    path = [(*(earth.to_cells(tuple(row[:2])) + np.array([700, 200])).tolist(), row[2]) for row in rows[1:]]
    log = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
    _, track = fly(always(path_m=path), 400, vehicles=[[35, 10, "N"]])
    logged = durations(log[:, 0], log[:, 1:4])
    assert durations(np.arange(401), track.of()) == pytest.approx(logged, rel=0.02)
    assert path_cost(airframe_named("quadcopter"), [(700, 200, 0), *path]).seconds == pytest.approx(logged[0], rel=0.02)


def test_the_m100_uses_the_energy_of_flights_that_it_was_not_fitted_to(shared):
    table = np.genfromtxt(shared / "data" / "energy" / "derived_m100_power.csv", delimiter=",", skip_header=1)
    for payload, speed, up, *_, energy_wh in table[1::2].tolist():
        path = [(100, 100, up), (254.6, 100, up), (177.3, 233.9, up), (100, 100, up), (100, 100, 0)]
        summary, _ = fly(always(path_m=path), 200, "m100", fleet__speed_mps=speed, fleet__payload_kg=payload)
        assert summary.energy_wh == pytest.approx(energy_wh, rel=0.07)


def test_a_hover_draws_the_published_power():
    energies = [fly(always(path_m=[(100, 100, 5)]), ticks)[0].energy_wh for ticks in (20, 56)]
    assert (energies[1] - energies[0]) * 100 == pytest.approx(168.5, abs=0.1)


@pytest.mark.parametrize(("from_deg", "speed"), [(270, 21), (90, 9), (0, math.sqrt(15**2 - 6**2))])
def test_an_aeroplanes_ground_speed_is_the_wind_triangles(from_deg, speed):
    _, track = fly(always(move="E"), 40, "aeroplane", wind__speed_mps=6, wind__from_deg=from_deg)
    assert np.diff(track.of()[-2:], axis=0)[0] == pytest.approx((speed, 0, 0), abs=0.01)


def test_an_aeroplane_turns_about_within_twice_its_radius():
    def decide(seen, name):
        return Decision(velocity_mps=(15, 0) if seen.tick < 100 else (-15, 0.01))

    _, track = fly(decide, 160, "aeroplane", tick_s=0.25)
    assert np.ptp(track.of()[:, 1]) == pytest.approx(2 * 23, rel=0.01)


def test_an_aeroplane_holds_in_a_circle_that_costs_energy():
    summary, track = fly(lambda seen, name: Decision("E" if seen.tick == 1 else None), 100, "aeroplane")
    circle = track.of()[40:, :2]
    assert np.hypot(*(circle - (600, 523.7)).T) == pytest.approx(23.7, abs=1)
    assert {seen.cell for seen in track.seen()[40:]} == {(6, 5)}
    assert summary.energy_wh > 100 * 52 / 3600


@pytest.mark.parametrize("airframe", ["quadcopter", "aeroplane"])
@pytest.mark.parametrize("command", [{"velocity_mps": (14, 1)}, {"path_m": [(1600, 600, 30)]}, {"move": "E"}])
def test_no_command_leads_into_a_no_fly_cell(airframe, command):
    wall = [[12, y] for y in range(-3, 60)]
    wind = {"speed_mps": 6, "from_deg": 250, "gust_mps": 3}
    summary, track = fly(always(**command), 240, airframe, world__no_fly=wall, wind=wind, tick_s=0.5)
    assert summary.no_fly_entries == 0
    assert 9 < track.of()[:, 0].max() / track.mission.cell_m < 11.5


def test_a_path_goes_on_after_a_hold():
    path = [(100, 100, 10), (200, 100, 10), (200, 200, 10), (300, 200, 10)]
    _, track = fly(always(path_m=path), 70, faults=["freeze:uav1@28-33"])
    assert track.of()[27, 1] > 110
    assert track.of()[27:, 0].min() > 195
    assert track.of()[-1] == pytest.approx(path[-1], abs=0.1)


def test_a_wind_too_strong_carries_a_quadcopter_off():
    _, track = fly(always(path_m=[(100, 100, 10)]), 40, faults=["wind@20,speed_mps=20,from_deg=270"])
    assert track.seen()[-1].velocity_mps[0] == pytest.approx(20 - 11.5, abs=0.01)


def test_a_flat_battery_in_the_air_loses_the_vehicle():
    summary, _ = fly(always(path_m=[(100, 100, 10)]), 100, fleet__battery_wh=2)
    assert (summary.outcome, summary.vehicles_lost_by, summary.energy_wh) == ("lost", {"battery": 1}, 2)


def test_an_idle_vehicle_lands_at_home_and_uses_no_more():
    def decide(seen, name):
        return Decision(path_m=[(100, 100)] if seen.tick < 30 else None)

    (sooner, _), (later, track) = fly(decide, 170), fly(decide, 200)
    assert (track.of()[90, 2], track.of()[-1, 2], later.energy_wh) == (50, 0, sooner.energy_wh)


@pytest.mark.parametrize(("height", "misses"), [((30,), 1), ((), 0)])
def test_only_vehicles_that_leave_their_height_to_the_guidance_are_kept_apart(height, misses):
    def decide(seen, name):
        return Decision(path_m=[(300 if name == "uav1" else 100, 100, *height)])

    summary, track = fly(decide, 70, vehicles=[[5, 5, "E"], [15, 5, "W"]], fleet__level_m=30)
    assert (summary.near_misses, summary.least_separation_m < 4) == (misses, bool(misses))
    assert track.of()[-1] == pytest.approx((300, 100, 30), abs=0.1)


RIDGE = {"spacing_m": 250, "corner_m": [-500, -500], "heights_m": [[0, 0, 0, 0, 0, 120] + [0] * 35] * 40}


def test_flying_into_a_hill_loses_the_vehicle():
    summary, _ = fly(always(path_m=[(100, 100, 40), (1200, 100, 40)]), 150, world__terrain=RIDGE)
    assert summary.vehicles_lost_by == {"crash": 1}


@pytest.mark.parametrize(("airframe", "start", "highest"), [("quadcopter", 20, 56), ("aeroplane", 0, 170)])
def test_a_vehicle_at_its_level_follows_the_ground(airframe, start, highest):
    _, track = fly(always(path_m=[(1500, 100)]), 280, airframe, [[start, 5, "E"]], world__terrain=RIDGE)
    east, north, up = track.of()[60:].T
    heights = up - track.mission.terrain.height_at(east, north)
    assert east.max() > 1400
    assert 44 < heights.min() <= heights.max() < highest


def test_ground_above_the_ceiling_is_no_fly():
    _, track = fly(always(), 1, {"kind": "rotor", "ceiling_m": 150}, world__terrain=RIDGE, world__margin=0)
    assert {x for x, _ in track.mission.no_fly} == {35, 36, 37, 38, 39, 40}


def test_a_noisy_fix_wanders_and_neighbours_are_sensed_from_it():
    fleet = [[5, 5, "E"], [7, 5, "E"], [30, 5, "E"]]
    _, track = fly(always(), 600, vehicles=fleet, fleet__gps_noise_m=2, fleet__sensing_m=50)
    fixes, nearby = (np.array([getattr(seen, key) for seen in track.seen()]) for key in ("position_m", "nearby_m"))
    assert 1.2 < (fixes - (100, 100, 0)).std() < 2.8
    assert nearby[:, 0] - fixes == pytest.approx(np.tile((40, 0, 0), (600, 1)), abs=0.002)
    assert not track.seen(2)[0].nearby_m


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"fleet.airframe": "aeroplane"}, "35 m would do"),
        ({"fleet.airframe": "quadcoptor"}, "quadcopter"),
        ({"fleet.airframe": "quadcopter", "fleet.speed_mps": 30}, "0 to 15"),
        ({"fleet.airframe": "quadcopter", "wind.speed_mps": 20}, "no headway"),
        ({"fleet.airframe": {"kind": "rotor", "turn_radius_m": 9}}, "no effect on a rotor"),
        ({"fleet.airframe": "quadcopter", "fleet.payload_kg": 500}, "at most 4.08 kg"),
        ({"fleet.airframe": "quadcopter", "fleet.level_m": 9000}, "above its ceiling"),
        ({"fleet.battery_wh": 50}, "no effect on the grid"),
        ({"wind.speed_mps": 5}, "no effect on the grid"),
    ],
)
def test_what_cannot_be_flown_is_refused_by_cause(keys, words):
    with pytest.raises(BadInput, match=words):
        swarmrig.run("standard", keys)


@pytest.mark.parametrize("command", [{"path_m": [(1, math.nan)]}, {"path_m": (1, 2)}, {"velocity_mps": "up"}])
def test_a_malformed_command_ends_the_run_with_its_name(command):
    summary, _ = fly(always(**command), 2)
    assert summary.outcome == "error"
    assert next(iter(command)) in summary.error


def test_a_boards_guidance_also_takes_a_path_up_again_after_a_hold():
    frame, path = airframe_named("quadcopter"), [(60, 0), (60, 60)]
    sky = Airspace((9, 9), 1, "strict", frozenset())
    guidance, rotor = (
        FlightGuidance(frame, sky, "rotor", 20, State((0, 0), "E"), (0, 0), 30),
        Multirotor(frame, (0, 0, 30)),
    )
    guidance.command(path_m=path)
    while rotor.position_m[1] < 20:
        rotor.step(guidance.update(rotor.position_m, rotor.velocity_mps, 0.25).velocity_mps, 0.25)
    guidance.command()
    guidance.command(path_m=path)
    assert guidance.update(rotor.position_m, rotor.velocity_mps, 0.25).position_m[:2] == (60, 60)
