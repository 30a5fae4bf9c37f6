"""Swarmrig's public names. Each is imported on first use, so that a vehicle loads only what it flies with."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmrig.core.agent import Agent as Agent

_HOMES = {
    "core.agent": ["Agent", "Belief", "Decision", "Frame", "Notice", "Observation", "Packet"],
    "core.briefing": ["Briefing"],
    "core.errors": ["AgentFailure", "BadInput", "RigFailure"],
    "core.grid": ["HEADINGS", "STEPS", "State"],
    "core.mission": ["Mission", "Vehicle"],
    "core.navigator": ["Navigator"],
    "formats.loading": ["load_scenario"],
    "formats.preparing": ["prepare"],
    "formats.record": ["Summary", "Watcher"],
    "formats.recording": ["Recording", "load_run"],
    "sim.launch": ["run"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'swarmrig' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"swarmrig.{_HOME_OF[name]}"), name)
    return value
