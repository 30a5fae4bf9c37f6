import time

from flying import Log
from swarming import chatter, fly

PERFECT = {"loss": 0.0, "range_m": 1e4}


def test_a_late_move_is_a_counted_hold_and_no_frame_is_lost_to_it(caplog):
    log, params = Log(), {"deed": "dawdle", "for_s": 1.3}
    summary = fly(chatter("Misfit", ticks=20, tick_s=0.2, params=params, radio=PERFECT), "realtime", watchers=[log])

    assert summary.outcome == "complete"
    assert summary.loop_seconds >= 20 * 0.2
    assert summary.late_by_node["uav2"] >= 4 and summary.late_share == round(summary.late_moves / 60, 6)
    assert [record.moves[1] for record in log.records[3:7]] == [None] * 4
    assert any(record.moves[1] for record in log.records[7:])
    assert "not keeping up" in caplog.text
    assert (summary.batches_missed, set(summary.frames_dropped) - {"range"}) == (0, set())
    # A node's last answer says how much it has heard: all that the radio delivered, up to the turn that it answered.
    for node in range(3):
        heard = max(record.extras[node].metrics["heard"] for record in log.records if node in record.extras)
        inboxes = [len(record.arrivals.inboxes()[node]) for record in log.records[1:]]
        assert heard in [sum(inboxes[:tick]) for tick in range(8, 21)]


def test_the_swarm_flies_on_through_faults_without_a_barrier_and_a_pause_is_no_lag():
    def pause(flight):
        time.sleep(3 * (flight.tick == 12))

    log, faults = Log(), ["kill:uav1@2-5", "freeze:uav2@3-8", "broker@4-7"]
    summary = fly(
        chatter(ticks=25, tick_s=1.0, radio=PERFECT),
        "realtime",
        speed=5,
        faults=faults,
        watchers=[log],
        between_ticks=pause,
    )
    assert summary.loop_seconds - summary.lag_seconds > 25 * 0.2 + 2.5
    assert summary.outcome == "complete" and summary.frames_dropped["broker"] > 0
    assert {sender for record in log.records[9:] for sender in record.offers.senders} == {0, 1, 2}
