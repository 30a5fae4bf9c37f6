import json
from contextlib import suppress

import numpy as np
import pytest
from flying import NEAREST, audit, fly_logged
from mcap.reader import make_reader
from mcap.writer import Writer

import swarmrig
from swarmrig import Agent, BadInput, Decision, Packet
from swarmrig.recording import mcap_file as recording
from swarmrig.recording import tick_codec
from swarmrig.recording.jsonl import jsonl_lines

FAULTS = ["kill:uav1@4-9", "freeze:uav2@3-6", "corrupt@2-12", "drift:uav3@5-8", "new_area@6", "new_no_fly:-2,-2@7"]


class Talker(Agent):
    def step(self, observation, inbox):
        self.tick = observation.tick
        send = [Packet(self.briefing.rng.randbytes(9)), Packet(b"to base", "ground")]
        return Decision(observation.safe_moves[0], send, {"heard": len(inbox)})

    def belief(self):
        return {"note": "steady", "open_areas": np.array([[self.tick // 5, 1]])} | (
            {"slot": (1, 2)} if self.tick % 2 else {}
        )


def comparable(value):
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    value = value.to_plain() if isinstance(value, Decision) else value
    return [comparable(item) for item in value] if isinstance(value, list | tuple) else value


@pytest.mark.parametrize("radio", [{}, {"latency_ticks": 3, "jitter_ticks": 2}])
def test_a_recording_gives_back_every_tick_as_it_was_watched(tmp_path, monkeypatch, radio):
    monkeypatch.setattr(tick_codec, "_WINDOW", 12)  # so that some payloads are too old to refer to
    scenario = {"max_ticks": 25, "radio": radio, "fleet": {"endurance_ticks": 40}}
    summary, log = fly_logged(scenario, Talker, faults=FAULTS, out=tmp_path)
    run = swarmrig.load_run(tmp_path)
    start, *ticks = run.ticks()
    assert comparable(start._replace(beliefs=None)) == comparable(log.records[0])
    assert comparable(ticks) == comparable(log.records[1:])
    assert summary == json.loads((tmp_path / "summary.json").read_text())
    assert (run.summary.digest, run.is_cut_off) == (summary.digest, False)
    assert ticks[0].decision(0, run.setup.mission.nodes).send[1] == Packet(b"to base", "ground")


def test_the_saved_scenario_repeats_the_run(tmp_path):
    first = swarmrig.run({"strategy": NEAREST, "seed": 5}, faults=["kill:random@5..20-40"], out=tmp_path)
    assert swarmrig.run(tmp_path / "scenario.toml").digest == first.digest


@pytest.mark.parametrize("overrides", [{}, {"world.rules": "thesis", "radio.latency_ticks": 2}, {"max_ticks": 9}])
def test_the_outside_audit_passes_an_exported_run(tmp_path, shared, overrides):
    summary = swarmrig.run({"strategy": NEAREST}, overrides, faults=["kill:uav1@5-20"], out=tmp_path)
    figures = audit(shared, "\n".join(jsonl_lines(swarmrig.load_run(tmp_path))))
    assert (figures["outcome"], figures["frames_delivered"]) == (summary.outcome, summary.frames_delivered)


def recorded_tick_by_tick(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "_WRITE_EVERY_S", 1000)
    recorder = recording.Recorder(tmp_path)

    class Flush(swarmrig.Watcher):
        def watch(self, record):
            recorder._write_pending()

    swarmrig.run({"max_ticks": 12}, agent=Talker, watchers=[recorder, Flush()])
    return tmp_path / "run.mcap"


def test_a_recording_cut_off_anywhere_opens_up_to_the_cut_or_is_refused(tmp_path, monkeypatch):
    whole, lengths = recorded_tick_by_tick(tmp_path, monkeypatch).read_bytes(), []
    for cut in range(0, len(whole), 97):
        (tmp_path / "cut.mcap").write_bytes(whole[:cut])
        try:
            run = swarmrig.load_run(tmp_path / "cut.mcap")
        except BadInput:
            assert not lengths
            continue
        lengths.append(len(list(run.ticks())))
        if run.is_cut_off:
            assert (run.summary.outcome, run.summary.ticks) == ("interrupted", max(lengths[-1] - 1, 0))
    assert lengths == sorted(lengths)
    assert set(range(1, 14)) <= set(lengths)


def test_a_recording_with_a_damaged_chunk_header_opens_up_to_the_damage_or_is_refused(tmp_path, monkeypatch):
    path = recorded_tick_by_tick(tmp_path, monkeypatch)
    whole, lengths = path.read_bytes(), set()
    with path.open("rb") as file:
        chunks = make_reader(file).get_summary().chunk_indexes
    for at in (chunks[number].chunk_start_offset + offset for number in (0, 3) for offset in range(60)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :])
        with suppress(BadInput):
            run = swarmrig.load_run(path)
            ticks = [record.tick for record in run.ticks()]
            assert ticks == list(range(len(ticks)))
            assert run.is_cut_off == (len(ticks) < 13)
            lengths.add(len(ticks))
    assert {2, 13} <= lengths


def test_another_program_s_mcap_file_is_not_taken_for_a_newer_recording(tmp_path):
    writer = Writer(str(tmp_path / "bag.mcap"))
    writer.start(profile="ros2")
    writer.add_metadata("rosbag2", {"version": "9"})
    writer.finish()
    with pytest.raises(BadInput, match="no Swarmrig recording"):
        swarmrig.load_run(tmp_path / "bag.mcap")


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(recording, "RECORDING_FORMAT", 3)
        swarmrig.run({"max_ticks": 1}, agent=Talker, out=tmp_path)
    with pytest.raises(BadInput, match=r"format 3.*upgrade"):
        swarmrig.load_run(tmp_path)


def test_nothing_overwrites_an_earlier_run(tmp_path):
    swarmrig.run({"max_ticks": 1}, agent=Talker, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(BadInput, match="is not empty"):
        swarmrig.run({"max_ticks": 2}, agent=Talker, out=tmp_path)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert len({recording.claim_folder(None, tmp_path / "runs") for _ in range(3)}) == 3


def test_the_inputs_of_the_tick_that_broke_are_kept(tmp_path):
    class Breaks(Talker):
        def step(self, observation, inbox):
            assert observation.tick < 4
            return super().step(observation, inbox)

    swarmrig.run("standard", agent=Breaks, out=tmp_path)
    run = swarmrig.load_run(tmp_path)
    assert (run.summary.outcome, run.summary.ticks, run.unfinished().observations[0].tick) == ("error", 3, 4)


def test_a_belief_that_cannot_be_recorded_ends_the_run_as_an_error_with_its_recording_whole(tmp_path):
    class Endless(Talker):
        def belief(self):
            belief = {"note": []}
            belief["note"] += [belief] * (self.tick == 3)
            return belief

    summary = swarmrig.run("standard", agent=Endless, out=tmp_path)
    assert (summary.outcome, "belief in tick 3" in summary.error) == ("error", True)
    assert [record.tick for record in swarmrig.load_run(tmp_path).ticks()] == [0, 1, 2]
