"""A load test for the radio: wander between nearby waypoints, read the inbox, and broadcast 40 bytes every tick.

swarmrig run --set strategy=examples/beacon.py:Beacon --set fleet.motion=rotor --set world.areas=[] --set max_ticks=50
"""

import struct

from swarmrig import STEPS, Agent, Decision, Packet

HEADING_OF = {step: heading for heading, step in STEPS.items()}
BEACON = struct.Struct("<Iii28x")


class Beacon(Agent):
    def __init__(self, briefing):
        super().__init__(briefing)
        self.goal = briefing.home
        self.heard, self.latest = 0, None

    def step(self, observation, inbox):
        for frame in inbox:
            self.heard += 1
            self.latest = frame.payload
        x, y = observation.cell
        while self.goal == observation.cell:
            width, height = self.briefing.mission.size
            self.goal = self.near(x, width), self.near(y, height)
        goal_x, goal_y = self.goal
        move = HEADING_OF[(goal_x > x) - (goal_x < x), (goal_y > y) - (goal_y < y)]
        return Decision(move, [Packet(self.message(observation))])

    def message(self, observation):
        return BEACON.pack(observation.tick, *observation.cell)

    def near(self, here, side):
        """A coordinate within ten cells, mirrored back in at the edges."""
        there = (here + int(21 * self.briefing.rng.random()) - 10) % (2 * side)
        return there if there < side else 2 * side - 1 - there


class TextBeacon(Beacon):
    """Its 40 bytes are text, which takes longer to make."""

    def message(self, observation):
        east, north, up = observation.position_m
        return f"{self.briefing.name:5.5},{observation.tick:6d},{east:9.2f},{north:9.2f},{up:7.2f}".encode()
