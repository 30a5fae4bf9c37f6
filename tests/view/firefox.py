"""Just enough WebDriver BiDi to use the page in a stock Firefox, which Playwright cannot drive."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager

from flying import need
from websockets.sync.client import connect

from view.pages import PATIENCE_MS


class Firefox:
    """One tab. `errors` has what its pages have logged or thrown."""

    def __init__(self, socket):
        self._socket, self.errors = socket, []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, script):
        answer = self._call("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"]

    def wait_for(self, selector, words):
        deadline, script = time.monotonic() + PATIENCE_MS / 1000, f"document.querySelector({selector!r})?.textContent"
        while words not in (
            found := self.evaluate(f"new Promise(requestAnimationFrame).then(() => {script} ?? '')")["value"]
        ):
            assert time.monotonic() < deadline, (found, self.errors)

    def click(self, selector):
        found = self.evaluate(f"(e => (e.scrollIntoView(), e))(document.querySelector({selector!r}))")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": found}}
        self._perform("pointer", [move, *({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))])

    def press(self, key):
        self._perform("key", [{"type": f"key{way}", "value": key} for way in ("Down", "Up")])

    def _perform(self, kind, actions):
        self._call("input.performActions", context=self._tab, actions=[{"type": kind, "id": kind, "actions": actions}])

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(PATIENCE_MS / 1000)))["type"] == "event":
            self.errors += [answer["params"]["text"]] * (answer["params"]["level"] == "error")
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def firefox(profile):
    path = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox is not installed")
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", proxy=None) as socket:
                yield (tab := Firefox(socket))
            assert tab.errors == []
        finally:
            process.terminate()
