"""What a recorded run's page shows, and how it takes clicks and keys. Most tests share one page of 200 vehicles."""

import re

import pytest
from flying import scripted
from playwright.sync_api import expect

from view.pages import WIDE, exported, labels, pixel_of, row, seek, tick_of, visiting

CELLS = 20
# uav1 flies onto the area that uav2 has left, uav3 and uav4 share a cell, and uav200 is at the eastern edge.
CROWD = [[x, y, "N"] for y in range(9, 19) for x in range(CELLS)][:195]
STARTS = [[2, 2, "N"], [3, 2, "N"], [8, 2, "N"], [8, 2, "N"], *CROWD, [19, 5, "N"]]
MOVES = {"uav1": "- - E", "uav2": "- N"} | {f"uav{number}": "- - - N" for number in range(180, 200)}
SCENARIO = {
    "max_ticks": 6,
    "world": {
        "size": [CELLS, CELLS],
        "margin": 0,
        "areas": [[3, 2], [0, 0], *([x, 19] for x in range(15))],
        "no_fly": [],
    },
    "fleet": {"vehicles": STARTS, "motion": "rotor"},
    "ground": {"position": [14, 2]},
}
FAULTS = [*(f"mute:uav{number}@1-6" for number in range(10, 18)), "partition:uav1+uav2@2-5"]


@pytest.fixture(scope="module")
def crowded(browser, tmp_path_factory):
    with visiting(browser) as open_page:
        yield exported(open_page, tmp_path_factory.mktemp("crowd"), SCENARIO, agent=scripted(**MOVES), faults=FAULTS)


@pytest.fixture
def page(crowded):
    crowded.set_viewport_size(WIDE)
    crowded.evaluate("document.activeElement.blur()")
    for key in ("Escape", "0"):
        crowded.keyboard.press(key)
    seek(crowded, 4)
    return crowded


def test_a_repeat_visit_is_listed_and_marked(page):
    expect(page.locator("#panel")).to_contain_text("uav1 repeated the visit to (3, 2) that uav2 made in tick 0")
    expect(page.locator("#legend")).to_contain_text("Visited again")


def test_visits_push_no_fault_out_of_the_events(page):
    expect(page.locator(".events")).to_contain_text(re.compile(r"visited \(14, 19\).*partition uav1, uav2"))


def test_a_list_that_is_cut_says_so_and_grows(page):
    expect(page.locator("#panel")).not_to_contain_text("mute uav10tick")
    page.get_by_role("button", name="and 3 more").click()
    expect(page.locator("#panel")).to_contain_text("mute uav10tick 1 until 6")


def test_a_partitioned_vehicles_events_have_the_partition(page):
    row(page, "uav2").click()
    expect(page.locator("#panel h3")).to_have_text("uav2")
    expect(page.locator(".events")).to_contain_text("partition uav1, uav2")


def test_the_result_shows_while_a_node_is_selected(page):
    row(page, "uav2").click()
    seek(page, 6)
    expect(page.locator("#panel")).to_contain_text(re.compile("timeout after 6 ticks.*uav2.At"))


def test_clicks_go_round_the_nodes_that_share_a_cell(page):
    for name in ("uav3", "uav4", "uav3"):
        page.mouse.click(*pixel_of(page, 8, 2, CELLS))
        expect(page.locator("#panel h3")).to_have_text(name)


def test_a_moving_vehicle_is_picked_where_it_is_drawn(page):
    seek(page, 2)
    page.get_by_label("Speed").select_option("0.25")
    # The page's clock stands still from the first frame in which uav1 has set out for the next cell.
    page.evaluate("""() => {
      const real = (window.realFrames = requestAnimationFrame);
      let start;
      window.requestAnimationFrame = (draw) => real((now) => draw(Math.min(now, (start ??= now) + 100)));
      document.getElementById("play").click();
    }""")
    expect(page.locator("#clock b")).to_have_text("Tick 3")
    page.mouse.click(*pixel_of(page, 2, 2, CELLS))
    try:
        expect(page.locator("#panel h3")).to_have_text("uav1")
    finally:
        page.evaluate("void (window.requestAnimationFrame = realFrames)")


@pytest.mark.parametrize("held", ["Control+Alt", "Alt"])
def test_a_bracket_typed_with_altgr_or_option_goes_to_an_event(page, held):
    page.keyboard.press(f"{held}+[")
    assert tick_of(page) == 3


def test_tab_reaches_an_event_and_keeps_it_as_ticks_pass(page):
    page.locator("#panel").focus()
    for _ in range(2):
        page.keyboard.press("Tab")
    focused = page.locator(".events button:focus")
    words = focused.text_content()
    page.keyboard.press("ArrowRight")
    assert tick_of(page) == 5 and focused.text_content() == words
    page.keyboard.press("Enter")
    assert tick_of(page) == 4


def test_keys_work_while_the_speed_menu_has_the_focus(page):
    page.get_by_label("Speed").focus()
    page.keyboard.press("Home")
    assert tick_of(page) == 0


def test_the_words_under_the_pointer_follow_the_tick(page):
    page.mouse.move(*pixel_of(page, 2, 2, CELLS))
    expect(page.locator("#pointer")).to_have_text("(2, 2)")
    page.keyboard.press("Home")
    expect(page.locator("#pointer")).to_have_text("uav1 at (2, 2)")


def test_a_narrow_window_keeps_the_map_and_the_header_whole(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.keyboard.press("ArrowUp")
    expect(page.locator("#panel h3")).to_have_text("ground")
    expect(page.locator("#map")).to_be_in_viewport(ratio=0.99)
    assert page.locator("header, header > *").evaluate_all("(all) => all.every((e) => e.scrollWidth <= e.clientWidth)")


@pytest.mark.parametrize("name", ["uav200", "uav95"])
def test_no_label_is_cut_and_the_selected_vehicle_has_one(page, name):
    page.set_viewport_size({"width": 300, "height": 700})
    row(page, name).click()
    expect(page.locator("#panel h3")).to_have_text(name)
    drawn = labels(page)
    assert name in drawn and all(left >= 0 and right <= 300 for left, right in drawn.values())


def test_a_vehicle_that_is_still_learning_says_so(visit, tmp_path):
    page = exported(visit, tmp_path, "hexagon")
    seek(page, 30)
    expect(page.locator("#readings")).to_contain_text("5 of 6")
    expect(page.get_by_role("option").filter(has_text="learning")).to_have_count(1)
