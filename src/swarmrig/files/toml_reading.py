"""Users' TOML files and tables, read so that each mistake gets one message with its file and key."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from swarmrig.errors import BadInput, suggest
from swarmrig.files.text import read_text

Model = TypeVar("Model", bound=BaseModel)

_SLIPS = {
    r"=\s*-?\d+,\d": "write decimals with a point, as 0.5",
    "[\u2018\u2019\u201c\u201d\u201e]": 'write straight quotes, as "text"',
    r'"[^"]*\\': "write a path with / in place of \\",
    r"=\s*[A-Za-z]": 'put text in quotes, as "text", and write true and false in lower case',
}


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: this is not valid TOML: {error}{_likely_slip(text, str(error))}") from None


def _likely_slip(text: str, error: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1][:200]
    return next((f"; {advice}" for pattern, advice in _SLIPS.items() if re.search(pattern, line)), "")


def parse_value(text: str) -> Any:
    """A TOML value, or else the bare word itself."""
    if text.strip().lower() in ("true", "false"):
        return text.strip().lower() == "true"
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):  # TOML has no .5 or 1., which people type all the same
        return float(text) if re.fullmatch(r"\s*[-+]?(\.\d+|\d+\.)\s*", text) else text.strip()


def parse_setting(text: str, option: str = "--set") -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise BadInput(f"{option} {text}: write KEY=VALUE, such as radio.loss=0.3")
    return key.strip(), parse_value(value)


def validated(model: type[Model], data: Mapping[str, Any], blame: Callable[[str], str], inside: str = "") -> Model:
    """`blame` names the file or option that a dotted key came from. `inside` is the table's own key, if it has one."""
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = failure.errors()
        # A union fails once for each of its forms. The form that got furthest is the one that was meant.
        first_key = _locate(model, errors[0]["loc"])[0].partition("[")[0]
        inside_it = re.compile(rf"{re.escape(first_key)}([.[]|$)").match
        rivals = [error for error in errors if inside_it(_locate(model, error["loc"])[0])]
        error = max(rivals, key=lambda error: len(error["loc"]))
    key, table, field = _locate(model, error["loc"])
    key = f"{inside}.{key}".strip(".")
    if error["type"] == "extra_forbidden":
        problem = f"{key} is not a key; {_likely_key(model, table, key)}"
    elif error["type"] == "value_error":
        problem = f"{key}: {error['ctx']['error']}".removeprefix(": ")
    elif error["type"] == "missing" and isinstance(error["loc"][-1], str):
        problem = f"{key} is missing" + (f"; accepted: {_accepted(field)}" if _accepted(field) else "")
    else:
        hint = f"accepted: {_accepted(field)}" if _accepted(field) else error["msg"].replace("Input", "it")
        if field and not field.description and _table_in(field.annotation) and error["type"] == "model_type":
            hint = f"it should be a table, written [{key}]"
        elif field and not field.description and _table_in(field.annotation) and error["type"] == "tuple_type":
            hint = f"it should be a list of tables, each written [[{key}]]"
        problem = f"{key} has {error['input']!r:.80}; {hint}"
    raise BadInput(f"{blame(key)}: {problem}".removeprefix(": "))


def _locate(model: type[BaseModel], place: tuple[int | str, ...]) -> tuple[str, type[BaseModel], FieldInfo | None]:
    """The key as a user would write it, the table that it is in, and its field. List items count from 1."""
    key, table, field = "", model, None
    inner: type[BaseModel] | None = model
    for part in place:
        if isinstance(part, int):
            key += "" if key.endswith("]") else f"[{part + 1}]"
        elif inner is not None and (part in ("str", inner.__name__) or "[" in part):
            continue  # the form of a union that was tried
        elif inner is not None and (hidden := inner.model_fields.get(part)) and hidden.exclude:
            key = f"{key}.{place[-1]}"  # such a field holds tables that a file has one level up
            break
        elif inner is not None:
            key, table, field = f"{key}.{part}", inner, inner.model_fields.get(part)
            inner = _table_in(field.annotation) if field else None
    return key.removeprefix("."), table, field


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def _accepted(field: FieldInfo | None) -> str | None:
    def described(annotation: Any) -> str | None:
        if isinstance(annotation, FieldInfo):
            return annotation.description
        if get_origin(annotation) is Literal:
            return ", ".join(map(str, get_args(annotation)))
        return next(filter(None, map(described, get_args(annotation))), None)

    if field is None or _table_in(field.annotation):
        return field and field.description
    return field.description or described(field.annotation)


def _likely_key(model: type[BaseModel], table: type[BaseModel], key: str) -> str:
    word = key.rpartition(".")[2].lower()
    for name in table.model_fields:
        if name.startswith(f"{word}_"):  # the unit was left off
            return f"did you mean {name}?"
    elsewhere = [dotted for dotted in _dotted_keys(model) if dotted.rpartition(".")[2] == word]
    elsewhere.sort(key=lambda dotted: dotted.count("."))
    if elsewhere and not get_close_matches(word, table.model_fields, cutoff=0.8):
        return f"did you mean {elsewhere[0]}?" + " It goes above the first [table]" * ("." not in elsewhere[0])
    return suggest(word, [name for name, field in table.model_fields.items() if not field.exclude])


def _dotted_keys(model: type[BaseModel]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield name
        if inner := _table_in(field.annotation):
            yield from (f"{name}.{key}" for key in _dotted_keys(inner))
