"""A study's figures as arrays, with a row for each setting and a column for each seed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from swarmrig.errors import BadInput, suggest
from swarmrig.study.design import Design
from swarmrig.study.statistics import Comparison, Estimate, Floats, friedman, mean_of, share_of
from swarmrig.study.trial import METRICS, Row, brief

COMPLETION = "completion"
OUTCOMES = ("", "complete", "timeout", "lost", "failed", "error", "interrupted")

_ERRORS_KEPT = 8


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
        figures = defaultdict[str, Floats](lambda: np.full(shape, np.nan))
        for number, seed, row in runs:
            place = number, seed - design.seeds[0]
            self.metrics.update(row.get(METRICS, ()))
            self.outcomes[place] = OUTCOMES.index(row["outcome"])
            for name, value in row.items():
                if isinstance(value, int | float):
                    figures[name][place] = value
            if "error" in row and len(self.errors) < _ERRORS_KEPT:
                self.errors.setdefault(brief(row["error"]).partition(": ")[2], (number, seed, row["error"]))
        self.figures = dict(figures)
        self.flown = self.outcomes > 0
        self.complete = self.outcomes == OUTCOMES.index("complete")

    def count(self, outcome: str) -> int:
        return int((self.outcomes == OUTCOMES.index(outcome)).sum())

    @property
    def main_figure(self) -> str:
        """What settings are ranked by. Cost means something only where there are areas to visit."""
        usual = "cost" if np.nansum(self.figures.get("areas_total", 0)) else "ticks"
        return (self.design.rank_by or usual).removeprefix("-")

    def check_name(self, name: str, option: str) -> None:
        if name not in self.figures and self.complete.any():
            hint = suggest(name, self.figures)
            raise BadInput(f"{option} {name}: no run has such a figure; {hint} (the runs are kept for another try)")

    @staticmethod
    def counts_every_run(name: str) -> bool:
        """True of the figures that mean as much in a run that did not finish."""
        return name in (COMPLETION, "areas_visited", "areas_reported", "collisions")

    def values(self, name: str) -> Floats:
        """NaN for a run that does not count towards a mean of this figure."""
        values = self.figures.get(name, np.full(self.outcomes.shape, np.nan))
        counted = self.flown if self.counts_every_run(name) else self.complete
        if name == "collisions":  # an agent that crashes at once has had no time to collide
            counted = counted & (self.outcomes != OUTCOMES.index("error"))
        return np.where(counted, values, np.nan)

    def estimates(self, name: str) -> list[Estimate]:
        """One for each setting."""
        if name == COMPLETION:
            return list(map(share_of, self.complete.sum(axis=1).tolist(), self.flown.sum(axis=1).tolist()))
        return list(map(mean_of, self.values(name)))

    @cached_property
    def scores(self) -> Floats:
        """What runs are ranked by: lower is better, and an incomplete run is below every complete one."""
        name = self.main_figure
        self.check_name(name, "--rank-by")
        values = self.values(name) * (-1 if (self.design.rank_by or "").startswith("-") else 1)
        return np.where(self.complete, np.nan_to_num(values, nan=np.finfo(float).max), np.inf)

    def compare(self, numbers: Sequence[int]) -> Comparison | None:
        """The paired test of these settings, over the seeds that all of them have flown."""
        paired = self.flown[list(numbers)].all(axis=0)
        return friedman(self.scores[list(numbers)][:, paired]) if len(numbers) > 1 and paired.any() else None

    def groups(self, apart_from: Sequence[str]) -> dict[str, list[int]]:
        """The settings that differ only in these keys, under a name made of the other keys' values."""
        groups = defaultdict[str, list[int]](list)
        for number, setting in enumerate(self.design.settings):
            shared = (f"{key} = {label}" for key, label in setting.labels.items() if key not in apart_from)
            groups[", ".join(shared)].append(number)
        return dict(groups)
