"""Values as plain data, and as MessagePack bytes."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgpack


def plain(value: Any) -> Any:
    """For msgpack's and JSON's `default`: what users' values may hold beyond the types that those know."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else repr(value)


def pack(value: Any) -> bytes:
    return msgpack.packb(value, default=plain)


def unpack(data: bytes) -> Any:
    """Lists come back as tuples, as cells and observations are."""
    return msgpack.unpackb(data, use_list=False, strict_map_key=False)
