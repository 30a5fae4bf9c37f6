"""One aircraft's safety rules, against the stand-in."""

import math

import pytest
from field_rig import Craft, Rig, begin

from swarmrig import Decision
from swarmrig.scenario.airframes import airframe_named
from swarmrig.vehicle.autopilot.commander import Commander, Phase
from swarmrig.vehicle.autopilot.mavlink import AutopilotStatus, MavlinkReader, MavlinkWriter, Point
from swarmrig.vehicle.autopilot.stand_in import StandIn, StandInSettings


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    return begin(tmp_path_factory.mktemp("flight"), [(2, 2)])


@pytest.fixture
def at(flight):
    earth = flight.field_config("uav1").earth
    return lambda x, y, altitude_m=20: Point(earth.middle_of((x, y)), altitude_m)


@pytest.fixture
def commander(flight):
    commander = Commander(flight.field_config("uav1"))
    commander.objection = None
    return commander


def guided(fix, **changes):
    return AutopilotStatus(True, True, True, True, True, fix)._replace(**changes)


def is_at(command, point):
    return math.dist(command.place, point.place) < 1e-7 and command.altitude_m == point.altitude_m


def flying(flight, goal=None, **options):
    rig = Rig(craft := Craft(flight, 0, **options)).reach(Phase.FLYING)
    craft.goal = goal
    return rig, craft


def test_until_the_pilot_hands_over_the_target_is_its_own_position(commander, at):
    on_the_ground = guided(at(2.3, 2, 0), is_guided=False, is_armed=False, is_airborne=False)
    for status in (on_the_ground, guided(at(2.4, 2.1, 12), is_guided=False), guided(at(5, 5), is_guided=False)):
        commander.follow(Decision("N"))
        assert commander.steer(status, 0) == status.fix
    assert commander.steer(guided(None, is_guided=False), 0) is None


@pytest.mark.parametrize(("is_guided", "is_armed"), [(True, True), (True, False), (False, True)])
def test_an_aircraft_on_the_ground_gets_no_target_that_could_lift_it(commander, at, is_guided, is_armed):
    assert commander.steer(guided(at(2, 2, 0.3), is_guided=is_guided, is_armed=is_armed, is_airborne=False), 0) is None


@pytest.mark.parametrize("objection", [None, "the mission has ended"])
def test_it_climbs_on_the_spot_and_a_hold_does_not_leave_it_among_the_others_levels(commander, at, objection):
    assert is_at(commander.steer(guided(at(2.4, 2, 10)), 0), at(2.4, 2))
    commander.objection = objection
    assert is_at(commander.steer(guided(at(2.45, 2, 15)), 1), at(2.4, 2)) and commander.state is None


def test_one_that_is_not_cleared_stays_at_the_pilots_height(commander, at):
    commander.objection = "no word from the ground yet"
    assert is_at(commander.steer(guided(at(2.4, 2, 10)), 0), at(2.4, 2, 10))


def test_after_a_silence_it_is_not_sent_back_to_where_it_held_before(commander, at):
    commander.objection = "held"
    commander.steer(guided(at(2, 2)), 0)
    assert commander.steer(AutopilotStatus(), 1) is None
    assert is_at(commander.steer(guided(at(8, 8)), 2), at(8, 8))


@pytest.mark.parametrize("place", [(7, 7), (-1, 4), (500, 500)])
def test_it_holds_if_it_is_handed_over_where_it_may_not_fly(commander, at, place):
    assert is_at(commander.steer(guided(at(*place, 12)), 0), at(*place, 12))
    assert (commander.phase, commander.state) == (Phase.OUTSIDE, None)


def test_blown_into_a_no_fly_cell_it_holds_at_its_own_altitude(commander, at):
    commander.steer(guided(at(6, 7)), 0)
    assert is_at(commander.steer(guided(at(7, 7, 15)), 1), at(7, 7)) and commander.phase == Phase.OUTSIDE


@pytest.mark.parametrize(("start", "move"), [((6, 7), "E"), ((6, 7), "NE")])
def test_a_move_into_or_across_a_no_fly_cell_is_a_hold(commander, at, start, move):
    commander.steer(guided(at(*start)), 0)
    assert not commander.follow(Decision(move))
    assert is_at(commander.steer(guided(at(*start)), 1), at(*start))


def test_it_sends_nothing_to_an_autopilot_of_another_kind(commander, at):
    assert commander.steer(guided(at(2, 2), is_supported=False, is_guided=False), 0) is None


def test_fixed_wing_moves_start_on_a_heading_with_a_way_on(tmp_path, at):
    commander = Commander(
        begin(tmp_path, [(4, 3)], {"fleet.motion": "fixed-wing", "world.areas": 0}).field_config("uav1")
    )
    commander.objection = None
    commander.steer(guided(at(4, 9)), 0)
    assert commander.state.heading not in ("N", "NE", "NW")


def test_it_sends_nothing_once_the_pilot_has_taken_over_until_it_has_landed(commander, at):
    commander.steer(guided(at(2, 2)), 0)
    assert commander.steer(guided(at(2, 2.3), is_guided=False, mode="Loiter"), 1) is None
    assert commander.doing == "not commanding: the pilot has taken over (Loiter)" and commander.is_out
    assert commander.steer(AutopilotStatus(), 2) is commander.steer(guided(at(5, 5)), 3) is None
    commander.steer(guided(at(5, 5, 0), is_guided=False, is_armed=False, is_airborne=False), 4)
    assert is_at(commander.steer(guided(at(5, 5)), 5), at(5, 5))


def test_a_pilot_may_hand_back_if_that_was_asked_for_and_the_old_move_is_forgotten(tmp_path, at):
    commander = Commander(begin(tmp_path, [(2, 2)], hand_back=True).field_config("uav1"))
    commander.objection = None
    commander.steer(guided(at(2, 2)), 0)
    commander.follow(Decision("N"))
    assert commander.steer(guided(at(2, 2.3), is_guided=False), 1) == at(2, 2.3)
    assert is_at(commander.steer(guided(at(6, 5)), 2), at(6, 5))
    assert (commander.state.cell, commander.stint, commander.is_out) == ((6, 5), 2, False)


def test_a_long_hover_is_put_down_to_the_agent(flight):
    rig, craft = flying(flight, (2, 2))
    assert craft.commander.doing == "flying" and rig.run(15, lambda: "hovering, as its agent" in craft.commander.doing)
    craft.goal = 2, 8
    rig.run(3)
    assert craft.commander.doing == "flying"


def test_it_stops_without_a_fix_and_goes_on_when_one_is_back(flight):
    rig, craft = flying(flight, (2, 8))
    rig.run(4)
    craft.vehicle.has_fix = False
    rig.run(6)
    stopped = craft.position
    rig.run(3)
    assert craft.commander.phase == Phase.NO_FIX and math.dist(craft.position, stopped) < 0.1
    craft.vehicle.has_fix = True
    assert rig.run(40, lambda: craft.is_over((2, 8))) and craft.commander.stint == 1


@pytest.mark.parametrize("firmware", ["ardupilot", "px4"])
def test_through_a_gps_glitch_it_stays_put_and_credits_nothing_even_once_the_autopilot_has_given_in(flight, firmware):
    rig, craft = flying(flight, (2, 5), firmware=firmware)
    rig.run(40, lambda: craft.is_over((2, 5)))
    craft.vehicle.glitch(0, 18)  # which puts its estimate on the area at (2, 6)
    assert rig.run(2, lambda: "reports a GPS glitch" in craft.commander.doing)
    rig.run(25)
    assert math.dist(craft.commander.track.position_m[:2], (40, 120)) < 5 and craft.is_over((2, 5))
    assert craft.commander.phase == Phase.DOUBTING and craft.commander.is_out and not craft.commander.passed
    craft.vehicle.glitch(0, 0)
    craft.goal = 2, 6
    assert rig.run(30, lambda: craft.commander.passed == [(2, 6)]) and math.dist(craft.position[:2], (40, 120)) < 6


@pytest.mark.parametrize(("name", "value"), [("FENCE_RADIUS", 50), ("GUID_OPTIONS", 64)])
def test_a_stall_is_noticed_and_its_cause_named_even_with_the_check_waived(tmp_path, name, value):
    flight = begin(tmp_path, [(2, 2)], waived=["fence", "guided"])
    rig, craft = flying(flight, (2, 8), parameters={"FENCE_TYPE": 2, "FENCE_RADIUS": 500})
    craft.vehicle.parameters[name] = value
    rig.reach(Phase.STALLED, 30)
    assert craft.position[1] < 100 and craft.commander.is_out and f"{name} is {value}" in craft.preflight.suspects[0]
    craft.vehicle.parameters |= {"FENCE_RADIUS": 500, "GUID_OPTIONS": 0}
    assert rig.run(40, lambda: craft.is_over((2, 8))) and not craft.commander.is_out


@pytest.mark.parametrize(("firmware", "mode"), [("ardupilot", "RTL"), ("px4", "Return")])
def test_a_failsafe_is_not_taken_for_the_pilot(flight, firmware, mode):
    rig, craft = flying(flight, firmware=firmware)
    craft.vehicle.run_low()
    rig.run(8)
    assert craft.commander.doing == f"not commanding: a failsafe has taken it ({mode}): Battery Failsafe"


def test_px4_misplaces_a_height_above_home_and_so_is_given_one_above_the_sea(flight, at):
    rig, craft = flying(flight, firmware="px4")
    rig.run(3)
    assert craft.position[2] == pytest.approx(20, abs=0.2)
    for step in range(100):
        MavlinkWriter(1, craft.vehicle.hear).target(at(2, 2), AutopilotStatus(is_px4=False), 0)
        craft.vehicle.advance(craft.now + step / 10, 1e9)
    assert craft.position[2] == pytest.approx(15, abs=0.2)


def test_the_px4_stand_in_refuses_offboard_without_a_stream_and_leaves_it_when_the_stream_ends(flight):
    alone = StandIn(StandInSettings("px4", 1, (47, 8), airframe_named("quadcopter")), lambda _: None)
    assert not alone.hand_over()
    _, craft = flying(flight, firmware="px4")
    craft.vehicle.advance(craft.now + 1.5, 1e9)
    assert not craft.vehicle.is_guided


def test_the_ardupilot_stand_in_needs_no_stream_but_gives_no_position_unasked():
    reader = MavlinkReader(1)
    vehicle = StandIn(
        StandInSettings("ardupilot", 1, (47, 8), airframe_named("quadcopter")), lambda data: reader.feed(data, 0)
    )
    for step in range(100):
        vehicle.advance(step / 10, 1e9)
    assert reader.status(0).is_guided and reader.status(0).fix is None
