import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from flying import need

import swarmrig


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


@pytest.fixture
def serving():
    """Starts a command that prints an address, and returns the process and that address."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "swarmrig", *map(str, arguments)]
        started.append(
            process := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        line = process.stdout.readline()
        assert "http://127.0.0.1:" in line, line + process.stdout.read()
        return process, line.split()[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    path = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if it logs an error, or asks for anything from elsewhere."""
    context, problems = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(60_000)

    def open_page(url):
        own = ("data:", url.partition("#")[0])
        context.set_offline(url.startswith("file:"))
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.goto(url)
        return page

    yield open_page
    context.close()
    assert problems == []
