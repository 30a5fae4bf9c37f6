from collections import Counter
from random import Random

import pytest

from swarmrig.vehicle.autopilot.mavlink import AutopilotStatus, MavlinkReader, Point, mav, new_codec

ARMED = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_SAFETY_ARMED


def telemetry(system=1, component=1, kind=2, firmware=3, mode=4, quality=3, place=(47, 8), landed=2, boot_ms=1, s=0):
    """By default, an ArduPilot quadrotor in Guided, 30 m up."""
    sent = []
    codec, degrees = new_codec(system, component, sent.append), [round(part * 1e7) for part in place]
    codec.heartbeat_send(kind, firmware, ARMED, mode, 4)
    codec.gps_raw_int_send(0, quality, *degrees, 0, 0, 0, 0, 0, 9)
    codec.extended_sys_state_send(0, landed)
    codec.global_position_int_send(boot_ms, *degrees, 430_000, 30_000, 0, 0, 0, 0)
    codec.system_time_send((1_800_000_000 + s) * 10**6, boot_ms)
    return b"".join(sent)


def status_after(data, later_s=0):
    reader = MavlinkReader(1)
    reader.feed(data, 100)
    return reader.status(100 + later_s)


def frames_of(path):
    """A telemetry log is a time in microseconds and a frame, over and over."""
    data, at = path.read_bytes(), 0
    while at < len(data):
        end = at + 8 + data[at + 9] + (8 if data[at + 8] == 0xFE else 12 + 13 * (data[at + 10] & 1))
        yield int.from_bytes(data[at : at + 8]) / 1e6, data[at + 8 : end]
        at = end


def test_a_real_copters_log_gives_its_flight_and_nothing_else(shared):
    reader, fixes, blind, ours, offsets, flying = MavlinkReader(1), [], 0, Counter(), [], 0
    for now, frame in frames_of(shared / "data" / "mavlink" / "arducopter_mavlink1.tlog"):
        ours[frame[3]] += reader.feed(frame, now)
        if frame[5] == mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
            status = reader.status(now)
            assert not status.is_guided  # its pilot never chose it
            fixes += [status.fix.place] if status.fix else []
            blind += frame[10:14] == bytes(4) and not status.fix
            flying += status.is_airborne
            assert not (status.is_airborne and status.doubt)
            offsets += [reader.gps_offset_s] if reader.gps_offset_s else []
    assert blind == 149 and 9 < reader.battery.volts < 17
    assert 2600 < len(fixes) <= 2833 - 149 and flying > 100
    assert all(max(column) - min(column) < 0.01 for column in zip(*fixes, strict=True))
    assert len(offsets) > 2600 and all(abs(offset) < 3 for offset in offsets)  # from the logging computer's clock
    assert ours[1] > 50_000 and (ours[255], ours[51]) == (0, 0)


def test_a_real_submarines_log_gives_no_fix_no_time_and_nothing_to_command(shared):
    reader, seen = MavlinkReader(1), set()
    for now, frame in frames_of(shared / "data" / "mavlink" / "ardusub_mavlink2.tlog"):
        reader.feed(frame, now)
        seen.add(reader.status(now))
    assert seen == {AutopilotStatus(), AutopilotStatus(is_heard=True), AutopilotStatus(is_heard=True, is_armed=True)}
    assert reader.gps_offset_s is None


def test_it_listens_to_its_own_autopilot_only():
    assert status_after(telemetry(system=2) + telemetry(component=191)) == AutopilotStatus()
    mixed = telemetry() + telemetry(system=2, place=(1, 1), mode=5) + telemetry(component=191, mode=5)
    assert status_after(mixed) == status_after(telemetry())
    assert status_after(mixed)[:6] == (True, True, True, True, True, Point((47, 8), 30))


def test_time_comes_from_the_gps_and_only_with_a_fix():
    reader = MavlinkReader(1)
    reader.feed(telemetry(quality=1), 100)
    assert reader.gps_offset_s is None
    reader.feed(telemetry(), 101)
    assert reader.gps_offset_s == 1_800_000_000 - 101


def test_neither_one_wild_time_nor_a_backlog_moves_the_clock():
    reader = MavlinkReader(1)
    for now, told_s in enumerate([0, 1, 5000, 3, 4, -5000, 6, 7]):
        reader.feed(telemetry(s=told_s), now)
        assert reader.gps_offset_s == 1_800_000_000
    for told_s in range(8, 30):
        reader.feed(telemetry(s=told_s), 7, is_backlog=True)
    assert reader.gps_offset_s == 1_800_000_000


@pytest.mark.parametrize("flaw", [{"quality": 2}, {"place": (0, 0)}, {"place": (100, 8)}])
def test_a_poor_fix_is_no_fix(flaw):
    assert status_after(telemetry(**flaw)).fix is None


def test_the_equator_is_a_place():
    assert status_after(telemetry(place=(0, 32.5))).fix.place == (0, 32.5)


def test_a_fix_goes_stale_and_a_repeat_does_not_freshen_it():
    reader = MavlinkReader(1)
    reader.feed(telemetry(), 0)
    assert reader.status(1).fix
    reader.feed(telemetry(), 2)
    assert reader.status(2).is_heard and not reader.status(2).fix
    assert not reader.status(6).is_heard


@pytest.mark.parametrize(
    ("vehicle", "is_guided"),
    [
        ({"firmware": 12, "mode": 6 << 16}, True),
        ({"firmware": 12, "mode": 4}, False),
        ({"firmware": 3, "mode": 6 << 16}, False),
        ({"kind": mav.MAV_TYPE_FIXED_WING, "mode": 4}, False),  # on a plane, 4 is Acro
        ({"kind": mav.MAV_TYPE_FIXED_WING, "mode": 15}, False),
    ],
)
def test_each_firmware_has_its_own_mode_number(vehicle, is_guided):
    assert status_after(telemetry(**vehicle)).is_guided == is_guided


def test_an_aircraft_that_is_still_taking_off_is_not_airborne():
    assert not status_after(telemetry(landed=mav.MAV_LANDED_STATE_TAKEOFF)).is_airborne


def test_it_recovers_from_noise_and_believes_no_damaged_position():
    reader, rng = MavlinkReader(1), Random(1)
    for number in range(400):
        data = bytearray(telemetry(boot_ms=number))
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        reader.feed(rng.randbytes(rng.randrange(30)) + data, number)
        assert reader.status(number).fix in (None, Point((47, 8), 30))
    for number in range(5):
        for byte in telemetry(boot_ms=number, place=(48, 9)):  # a serial line gives a few at a time
            reader.feed(bytes([byte]), 500)
    assert reader.status(500).fix.place == (48, 9)
