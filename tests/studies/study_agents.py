"""Agents for the tests of studies. Their behaviour is set through `[params]`."""

import ctypes
import os
import time
from pathlib import Path

from swarmrig import Agent, BadInput, Decision


class Seeker(Agent):
    """Flies to every area by itself."""

    def __init__(self, briefing):
        super().__init__(briefing)
        self.open = set(briefing.mission.areas)

    def step(self, observation, inbox):
        self.open.discard(observation.cell)
        navigator = self.briefing.navigator
        return Decision(navigator.next_move(observation, navigator.nearest(observation, self.open)))


class Breaking(Seeker):
    def step(self, observation, inbox):
        how = self.briefing.params["how"] if observation.tick == 2 and self.briefing.name == "uav2" else "not"
        if how == "raise":
            raise ValueError("=1+1 <script>window.broken = true</script>")
        if how == "exit":
            os._exit(7)
        if how == "segfault":
            ctypes.string_at(0)
        if how == "hang in C":
            Path(self.briefing.params.get("mark", os.devnull)).write_text("hanging")
            sum(range(10**15))
        while how == "hang":
            pass
        return super().step(observation, inbox)


class Gated(Seeker):
    """In one world out of a few, it waits for as long as the file named by `params.gate` is there."""

    def __init__(self, briefing):
        super().__init__(briefing)
        while briefing.name == "uav1" and briefing.home[0] == 0 and Path(briefing.params["gate"]).exists():
            time.sleep(0.02)


class Reporting(Seeker):
    def step(self, observation, inbox):
        metrics = dict.fromkeys(self.briefing.params.get("names", ["value"]), self.briefing.params["x"])
        return Decision(super().step(observation, inbox).move, metrics=metrics)


class Patchy(Seeker):
    """Stays put, or dies, in the world with `params.areas` up to `params.x` = 0.4, and in all above 0.95."""

    def step(self, observation, inbox):
        x, is_first = self.briefing.params["x"], self.briefing.mission.areas == self.briefing.params["areas"]
        if x <= 0.95 and not (x <= 0.4 and is_first):
            return super().step(observation, inbox)
        if self.briefing.params.get("dies"):
            os._exit(7)
        return Decision()


class Threshold(Seeker):
    """Works only while `params.x` is in one of the spans listed, and reports `x` with some noise."""

    def __init__(self, briefing):
        super().__init__(briefing)
        low, high = briefing.params.get("refuses", (-1, -1))
        if low <= briefing.params["x"] <= high:
            raise BadInput("x is out of bounds")

    def step(self, observation, inbox):
        x = self.briefing.params["x"]
        works = any(low <= x <= high for low, high in self.briefing.params["works"])
        move = super().step(observation, inbox).move if works else None
        return Decision(move, metrics={"noisy": x + self.briefing.rng.gauss(0, 0.1)})
