import math

import pytest

from swarmrig.navigation.airspace import Airspace
from swarmrig.navigation.earth import EarthGrid
from swarmrig.navigation.grid import State
from swarmrig.node.field_config import FlightLimits
from swarmrig.vehicle.autopilot.guidance import Guidance, Phase
from swarmrig.vehicle.autopilot.mavlink import AutopilotStatus, MavlinkReader, MavlinkWriter, Point
from swarmrig.vehicle.autopilot.stand_in import StandIn, StandInSettings

EARTH = EarthGrid((47.0, 8.0), 20)


def at(x, y, altitude_m=50):
    return Point(EARTH.middle_of((x, y)), altitude_m)


def guided(fix, **changes):
    return AutopilotStatus(True, True, True, True, True, fix)._replace(**changes)


def new_guidance(hand_back=False, rules="strict", motion="rotor"):
    airspace = Airspace((10, 10), 0, rules, frozenset({(3, 2)}))
    guidance = Guidance(EARTH, airspace, motion, "N", FlightLimits(50, 1.5, 5, hand_back))
    guidance.is_cleared = True
    return guidance


def flying(**options):
    guidance = new_guidance(**options)
    assert guidance.steer(guided(at(2, 2))) == at(2, 2) and guidance.phase == Phase.FLYING
    return guidance


def test_until_the_pilot_hands_over_the_target_is_its_own_position():
    guidance = new_guidance()
    on_the_ground = guided(at(2.3, 2, 0), is_guided=False, is_armed=False, is_airborne=False)
    for status in (on_the_ground, guided(at(2.4, 2.1, 12), is_guided=False), guided(at(5, 5), is_guided=False)):
        guidance.move("N")
        assert guidance.steer(status) == status.fix
    assert guidance.steer(guided(None, is_guided=False)) is None


@pytest.mark.parametrize(("is_guided", "is_armed"), [(True, True), (True, False), (False, True)])
def test_an_aircraft_on_the_ground_gets_no_target_that_could_lift_it(is_guided, is_armed):
    status = guided(at(2, 2, 0.3), is_guided=is_guided, is_armed=is_armed, is_airborne=False)
    assert new_guidance().steer(status) is None


def test_it_reaches_its_own_altitude_before_it_goes_sideways():
    guidance = new_guidance()
    assert guidance.steer(guided(at(2.4, 2, 10))) == at(2.4, 2)
    assert guidance.steer(guided(at(2.45, 2, 40))) == at(2.4, 2)
    assert guidance.steer(guided(at(2.4, 2, 49))) == at(2, 2) and guidance.state is None
    guidance.steer(guided(at(2.1, 2)))
    assert guidance.state == State((2, 2), "N")


@pytest.mark.parametrize("trouble", ["fix", "clearance", "drift"])
def test_a_hold_during_the_climb_does_not_go_back_down_through_the_others_altitudes(trouble):
    guidance = new_guidance()
    guidance.steer(guided(at(2.4, 2, 10)))
    guidance.is_cleared = trouble != "clearance"
    fix = {"fix": None, "clearance": at(2.4, 2, 40), "drift": at(2.6, 2, 40)}[trouble]
    assert guidance.steer(guided(fix)) == at(2.4, 2, 50)


def test_blown_out_of_the_airspace_it_keeps_its_own_altitude():
    assert flying().steer(guided(at(3.1, 2, 45))) == at(3.1, 2, 50)


@pytest.mark.parametrize("fix", [None, at(8, 8)])
def test_after_a_silence_it_is_not_sent_back_to_where_it_held_before(fix):
    guidance = flying()
    guidance.is_cleared = False
    guidance.steer(guided(at(2, 2)))
    guidance.steer(AutopilotStatus())
    assert guidance.steer(guided(fix)) == fix


def test_no_move_begins_while_it_is_off_its_altitude():
    guidance = flying()
    guidance.steer(guided(at(2, 2, 54)))
    guidance.move("N")
    assert guidance.steer(guided(at(2, 2, 54))) == at(2, 2)


def test_a_move_reads_as_a_hold_until_the_arrival_radius():
    guidance = flying()
    guidance.move("NW")
    for share in (0.1, 0.6, 0.8):
        assert guidance.steer(guided(at(2 - share, 2 + share))) == at(1, 3)
        assert guidance.state == State((2, 2), "N")
        guidance.move("S")
    assert guidance.steer(guided(at(1.15, 2.85))) == at(1, 3)
    assert guidance.state == State((1, 3), "NW")


@pytest.mark.parametrize("rules", ["strict", "thesis"])
@pytest.mark.parametrize("move", ["E", "NE"])
def test_a_move_into_or_across_a_no_fly_cell_is_a_hold(rules, move):
    guidance = flying(rules=rules)
    assert not guidance.move(move)
    assert guidance.steer(guided(at(2, 2))) == at(2, 2)


@pytest.mark.parametrize("place", [(3, 2), (-1, 4), (500, 500)])
def test_it_holds_if_it_is_handed_over_where_it_may_not_fly(place):
    guidance = new_guidance()
    assert guidance.steer(guided(at(*place, 20))) == at(*place, 20)
    assert (guidance.phase, guidance.state) == (Phase.OUTSIDE, None)


def test_it_holds_without_a_fix_and_goes_on_when_one_is_back():
    guidance = flying()
    guidance.move("N")
    guidance.steer(guided(at(2, 2.4)))
    assert guidance.steer(guided(None)) == guidance.steer(guided(None)) == at(2, 2.4)
    assert guidance.steer(guided(at(2, 2.4))) == at(2, 3)


def test_a_hand_over_without_a_fix_is_not_sent_to_an_old_one():
    guidance = new_guidance()
    guidance.steer(guided(at(8, 8, 0), is_guided=False))
    assert guidance.steer(guided(None)) is None


@pytest.mark.parametrize(("flag", "value"), [("has_failed", True), ("is_cleared", False)])
def test_it_holds_on_one_spot_when_its_agent_fails_or_its_clearance_ends(flag, value):
    guidance = flying()
    guidance.move("N")
    setattr(guidance, flag, value)
    assert guidance.steer(guided(at(2, 2.3))) == at(2, 2.3)
    guidance.move("W")
    assert guidance.steer(guided(at(2.2, 2.5))) == at(2, 2.3)


def test_it_sends_nothing_once_the_pilot_has_taken_over_until_it_has_landed():
    guidance = flying()
    guidance.move("N")
    assert guidance.steer(guided(at(2, 2.3), is_guided=False)) is None
    assert guidance.steer(AutopilotStatus()) is None
    assert guidance.steer(guided(at(5, 5))) is None and guidance.phase == Phase.RELEASED
    guidance.steer(guided(at(5, 5, 0), is_guided=False, is_armed=False, is_airborne=False))
    assert guidance.steer(guided(at(5, 5))) == at(5, 5)


def test_a_pilot_may_hand_back_if_that_was_asked_for_and_the_old_move_is_forgotten():
    guidance = flying(hand_back=True)
    guidance.move("N")
    assert guidance.steer(guided(at(2, 2.3), is_guided=False)) == at(2, 2.3)
    assert guidance.steer(guided(at(6.1, 6))) == at(6, 6)
    assert (guidance.state.cell, guidance.stint) == ((6, 6), 2)


def test_it_sends_nothing_to_an_autopilot_that_is_silent_or_of_another_kind():
    assert flying().steer(AutopilotStatus()) is None
    assert new_guidance().steer(guided(at(2, 2), is_supported=False, is_guided=False)) is None


def test_blown_past_a_no_fly_cell_it_does_not_fly_straight_back():
    guidance = flying()
    assert guidance.steer(guided(at(4.1, 2))) == at(4, 2)


def test_fixed_wing_moves_start_on_a_heading_with_a_way_on():
    guidance = new_guidance(motion="fixed-wing")
    guidance.steer(guided(at(5, 9)))
    assert guidance.state.heading not in ("N", "NE", "NW")


def fly_stand_in(firmware, streams):
    """Four seconds, with the bytes carried by hand."""
    reader, now = MavlinkReader(1), 0
    vehicle = StandIn(StandInSettings(firmware, 1, EARTH.origin, 10, 1, 0), lambda data: reader.feed(data, now))
    for step in range(1, 161):
        vehicle.advance(now := step / 40, 1e9)
        if streams and step % 4 == 0:
            MavlinkWriter(1, vehicle.hear).target(at(5, 0, 10), now)
    return vehicle, reader.status(now)


def test_the_px4_stand_in_refuses_offboard_without_a_stream_and_leaves_it_when_the_stream_ends():
    vehicle, status = fly_stand_in("px4", streams=False)
    assert status.is_airborne and not status.is_guided and not vehicle.hand_over()
    vehicle, status = fly_stand_in("px4", streams=True)
    assert status.is_guided
    assert 20 < vehicle.position[0] <= 30  # 10 m/s, since it was handed over
    assert 0 < math.dist(EARTH.to_cells(status.fix.place) * 20, vehicle.position[:2]) < 6
    vehicle.advance(5.5, 1e9)
    assert not vehicle.is_guided


def test_the_ardupilot_stand_in_needs_no_stream_but_gives_no_position_unasked():
    _, status = fly_stand_in("ardupilot", streams=False)
    assert status.is_guided and status.fix is None
