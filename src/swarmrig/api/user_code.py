"""How a reference such as `file.py:Class` or `package.module:Class` becomes a class."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from swarmrig.errors import BadInput, suggest

Base = TypeVar("Base")


def is_reference(text: str) -> bool:
    source, _, name = text.rpartition(":")
    return name.isidentifier() and (source.endswith(".py") or all(map(str.isidentifier, source.split("."))))


def is_built_in(reference: str) -> bool:
    return reference.startswith("swarmrig.") and not file_of(reference)


def file_of(reference: str) -> Path | None:
    """The file that a reference names, unless it names a module."""
    source = reference.rpartition(":")[0]
    return Path(source) if source.endswith(".py") else None


def class_name(reference: str) -> str:
    return reference.rpartition(":")[2]


def reference_to(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"


def load_class(reference: str, base: type[Base]) -> type[Base]:
    """A file is run afresh on every call, so that nothing in it carries over from one run to the next."""
    source, _, name = reference.rpartition(":")
    module = _run_file(path) if (path := file_of(reference)) else _import(source)
    found = {key: value for key, value in vars(module).items() if isinstance(value, type) and issubclass(value, base)}
    if name not in found:
        hint = suggest(name, own) if (own := found.keys() - {base.__name__}) else "it defines none"
        raise BadInput(f"{source} has no subclass of swarmrig.{base.__name__} named {name}; {hint}")
    return found[name]


def _import(source: str) -> ModuleType:
    try:
        return import_module(source)
    except ModuleNotFoundError as error:
        if not f"{source}.".startswith(f"{error.name}."):
            raise
        raise BadInput(f"no module {source} is installed; for a file, write path/to/file.py:Class") from None


def _run_file(path: Path) -> ModuleType:
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import the files beside it
    module = sys.modules[f"swarmrig_agent_{path.stem}"] = ModuleType(f"swarmrig_agent_{path.stem}")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
