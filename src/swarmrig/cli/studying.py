"""The options, the progress display and the tables that the long commands share."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

WorkersOption = Annotated[int | None, typer.Option(help="How many runs fly at once. The default is one for each core.")]
ClusterOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Fly on this Dask scheduler's workers.")]

_LINE_EVERY_S = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar on a terminal, and in a log a line now and then. Meanwhile SIGTERM acts like Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console, due = Console(stderr=True), time.monotonic() + _LINE_EVERY_S
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=None)

        def show(stage: str, done: int, total: int | None) -> None:
            nonlocal due
            bar.update(task, description=stage, completed=done, total=total)
            if not console.is_terminal and time.monotonic() > due:
                due = time.monotonic() + _LINE_EVERY_S
                print(f"{stage}: {done}" + (f" of {total}" if total else ""), file=sys.stderr, flush=True)

        yield show


def print_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in header:
        table.add_column(Text(str(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table)
