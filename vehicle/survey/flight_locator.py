"""Where a vehicle on a real airframe really is, when its position fix may have drifted."""

import math

from swarmrig.api.agent import Observation
from swarmrig.navigation.grid import Cell, State
from swarmrig.vehicle.survey.locator import Locator

_SURELY_OVER_CELLS = 0.3
_PATIENCE_SPANS = 1  # of the grid's width plus height


class FlightLocator(Locator):
    """Takes a jump of the fix from its own velocity, and is sure of its place again over any area."""

    def correct(self, observation: Observation) -> Observation:
        """The observation with the likeliest true cell and position. The areas that it passed go on the chart."""
        (x, y), last, self._last = observation.cell, self._last, observation
        mission = self._briefing.mission
        for cell in observation.passed:
            self._chart.visit(cell)
        if not self._briefing.fix_can_drift:
            return super().correct(observation)
        is_on_pad = observation.tick == 1 or self._has_run_out_to_pad(last, observation)
        known = self._briefing.home if is_on_pad else observation.on_area and observation.passed[-1]
        if known:
            self._errors = [(x - known[0], y - known[1])]
        elif last is None or observation.tick > last.tick + 1:  # anything may have happened meanwhile
            likeliest, self._errors = self._errors[:1], []
            self._strike_out(observation)
            self._errors = list(dict.fromkeys(likeliest + self._errors))
            self._doubt_from(observation.tick + _PATIENCE_SPANS * sum(mission.size) * self._briefing.ticks_per_cell)
        elif any(jump := self._jump(last, observation)):
            self._allow_for_jump(jump, may_have_held=False)
            if self._unsure_from < math.inf:
                self._doubt_from(observation.tick)
        if len(self._errors) > 1:
            self._strike_out(observation)
        if len(self._errors) == 1:
            self._unsure_from = math.inf
        if not any(error := self._errors[0]):
            return observation
        (east, north, up), (east_m, north_m) = observation.position_m, self.error_m
        return observation._replace(cell=(x - error[0], y - error[1]), position_m=(east - east_m, north - north_m, up))

    @property
    def error_m(self) -> tuple[float, float]:
        return self._briefing.mission.position_m(self._errors[0] if self._errors else (0, 0))[:2]

    def _doubt_from(self, tick: float) -> None:
        """Only a vehicle that must get home has to be sure."""
        if self._briefing.mission.return_home and self._chart.area_count:
            self._unsure_from = tick

    def _has_run_out_to_pad(self, last: Observation | None, now: Observation) -> bool:
        """An aeroplane stops only by landing, which it does at home. Its run on the ground is no jump."""
        frame = self._briefing.airframe
        return bool(frame and frame.has_wings and last and any(last.velocity_mps) and not any(now.velocity_mps))

    def _jump(self, last: Observation, now: Observation) -> Cell:
        """Beyond what its acceleration could explain."""
        frame, tick_s, cell_m = self._briefing.airframe, self._briefing.tick_s, self._briefing.mission.cell_m
        assert frame
        east, north = (
            now.position_m[axis]
            - last.position_m[axis]
            - (now.velocity_mps[axis] + last.velocity_mps[axis]) * tick_s / 2
            for axis in (0, 1)
        )
        if max(abs(east), abs(north)) <= frame.accel_mps2 * tick_s * tick_s / 4:
            return 0, 0
        return round(east / cell_m), round(north / cell_m)

    def _fits(self, observation: Observation, error: Cell) -> bool:
        cell, mission = (observation.cell[0] - error[0], observation.cell[1] - error[1]), self._briefing.mission
        off_m = math.dist(observation.position_m[:2], mission.position_m(observation.cell)[:2])
        if off_m < _SURELY_OVER_CELLS * mission.cell_m and not observation.on_area and self._chart.number(cell) >= 0:
            return False
        safe = self._chart.navigator.airspace.safe_moves(State(cell, observation.heading), self._briefing.motion)
        return safe == observation.safe_moves
