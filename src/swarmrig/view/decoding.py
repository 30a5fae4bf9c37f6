"""Frames in words, by the `describe` of the agent that sent them."""

import sys
from contextlib import redirect_stdout
from functools import lru_cache

from swarmrig.api.agent import Agent, Frame
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.registry import RELAY, SILENT, STRATEGIES
from swarmrig.api.user_code import is_built_in
from swarmrig.errors import AgentFailure, BadInput
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.strategies import declaration
from swarmrig.view.beliefs import MAX_TEXT

_HEX_BYTES = 48


class FrameDescriber:
    """Puts frames into words. A recording can name any file, so a user's agent is loaded only if `trusted`."""

    def __init__(self, setup: Setup, trusted: bool) -> None:
        self._setup = setup
        self._agents: dict[str, Agent] = {}
        self.remark: str | None = None
        """Why some frames are shown as they are, if there is a reason to give."""
        built_in = {SILENT, RELAY, *STRATEGIES.values(), *(declaration(name).station for name in STRATEGIES)}
        for reference, node in {setup.agent_reference(node): node for node in reversed(setup.mission.nodes)}.items():
            if trusted or reference in built_in:
                self._load(reference, node)
            else:
                self.remark = f"To decode frames, add --trust-code. It runs {reference}."
        self.words = lru_cache(maxsize=4096)(self._words)

    def _load(self, reference: str, node: str) -> None:
        try:
            with redirect_stdout(sys.stderr):
                kind = agent_class(reference, node)
                if is_built_in(reference):  # its base that describes will do, and does not warm up a planner
                    kind = next(base for base in kind.__mro__ if "describe" in vars(base))
                self._agents[reference] = Harness(kind, self._setup.briefing(node)).agent
        except (AgentFailure, BadInput) as error:
            self.remark = f"Frames are not decoded: {reference} did not load ({str(error).splitlines()[-1]})."

    def _words(self, frame: Frame) -> str:
        agent = self._agents.get(self._setup.agent_reference(frame.sender))
        try:
            words = agent.describe(frame.payload) if agent else None
        except (Exception, SystemExit) as error:
            words = f"{_raw(frame.payload)} (describe() raised {error!r})"
        return (_raw(frame.payload) if words is None else str(words))[:MAX_TEXT]


def _raw(payload: bytes) -> str:
    if len(payload) > 3 and payload.isascii() and payload.decode().isprintable():
        return payload.decode()
    return payload[:_HEX_BYTES].hex(" ") + " …" * (len(payload) > _HEX_BYTES)
