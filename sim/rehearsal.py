"""A flight in the field with nothing that flies: each vehicle is a process with a stand-in for its autopilot."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle

from swarmrig.broker.servers import reserved_port
from swarmrig.errors import BadInput
from swarmrig.sim.field import FieldFlight
from swarmrig.sim.processes.keyring import Listen
from swarmrig.sim.processes.supervisor import Supervisor
from swarmrig.vehicle.autopilot.stand_in import Firmware, StandInSettings

_CELLS_PER_TICK = 1.2  # so a straight move ends within its tick, and a diagonal often does not
_NOISE_SHARE = 0.2  # of the arrival radius: a metre, for cells of 20 m
_STAGGER_TICKS = 3


def free_listen() -> Listen:
    """On loopback, so that rehearsals can run side by side and no real board can join one."""
    while True:
        with reserved_port() as port:
            listen = Listen(port=port - 1)
        with suppress(BadInput):
            return listen.bindable()


def launch_stand_ins(flight: FieldFlight, firmwares: Sequence[Firmware], supervisor: Supervisor) -> None:
    supervisor.preload("swarmrig.vehicle.autopilot.rehearsing")
    for number, (name, firmware) in enumerate(zip(flight.setup.starts, cycle(firmwares))):
        field_config = flight.field_config(name)
        assert field_config.aircraft
        airframe = StandInSettings(
            firmware,
            field_config.aircraft.system_id,
            field_config.earth.middle_of(field_config.briefing.home),
            _CELLS_PER_TICK * field_config.earth.cell_m / field_config.period_s,
            _NOISE_SHARE * field_config.aircraft.limits.arrival_m,
            number * _STAGGER_TICKS * field_config.period_s,
        )
        arguments = airframe, flight.keyring.path_of(name), flight.folder.absolute()
        supervisor.start(name, f"swarmrig rehearse {name}", "swarmrig.vehicle.autopilot.rehearsing:main", *arguments)
