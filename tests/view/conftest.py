import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from flying import need
from playwright.sync_api import expect, sync_playwright

import swarmrig
from view.pages import PATIENCE_MS, visiting


@pytest.fixture(scope="session")
def talker():
    return f"{Path(__file__).with_name('talker.py')}:Talker"


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, talker):
    """Forty ticks. uav1 starts on an area, and uav2 is dead from tick 10 to tick 30."""
    folder = tmp_path_factory.mktemp("recorded")
    scenario = {
        "strategy": talker,
        "max_ticks": 40,
        "world": {"areas": [[12, 12], [29, 29], [0, 29]]},
        "fleet": {"vehicles": [[12, 12, "N"], [14, 12, "E"], [16, 16, "S"]], "motion": "rotor"},
    }
    swarmrig.run(
        scenario, faults=["kill:uav2@10-30", "degrade@20-25,loss=1,range_m=400", "mute:uav3@33-36"], out=folder
    )
    return folder


@pytest.fixture(scope="module")
def serving():
    """Starts a command that prints an address, and returns the process and that address."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "swarmrig", *map(str, arguments)]
        started.append(
            process := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        said = ""
        while "http://127.0.0.1:" not in said:
            said += process.stdout.readline() or pytest.fail(f"it ended with no address: {said}")
        return process, said.split()[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture(scope="module")
def browser():
    path = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    with visiting(browser) as open_page:
        yield open_page
