"""Puts the processes of a run together, and takes them down."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from swarmrig.broker.servers import Hosting, Server, new_passwords, reserved_port
from swarmrig.formats.setup import Setup
from swarmrig.link.post import Access
from swarmrig.sim.processes.air import RemoteAir
from swarmrig.sim.processes.brokerage import Broker, OutsideBroker, OwnBroker
from swarmrig.sim.processes.crew import LockstepCrew
from swarmrig.sim.processes.member import Rules
from swarmrig.sim.processes.realtime import RealtimeCrew
from swarmrig.sim.processes.supervisor import Supervisor
from swarmrig.sim.processes.switchboard import Switchboard
from swarmrig.sim.rig import Rig

if TYPE_CHECKING:
    from swarmrig.sim.processes.keyring import Keyring, Listen


class Outreach(NamedTuple):
    """How a run takes in nodes from other hosts."""

    keyring: "Keyring"
    listen: "Listen"
    wait_s: float

    @classmethod
    def of(cls, nodes: Sequence[str], listen: str | None, keys: Path, wait_s: float) -> "Outreach":
        from swarmrig.sim.processes.keyring import Keyring, Listen  # cryptography is slow to import

        named = Listen.parse(listen)
        bindable = named.bindable()
        return cls(Keyring(keys, named, nodes), bindable, wait_s)


@contextmanager
def process_rig(
    setup: Setup, chosen: Server | Access, with_beliefs: bool, period_s: float | None, outreach: Outreach | None
) -> Iterator[Rig]:
    """`period_s` is a tick's length in `realtime`, and None in `lockstep`."""
    local = [node for node in setup.mission.nodes if node not in setup.scenario.fleet.external]
    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor())
        board = stack.enter_context(Switchboard(supervisor, setup.scenario.step_timeout_s))
        broker: Broker
        if isinstance(chosen, Server):
            promised = (outreach.listen.port, outreach.listen.port + 1) if outreach else ()
            port = stack.enter_context(reserved_port(but_not=promised))
            broker = OwnBroker(chosen, _hosting(port, local, outreach), supervisor)
        else:
            broker = OutsideBroker(chosen)
        air = RemoteAir(setup, board, strict=[] if period_s else local)
        away_s = outreach.wait_s if outreach and not period_s else math.inf
        parts = setup, supervisor, board, broker, air, Rules(not period_s, with_beliefs, away_s)
        crew = RealtimeCrew(*parts, period_s=period_s) if period_s else LockstepCrew(*parts)
        if outreach:
            from swarmrig.sim.processes.gate import open_gate

            stack.enter_context(open_gate(board, outreach.keyring, outreach.listen, {m.name: m for m in crew.members}))
            _announce(outreach)
        stack.callback(crew.dismiss)
        crew.board(outreach.wait_s if outreach else 0)
        yield Rig(air, crew, crew.excuse if isinstance(crew, RealtimeCrew) else None)


def _hosting(port: int, local: Sequence[str], outreach: Outreach | None) -> Hosting:
    if not outreach:
        return Hosting(port, new_passwords(local))
    lasting = {node: joining.broker.password or "" for node, joining in outreach.keyring.join_files.items()}
    return Hosting(port, new_passwords(local) | lasting, outreach.keyring.tls_listener(outreach.listen.host))


def _announce(outreach: Outreach) -> None:
    log, (keyring, listen, wait_s) = logging.getLogger("swarmrig"), outreach
    log.warning("swarmrig: listening on %s, ports %d and %d", listen.host, listen.port, listen.port + 1)
    for node in keyring.join_files:
        log.warning("swarmrig: waiting up to %g s for %s: swarmrig join %s", wait_s, node, keyring.path_of(node))
