"""The radio's settings and the faults in force, laid out as the arrays that the kernel reads."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.faults import Fault
from swarmrig.api.link_model import GuardedLinkModel
from swarmrig.api.mission import GROUND, Mission
from swarmrig.broker.radio import kernel
from swarmrig.broker.radio.kernel import CLEAR
from swarmrig.broker.radio.settings import PATH_LOSS_MODELS, GroupRadio, Radio
from swarmrig.broker.radio.traffic import REASON, Positions
from swarmrig.errors import RigFailure
from swarmrig.streams import derive

# Draws stop where the mean signal is this far below the sensitivity: fewer than 1 frame in 10,000 would get through.
FADING_HEADROOM_DB = 10
SHADOWING_HEADROOM_SIGMAS = 4
_MOST_PAIRS = 10_000_000  # about a gigabyte

# For each fault that silences a node: the reason counted, and whether it stops sending and hearing. Later rows win.
_SILENCES = {
    "mute": ("mute", True, False),
    "deaf": ("deaf", False, True),
    "broker": ("broker", True, True),
    "freeze": ("frozen", True, True),
    "kill": ("dead", True, True),
}


def faded_m(radio: Radio, with_ground: bool, fading_db: float = FADING_HEADROOM_DB) -> float:
    """The distance past which the model delivers nothing, whatever `range_m` allows."""
    if isinstance(radio.delivery_table, tuple):
        return radio.delivery_table[-1][0]
    if radio.model not in PATH_LOSS_MODELS:
        return math.inf
    headroom = fading_db * (radio.fading == "rayleigh") + SHADOWING_HEADROOM_SIGMAS * (radio.shadowing_db or 0)
    return radio.margin(with_ground).distance_m(-headroom)


def _own_radios(radio: Radio, mission: Mission, groups: Sequence[GroupRadio | None]) -> list[Fault]:
    """The groups' settings as faults that were there before any other, with the worst last so that it wins."""
    own = {vehicle.name: table for vehicle in mission.fleet if groups and (table := groups[vehicle.group])}
    ranges = {name: table.range_m for name, table in own.items() if table.range_m is not None}
    losses = {name: table.loss for name, table in own.items() if table.loss is not None}
    if ranges and radio.ground_range_m is not None:
        ranges[GROUND] = radio.ground_range_m
    by_range = (
        Fault("degrade", 0, node=name, range_m=ranges[name]) for name in sorted(ranges, key=ranges.__getitem__)[::-1]
    )
    return [
        *by_range,
        *(Fault("degrade", 0, node=name, loss=losses[name]) for name in sorted(losses, key=losses.__getitem__)),
    ]


class Links:
    """Who could hear whom, before chance has its say."""

    def __init__(self, radio: Radio, mission: Mission, seed: int, groups: Sequence[GroupRadio | None]) -> None:
        self._radio, self._mission = radio, mission
        self._own = _own_radios(radio, mission, groups)
        self.nodes = np.zeros(len(mission.nodes), kernel.NODE)
        self.nodes["key"] = [int.from_bytes(derive(seed, "radio", name)) for name in mission.nodes]
        self.nodes["ground"][-1], self.nodes["number"] = 1, range(len(self.nodes))
        self.settings = self._settings(seed)
        self.table = np.array(radio.delivery_table or (), np.float64).reshape(-1, 2)
        runs = np.array(radio.loss_trace or (), np.int64).ravel()
        self.trace = np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs)
        has_walls = radio.line_of_sight or radio.wall_loss_db
        self.walls = (~mission.airspace.free).astype(np.uint8) if has_walls else np.zeros((0, 0), np.uint8)
        self.set_faults(())

    def set_faults(self, faults: Sequence[Fault]) -> None:
        nodes = self.nodes
        nodes["loss"], nodes["live"] = self._radio.loss, True
        nodes["cannot_send"] = nodes["cannot_hear"] = CLEAR
        nodes["loss_rank"] = nodes["reach_rank"] = nodes["side"] = nodes["blacked_out"] = 0
        for kind, (reason, sending, hearing) in _SILENCES.items():
            for struck in (self._struck(fault) for fault in faults if fault.kind == kind):
                if sending:
                    nodes["cannot_send"][struck] = REASON[reason]
                if hearing:
                    nodes["cannot_hear"][struck] = REASON[reason]
        nodes["live"] = nodes["cannot_hear"] != REASON["dead"]
        for rank, fault in enumerate((*self._own, *faults), 1):
            self._alter(fault, rank)
        self.blackouts = [fault.region for fault in faults if fault.kind == "blackout" and fault.region]
        self.broker_down = any(fault.kind == "broker" for fault in faults)
        self.all_hear = bool((nodes["cannot_hear"] == CLEAR).all())
        self.duplicate, self.corrupt = self._chances(faults, "duplicate"), self._chances(faults, "corrupt")
        rules = self.settings[0]
        reach2 = nodes["reach2"][nodes["reach_rank"] > 0].max(initial=rules["reach2"][0])
        rules["bin_cells"] = math.ceil(math.sqrt(max(1, min(reach2, rules["faded2"][0], 2.0**40))))

    def ask(self, model: GuardedLinkModel, tick: int, positions: Positions) -> None:
        """Fill the table with the model's chance for each pair in range."""
        senders, receivers, _ = kernel.open_pairs(positions, self.settings, self.nodes, _MOST_PAIRS).T
        if len(senders) > _MOST_PAIRS:
            raise RigFailure(f"a link model is asked about {_MOST_PAIRS:,} links a tick at most; lower radio.range_m")
        chances = model.delivery(positions[senders], positions[receivers], tick) if len(senders) else ()
        self.table = np.column_stack([senders * float(len(self.nodes)) + receivers, chances])

    def black_out(self, positions: Positions) -> None:
        x, y = np.round(positions[:, :2] / self._mission.cell_m).T
        inside = [
            (west <= x) & (x <= east) & (south <= y) & (y <= north) for west, south, east, north in self.blackouts
        ]
        self.nodes["blacked_out"] = np.any(inside, axis=0)

    def _alter(self, fault: Fault, rank: int) -> None:
        nodes = self.nodes
        if fault.kind == "degrade":
            struck = self._struck(fault)
            if fault.loss is not None:
                nodes["loss"][struck], nodes["loss_rank"][struck] = fault.loss, rank
            if fault.range_m is not None:
                nodes["reach2"][struck], nodes["reach_rank"][struck] = self._cells2(fault.range_m), rank
        elif fault.kind == "partition":
            sides = nodes["side"] * 2
            sides[[self._mission.node_number[name] for name in fault.nodes]] |= 1
            nodes["side"] = np.unique(sides, return_inverse=True)[1]
        elif fault.kind == "new_no_fly" and self.walls.size:
            airspace = self._mission.airspace
            self.walls.ravel()[[airspace.index(cell) for cell in fault.cells if cell in airspace]] = 1

    def _chances(self, faults: Sequence[Fault], kind: str) -> NDArray[np.float64] | None:
        """Each node's chance under the faults of one kind. None if there are none."""
        chosen = [fault for fault in faults if fault.kind == kind]
        chances = np.zeros(len(self.nodes))
        for fault in sorted(chosen, key=lambda fault: fault.probability or 0):
            chances[self._struck(fault)] = fault.probability or 0
        return chances if chosen else None

    def _struck(self, fault: Fault) -> int | slice:
        return slice(None) if fault.node is None else self._mission.node_number[fault.node]

    def _cells2(self, metres: float) -> float:
        cells = metres / self._mission.cell_m + 5e-10  # rounding must not cut a link that is exactly at the range
        return cells * cells

    def _settings(self, seed: int) -> kernel.Records:
        radio, settings = self._radio, np.zeros(1, kernel.RULES)
        rules = settings[0]
        ground_range_m = radio.range_m if radio.ground_range_m is None else radio.ground_range_m
        rules["reach2"] = self._cells2(radio.range_m), self._cells2(ground_range_m)
        rules["faded2"] = [self._cells2(faded_m(radio, with_ground)) for with_ground in (False, True)]
        rules["usable2"] = [self._cells2(faded_m(radio, with_ground, fading_db=0)) for with_ground in (False, True)]
        rules["duty_cycle"], rules["listens"] = radio.duty_cycle or 1, radio.medium == "shared"
        rules["pair_stride"] = len(self.nodes) * bool(radio.own_model)
        rules["common_medium"] = radio.medium != "private"
        rules["cell_m"], rules["margin"] = self._mission.cell_m, self._mission.margin
        rules["burst_ticks"], rules["star"] = radio.burst_ticks or 0, radio.topology == "star"
        rules["wall_loss_db"] = math.inf if radio.line_of_sight else radio.wall_loss_db or 0
        if radio.model in PATH_LOSS_MODELS:
            air, ground = radio.margin(with_ground=False), radio.margin(with_ground=True)
            rules["near_at_1m"], rules["far_at_1m"] = (
                (air.near_at_1m, ground.near_at_1m),
                (air.far_at_1m, ground.far_at_1m),
            )
            rules["near_per_decade"], rules["rayleigh"] = air.near_per_decade, radio.fading == "rayleigh"
            rules["shadowing_db"], rules["shadow_key"] = radio.shadowing_db, int.from_bytes(derive(seed, "shadowing"))
            rules["patches_per_cell"] = self._mission.cell_m / (radio.shadowing_m or 1)
        return settings
