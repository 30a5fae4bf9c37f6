"""The browser view of a large run, and what a browser costs a live one.

Chromium opens a recording of 200 vehicles over 2,000 ticks on 256 x 256 cells of hills. The slider is then moved once
in every frame, and the browser draws at most 60 frames a second. A live run never waits for its browser, but on a small
machine the two share the processor.
"""

import json
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

import numpy as np
from _markdown import table
from playwright.sync_api import sync_playwright

import swarmrig
from swarmrig import Agent, Decision, Packet

LARGE = {
    "strategy": f"{Path(__file__).resolve()}:Patrol",
    "max_ticks": 2000,
    "fleet.vehicles": 200,
    "world.size": [256, 256],
    "world.areas": 400,
    "world.no_fly": 3000,
    "radio.range_m": 500,
}
NORTH, EAST = np.indices((100, 100))
HILLS = {"spacing_m": 55, "corner_m": [-100, -100], "heights_m": (20 * np.sin(EAST / 7) * np.cos(NORTH / 9)).tolist()}
FRAMES, LIVE_TICKS = 300, 600

# Moves the slider once in every frame, there and back over a share of the run, and gives the time between frames.
SCRUB = """async ([frames, share]) => {
  const slider = document.getElementById("scrub"), gaps = [];
  let before = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < frames; frame++) {
    slider.value = Math.round(slider.max * (0.5 + share * (0.5 - Math.abs(1 - (2 * frame) / frames))));
    slider.dispatchEvent(new Event("input"));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  return gaps;
}"""


class Patrol(Agent):
    """Wanders, sends a beacon in every tick, and reports a belief as large as a survey strategy's."""

    def __init__(self, briefing):
        super().__init__(briefing)
        self.open, self.peers = list(briefing.mission.areas), {}

    def step(self, observation, inbox):
        for sender, (x, y) in inbox:
            self.peers[sender] = (x, y, observation.tick - 1)
        if observation.on_area and observation.cell in self.open:
            self.open.remove(observation.cell)
        moves = observation.safe_moves
        straight_on = observation.heading in moves and self.briefing.rng.random() < 0.85
        move = observation.heading if straight_on else self.briefing.rng.choice(moves)
        return Decision(move, [Packet(bytes(min(max(part, 0), 255) for part in observation.cell))])

    def belief(self):
        first = self.briefing.mission.node_number[self.briefing.name]
        return {"open_areas": self.open, "peers": self.peers, "route": self.open[first : first + 2]}

    def describe(self, payload):
        return f"beacon from {tuple(payload)}"


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "swarmrig", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line.split()[-1] for line in process.stdout if "http://" in line)
        finally:
            process.terminate()


def new_page(browser, url):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(url)
    return page


def scrubbing(browser, folder):
    with serving("view", folder, "--trust-code") as (_, url):
        began, page = time.perf_counter(), new_page(browser, url)
        page.locator("#clock b").wait_for()
        first_s = time.perf_counter() - began
        page.locator("#status:not(:text('Loading'))").wait_for(timeout=600_000)
        print(
            f"The first picture comes after {first_s:.1f} s, and every tick after {time.perf_counter() - began:.1f} s."
        )
        rows = []
        for selection in ("nothing selected", "a vehicle selected"):
            rows.append(scrub(page, f"{selection}, end to end", share=1))
            rows.append(scrub(page, f"{selection}, tick by tick", share=0.05))
            page.keyboard.press("ArrowDown")
        table(["scrubbing", "frames a second", "95% of frames within, ms", "the page's work a frame, ms"], rows)
        page.close()


def scrub(page, case, share):
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    gaps = page.evaluate(SCRUB, [FRAMES, share])
    metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    work_ms = 1000 * metrics["TaskDuration"] / FRAMES
    return case, f"{1000 * FRAMES / sum(gaps):.0f}", f"{quantiles(gaps, n=20)[-1]:.1f}", f"{work_ms:.1f}"


def live_run(browser, folder, case):
    settings = [f"--set={key}={value}" for key, value in (LARGE | {"max_ticks": LIVE_TICKS}).items()]
    page = new_page(browser, "about:blank")
    with serving("run", "--view", "--mode", "inproc", "--out", folder, *settings) as (process, url):
        if case != "no browser":
            page.goto(url, wait_until="commit")
        process.communicate()
        page.close()
    summary = json.loads((folder / "summary.json").read_text())
    return case, f"{summary['loop_seconds']:.1f}", f"`{summary['digest'][:8]}`"


def main():
    if not (chromium := shutil.which("chromium")):
        print("There are no figures, since Chromium is not installed.")
        return
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        scrubbing(
            browser, swarmrig.run("standard", LARGE | {"world.terrain": HILLS}, out=Path(scratch, "large")).folder
        )
        cases = "no browser", "a browser"
        rows = (live_run(browser, Path(scratch, case), case) for case in cases)
        table([f"{LIVE_TICKS} unpaced live ticks with", "seconds", "digest"], rows)


if __name__ == "__main__":
    main()
