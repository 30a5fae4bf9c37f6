"""The radio's settings and the faults in force, laid out as the arrays that the kernel reads."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmrig.api.faults import Fault
from swarmrig.api.link_model import GuardedLinkModel
from swarmrig.api.links import LinkPredictor
from swarmrig.api.mission import GROUND, Mission
from swarmrig.broker.radio import kernel
from swarmrig.broker.radio.records import ANTENNA, CACHED, CLEAR, NODE, RULES, Records, Site
from swarmrig.broker.radio.settings import GroupRadio, Radio
from swarmrig.broker.radio.traffic import REASON, Positions
from swarmrig.errors import RigFailure
from swarmrig.navigation.propagation import ANTENNA_M, antenna
from swarmrig.streams import derive

# Draws stop where the mean signal is this far below the sensitivity: fewer than 1 frame in 10,000 would get through.
FADING_HEADROOM_DB = 10
SHADOWING_HEADROOM_SIGMAS = 4
INTERFERENCE_DB = 10
"""A sender whose mean signal is further below the sensitivity adds nothing to the interference."""
_SPOT_M = 5.0  # diffraction is cached for places rounded to this at most
_CACHED_LINKS = 2**16, 2**22  # the least and the most, at 16 bytes each
_MOST_PAIRS = 10_000_000  # about a gigabyte

# For each fault that silences a node: the reason counted, and whether it stops sending and hearing. Later rows win.
_SILENCES = {
    "mute": ("mute", True, False),
    "deaf": ("deaf", False, True),
    "broker": ("broker", True, True),
    "freeze": ("frozen", True, True),
    "kill": ("dead", True, True),
}


def _unlikely_db(shadowing_db: float) -> float:
    """How far short a mean signal must be for fading and shadow to let fewer than 1 frame in 10,000 through."""
    deviations, shorts_db = np.linspace(-6, 6, 121), FADING_HEADROOM_DB + np.linspace(0, 4, 41) * shadowing_db
    chances = np.exp(-(10 ** ((shorts_db[:, None] - shadowing_db * deviations) / 10)))
    return float(shorts_db[(np.average(chances, 1, np.exp(-(deviations**2) / 2)) < 1e-4).argmax()])


def needs_site(radio: Radio) -> bool:
    return bool(radio.model != "range" or radio.line_of_sight or radio.loss_trace or radio.duty_cycle)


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
        self.budget = radio.budget()
        self._predictor = predictor = LinkPredictor(self.budget, mission)
        self.nodes = nodes = np.zeros(len(mission.nodes), NODE)
        nodes["key"] = [int.from_bytes(derive(seed, "radio", name)) for name in mission.nodes]
        nodes["ground"][-1], nodes["number"] = 1, range(len(nodes))
        nodes["on_grid"][:-1] = [not vehicle.airframe for vehicle in mission.fleet]
        budgets = [radio.budget(own) for own in groups] or [self.budget]
        each_node = [*(budgets[vehicle.group] for vehicle in mission.fleet), self.budget]
        self._antennas = np.zeros(len(nodes), ANTENNA)
        self._antennas[["tx_dbm", "sensitivity_dbm"]] = [(own.tx_dbm, own.sensitivity_dbm) for own in each_node]
        self.settings = self._settings(seed)
        self.site: tuple[NDArray[Any], ...] | None = None
        if needs_site(radio):
            runs = np.array(radio.loss_trace or (), np.int64).ravel()
            cached = np.clip(4 * len(nodes) ** 2, *_CACHED_LINKS) if predictor.landscape.step_m else 0
            self._change_site(
                Site(
                    table=np.array(self.budget.delivery_table, np.float64).reshape(-1, 2),
                    trace=np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs),
                    walls=predictor.walls,
                    heights=np.array(predictor.heights, np.float64, order="C"),
                    cache=np.zeros(cached, CACHED),
                    antennas=self._antennas,
                    jammers=nodes[:0],
                )
            )
        self.set_faults(())

    def set_faults(self, faults: Sequence[Fault]) -> None:
        nodes, self.has_changed = self.nodes, True
        nodes["loss"] = self._radio.loss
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
        if self.budget.has_power:
            self._place_jammers([fault for fault in faults if fault.kind == "jam"])
        rules = self.settings[0]
        reach2 = nodes["reach2"][nodes["reach_rank"] > 0].max(initial=rules["reach2"][0])
        rules["bin_cells"] = math.ceil(math.sqrt(max(1, min(reach2, rules["faded2"][0], 2.0**40))))

    def ask(self, model: GuardedLinkModel, tick: int, positions: Positions) -> None:
        """Fill the table with the model's chance for each pair in range."""
        senders, receivers, _ = kernel.open_pairs(positions, self.settings, self.nodes, _MOST_PAIRS).T
        if len(senders) > _MOST_PAIRS:
            raise RigFailure(f"a link model is asked about {_MOST_PAIRS:,} links a tick at most; lower radio.range_m")
        chances = model.delivery(positions[senders], positions[receivers], tick) if len(senders) else ()
        table = np.column_stack([senders * float(len(self.nodes)) + receivers, chances])
        self._change_site(self._site._replace(table=np.ascontiguousarray(table)))

    def black_out(self, positions: Positions) -> None:
        x, y = np.round(positions[:, :2] / self._mission.cell_m).T
        inside = [
            (west <= x) & (x <= east) & (south <= y) & (y <= north) for west, south, east, north in self.blackouts
        ]
        self.nodes["blacked_out"] = np.any(inside, axis=0)

    def _change_site(self, site: Site) -> None:
        self._site, self.site, self.has_changed = site, tuple(site), True  # Numba takes a plain tuple much faster

    def _place_jammers(self, faults: Sequence[Fault]) -> None:
        jammers, antennas = np.zeros(len(faults), NODE), np.zeros(len(faults), ANTENNA)
        terrain, cell_m = self._mission.terrain, self._mission.cell_m
        for place, fault in enumerate(faults):
            east, north, height_m = (*(fault.position_m or ()), ANTENNA_M)[:3]
            up_m = 0.0 if self._predictor.on_grid else height_m + (terrain.height_at(east, north) if terrain else 0)
            jammers[["x", "y", "z"]][place] = east / cell_m, north / cell_m, up_m / cell_m
            antennas[["tx_dbm", "height_m"]][place] = fault.power_dbm, height_m
        jammers["number"], jammers["on_grid"] = len(self.nodes) + np.arange(len(faults)), True
        self._change_site(self._site._replace(jammers=jammers, antennas=np.concatenate([self._antennas, antennas])))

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
        elif fault.kind == "new_no_fly" and self._predictor.has_walls:
            airspace, walls = self._mission.airspace, self._site.walls.ravel()
            if not walls[cells := [airspace.index(cell) for cell in fault.cells if cell in airspace]].all():
                walls[cells], self._site.cache["key"] = 1, 0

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

    def _farthest_m(self, with_ground: bool, short_db: float) -> float:
        """The distance past which every link's mean signal in the open is further short of the sensitivity."""
        budget, mission, antennas = self.budget, self._mission, self._antennas
        if not budget.has_power:
            return budget.delivery_table[-1][0] if budget.delivery_table else math.inf
        highest = max(map(mission.height_m, range(len(self.nodes)))) if self._predictor.on_grid else math.inf
        best_db = antennas["tx_dbm"].max() - antennas["sensitivity_dbm"].min() + with_ground * budget.ground_gain_db
        # The blend of the losses on the ground and in the air lies between the two.
        laws = [(budget.exponent, 0.0), (budget.air_exponent, budget.air_gain_db)]
        laws = laws if max(highest, with_ground * budget.ground_height_m) > ANTENNA_M else laws[:1]
        spare_db = best_db + short_db - budget.system_loss_db
        decades = max((spare_db + gain_db - budget.loss_at_1m_db) / (10 * exponent) for exponent, gain_db in laws)
        if budget.reflects:
            heights_db = sum(antenna(budget, highest, is_station)[2] for is_station in (False, with_ground))
            decades = min(decades, (spare_db + max(gain_db for _, gain_db in laws) + heights_db) / 40)
        return float(10 ** min(decades, 12))

    def _settings(self, seed: int) -> Records:
        radio, budget, settings = self._radio, self.budget, np.zeros(1, RULES)
        rules = settings[0]
        for name, value in (budget._asdict() | self._predictor.landscape._asdict()).items():
            if name != "delivery_table":
                rules[name] = value
        shadow_db, fading_db = SHADOWING_HEADROOM_SIGMAS * budget.shadowing_db, FADING_HEADROOM_DB * budget.rayleigh
        faintest_db = headroom_db = shadow_db + fading_db
        if radio.duty_cycle:  # each link costs more here, and the two kinds of luck seldom come together
            headroom_db = _unlikely_db(budget.shadowing_db) if budget.rayleigh else shadow_db
            faintest_db = max(headroom_db, INTERFERENCE_DB + budget.shadowing_db)
        rules["reach2"] = self._cells2(budget.range_m), self._cells2(budget.ground_range_m)
        rules["faded2"] = [self._cells2(self._farthest_m(with_ground, faintest_db)) for with_ground in (False, True)]
        rules["usable2"] = [self._cells2(self._farthest_m(with_ground, shadow_db)) for with_ground in (False, True)]
        rules["headroom_db"], rules["noise"] = headroom_db, 10 ** (-radio.snr_db / 10)
        rules["upright"], rules["pair_stride"] = not self._predictor.on_grid, len(self.nodes) * bool(radio.own_model)
        rules["burst_ticks"], rules["star"] = radio.burst_ticks or 0, radio.topology == "star"
        rules["shadow_key"] = int.from_bytes(derive(seed, "shadowing"))
        rules["patches_per_cell"] = self._mission.cell_m / (radio.shadowing_m or 1)
        rules["spots_per_cell"] = math.ceil(self._mission.cell_m / _SPOT_M)
        return settings
