"""What the fork server runs for the nodes on this host."""

import asyncio
import json
from functools import partial

import numpy as np

from swarmrig.api.briefing import Briefing
from swarmrig.navigation.distance_fields import search
from swarmrig.navigation.grid import octile
from swarmrig.navigation.navigator import navigator_for
from swarmrig.node.control_client import ControlClient
from swarmrig.node.main_loop import Node
from swarmrig.node.mqtt_client import BrokerAccess


def main(name: str, address: str, route: bytes, access: BrokerAccess, compiled: bool) -> None:
    if compiled:
        load_compiled_search()
    asyncio.run(Node(name, ControlClient(address, route), access).serve())


def load_compiled_search() -> None:
    from swarmrig.navigation.compiled import accelerate  # Numba costs a process 100 MB and most of a second

    accelerate()
    search(np.zeros((1, 1), np.uint8), 1, [0])  # loaded now, it is not charged to an agent's first step


def learn_the_map(briefing: str) -> None:
    """Search the way to each area once, before the forks, and not once in each. It all follows from the briefing."""
    mission = Briefing.from_plain(json.loads(briefing)).mission
    outermost = [pick(mission.areas, key=key) for pick in (min, max) for key in (sum, lambda cell: cell[0] - cell[1])]
    for motion in {vehicle.motion for vehicle in mission.fleet}:
        navigator = navigator_for(mission.airspace, motion)
        for area in mission.areas:
            navigator.distance(max(outermost, key=partial(octile, area)), area)
