"""`swarmrig reproduce`."""

import textwrap
import time
from pathlib import Path
from typing import Annotated

import typer

from swarmrig.cli.studying import WorkersOption, print_table, progress_bar
from swarmrig.recording.mcap_file import claim_folder
from swarmrig.study.journal import REPORT_FILE
from swarmrig.study.reproduction.papers import reproduce
from swarmrig.study.reproduction.runner import ExperimentRunner
from swarmrig.study.workers.pool import Pool


def command(
    out: Annotated[Path | None, typer.Option(help="A new folder for the results. The default is under runs/.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only a few points and worlds, to see that it runs.")] = False,
    workers: WorkersOption = None,
) -> None:
    """Rerun the experiments of the two papers, and print each published figure beside ours. Takes some minutes."""
    began = time.monotonic()
    with Pool(workers) as pool, progress_bar() as show:
        folder = claim_folder(out)
        for section in reproduce(ExperimentRunner(pool, folder, quick, show)):
            print(f"\n== {section.title}\n{textwrap.fill(section.text, 100)}\n", flush=True)
            print_table(section.header, section.rows)
    print(f"\nDone in {time.monotonic() - began:.0f} s. With the pictures: {folder / REPORT_FILE}")
