"""Figures as text, the same in the terminal and in the report."""

import math

from swarmrig.api.mission import COST_MEANING
from swarmrig.study.statistics import Estimate


def figure(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"


def percent(share: float) -> str:
    """Never rounded up to 100% or down to 0."""
    if math.isnan(share):
        return "-"
    return f"{min(max(share, 0.001), 0.999):.1%}".replace(".0%", "%") if 0 < share < 1 else f"{share:.0%}"


def with_interval(mean: Estimate) -> str:
    value, reach = figure(mean.value), mean.high - mean.value
    if math.isnan(reach):
        return value
    decimals = 0 if abs(mean.value) >= 1000 else 1 if abs(mean.value) >= 10 else None
    return f"{value} ± {figure(reach) if decimals is None else format(reach, f',.{decimals}f')}"


def p_value(p: float, equals: str = "") -> str:
    """Never rounded across 0.05."""
    if p < 1e-16:
        return "< 1e-16"
    return equals + (f"{p:.1e}" if p < 0.001 else f"{min(p, 0.049) if p < 0.05 else p:.3f}")


def titled(name: str) -> str:
    """A figure's name, with its meaning where the name alone would mislead."""
    return f"{name} ({COST_MEANING})" if name == "cost" else name
