"""How kernels are compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit

from swarmrig.navigation import search

Array = Any
Record = Any

wide: Any = np.int64
"""Numba compiles a helper anew for each type of argument, and for each literal. Passing `wide(x)` makes them one."""
ZERO, ONE, NO = wide(0), wide(1), np.bool_(False)

# Without reference counts (`_nrt`) and Python wrappers, calls cost less and compile in half the time.
_PLAIN = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
helper = njit(no_cpython_wrapper=True, **_PLAIN)
inline = njit(no_cpython_wrapper=True, forceinline=True, **_PLAIN)

_SOURCES = [Path(search.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
_STAMP = crc32(b"".join(source.read_bytes() for source in _SOURCES))


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. Numba's cache misses a change in a callee's file, so the name tracks them all."""
    function.__qualname__ += f"_{_STAMP:08x}"
    return njit(cache=True, nogil=True, **_PLAIN)(function)
