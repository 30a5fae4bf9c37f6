"""The account of an import: what was taken, what was left out, and what was assumed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from swarmrig.geo.attributes import tidy
from swarmrig.geo.contents import ZONE_NOUNS, Contents
from swarmrig.wording import MOST_LISTED, counted, some

_ROLES = {"survey": "polygon", **ZONE_NOUNS}


class ImportReport:
    """What an import kept, changed and left out, in words."""

    def __init__(self) -> None:
        self._taken: list[str] = []
        self._left_out: defaultdict[str, list[str]] = defaultdict(list)
        self._remarks: dict[str, None] = {}

    def add_file(self, path: Path, contents: Contents) -> None:
        counts = Counter(["waypoint"] * len(contents.waypoints) + [_ROLES[shape.role] for shape in contents.shapes])
        found = ["home"] * (contents.home is not None)
        found += (counted(n, noun) + " to survey" * (noun == "polygon") for noun, n in counts.items())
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
            f"left out ({reason}): {some(names)}" + f", {len(names):,} in all" * (len(names) > MOST_LISTED)
            for reason, names in self._left_out.items()
        ]

    def lines(self) -> list[str]:
        return [*self._taken, *self.left_out(), *(f"note: {remark}" for remark in self._remarks)]
