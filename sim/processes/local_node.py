"""What the fork server runs for a node on this host."""

import asyncio

from swarmrig.link.line import Line
from swarmrig.link.node import Node
from swarmrig.link.post import Access


def main(name: str, address: str, route: bytes, access: Access, compiled: bool) -> None:
    if compiled:
        load_compiled_search()
    asyncio.run(Node(name, Line(address, route), access).serve())


def load_compiled_search() -> None:
    import numpy as np

    from swarmrig.core.compiled import accelerate  # Numba costs a process 100 MB and most of a second
    from swarmrig.core.fields import search

    accelerate()
    search(np.zeros((1, 1), np.uint8), 1, [0])  # loaded now, it is not charged to an agent's first step
