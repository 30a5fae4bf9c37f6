"""Notes which of their `params` a run's agents and watchers read, so that a study can tell which are misspelt."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, Self

from swarmrig.api.briefing import Briefing
from swarmrig.api.mission import GROUND
from swarmrig.scenario.setup import Setup


class _Watched(dict[str, Any]):
    """Any use but the looking up of one key counts as reading them all."""

    def __init__(self, params: Mapping[str, Any], read: set[str]) -> None:
        super().__init__(params)
        self._read = read

    def __getitem__(self, key: str) -> Any:
        self._read.add(key)
        return super().__getitem__(key)

    def __contains__(self, key: Any) -> bool:
        self._read.add(key)
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self._read.add(key)
        return super().get(key, default)

    def __iter__(self) -> Iterator[str]:
        self._read.update(super().__iter__())
        return super().__iter__()

    def __getattribute__(self, name: str) -> Any:
        if name in ("keys", "values", "items", "copy"):
            iter(self)
        return super().__getattribute__(name)


@dataclass(frozen=True)
class WatchedSetup(Setup):
    """A setup whose briefings note what is read of their `params`."""

    given: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, setup: Setup) -> Self:
        """A watcher reads the parameters from the scenario itself, so that is watched too."""
        read, scenario = set[str](), setup.scenario
        params = {key: _Watched(each, read) if type(each) is dict else each for key, each in scenario.params.items()}
        if scenario.watchers:
            scenario = scenario.model_copy(update={"params": _Watched(params, read)})
        watched = cls(scenario, setup.profile, read=read)
        watched.briefing(GROUND)  # the first briefing copies them for all, which is no reading
        read.clear()
        return watched

    def briefing(self, node: str, born: int = 0) -> Briefing:
        briefing = super().briefing(node, born)
        if node != self.mission.nodes[-1]:  # the ground station's also hold what the rig tells it
            self.given.update(briefing.params)
        return replace(briefing, params=MappingProxyType(_Watched(briefing.params, self.read)))
