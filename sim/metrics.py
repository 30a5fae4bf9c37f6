"""The agents' own numbers, combined over the nodes and over each node's restarts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

from swarmrig.api.agent import Combining
from swarmrig.api.rules import COUNT_SUFFIX

_EXTREMES = {"min": min, "max": max}


class Metrics:
    """Takes each decision's `metrics`, and gives the summary's."""

    def __init__(self, combining: Mapping[str, Combining]) -> None:
        self._combining = combining
        self._extremes = {name: _EXTREMES[how] for name, how in combining.items() if how in _EXTREMES}
        self._latest = defaultdict[int, dict[str, float]](dict)
        self._before_restarts = defaultdict[str, float](float)

    def add(self, node: int, values: Mapping[str, float]) -> None:
        own = self._latest[node]
        kept = {
            name: pick(own[name], values[name]) for name, pick in self._extremes.items() if name in own.keys() & values
        }
        own.update(values)
        own.update(kept)

    def restart(self, nodes: Iterable[int]) -> None:
        """A new agent counts from nothing, so what the last one counted is put by."""
        for own in map(self._latest.__getitem__, nodes):
            for name in [name for name in own if self._combining.get(name, "sum") == "sum"]:
                self._before_restarts[name] += own.pop(name)

    def combined(self) -> dict[str, float]:
        by_name = defaultdict[str, list[float]](list, {name: [sum_] for name, sum_ in self._before_restarts.items()})
        for _, own in sorted(self._latest.items()):
            for name, value in own.items():
                by_name[name].append(value)
        figures: dict[str, float] = {}
        for name, values in sorted(by_name.items()):
            if self._combining.get(name) == "mean":
                figures |= {name: fmean(values), name + COUNT_SUFFIX: float(len(values))}
            else:
                figures[name] = self._extremes[name](values) if name in self._extremes else sum(values)
        return figures
