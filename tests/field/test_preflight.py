import pytest
from field_rig import Craft, Rig, begin

from swarmrig.node.field_config import FenceItem
from swarmrig.vehicle.autopilot.preflight import READING


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    return begin(tmp_path_factory.mktemp("flight"), [(2, 2), (4, 2)])


def findings(craft, seconds=3):
    Rig(craft).run(seconds)
    return " ".join(craft.preflight.findings)


@pytest.mark.parametrize(
    ("firmware", "parameters", "words"),
    [
        ("ardupilot", {"SYSID_ENFORCE": 1}, "system-id: SYSID_ENFORCE is 1; set it to 0"),
        ("ardupilot", {"GUID_OPTIONS": 65}, "guided: GUID_OPTIONS is 65; clear bit 6"),
        (
            "ardupilot",
            {"FENCE_TYPE": 7, "FENCE_RADIUS": 150},
            "FENCE_RADIUS is 150, which cuts the mission; set it to 20",
        ),
        ("ardupilot", {"FENCE_TYPE": 5, "FENCE_ALT_MAX": 20}, "FENCE_ALT_MAX is 20, which cuts the mission"),
        ("ardupilot", {"FENCE_ENABLE": 0}, "nothing keeps it out of the zones; set FENCE_ENABLE to 1"),
        ("ardupilot", {"RTL_ALT": 3000}, "RTL_ALT is 3000, which climbs into the level at 25 m; set it to 2000"),
        ("ardupilot", {"RTL_CLIMB_MIN": 300}, "RTL_CLIMB_MIN is 300"),
        ("ardupilot", {"BATT_FS_LOW_ACT": 0}, "failsafes: BATT_FS_LOW_ACT is 0; set it to 2"),
        ("px4", {"RTL_RETURN_ALT": 60}, "RTL_RETURN_ALT is 60, which climbs into the level at 25 m; set it to 20"),
        ("px4", {"COM_RC_OVERRIDE": 1}, "sticks: COM_RC_OVERRIDE is 1; set it to 3"),
        ("px4", {"GF_MAX_HOR_DIST": 100}, "GF_MAX_HOR_DIST is 100, which cuts the mission"),
    ],
)
def test_an_unsafe_parameter_is_named_with_what_to_set(flight, firmware, parameters, words):
    craft = Craft(flight, 0, firmware, parameters)
    assert words in findings(craft) and len(craft.preflight.findings) == 1


def test_the_highest_vehicle_may_return_as_high_as_it_likes(flight):
    assert findings(Craft(flight, 1, "px4", {"RTL_RETURN_ALT": 60})) == ""


def test_a_parameter_that_is_put_right_frees_the_vehicle(flight):
    rig = Rig(craft := Craft(flight, 0, parameters={"GUID_OPTIONS": 64}))
    rig.run(3)
    craft.vehicle.parameters["GUID_OPTIONS"] = 0
    assert craft.preflight.findings and rig.run(7, lambda: not craft.preflight.findings)


def test_a_parameter_that_never_comes_holds_the_vehicle(flight):
    craft = Craft(flight, 0)
    del craft.vehicle.parameters["RTL_ALT"]
    rig = Rig(craft)
    assert rig.run(12, lambda: craft.preflight.findings != [READING])
    assert "does not give RTL_ALT; check that yourself, and use --waive return-height" in craft.preflight.findings[0]


def test_the_fence_is_changed_only_on_the_operators_word_and_keeps_its_own_zones(flight, tmp_path):
    own = FenceItem(5004, 10.0, 469_000_000, 80_000_000)
    unasked, asked = Craft(begin(tmp_path, [(2, 2)], uploads_fence=False), 0), Craft(flight, 0)
    unasked.vehicle.fence, asked.vehicle.fence = [own], [own]
    assert "lacks the mission's zones; load them, or use --upload-fence" in findings(unasked)
    assert findings(asked) == ""
    assert unasked.vehicle.fence == [own] and asked.vehicle.fence == [own, *asked.config.aircraft.fence]


def test_a_stored_zone_over_an_area_is_named(flight):
    craft = Craft(flight, 0)
    craft.vehicle.fence = [FenceItem(5004, 8.0, *(round(part * 1e7) for part in craft.config.earth.middle_of((2, 6))))]
    assert "the stored fence cuts the mission at cell (2, 6)" in findings(craft)


def test_the_battery_is_told_in_watt_hours_and_seconds(flight):
    craft = Craft(flight, 0)
    craft.vehicle.battery_percent = 50
    Rig(craft).run(8)
    assert craft.preflight.charge(craft.board.reader.battery) == (150, 1800)  # 10 Ah at 15 V and 20 A
