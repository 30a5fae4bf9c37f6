"""An agent's belief, in the shapes that the view draws. A part that has another shape is shown as text."""

from collections.abc import Mapping
from typing import Any

MAX_TEXT = 2000
"""Characters of one text from an agent. More than a panel can show."""

_MISSHAPEN = (TypeError, ValueError, AttributeError, OverflowError)


def drawable(key: str, value: Any, node_number: Mapping[str, int]) -> list[int] | str:
    """Cells as x, y, x, y and so on; peers as node, x, y, tick and so on; anything else as text."""
    try:
        if key in ("open_areas", "route"):
            return [round(part) for x, y in value for part in (x, y)]
        if key == "slot":
            x, y = value
            return [round(x), round(y)]
        if key == "peers":
            known = ((node_number[name], x, y, tick) for name, (x, y, tick) in value.items() if name in node_number)
            return [round(part) for row in known for part in row]
    except _MISSHAPEN:
        pass
    return str(value)[:MAX_TEXT]


def cells_of(belief: Mapping[str, Any], key: str) -> list[int]:
    cells = drawable(key, belief[key], {}) if key in belief else []
    return [] if isinstance(cells, str) else cells
