"""What crosses between processes: topics, batches and their fingerprints, all in msgpack.

A batch is `[tick, [[name, payload], ...]]`. On a `tx` topic the name is the addressee, or nil for a broadcast; on an
`rx` topic it is the sender, and `rssi_dbm` follows the payload where the radio's model has power.
"""

from hashlib import blake2b

PROTOCOL = 2
"""Raise it with any change to a batch, an order or a reply. A greeting and a dismissal keep their form for ever."""

PREFIX = "swarmrig"
"""What every topic begins with."""

RADIO = "radio"
"""The radio's name on the broker and at the sim. No node can have it."""


def fingerprint(batch: bytes) -> bytes:
    return blake2b(batch, digest_size=16).digest()


def topics_of(user: str, prefix: str) -> tuple[str, str]:
    """The topic that a user may read and the one that it may write. For the radio, `+` stands for any node."""
    return (f"{prefix}/tx/+", f"{prefix}/rx/+") if user == RADIO else (f"{prefix}/rx/{user}", f"{prefix}/tx/{user}")
