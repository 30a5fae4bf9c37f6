"""JSON that remembers the way to each value, so that a wrong one is refused by its key."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from swarmrig.errors import BadInput

_KINDS: dict[type, str] = {dict: "an object", list: "a list"}
_NEXT_VALUE = re.compile(r"[^\s\x1e]")  # RFC 8142 begins each with a record separator


class JsonNode(NamedTuple):
    """A value in a JSON file, with its path for messages."""

    value: Any
    where: str = ""

    def __bool__(self) -> bool:
        return self.value is not None

    def key(self, name: str) -> "JsonNode":
        """A false node if the key, or this object itself, is missing or null."""
        return JsonNode(self._as(dict).get(name) if self else None, f"{self.where}.{name}".removeprefix("."))

    def each(self) -> Iterator["JsonNode"]:
        """The items of a list, counted from 1, and none if it is missing."""
        items = self._as(list) if self else ()
        return (JsonNode(item, f"{self.where}[{number}]") for number, item in enumerate(items, 1))

    def listed(self) -> list[Any]:
        return self._as(list)

    def number(self) -> float:
        try:
            if math.isfinite(number := float(self.value)):
                return number
        except (ValueError, TypeError, OverflowError):
            pass
        raise self.refusal("a number")

    def number_or(self, default: float) -> float:
        return self.number() if self else default

    @property
    def text(self) -> str:
        """Empty for anything but text."""
        return self.value if isinstance(self.value, str) else ""

    def refusal(self, accepted: str) -> BadInput:
        shown = _KINDS.get(type(self.value)) or f"{self.value!r:.40}"
        problem = f"is {shown}" if self else "is missing, so the file is incomplete"
        return BadInput(f"{self.where or 'the whole'} {problem}; accepted: {accepted}")

    def _as(self, kind: type) -> Any:
        if not isinstance(self.value, kind):
            raise self.refusal(_KINDS[kind])
        return self.value


def parse_json(text: str) -> JsonNode:
    """Several values in a row, as in a file with a feature on each line, come back as a list."""
    decoder, values, at = json.JSONDecoder(), [], 0
    try:
        while start := _NEXT_VALUE.search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            values.append(value)
    except ValueError as error:
        raise BadInput(f"this is not valid JSON, or it is cut off: {error}") from None
    return JsonNode(values[0] if len(values) == 1 else values)
