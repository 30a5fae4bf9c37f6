"""The pictures of `swarmrig radio`: delivery against distance, a fit over its data, and the ground station's map."""

from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from swarmrig.api.links import DEPENDABLE, chance, open_signal_dbm
from swarmrig.api.mission import Mission
from swarmrig.broker.radio.coverage import Coverage
from swarmrig.broker.radio.fitting import Fit
from swarmrig.broker.radio.flight_logs import LinkLog
from swarmrig.broker.radio.settings import Radio

_MOST_DOTS = 5000


def curves_picture(distances_m: list[float], curves: dict[str, list[float]], kind: str) -> bytes:
    axes = _figure(3.6).add_subplot(xlabel="distance (m)", ylabel="share of frames delivered", ylim=(-0.02, 1.02))
    for (label, shares), style in zip(curves.items(), ("o-", "s--"), strict=False):
        axes.plot(distances_m, shares, style, markersize=3, label=label)
    axes.grid(alpha=0.3)
    axes.legend()
    return _saved(axes.figure, kind)


def fit_picture(log: LinkLog, fit: Fit, kind: str) -> bytes:
    radio = Radio(**fit.keys).resolved(Path())
    budget, metres = radio.budget(), np.geomspace(max(fit.near_m / 2, 1), 3 * fit.far_m, 200)
    signal_dbm, panels = open_signal_dbm(budget, metres, 0, 0, False), []
    if len(log.signals):
        panels.append(("signal (dBm)", log.signals[:: 1 + len(log.signals) // _MOST_DOTS].T, signal_dbm))
    if len(log.deliveries):
        at_m, sent, received = log.deliveries[:: 1 + len(log.deliveries) // _MOST_DOTS].T
        shares = (1 - radio.loss) * chance(budget, metres, signal_dbm, False)
        panels.append(("share of frames delivered", np.array([at_m, received / sent]), shares))
    figure = _figure(0.6 + 3 * len(panels))
    for place, (label, dots, curve) in enumerate(panels, 1):
        axes = figure.add_subplot(len(panels), 1, place, xscale="log", xlabel="distance (m)", ylabel=label)
        shown = np.compress(dots[0] >= metres[0], dots, axis=1)
        axes.plot(*shown, ".", markersize=3, alpha=0.2 if len(dots[0]) > 500 else 0.9, label="measured")
        axes.plot(metres, curve, label=f"fit: exponent {radio.exponent:.2f} ± {fit.exponent_error:.2f}")
        axes.axvspan(fit.far_m, metres[-1], color="0.9", label="beyond the measurements")
        axes.set_xlim(metres[0], metres[-1])
        axes.grid(alpha=0.3, which="both")
        axes.legend(loc="lower left")
    return _saved(figure, kind)


def map_picture(heard: Coverage, mission: Mission, kind: str) -> bytes:
    figure, grid = _figure(5.6), (heard.east_m, heard.north_m)
    title = f"Where the ground station is heard, {heard.height_m:g} m above the ground"
    axes = figure.add_subplot(xlabel="east (m)", ylabel="north (m)", aspect="equal", title=title)
    mesh = axes.pcolormesh(*grid, heard.shares, cmap="YlGnBu_r", vmin=0, vmax=1, alpha=0.8, rasterized=True)
    figure.colorbar(mesh, label="share of frames that are strong enough", shrink=0.8)
    if np.ptp(heard.ground_m):
        axes.clabel(axes.contour(*grid, heard.ground_m, colors="0.35", linewidths=0.5), fmt="%g m", fontsize=6)
    if heard.shares.min() < DEPENDABLE < heard.shares.max():
        axes.contour(*grid, heard.shares, [DEPENDABLE], colors="crimson", linewidths=1)
        axes.plot([], [], color="crimson", linewidth=1, label=f"{DEPENDABLE:.0%}")
    for cells, style, label in ((mission.no_fly, "sk", "no-fly cell"), (mission.areas, "oC1", "area")):
        if cells:
            axes.plot(*np.transpose(sorted(cells)) * mission.cell_m, style, markersize=2.5, label=label)
    axes.plot(*mission.position_m(mission.ground)[:2], "^", color="crimson", mec="white", ms=9, label="ground station")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return _saved(figure, kind)


def _figure(inches_high: float) -> Figure:
    return Figure(figsize=(6.4, inches_high), dpi=150, layout="constrained")


def _saved(figure: Any, kind: str) -> bytes:
    figure.savefig(file := BytesIO(), format=kind)
    return file.getvalue()
