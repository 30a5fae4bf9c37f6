"""Output that outlives its reader. A run piped into `head` goes on, and ends with its own exit status."""

import io
import os
import sys
from typing import Any, TextIO


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
            return len(data)


def lasting(stream: TextIO) -> io.TextIOWrapper:
    """A stream to the same place that goes quiet once its reader has left."""
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)


def outlive_readers() -> None:
    sys.stdout, sys.stderr = (stream and lasting(stream) for stream in (sys.__stdout__, sys.__stderr__))
