"""Figures as text, the same in the terminal and in the report."""

import math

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
    return figure(mean.value) + ("" if math.isnan(mean.high) else f" ± {figure(mean.high - mean.value)}")


def p_value(p: float) -> str:
    return "<1e-16" if p < 1e-16 else f"{p:.1e}" if p < 0.001 else f"{p:.3f}"
