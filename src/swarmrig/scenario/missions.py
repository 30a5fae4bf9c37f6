"""From a scenario's `mission` to its rules, with their settings checked."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, get_type_hints

from pydantic import ConfigDict, create_model

from swarmrig.api.guard import Guard, patience_for
from swarmrig.api.mission import Mission
from swarmrig.api.registry import MISSIONS
from swarmrig.api.rules import MissionRules
from swarmrig.api.rules_guard import GuardedRules
from swarmrig.api.user_code import class_name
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
    hints = get_type_hints(settings, include_extras=True)
    keys: dict[str, Any] = {key: (hint, getattr(settings, key, ...)) for key, hint in hints.items()}
    return create_model(settings.__name__, __base__=_PlainSettings, **keys)
