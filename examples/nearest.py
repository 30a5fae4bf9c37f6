"""Fly to the nearest area that nobody is known to have visited, and tell the others of each visit.

swarmrig run --set strategy=examples/nearest.py:Nearest
"""

from swarmrig import Agent, Decision, Packet


class Nearest(Agent):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.open = set(briefing.mission.areas)

    def step(self, observation, inbox):
        self.open -= {tuple(frame.payload) for frame in inbox}
        news = []
        if observation.on_area:
            self.open.discard(observation.cell)
            news.append(Packet(bytes(observation.cell)))  # a byte each, so for grids of up to 256
        navigator = self.briefing.navigator
        goal = navigator.nearest(observation, self.open)
        return Decision(move=navigator.next_move(observation, goal), send=news)
