"""Claim areas, pass on teammates' claims, and let a claim lapse when its owner falls silent. This agent has a flaw:

swarmrig hunt examples/flawed/old_message.toml
"""

from talker import Talker

from swarmrig import Decision

LAPSE_TICKS = 10


class Relayer(Talker):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.open, self.goal = set(briefing.mission.areas), None
        self.claims = {}  # by teammate: its area, and the tick of that news

    def step(self, observation, inbox):
        me, now = self.briefing.name, observation.tick
        for _, (still_open, claims) in self.read(inbox):
            self.open.intersection_update(still_open)
            for name, (goal, tick) in claims.items():
                if name != me and tick > self.claims.get(name, (None, 0))[1]:
                    self.claims[name] = goal, now
        self.claims = {name: claim for name, claim in self.claims.items() if now - claim[1] <= LAPSE_TICKS}
        if observation.on_area and observation.cell == self.goal:
            self.open.discard(self.goal)
        if self.goal not in self.open:
            self.goal = self.navigator.nearest(observation, self.open - {goal for goal, _ in self.claims.values()})
        message = self.say(sorted(self.open), self.claims | {me: (self.goal, now)})
        return Decision(self.towards(observation, self.goal), message)
