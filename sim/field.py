"""The ground's side of a flight in the field: the join files, the broker, the relay and the ground station.

A flight is a folder. Its keys, its passwords and its epoch are its own, so a join file left on a board from an earlier
flight gets no clearance, and that aircraft never moves.
"""

import math
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from swarmrig.api.harness import Harness, agent_class
from swarmrig.api.mission import GROUND
from swarmrig.api.registry import DEFAULT_MISSION
from swarmrig.broker.servers import BrokerProgram, Hosting, choose_broker, new_passwords, reserved_port
from swarmrig.errors import BadInput, RigFailure
from swarmrig.groundstation.field import FieldStation
from swarmrig.node.agent_code import code_marks
from swarmrig.node.field_config import (
    DEFAULT_AUTOPILOT,
    MAX_SYSTEM_ID,
    AircraftConfig,
    AutopilotAddress,
    FieldConfig,
    FlightLimits,
    in_the_field,
)
from swarmrig.node.join_file import JoinFile
from swarmrig.node.mqtt_client import BrokerAccess
from swarmrig.node.wire import RADIO
from swarmrig.recording.field_recording import FieldRecording
from swarmrig.recording.loading import load_run
from swarmrig.recording.mcap_file import SCENARIO_FILE, SummaryWriter, claim_folder
from swarmrig.recording.record import Summary
from swarmrig.scenario.loading import load_scenario
from swarmrig.scenario.preparing import prepare
from swarmrig.scenario.schema import Scenario
from swarmrig.scenario.setup import Setup
from swarmrig.scenario.site import SiteTable
from swarmrig.sim.processes.brokers import OwnBroker
from swarmrig.sim.processes.keyring import Keyring, Listen
from swarmrig.sim.processes.supervisor import Supervisor

_KEYS = "keys"
_LOWEST_M, _LEAST_STEP_M = 5.0, 2.0  # clear of what counts as the ground; more than barometers disagree by
_MOST_ALTITUDE_ERROR_M = 2.0  # or, with wide steps, an aircraft would set off while it is still near the ground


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


class FieldFlight(NamedTuple):
    """One flight in the field: its folder, its setup and its keys."""

    folder: Path
    setup: Setup
    listen: Listen
    keyring: Keyring

    @classmethod
    def begin(cls, scenario: Scenario, options: FieldOptions, listen: Listen, out: Path | None) -> "FieldFlight":
        """Refuses what cannot be flown safely before it makes anything."""
        setup = field_setup(scenario)
        aircraft_configs = {name: _aircraft(setup, name, options) for name in setup.starts}
        listen.bindable()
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
                aircraft_configs.get(node),
            )
            joining._replace(field_config=field_config.to_plain()).write(keyring.path_of(node))
        return cls(folder, setup, listen, keyring)

    @classmethod
    def resume(cls, folder: Path) -> "FieldFlight":
        """With the keys and the epoch that the boards already have."""
        if not (own := folder / _KEYS / f"{GROUND}.join.json").is_file():
            raise BadInput(f"--resume: {folder} is no folder that `swarmrig field` made")
        setup = field_setup(load_scenario(folder / SCENARIO_FILE))
        _try_agents(setup)
        listen = Listen.parse(JoinFile.read(own).sim.removeprefix("tcp://"))
        return cls(folder, setup, listen, Keyring(folder / _KEYS, listen, setup.mission.nodes))

    def field_config(self, node: str) -> FieldConfig:
        path = self.keyring.path_of(node)
        return FieldConfig.from_plain(JoinFile.read(path).field_config or {}, path)

    def fly(self, server: BrokerProgram, launch: Callable[[Supervisor], None] = lambda _: None) -> Summary:
        """Until the mission ends, or a signal comes. `launch` may start more processes once the broker is up."""
        nodes, tls = self.setup.mission.nodes, self.keyring.tls_listener(self.listen.bindable().host)
        passwords = new_passwords([]) | {
            name: own.broker.password or "" for name, own in self.keyring.join_files.items()
        }
        with Supervisor() as supervisor, reserved_port() as port:
            broker = OwnBroker(server, Hosting(port, passwords, tls), supervisor)

            def check(pause_s: float = 0) -> None:
                time.sleep(pause_s)
                if ends := supervisor.ended():
                    raise RigFailure(" ".join(ends[0]))

            broker.start()
            broker.wait_until_up(check)
            supervisor.start(RADIO, "swarmrig relay", "swarmrig.broker.radio.relay:main", broker.access(RADIO), nodes)
            station = self.station(broker.access(GROUND))
            launch(supervisor)
            outcome, error = station.run(check)
        summary = Summary(load_run(self.folder).summary, outcome=outcome)
        if error:
            summary["error"] = "\n".join(dict.fromkeys([error, summary.get("error", error)]))
        SummaryWriter(self.folder).finish(summary, None)
        return summary

    def station(self, access: BrokerAccess) -> FieldStation:
        """With the score that the folder's logs hold, if the flight is being resumed."""
        homes = {name: start.cell for name, start in self.setup.starts.items()}
        station = FieldStation(self.field_config(GROUND), access, self.folder, homes)
        with suppress(BadInput):  # there is no log yet, or it was cut off before its head
            for record in FieldRecording(self.folder).ticks(packed_beliefs=True):
                for event in record.events:
                    station.recall(event.kind, event.cell)
        return station


def own_broker(choice: str) -> BrokerProgram:
    if not isinstance(server := choose_broker(choice), BrokerProgram):
        raise BadInput("--broker: the field needs an account for each node; accepted: auto, embedded or mosquitto")
    return server


def field_setup(scenario: Scenario) -> Setup:
    """The scenario as the field has it: every frame goes by way of the base."""
    site = scenario.site or SiteTable()
    refusals = {
        f"the field flies only the {DEFAULT_MISSION} mission, not a {scenario.mission_name}": (
            scenario.mission_key != DEFAULT_MISSION
        ),
        "a stationary group has no autopilot; leave it out to fly in the field": any(
            group.stationary for group in scenario.fleet.groups
        ),
        "the field needs world.origin, the [latitude, longitude] of cell [0, 0]": not scenario.world.origin,
        'the field keeps out of no-fly cells, so it needs world.rules = "strict"': scenario.world.rules != "strict",
        "faults belong to the emulator; remove [[faults]] to fly in the field": scenario.faults,
        f"the field flies up to {MAX_SYSTEM_ID} vehicles": scenario.fleet.count > MAX_SYSTEM_ID,
        f"the field needs a site.altitude_m of {_LOWEST_M:g} or more": site.altitude_m < _LOWEST_M,
        f"the field needs a site.altitude_step_m of {_LEAST_STEP_M:g} or more": site.altitude_step_m < _LEAST_STEP_M,
    }
    for problem, applies in refusals.items():
        if applies:
            raise BadInput(f"{scenario.source}: {problem}")
    return prepare(load_scenario(scenario, {"radio.topology": "star"}))


def _try_agents(setup: Setup) -> None:
    """Finds a mistake in either before the flight, and has the planner compiled, which would silence the ground."""
    for node in {setup.agent_reference(node): node for node in reversed(setup.mission.nodes)}.values():
        Harness(agent_class(setup.agent_reference(node), node), setup.briefing(node))
    if planner := sys.modules.get("swarmrig.groundstation.planner"):  # only if one of them has imported it
        planner.warm_up()


def _aircraft(setup: Setup, name: str, options: FieldOptions) -> AircraftConfig:
    site, number, cell_m = setup.scenario.site or SiteTable(), setup.mission.node_number[name], setup.mission.cell_m
    arrival_m = cell_m / 4 if options.arrival_m is None else options.arrival_m
    if not 0 < arrival_m <= cell_m / 2:
        raise BadInput(f"--arrival-m is {arrival_m:g}; accepted: more than 0, and at most half a cell, {cell_m / 2:g}")
    if not 0 <= options.start_in_s < math.inf:
        raise BadInput(f"--start-in is {options.start_in_s:g}; accepted: seconds, 0 or more")
    AutopilotAddress.parse(options.autopilot)
    error_m = min(site.altitude_step_m / 3, _MOST_ALTITUDE_ERROR_M)
    limits = FlightLimits(site.altitude_of(number), error_m, arrival_m, options.hand_back)
    return AircraftConfig(options.autopilot, options.system_id or number + 1, setup.starts[name].heading, limits)
