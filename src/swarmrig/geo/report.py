"""The account of an import: what was taken, what was left out, and what was assumed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from swarmrig.geo.attributes import tidy
from swarmrig.geo.contents import Contents

_NAMES_SHOWN = 5
_ROLES = {"survey": "polygon{} to survey", "fence": "fence{}", "no-fly": "no-fly zone{}"}


class ImportReport:
    """What an import kept, changed and left out, in words."""

    def __init__(self) -> None:
        self._taken: list[str] = []
        self._left_out: defaultdict[str, list[str]] = defaultdict(list)
        self._remarks: dict[str, None] = {}

    def add_file(self, path: Path, contents: Contents) -> None:
        counts = Counter(["waypoint{}"] * len(contents.waypoints) + [_ROLES[shape.role] for shape in contents.shapes])
        found = ["home"] * (contents.home is not None) + [counted(n, noun) for noun, n in counts.items()]
        self._taken.append(f"took from {tidy(path.name)}: {', '.join(found) or 'nothing'}")
        for reason, names in contents.left_out.items():
            self.leave_out(reason, names)
        for remark in sorted(contents.remarks):
            self.remark(remark)
        if contents.has_bare_shapes:
            self.remark(f"the polygons in {tidy(path.name)} are surveyed; if they are zones, use --no-fly or --fence")

    def leave_out(self, reason: str, names: Sequence[str]) -> None:
        if names:
            self._left_out[reason] += names

    def remark(self, text: str) -> None:
        self._remarks[text] = None

    def left_out(self) -> list[str]:
        return [
            f"left out ({reason}): {some(names)}" + f", {len(names):,} in all" * (len(names) > _NAMES_SHOWN)
            for reason, names in self._left_out.items()
        ]

    def lines(self) -> list[str]:
        return [*self._taken, *self.left_out(), *(f"note: {remark}" for remark in self._remarks)]


def counted(count: int, noun: str) -> str:
    """`noun` has {} where the plural's s goes."""
    return f"{count:,} {noun.format('s' * (count != 1))}"


def some(names: Sequence[str]) -> str:
    """Those that share a name are counted, so that the numbers add up."""
    shown = list(Counter(names).items())[:_NAMES_SHOWN]
    more = len(names) - sum(count for _, count in shown)
    listed = ", ".join(name + f" ({count:,} times)" * (count > 1) for name, count in shown)
    return listed + f" and {more:,} more" * bool(more)
