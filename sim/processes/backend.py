"""Puts the processes of a run together, and takes them down."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from swarmrig.broker.servers import BrokerProgram, Hosting, new_passwords, reserved_port
from swarmrig.node.mqtt_client import BrokerAccess
from swarmrig.scenario.setup import Setup
from swarmrig.sim.backend import Backend
from swarmrig.sim.processes.brokers import Broker, OutsideBroker, OwnBroker
from swarmrig.sim.processes.control_server import ControlServer
from swarmrig.sim.processes.lockstep import LockstepNodes
from swarmrig.sim.processes.node_proxy import NodePolicy
from swarmrig.sim.processes.realtime import RealtimeNodes
from swarmrig.sim.processes.remote_channel import RemoteChannel
from swarmrig.sim.processes.supervisor import Supervisor

if TYPE_CHECKING:
    from swarmrig.sim.processes.keyring import Keyring, Listen


class ExternalAccess(NamedTuple):
    """How a run takes in nodes from other hosts."""

    keyring: "Keyring"
    listen: "Listen"
    wait_s: float

    @classmethod
    def of(cls, nodes: Sequence[str], listen: str | None, keys: Path, wait_s: float) -> "ExternalAccess":
        from swarmrig.sim.processes.keyring import Keyring, Listen  # cryptography is slow to import

        named = Listen.parse(listen)
        bindable = named.bindable()
        return cls(Keyring(keys, named, nodes), bindable, wait_s)


@contextmanager
def process_backend(
    setup: Setup,
    chosen: BrokerProgram | BrokerAccess,
    with_beliefs: bool,
    period_s: float | None,
    external: ExternalAccess | None,
) -> Iterator[Backend]:
    """`period_s` is a tick's length in `realtime`, and None in `lockstep`."""
    local = [node for node in setup.mission.nodes if node not in setup.scenario.fleet.all_external]
    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor())
        server = stack.enter_context(ControlServer(supervisor, setup.scenario.step_timeout_s))
        broker: Broker
        if isinstance(chosen, BrokerProgram):
            promised = (external.listen.port, external.listen.port + 1) if external else ()
            port = stack.enter_context(reserved_port(but_not=promised))
            broker = OwnBroker(chosen, _hosting(port, local, external), supervisor)
        else:
            broker = OutsideBroker(chosen)
        channel = RemoteChannel(setup, server, strict=[] if period_s else local)
        away_s = external.wait_s if external and not period_s else math.inf
        parts = setup, supervisor, server, broker, channel, NodePolicy(not period_s, with_beliefs, away_s)
        nodes = RealtimeNodes(*parts, period_s=period_s) if period_s else LockstepNodes(*parts)
        if external:
            from swarmrig.sim.processes.remote_socket import open_remote_socket

            stack.enter_context(
                open_remote_socket(server, external.keyring, external.listen, {m.name: m for m in nodes.proxies})
            )
            _announce(external)
        stack.callback(nodes.dismiss)
        nodes.start(external.wait_s if external else 0)
        yield Backend(channel, nodes, nodes.excuse if isinstance(nodes, RealtimeNodes) else None)


def _hosting(port: int, local: Sequence[str], external: ExternalAccess | None) -> Hosting:
    if not external:
        return Hosting(port, new_passwords(local))
    return external.keyring.hosting(port, local, external.listen.host)


def _announce(external: ExternalAccess) -> None:
    log, (keyring, listen, wait_s) = logging.getLogger("swarmrig"), external
    log.warning("swarmrig: listening on %s, ports %d and %d", listen.host, listen.port, listen.port + 1)
    for node in keyring.join_files:
        log.warning("swarmrig: waiting up to %g s for %s: swarmrig join %s", wait_s, node, keyring.path_of(node))
