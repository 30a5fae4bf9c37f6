"""`swarmrig hunt`."""

import math
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from swarmrig.cli.options import (
    EXIT_STATUS,
    FaultOption,
    JsonOption,
    ScenarioArgument,
    SetOption,
    json_output,
    overrides_from,
)
from swarmrig.cli.studying import ClusterOption, WorkersOption, progress_bar
from swarmrig.scenario.fault_table import KINDS
from swarmrig.study.hunt import Hunt, HuntInterrupted, fault_kinds, hunt, save


def command(
    source: ScenarioArgument = "standard",
    cases: Annotated[int, typer.Option(help="How many schedules to try, each with its own seed.")] = 1000,
    first_seed: Annotated[int, typer.Option(help="The first case's seed.")] = 1,
    require: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help='What each run must also meet, such as "ticks < 400".')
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
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try random faults that leave the mission possible, and write the smallest scenario that fails.

    Exits 0 if no case failed, 1 if one did, 2 on bad input and 3 if the rig broke.
    """
    left_out, is_interrupted = fault_kinds(_words(without)), False
    with json_output(as_json) as print_json:
        try:
            with progress_bar() as show:
                result = hunt(
                    source,
                    cases=cases,
                    first_seed=first_seed,
                    require=require or (),
                    kinds=[kind for kind in _words(kinds) or KINDS if kind not in left_out],
                    most_faults=most_faults,
                    seconds=seconds,
                    shrink_seconds=shrink_time,
                    overrides=overrides_from(settings),
                    faults=faults or (),
                    out=out,
                    workers=workers,
                    cluster=cluster,
                    progress=show,
                )
        except HuntInterrupted as interrupted:
            result, is_interrupted = interrupted.result, True
        if result.failure and not result.file:
            save(result, None)
        print_json(_plain(result))
    if not as_json:
        print(_account(result))
    raise typer.Exit(EXIT_STATUS["interrupted"] if is_interrupted else 1 if result.failure else 0)


def _words(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _plain(result: Hunt) -> dict[str, Any]:
    faults = result.scenario and result.scenario.to_plain()["faults"]
    fields = {name: value for name, value in vars(result).items() if name != "scenario"}
    return fields | {"faults": faults, "file": result.file and str(result.file)}


def _account(result: Hunt) -> str:
    if not result.scenario:
        drawn = ", ".join(f"{count} {kind}" for kind, count in result.faults_drawn.most_common())
        outcome = f"No failure in {result.cases} cases, with {result.faults_drawn.total()} faults: {drawn}."
        return "\n".join([outcome, *result.cautions])
    keys = result.scenario.to_plain()
    where = f"Case {result.cases} (seed {result.seed})" if result.cases else f"With no fault added, seed {result.seed}"
    sizes = f"faults: {len(keys['faults'])} of {result.faults_at_first}, vehicles: {result.scenario.fleet.count}"
    lines = [
        f"{where} fails. Shrunk to {sizes}, areas: {len(keys['world']['areas'])}.",
        *("  " + ", ".join(f"{key} = {value}" for key, value in fault.items()) for fault in keys["faults"]),
        f"Failure: {result.failure}",
    ]
    if not result.is_minimal:
        lines.append("Shrinking was cut short, so a smaller case may fail too. --shrink-time limits it.")
    if result.repeats is False:
        lines.append("It did not fail again: does the agent read a clock, or draw from outside briefing.rng?")
    return "\n".join([*lines, f"Fly it as real processes: swarmrig run {shlex.quote(str(result.file))}"])
