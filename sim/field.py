"""The ground's side of a flight in the field: the join files, the broker, the relay and the ground station.

A flight is a folder. Its keys, its passwords and its epoch are its own, so a join file left on a board from an earlier
flight gets no clearance, and that aircraft never moves.
"""

import math
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import shapely

from swarmrig.api.agent import Decision
from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.mission import GROUND
from swarmrig.api.rules import MissionRules
from swarmrig.broker.servers import BrokerProgram, choose_broker, reserved_port
from swarmrig.errors import BadInput, RigFailure
from swarmrig.files.plain import pack
from swarmrig.geo.features import all_zones
from swarmrig.geo.fence_budget import fitted
from swarmrig.geo.wpl import fence_items
from swarmrig.groundstation.field import FieldStation
from swarmrig.navigation.earth import EarthGrid
from swarmrig.node.agent_code import code_marks
from swarmrig.node.field_config import (
    CHECKS,
    DEFAULT_AUTOPILOT,
    MAX_SYSTEM_ID,
    AircraftConfig,
    AutopilotAddress,
    FenceItem,
    FieldConfig,
    FlightLimits,
    MeshConfig,
    in_the_field,
)
from swarmrig.node.join_file import JoinFile
from swarmrig.node.mesh import open_mesh
from swarmrig.node.mqtt_client import BrokerAccess
from swarmrig.node.onboard_log import LogEntry
from swarmrig.node.wire import RADIO
from swarmrig.recording.field_recording import FieldRecording, RecordBuilder
from swarmrig.recording.loading import load_run
from swarmrig.recording.mcap_file import SCENARIO_FILE, SummaryWriter, claim_folder
from swarmrig.recording.record import Summary, TickRecord
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.missions import MissionClass
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import SiteTable
from swarmrig.sim.field_scoring import FieldScorer
from swarmrig.sim.processes.brokers import OwnBroker
from swarmrig.sim.processes.keyring import Keyring, Listen
from swarmrig.sim.processes.supervisor import Supervisor

_KEYS = "keys"
_LOWEST_M, _LEAST_STEP_M = 5.0, 2.0  # clear of what counts as the ground; more than barometers disagree by
_MOST_ALTITUDE_ERROR_M = 2.0  # or, with wide steps, an aircraft would set off while it is still near the ground
_LEVEL_GAP_M = 4.4  # 4 m, and what a barometer's scale may be out by
_MOST_FENCE_POINTS = 2**16 - 1  # as many as MAVLink can count
_RESTART_PAUSE_S, _TABLE_EVERY_S = 2.0, 1.0


@dataclass(frozen=True)
class FieldOptions:
    """The command line's choices for a flight in the field."""

    autopilot: str = DEFAULT_AUTOPILOT
    system_id: int | None = None
    """None gives each vehicle its own number."""
    arrival_m: float | None = None
    """None is a quarter of a cell."""
    hand_back: bool = False
    start_in_s: float = 0.0
    speed: float = 1.0
    mesh_interface: str | None = None
    """None flies by way of the broker."""
    uploads_fence: bool = False
    waived: Sequence[str] = ()
    simulates_sensing: bool = False


class FieldHooks:
    """What a command adds to a flight: more processes, a page, or figures. Each does nothing by default."""

    def launch(self, supervisor: Supervisor) -> None:
        """Called once the link is up."""

    def figures(self) -> dict[str, Any]:
        return {}


class FieldPage(Protocol):
    """A live page."""

    def watch(self, record: TickRecord) -> None: ...

    def show_table(self, table: dict[str, Any]) -> None: ...

    def finish(self, summary: Summary, unfinished: TickRecord | None) -> None: ...


class FieldFlight(NamedTuple):
    """One flight in the field: its folder, its setup and its keys."""

    folder: Path
    setup: Setup
    listen: Listen
    keyring: Keyring

    @classmethod
    def begin(cls, scenario: Scenario, options: FieldOptions, listen: Listen, out: Path | None) -> "FieldFlight":
        """Refuses what cannot be flown safely before it makes anything."""
        setup = field_setup(scenario, bool(options.mesh_interface))
        aircraft_configs, mesh = dict(_aircraft_configs(setup, options)), None
        listen.bindable()
        if options.mesh_interface:
            open_mesh(mesh := MeshConfig(options.mesh_interface, listen.port, secrets.token_hex(32))).close()
        _try_agents(setup)
        folder = claim_folder(out)
        SummaryWriter(folder).start(setup)
        keyring = Keyring(folder / _KEYS, listen, setup.mission.nodes)
        epoch_s, key, plain = time.time() + options.start_in_s, secrets.token_bytes(16), setup.scenario.to_plain()
        earth = scenario.world.earth
        assert earth
        for node, joining in keyring.join_files.items():
            reference = setup.agent_reference(node)
            agent = in_the_field(setup.briefing(node), key), reference, code_marks(reference), setup.patience_s(node)
            field_config = FieldConfig(
                epoch_s,
                scenario.tick_s / options.speed,
                scenario.max_ticks,
                earth,
                *agent,
                plain,
                pack(setup.profile).hex(),
                aircraft_configs.get(node),
                mesh,
            )
            joining._replace(field_config=field_config.to_plain()).write(keyring.path_of(node))
        return cls(folder, setup, listen, keyring)

    @classmethod
    def resume(cls, folder: Path) -> "FieldFlight":
        """With the keys and the epoch that the boards already have."""
        if not (own := folder / _KEYS / f"{GROUND}.join.json").is_file():
            raise BadInput(f"--resume: {folder} is no folder that `swarmrig field` made")
        scenario = load_scenario(folder / SCENARIO_FILE)
        setup = field_setup(scenario, scenario.radio.topology == "mesh")
        _try_agents(setup)
        listen = Listen.parse(JoinFile.read(own).sim.removeprefix("tcp://"))
        return cls(folder, setup, listen, Keyring(folder / _KEYS, listen, setup.mission.nodes))

    def field_config(self, node: str) -> FieldConfig:
        path = self.keyring.path_of(node)
        return FieldConfig.from_plain(JoinFile.read(path).field_config or {}, path)

    def fly(self, server: BrokerProgram, hooks: FieldHooks | None = None, page: FieldPage | None = None) -> Summary:
        """Until the mission ends, or a signal comes."""
        hooks = hooks or FieldHooks()
        with Supervisor() as supervisor, self._link(server, supervisor) as (access, restarts):
            station, shown_at = self.station(access, page), 0.0
            due: dict[str, float] = {}

            def check() -> None:
                nonlocal shown_at
                now = time.monotonic()
                for name, how in supervisor.ended():
                    if name not in restarts:
                        raise RigFailure(f"{name} {how}")
                    station.monitor.warn(f"the {name} {how.splitlines()[0]}, and is being started again")
                    due[name] = max(now, started_at.get(name, 0) + _RESTART_PAUSE_S)
                for name in [name for name, at in due.items() if at <= now]:
                    started_at[name] = due.pop(name)
                    restarts[name]()
                if page and now >= shown_at + _TABLE_EVERY_S:
                    page.show_table(station.monitor.table(shown_at := now))

            started_at: dict[str, float] = {}
            hooks.launch(supervisor)
            outcome, error = station.run(check)
        summary = Summary(load_run(self.folder).summary, outcome=outcome, **hooks.figures())
        if error:
            summary["error"] = "\n".join(dict.fromkeys([error, summary.get("error", error)]))
        SummaryWriter(self.folder).finish(summary, None)
        if page:
            page.finish(summary, None)
        return summary

    @contextmanager
    def _link(
        self, server: BrokerProgram, supervisor: Supervisor
    ) -> Iterator[tuple[BrokerAccess, dict[str, Callable[[], None]]]]:
        """How the ground reaches the broker, and how each process of the link is started. A mesh has none."""
        if self.field_config(GROUND).mesh:
            yield self.keyring.join_files[GROUND].broker, {}
            return
        nodes, host = self.setup.mission.nodes, self.listen.bindable().host
        with reserved_port() as port:
            broker = OwnBroker(server, self.keyring.hosting(port, (), host), supervisor)

            def pause(pause_s: float) -> None:
                time.sleep(pause_s)
                if ends := supervisor.ended():
                    raise RigFailure(" ".join(ends[0]))

            def start_relay() -> None:
                target = "swarmrig.broker.radio.relay:main"
                supervisor.start("relay", "swarmrig relay", target, broker.access(RADIO), nodes)

            broker.start()
            broker.wait_until_up(pause)
            start_relay()
            yield broker.access(GROUND), {"broker": broker.start, "relay": start_relay}

    def station(self, access: BrokerAccess, page: FieldPage | None = None) -> FieldStation:
        """With the score that the folder's logs hold, if the flight is being resumed."""
        first = self.field_config(self.setup.mission.nodes[0]).aircraft
        scorer = FieldScorer(self.setup, simulates_sensing=bool(first and not first.needs_detector))
        station = FieldStation(self.field_config(GROUND), access, self.folder, scorer)
        builder = RecordBuilder(self.setup)

        def show(entry: LogEntry) -> None:
            if page:
                for record in builder.up_to(entry.tick, {GROUND: entry}):
                    page.watch(record)

        if page:
            page.watch(builder.standing(0, []))
        with suppress(BadInput):  # there is no log yet, or it was cut off before its head
            for entry in FieldRecording(self.folder).ground_entries():
                decision = entry.step and entry.step.decision and Decision.from_plain(entry.step.decision)
                scorer.score(entry.tick, entry.reports, decision or None)
                show(entry._replace(step=None))
        station.on_entry = show
        return station


def own_broker(choice: str) -> BrokerProgram:
    if not isinstance(server := choose_broker(choice), BrokerProgram):
        raise BadInput("--broker: the field needs an account for each node; accepted: auto, embedded or mosquitto")
    return server


def field_setup(scenario: Scenario, is_mesh: bool) -> Setup:
    """The scenario as the field has it: with its levels, and with a quadcopter for each vehicle on the grid."""
    site = scenario.site or SiteTable()
    refusals = {
        "a stationary group has no autopilot; leave it out to fly in the field": any(
            group.stationary for group in scenario.fleet.groups
        ),
        "the field needs world.origin, the [latitude, longitude] of cell [0, 0]": not scenario.world.origin,
        'the field keeps out of no-fly cells, so it needs world.rules = "strict"': scenario.world.rules != "strict",
        "the field keeps each vehicle level, and cannot follow world.terrain; leave it out": scenario.world.terrain,
        "faults belong to the emulator; remove [[faults]] to fly in the field": scenario.faults,
        f"the field flies up to {MAX_SYSTEM_ID} vehicles": scenario.fleet.count > MAX_SYSTEM_ID,
        f"the field needs a site.altitude_m of {_LOWEST_M:g} or more": site.altitude_m < _LOWEST_M,
        f"the field needs a site.altitude_step_m of {_LEAST_STEP_M:g} or more": site.altitude_step_m < _LEAST_STEP_M,
    }
    for problem, applies in refusals.items():
        if applies:
            raise BadInput(f"{scenario.source}: {problem}")
    changes: dict[str, Any] = {"site.altitude_m": site.altitude_m, "radio.topology": "mesh" if is_mesh else "star"}
    if scenario.fleet.airframe == "grid":
        changes["fleet.airframe"] = "quadcopter"
    if all(airframe == "grid" for airframe in scenario.fleet.each("airframe")):
        changes["fleet.motion"] = scenario.fleet.motion  # or a quadcopter's own would replace the default
    setup = prepare(load_scenario(scenario, changes))
    if not all(vehicle.airframe and vehicle.airframe.kind == "rotor" for vehicle in setup.mission.fleet):
        raise BadInput(f"{scenario.source}: the field commands only multirotors; export the plan for an aeroplane")
    return setup


def _try_agents(setup: Setup) -> None:
    """Finds a mistake in either before the flight. A station compiles its planner as it is built."""
    for node in {setup.agent_reference(node): node for node in reversed(setup.mission.nodes)}.values():
        Harness(agent_class(setup.agent_reference(node), node), setup.briefing(node))


def _aircraft_configs(setup: Setup, options: FieldOptions) -> Iterator[tuple[str, AircraftConfig]]:
    site, mission, cell_m = setup.scenario.site or SiteTable(), setup.mission, setup.mission.cell_m
    arrival_m = cell_m / 4 if options.arrival_m is None else options.arrival_m
    if not 0 < arrival_m <= cell_m / 2:
        raise BadInput(f"--arrival-m is {arrival_m:g}; accepted: more than 0, and at most half a cell, {cell_m / 2:g}")
    if not 0 <= options.start_in_s < math.inf:
        raise BadInput(f"--start-in is {options.start_in_s:g}; accepted: seconds, 0 or more")
    if unknown := [check for check in options.waived if check not in CHECKS]:
        raise BadInput(f"--waive is {unknown[0]}; accepted: {', '.join(CHECKS)}")
    AutopilotAddress.parse(options.autopilot)
    error_m = min(site.altitude_step_m / 5, _MOST_ALTITUDE_ERROR_M)
    gap_m, rules = min(0.88 * site.altitude_step_m, _LEVEL_GAP_M), MissionClass(setup.scenario).kind
    levels_m = [site.altitude_of(number) for number in range(len(mission.fleet))]
    fence = [] if "fence" in options.waived else _fence(setup)
    common = levels_m, setup.pads_m, fence, options.uploads_fence, options.waived, rules.sensing_cells
    sensing_m = [reach_m or 0.0 for reach_m in setup.scenario.fleet.each("sensing_m")]
    needs_detector = rules.sense is not MissionRules.sense and not options.simulates_sensing
    for number, (name, start) in enumerate(setup.starts.items()):
        limits = FlightLimits(levels_m[number], error_m, arrival_m, gap_m, options.hand_back)
        system = options.system_id or number + 1
        rest = *common, sensing_m[number], needs_detector
        yield name, AircraftConfig(options.autopilot, system, start.heading, limits, *rest)


def _fence(setup: Setup) -> list[FenceItem]:
    """The zones, in as few points as a small autopilot holds if that leaves every free cell open."""
    mission, zones, origin = setup.mission, all_zones(setup), setup.scenario.world.origin
    assert origin
    (width, height), cell_m, margin = mission.size, mission.cell_m, mission.margin
    blocked = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for x, y in mission.no_fly])
    free = shapely.box(-margin, -margin, width + margin, height + margin) - blocked
    kept_open = shapely.transform(free, lambda cells: (cells - 0.5) * cell_m).buffer(-0.5, join_style="mitre")
    try:
        solid = fitted(zones, EarthGrid(origin), kept_open, (setup.scenario.site or SiteTable()).fence_points)
    except BadInput:  # a larger autopilot may hold them, and says so if it does not
        solid = fitted(zones, EarthGrid(origin), kept_open, _MOST_FENCE_POINTS)
    return [
        FenceItem(int(item.command), item.parameters[0], *(round(degrees * 1e7) for degrees in item.position))
        for item in fence_items(solid)
    ]
