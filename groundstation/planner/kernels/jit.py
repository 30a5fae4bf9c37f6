"""How kernels are compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit

from swarmrig.navigation import search
from swarmrig.navigation.jit import BORROWING, HELPER

Array = Any
Record = Any

wide: Any = np.int64
"""Numba compiles a helper anew for each type of argument, and for each literal. Passing `wide(x)` makes them one."""
ZERO, ONE, NO = wide(0), wide(1), np.bool_(False)

helper = njit(**BORROWING | HELPER)
inline = njit(forceinline=True, **BORROWING | HELPER)

_SOURCES = [Path(search.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
_STAMP = crc32(b"".join(source.read_bytes() for source in _SOURCES))


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. Numba's cache misses a change in a callee's file, so the name tracks them all."""
    function.__qualname__ += f"_{_STAMP:08x}"
    return njit(cache=True, nogil=True, **BORROWING)(function)
