"""Reynolds's flocking, by radio: each vehicle steers by the positions and velocities that it has lately heard.

swarmrig run examples/flocking.toml
swarmrig run examples/flocking.toml --set radio.loss=1
"""

import struct

import numpy as np

from swarmrig import Agent, Decision, Packet

STATE = struct.Struct("<4f")
SPEED_MPS, SPACING_M, EDGE_M, MEMORY_TICKS = 6.0, 25.0, 100.0, 5


class Flocker(Agent):
    combine_metrics = {"alignment": "mean"}  # noqa: RUF012

    def __init__(self, briefing):
        super().__init__(briefing)
        self.heard = {}
        self.far_corner = np.array(briefing.mission.size) * briefing.mission.cell_m
        self.course = np.array([briefing.rng.uniform(-1, 1), briefing.rng.uniform(-1, 1)])

    def step(self, observation, inbox):
        tick, place, velocity = observation.tick, np.array(observation.position_m[:2]), observation.velocity_mps[:2]
        self.heard |= {sender: (tick, STATE.unpack(payload)) for sender, payload in inbox}
        fresh = [(tick - when + 1, *state) for when, state in self.heard.values() if tick - when < MEMORY_TICKS]
        steer = (np.clip(place, EDGE_M, self.far_corner - EDGE_M) - place) / 20
        alignment = 0.0
        if fresh:
            ages, places, velocities = np.split(np.array(fresh), [1, 3], axis=1)
            offsets = places + velocities * ages * self.briefing.tick_s - place
            gaps = np.linalg.norm(offsets, axis=1, keepdims=True) + 0.1
            steer += offsets.mean(axis=0) / 100  # cohesion
            steer += (velocities.mean(axis=0) - self.course) / 3  # alignment
            steer -= (offsets / gaps * np.maximum(SPACING_M / gaps - 1, 0)).sum(axis=0)  # separation
            alignment = float(np.linalg.norm(velocities.mean(axis=0))) / SPEED_MPS
        self.course = (self.course + steer) * SPEED_MPS / np.linalg.norm(self.course + steer)
        send = [Packet(STATE.pack(*place, *velocity))]
        return Decision(velocity_mps=self.course.round(3), send=send, metrics={"alignment": round(alignment, 3)})
