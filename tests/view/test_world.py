"""Terrain, a place on the Earth, real airframes and rasters, in the page and in a picture."""

import re
from io import BytesIO

import numpy as np
import pytest
from flying import scripted
from PIL import Image
from playwright.sync_api import expect

import swarmrig
from swarmrig import MissionRules, Shape
from swarmrig.view.live import live_view
from swarmrig.view.pictures import png
from view.pages import exported, labels, pixel_of, row, seek, visiting

CELLS = 21
# A ridge 150 m high runs north along x = 10, between the ground station and the fleet.
SCENARIO = {
    "mission": f"{__file__}:Shaded",
    "max_ticks": 30,
    "world": {
        "size": [CELLS, CELLS],
        "margin": 0,
        "origin": [-33.0, -70.0],
        "areas": [],
        "terrain": {"spacing_m": 100, "corner_m": [-100, -100], "heights_m": [[500] * 3 + [650] + [500] * 3] * 7},
    },
    "site": {"zones": [{"kind": "no-fly", "name": "Nest", "center": [-32.997, -69.9993], "radius_m": 30}]},
    "fleet": {"vehicles": [[18, 5, "N"], [18, 9, "S"]], "airframe": "quadcopter", "battery_wh": 80},
    "ground": {"position": [2, 5]},
    "radio": {"profile": "sik"},
    "wind": {"speed_mps": 3, "from_deg": 270},
}
FAULTS = ["wind@20,speed_mps=5", "degrade@10-12,range_m=200"]


class Shaded(MissionRules):
    """Shades the south-west quarter of a square, and notes a near miss."""

    no_fly = 0

    def update(self):
        if self.world.tick == 25:
            self.world.note("near_miss", "uav2")

    def shapes(self):
        return [Shape("raster", [(300, 300), (400, 400)], "alert", "Unswept", levels=[[255, 0], [0, 0]])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("world")


@pytest.fixture(scope="module")
def page(browser, folder):
    with visiting(browser) as open_page:
        yield exported(open_page, folder, SCENARIO, agent=scripted(uav1="N"), faults=FAULTS)


def test_the_pointer_reads_the_height_and_the_place(page):
    page.mouse.move(*pixel_of(page, 7.5, 0, CELLS))
    expect(page.locator("#pointer")).to_contain_text(
        re.compile(r"33\.0000\d° S, 69\.998[34]\d° W · 57[4-6] m above the sea")
    )


def test_the_map_has_zones_the_wind_of_the_tick_and_near_misses(page):
    seek(page, 19)
    assert {"Nest", "wind 3 m/s from 270°"} <= labels(page).keys() and "near miss" not in labels(page)
    seek(page, 26)
    assert {"near miss", "wind 5 m/s from 270°"} <= labels(page).keys()


def test_a_vehicle_shows_its_height_its_battery_and_the_ground_under_its_link(page, folder):
    seek(page, 28)
    row(page, "uav1").click()
    record = list(swarmrig.load_run(folder / "run").ticks())[28]
    left_wh, (east_m, _, up_m) = record.observations[0].battery_wh, record.positions_m()[0]
    panel = page.locator("#panel")
    expect(panel).to_contain_text(re.compile(rf"{up_m:.0f} m above the ground, {500 + up_m:.0f} m above the sea"))
    expect(panel).to_contain_text(f"{np.ceil(left_wh / 0.8):.0f}%, {left_wh:.1f} Wh")
    expect(panel).to_contain_text(re.compile(r"Mean signal.\d+\.\d dBm"))
    rises_m = int(re.search(r"rises (\d+) m", panel.text_content())[1])
    assert rises_m == pytest.approx(150 - up_m * (200 - 40) / (east_m - 40), abs=2)
    row(page, "uav2").click(modifiers=["Shift"])
    expect(panel).to_contain_text(re.compile("Link to uav2.*line of sight is clear"))


def test_a_link_says_when_it_is_too_long(page):
    page.keyboard.press("Escape")
    row(page, "uav1").click()
    seek(page, 10)
    expect(page.locator("#panel")).to_contain_text(re.compile("Link to ground.*200 m, which the link exceeds"))
    seek(page, 28)
    expect(page.locator("#panel")).not_to_contain_text("exceeds")


def test_a_raster_is_drawn_the_right_way_up(page, folder):
    box = page.locator("#map").bounding_box()
    spots = [
        np.subtract(pixel_of(page, x, y, CELLS), (box["x"], box["y"])).tolist() for x in (16, 19) for y in (16, 19)
    ]
    read = "(spots) => spots.map((spot) => rasters.getContext('2d').getImageData(...spot, 1, 1).data[3] > 0)"
    assert page.evaluate(read, spots) == [True, False, False, False]
    pixels = np.array(Image.open(BytesIO(png(swarmrig.load_run(folder / "run"), 0))).convert("RGB")).astype(int)
    assert np.count_nonzero(pixels[..., 0] > pixels[..., 1] + 80) > 5000


def test_a_view_that_only_watches_shows_telemetry_before_the_first_tick(visit, folder, page):
    with live_view(swarmrig.load_run(folder / "run").setup, None) as view:
        view.show_table({"columns": ["node"], "rows": [["<b>uav1"]], "alerts": [True], "messages": ["armed"]})
        watching = visit(view.url)
        expect(watching.locator("#telemetry")).to_contain_text("node<b>uav1armed")
        view.watch(next(iter(swarmrig.load_run(folder / "run").ticks())))
        expect(watching.locator("#clock b")).to_have_text("Tick 0")
        expect(watching.locator("#intervene")).to_be_hidden()
        watching.close()
        view.finish({}, None)
