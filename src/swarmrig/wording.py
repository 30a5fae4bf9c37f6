"""Counts and lists in the words of a message."""

from collections import Counter
from collections.abc import Sequence

MOST_LISTED = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(items: Sequence[str], between: str = ", ", most: int = MOST_LISTED) -> str:
    """The first few. Those that are alike are counted, so that the numbers add up."""
    shown = list(Counter(items).items())[:most]
    more = len(items) - sum(count for _, count in shown)
    listed = between.join(item + f" ({count:,} times)" * (count > 1) for item, count in shown)
    return listed + f" and {more:,} more" * bool(more)
