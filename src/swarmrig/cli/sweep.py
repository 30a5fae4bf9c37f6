"""`swarmrig sweep`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from swarmrig.api.mission import COST_MEANING
from swarmrig.cli.options import EXIT_STATUS, FaultOption, JsonOption, SetOption, json_output, overrides_from
from swarmrig.cli.studying import ClusterOption, WorkersOption, print_table, progress_bar
from swarmrig.errors import BadInput
from swarmrig.files.toml_reading import parse_setting, parse_value
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.study.findings import cautions, headline, impossible_cells, refuse_unread
from swarmrig.study.journal import REPORT_FILE, RESULTS_FILE, Journal
from swarmrig.study.paired import paired_tests
from swarmrig.study.report.figures import leading_figures, mean_in_words, own_figures
from swarmrig.study.results import OUTCOMES, Results
from swarmrig.study.sweep import fly_grid, journal_in, plan_study, publish, workers_for

_MOST_PRINTED, _MOST_OWN_FIGURES = 60, 3


def command(
    source: Annotated[
        str, typer.Argument(metavar="[SCENARIO]", help="A scenario or a study: a file, or a built-in one's name.")
    ] = "standard",
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="A key and its values, such as radio.loss=0,0.3,0.6.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="How many seeds each setting flies.")] = None,
    first_seed: Annotated[int | None, typer.Option(help="The first of them. The default is 1.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new folder, or this study's own to resume it. The default is under runs/.")
    ] = None,
    settings: SetOption = None,
    faults: FaultOption = None,
    compare: Annotated[str | None, typer.Option(metavar="KEY", help="The key whose values the tests compare.")] = None,
    rank_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What they rank by: ticks, or -name where higher is better.")
    ] = None,
    show: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="One more figure to chart.")] = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fly every combination of some settings over the same seeds, and write the results, tests and report.

    Exits 0 when every run has its row, complete or not, and 3 if every run was an error.
    """
    given: dict[str, Any] = {"vary": _varied(vary or []), "set": overrides_from(settings), "show": show}
    given |= {"seeds": seeds, "first_seed": first_seed, "compare": compare, "rank_by": rank_by}
    with redirect_stdout(sys.stderr):  # a mission's file may print
        plan, folder = plan_study(source, given, faults or ()), out or claim_folder(None)
    with json_output(as_json) as print_json, journal_in(folder, plan) as journal:
        resumed = journal.flown
        if resumed:
            print(f"{folder} has {resumed} of the {plan.runs} runs already", file=sys.stderr)
        _fly(journal, workers, cluster)
        results = publish(journal)
        refuse_unread(results)
        plan, finding = results.design, headline(results, paired_tests(results))
        doubts = [*impossible_cells(plan), *cautions(results)]
        outcomes = {outcome: results.count(outcome) for outcome in OUTCOMES[1:-1]}
        files = {"results": str(folder / RESULTS_FILE), "report": str(folder / REPORT_FILE)}
        counts = {"runs": plan.runs, "resumed": resumed, "outcomes": outcomes}
        print_json(counts | files | {"finding": finding, "cautions": doubts, "refused": plan.refused})
    if not as_json:
        print_settings(results)
        print("", *finding, *doubts, *[""] * bool(finding or doubts), *files.values(), sep="\n")
    for _, seed, text in list(results.errors.values())[:1]:
        print(f"swarmrig: {outcomes['error']} runs ended in an error. With seed {seed}: {text}", file=sys.stderr)
    raise typer.Exit(EXIT_STATUS["error"] if outcomes["error"] == plan.runs else 0)


def _fly(journal: Journal, workers: int | None, cluster: str | None) -> None:
    try:
        with progress_bar() as show, workers_for(journal.design, workers, cluster) as running:
            fly_grid(journal, running, show)
    except KeyboardInterrupt:
        journal.write_results()
        print(f"swarmrig: stopped after {journal.flown} runs; resume with --out {journal.folder}", file=sys.stderr)
        raise typer.Exit(EXIT_STATUS["interrupted"]) from None


def print_settings(results: Results) -> None:
    design = results.design
    names = [*leading_figures(results), *own_figures(results)[:_MOST_OWN_FIGURES]]
    rows = [
        (
            *setting.labels.values(),
            f"{results.complete[number].sum()} of {results.flown[number].sum()}",
            *(mean_in_words(results, name, number) for name in names),
        )
        for number, setting in enumerate(design.settings[:_MOST_PRINTED])
    ]
    print_table([*design.keys, "complete", *names], rows)
    if len(design.settings) > len(rows):
        print(f"and {len(design.settings) - len(rows)} more settings")
    of_all = ", ".join(filter(results.counts_every_run, names))
    print(f"Means are of the complete runs{f' ({of_all}: of all runs)' if of_all else ''}, with 95% intervals.")
    if "cost" in names:
        print(f"The cost is {COST_MEANING}.")


def _varied(options: list[str]) -> dict[str, list[Any]]:
    varied: dict[str, list[Any]] = {}
    for text in options:
        key, _ = parse_setting(text, "--vary")
        if key in varied:
            raise BadInput(f"--vary {key} is given twice; list all its values in one, such as {key}=A,B")
        listed = text.partition("=")[2]
        as_toml = parse_value(f"[{listed}]")
        varied[key] = as_toml if isinstance(as_toml, list) else list(map(parse_value, _items(listed)))
    return varied


def _items(listed: str) -> list[str]:
    """What stands between the commas, but for those inside brackets."""
    items: list[str] = []
    depth = 0
    for part in listed.split(","):
        items.append(f"{items.pop()},{part}" if depth > 0 else part)
        depth += sum(map(part.count, "[{")) - sum(map(part.count, "]}"))
    return [item for item in items if item.strip()]
