"""Report each visit to the ground station until it is acknowledged. This agent has a flaw:

swarmrig hunt examples/flawed/one_ack.toml
"""

from talker import Talker

from swarmrig import Decision


class Reporter(Talker):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.areas, self.visited, self.acknowledged = set(briefing.mission.areas), set(), set()

    def step(self, observation, inbox):
        for sender, message in self.read(inbox):
            if sender == "ground":
                new_areas, received = message
                self.areas.update(new_areas)
                self.acknowledged |= set(received)
        if observation.on_area:
            self.visited.add(observation.cell)
        goal = self.navigator.nearest(observation, self.areas - self.visited - self.acknowledged)
        if goal is None:  # go where the ground station can hear
            x, y = self.briefing.mission.ground
            goal = self.navigator.nearest(observation, [(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)])
        return Decision(self.towards(observation, goal), self.say(*sorted(self.visited - self.acknowledged)))


class Station(Talker):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.new_areas, self.received = [], set()

    def step(self, observation, inbox):
        self.new_areas += [notice.cell for notice in observation.notices if notice.kind == "new_area"]
        news = sorted({cell for _, cells in self.read(inbox) for cell in cells} - self.received)
        self.received.update(news)
        return Decision(send=self.say(self.new_areas, sorted(self.received)), reported=news)
