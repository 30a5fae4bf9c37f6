"""A study's figures as arrays, with a row for each setting and a column for each seed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from swarmrig.errors import BadInput, suggest
from swarmrig.study.design import Design, title_of
from swarmrig.study.statistics import Estimate, Floats, mean_of, share_of
from swarmrig.study.trial import LOST_BY, METRICS, PARAMS, Row, brief

COMPLETION = "completion"
OUTCOMES = ("", "complete", "timeout", "lost", "failed", "error", "interrupted")

_ERRORS_KEPT = 8
_MORE_IS_BETTER = (COMPLETION, "areas_visited", "areas_reported", "ground_contact")


class Results:
    """Every run's outcome and figures."""

    def __init__(self, design: Design, runs: Iterable[tuple[int, int, Row]]) -> None:
        self.design = design
        shape = len(design.settings), len(design.seeds)
        self.outcomes = np.zeros(shape, np.int8)
        """Places in `OUTCOMES`: 0 for a run not flown yet."""
        self.errors: dict[str, tuple[int, int, str]] = {}
        """The first few that differ: each one's setting, seed and whole text."""
        self.metrics: set[str] = set()
        """The figures that agents gave."""
        self.digests = np.zeros(shape, np.int64)
        """The start of each run's digest, or 0."""
        self.parameters_read: set[str] = set()
        self._parameters_given: set[str] = set()
        figures = defaultdict[str, Floats](lambda: np.full(shape, np.nan))
        for number, seed, row in runs:
            place = number, seed - design.seeds[0]
            self.metrics.update(row.get(METRICS, ()))
            self.outcomes[place] = OUTCOMES.index(row["outcome"])
            self.digests[place] = int(row.get("digest", "0")[:15], 16)
            self._parameters_given.update(row.get(PARAMS, ()))
            self.parameters_read.update(name for name, is_read in row.get(PARAMS, {}).items() if is_read)
            for name, value in row.items():
                if isinstance(value, int | float):
                    figures[name][place] = value
            if "error" in row and len(self.errors) < _ERRORS_KEPT:
                self.errors.setdefault(brief(row["error"]).partition(": ")[2], (number, seed, row["error"]))
        self.figures = dict(figures)
        self.flown = self.outcomes > 0
        self.complete = self.outcomes == OUTCOMES.index("complete")
        self.figures[COMPLETION] = np.where(self.flown, self.complete, np.nan)
        for name in [name for name in figures if name.startswith(LOST_BY)]:
            self.figures[name] = np.where(np.isnan(figures[name]), 0 * figures["vehicles_lost"], figures[name])

    def count(self, outcome: str) -> int:
        return int((self.outcomes == OUTCOMES.index(outcome)).sum())

    @cached_property
    def main_figure(self) -> str:
        """What settings are ranked by: unless the study or its mission says, the time to finish."""
        tick_lengths = {setting.trial.scenario.tick_s for setting in self.design.settings}
        usual = "seconds" if len(tick_lengths) > 1 and "seconds" in self.figures else "ticks"
        return (self.design.rank_by or usual).removeprefix("-")

    @property
    def more_is_better(self) -> bool:
        return (self.design.rank_by or "").startswith("-") or self.main_figure in _MORE_IS_BETTER

    @cached_property
    def repeats_one_run(self) -> Any:
        """For each setting, whether all of several seeds gave the same run and the same figures."""
        alike = (self.digests == self.digests[:, :1]) & (self.digests != 0)
        for name in self.figures.keys() - {"loop_seconds"}:
            alike &= np.isclose(self.figures[name], self.figures[name][:, :1], rtol=0, atol=0, equal_nan=True)
        return alike.all(axis=1) & (len(self.design.seeds) > 1)

    @property
    def unread_parameters(self) -> list[str]:
        """Those that agents were given and never looked at. A setting that always broke may have been about to."""
        always_broke = (self.outcomes == OUTCOMES.index("error")).all(axis=1).any()
        return [] if always_broke else sorted(self._parameters_given - self.parameters_read)

    def varies(self, name: str) -> bool:
        values = self.values(name)
        return len(np.unique(values[~np.isnan(values)])) > 1

    def check_name(self, name: str, option: str) -> None:
        if name not in self.figures and self.count("error") < self.flown.sum():
            hint = suggest(name, self.figures)
            raise BadInput(f"{option} {name}: no run has such a figure; {hint} (the runs are kept for another try)")

    @staticmethod
    def counts_every_run(name: str) -> bool:
        """True of the figures that mean as much in a run that did not finish."""
        return name in (COMPLETION, "areas_visited", "areas_reported", "collisions") or name.startswith("vehicles_lost")

    def values(self, name: str, settings: int | slice = slice(None)) -> Floats:
        """NaN for a run that does not count towards a mean of this figure."""
        counted = (self.flown if self.counts_every_run(name) else self.complete)[settings]
        if name == "collisions" or name.startswith("vehicles_lost"):  # an agent that crashes has had no time for those
            counted = counted & (self.outcomes[settings] != OUTCOMES.index("error"))
        return np.where(counted, self.figures[name][settings] if name in self.figures else np.nan, np.nan)

    def estimates(self, name: str) -> list[Estimate]:
        """One for each setting."""
        if name == COMPLETION:
            return list(map(share_of, self.complete.sum(axis=1).tolist(), self.flown.sum(axis=1).tolist()))
        return list(map(mean_of, self.values(name)))

    @cached_property
    def ranked_values(self) -> Floats:
        return self.values(self.main_figure)

    @cached_property
    def scores(self) -> Floats:
        """What runs are ranked by, the lower the better. A run that is in no mean of the figure ranks last.

        NaN is a run that cannot be ranked: one not flown, or a complete one that lacks the figure.
        """
        self.check_name(self.main_figure, "--rank-by")
        values = self.ranked_values * (-1 if self.more_is_better else 1)
        return np.where(np.isnan(values) & self.flown & ~self.complete, np.inf, values)

    def groups(self, apart_from: Sequence[str]) -> dict[str, list[int]]:
        """The settings that differ only in these keys, under a name made of the other keys' values."""
        groups = defaultdict[str, list[int]](list)
        for number, setting in enumerate(self.design.settings):
            shared = {key: label for key, label in setting.labels.items() if key not in apart_from}
            groups[title_of(shared)].append(number)
        return dict(groups)
