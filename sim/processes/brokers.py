"""A run's broker, whether it is a process of ours or somebody else's."""

import time
from collections.abc import Callable

from swarmrig.broker.servers import LOOPBACK, BrokerProgram, Hosting, refusal
from swarmrig.errors import BadInput, RigFailure
from swarmrig.node.mqtt_client import BrokerAccess
from swarmrig.sim.processes.supervisor import Supervisor

NO_BROKER_FAULT = (
    "a broker fault kills the broker, so it needs one of the run's own: --broker auto, embedded or mosquitto"
)
_START_S = 60.0
_PROBE_S = 0.01


class OwnBroker:
    """A broker that the run starts and stops."""

    def __init__(self, server: BrokerProgram, hosting: Hosting, supervisor: Supervisor) -> None:
        self._server, self._hosting, self._supervisor = server, hosting, supervisor
        self.name, self.access = server.name, hosting.access

    def start(self) -> None:
        folder = self._supervisor.folder
        self._supervisor.start("broker", "swarmrig broker amqtt", self._server.target, self._hosting, folder)

    def wait_until_up(self, pause: Callable[[float], None]) -> None:
        """`pause` is how to pass the time, and raises if the broker dies."""
        deadline = time.monotonic() + _START_S
        while problem := refusal(LOOPBACK, self._hosting.port):
            if time.monotonic() > deadline:
                raise RigFailure(f"the {self.name} broker did not start within {_START_S:g} s: {problem}")
            pause(_PROBE_S)

    def kill(self) -> None:
        self._supervisor.kill(["broker"])


class OutsideBroker:
    """A broker that somebody else runs."""

    def __init__(self, access: BrokerAccess) -> None:
        self._access, self.name = access, repr(access)

    def access(self, _user: str) -> BrokerAccess:
        return self._access

    def start(self) -> None:
        if problem := refusal(self._access.host, self._access.port):
            raise RigFailure(f"cannot reach the broker at {self.name}: {problem}")

    def wait_until_up(self, pause: Callable[[float], None]) -> None:
        """It was there at the start."""

    def kill(self) -> None:
        raise BadInput(NO_BROKER_FAULT)


Broker = OwnBroker | OutsideBroker
