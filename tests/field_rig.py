"""A fleet of stand-ins and their boards' safety logic, with every byte carried by hand and no clock."""

import math
import time
from collections import deque
from itertools import combinations
from types import SimpleNamespace

from swarmrig import Decision, load_scenario
from swarmrig.sim.field import FieldFlight, FieldOptions
from swarmrig.sim.rehearsal import Rehearsal, free_listen
from swarmrig.vehicle.autopilot.autopilot_thread import AutopilotThread
from swarmrig.vehicle.autopilot.commander import Phase
from swarmrig.vehicle.autopilot.simulator import Simulator
from swarmrig.vehicle.autopilot.stand_in import StandIn

STEP_S = 0.2


def begin(folder, homes, overrides=(), **options):
    world = {"origin": [47, 8], "size": [10, 10], "margin": 0, "areas": [[2, 6], [2, 8]], "no_fly": [[7, 7]]}
    fleet = {"vehicles": [[*home, "N"] for home in homes], "motion": "rotor"}
    scenario = {"strategy": "greedy", "world": world, "fleet": fleet, "site": {"altitude_m": 20}}
    options = FieldOptions(**{"uploads_fence": True} | options)
    return FieldFlight.begin(load_scenario(scenario, dict(overrides)), options, free_listen(), folder)


class Craft:
    def __init__(self, flight, number, firmware="ardupilot", parameters=(), **settings):
        self.name, self.now, self.goal, self.is_cleared, self.may_hand_over = f"uav{number + 1}", 0, None, True, True
        self.config, self._down = flight.field_config(self.name), deque()
        settings = Rehearsal(flight, [firmware], dict(parameters)).settings(number)._replace(**settings)
        self.vehicle = StandIn(settings, self._down.append)
        self.board = AutopilotThread(self.config, SimpleNamespace(write=self.vehicle.hear))
        self.commander, self.preflight = self.board.commander, self.board.preflight
        self.vehicle.may_take_off = lambda: not self.preflight.findings
        self.vehicle.may_hand_over = lambda: self.may_hand_over
        self.pad = self.config.aircraft.pads_m[number]

    @property
    def position(self):
        east, north, up = self.vehicle.position
        return east + self.pad[0], north + self.pad[1], up

    def is_over(self, cell):
        return math.dist(self.position[:2], (20 * cell[0], 20 * cell[1])) < 3

    def step(self, number):
        self.now = number * STEP_S
        self.vehicle.advance(self.now, 1e9 + self.now)
        self.vehicle._steps += 3  # its streams are timed for shorter steps
        while self._down:
            self.board.reader.feed(self._down.popleft(), self.now)
        self.board.steer(self.now)
        self.drive(number)

    def drive(self, number):
        """What the board's main loop does, for an agent that flies to `goal`."""
        self.commander.objection = None if self.is_cleared and not self.preflight.findings else "not cleared"
        self.commander.traffic.listen(self.now)
        if number % 5 == 0 and self.commander.phase == Phase.FLYING:
            self.commander.follow(Decision(self.config.briefing.navigator.next_move(self.commander.state, self.goal)))


class RealCraft(Craft):
    """The same with ArduPilot's simulator, on the wall clock. `stack` ends it."""

    def __init__(self, stack, flight, number, program, parameters=(), **settings):
        self.name, self.goal, self.is_cleared, self.may_hand_over = f"uav{number + 1}", None, True, True
        self.config, self.now, self._is_first = flight.field_config(self.name), 0, number == 0
        self.pad, self._truth = self.config.aircraft.pads_m[number], None
        self.vehicle = Simulator(Rehearsal(flight, program, dict(parameters)).settings(number)._replace(**settings))
        self.vehicle.may_take_off = lambda: False
        self.board = stack.enter_context(AutopilotThread(self.config, stack.enter_context(self.vehicle).port))
        self.commander, self.preflight = self.board.commander, self.board.preflight
        self.vehicle.may_take_off = lambda: not self.preflight.findings
        self.vehicle.may_hand_over = lambda: self.may_hand_over
        self.vehicle.on_truth = lambda point: setattr(self, "_truth", point)

    @property
    def position(self):
        if not self._truth:
            return *self.pad, 0
        return *(self.config.earth.to_cells(self._truth.place) * 20).tolist(), self._truth.altitude_m

    def step(self, number):
        time.sleep(STEP_S / self.config.speed * self._is_first)
        assert not (self.vehicle.failure or self.board.failure)
        self.now = time.monotonic() * self.config.speed
        with self.board.lock:
            self.drive(number)


class Rig:
    def __init__(self, *fleet, hears=True):
        """Without `hears`, no board learns where another aircraft is."""
        self.fleet, self.steps, self.least_m, self._hears, self._sent = fleet, 0, math.inf, hears, []

    def run(self, seconds, until=lambda: False):
        """Returns whether the condition came true. Tracks take 0.4 s to arrive."""
        for _ in range(round(seconds / STEP_S)):
            self.steps += 1
            for craft in self.fleet:
                craft.step(self.steps)
            if self.steps % 2 == 0 and self._hears:
                for sender, track in self._sent:
                    for craft in self.fleet:
                        if craft is not sender and track:
                            craft.commander.traffic.hear(sender.name, track, craft.now)
                self._sent = [(craft, craft.commander.track) for craft in self.fleet]
            gaps = (math.dist(one.position, other.position) for one, other in combinations(self.fleet, 2))
            self.least_m = min([self.least_m, *gaps])
            if until():
                return True
        return False

    def reach(self, phase, seconds=60):
        assert self.run(seconds, lambda: all(craft.commander.phase == phase for craft in self.fleet))
        return self
