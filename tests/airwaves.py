"""A channel on a bench: nodes stand where they are put, and the test says who sends what."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from swarmrig.api.mission import Mission, Vehicle
from swarmrig.broker.radio.channel import Channel
from swarmrig.broker.radio.settings import Radio
from swarmrig.broker.radio.traffic import EVERYONE, Offers


class Bench:
    """`cells` has a place for each vehicle and then one for the ground station. Nothing is lost unless asked for.

    With `groups`, each vehicle is a group of its own.
    """

    def __init__(
        self,
        cells,
        *,
        seed=1,
        cell_m=20.0,
        no_fly=(),
        names=None,
        faults=(),
        up_m=0.0,
        terrain=None,
        groups=(),
        tick_s=1.0,
        **radio,
    ):
        names = names or [f"uav{number}" for number in range(1, len(cells))]
        fleet = tuple(Vehicle(name, "rotor", group=n * bool(groups)) for n, name in enumerate(names))
        self.mission = Mission((40, 40), 3, "strict", (), frozenset(no_fly), tuple(cells[-1]), fleet, cell_m)
        self.mission, self.up_m = replace(self.mission, altitude_m=up_m, terrain=terrain), up_m
        self.radio = Radio(**{"loss": 0.0} | radio).resolved(Path())
        self.channel = Channel(self.radio, self.mission, seed, tick_s, groups)
        self.channel.set_faults(faults)
        self.places, self.tick, self.drops = np.array(cells, np.int32), 0, []

    def step(self, *frames):
        """Play a tick in which these (sender, payload[, addressee]) are offered. Returns the inboxes at its start."""
        self.tick += 1
        arrivals = self.channel.deliver(self.tick)
        self.drops += arrivals.drops.tolist() + self.send(self.tick, frames).tolist()
        return dict(zip(self.mission.nodes, arrivals.inboxes(), strict=True))

    def send(self, tick, frames):
        number = self.mission.node_number
        frames = sorted(frames, key=lambda frame: number[frame[0]])
        addressees = [number[frame[2]] if frame[2:] else EVERYONE for frame in frames]
        offers = Offers([number[frame[0]] for frame in frames], addressees, [frame[1] for frame in frames])
        positions = np.pad(self.places * self.mission.cell_m, ((0, 0), (0, 1)))
        positions[:-1, 2] = self.up_m
        return self.channel.transmit(tick, offers, positions)

    def hearers(self, sender, *addressee):
        self.step((sender, b"hello", *addressee))
        return {name for name, inbox in self.step().items() if inbox}

    def losses(self, ticks, sender="uav1", receiver="ground"):
        """Whether each of so many frames, one a tick, was lost."""
        return np.array([not self.step((sender, b""))[receiver] for _ in range(ticks + 1)][1:])

    @property
    def dropped(self):
        return self.channel.figures()["frames_dropped"]
