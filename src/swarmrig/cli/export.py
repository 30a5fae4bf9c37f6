"""`swarmrig export`."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, BinaryIO, Literal, get_args

import typer

from swarmrig.cli.recorded import RecordingArgument, TrustOption, warn_if_cut_off
from swarmrig.errors import BadInput, RigFailure
from swarmrig.files.new_files import write_new
from swarmrig.recording.jsonl import jsonl_lines
from swarmrig.recording.loading import load_run
from swarmrig.recording.mcap_file import Recording

Format = Literal["jsonl", "csv", "html", "png", "gif", "geojson", "foxglove"]
Table = Literal["nodes", "ticks", "frames", "events", "metrics"]
_NOT_FOR_A_TERMINAL = ("html", "png", "gif", "foxglove")
_ENDINGS = {"foxglove": "mcap"}
"""Where a file's ending is not its format's name."""


def command(
    folder: RecordingArgument,
    kind: Annotated[Format | None, typer.Option("--format", help="The default is --out's ending, or jsonl.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new file. The default is standard output.")] = None,
    table: Annotated[Table | None, typer.Option(help="For csv: what a row is. The default is nodes.")] = None,
    tick: Annotated[int | None, typer.Option(min=0, help="For png: the tick to draw. The default is the last.")] = None,
    trusted: TrustOption = False,
) -> None:
    """Write a recorded run in another format."""
    kind = kind or _format_of(out)
    for option, value, needed in (("--table", table, "csv"), ("--tick", tick, "png")):
        if value is not None and kind != needed:
            raise BadInput(f"{option} goes with --format {needed}, not {kind}")
    if out is None and kind in _NOT_FOR_A_TERMINAL and sys.stdout.isatty():
        raise BadInput(f"--format {kind} is not for a terminal; add --out run.{_ENDINGS.get(kind, kind)}")
    recording = load_run(folder)
    pieces, real_stdout = _pieces(recording, kind, table or "nodes", tick, trusted), sys.stdout
    with redirect_stdout(sys.stderr):  # an agent's describe() may print
        if out:
            write_new(out, pieces)
            print(f"wrote {out}", file=real_stdout)
        else:
            _write_piped(real_stdout.buffer, pieces)
    warn_if_cut_off(recording)


def _format_of(out: Path | None) -> Format:
    ending = out.suffix[1:].lower() if out else "jsonl"
    formats: dict[str, Format] = {_ENDINGS.get(kind, kind): kind for kind in get_args(Format)}
    if ending not in formats:
        raise BadInput(f"--out {out}: its ending names no format; add --format with {', '.join(get_args(Format))}")
    return formats[ending]


def _pieces(recording: Recording, kind: Format, table: Table, tick: int | None, trusted: bool) -> Iterator[bytes]:
    """Each format is imported when it is asked for, as some are slow to."""
    if kind == "jsonl":
        yield from (f"{line}\n".encode() for line in jsonl_lines(recording))
    elif kind == "csv":
        from swarmrig.view.tables import csv_pieces

        yield from (piece.encode(errors="backslashreplace") for piece in csv_pieces(recording, table, trusted))
    elif kind == "geojson":
        from swarmrig.geo.features import run_geojson

        yield run_geojson(recording).encode()
    elif kind == "foxglove":
        from swarmrig.view.foxglove.topics import foxglove_pieces

        yield from foxglove_pieces(recording)
    elif kind == "html":
        from swarmrig.view.standalone import html_pieces

        yield from map(str.encode, html_pieces(recording, trusted))
    else:
        from swarmrig.view.pictures import gif, png

        yield png(recording, tick) if kind == "png" else gif(recording)


def _write_piped(pipe: BinaryIO, pieces: Iterable[bytes]) -> None:
    try:
        pipe.writelines(pieces)
        pipe.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), pipe.fileno())  # or Python would try again on its way out
        if not isinstance(error, BrokenPipeError):
            raise RigFailure(f"cannot write to standard output: {error.strerror}") from None
