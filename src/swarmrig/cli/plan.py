"""`swarmrig plan`."""

import gc
import math
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from swarmrig.api.mission import COST_MEANING, Mission
from swarmrig.api.rules import MissionRules
from swarmrig.api.rules_guard import Tracks
from swarmrig.cli.options import JsonOption, ScenarioArgument, SetOption, json_output, scenario_from
from swarmrig.cli.studying import progress_bar
from swarmrig.errors import BadInput
from swarmrig.files.new_files import PICTURE_ENDINGS, check_new
from swarmrig.scenario.missions import MissionClass
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.wording import some

if TYPE_CHECKING:
    from swarmrig.groundstation.planner import Plan

_AREAS_SHOWN = 12


def command(
    source: ScenarioArgument = "standard",
    settings: SetOption = None,
    planner: Annotated[
        Literal["macs", "macs-thesis"] | None, typer.Option(help="The default is the scenario's ground.planner.")
    ] = None,
    seconds: Annotated[float | None, typer.Option("--time", metavar="SECONDS", help="Stop after this long.")] = None,
    iterations: Annotated[
        int | None, typer.Option(help="Stop after this many, which repeats exactly. 500 unless --time is given.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the plan in a new .png, .svg or .pdf file.")] = None,
    export: Annotated[
        Literal["qgc", "wpl", "geojson"] | None, typer.Option(help="Write a mission for each vehicle, with a way home.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder for --export.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Plan routes without flying them. Exits 0 if they cover every area, 1 if some are left and 2 on bad input."""
    if plot:
        check_new(plot, PICTURE_ENDINGS)
    if out and not export:
        raise BadInput("--out needs --export qgc, wpl or geojson")
    if export:
        from swarmrig.geo.exporting import export_plan, export_tracks, prepare_export  # shapely is slow to import
    scenario = scenario_from(source, settings)
    setup = prepare_export(scenario, out) if export else prepare(scenario)
    with json_output(as_json) as print_json:
        rules, began = MissionClass(setup.scenario).build(setup.mission, setup.starts), time.perf_counter()
        if type(rules.rules).plan is not MissionRules.plan and (planner, seconds, iterations) != (None,) * 3:
            raise BadInput(f"a {setup.mission.name} makes its own plan, and takes no --planner, --time or --iterations")
        if (tracks := rules.plan(setup.scenario.max_ticks)) is not None:
            _show_tracks(tracks, time.perf_counter() - began, print_json if as_json else None)
            if plot:
                _draw(plot, tracks, setup.mission)
            if export and out:
                print(*export_tracks(setup, tracks, export, out), sep="\n")
            return
        if not (setup.mission.areas or rules.rules.areas):
            raise BadInput(f"there is nothing to plan: a {setup.mission.name} has no areas, and no plan() of its own")
        made = _planned(setup, planner or setup.scenario.ground.planner, seconds, iterations)
        if as_json:
            print_json(plain_plan(made))
        else:
            _print(made, setup)
        if plot:
            _draw(plot, made, setup.mission)
        if export and out and (made.left or made.stranded):
            print("nothing was exported, since the plan is incomplete")
        elif export and out:
            print(*export_plan(setup, made.paths, made.routes, export, out), sep="\n")
    raise typer.Exit(1 if made.left or made.stranded else 0)


def _show_tracks(tracks: Tracks, seconds: float, print_json: Callable[[Any], None] | None) -> None:
    lengths_m = {name: round(sum(map(math.dist, track, track[1:])), 1) for name, track in tracks.items()}
    if print_json:
        print_json({"seconds": seconds, "lengths_m": lengths_m, "tracks_m": tracks})
        return
    print(f"{len(tracks)} tracks planned in {seconds:.2f} s")
    for name, track in tracks.items():
        print(f"{name}: {len(track)} points, {lengths_m[name] / 1000:.2f} km from home to home")


def _draw(path: Path, plan: "Plan | Tracks", mission: Mission) -> None:
    from swarmrig.groundstation.planner.picture import draw, draw_tracks  # matplotlib is slow to import

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(plan, dict):
            draw_tracks(mission, plan, path)
        else:
            draw(plan, path)
    except OSError as error:
        raise BadInput(f"--plot {path}: {error.strerror}") from None


def _planned(setup: Setup, planner: str, seconds: float | None, iterations: int | None) -> "Plan":
    from swarmrig.groundstation.planner import THOROUGH_ITERATIONS, plan, warm_up  # `--help` does without them

    if seconds is None and iterations is None:
        iterations = THOROUGH_ITERATIONS
    with progress_bar() as show:
        show("loading the planner", 0, None)
        warm_up(planner)
        gc.freeze()  # one sweep over Numba's objects takes longer than a short --time
        show("measuring legs", 0, None)
        return plan(
            setup.mission,
            setup.starts,
            tick_s=setup.scenario.tick_s,
            planner=planner,
            seconds=seconds,
            iterations=iterations,
            seed=setup.scenario.seed,
            progress=lambda share: show("planning", round(100 * share), 100),
        )


def plain_plan(plan: "Plan") -> dict[str, Any]:
    def listed(states_of: dict[str, Any]) -> dict[str, Any]:
        return {name: [[*cell, heading] for cell, heading in states] for name, states in states_of.items()}

    return {
        "distance": plan.distance,
        "cost": plan.cost,
        "makespan": plan.makespan,
        "flights": {name: cost._asdict() for name, cost in plan.flights.items()},
        "seconds": plan.seconds,
        "left": [{"area": area, "reason": reason} for area, reason in plan.left.items()],
        "stranded": plan.stranded,
        "routes": listed(plan.routes),
        "paths": listed(plan.paths),
    }


def _print(plan: "Plan", setup: Setup) -> None:
    console, scenario, total = Console(highlight=False), setup.scenario, len(setup.mission.areas)
    covered = Text(f"{total - len(plan.left)} of {total} areas", "bold red" if plan.left else "bold green")
    console.print(covered, f"planned in {plan.seconds:.2f} s")
    console.print(
        f"distance {plan.distance:.1f} cells ({plan.distance * scenario.world.cell_m / 1000:.2f} km), "
        f"longest flight {_longest(plan, scenario)}, cost {plan.cost:.1f} ({COST_MEANING})",
        soft_wrap=True,
    )
    table = Table(
        "vehicle", "areas", "flight" if plan.flights else "ticks", "route", box=None, pad_edge=False, header_style="dim"
    )
    for name, route in plan.routes.items():
        stops = "cannot get home" if name in plan.stranded else _some([stop.cell for stop in route])
        cost = plan.flights.get(name)
        takes = f"{cost.seconds:.0f} s, {cost.energy_wh:.1f} Wh" if cost else str(len(plan.paths[name]) - 1)
        table.add_row(name, str(len(route)), takes, Text(stops))
    console.print(table)
    for reason in dict.fromkeys(plan.left.values()):
        areas = [area for area, why in plan.left.items() if why == reason]
        console.print(Text(f"{len(areas)} left ({reason}): {_some(areas)}", "red"), soft_wrap=True)


def _longest(plan: "Plan", scenario: Scenario) -> str:
    if len(plan.flights) == len(plan.paths):
        seconds = max(cost.seconds for cost in plan.flights.values())
        return f"{seconds:.0f} s ({seconds / 60:.1f} min)"
    cells = max(sum(math.dist(a.cell, b.cell) for a, b in pairwise(path)) for path in plan.paths.values())
    return f"{plan.makespan} ticks ({scenario.minutes(plan.makespan, cells):.1f} min)"


def _some(cells: list[tuple[int, int]]) -> str:
    return some([f"{x},{y}" for x, y in cells], " ", _AREAS_SHOWN)
