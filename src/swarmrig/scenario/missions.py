"""From a scenario's `mission` to its rules, with their settings checked."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from difflib import get_close_matches
from types import CodeType
from typing import Any, get_type_hints

from pydantic import ConfigDict, create_model

from swarmrig.api.guard import Guard, patience_for
from swarmrig.api.mission import Mission
from swarmrig.api.registry import MISSIONS
from swarmrig.api.rules import MissionRules
from swarmrig.api.rules_guard import GuardedRules
from swarmrig.api.user_code import class_name
from swarmrig.errors import BadInput
from swarmrig.files.table import Table
from swarmrig.files.toml_reading import validated
from swarmrig.navigation.grid import State
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.spelling import respelt
from swarmrig.streams import stream


class _PlainSettings(Table):
    model_config = ConfigDict(allow_inf_nan=False)


class MissionClass:
    """A scenario's mission, loaded. That runs the user's file, if it names one."""

    def __init__(self, scenario: Scenario) -> None:
        key, self._scenario = scenario.mission_key, scenario
        reference = MISSIONS[key].rules if key in MISSIONS else key
        self._guard = Guard(f"the mission {class_name(key)}", patience_for(reference, scenario.step_timeout_s))
        self.kind = self._guard.load(reference, MissionRules)
        _refuse_misspelt_names(self.kind)
        table, name = self._guard.call(0, _table_of, self.kind.Settings), scenario.mission_name
        self.settings = validated(table, respelt(scenario.mission_tables.get(name, {}), table), lambda _: "", name)

    def adapted(self) -> Scenario:
        """The scenario with the keys that its mission sets. It is the same object if there are none."""
        scenario, kind = self._scenario, self.kind
        if kind.scenario_keys is MissionRules.scenario_keys:
            return scenario
        data: dict[str, Any] = scenario.to_plain() | {"mission": scenario.mission_key}
        given, source = deepcopy(data), scenario.source
        if not (keys := self._guard.call(0, lambda: dict(kind.scenario_keys(self.settings, given)), may_refuse=True)):
            return scenario
        for key, value in keys.items():
            table, _, name = key.rpartition(".")
            data |= {table: {**data.get(table, {}), name: value}} if table else {name: value}
        scenario = validated(Scenario, data, lambda _: f"as the mission {scenario.mission_name} sets it")
        scenario._source = source
        return scenario

    def build(self, mission: Mission, starts: Mapping[str, State]) -> GuardedRules:
        rng = stream(self._scenario.seed, "mission")
        rules = self._guard.call(0, self.kind, self.settings, mission, starts, rng, may_refuse=True)
        rules.tick_s = self._scenario.tick_s
        self._guard.call(0, rules.prepare, may_refuse=True)
        return GuardedRules(self._guard, rules)


def _table_of(settings: type) -> type[Table]:
    """A mission gives a plain class, so that its file can go to a board, which has no pydantic."""
    if issubclass(settings, Table):
        return settings
    if settings is object:
        return Table
    defaults = {key: value for key, value in vars(settings).items() if not key.startswith("_")}
    hints = {key: type(value) for key, value in defaults.items() if isinstance(value, int | float | str)}
    hints |= get_type_hints(settings, include_extras=True)
    keys: dict[str, Any] = {key: (hint, getattr(settings, key, ...)) for key, hint in hints.items()}
    return create_model(settings.__name__, __base__=_PlainSettings, **keys)


def _refuse_misspelt_names(kind: type[MissionRules]) -> None:
    """Every name has a default, so a slip would pass unseen. One that the class itself uses is a helper."""
    ours = next(base for base in kind.__mro__ if base.__module__.startswith("swarmrig."))
    own = [vars(base) for base in kind.__mro__ if base not in ours.__mro__]
    members = {name: value for each in own for name, value in each.items()}
    unwritten = {name.lower(): name for name in vars(MissionRules) if name not in members and name[0] != "_"}
    used = {name for each in own for value in each.values() for name in _names_in(value)}
    for name in sorted(members.keys() - used - set(dir(ours))):
        if name[0] != "_" and (meant := get_close_matches(name.lower(), unwritten, 1, 0.8)):
            raise BadInput(
                f"{kind.__name__}.{name} would never be used; did you mean {unwritten[meant[0]]}? "
                "If not, begin its name with _"
            )


def _names_in(member: object) -> Iterator[str]:
    """The attributes and globals that a method or a property refers to."""
    if isinstance(member, CodeType):
        yield from member.co_names
        inner: Iterable[object] = member.co_consts
    else:
        inner = [found for key in ("__code__", "__wrapped__", "fget", "func") if (found := getattr(member, key, None))]
    for each in inner:
        yield from _names_in(each)
