"""Claim the nearest area that nobody has claimed, so that no two vehicles fly to the same one. This agent has a flaw:

swarmrig hunt examples/flawed/dead_teammate.toml
"""

from talker import Talker

from swarmrig import Decision


class Claimer(Talker):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.open, self.goal = set(briefing.mission.areas), None
        self.claims = {}  # by teammate: its area, and the tick of that news

    def step(self, observation, inbox):
        for sender, (still_open, goal) in self.read(inbox):
            self.open.intersection_update(still_open)
            self.claims[sender] = goal, observation.tick
        if observation.on_area and observation.cell == self.goal:
            self.open.discard(self.goal)
        claims = {name: goal for name, (goal, _tick) in self.claims.items()}
        outranked = any(goal == self.goal and name < self.briefing.name for name, goal in claims.items())
        if outranked or self.goal not in self.open:
            self.goal = self.navigator.nearest(observation, self.open.difference(claims.values()))
        return Decision(self.towards(observation, self.goal), self.say(sorted(self.open), self.goal))
