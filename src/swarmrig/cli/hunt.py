"""`swarmrig hunt`."""

import math
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from swarmrig.cli.options import FaultOption, JsonOption, ScenarioArgument, SetOption, json_output, scenario_from
from swarmrig.cli.studying import WorkersOption, progress_bar
from swarmrig.scenario.fault_table import KINDS
from swarmrig.study.hunt import Hunt, fault_kinds, hunt, save


def command(
    source: ScenarioArgument = "standard",
    cases: Annotated[int, typer.Option(help="How many schedules to try, each with its own seed.")] = 1000,
    first_seed: Annotated[int, typer.Option(help="The first case's seed.")] = 1,
    require: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help='What each run must also meet, such as "cost < 400".')
    ] = None,
    kinds: Annotated[str | None, typer.Option(metavar="A,B", help="Draw only these kinds of fault.")] = None,
    without: Annotated[str | None, typer.Option(metavar="A,B", help="Draw none of these kinds.")] = None,
    most_faults: Annotated[int, typer.Option(help="The most faults added to one case.")] = 6,
    seconds: Annotated[float, typer.Option("--time", help="Stop searching after this many seconds.")] = math.inf,
    shrink_time: Annotated[float, typer.Option(help="Stop shrinking after this many seconds.")] = 60,
    out: Annotated[
        Path | None, typer.Option(help="A new .toml file, or a folder, for the result. The default is under runs/.")
    ] = None,
    settings: SetOption = None,
    faults: FaultOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try random faults that leave the mission possible, and write the smallest scenario that fails.

    Exits 0 if no case failed, 1 if one did, 2 on bad input and 3 if the rig broke.
    """
    scenario, left_out = scenario_from(source, settings, faults), fault_kinds(_words(without))
    with json_output(as_json) as print_json:
        with progress_bar() as show:
            result = hunt(
                scenario,
                cases=cases,
                first_seed=first_seed,
                require=require or (),
                kinds=[kind for kind in _words(kinds) or KINDS if kind not in left_out],
                most_faults=most_faults,
                seconds=seconds,
                shrink_seconds=shrink_time,
                out=out,
                workers=workers,
                progress=show,
            )
        if result.failure and not result.file:
            save(result, None)
        print_json(_plain(result))
    if not as_json:
        print(_account(result))
    raise typer.Exit(1 if result.failure else 0)


def _words(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _plain(result: Hunt) -> dict[str, Any]:
    faults = result.scenario and result.scenario.to_plain()["faults"]
    fields = {name: value for name, value in vars(result).items() if name != "scenario"}
    return fields | {"faults": faults, "file": result.file and str(result.file)}


def _account(result: Hunt) -> str:
    if not result.scenario:
        drawn = ", ".join(f"{count} {kind}" for kind, count in result.faults_drawn.most_common())
        return f"No failure in {result.cases} cases, with {result.faults_drawn.total()} faults: {drawn}."
    keys = result.scenario.to_plain()
    where = f"Case {result.cases} (seed {result.seed})" if result.cases else f"With no fault added, seed {result.seed}"
    sizes = f"faults: {len(keys['faults'])} of {result.faults_at_first}, vehicles: {result.scenario.fleet.count}"
    lines = [
        f"{where} fails. Shrunk to {sizes}, areas: {len(keys['world']['areas'])}.",
        *("  " + ", ".join(f"{key} = {value}" for key, value in fault.items()) for fault in keys["faults"]),
        f"Failure: {result.failure}",
        *["Shrinking ran out of time; --shrink-time gives it more."] * (not result.is_minimal),
        *["It did not fail again: does the agent read a clock, or draw from outside briefing.rng?"]
        * (not result.repeats),
        f"Fly it as real processes: swarmrig run {shlex.quote(str(result.file))}",
    ]
    return "\n".join(lines)
