"""An agent's belief, in the shapes that the view draws. A part that has another shape is shown as text.

Beliefs are most of a recording, and few are ever looked at, so the view keeps each part packed until it is needed.
"""

from collections.abc import Mapping
from typing import Any

from swarmrig.files.plain import unpack

MAX_TEXT = 2000
"""Characters of one text from an agent. More than a panel can show."""

_MISSHAPEN = (TypeError, ValueError, AttributeError, OverflowError)


def cells_of(belief: Mapping[str, Any], key: str) -> list[int]:
    """The route or the slot, as x, y, x, y and so on."""
    try:
        return _cells(key, unpack(belief[key])) if key in belief else []
    except _MISSHAPEN:
        return []


def text_of(belief: Mapping[str, Any], key: str) -> str | None:
    return _text(belief[key]) if key in belief else None


class BeliefParts:
    """The parts of many beliefs, each distinct one once. page/details.js reads them back.

    Open areas and peers are long and change little, so each is given as its difference from an earlier part.
    """

    def __init__(self, node_number: Mapping[str, int]) -> None:
        self._node_number = node_number
        self.parts: list[Any] = []
        self._places: dict[tuple[str, bytes], int] = {}
        self._latest: dict[tuple[str, int | None], tuple[int | None, dict[Any, Any]]] = {}

    def place_of(self, node: int, key: str, packed: bytes) -> int:
        if (key, packed) not in self._places:
            self._places[key, packed] = len(self.parts)
            self.parts.append(self._part(node, key, packed))
        return self._places[key, packed]

    def _part(self, node: int, key: str, packed: bytes) -> Any:
        try:
            if key in ("route", "slot"):
                return _cells(key, unpack(packed))
            if key in ("open_areas", "peers"):
                return self._difference(node, key, unpack(packed))
        except _MISSHAPEN:
            pass
        return _text(packed)

    def _difference(self, node: int, key: str, value: Any) -> dict[str, Any]:
        """Rows are x and y, or node, x, y and tick. A node's first list of areas is set against another node's."""
        base, before = self._latest.get((key, node)) or self._latest.get((key, None), (None, {}))
        if key == "peers":
            now, numbers = value, self._node_number
            news = (
                (numbers[name], x, y, tick) for name, (x, y, tick) in now.items() - before.items() if name in numbers
            )
            added = [round(figure) for row in sorted(news) for figure in row]
            removed = [numbers[name] for name in before.keys() - now.keys() if name in numbers]
        else:
            now = dict.fromkeys(value)
            added, removed = _cells(key, now.keys() - before.keys()), _cells(key, before.keys() - now.keys())
            self._latest[key, None] = len(self.parts), now
        self._latest[key, node] = len(self.parts), now
        return {"base": base, "added": added, "removed": removed}


def _cells(key: str, value: Any) -> list[int]:
    return [round(figure) for x, y in ([value] if key == "slot" else value) for figure in (x, y)]


def _text(packed: bytes) -> str | None:
    value = unpack(packed)
    return None if value is None else str(value)[:MAX_TEXT]
