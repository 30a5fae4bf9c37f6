"""Random streams, each keyed by its purpose, so that no draw in a run shifts another."""

from hashlib import blake2b
from random import Random


def derive(seed: int, *purpose: str | int, size: int = 8) -> bytes:
    """Bytes that follow from the seed and the purpose, and give away neither."""
    return blake2b(repr((seed, *purpose)).encode(), digest_size=size).digest()


def stream(seed: int, *purpose: str | int) -> Random:
    return Random(int.from_bytes(derive(seed, *purpose)))
