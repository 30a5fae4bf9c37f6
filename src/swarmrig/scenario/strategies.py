"""What a strategy's class says of itself: its ground station, and the parameters that it reads."""

import sys
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard, get_args

from swarmrig.api.agent import Agent, Combining
from swarmrig.api.guard import Guard, patience_for
from swarmrig.api.registry import SILENT, STRATEGIES
from swarmrig.api.user_code import class_name, file_of, is_built_in, is_reference, reference_to
from swarmrig.errors import AgentFailure, BadInput, suggest
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import group_strategies, own_tables


class Declaration(NamedTuple):
    """A strategy's ground station and parameters."""

    station: str = SILENT
    parameters: frozenset[str] | None = None
    """None if it has not said, and so may read any."""
    has_built_in_weights: bool = False
    """Whether it takes `weights` as the built-in learners do: a file by `swarmrig train`."""
    combining: Mapping[str, Combining] = {}

    def reads(self, name: str) -> bool:
        return self.parameters is None or name in self.parameters


def declarations(scenario: Scenario, vehicle: type[Agent] | None = None) -> dict[str, Declaration]:
    """By strategy, for those that fly. It runs users' files. `vehicle` stands in for the scenario's own strategy."""
    given = {scenario.strategy: vehicle}
    names = dict.fromkeys(group_strategies(scenario))
    return {name: declaration(name, scenario.step_timeout_s, given.get(name)) for name in names}


def declaration(strategy: str, step_timeout_s: float = 0.0, kind: type[Agent] | None = None) -> Declaration:
    reference = STRATEGIES.get(strategy, strategy)
    if kind is None and strategy in STRATEGIES:
        kind = Guard(strategy).load(reference, Agent)
    # The node that flies it will tell of a failure. What the file prints must not pass for a command's output.
    with suppress(AgentFailure, BadInput), redirect_stdout(sys.stderr):
        kind = kind or Guard(strategy, patience_for(reference, step_timeout_s)).load(reference, Agent)
    if kind is None:
        return Declaration()
    learns = any("weights" in (base.parameters or ()) for base in kind.__mro__ if _is_ours(base))
    return Declaration(_station(kind, file_of(reference)), _parameters(kind), learns, _combining(kind))


def own_stations(
    scenario: Scenario, flying: Mapping[str, Declaration], declared: Callable[..., Declaration] = declaration
) -> list[Declaration]:
    """Of the ground stations that the user wrote."""
    stations = [scenario.ground.agent] if scenario.ground.agent else [each.station for each in flying.values()]
    return [declared(each, scenario.step_timeout_s) for each in stations if not is_built_in(each)]


def combining_of(agents: Iterable[Declaration]) -> dict[str, Combining]:
    agreed: dict[str, Combining] = {}
    for name, how in (pair for each in agents for pair in each.combining.items()):
        if agreed.setdefault(name, how) != how:
            raise BadInput(f"one agent combines the metric {name} by {agreed[name]}, and another by {how}; rename one")
    return agreed


def _combining(kind: type[Agent]) -> dict[str, Combining]:
    given = [vars(base).get("combine_metrics") for base in reversed(kind.__mro__)]
    combining = {str(name): how for each in given if isinstance(each, Mapping) for name, how in each.items()}
    for name, how in combining.items():
        if how not in get_args(Combining):
            hint = suggest(str(how), get_args(Combining))
            raise BadInput(f"{kind.__name__}.combine_metrics has {how!r:.40} for {name}; {hint}")
    return combining


def _is_ours(kind: type) -> TypeGuard[type[Agent]]:
    return issubclass(kind, Agent) and kind.__module__.startswith("swarmrig.")


def _station(kind: type[Agent], strategy_file: Path | None) -> str:
    station: Any = kind.station
    if not isinstance(station, type) and ":" not in str(station if isinstance(station, str) else ""):
        return SILENT  # None, or an attribute of the same name that is the agent's own business
    if isinstance(station, type) and issubclass(station, Agent):
        file = _file_of_class(station)
        is_beside = strategy_file and file.parent == strategy_file.parent
        return f"{file}:{station.__name__}" if is_beside else reference_to(station)
    if not (isinstance(station, str) and is_reference(station)):
        raise BadInput(f'{kind.__name__}.station is {station!r:.60}; accepted: an Agent class, or "file.py:Class"')
    if not file_of(station):
        return station
    author = next(base for base in kind.__mro__ if "station" in vars(base))
    return str(_file_of_class(author).absolute().parent / station)


def _file_of_class(kind: type) -> Path:
    return Path(getattr(sys.modules.get(kind.__module__), "__file__", "notebook"))


def _parameters(kind: type[Agent]) -> frozenset[str] | None:
    """A subclass adds to its parents' names. One of the user's that lists none has made no promise."""
    lists = [vars(base).get("parameters") for base in kind.__mro__]
    if not (_is_names(lists[0]) or _is_ours(kind)):
        return None
    return frozenset(name for names in lists if names and _is_names(names) for name in names)


def _is_names(value: object) -> bool:
    return isinstance(value, tuple | list | set | frozenset) and all(isinstance(name, str) for name in value)


class ParameterReaders:
    """Who reads which of a scenario's `[params]`."""

    def __init__(
        self, scenario: Scenario, flying: Mapping[str, Declaration], declared: Callable[..., Declaration] = declaration
    ) -> None:
        """`declared` may be `declaration` with a cache, as that runs a user's file each time."""
        self._scenario = scenario
        self._flying = {class_name(name): each for name, each in flying.items()}
        self._others = own_stations(scenario, flying, declared) + [Declaration()] * bool(scenario.radio.own_model)
        self._common = [*flying.values(), *self._others, *[Declaration()] * bool(scenario.watchers)]

    def reads(self, key: str) -> bool:
        """Whether anything in this scenario may read a key, given without `params.` in front."""
        first, _, rest = key.partition(".")
        if first in self._flying:
            return not rest or any(each.reads(rest.partition(".")[0]) for each in (self._flying[first], *self._others))
        return first not in STRATEGIES and any(each.reads(first) for each in self._common)

    def unread(self) -> list[str]:
        """The common keys that nothing reads. A table under a class's name is for when that class flies."""
        params, tables = self._scenario.params, own_tables(self._scenario)
        return [
            key
            for key, value in params.items()
            if not (key in tables or (isinstance(value, dict) and key[:1].isupper()))
            and not any(each.reads(key) for each in self._common)
        ]

    def check(self, excused: Container[str] = ()) -> None:
        scenario = self._scenario
        for key in (key for key in self.unread() if key not in excused and key not in scenario.unchecked_params):
            tables = STRATEGIES if isinstance(scenario.params[key], dict) else ()
            raise _refusal(f"params.{key}", " or ".join(self._flying), self._common, tables)
        for name, table in own_tables(scenario).items():
            if name not in scenario.unchecked_params:
                self._check_table(f"params.{name}", table, name)
        for place, (group, name) in enumerate(zip(scenario.fleet.groups, group_strategies(scenario), strict=False), 1):
            self._check_table(f"fleet.groups[{place}].params", group.params, class_name(name))

    def _check_table(self, place: str, table: Mapping[str, Any], strategy: str) -> None:
        readers = [self._flying.get(strategy) or declaration(strategy), *self._others]
        for key in table:
            if not any(each.reads(key) for each in readers):
                raise _refusal(f"{place}.{key}", strategy, readers)


def _refusal(key: str, strategy: str, readers: Iterable[Declaration], tables: Iterable[str] = ()) -> BadInput:
    name = key.rpartition(".")[2]
    names = [*sorted({own for each in readers for own in each.parameters or ()}), *tables]
    hint = suggest(name, names) if names else "it has none"
    if not hint.endswith("?") and key == f"params.{name}":
        hint += f". If it is for another strategy, name that one: params.STRATEGY.{name}"
    return BadInput(f"{key} is no parameter of {strategy}; {hint}")
