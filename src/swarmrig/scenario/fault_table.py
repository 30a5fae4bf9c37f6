"""Faults as users write them, in `[[faults]]` tables or the short form, and the draw of what they left open."""

import re
from collections.abc import Container, Sequence
from dataclasses import asdict
from random import Random
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from swarmrig.api.faults import Fault, FaultKind
from swarmrig.api.mission import GROUND
from swarmrig.broker.radio.settings import Decibels
from swarmrig.errors import BadInput, suggest
from swarmrig.files.table import Metres, Number, Point, Share, Table, Whole
from swarmrig.files.toml_reading import parse_value
from swarmrig.navigation.grid import STEPS, Cell
from swarmrig.scenario.airframes import Bearing, WindSpeed

RANDOM = "random"
_DEFAULT_PROBABILITY = 0.3
_DEFAULT_DRIFT_CELLS = 2
_DEFAULT_JAM_DBM = 20.0
_LARGEST = 10**9  # "for ever" and "everywhere" can be written, and still fit 32 bits

_Tick = Annotated[Whole, Field(ge=1, le=_LARGEST)]
_Cells = Annotated[Whole, Field(ge=-_LARGEST, le=_LARGEST)]
_Place = Annotated[Number, Field(ge=-1e7, le=1e7)]
When = Annotated[
    _Tick | tuple[_Tick, _Tick], Field(description="a tick from 1 to 1,000,000,000, or [first, last] to draw one")
]


class _Keys(NamedTuple):
    subject: str
    """What follows the colon in the short form."""
    needs: tuple[str, ...]
    takes: tuple[str, ...]


_ON_A_NODE = _Keys("node", ("node",), ("until",))
_BY_CHANCE = _Keys("node", (), ("until", "node", "probability"))
KINDS: dict[str, _Keys] = {
    "kill": _ON_A_NODE,
    "restart": _Keys("node", ("node",), ()),
    "freeze": _ON_A_NODE,
    "mute": _ON_A_NODE,
    "deaf": _ON_A_NODE,
    "drift": _Keys("node", ("node",), ("until", "offset")),
    "partition": _Keys("nodes", (), ("until", "nodes")),
    "blackout": _Keys("region", ("region",), ("until",)),
    "degrade": _Keys("node", (), ("until", "node", "loss", "range_m")),
    "duplicate": _BY_CHANCE,
    "corrupt": _BY_CHANCE,
    "broker": _Keys("node", (), ("until",)),
    "new_area": _Keys("cell", (), ("cell",)),
    "new_no_fly": _Keys("cells", ("cells",), ()),
    "wind": _Keys("node", (), ("until", "speed_mps", "from_deg", "gust_mps")),
    "jam": _Keys("position_m", ("position_m",), ("until", "power_dbm")),
}


class FaultTable(Table):
    """One `[[faults]]` table, which may leave its node and ticks to the seed."""

    kind: FaultKind
    at: When
    until: When | None = None
    node: Annotated[str | None, Field(description='a name such as "uav1", "ground" or "random"')] = None
    nodes: Annotated[tuple[str, ...] | None, Field(min_length=1, description="a list of node names")] = None
    offset: Annotated[tuple[_Cells, _Cells] | None, Field(description="[east, north] in cells")] = None
    region: Annotated[tuple[_Cells, _Cells, _Cells, _Cells] | None, Field(description="[west, south, east, north]")] = (
        None
    )
    loss: Share | None = None
    range_m: Metres | None = None
    probability: Share | None = None
    cell: Annotated[Point | None, Field(description="[x, y]")] = None
    cells: Annotated[tuple[Point, ...] | None, Field(min_length=1, description="a list of [x, y]")] = None
    speed_mps: WindSpeed | None = None
    from_deg: Bearing | None = None
    gust_mps: WindSpeed | None = None
    position_m: Annotated[
        tuple[_Place, _Place] | tuple[_Place, _Place, Annotated[_Place, Field(ge=0)]] | None,
        Field(description="[east, north] or [east, north, height above the ground], in metres"),
    ] = None
    power_dbm: Decibels | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        _, needs, takes = KINDS[self.kind]
        given = {key for key, value in self if value is not None} - {"kind", "at"}
        if extra := given - {*needs, *takes}:
            raise ValueError(f"{self.kind} takes no {min(extra)}; accepted: {', '.join(('at', *needs, *takes))}")
        if missing := set(needs) - given:
            raise ValueError(f"{self.kind} needs {min(missing)}")
        if self.kind == "degrade" and not given & {"loss", "range_m"}:
            raise ValueError("degrade needs loss or range_m")
        if self.kind == "wind" and not given - {"until"}:
            raise ValueError("wind needs speed_mps, from_deg or gust_mps")
        if any(first > last for first, last in map(_span, (self.at, self.until or 1))):
            raise ValueError("a span of ticks is [first, last], the earlier one first")
        if self.until is not None and _span(self.until)[1] <= _span(self.at)[1]:
            raise ValueError(f"until must come after at, which can be {_span(self.at)[1]}")
        if self.region and (self.region[0] > self.region[2] or self.region[1] > self.region[3]):
            raise ValueError("region is [west, south, east, north], the lower figures first")
        return self

    @classmethod
    def of(cls, fault: Fault) -> Self:
        return cls(**{key: value for key, value in asdict(fault).items() if value not in (None, ())})

    def drawn(
        self, rng: Random, nodes: Sequence[str], spare_cells: Sequence[Cell] = (), taken: Container[str | None] = ()
    ) -> Fault:
        """The fault with everything settled.

        `nodes` ends with the ground station, which is never drawn. Those `taken` are drawn only if all are.
        """
        for name in (*([self.node] if self.node not in (None, RANDOM) else []), *(self.nodes or ())):
            if name not in nodes:
                raise BadInput(f"{name} is no node; {suggest(str(name), nodes)}")
        if self.kind == "drift" and self.node == GROUND:
            raise BadInput("the ground station has no position fix to drift; name a vehicle")
        keys = {key: value for key, value in self if value is not None}
        keys["at"] = rng.randint(*_span(self.at))
        if self.until is not None:
            first, last = _span(self.until)
            keys["until"] = rng.randint(max(first, keys["at"] + 1), last)
        if self.node == RANDOM:
            keys["node"] = rng.choice(nodes[:-1])
            if keys["node"] in taken:
                keys["node"] = rng.choice([name for name in nodes[:-1] if name not in taken] or nodes[:-1])
        if self.kind == "partition" and not self.nodes:
            keys["nodes"] = tuple(sorted(rng.sample(nodes[:-1], len(nodes) // 2), key=nodes.index))
        if self.kind == "drift" and not self.offset:
            keys["offset"] = tuple(_DEFAULT_DRIFT_CELLS * step for step in rng.choice(list(STEPS.values())))
        if self.kind == "new_area" and not self.cell:
            if not spare_cells:
                raise BadInput("no free cell is left for a new area")
            keys["cell"] = rng.choice(spare_cells)
        if "probability" in KINDS[self.kind].takes:
            keys.setdefault("probability", _DEFAULT_PROBABILITY)
        if self.kind == "jam":
            keys.setdefault("power_dbm", _DEFAULT_JAM_DBM)
        return Fault(**keys)


def _span(when: int | tuple[int, int]) -> tuple[int, int]:
    return when if isinstance(when, tuple) else (when, when)


_TICKS = r"\d+(?:\.\.\d+)?"
_SHORT_FORM = re.compile(rf"(\w+)(?::([^@]+))?@({_TICKS})(?:-({_TICKS}))?(?:,(.+))?")


def parse_short_form(text: str) -> dict[str, Any]:
    """`KIND[:SUBJECT]@AT[-UNTIL][,KEY=VALUE...]` as the table that it stands for."""
    match = _SHORT_FORM.fullmatch(text.replace(" ", "").lower())
    extras = parse_value(f"{{{match[5] or ''}}}") if match else None
    if not match or not isinstance(extras, dict):
        raise BadInput(f"--fault {text}: write it like kill:uav1@10, freeze:random@5..20-30 or degrade@5-20,loss=0.9")
    kind, subject, at, until, _ = match.groups()
    if kind not in KINDS:
        raise BadInput(f"--fault {text}: {kind} is no kind of fault; {suggest(kind, KINDS)}")
    table = {"kind": kind, **extras}
    for key, ticks in (("at", at), ("until", until)):
        if ticks:
            table[key] = [int(tick) for tick in ticks.split("..")] if ".." in ticks else int(ticks)
    if subject:
        key = KINDS[kind].subject
        parts = [part if key.startswith("node") else parse_value(f"[{part}]") for part in subject.split("+")]
        table[key] = parts if key.endswith("s") or len(parts) > 1 else parts[0]
    return table
