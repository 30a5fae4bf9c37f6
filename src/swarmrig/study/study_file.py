"""A sweep written down as a TOML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from swarmrig import configs
from swarmrig.errors import BadInput
from swarmrig.files.table import Table, Whole
from swarmrig.files.toml_reading import read_toml, validated
from swarmrig.scenario.loading import ScenarioSource, anchored
from swarmrig.study.design import FirstSeed, SeedCount

STUDY_FILE_FORMAT = 1

_BUILT_IN = Path(configs.__file__).parent / "studies"


class StudyFile(Table):
    """The keys of a study file."""

    format: Whole = STUDY_FILE_FORMAT
    scenario: str = Field(
        default="standard", min_length=1, description="a scenario file, or the name of a built-in one"
    )
    seeds: SeedCount | None = None
    first_seed: FirstSeed = 1
    compare: str | None = Field(default=None, description="one of the varied keys")
    rank_by: str | None = Field(default=None, description="a column, such as cost")
    show: tuple[str, ...] = Field(default=(), description="a list of columns")
    set: dict[str, Any] = Field(default_factory=dict, description="a table of scenario keys")
    vary: dict[str, Any] = Field(default_factory=dict, description="a table of scenario keys, each with a list")
    cases: dict[str, dict[str, Any]] = Field(default_factory=dict, description="tables written [cases.NAME]")

    @field_validator("format")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != STUDY_FILE_FORMAT:
            raise ValueError(f"this Swarmrig reads studies of format {STUDY_FILE_FORMAT}, not {version}; upgrade it")
        return version


def read_study(source: ScenarioSource) -> tuple[StudyFile, Path] | None:
    """The study with dotted keys, and the folder that its paths count from. None if this is a scenario."""
    if not isinstance(source, str | Path):
        return None
    built_in = {path.stem: path for path in _BUILT_IN.glob("*.toml")}
    path = Path(source) if Path(source).is_file() else built_in.get(str(source))
    try:
        data = read_toml(path) if path else {}
    except BadInput:  # it may be a mission file; if not, reading it as a scenario says the same
        return None
    if path is None or not data.keys() & StudyFile.model_fields.keys() - {"format"}:
        return None
    study, folder = validated(StudyFile, data, lambda _: str(source)), path.parent
    beside = folder / study.scenario
    changes = {
        "scenario": str(beside) if beside.is_file() or beside.suffix else study.scenario,
        "set": {key: anchored(value, key, folder) for key, value in _dotted(study.set).items()},
        "vary": _dotted(study.vary),
        "cases": {name: _dotted(keys) for name, keys in study.cases.items()},
    }
    return study.model_copy(update=changes), folder


def _dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `radio.loss = 0.3` as a table inside a table."""
    keys: dict[str, Any] = {}
    for name, value in table.items():
        inner = {f".{key}": item for key, item in _dotted(value).items()} if isinstance(value, Mapping) else {"": value}
        keys |= {name + key: item for key, item in inner.items()}
    return keys
