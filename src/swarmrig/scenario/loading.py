"""From a path, a built-in name or a dict, with overrides, to a checked `Scenario`."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from swarmrig import configs
from swarmrig.api.registry import STRATEGIES
from swarmrig.api.user_code import file_of
from swarmrig.errors import BadInput, blaming, suggest
from swarmrig.files.toml_reading import read_toml, validated
from swarmrig.scenario.fault_table import FaultTable, parse_short_form
from swarmrig.scenario.migration import unchecked_params
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.spelling import is_none, respelt

ScenarioSource = Scenario | Mapping[str, Any] | str | Path

_BUILT_IN = Path(configs.__file__).parent / "scenarios"
_GROUP_KEY = re.compile(r"^fleet\.groups(\.\d+)?\.")
_WEIGHTS_KEY = re.compile(r"params(\.[^.]+)?\.weights")
_CODE_KEY = re.compile(r"strategy|ground\.agent|mission|radio\.model|watchers(\.\d+)?")
_SITE_FILES = (
    *(".plan", ".waypoints", ".mavlink", ".txt", ".poly", ".fen", ".csv", ".tsv", ".kml", ".kmz", ".gpx", ".zip"),
    *(".geojson", ".json", ".geojsonl", ".geojsons", ".ndjson", ".shp", ".gpkg", ".fgb"),
)


def built_in_scenarios() -> dict[str, Path]:
    paths = sorted(_BUILT_IN.rglob("*.toml"))
    return {path.relative_to(_BUILT_IN).with_suffix("").as_posix(): path for path in paths}


def load_scenario(
    source: ScenarioSource = "standard", overrides: Mapping[str, Any] | None = None, faults: Iterable[str] = ()
) -> Scenario:
    """`overrides` maps dotted keys to values, and `faults` adds short forms.

    A path inside a file counts from that file's folder, and any other from the working directory.
    """
    overrides = {lowered_key(key): value for key, value in (overrides or {}).items()}
    label, data = _read(source, overrides)
    unchecked = source.unchecked_params if isinstance(source, Scenario) else unchecked_params(data)
    for key, value in overrides.items():
        data = _with(data, key, anchored(value, key, Path()))
    if short_forms := [_short_form(text) for text in faults]:
        listed = data.get("faults", ())
        data["faults"] = [*listed, *short_forms] if isinstance(listed, list | tuple) else listed

    def blame(key: str) -> str:
        overridden = (given for given in overrides if f"{given}.".startswith(key.partition("[")[0] + "."))
        return next((f"{label} with --set {given}" for given in overridden if key), label)

    scenario = validated(Scenario, _respelt(data, label) if overrides else data, blame)
    scenario._source = label
    scenario._unchecked_params = unchecked - {key.split(".")[1] for key in overrides if key.startswith("params.")}
    return scenario


def lowered_key(key: str) -> str:
    """A dotted key as the tables spell it. Those of `params` are the user's own."""
    ours = re.match(r"(?i)(fleet\.groups\.\d+\.)?params\.|.*", key)
    end = ours.end() if ours else 0
    return key[:end].lower() + key[end:]


def _read(source: ScenarioSource, overrides: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    if isinstance(source, Scenario):
        return source.source, source.to_plain()
    if isinstance(source, Mapping):
        return "the scenario", anchored(_respelt(source, "the scenario"), "", Path())
    path = Path(source)
    if not path.is_file():
        built_in = built_in_scenarios()
        if str(source) in built_in:
            path = built_in[str(source)]
        elif not path.exists():
            raise BadInput(f"{source} is neither a file nor a built-in scenario; {suggest(str(source), built_in)}")
    if path.suffix.lower() in _SITE_FILES and ".toml" not in path.suffixes:
        return str(source), _imported(path, overrides)
    return str(source), anchored(_respelt(read_toml(path), str(source)), "", path.parent)


def _respelt(data: Mapping[str, Any], label: str) -> dict[str, Any]:
    with blaming(label):
        return respelt(data, Scenario)


def _imported(path: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The scenario that `swarmrig import` would write. The overrides that shape its grid are heeded in making it."""
    from swarmrig.geo.importing import import_site  # shapely and pyproj are slow to import

    imported = import_site([path], overrides=overrides)
    logging.getLogger("swarmrig").warning("\n".join(imported.report))
    return imported.tables


def _short_form(text: str) -> FaultTable:
    return validated(FaultTable, parse_short_form(text), lambda _: f"--fault {text}")


def _with(table: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy with the dotted key set. A number in the key picks an item of a list, from 1: `faults.1.at`."""

    def put(inside: Any, parts: list[str]) -> Any:
        if not parts:
            return value
        name, *rest = parts
        if isinstance(inside, Mapping) and not rest and _unsets_parameter(key, value):
            return {other: item for other, item in inside.items() if other != name}
        if isinstance(inside, Mapping):
            return {**inside, name: put(inside.get(name, {}), rest)}
        if isinstance(inside, list | tuple) and name.isdecimal() and 1 <= int(name) <= len(inside):
            return [put(item, rest) if number == int(name) else item for number, item in enumerate(inside, 1)]
        raise BadInput(f"--set {key}: what comes before .{name} is no table, nor a list with such an item")

    return put(table, key.split("."))


def _unsets_parameter(key: str, value: Any) -> bool:
    """To a user's own agent, the word `none` may mean something."""
    first, *rest = _GROUP_KEY.sub("", key).split(".")
    is_ours = (len(rest) == 2 and rest[0] in STRATEGIES) or bool(_WEIGHTS_KEY.fullmatch(".".join([first, *rest])))
    return first == "params" and is_ours and is_none(value)


def anchored(value: Any, key: str, folder: Path) -> Any:
    """The value with the paths in it made absolute, so that it means the same in any process and folder."""
    key = _GROUP_KEY.sub("", key)  # a group's keys mean what they do at the top
    if isinstance(value, Mapping) and not (key.startswith("params.") and key.count(".") > 1):
        return {name: anchored(item, f"{key}.{name}".removeprefix("."), folder) for name, item in value.items()}
    if key in ("include", "world.terrain", "watchers", "fleet.groups") and isinstance(value, list | tuple):
        return [anchored(item, key, folder) for item in value]
    if not isinstance(value, str | Path) or is_none(value):
        return value
    text = str(value)
    if _CODE_KEY.fullmatch(key) and (file := file_of(text)):
        return f"{_absolute(str(file), folder)}:{text.rpartition(':')[2]}"
    path = _absolute(text, folder)
    if key in ("airframe", "fleet.airframe") and path.suffix:
        return str(path)
    if key in ("world.map", "world.terrain", "include", "radio.delivery_table", "radio.loss_trace"):
        return str(path)
    # Params are free, so one is a path only if it plainly names a file of weights.
    if _WEIGHTS_KEY.fullmatch(key) and path.suffix in (".json", ".toml") and os.path.isfile(path):  # noqa: PTH113
        return str(path)
    if key.partition(".")[0] not in Scenario.model_fields and path.suffix and os.path.isfile(path):  # noqa: PTH113
        return str(path)  # a file that a mission's own table names
    return text


def _absolute(text: str, folder: Path) -> Path:
    return (folder / os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path's own raises for an unknown user)
