"""`swarmrig radio`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from rich.console import Console
from rich.table import Table

from swarmrig.api.link_model import GuardedLinkModel
from swarmrig.api.links import DEPENDABLE, reach_m
from swarmrig.api.mission import GROUND
from swarmrig.api.watchdog import Watchdog
from swarmrig.broker.radio import flight_logs
from swarmrig.broker.radio.coverage import Coverage, coverage
from swarmrig.broker.radio.settings import Radio
from swarmrig.cli.options import JsonOption, ScenarioArgument, SetOption, json_output, scenario_from
from swarmrig.errors import BadInput
from swarmrig.files.new_files import PICTURE_ENDINGS, check_new, write_new
from swarmrig.files.toml_writing import toml_text
from swarmrig.node.onboard_log import LOG_SUFFIX
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.setup import Setup

_MOST_STEPS = 24
_BAR_COLUMNS = 20
_MAP_COLUMNS, _SHADES = 64, " ░▒▓█"
_LABELS = {"vehicles": "vehicle to vehicle", "ground": "with the ground station"}

Shown = tuple[dict[str, Any], list[Any], dict[Path, bytes]]
"""What a use of the command gives: its JSON, what it prints in place of that, and its files."""


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    log: Annotated[
        Path | None,
        typer.Option("--fit", metavar="FILE", help="Fit a radio to a flight: a CSV file, a .tlog or a recording."),
    ] = None,
    as_map: Annotated[bool, typer.Option("--map", help="Show where the ground station is heard.")] = False,
    height_m: Annotated[
        float | None, typer.Option(min=0, max=20_000, help="The vehicles' height above the ground, if not their own.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Also draw it in a new .png, .svg or .pdf file. A fit is saved beside that, as .toml."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a radio's delivery against distance, map it over the site, or fit it to a flight of your own."""
    if log and (as_map or height_m is not None):
        raise BadInput("--fit goes with neither --map nor --height-m; save the fit with --out, and map that file")
    if height_m is not None and math.isnan(height_m):
        raise BadInput("--height-m is nan; accepted: metres above the ground")
    if log and out and out.suffix.lower() == ".toml":
        out = out.with_suffix(".png")
    if out:
        check_new(out, PICTURE_ENDINGS)
    if out and log:
        check_new(out.with_suffix(".toml"))
    with json_output(as_json) as print_json:
        setup = prepare(scenario_from(source, settings))
        if log:
            document, lines, files = _fitted(log, setup.scenario.radio, source == "standard" and not settings, out)
        else:
            first = setup.mission.fleet[0]
            if height_m is None:
                height_m = first.level_m if first.airframe else setup.mission.altitude_m
            document, lines, files = (_mapped if as_map else _curves)(setup, height_m, out)
        for path, content in files.items():
            write_new(path, [content])
        print_json(document)
    for line in () if as_json else lines:
        Console(markup=False, highlight=False, soft_wrap=isinstance(line, str)).print(line)


def _pictures() -> Any:
    from swarmrig.cli import radio_pictures  # matplotlib is slow to import

    return radio_pictures


def _fitted(path: Path, base: Radio, is_default: bool, out: Path | None) -> Shown:
    from swarmrig.broker.radio.fitting import fit  # and so is SciPy
    from swarmrig.recording.link_log import recorded_links
    from swarmrig.recording.loading import load_run

    if path.is_dir() or path.suffix in (LOG_SUFFIX, ".mcap"):
        recording = load_run(path)
        log, base = recorded_links(recording), recording.setup.scenario.radio if is_default else base
    elif path.suffix.lower() == ".tlog":
        log, base = flight_logs.read_tlog(path), Radio(profile="sik").resolved(Path()) if is_default else base
    else:
        log = flight_logs.read_csv(path)
    found = fit(log, base, str(path))
    half_m = reach_m(Radio(**found.keys).resolved(Path()).budget(), 0.0, 0.0, False, 0.5)
    beyond = f"{half_m / found.far_m:.1f} times as far as was measured, so that is a guess."
    notes = [
        f"Trust this as far as it was measured: from {found.near_m:.0f} to {found.far_m:.0f} m, at the heights flown.",
        f"The exponent is {found.keys['exponent']:.2f} ± {found.exponent_error:.2f}.",
        f"Half of the frames are strong enough at {half_m:,.0f} m" + (f", {beyond}" if half_m > found.far_m else "."),
        *found.assumed,
    ]
    text, files = "".join(f"# {note}\n" for note in notes) + toml_text({"radio": found.keys}), {}
    if out:
        files = {
            out.with_suffix(".toml"): text.encode(),
            out: _pictures().fit_picture(log, found, out.suffix[1:].lower()),
        }
    figures = {"exponent": found.keys["exponent"], "exponent_error": found.exponent_error, "half_delivered_m": half_m}
    document = {"radio": found.keys, **figures, "measured_from_m": found.near_m, "trusted_to_m": found.far_m}
    ending = (
        f"Saved {' and '.join(map(str, files))}." if files else "--out NAME.png saves this and plots it over the data."
    )
    return document | {"assumed": found.assumed}, [text, f"# {ending}"], files


def _mapped(setup: Setup, height_m: float, out: Path | None) -> Shown:
    station, own_model = setup.briefing(GROUND), setup.scenario.radio.own_model
    with Watchdog():
        model = GuardedLinkModel(own_model, station.params, setup.scenario.step_timeout_s) if own_model else None
        heard = coverage(station, height_m, model)
    covered = float((heard.shares >= DEPENDABLE).mean())
    lines = [
        *_shaded(heard, setup.mission.position_m(setup.mission.ground)),
        f"North is up, and G is the ground station. The shades run from none of its frames ( ) to all ({_SHADES[-1]}).",
        f"At {height_m:g} m above the ground, {covered:.0%} of the map gets {DEPENDABLE:.0%} of them or more.",
    ]
    if setup.scenario.radio.loss:
        lines.append(f"radio.loss takes another {setup.scenario.radio.loss:.0%} everywhere.")
    grid = {"east_m": heard.east_m, "north_m": heard.north_m, "delivery": heard.shares}
    document = {"height_m": height_m, "covered": round(covered, 4)} | {k: v.round(3).tolist() for k, v in grid.items()}
    return document, lines, {out: _pictures().map_picture(heard, setup.mission, out.suffix[1:].lower())} if out else {}


def _shaded(heard: Coverage, station_m: tuple[float, ...]) -> Iterator[str]:
    every = max(heard.shares.shape) / _MAP_COLUMNS
    rows, columns = (
        np.arange(0, side, every * tall).astype(int) for side, tall in zip(heard.shares.shape, (2, 1), strict=True)
    )
    station = np.abs(heard.north_m[rows] - station_m[1]).argmin(), np.abs(heard.east_m[columns] - station_m[0]).argmin()
    shades = np.array(list(_SHADES))[np.rint(heard.shares[rows][:, columns] * (len(_SHADES) - 1)).astype(int)]
    shades[station] = "G"
    return (f"│{''.join(row)}│" for row in shades[::-1])


def _curves(setup: Setup, height_m: float, out: Path | None) -> Shown:
    from swarmrig.broker.radio.delivery_curve import delivery  # it loads Numba

    scenario, radio, world = setup.scenario, setup.scenario.radio, setup.scenario.world
    budget, star = radio.budget(), radio.topology == "star"
    horizons = {
        link: reach_m(budget, height_m, 0.0 if link == "ground" else height_m, link == "ground", 0.02)
        for link in _LABELS
    }
    if star or horizons["ground"] == horizons["vehicles"]:
        del horizons["vehicles" if star else "ground"]
    diagonal_m = math.hypot(*world.size) * world.cell_m
    span_m = 1.1 * max(each if 0 < each < math.inf else diagonal_m for each in horizons.values())
    decade = 10.0 ** math.floor(math.log10(span_m / _MOST_STEPS))
    step_m = next(times * decade for times in (1, 2, 2.5, 5, 10) if times * decade * _MOST_STEPS >= span_m)
    steps = math.ceil(span_m / step_m)
    curves = {
        link: delivery(radio, step_m, steps, with_ground=link == "ground", height_m=height_m, seed=scenario.seed)
        for link in horizons
    }
    distances_m, files = [round(step * step_m, 9) for step in range(steps + 1)], {}
    if out:
        labelled = {_LABELS[link]: shares for link, shares in curves.items()}
        files[out] = _pictures().curves_picture(distances_m, labelled, out.suffix[1:].lower())
    heights = [f"The vehicles are {height_m:g} m above flat ground."] * budget.by_height
    document = {"distance_m": distances_m, "delivery": curves, "height_m": height_m, "radio": _finite(radio)}
    return document, [_bars(distances_m, curves), *_facts(radio, scenario.tick_s), *heights], files


def _bars(distances_m: list[float], curves: dict[str, list[float]]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("metres", justify="right")
    for link in curves:
        table.add_column(_LABELS[link], min_width=_BAR_COLUMNS + 5)
    for metres, *shares in zip(distances_m, *curves.values(), strict=True):
        table.add_row(f"{metres:g}", *(f"{share:4.0%} {'█' * round(share * _BAR_COLUMNS)}" for share in shares))
    return table


def _facts(radio: Radio, tick_s: float) -> Iterator[str]:
    yield f"\nA node may offer {radio.frames_per_tick} frames a tick, of up to {radio.mtu_bytes} bytes."
    bytes_per_tick, overhead = radio.airtime_budget(tick_s)
    if bytes_per_tick:
        yield f"A full frame is on the air for {1000 * radio.airtime_s(radio.mtu_bytes):.4g} ms."
        each_frame = f", if each frame counts as {overhead:.0f} bytes longer" if overhead else ""
        yield f"Alone, a node can keep up {bytes_per_tick:,.1f} bytes a tick{each_frame}."
    if radio.burst_ticks and 0 < radio.loss < 1:
        yield f"Losses come in bursts of {radio.burst_ticks:g} ticks on average."
    if radio.topology == "star":
        yield "A frame between two vehicles crosses two of these links."


def _finite(radio: Radio) -> dict[str, Any]:
    """The settings for JSON, which has no infinity."""
    return {key: None if value == math.inf else value for key, value in radio.model_dump(exclude_none=True).items()}
