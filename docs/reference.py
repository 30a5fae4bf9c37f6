"""Writes api.md and keys.md from the code. `make docs` runs it, and a test fails while they are out of date."""

import dataclasses
import inspect
import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

import swarmrig
from swarmrig.api.registry import MISSIONS
from swarmrig.scenario.missions import MissionClass
from swarmrig.scenario.schema import Scenario

_MADE = "`make docs` writes this page from the code."
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}
_PLAIN = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    tuple: "a list",
    dict: "a table",
}


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in get_args(annotation):
        yield from _parts(part)


def _tables(annotation: Any) -> list[type[BaseModel]]:
    return list(dict.fromkeys(p for p in _parts(annotation) if inspect.isclass(p) and issubclass(p, BaseModel)))


def _accepted(field: FieldInfo) -> str:
    parts = list(_parts(field.annotation))
    if described := next((p.description for p in (field, *parts) if isinstance(p, FieldInfo) and p.description), None):
        return described
    words = [json.dumps(word) for part in parts if get_origin(part) is Literal for word in get_args(part)]
    kinds = [_PLAIN[kind] for part in parts if inspect.isclass(kind := get_origin(part) or part) and kind in _PLAIN]
    rules = [*field.metadata, *(rule for part in parts if isinstance(part, FieldInfo) for rule in part.metadata)]
    bounds = [
        f"{say} {getattr(r, b):,.15g}" for r in rules for b, say in _BOUNDS.items() if getattr(r, b, None) is not None
    ]
    return ", ".join([*dict.fromkeys(words), *kinds[:1], *(bounds if kinds[:1] != ["a list"] else [])])


def _keys(table: type[BaseModel], path: str, is_list: bool = False) -> Iterator[str]:
    title = f"`[[{path}]]`" if is_list else f"`[{path}]`" if path else "The top of the file"
    yield f"\n## {title}\n\n{inspect.cleandoc(table.__doc__ or '')}\n"
    yield "| key | default | accepted |\n|---|---|---|"
    fields = {field.alias or name: field for name, field in table.model_fields.items() if not field.exclude}
    for name, field in fields.items():
        default = json.dumps(field.default) if isinstance(field.default, int | float | str) else ""
        accepted = _accepted(field) or "the table below"
        yield f"| `{name}` | {default and f'`{default}`'} | {accepted} |"
    for name, field in fields.items():
        for inner in _tables(field.annotation):
            yield from _keys(inner, f"{path}.{name}".lstrip("."), get_origin(field.annotation) is tuple)


def keys_page() -> str:
    lines = [
        "# Scenario keys",
        f"\n{_MADE} [Scenarios](scenarios.md) explains what the keys mean.",
        *_keys(Scenario, ""),
    ]
    for name in MISSIONS:
        if (table := type(MissionClass(Scenario(mission=name)).settings)).model_fields:
            lines += _keys(table, name)
    return "\n".join(lines) + "\n"


def _signature(name: str, function: Any) -> str:
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return name + re.sub(r"<function .*? at 0x\w+>", "...", str(bare)).replace("PosixPath", "Path")


def _members(kind: type) -> Iterator[str]:
    fields = (
        [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else getattr(kind, "_fields", ())
    )
    if public := [f"`{name}`" for name in fields or getattr(kind, "__annotations__", ()) if not name.startswith("_")]:
        yield textwrap.fill(f"Fields: {', '.join(public)}.", 120) + "\n"
    for name, member in vars(kind).items():
        if not name.startswith("_") and inspect.isfunction(member) and member.__doc__:
            yield f"- `{_signature(name, member)}`: {' '.join(inspect.cleandoc(member.__doc__).split())}"


def api_page() -> str:
    lines = ["# Python API", f"\n{_MADE} Import each name from `swarmrig`."]
    for name in sorted([*swarmrig.__all__, "SwarmEnv"], key=str.lower):
        value = inspect.unwrap(getattr(swarmrig, name))
        if inspect.isfunction(value):
            call = textwrap.fill(_signature(name, value), 110, subsequent_indent="    ")
            lines.append(f"\n## {name}\n\n```text\n{call}\n```\n\n{inspect.getdoc(value) or ''}".rstrip())
        elif inspect.isclass(value):
            lines.append("\n".join([f"\n## {name}\n\n{inspect.getdoc(value)}\n", *_members(value)]).rstrip())
        else:
            lines.append(f"\n## {name}\n\n`{value}`")
    return "\n".join(lines) + "\n"


PAGES = {"keys.md": keys_page, "api.md": api_page}

if __name__ == "__main__":
    for page, text in PAGES.items():
        Path(__file__).with_name(page).write_text(text())
