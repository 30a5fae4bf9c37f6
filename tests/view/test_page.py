"""The page, in a real browser."""

import json
import re
import signal

from flying import ROOT, swarmrig_cli
from playwright.sync_api import expect
from swarming import until

import swarmrig
from swarmrig.cli.export import command as export
from view.pages import map_pixels, row, step_to
from view.talker import MARKUP


def repeats(folder):
    return swarmrig.run(folder / "scenario.toml").digest == json.loads((folder / "summary.json").read_text())["digest"]


def test_a_live_run_obeys_the_page_and_its_scenario_repeats_it(serving, visit, talker, tmp_path):
    settings = ["--set", f"strategy={talker}", "--set", "max_ticks=60", "--set", "world.no_fly=0", "-n", 3]
    process, url = serving("run", "--paused", "--out", tmp_path, *settings)
    page = visit(url)
    expect(page.locator("#status")).to_have_text("Live, paused")
    step_to(page, 1)
    row(page, "uav2").click()
    page.get_by_role("button", name="Kill").click()
    expect(page.locator("#notice")).to_have_text("Tick 2: kill uav2")
    step_to(page, 2)
    expect(row(page, "uav2")).to_contain_text("dead")
    expect(page.locator("#flying")).to_have_text("2 of 3 live")

    page.get_by_role("button", name="Restart").click()
    expect(page.locator("#notice")).to_have_text("Tick 3: restart uav2")
    page.locator("[name=loss]").fill("55")
    page.locator("[name=range]").fill("100")
    page.get_by_role("button", name="Set").click()
    expect(page.locator("#notice")).to_have_text("Tick 3: degrade loss 55% range 100 m")
    page.locator("[name=y]").fill("7")
    for x, answer in (("99", re.compile("Refused.*99")), ("7", re.compile(r"Tick 3: new area at \(7, 7\)"))):
        page.locator("[name=x]").fill(x)
        page.get_by_role("button", name="Add").click()
        expect(page.locator("#notice")).to_have_text(answer)
    step_to(page, 3)
    expect(page.locator("#flying")).to_have_text("3 of 3 live")
    expect(page.locator("#readings")).to_contain_text("of 27")

    page.get_by_label("Play").click()
    assert process.wait(120) == 1
    expect(page.locator("#status")).to_have_text("Timed out")
    page.locator("#scrub").fill("30")  # the server is gone by now
    expect(page.locator("#panel")).to_contain_text(MARKUP)
    assert [fault.kind for fault in swarmrig.load_scenario(tmp_path / "scenario.toml").faults] == [
        *("kill", "restart", "degrade", "degrade", "new_area")
    ]
    assert repeats(tmp_path)


def test_a_replay_sets_belief_beside_truth_and_keeps_text_as_text(serving, visit, recorded):
    page = visit(serving("view", recorded, "--trust-code")[1])
    expect(page.locator("#status")).to_have_text("Timed out")
    at_start = map_pixels(page)
    page.locator("#scrub").fill("22")
    expect(row(page, "uav2")).to_contain_text("dead")
    expect(page.locator("#panel")).to_contain_text(re.compile("dropped: loss.*Range400 mLoss100%"))
    assert map_pixels(page) != at_start

    page.locator("#map").click()  # the ground station stands in the middle
    expect(page.locator("#panel h3")).to_have_text("ground")
    middle = page.locator("#pointer").text_content()
    page.locator("#map").drag_to(page.locator("#zoom-in"))
    page.locator("#map").hover()
    expect(page.locator("#pointer")).not_to_have_text(middle)

    row(page, "uav1").click()
    expect(page.locator("#panel")).to_contain_text("thinks 3, in truth 2")
    peers = list(swarmrig.load_run(recorded).ticks())[22].beliefs[0]["peers"]
    for name, label in (("uav2", "uav2 dead"), ("uav3", "uav3")):
        x, y, told = peers[name]
        expect(page.locator("#panel tr", has_text=label)).to_contain_text(f"({x}, {y}){22 - told} ticks")
    page.locator("#scrub").fill("3")
    expect(page.locator("#panel code").first).to_have_text(f"@beacon 2 {MARKUP}")
    assert page.locator("img").count() == 0


def test_the_exported_file_replays_offline_by_keyboard(visit, recorded, tmp_path):
    export(recorded, out=tmp_path / "run.html")
    page = visit((tmp_path / "run.html").as_uri())
    expect(page.locator("#status")).to_have_text("Timed out")
    for key, tick in (("End", 40), ("ArrowLeft", 39), ("Home", 0), ("]", 10), ("ArrowRight", 11)):
        page.keyboard.press(key)
        expect(page.locator("#clock b")).to_have_text(f"Tick {tick}")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#panel")).to_contain_text(MARKUP)
    pictures = [map_pixels(page)]
    for key in ("+", "Shift+ArrowLeft", "t"):
        page.keyboard.press(key)
        pictures.append(map_pixels(page))
    assert len(set(pictures)) == 4
    page.get_by_label("Speed").select_option("100")
    page.keyboard.press(" ")
    expect(page.locator("#clock b")).to_have_text("Tick 40")


def test_a_live_formation_shows_its_waypoints_and_result_in_a_narrow_window(serving, visit, tmp_path):
    process, url = serving("run", "convoy", "--paused", "--mode", "inproc", "--out", tmp_path)
    page = visit(url)
    expect(page.locator("#status")).to_have_text("Live, paused")
    page.set_viewport_size({"width": 380, "height": 700})
    page.evaluate("void (window.drawn = new Set(), CanvasRenderingContext2D.prototype.fillText = (w) => drawn.add(w))")
    step_to(page, 1)
    page.wait_for_function("() => drawn.has('waypoint 3')")
    expect(page.locator("#area-form")).to_be_hidden()  # no formation would ever visit it
    page.locator("[name=range]").fill("")
    page.get_by_role("button", name="Set").click()
    expect(page.locator("#notice")).to_have_text("Tick 2: degrade range unlimited")
    page.get_by_label("Speed").select_option("max")
    page.get_by_label("Play").click()
    expect(page.locator("#panel")).to_contain_text(re.compile(r"Ticks to form\d+.*Collisions0.*Rangeno limit"))
    row(page, "uav1").click()
    expect(page.locator("#panel")).to_contain_text("Peers")
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert process.wait(120) == 0 and repeats(tmp_path)


def test_a_run_that_was_killed_replays_and_says_it_is_incomplete(serving, visit, talker, tmp_path):
    settings = f"--set=strategy={talker}", "--set=max_ticks=100000"
    process, url = serving("run", "--view", "--speed", 20, "--mode", "inproc", "--out", tmp_path, *settings)
    page = visit(url)
    page.wait_for_function("() => document.getElementById('scrub').valueAsNumber > 40")
    seen = int(page.locator("#scrub").input_value())
    page.close()
    until(lambda: swarmrig.load_run(tmp_path).summary.ticks >= seen)
    process.send_signal(signal.SIGKILL)
    process.communicate()  # ends only once the view's server, which shares the pipe, has gone too

    page = visit(serving("view", tmp_path)[1])
    expect(page.locator("#status")).to_have_text("Incomplete")
    expect(page.locator("#banner")).to_contain_text("cut off after tick")
    assert int(page.locator("#scrub").get_attribute("max")) >= seen


def test_a_users_mission_is_drawn_with_its_own_legend_chart_and_result(visit, tmp_path):
    swarmrig.run(ROOT / "examples" / "patrol.toml", {"max_ticks": 60, "patrol.fresh_ticks": 9}, out=tmp_path / "run")
    swarmrig_cli("export", tmp_path / "run", "--out", tmp_path / "run.html")
    page = visit((tmp_path / "run.html").as_uri())
    expect(page.locator("#status")).to_have_text("Complete")
    page.keyboard.press("End")
    expect(page.locator("#legend")).to_contain_text("FreshOverdue")
    expect(page.locator("#panel")).to_contain_text("Mean age")
    expect(page.locator("footer")).to_contain_text("Areas fresh")
