"""Measurements that drive a channel: delivery against distance, and a recorded sequence of losses."""

from itertools import groupby, pairwise
from pathlib import Path

from swarmrig.errors import BadInput
from swarmrig.files.csv_rows import Row, read_rows

DeliveryTable = tuple[tuple[float, float], ...]
"""Metres, rising, and the share of frames delivered there."""
LossRuns = tuple[tuple[int, int], ...]
"""Packets received in a row, then packets lost in a row."""

MAX_TRACE_PACKETS = 10_000_000

DISTANCE: dict[str, tuple[str, ...]] = {"distance_m": ("distance", "metres", "meters", "range_m")}
DELIVERY_LAYOUTS = (
    DISTANCE | {"sent": (), "received": ()},
    DISTANCE | {"delivery": ("pdr", "prr", "delivery_ratio")},
    DISTANCE | {"loss": ()},
)
_FLAGS = {"true": 1, "yes": 1, "false": 0, "no": 0}


def delivery_table(source: str | DeliveryTable, folder: Path) -> DeliveryTable:
    where = "radio.delivery_table"
    if isinstance(source, str):
        where = str(path := folder / Path(source).expanduser())
        source = tuple(map(delivery, read_rows(path, *DELIVERY_LAYOUTS)))
    table = tuple(sorted(source))
    if not table:
        raise BadInput(f"{where} is empty; accepted: a list of [metres, share delivered]")
    for (near, _), (far, _) in pairwise(table):
        if near == far:
            raise BadInput(f"{where} has two rows for {near:g} m; give each distance once")
    return table


def loss_trace(source: str | LossRuns, folder: Path) -> LossRuns:
    where = "radio.loss_trace"
    if isinstance(source, str):
        where = str(path := folder / Path(source).expanduser())
        rows = read_rows(path, {"received_in_a_row": (), "then_missing": ()}, {"received": ()}, {"lost": ()})
        if "then_missing" in rows[0].cells:
            source = tuple((_count(row, "received_in_a_row"), _count(row, "then_missing")) for row in rows)
        else:
            source = _runs([was_lost(row, *row.cells) for row in rows])
    if not 0 < (packets := sum(map(sum, source))) <= MAX_TRACE_PACKETS:
        raise BadInput(f"{where} holds {packets:,} packets; accepted: 1 to {MAX_TRACE_PACKETS:,}")
    return source


def distance_m(row: Row) -> float:
    if (metres := row.number("distance_m")) < 0:
        raise row.error(f"distance_m is {metres:g}; accepted: metres, 0 or more")
    return metres


def delivery(row: Row) -> tuple[float, float]:
    metres = distance_m(row)
    if "received" in row.cells:
        sent, received = _count(row, "sent"), _count(row, "received")
        if received > sent or not sent:
            raise row.error(f"{received} received of {sent} sent; accepted: at least 1 sent, and no more received")
        return metres, received / sent
    column = "delivery" if "delivery" in row.cells else "loss"
    if not 0 <= (share := row.number(column)) <= 1:
        raise row.error(f"{column} is {share:g}; accepted: a share from 0 to 1, such as 0.2 or 20%")
    return metres, 1 - share if column == "loss" else share


def _count(row: Row, column: str) -> int:
    if (count := row.number(column)) < 0 or not count.is_integer():
        raise row.error(f"{column} is {count:g}; accepted: a whole number, 0 or more")
    return int(count)


def was_lost(row: Row, column: str) -> bool:
    text = row.cells[column]
    flag = _FLAGS[text.lower()] if text.lower() in _FLAGS else row.number(column)
    if flag not in (0, 1):
        raise row.error(f"{column} is {text}; accepted: 1 or 0, with one row for each packet")
    return flag == (column == "lost")


def _runs(losses: list[bool]) -> LossRuns:
    lengths = [0] * losses[0] + [len(list(run)) for _, run in groupby(losses)]
    return tuple(zip(lengths[::2], [*lengths[1::2], 0], strict=False))
