"""The controls of a live run. The tests share one paused run and one page, as a browser is costly."""

import re

import pytest
from playwright.sync_api import expect

import swarmrig
from swarmrig.cli.export import command as export
from view.firefox import firefox
from view.pages import labels, row, seek, settle, step_to, tick_of, visiting

SETTINGS = {
    "max_ticks": 5000,
    "world.no_fly": 0,
    "fleet.motion": "rotor",
    "fleet.endurance_ticks": "{uav6=1}",
    "radio.delivery_table": "[[0,1],[400,1]]",
    "radio.range_m": 240,
}


@pytest.fixture(scope="module")
def live(serving, browser, talker):
    settings = [f"--set={key}={value}" for key, value in (SETTINGS | {"strategy": talker}).items()]
    options = "--paused", "--mode=inproc", "--no-record", "--speed=20", "-n6", "--fault=degrade@1-4000,loss=0.8"
    _, url = serving("run", *options, *settings)
    with visiting(browser, expected=["ERR_INTERNET_DISCONNECTED"]) as open_page:
        page = open_page(url)
        expect(page.locator("#clock b")).to_have_text("Tick 0")
        step_to(page, 1)
        step_to(page, 2)
        yield page


@pytest.fixture
def page(live):
    """Paused in the latest tick, with nothing selected."""
    live.evaluate("document.activeElement.blur()")
    if live.get_by_label("Pause", exact=True).count():
        live.keyboard.press(" ")
    expect(live.locator("#status")).to_have_text("Live, paused")
    for key in ("Escape", "End"):
        live.keyboard.press(key)
    return live


def step(page):
    step_to(page, tick_of(page) + 1)


def press(page, button, answer, **fields):
    for name, value in fields.items():
        page.locator(f"[name={name}]").fill("")
        page.locator(f"[name={name}]").press_sequentially(str(value))
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#notice")).to_have_text(re.compile(answer))


def test_a_kill_and_a_restart_in_one_pause_leave_the_vehicle_alive(page):
    row(page, "uav1").click()
    press(page, "Kill", "kill uav1")
    press(page, "Restart", "restart uav1")
    step(page)
    expect(row(page, "uav1")).to_have_text("uav1")


def test_a_restart_with_a_flat_battery_is_refused(page):
    row(page, "uav6").click()
    press(page, "Restart", "^Refused: uav6 .*battery")


def test_kill_is_off_for_a_dead_vehicle(page):
    row(page, "uav6").click()
    expect(page.locator("#target")).to_have_text("uav6")
    expect(page.locator("#kill")).to_be_disabled()


def test_a_new_range_leaves_a_passing_loss_to_end(page):
    press(page, "Set", r"^Tick \d+: degrade range 240.5 m$", range=240.5)
    step(page)
    expect(page.locator("#panel")).to_contain_text("degrade loss 80%tick 1 until 4,000")


def test_a_range_that_is_set_and_set_back_in_one_pause_is_as_it_was(page):
    before = page.locator("[name=range]").input_value()
    press(page, "Set", "range 60 m", range=60)
    press(page, "Set", f"range {before} m", range=before)
    step(page)
    expect(page.locator("#panel")).to_contain_text(f"Range{before} m")


def test_a_setting_that_was_replaced_is_no_longer_in_force(page):
    for loss in (10, 99.6):
        press(page, "Set", f"loss {loss}", loss=loss, range=100 + loss)
        step(page)
    expect(page.locator("#readings")).to_contain_text("2 in force")


def test_a_loss_just_short_of_all_is_not_shown_as_all(page):
    press(page, "Set", "loss 99.7%", loss=99.7)
    step(page)
    expect(page.locator("#panel")).to_contain_text("Loss99.7%")


@pytest.mark.parametrize(("typed", "answer"), [("abc", '"abc"'), ("1,5", '"1,5"'), (1000, "gives out at 400 m")])
def test_a_range_that_is_no_number_or_beyond_the_signal_is_refused(page, typed, answer):
    press(page, "Set", f"^Refused: .*{answer}", range=typed)


def test_space_after_a_click_plays_and_repeats_no_fault(page):
    row(page, "uav2").click()
    press(page, "Restart", "restart uav2")
    page.keyboard.press(" ")
    expect(page.locator("#status")).to_have_text("● Live")


def test_a_click_in_the_panel_counts_though_ticks_come_between_press_and_release(page):
    row(page, "uav3").click()
    page.get_by_label("Play").click()
    page.get_by_label("Select none").hover(force=True)
    page.mouse.down()
    page.wait_for_function(f"() => document.getElementById('scrub').valueAsNumber > {tick_of(page) + 2}")
    settle(page)
    page.mouse.up()
    expect(page.locator("#panel h3")).to_have_count(0)


def test_a_kill_and_an_area_are_marked_before_the_next_step(page):
    row(page, "uav4").click()
    press(page, "Kill", "kill uav4")
    press(page, "Add", "new area", x=1, y=2)
    assert {"kill next tick", "new area next tick"} <= labels(page).keys()
    expect(page.locator("#kill")).to_be_disabled()
    step(page)
    assert not any("next tick" in words for words in labels(page))


def test_an_area_that_nobody_will_hear_of_says_so(page):
    press(page, "Add", "no agent will hear of it", x=2, y=2)
    step(page)
    expect(page.locator("#panel")).to_contain_text("no agent will hear of it")


def test_a_refusal_looks_like_one_and_is_in_sight(page):
    press(page, "Add", "new area at", x=3, y=2)
    colour = page.locator("#notice").evaluate("(notice) => getComputedStyle(notice).backgroundColor")
    page.set_viewport_size({"width": 380, "height": 500})
    press(page, "Add", r"^Refused: \[3, 2\] is an area already", x=3, y=2)
    expect(page.locator("#notice")).not_to_have_css("background-color", colour)
    expect(page.locator("#notice")).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 1366, "height": 768})


def test_the_page_finds_the_run_again_after_being_offline(page):
    page.get_by_label("Play").click()
    page.context.set_offline(True)
    expect(page.locator("#status")).to_have_text("Disconnected")
    page.context.set_offline(False)
    lost_at = tick_of(page)
    expect(page.locator("#status")).to_have_text("● Live")
    page.wait_for_function(f"() => document.getElementById('scrub').valueAsNumber > {lost_at}")
    expect(page.locator("#banner")).to_be_hidden()


def test_a_reload_keeps_the_theme_and_the_tick_and_repeats_no_notice(page):
    row(page, "uav5").click()
    press(page, "Restart", "restart uav5")
    page.get_by_label("Switch between light and dark").click()
    seek(page, 1)
    page.reload()
    expect(page.locator("#clock b")).to_have_text("Tick 1")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert page.locator("#notice").text_content() == ""


def test_a_step_before_the_first_ticks_have_come_is_taken(page):
    before, held = tick_of(page), []
    page.route("**/api/scenes/0*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/scenes/0*"):
        page.reload()
    page.get_by_label("Step forward").click()
    held[0].continue_()
    expect(page.locator("#clock b")).to_have_text(f"Tick {before + 1}")


def test_the_live_page_and_an_exported_file_work_in_firefox(page, tmp_path):
    swarmrig.run("hills", {"max_ticks": 20, "strategy": "greedy", "fleet.airframe": "grid"}, out=tmp_path / "run")
    export(tmp_path / "run", out=tmp_path / "run.html")
    (tmp_path / "profile").mkdir()
    tick = tick_of(page)
    with firefox(tmp_path / "profile") as tab:
        tab.goto(page.url)
        tab.wait_for("#clock", f"Tick {tick} ")
        tab.click("#node-2")
        tab.wait_for("#target", "uav3")
        tab.click("#restart")
        tab.wait_for("#notice", "restart uav3")
        tab.press(" ")
        tab.wait_for("#status", "● Live")
        tab.press(" ")
        tab.wait_for("#status", "Live, paused")

        tab.goto((tmp_path / "run.html").as_uri())
        tab.wait_for("#status", "Timed out")
        tab.press("]")
        tab.click("#node-0")
        for words in ("line of sight", "Inbox"):
            tab.wait_for("#panel", words)
        colours = "(c => new Set(c.getContext('2d').getImageData(0, 0, c.width, c.height).data).size)(ground)"
        assert tab.evaluate(colours)["value"] > 50
