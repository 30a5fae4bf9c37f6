"""What `--require` says, such as `completion >= 95% and p90(ticks) <= 80`, and whether runs meet it."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from swarmrig.errors import BadInput, suggest
from swarmrig.study.results import COMPLETION, Results
from swarmrig.study.sources import mentions
from swarmrig.study.statistics import Floats
from swarmrig.study.trial import Row, Trial

_RELATIONS: dict[str, Callable[[Any, float], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_NAMED_PERCENTILES = {"min": 0, "median": 50, "max": 100}
_COUNTS = re.compile(r"areas_(visited|reported)|vehicles_lost.*|frames_.*|dropped_.*|collisions|duplicate_visits")
_CLAUSE = re.compile(
    r"(?:(?P<summary>mean|median|min|max|p\d\d?)\s*\((?P<inner>[^()]+)\)|(?P<bare>[^<>=!()]+))\s*"
    r"(?P<relation>[<>=!]=|[<>=])\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<percent>%?)"
)


class Clause(NamedTuple):
    """One condition of a requirement, such as `p90(ticks) <= 80`."""

    text: str
    summary: str
    name: str
    relation: str
    bound: float

    def holds(self, value: Any) -> Any:
        return _RELATIONS[self.relation](value, self.bound) & np.isfinite(value)

    @property
    def share_of_runs(self) -> float | None:
        """How many of all runs it asks to be good, if it is a condition of that kind."""
        if self.name == COMPLETION:
            return self.bound if self.relation in (">=", ">", "==") else None
        if self.percentile is None:
            return None
        return 1 - self.percentile / 100 if self.relation.startswith(">") else self.percentile / 100

    @property
    def percentile(self) -> int | None:
        return None if self.summary == "mean" else int(_NAMED_PERCENTILES.get(self.summary, self.summary[1:]))

    def check_is_share(self, most: float) -> None:
        """`areas_visited >= 95%` would ask for 0.95 areas, and always hold."""
        if self.text.endswith("%") and most > 1:
            raise BadInput(
                f'--require "{self.text}": {self.name} is no share from 0 to 1, so write a number of its own kind, '
                "without %"
            )

    def is_broken_by(self, row: Row) -> bool:
        """For a single run. One that lacks the figure breaks nothing."""
        return isinstance(value := row.get(self.name), int | float) and not self.holds(value)


class Requirement:
    """Conditions that must all hold."""

    def __init__(self, texts: str | Iterable[str]) -> None:
        texts = [texts] if isinstance(texts, str) else texts
        self.clauses = [_clause(part.strip()) for text in texts for part in re.split(r"\sand\s|&&", text)]

    def __str__(self) -> str:
        return " and ".join(clause.text for clause in self.clauses)

    @property
    def figures(self) -> list[str]:
        return list(dict.fromkeys(clause.name for clause in self.clauses if clause.name != COMPLETION))

    def check_names(self, known: Collection[str]) -> None:
        for name in self.figures:
            if name not in known:
                raise BadInput(
                    f"--require: no run has a figure {name}; {suggest(name, dict.fromkeys([COMPLETION, *known]))}"
                )

    def check_shares(self, figures: Mapping[str, Any]) -> None:
        """Given one run's figures, or arrays of many."""
        for clause in self.clauses:
            if isinstance(values := figures.get(clause.name), int | float | np.ndarray):
                clause.check_is_share(np.nanmax(values, initial=0))

    def check_early(self, known: Collection[str], trial: Trial) -> None:
        """After a first run. The user's code may give a figure only later, so a name that is found in it passes."""
        unseen = [name for name in self.figures if name not in known]
        self.check_names([*known, *(name for name in unseen if mentions(trial, name.removeprefix("metrics.")))])

    def holds(self, results: Results, picks: Any) -> Any:
        """For each setting, and each row of `picks`, which are places in the list of seeds."""
        verdicts = [clause.holds(self.measure(clause, results, picks)) for clause in self.clauses]
        return np.all(verdicts, axis=0)

    def measure(self, clause: Clause, results: Results, picks: Any) -> Floats:
        """An incomplete run counts as the worst there could be, unless a clause on completion says how many may be."""
        if clause.name == COMPLETION:
            return results.complete[:, picks].mean(axis=-1)
        values = results.values(clause.name)
        if all(other.name != COMPLETION for other in self.clauses):
            worst = -np.inf if clause.relation.startswith(">") else np.inf
            values = np.where(np.isnan(values) & ~results.complete, worst, values)
        values = np.sort(values[:, picks], axis=-1)  # NaN goes last
        counts = (~np.isnan(values)).sum(axis=-1)
        if clause.percentile is None:
            return np.nansum(values, axis=-1) / np.where(counts, counts, np.nan)
        rank = np.ceil(counts * clause.percentile / 100)
        return np.take_along_axis(values, np.maximum(rank - 1, 0).astype(int)[..., None], axis=-1)[..., 0]


def _clause(text: str) -> Clause:
    if not (match := _CLAUSE.fullmatch(text)):
        raise BadInput(
            f'--require "{text}": write it like "completion >= 95%", "cost <= 150" or "p90(ticks) < 80", '
            'and join several with "and"'
        )
    name = (match["inner"] or match["bare"]).strip()
    name = COMPLETION if name in ("complete", "completion_rate", "completion rate") else name
    bound = float(match["number"]) / (100 if match["percent"] else 1)
    if name == COMPLETION and match["summary"] not in (None, "mean"):
        raise BadInput(f'--require "{text}": completion is one share of all runs, and has no {match["summary"]}')
    if name == COMPLETION and not 0 <= bound <= 1:
        raise BadInput(f'--require "{text}": completion is a share from 0 to 1; write 0.95 or 95%')
    relation = {"=": "=="}.get(match["relation"], match["relation"])
    clause = Clause(text, match["summary"] or "mean", name, relation, bound)
    if _COUNTS.fullmatch(name):
        clause.check_is_share(np.inf)
    return clause
