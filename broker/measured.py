"""Measurements that drive a channel: delivery against distance, and a recorded sequence of losses."""

from pathlib import Path


def delivery_table(source: tuple[tuple[float, float], ...], folder: Path) -> tuple[tuple[float, float], ...]:
    return tuple(sorted(source))


def loss_trace(source: tuple[tuple[int, int], ...], folder: Path) -> tuple[tuple[int, int], ...]:
    return source
