"""`swarmrig radio`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from swarmrig.api.links import reach_m
from swarmrig.broker.radio import delivery_curve as sounding
from swarmrig.broker.radio.settings import Radio
from swarmrig.cli.options import JsonOption, ScenarioArgument, SetOption, json_output, scenario_from
from swarmrig.errors import BadInput
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.site import SiteTable

_MOST_STEPS = 24
_BAR_COLUMNS = 20
_PLOT_FORMATS = (".png", ".svg", ".pdf")
_LABELS = {"vehicles": "vehicle to vehicle", "ground": "with the ground station"}


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    out: Annotated[Path | None, typer.Option(help="Also draw the curves in a new .png, .svg or .pdf file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Send frames through a scenario's radio in open air, and show the share delivered at each distance."""
    if out and out.suffix.lower() not in _PLOT_FORMATS:
        raise BadInput(f"--out {out}: accepted: a name that ends in {', '.join(_PLOT_FORMATS)}")
    scenario = prepare(scenario_from(source, settings)).scenario
    distances_m, curves = _sound(scenario)
    if out:
        _plot(distances_m, curves, out)
    with json_output(as_json) as print_json:
        print_json({"distance_m": distances_m, "delivery": curves, "radio": _finite(scenario.radio)})
    if not as_json:
        _print(distances_m, curves)
        print(*_facts(scenario.radio, scenario.tick_s), sep="\n")


def _sound(scenario: Scenario) -> tuple[list[float], dict[str, list[float]]]:
    radio, world = scenario.radio, scenario.world
    star = radio.topology == "star"
    links = {} if star else {"vehicles": False}
    if star or radio.ground_range_m is not None or radio.ground_gain_db or radio.ground_height_m != radio.height_m:
        links["ground"] = True
    height_m = (scenario.site or SiteTable()).altitude_m
    horizons = [reach_m(radio.budget(), height_m, 0 if each else height_m, each, 0.02) for each in links.values()]
    span_m = 1.1 * max(each if 0 < each < math.inf else math.hypot(*world.size) * world.cell_m for each in horizons)
    decade = 10.0 ** math.floor(math.log10(span_m / _MOST_STEPS))
    step_m = next(times * decade for times in (1, 2, 2.5, 5, 10) if times * decade * _MOST_STEPS >= span_m)
    steps = math.ceil(span_m / step_m)
    curves = {
        link: sounding.delivery(radio, step_m, steps, with_ground=with_ground, height_m=height_m, seed=scenario.seed)
        for link, with_ground in links.items()
    }
    return [round(step * step_m, 9) for step in range(steps + 1)], curves


def _print(distances_m: list[float], curves: dict[str, list[float]]) -> None:
    table = Table(box=None, pad_edge=False)
    table.add_column("metres", justify="right")
    for link in curves:
        table.add_column(_LABELS[link], min_width=_BAR_COLUMNS + 5)
    for metres, *shares in zip(distances_m, *curves.values(), strict=True):
        table.add_row(f"{metres:g}", *(f"{share:4.0%} {'█' * round(share * _BAR_COLUMNS)}" for share in shares))
    Console().print(table)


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


def _plot(distances_m: list[float], curves: dict[str, list[float]], out: Path) -> None:
    from matplotlib.figure import Figure  # slow to import

    figure = Figure(figsize=(6.4, 3.6), dpi=150, layout="constrained")
    axes = figure.add_subplot(xlabel="distance (m)", ylabel="share of frames delivered", ylim=(-0.02, 1.02))
    for (link, shares), style in zip(curves.items(), ("o-", "s--"), strict=False):
        axes.plot(distances_m, shares, style, markersize=3, label=_LABELS[link])
    axes.grid(alpha=0.3)
    axes.legend()
    try:
        with out.open("xb") as file:
            figure.savefig(file, format=out.suffix[1:].lower())
    except OSError as error:
        raise BadInput(f"--out {out}: {error.strerror}; give the name of a new file") from None
