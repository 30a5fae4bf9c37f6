"""TOML for people to read and add to. The library alone gives every number in a list a line of its own."""

from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w

_WIDTH = 116


def toml_text(tables: Mapping[str, Any]) -> str:
    """An empty list at the top is left out, since `faults = []` would forbid a `[[faults]]` below it."""
    return "\n".join(_lines({key: value for key, value in tables.items() if value not in ([], ())}, "")).lstrip() + "\n"


def _lines(table: Mapping[str, Any], prefix: str) -> Iterator[str]:
    nested = {key: value for key, value in table.items() if isinstance(value, Mapping) or _lists_tables(value)}
    for key, value in table.items():
        if key not in nested:
            yield from _assignment(_key(key), value)
    for key, value in nested.items():
        name = prefix + _key(key)
        for inner in [value] if isinstance(value, Mapping) else value:
            yield f"\n[{name}]" if inner is value else f"\n[[{name}]]"
            yield from _lines(inner, f"{name}.")


def _lists_tables(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(item, Mapping) for item in value)


def _assignment(key: str, value: Any) -> Iterator[str]:
    if not isinstance(value, list | tuple):
        yield f"{key} = {inline(value)}"
        return
    items = [inline(item) for item in value]
    if len(line := f"{key} = [{', '.join(items)}]") <= _WIDTH:
        yield line
        return
    yield f"{key} = ["
    per_line = max(1, _WIDTH // (max(map(len, items), default=0) + 2))
    for first in range(0, len(items), per_line):
        yield f"  {', '.join(items[first : first + per_line])},"
    yield "]"


def inline(value: Any) -> str:
    """A value on one line."""
    if type(value) is int:  # nearly all of a large world
        return str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(key)} = {inline(item)}" for key, item in value.items()) + " }"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").removesuffix("\n")


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
