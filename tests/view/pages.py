"""Opening the page in a browser, and using it."""

from contextlib import contextmanager

from playwright.sync_api import expect

import swarmrig
from swarmrig.cli.export import command as export

PATIENCE_MS = 60_000
WIDE = {"width": 1366, "height": 768}

# Keeps the words of the map's latest drawing, each with its left and right edge.
_NOTE_LABELS = """{
  const canvas = CanvasRenderingContext2D.prototype, { clearRect, fillText } = canvas;
  canvas.clearRect = function (...box) {
    if (this.canvas.id === "map") window.labels = {};
    clearRect.apply(this, box);
  };
  canvas.fillText = function (words, x, y) {
    if (this.canvas.id === "map") labels[words] = [x, x + this.measureText(words).width];
    fillText.call(this, words, x, y);
  };
}"""


@contextmanager
def visiting(browser, expected=()):
    """Gives a function that opens a page. It fails if a page logs an error, or asks for anything from elsewhere."""
    context, problems = browser.new_context(viewport=WIDE), []
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(_NOTE_LABELS)

    def open_page(url):
        own = ("data:", url.partition("#")[0])
        if url.startswith("file:"):
            context.set_offline(True)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.goto(url)
        return page

    yield open_page
    context.close()
    assert [problem for problem in problems if not any(words in problem for words in expected)] == []


def exported(open_page, folder, *scenario, **options):
    """Flies a scenario, and opens the page that it exports."""
    swarmrig.run(*scenario, out=folder / "run", **options)
    export(folder / "run", out=folder / "run.html")
    page = open_page((folder / "run.html").as_uri())
    expect(page.locator("#status")).not_to_have_text("Loading")
    return page


def row(page, name):
    return page.get_by_role("option", name=name).first


def settle(page):
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")


def map_pixels(page):
    settle(page)
    return page.evaluate("document.getElementById('map').toDataURL()")


def labels(page):
    settle(page)
    return page.evaluate("labels")


def tick_of(page):
    settle(page)
    return int(page.locator("#clock b").text_content().split()[1].replace(",", ""))


def step_to(page, tick):
    page.get_by_label("Step forward").click()
    expect(page.locator("#clock b")).to_have_text(f"Tick {tick}")


def seek(page, tick):
    page.locator("#scrub").fill(str(tick))
    expect(page.locator("#clock b")).to_have_text(f"Tick {tick}")


def pixel_of(page, x, y, cells):
    """Where a cell is in the window, while the whole of a square map with no margin is shown."""
    box = page.locator("#map").bounding_box()
    scale, middle = (min(box["width"], box["height"]) - 16) / cells, (cells - 1) / 2
    return box["x"] + box["width"] / 2 + (x - middle) * scale, box["y"] + box["height"] / 2 - (y - middle) * scale
