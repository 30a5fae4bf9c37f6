"""Fits a log-distance radio to a flight's log, by maximum likelihood.

A log has only the frames that arrived, so far out it holds the lucky ones. A plain line through it would come out too
flat; the likelihood here allows for the missing ones. Delivery alone cannot tell a steep loss from a small spread, so
then the spread is taken as given.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from swarmrig.broker.radio.flight_logs import Floats, LinkLog
from swarmrig.broker.radio.settings import Radio
from swarmrig.errors import BadInput

NEAR_M = 40.0
"""Nearer than this, receivers saturate and the error of a fix tells, so a long flight is fitted from here on."""
_LEAST_SPAN, _LEAST_DISTANCES = 1.5, 3
_MOST_SAMPLES, _STRETCHES = 4000, 10
_STRAY_DB, _STRAY_DEVIATIONS, _LEAST_FOR_A_TREND = 30.0, 6.0, 20
_TELLING = 8.0  # the gain in log-likelihood for which a further effect is believed
_NEPERS_PER_DB = math.log(10) / 10
_SHADOWS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_OF_THE_PATH = {
    *("range_m", "ground_range_m", "burst_ticks", "delivery_table", "loss_trace", "ground_gain_db"),
    *("air_exponent", "air_gain_db", "height_m", "ground_height_m", "shadowing_m"),
}


class Fit(NamedTuple):
    """A radio that was fitted to a log, and how far it can be trusted."""

    keys: dict[str, Any]
    """For a scenario's `[radio]` table."""
    near_m: float
    far_m: float
    """The distances between which there are measurements."""
    exponent_error: float
    """Two standard errors, from leaving out each tenth of the log in turn."""
    assumed: list[str]
    """What the log could not tell, in sentences."""


class _Spread(NamedTuple):
    shadowing_db: float
    rayleigh: bool

    def above(self, short_db: Any) -> Any:
        """The log of the chance that a frame is more than this much stronger than the mean."""
        if not self.rayleigh:
            return log_ndtr(-short_db / self.shadowing_db)
        return _log_of_mean(-self._powers(short_db))

    def density(self, excess_db: Floats) -> Any:
        if not self.rayleigh:
            return -0.5 * (excess_db / self.shadowing_db) ** 2 - math.log(self.shadowing_db * math.sqrt(2 * math.pi))
        powers = self._powers(excess_db)
        return _log_of_mean(np.log(_NEPERS_PER_DB * powers) - powers)

    def _powers(self, decibels: Floats) -> Any:
        return np.exp(np.clip(_NEPERS_PER_DB * (decibels[:, None] - self.shadowing_db * _SHADOWS), -200, 200))


def _log_of_mean(logs: Floats) -> Any:
    """Over the depths of shadow. SciPy's logsumexp does the same at ten times the cost."""
    largest = logs.max(axis=1)
    return largest + np.log(np.exp(logs - largest[:, None]) @ _WEIGHTS)


def fit(log: LinkLog, base: Radio, source: str) -> Fit:
    """`base` is a resolved radio, which gives all that the log cannot."""
    keys: dict[str, Any] = base.model_dump(exclude_none=True, exclude=_OF_THE_PATH)
    keys |= {"model": "log-distance", "loss": 0.0}
    plain = Radio(**keys).resolved(Path()).budget()
    keys |= {"tx_dbm": plain.tx_dbm if log.tx_dbm is None else log.tx_dbm, "sensitivity_dbm": plain.sensitivity_dbm}
    assumed, has_signal = [log.remark] * bool(log.remark), len(log.signals) > 0
    rows = _usable(log.signals if has_signal else log.deliveries, source)
    if has_signal and (strays := _strays(rows)).any():
        example = "{1:g} dBm at {0:.0f} m".format(*rows[strays][0])
        assumed.append(f"Strengths far from the trend of the rest, such as {example}, are left out as misreadings.")
        rows = _usable(rows[~strays], source)
    decades = np.log10(np.maximum(rows[:, 0], 1))
    if has_signal:
        at_1m_dbm, exponent, spread = _fit_signal(decades, rows[:, 1])
        error = _error(len(rows), lambda kept: np.polyfit(decades[kept], rows[kept, 1], 1)[0] / 10)
        metres, sent, received = _pooled(log.deliveries).T
        means = at_1m_dbm - 10 * exponent * np.log10(np.maximum(metres, 1))
        if found := _fit_sensitivity(means, sent, received, spread, rows[:, 1].min()):
            keys["sensitivity_dbm"], keys["loss"] = found
        elif not base.has_power or plain.sensitivity_dbm > rows[:, 1].min():
            keys["sensitivity_dbm"] = rows[:, 1].min()
            assumed.append("sensitivity_dbm is the weakest signal in the log. Put your radio's own in its place.")
        else:
            assumed.append("sensitivity_dbm is the scenario's: the log does not show where frames give out.")
    else:
        is_given = plain.rayleigh or plain.shadowing_db > 0
        spread = _Spread(plain.shadowing_db, plain.rayleigh) if is_given else _Spread(0.0, True)
        margin_db, exponent, keys["loss"] = _fit_delivery(decades, rows[:, 1], rows[:, 2], spread, source)
        at_1m_dbm = plain.sensitivity_dbm + margin_db
        error = _error(len(rows), lambda kept: _fit_delivery(decades[kept], rows[kept, 1], rows[kept, 2], spread)[1])
        assumed.append("The log has no signal strengths, so the power, the sensitivity and the spread are assumed.")
    near_m, far_m = float(rows[:, 0].min()), float(rows[:, 0].max())
    if not 1 <= exponent <= 10 or error > exponent / 2:
        raise BadInput(
            f"{source}: from {near_m:.0f} to {far_m:.0f} m the link does not weaken steadily "
            f"(the exponent is {exponent:.1f} ± {error:.1f}), so no fit can be trusted; "
            "log a flight that goes further out"
        )
    keys |= {"exponent": exponent, "system_loss_db": keys["tx_dbm"] - plain.loss_at_1m_db - at_1m_dbm}
    keys |= {"shadowing_db": spread.shadowing_db, "fading": "rayleigh" if spread.rayleigh else "none"}
    for key in ("exponent", "system_loss_db", "shadowing_db", "sensitivity_dbm", "loss"):
        keys[key] = round(float(keys[key]), 3 if key in ("exponent", "loss") else 1)
    return Fit({"frequency_mhz": 2400.0} | keys, near_m, far_m, round(error, 2), assumed)


def _usable(rows: Floats, source: str) -> Floats:
    is_signal = rows.shape[1] == 2
    if not _has_span(rows):
        raise BadInput(
            f"{source}: a fit needs measurements at {_LEAST_DISTANCES} distances or more, "
            f"the farthest at least {_LEAST_SPAN:g} times the nearest"
        )
    if not is_signal:
        return _pooled(rows)
    far = rows[rows[:, 0] >= max(1, min(NEAR_M, rows[:, 0].max() / 10))]
    rows = far if _has_span(far) else rows
    return rows[:: math.ceil(len(rows) / _MOST_SAMPLES)]


def _has_span(rows: Floats) -> bool:
    distances = np.unique(np.maximum(rows[:, 0], 1))
    return len(distances) >= _LEAST_DISTANCES and bool(distances[-1] >= _LEAST_SPAN * distances[0])


def _strays(signals: Floats) -> Any:
    """Which strengths no fade explains. A few of them would pass for a wide spread, and so for many missing frames."""
    if len(signals) < _LEAST_FOR_A_TREND:
        return np.zeros(len(signals), bool)
    decades, dbm = np.log10(np.maximum(signals[:, 0], 1)), signals[:, 1]
    levels = dbm - decades * np.polyfit(decades, dbm, 1)[0]
    offsets = np.abs(levels - np.median(levels))
    return offsets > max(_STRAY_DB, _STRAY_DEVIATIONS * 1.48 * float(np.median(offsets)))


def _pooled(deliveries: Floats) -> Floats:
    """A long log that goes packet by packet, with its neighbours in distance taken together."""
    if len(deliveries) <= _MOST_SAMPLES:
        return deliveries
    parts = np.array_split(deliveries[deliveries[:, 0].argsort(kind="stable")], _MOST_SAMPLES // 10)
    return np.array([(np.average(part[:, 0], weights=part[:, 1]), *part[:, 1:].sum(axis=0)) for part in parts])


def _best(cost: Callable[[Floats], Any], start: list[float], bounds: list[tuple[float, float]]) -> tuple[Floats, float]:
    result = minimize(cost, np.clip(start, *np.transpose(bounds)), bounds=bounds, method="L-BFGS-B")
    return result.x, float(result.fun)


def _fit_signal(decades: Floats, dbm: Floats) -> tuple[float, float, _Spread]:
    """The mean signal at 1 m, the exponent and the spread."""
    middle = float(decades.mean())
    slope, level = np.polyfit(decades - middle, dbm, 1)
    scatter = float(np.std(dbm - level - slope * (decades - middle)))
    floor = dbm.min() - (0.05 if len(dbm) >= 100 else 100)  # a few rows are means, of which none is missing

    bounds = [(level - 30, level + 30), (slope - 40, slope + 40), (0.04, 30)]

    def solve(rayleigh: bool) -> tuple[Floats, float]:
        def cost(values: Floats) -> Any:
            means, spread = values[0] + values[1] * (decades - middle), _Spread(values[2], rayleigh)
            return (spread.above(floor - means) - spread.density(dbm - means)).sum()

        return _best(cost, [level, slope, scatter / (1 + rayleigh)], bounds)

    (steady, steady_cost), (fading, fading_cost) = solve(False), solve(True)
    rayleigh = fading_cost < steady_cost - _TELLING
    level, slope, shadowing_db = (fading if rayleigh else steady).tolist()
    return level - slope * middle, -slope / 10, _Spread(shadowing_db, rayleigh)


def _unlikeliness(margins_db: Floats, loss: float, sent: Floats, received: Floats, spread: _Spread) -> float:
    shares = np.clip((1 - loss) * np.exp(spread.above(-margins_db)), 1e-9, 1 - 1e-9)
    return -float(received @ np.log(shares) + (sent - received) @ np.log1p(-shares))


def _gain_over_flat(cost: float, sent: Floats, received: Floats) -> float:
    share = np.clip(received.sum() / sent.sum(), 1e-9, 1 - 1e-9)
    return -float(received.sum() * np.log(share) + (sent - received).sum() * np.log1p(-share)) - cost


def _fit_sensitivity(
    means_dbm: Floats, sent: Floats, received: Floats, spread: _Spread, weakest_dbm: float
) -> tuple[float, float] | None:
    """With the loss that does not depend on distance. None if delivery does not fall with the signal."""
    if not len(sent):
        return None
    (sensitivity, loss), cost = _best(
        lambda values: _unlikeliness(means_dbm - values[0], values[1], sent, received, spread),
        [weakest_dbm, 0.01],
        [(-200, weakest_dbm), (0, 0.99)],
    )
    return (sensitivity, loss) if _gain_over_flat(cost, sent, received) > _TELLING else None


def _fit_delivery(
    decades: Floats, sent: Floats, received: Floats, spread: _Spread, source: str | None = None
) -> tuple[float, float, float]:
    """The margin at 1 m, the exponent, and the loss that does not depend on distance.

    With a `source` to name, it tries harder, and refuses a log in which delivery does not fall.
    """
    beyond, starts_db = decades - decades.max(), (-15, -5, 5) if source else (-3,)

    def cost(values: Floats) -> float:
        return _unlikeliness(values[0] - 10 * values[1] * beyond, values[2] / 100, sent, received, spread)

    tries = (_best(cost, [margin_db, 2.5, 1], [(-100, 100), (1, 10), (0, 99)]) for margin_db in starts_db)
    (at_farthest_db, exponent, percent), least = min(tries, key=lambda each: each[1])
    if source and _gain_over_flat(least, sent, received) < _TELLING:
        raise BadInput(
            f"{source}: {received.sum() / sent.sum():.0%} of the frames arrived, and no fewer at "
            f"{10 ** decades.max():.0f} m than nearby, so the link's reach cannot be told; "
            "log a flight that goes further out"
        )
    return at_farthest_db + 10 * exponent * decades.max(), exponent, percent / 100


def _error(count: int, estimate: Callable[[Any], float]) -> float:
    """The jackknife, by whole stretches of the log, as neighbouring samples share their luck."""
    stretches = min(_STRETCHES, count)
    stretch_of = np.arange(count) * stretches // count
    return 2 * math.sqrt(stretches - 1) * float(np.std([estimate(stretch_of != each) for each in range(stretches)]))
