import time

import pytest
from flying import Log
from swarming import AtTicks, Done, chatter, fly_until_done

PERFECT = {"loss": 0.0, "range_m": 1e4}


@pytest.mark.parametrize("airframe", ["grid", "quadcopter"])
def test_a_late_move_is_a_counted_hold_and_no_frame_is_lost_to_it(airframe, tmp_path, caplog):
    log, gate, held = Log(), tmp_path / "gate", []

    def commands(node, first):
        extras = [record.extras.get(node) for record in log.records[first:]]
        return [r.moves[node] or (own and own.velocity_mps) for r, own in zip(log.records[first:], extras, strict=True)]

    def follow(record):
        if gate.exists():
            held.append(record.tick)
            if len(held) == 4:
                gate.unlink()
        elif held and all(any(commands(node, held[-1] + 1)) for node in range(3)):
            raise Done

    scenario = chatter("Dawdler", ticks=1000, tick_s=0.2, params={"gate": str(gate)}, radio=PERFECT)
    scenario["fleet"]["airframe"] = airframe
    summary = fly_until_done(scenario, "realtime", watchers=[log, AtTicks(follow)])

    assert summary.loop_seconds >= summary.ticks * 0.2
    assert summary.late_by_node["uav2"] >= 5 and summary.late_share == round(summary.late_moves / summary.ticks / 3, 6)
    assert commands(1, held[0])[:5] == [None] * 5  # the fifth is the answer that came late, or is still to come
    assert "not keeping up" in caplog.text
    assert (summary.batches_missed, set(summary.frames_dropped) - {"range"}) == (0, set())
    # A node's last answer says how much it has heard: all that the radio delivered, up to the turn that it answered.
    for node in range(3):
        last = [record.extras[node].metrics for record in log.records if node in record.extras][-1]
        inboxes = [record.arrivals.inboxes()[node] for record in log.records[1 : int(last["answered"]) + 1]]
        assert last["heard"] == sum(map(len, inboxes)) > 0


def test_the_swarm_flies_on_through_faults_without_a_barrier_and_a_pause_is_no_lag():
    log, faults = Log(), ["kill:uav1@2-5", "freeze:uav2@3-8", "broker@4-9"]

    def pause(flight):
        time.sleep(2 * (flight.tick == 6))
        if {sender for record in log.records[10:] for sender in record.offers.senders} == {0, 1, 2}:
            raise Done

    options = {"speed": 5, "faults": faults, "watchers": [log], "between_ticks": pause}
    summary = fly_until_done(chatter(ticks=1000, tick_s=1.0, radio=PERFECT), "realtime", **options)
    assert summary.loop_seconds - summary.lag_seconds > summary.ticks * 0.2 + 1.5
    assert summary.outcome == "interrupted" and summary.frames_dropped["broker"] > 0
