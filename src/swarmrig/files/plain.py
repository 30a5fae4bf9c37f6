"""For msgpack's and JSON's `default`: what an agent's belief may hold beyond the types that they know."""

from collections.abc import Iterable, Mapping
from typing import Any


def plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else repr(value)
