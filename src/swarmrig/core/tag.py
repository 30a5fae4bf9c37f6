"""The same as `swarmrig.seal` and `swarmrig.unseal`."""

from swarmrig.messaging.tag import seal, unseal

__all__ = ["seal", "unseal"]
