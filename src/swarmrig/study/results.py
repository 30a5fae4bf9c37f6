"""A study's figures as arrays, with a row for each setting and a column for each seed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from swarmrig.core.errors import BadInput, suggest
from swarmrig.study.design import Design
from swarmrig.study.statistics import Comparison, Estimate, Floats, friedman, mean_of, share_of
from swarmrig.study.trial import Row, brief

COMPLETION = "completion"
PROGRESS = ("areas_visited", "areas_reported")
"""An incomplete run cannot flatter these, so they are taken over all runs."""
OUTCOMES = ("", "complete", "timeout", "lost", "error", "interrupted")

_ERRORS_KEPT = 8


class Results:
    def __init__(self, design: Design, runs: Iterable[tuple[int, int, Row]]) -> None:
        self.design = design
        shape = len(design.settings), len(design.seeds)
        self.outcomes = np.zeros(shape, np.int8)
        """Places in `OUTCOMES`: 0 for a run not flown yet."""
        self.errors: dict[str, tuple[int, int, str]] = {}
        """The first few that differ: each one's setting, seed and whole text."""
        figures = defaultdict[str, Floats](lambda: np.full(shape, np.nan))
        for number, seed, row in runs:
            place = number, seed - design.seeds[0]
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
        """Cost means something only where there are areas to visit."""
        return "cost" if np.nansum(self.figures.get("areas_total", 0)) else "ticks"

    def values(self, name: str) -> Floats:
        """NaN for a run that does not count towards a mean of this figure."""
        values = self.figures.get(name, np.full(self.outcomes.shape, np.nan))
        return values if name in PROGRESS else np.where(self.complete, values, np.nan)

    def estimates(self, name: str) -> list[Estimate]:
        """One for each setting."""
        if name == COMPLETION:
            return list(map(share_of, self.complete.sum(axis=1).tolist(), self.flown.sum(axis=1).tolist()))
        return list(map(mean_of, self.values(name)))

    def compare(self, numbers: Sequence[int], name: str) -> Comparison | None:
        """The paired test of these settings, over the seeds that all have flown. `-name` takes higher as better."""
        figure = name.removeprefix("-")
        if self.figures and figure not in self.figures:
            raise BadInput(f"--rank-by {figure}: no run has such a figure; {suggest(figure, self.figures)}")
        values = self.values(figure) * (-1 if name.startswith("-") else 1)
        scores = np.where(self.complete, np.nan_to_num(values, nan=np.finfo(float).max), np.inf)[list(numbers)]
        paired = self.flown[list(numbers)].all(axis=0)
        return friedman(scores[:, paired]) if len(numbers) > 1 and paired.any() else None

    def groups(self, apart_from: Sequence[str]) -> dict[str, list[int]]:
        """The settings that differ only in these keys, under a name made of the other keys' values."""
        groups = defaultdict[str, list[int]](list)
        for number, setting in enumerate(self.design.settings):
            shared = (f"{key} = {label}" for key, label in setting.labels.items() if key not in apart_from)
            groups[", ".join(shared)].append(number)
        return dict(groups)
