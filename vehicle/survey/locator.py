"""Where a vehicle really is, when its position fix may have drifted.

A vehicle knows its own moves, so a fix that jumps is suspect. The locator keeps the errors that the fix might have,
the likeliest first, and strikes out each that the legal moves or the area sensor contradict. A visit goes on the chart
only once no error that is left would make it a visit to another area.
"""

import math

from swarmrig.api.agent import Observation
from swarmrig.api.briefing import Briefing
from swarmrig.messaging.chart import Chart
from swarmrig.navigation.grid import Cell, Heading, State, after

_USUAL_ERROR_CELLS = 8
"""What a restarted vehicle allows for at first. It looks further only when none of that fits."""
_LARGEST_ERROR_CELLS = 64
_PATIENCE_SPANS = 3  # of the grid's width plus height
_NONE: Cell = (0, 0)


class Locator:
    """Works out a vehicle's true cell from a fix that may have drifted."""

    def __init__(self, briefing: Briefing, chart: Chart) -> None:
        self._briefing, self._chart = briefing, chart
        self._errors: list[Cell] = []
        self._radius = _USUAL_ERROR_CELLS
        self._last: Observation | None = None
        self._move: Heading | None = None
        self._doubted: list[Cell] = []
        """The fixes at which an area was sensed that could be either of two."""
        self._unsure_from = math.inf

    @property
    def needs_landmark(self) -> bool:
        """Whether, since a restart, it has had cause to doubt its fix and has seen no area that would settle it.

        The cause is a jump, which may be the end of a drift as well as the start, or a mission that goes on and on.
        """
        return self._last is not None and self._last.tick >= self._unsure_from

    def doubted(self) -> list[Cell]:
        """The areas that it has probably visited. A visit to any other will settle it."""
        return [_less(fix, self._errors[0]) for fix in self._doubted]

    def moved(self, move: Heading | None) -> None:
        self._move = move

    def correct(self, observation: Observation) -> Observation:
        """The observation with the likeliest true cell. What it senses is marked on the chart."""
        if not self._briefing.fix_can_drift:
            if observation.on_area:
                self._chart.visit(observation.cell)
            return observation
        last, self._last, fix = self._last, observation, observation.cell
        if last is None:
            self._errors = [_less(fix, self._briefing.home)] if observation.tick == 1 else _within(self._radius)
            if observation.tick > 1 and self._briefing.mission.return_home and self._chart.area_count:
                self._unsure_from = observation.tick + _PATIENCE_SPANS * sum(self._briefing.mission.size)
        elif fix != (expected := after(last.cell, self._move) if self._move else last.cell):
            self._allow_for_jump(_less(fix, expected), may_have_held=fix == last.cell)
            if self._unsure_from < math.inf:
                self._unsure_from = observation.tick
        self._strike_out(observation)
        if observation.on_area and fix not in self._doubted:
            self._doubted.append(fix)
        if self._doubted:
            self._settle()
        if len(self._errors) == 1:
            self._unsure_from = math.inf
        return observation if self._errors[0] == _NONE else observation._replace(cell=_less(fix, self._errors[0]))

    def _allow_for_jump(self, jump: Cell, may_have_held: bool) -> None:
        """Either the error has changed, or the move was not flown as asked, as when it came too late."""
        drifted = [(x + jump[0], y + jump[1]) for x, y in self._errors]
        ended = [_NONE] if _NONE in drifted else []  # a jump that undoes an earlier one is no coincidence
        others = self._errors + drifted if may_have_held else drifted + self._errors
        self._errors = list(dict.fromkeys(ended + others))
        self._doubted.clear()

    def _strike_out(self, observation: Observation) -> None:
        self._errors = [error for error in self._errors if self._fits(observation, error)]
        if not self._errors:
            self._radius = min(2 * self._radius, _LARGEST_ERROR_CELLS)
            self._errors = [error for error in _within(self._radius) if self._fits(observation, error)] or [_NONE]
            self._doubted.clear()

    def _fits(self, observation: Observation, error: Cell) -> bool:
        cell, chart = _less(observation.cell, error), self._chart
        if not observation.on_area and chart.number(cell) >= 0:
            return False
        legal = chart.navigator.airspace.legal_moves(State(cell, observation.heading), self._briefing.motion)
        return legal == observation.legal_moves

    def _settle(self) -> None:
        likeliest, *others = self._errors
        number = self._chart.number
        for fix in self._doubted:
            if others and number(_less(fix, likeliest)) >= 0:
                others = [error for error in others if number(_less(fix, error)) >= 0]
        self._errors = [likeliest, *others]
        if not others:
            for cell in self.doubted():
                self._chart.visit(cell)
            self._doubted.clear()


def _less(cell: Cell, error: Cell) -> Cell:
    return cell[0] - error[0], cell[1] - error[1]


def _within(radius: int) -> list[Cell]:
    span = range(-radius, radius + 1)
    return sorted(((x, y) for x in span for y in span), key=lambda error: error[0] ** 2 + error[1] ** 2)
