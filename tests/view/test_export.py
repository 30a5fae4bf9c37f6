import csv
import io
import json
import os
import re
import resource
import subprocess
import sys
from collections import Counter, defaultdict
from functools import partial

import pytest
from flying import swarmrig_cli
from PIL import Image
from shapely import unary_union
from shapely.geometry import shape

import swarmrig
from swarmrig import BadInput
from swarmrig.cli.export import command as export
from swarmrig.cli.replay import command as replay
from swarmrig.cli.view import command as view
from swarmrig.recording import mcap_file as recording
from swarmrig.view.scenes import scenes_of
from view.talker import FORMULA, MARKUP


def table(folder, name, capsys, **options):
    export(folder, "csv", table=name, **options)
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def test_tables_agree_with_the_summary(recorded, capsys):
    summary = swarmrig.load_run(recorded).summary
    fates = Counter(row["fate"] for row in table(recorded, "frames", capsys))
    assert fates["delivered"] == summary.frames_delivered
    assert fates["mute"] == summary.frames_dropped["mute"] == 3
    assert fates["dead"] == summary.frames_dropped["dead"]
    assert sum(int(row["sent"]) for row in table(recorded, "ticks", capsys)) == summary.frames_sent
    dead = [(row["node"], int(row["tick"])) for row in table(recorded, "nodes", capsys) if row["status"] == "dead"]
    assert dead == [("uav2", tick) for tick in range(10, 30)]
    assert "degrade loss 100% range 400 m" in [row["words"] for row in table(recorded, "events", capsys)]


def test_a_lost_frame_is_shown_in_the_tick_in_which_it_was_due(recorded, capsys):
    delivered = {int(row["tick"]): int(row["delivered"]) for row in table(recorded, "ticks", capsys) if int(row["due"])}
    assert [delivered[tick] for tick in range(21, 26)] == [0] * 5


@pytest.mark.parametrize("radio", [{"range_m": 160}, {"topology": "star"}, {"line_of_sight": True}])
def test_the_connectivity_chart_adds_up_to_the_summarys_ground_contact(talker, tmp_path, radio):
    faults = ["kill:uav1@5-20", "partition@10-30", "blackout:0,0,15,15@25-40", "deaf:ground@42-45", "freeze:uav2@7-9"]
    summary = swarmrig.run({"strategy": talker, "max_ticks": 50, "radio": radio}, faults=faults, out=tmp_path)
    figures = [scene.figures for scene in scenes_of(swarmrig.load_run(tmp_path))][1:]
    assert 0 < summary.ground_contact < 1
    assert sum(f["in_contact"] for f in figures) / sum(f["live"] for f in figures) == pytest.approx(
        summary.ground_contact, abs=1e-6
    )


def test_an_agents_text_stays_text_in_a_spreadsheet(recorded, capsys):
    row = table(recorded, "nodes", capsys)[4]
    assert (row["following"], row["note"]) == (f"'{FORMULA}", MARKUP)
    assert table(recorded, "frames", capsys, trusted=True)[0]["words"].startswith("'@beacon")


def test_opening_a_recording_runs_none_of_its_code_unless_asked(tmp_path):
    source, trace = tmp_path / "sent.py", tmp_path / "ran"
    source.write_text(f"from swarmrig.api.agent import Silent\nopen({str(trace)!r}, 'w').close()\n")
    swarmrig.run({"strategy": f"{source}:Silent", "max_ticks": 2}, out=tmp_path / "run")
    trace.unlink()
    export(tmp_path / "run", out=tmp_path / "a.html")
    export(tmp_path / "run", out=tmp_path / "a.csv", table="frames")
    assert not trace.exists()
    export(tmp_path / "run", out=tmp_path / "b.html", trusted=True)
    assert trace.exists()


def test_pictures_show_the_ticks_asked_for(recorded, tmp_path):
    for name, tick in (("early.png", 5), ("last.png", None), ("forty.png", 40), ("run.gif", None)):
        export(recorded, out=tmp_path / name, tick=tick)
    early, last, forty = ((tmp_path / f"{name}.png").read_bytes() for name in ("early", "last", "forty"))
    assert early != last == forty
    with Image.open(tmp_path / "run.gif") as animation:
        assert animation.n_frames == 41


def test_an_export_overwrites_nothing_and_a_failed_one_leaves_nothing(recorded, tmp_path):
    (earlier := tmp_path / "earlier.csv").write_text("kept")
    with pytest.raises(BadInput, match="exists"):
        export(recorded, out=earlier)
    with pytest.raises(BadInput, match="ticks 0 to 40"):
        export(recorded, out=tmp_path / "late.png", tick=41)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_a_closed_pipe_is_no_error(recorded):
    command = [sys.executable, "-m", "swarmrig", "export", recorded]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_recording_that_filled_the_disk_opens_and_says_it_is_incomplete(talker, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    flown = swarmrig_cli(
        *("run", "--mode", "inproc", "--speed", 50, "--out", tmp_path, f"--set=strategy={talker}"),
        preexec_fn=small_disk,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # Python would cache a module that the limit had cut short
    )
    assert flown.returncode == 3
    exported = swarmrig_cli("export", tmp_path)
    assert exported.returncode == 0
    assert "incomplete" in exported.stderr
    *_, last_tick, summary = map(json.loads, exported.stdout.splitlines())
    assert last_tick["tick"] == summary["ticks"] > 0
    assert last_tick["tick"] >= json.loads((tmp_path / "summary.json").read_text())["ticks"] - 50


@pytest.mark.parametrize("command", [view, export, partial(replay, node="uav1")])
def test_a_newer_recording_is_refused(talker, tmp_path, monkeypatch, command):
    with monkeypatch.context() as later_release:
        later_release.setattr(recording, "RECORDING_FORMAT", 99)
        swarmrig.run({"strategy": talker, "max_ticks": 1}, out=tmp_path)
    with pytest.raises(BadInput, match=r"format 99.*upgrade"):
        command(tmp_path)


def test_the_tracks_over_a_real_site_pass_its_areas_and_keep_to_its_zones(tmp_path):
    swarmrig.run("lake-shore", {"strategy": "greedy"}, out=tmp_path / "run")
    export(tmp_path / "run", out=tmp_path / "run.geojson")
    features = defaultdict(list)
    for feature in json.loads((tmp_path / "run.geojson").read_text())["features"]:
        features[feature["properties"]["role"]].append(shape(feature["geometry"]))
    tracks = unary_union(features["track"])
    assert max(map(tracks.distance, features["area"])) < 2e-4  # degrees: about half a cell
    assert features["fence"][0].contains(tracks)
    assert features["no-fly"] and not any(map(tracks.intersects, features["no-fly"]))


def test_an_export_makes_the_folders_that_it_lacks(recorded, tmp_path):
    export(recorded, out=tmp_path / "new" / "run.csv")
    assert (tmp_path / "new" / "run.csv").read_text().startswith("tick,node")


def test_the_stations_frames_are_decoded_without_warming_up_its_planner(tmp_path, monkeypatch):
    swarmrig.run("standard", {"max_ticks": 6}, out=tmp_path / "run")
    monkeypatch.setattr("swarmrig.groundstation.hybrid_station.warm_up", pytest.fail)
    export(tmp_path / "run", out=tmp_path / "frames.csv", table="frames")
    assert re.search(r",ground,uav\d,delivered,.* at ", (tmp_path / "frames.csv").read_text())
