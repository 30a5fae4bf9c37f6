"""Markdown for the figures page."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a table with a blank line on each side. Rows from a generator appear as they are measured."""
    print(f"\n{_line(header)}\n{'|---' * len(header)}|")
    for row in rows:
        print(_line(row), flush=True)
    print()


def _line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"
