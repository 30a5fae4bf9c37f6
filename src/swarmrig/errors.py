"""The three ways a command can fail, told apart by whose mistake it was."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class BadInput(ValueError):
    """The user's file or option is wrong. The message names the place and what is accepted."""


class RigFailure(RuntimeError):
    """The rig broke: a process died, a batch was altered, a deadline passed."""


class AgentFailure(RigFailure):
    """An agent, a mission, a link model or a watcher raised, hung or returned something unusable."""

    def __init__(self, node: str, tick: int, problem: str) -> None:
        super().__init__(node, tick, problem)
        self.node, self.tick, self.problem = node, tick, problem

    def __str__(self) -> str:
        return f"{self.node} failed in tick {self.tick}: {self.problem}"


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Puts the file or the key in front of any `BadInput` from inside."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def suggest(word: str, accepted: Iterable[str]) -> str:
    """The end of a message about an unknown word: its likely meaning, or else what is accepted."""
    from difflib import get_close_matches  # a board that meets no mistake need not hold it

    words = list(accepted)
    if close := get_close_matches(word.lower(), words, n=1):
        return f"did you mean {close[0]}?"
    shown = words if len(words) <= 24 else [*words[:3], "...", *words[-2:]]
    return "accepted: " + ", ".join(shown)
