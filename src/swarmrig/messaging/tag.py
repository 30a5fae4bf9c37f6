"""A short keyed tag on a frame, so that corrupt bytes and a stranger's are never believed."""

from hashlib import blake2s
from hmac import compare_digest

from swarmrig.api.agent import Frame
from swarmrig.caches import memo

TAG_BYTES = 6
"""A guess passes once in 2**48 tries, which no radio has the airtime for."""


def seal(key: bytes, sender: str, body: bytes) -> bytes:
    """The payload for `sender` to transmit: `body`, and a tag that holds for this key and this sender alone."""
    return body + blake2s(b"%b\0%b" % (sender.encode(), body), digest_size=TAG_BYTES, key=key).digest()


@memo(4096)  # in one process, all who hear a frame check the same bytes
def unseal(key: bytes, frame: Frame) -> bytes | None:
    """The body that the frame's sender sealed, or None."""
    body = frame.payload[:-TAG_BYTES]
    return body if compare_digest(seal(key, frame.sender, body), frame.payload) else None
