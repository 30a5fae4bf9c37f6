"""Puts the processes of a run together, and takes them down."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from swarmrig.broker.servers import Hosting, Server, new_passwords, reserved_port
from swarmrig.formats.setup import Setup
from swarmrig.link.post import Access
from swarmrig.sim.processes.air import RemoteAir
from swarmrig.sim.processes.brokerage import Broker, OutsideBroker, OwnBroker
from swarmrig.sim.processes.crew import LockstepCrew
from swarmrig.sim.processes.member import Rules
from swarmrig.sim.processes.supervisor import Supervisor
from swarmrig.sim.processes.switchboard import Switchboard
from swarmrig.sim.rig import Rig


@contextmanager
def process_rig(setup: Setup, chosen: Server | Access, with_beliefs: bool) -> Iterator[Rig]:
    nodes = setup.mission.nodes
    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor())
        board = stack.enter_context(Switchboard(supervisor, setup.scenario.step_timeout_s))
        broker: Broker
        if isinstance(chosen, Server):
            broker = OwnBroker(chosen, Hosting(stack.enter_context(reserved_port()), new_passwords(nodes)), supervisor)
        else:
            broker = OutsideBroker(chosen)
        air = RemoteAir(setup, board, nodes)
        crew = LockstepCrew(setup, supervisor, board, broker, air, Rules(True, with_beliefs, air.transit_s, 0))
        stack.callback(crew.dismiss)
        crew.board()
        yield Rig(air, crew)
