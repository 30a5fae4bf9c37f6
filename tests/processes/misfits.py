"""Agents that talk, watch or misbehave, for runs of real processes."""

import os
import sys
import time
from pathlib import Path
from zlib import crc32

from swarmrig import Agent, BadInput, Decision, Packet


class Chatter(Agent):
    """Its moves and words follow from all that it has heard and drawn, so any slip in the rig changes the digest."""

    def __init__(self, briefing):
        super().__init__(briefing)
        self.memory, self.heard, self.steps = briefing.rng.getrandbits(32), 0, 0

    def step(self, observation, inbox):
        self.memory = crc32(repr((observation, inbox)).encode(), self.memory)
        self.heard, self.steps = self.heard + len(inbox), self.steps + 1
        moves = observation.safe_moves
        send = [Packet(b"chatter%d" % self.memory), Packet(b"aside", to="uav1")][: 1 + observation.tick % 2]
        heavy = sum(name in sys.modules for name in ("numba", "pydantic", "scipy", "typer", "amqtt"))
        metrics = {"heard": self.heard, f"heavy_{self.briefing.name}": heavy}
        return Decision(moves[self.memory % len(moves)] if moves else None, send, metrics)

    def belief(self):
        return {"note": f"{self.steps} steps", "open_areas": {(1, 2)}, "peers": {"uav1": (1, 2, self.steps // 3)}}


class Misfit(Chatter):
    """uav2 does `params.deed` in tick 3."""

    def __init__(self, briefing):
        super().__init__(briefing)
        if briefing.params["deed"] == "refuse":
            raise BadInput("params.deed: I would rather not")

    def step(self, observation, inbox):
        if (self.briefing.name, observation.tick) == ("uav2", 3):
            getattr(self, self.briefing.params["deed"])()
        return super().step(observation, inbox)

    def stumble(self):
        raise ValueError("a stone in the road")

    def spin(self):
        while True:
            try:  # noqa: SIM105
                time.sleep(60)
            except BaseException:
                pass

    def vanish(self):
        os._exit(0)


class Dawdler(Chatter):
    """Once, uav2 makes the file `params.gate` and does not answer until that has gone."""

    def step(self, observation, inbox):
        gate = Path(self.briefing.params["gate"])
        if (self.briefing.name, self.steps) == ("uav2", 2):
            gate.touch()
            while gate.exists():
                time.sleep(0.01)
        decision = super().step(observation, inbox)
        decision.metrics["answered"] = observation.tick
        if self.briefing.airframe:
            decision.move, decision.velocity_mps = None, (1, 0)
        return decision


class Diarist(Agent):
    """Says one thing, and writes a file that it never closes."""

    def __init__(self, briefing):
        super().__init__(briefing)
        self.diary = open(f"{briefing.params['folder']}/{briefing.name}.txt", "w")  # noqa: SIM115, PTH123

    def step(self, observation, inbox):
        self.diary.write(f"{observation.tick} ")
        return Decision(send=[Packet(b"once", to="uav2")] * ((self.briefing.name, observation.tick) == ("uav1", 2)))
