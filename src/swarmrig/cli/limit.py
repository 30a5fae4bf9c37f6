"""`swarmrig limit`."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from swarmrig.cli.options import FaultOption, JsonOption, ScenarioArgument, SetOption, json_output, overrides_from
from swarmrig.cli.studying import ClusterOption, WorkersOption, print_table, progress_bar
from swarmrig.study.journal import REPORT_FILE
from swarmrig.study.limit import Limit, limit
from swarmrig.study.report.wording import figure, percent


def command(
    key: Annotated[str, typer.Option(help="The key to search, such as radio.loss.")],
    require: Annotated[
        list[str], typer.Option(metavar="CONDITION", help='What must hold, such as "completion >= 95% and ticks < 80".')
    ],
    source: ScenarioArgument = "standard",
    low: Annotated[float | None, typer.Option("--from", help="The lowest value. Common keys have a default.")] = None,
    high: Annotated[float | None, typer.Option("--to", help="The highest.")] = None,
    step: Annotated[float | None, typer.Option(help="How finely to search. The default is 1% or finer.")] = None,
    seeds: Annotated[int, typer.Option(help="How many seeds each value flies.")] = 40,
    first_seed: Annotated[int, typer.Option(help="The first of them.")] = 1,
    out: Annotated[Path | None, typer.Option(help="A new folder for results.csv and a report.")] = None,
    settings: SetOption = None,
    faults: FaultOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the value of a key at which a requirement stops holding. Exits 0 with any answer, even "no such value"."""
    with json_output(as_json) as print_json:
        with progress_bar() as show:
            answer = limit(
                source,
                key=key,
                require=require,
                low=low,
                high=high,
                step=step,
                seeds=seeds,
                first_seed=first_seed,
                overrides=overrides_from(settings),
                faults=faults or (),
                out=out,
                workers=workers,
                cluster=cluster,
                progress=show,
            )
        print_json({"value": answer.value, **asdict(answer), "text": str(answer)})
    if not as_json:
        _print_points(answer)
        print(f"\n{answer}" + (f"\n{out / REPORT_FILE}" if out else ""))


def _print_points(answer: Limit) -> None:
    names = [name for name in answer.points[0] if name not in ("value", "holds", "confidence", "completion")]
    rows = [
        (
            f"{point['value']:.12g}",
            percent(point["completion"]),
            *(figure(math.nan if point[name] is None else point[name]) for name in names),
            "holds" if point["holds"] else "fails",
            percent(point["confidence"]),
        )
        for point in answer.points
    ]
    print_table([answer.key, "complete", *names, "", "holds in resamples"], rows)
