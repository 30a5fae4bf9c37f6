"""A flight's measurements of a link, from a CSV file or a MAVLink telemetry log."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swarmrig.broker.radio import measured
from swarmrig.errors import BadInput
from swarmrig.files.csv_rows import Row, read_rows
from swarmrig.navigation.earth import EarthGrid

Floats = NDArray[np.float64]

MAX_LOG_BYTES = 256 << 20
_COLUMNS: dict[str, tuple[str, ...]] = {
    **{name: others for layout in measured.DELIVERY_LAYOUTS for name, others in layout.items()},
    "rssi_dbm": ("rssi", "signal_dbm", "rx_dbm", "signal", "dbm"),
    "tx_dbm": (),
    "tx_mw": (),
}
_OF_DELIVERY = {"received", "delivery", "loss"}
_FRAMES_BEHIND_A_SHARE = 100  # a table that gives no counts
_STAMP_BYTES, _MAVLINK_1, _MAVLINK_2 = 8, 0xFE, 0xFD
_GLOBAL_POSITION_INT, _RADIO_STATUS = 33, 109
_STALE_FIX_S = 3.0


class LinkLog(NamedTuple):
    """What was measured. Either array may be empty."""

    signals: Floats
    """Rows of metres and dBm, in the order in which they were logged."""
    deliveries: Floats
    """Rows of metres, frames sent and frames received."""
    tx_dbm: float | None = None
    """The power to which the signals belong, if the log says."""
    remark: str = ""
    """What the reader had to assume."""


def link_log(signals: Any = (), deliveries: Any = (), tx_dbm: float | None = None, remark: str = "") -> LinkLog:
    return LinkLog(
        np.reshape(np.array(signals, float), (-1, 2)), np.reshape(np.array(deliveries, float), (-1, 3)), tx_dbm, remark
    )


def read_csv(path: Path) -> LinkLog:
    rows = read_rows(path, _COLUMNS, optional=_COLUMNS.keys() - {"distance_m"})
    if not (columns := rows[0].cells.keys()) & {"rssi_dbm", *_OF_DELIVERY}:
        raise BadInput(f"{path}: found no column rssi_dbm, delivery, loss or received beside distance_m")
    deliveries = list(map(_delivery, rows)) if columns & _OF_DELIVERY else []
    # A lost frame has no strength, whatever its logger wrote in place of one.
    arrived = [row for row, (*_, received) in zip(rows, deliveries, strict=True) if received] if deliveries else rows
    heard = [row for row in arrived if row.cells.get("rssi_dbm", "").lower() not in ("", "nan")]
    signals = np.reshape([(measured.distance_m(row), _signal_dbm(row)) for row in heard], (-1, 2))
    if not heard or not columns & {"tx_dbm", "tx_mw"}:
        return link_log(signals, deliveries)
    powers = np.array(list(map(_tx_dbm, heard)))
    signals[:, 1] += powers.max() - powers
    return link_log(signals, deliveries, round(float(powers.max()), 2))


def _delivery(row: Row) -> tuple[float, float, float]:
    if "received" in row.cells and "sent" not in row.cells:
        return measured.distance_m(row), 1, not measured.was_lost(row, "received")
    metres, share = measured.delivery(row)
    sent = row.number("sent") if "received" in row.cells else _FRAMES_BEHIND_A_SHARE
    return metres, sent, share * sent


def _signal_dbm(row: Row) -> float:
    if not -200 <= (dbm := row.number("rssi_dbm")) <= 30:
        raise row.error(f"rssi_dbm is {dbm:g}; accepted: dBm, from -200 to 30, not a radio's own scale or a percentage")
    return dbm


def _tx_dbm(row: Row) -> float:
    column = "tx_dbm" if "tx_dbm" in row.cells else "tx_mw"
    value = row.number(column)
    dbm = value if column == "tx_dbm" else 10 * math.log10(value) if value > 0 else -math.inf
    if not -100 <= dbm <= 100:
        raise row.error(f"{column} is {value:g}; accepted: the power with which the frame was sent")
    return dbm


def read_tlog(path: Path) -> LinkLog:
    """Each RADIO_STATUS, at the distance of the first vehicle's latest fix from its first one."""
    fixes, levels, vehicle, fixed_at = list[tuple[float, float, float]](), [], None, -math.inf
    for seconds, message in _messages(path):
        if message.get_msgId() == _RADIO_STATUS:
            if 0 < message.rssi < 255 and seconds - fixed_at <= _STALE_FIX_S:
                levels.append((len(fixes) - 1, message.rssi / 1.9 - 127))  # SiK's scale
        elif (message.lat or message.lon) and vehicle in (None, message.get_srcSystem()):
            vehicle, fixed_at = message.get_srcSystem(), seconds
            fixes.append((message.lat / 1e7, message.lon / 1e7, message.relative_alt / 1000))
    if not levels:
        lacking = "RADIO_STATUS, which the telemetry radio adds" if fixes else "GLOBAL_POSITION_INT with a position"
        raise BadInput(f"{path}: found no {lacking}")
    track = np.array(fixes)
    level_m = np.hypot(*EarthGrid(fixes[0][:2]).to_cells(track[:, :2]).T)
    metres = np.hypot(level_m, track[:, 2])
    remark = "The ground radio is taken to stand at the first fix, and its levels to be on SiK's scale."
    return link_log([(metres[fix], dbm) for fix, dbm in levels], remark=remark)


def _messages(path: Path) -> Iterator[tuple[float, Any]]:
    """Those of the two kinds that pass their checksum. Each frame follows its time, in microseconds."""
    from pymavlink.dialects.v20 import common as mav

    try:
        with path.open("rb") as file:
            data = file.read(MAX_LOG_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    if len(data) > MAX_LOG_BYTES:
        raise BadInput(f"{path}: the file is larger than the limit of {MAX_LOG_BYTES >> 20} MB")
    parser, at = mav.MAVLink(None), _STAMP_BYTES
    while at + 10 <= len(data):
        if data[at] == _MAVLINK_1:
            length, kind = data[at + 1] + 8, data[at + 5]
        elif data[at] == _MAVLINK_2:
            length, kind = data[at + 1] + 12 + 13 * (data[at + 2] & 1), int.from_bytes(data[at + 7 : at + 10], "little")
        else:
            at += 1
            continue
        if kind in (_GLOBAL_POSITION_INT, _RADIO_STATUS):
            try:
                message = parser.decode(bytearray(data[at : at + length]))
            except mav.MAVError:
                at += 1
                continue
            yield int.from_bytes(data[at - _STAMP_BYTES : at]) / 1e6, message
        at += length + _STAMP_BYTES
