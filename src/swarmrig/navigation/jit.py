"""How Numba compiles the helpers of every kernel, and what the user is told meanwhile."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from importlib import import_module
from subprocess import DEVNULL, Popen
from typing import Any

from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_BLAS = "scipy.linalg.cython_blas"
if _BLAS not in sys.modules:
    # For its np.correlate alone, which can do without, Numba would import SciPy: an eighth of a process's start.
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The code of a helper, which only ever runs as a part of the kernels that link it in.

    Numba would optimise it and make machine code of it, and then do both again within each caller, at every level.
    """

    _final_module: Any

    def _optimize_functions(self, _module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        whole, self._final_module = self._final_module, self._final_module.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # for which LLVM emits nothing
        super()._finalize_final_module()
        self._final_module = whole


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


HELPER: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "pipeline_class": _HelperCompiler}
"""Numba's options for a function that only compiled code calls."""
BORROWING: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
"""For code that makes no array. It counts no references, which would take longer than a small function's work."""


class _OnCompiling(event.Listener):  # type: ignore[misc]
    def __init__(self, act: Callable[[], object]) -> None:
        self._act_once = cache(act)

    def on_start(self, _: event.Event) -> None:
        self._act_once()

    def on_end(self, _: event.Event) -> None:
        pass


@cache
def _announce(part: str) -> None:
    print(f"Compiling {part} for this machine. That takes some seconds, and only the first time.", file=sys.stderr)


def announce_compiling(part: str) -> AbstractContextManager[None]:
    """Tells the user what the wait is for, if Numba finds a kernel missing from its cache meanwhile."""
    return event.install_listener("numba:compile", _OnCompiling(lambda: _announce(part)))


@contextmanager
def compiling_beside(warm_up: Callable[[], None]) -> Iterator[None]:
    """If the block has to compile, another process calls `warm_up` meanwhile, so that its kernels are cached too."""
    command = [sys.executable, "-P", "-c", f"from {warm_up.__module__} import {warm_up.__name__} as job; job()"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with ExitStack() as stack:
        listener = _OnCompiling(lambda: stack.enter_context(Popen(command, env=environment, stderr=DEVNULL)))
        with event.install_listener("numba:compile", listener):
            yield
