"""Missions, link models and watchers of a user's own, good and bad."""

import os
import time
from pathlib import Path

import numpy as np

from swarmrig import Agent, Decision, LinkModel, MissionRules, Packet, Shape, Watcher

if trace := os.environ.get("OWN_CODE_TRACE"):
    Path(trace).touch()


class Hidden(MissionRules):
    """A vehicle within `sight` cells of the target senses it, and must report it."""

    class Settings:
        password: str = "swordfish"
        sight: int = 40

    def prepare(self):
        self.target = self.rng.randrange(10**6, 10**7)

    def brief_all(self):
        return {"sight": self.settings.sight}

    def brief(self, node):
        return {"is_scout": True} if node == "uav2" else {}

    def start(self):
        self.found_in = None

    def sense(self):
        return {"uav2": {"target": [self.target]}} if self.world.tick == 3 else {}

    def hear(self, node, decision):
        if decision.report == (self.target,):
            self.found_in = self.world.tick
            self.world.note("found", node, words="the target is found")

    def outcome(self):
        return "complete" if self.found_in else "failed" if self.world.tick == 9 else None

    def figures(self):
        return {"found_in": self.found_in, "target": self.target}

    def shapes(self):
        return [Shape("circle", [(100, 100)], radius_m=50), Shape("polygon", [(0, 0), (90, 0), (0, 90)], "alert")]


class Snoop(Agent):
    """Writes down all that it is briefed with, and reports what it senses."""

    def __init__(self, briefing):
        super().__init__(briefing)
        if folder := briefing.params.get("folder"):
            Path(folder, briefing.name).write_text(f"{briefing.to_plain()} {vars(briefing)} {vars(briefing.mission)}")

    def step(self, observation, inbox):
        may_report = self.briefing.task.get("is_scout") and observation.sensed
        return Decision(send=[Packet(b"here")], report=observation.sensed["target"] if may_report else None)


def misbehave(how, tick):
    if tick == 4 and how == "raise":
        raise KeyError("on purpose")
    while tick == 4 and how == "hang":
        time.sleep(0.05)


class Faulty(MissionRules):
    class Settings:
        how: str

    def update(self):
        misbehave(self.settings.how, self.world.tick)


class Stillborn(MissionRules):
    def start(self):
        raise KeyError("on purpose")


class Eastward(LinkModel):
    """Frames travel east or not at all, and then half get through."""

    def delivery(self, senders_m, receivers_m, tick):
        misbehave(self.params.get("model"), tick)
        assert np.hypot(*(senders_m - receivers_m)[:, :2].T).max() <= self.params.get("farthest_m", np.inf)
        return np.where(receivers_m[:, 0] > senders_m[:, 0], self.params.get("share", 0.5), 0.0)


class Spread(Watcher):
    def start(self, setup):
        self.how, self.widest_m = setup.scenario.params.get("watcher"), 0.0

    def watch(self, record):
        misbehave(self.how, record.tick)
        self.widest_m = max(self.widest_m, np.ptp(record.positions_m()[:-1, 0]))

    def figures(self):
        return {"ticks" if self.how == "clash" else "widest_m": self.widest_m}
