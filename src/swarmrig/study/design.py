"""What a sweep is to fly: the study file's keys, and the settings that they multiply out to."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from swarmrig.api.registry import SILENT
from swarmrig.api.user_code import class_name
from swarmrig.api.watchdog import Watchdog
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.files.plain import plain
from swarmrig.files.table import Table, Whole
from swarmrig.files.toml_reading import validated
from swarmrig.scenario.loading import ScenarioSource, anchored, load_scenario, lowered_key
from swarmrig.scenario.preparing import checked_settings
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import ground_agent, group_strategies
from swarmrig.scenario.strategies import Declaration, ParameterReaders, declaration
from swarmrig.study.trial import Trial

CASE = "case"
MAX_SETTINGS = 10_000
MAX_RUNS = 10_000_000

SeedCount = Annotated[Whole, Field(ge=1, le=MAX_RUNS, description=f"a count from 1 to {MAX_RUNS:,}")]
FirstSeed = Annotated[Whole, Field(ge=0, le=2**62, description="a whole number, 0 or more")]


class _Seeds(Table):
    seeds: SeedCount
    first_seed: FirstSeed


def seed_range(seeds: int, first_seed: int) -> range:
    validated(_Seeds, {"seeds": seeds, "first_seed": first_seed}, lambda _: "the study")
    return range(first_seed, first_seed + seeds)


def study_scenario(
    source: ScenarioSource, overrides: Mapping[str, Any] | None = None, faults: Iterable[str] = ()
) -> Scenario:
    if "seed" in map(lowered_key, overrides or ()):
        raise BadInput("--set seed: a study chooses its own seeds; give the first with --first-seed")
    return load_scenario(source, overrides, faults)


class Setting(NamedTuple):
    """One combination of the varied values."""

    labels: dict[str, Any]
    """What stands in its rows, by varied key."""
    overrides: dict[str, Any]
    trial: Trial
    station: str = SILENT
    """The ground station that it flies with."""

    @property
    def name(self) -> str:
        return json.dumps(self.labels, sort_keys=True)

    @property
    def title(self) -> str:
        return title_of(self.labels)


def title_of(labels: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {label}" for key, label in labels.items())


@dataclass(frozen=True)
class Design:
    """A study: its settings, its seeds, and how its results are to be compared."""

    base: Scenario
    settings: Sequence[Setting]
    seeds: range
    compare: str | None = None
    rank_by: str | None = None
    shown: Sequence[str] = ()
    """Figures for the report to chart beside the usual ones."""
    refused: Mapping[str, str] = field(default_factory=dict)
    """By title, the combinations that cannot be flown, each with the reason."""

    def without(self, number: int, reason: str) -> "Design":
        settings = [*self.settings[:number], *self.settings[number + 1 :]]
        return replace(self, settings=settings, refused={**self.refused, self.settings[number].title: reason})

    @property
    def is_grid(self) -> bool:
        """Whether it crosses two keys or more, of which some combinations may be impossible."""
        return len(self.settings) > 1 and (
            bool(self.refused) or sum(len(self.values(key)) > 1 for key in self.keys) > 1
        )

    @cached_property
    def rivals(self) -> str | None:
        """The key whose values the paired tests compare: as asked, else the strategy, else one that is no number."""
        keys = [key for key in self.keys if len(self.values(key)) > 1]
        preferred = sorted(keys, key=lambda key: (key != "strategy", self.is_numeric(key), len(self.values(key))))
        return self.compare or next(iter(preferred), None)

    def values(self, key: str) -> list[Any]:
        return self._values[key]

    @cached_property
    def _values(self) -> dict[str, list[Any]]:
        return {key: list(dict.fromkeys(setting.labels[key] for setting in self.settings)) for key in self.keys}

    def short_label(self, key: str, label: Any) -> str:
        """A class goes by its name alone, unless that is another's too."""
        if key != "strategy" or [class_name(each) for each in self.values(key)].count(class_name(label)) > 1:
            return str(label)
        return class_name(label)

    def is_numeric(self, key: str) -> bool:
        return all(type(value) in (int, float) and value > -math.inf for value in self.values(key))

    @property
    def keys(self) -> list[str]:
        return list(self.settings[0].labels)

    @property
    def runs(self) -> int:
        return len(self.settings) * len(self.seeds)


def design(
    base: Scenario,
    vary: Mapping[str, Iterable[Any]],
    seeds: range,
    cases: Mapping[str, Mapping[str, Any]] | None = None,
    agent: type | None = None,
    folders: Mapping[str, Path] | None = None,
) -> Design:
    """Every case with every combination of `vary`, checked before anything flies.

    `folders` says, by varied key, where its paths count from if not from the working directory.
    """
    vary, cases = _lowered(vary), {name: _lowered(keys) for name, keys in (cases or {}).items()}
    axes = [[({CASE: name}, keys) for name, keys in cases.items()]] if cases else []
    axes += (list(_axis(key, values)) for key, values in vary.items())
    for name, keys in cases.items():
        if clash := keys.keys() & {"seed", *vary}:
            raise BadInput(f"the case {name} sets {min(clash)}, which the study varies")
    count = math.prod(map(len, axes))
    if count > MAX_SETTINGS or count * len(seeds) > MAX_RUNS:
        raise BadInput(
            f"{count:,} settings with {len(seeds):,} seeds are too many; "
            f"the limits are {MAX_SETTINGS:,} settings and {MAX_RUNS:,} runs"
        )
    if agent and "strategy" in vary:
        raise BadInput("agent would not fly, as the study varies strategy; list the class among those values")
    settings, refused = [], {}
    for parts in product(*axes):
        labels = {key: label for part, _ in parts for key, label in part.items()}
        given = {
            key: anchored(value, key, (folders or {}).get(axis, Path()))
            for (axis,), part in parts
            for key, value in part.items()
        }
        overrides = dict(sorted(given.items(), key=lambda item: item[0].count(".")))  # a table, then keys inside it
        try:
            trial = Trial.of(base, ({"strategy": agent} if agent else {}) | overrides)
        except BadInput as error:
            refused[title_of(labels)] = labels, _blaming_vary(str(error), vary)
        else:
            settings.append(Setting(labels, overrides, trial))
    if refused:
        _refuse_wrong_values(settings, list(refused.values()), sum(len(axis) > 1 for axis in axes) > 1)
    with Watchdog():
        settings = _with_their_readers(settings, vary, agent)
    plan = Design(base, settings, seeds, refused={title: reason for title, (_, reason) in refused.items()})
    with suppress(AgentFailure):  # the runs will tell of that
        return replace(plan, rank_by=checked_settings(settings[0].trial.scenario)[1].rank_by)
    return plan


def _refuse_wrong_values(
    settings: Sequence[Setting],
    refused: Sequence[tuple[Mapping[str, Any], str]],
    is_grid: bool,
) -> None:
    """A grid does without its impossible cells. A value that fits in no cell is a mistake, and refuses the study."""
    fitting = {pair for setting in settings for pair in setting.labels.items()}
    for labels, reason in refused:
        if not is_grid or not fitting.issuperset(labels.items()):
            raise BadInput(reason)


def _with_their_readers(settings: Sequence[Setting], vary: Iterable[str], agent: Any) -> list[Setting]:
    """Each setting with its station. A parameter must be read in some setting, and is kept from the others."""
    declared, readers, stations = cache(declaration), [], []
    for setting in settings:
        scenario = setting.trial.scenario
        kind = setting.overrides.get("strategy", agent) if setting.trial.agent else None
        flying: dict[str, Declaration] = {
            name: declared(name, scenario.step_timeout_s, kind if name == scenario.strategy else None)
            for name in group_strategies(scenario)
        }
        readers.append(ParameterReaders(scenario, flying, declared))
        stations.append(ground_agent(scenario, [each.station for each in flying.values()]))
    unread = [set(each.unread()) for each in readers]
    read = {
        key for setting, own in zip(settings, unread, strict=True) for key in setting.trial.scenario.params.keys() - own
    }
    for each in readers:
        each.check(excused=read)
    for key in vary:
        if key.startswith("params.") and not any(each.reads(key.removeprefix("params.")) for each in readers):
            raise BadInput(f"--vary {key}: no strategy that flies in this study reads it")
    return [
        _without(setting, own)._replace(station=station)
        for setting, own, station in zip(settings, unread, stations, strict=True)
    ]


def _without(setting: Setting, unread: Set[str]) -> Setting:
    if not unread:
        return setting
    params = {key: value for key, value in setting.trial.scenario.params.items() if key not in unread}
    overrides = {key: value for key, value in setting.overrides.items() if not key.startswith("params.")}
    return setting._replace(overrides=overrides | {"params": params}, trial=setting.trial.changed(params=params))


def _lowered(keys: Mapping[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in keys.items():
        if lowered_key(key) in lowered:
            raise BadInput(f"the study gives {lowered_key(key)} twice, once as {key}")
        lowered[lowered_key(key)] = value
    return lowered


def _axis(key: str, values: Iterable[Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    if key == "seed":
        raise BadInput("--vary seed: every setting flies the same seeds; choose them with --seeds and --first-seed")
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise BadInput(f"vary: {key} has {values!r:.60}; accepted: a list of values")
    seen: list[Any] = []
    for given in values:
        value = given.tolist() if hasattr(given, "tolist") else given
        if (label := _label(value)) in seen:
            raise BadInput(f"--vary {key} lists {label} twice")
        if len(seen) == MAX_SETTINGS:
            raise BadInput(f"--vary {key} lists more values than the limit of {MAX_SETTINGS:,}")
        seen.append(label)
        yield {key: label}, {key: value}
    if not seen:
        raise BadInput(f"--vary {key} lists no value; write it like radio.loss=0,0.3,0.6")


def _label(value: Any) -> Any:
    if value is None:
        return "none"
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, Path):
        return str(value)
    return value if isinstance(value, str | int | float) else json.dumps(value, default=plain)


def _blaming_vary(message: str, keys: Iterable[str]) -> str:
    for key in keys:
        message = message.replace(f"--set {key}:", f"--vary {key}:")
    return message
