"""amqtt, for machines without Mosquitto. Left to itself it would admit anyone to anything, so two plugins guard it."""

import asyncio
import logging
from dataclasses import dataclass
from hmac import compare_digest
from pathlib import Path
from typing import Any

from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin

from swarmrig.broker.servers import LOOPBACK, Hosting
from swarmrig.node.wire import PREFIX, topics_of


def main(hosting: Hosting, _folder: Path) -> None:
    """This process becomes the broker."""
    logging.disable(logging.ERROR)  # it reports every node that is killed, with a traceback
    asyncio.run(_serve(hosting))


class Accounts(BaseAuthPlugin):  # type: ignore[misc]
    """Admits only the run's own users."""

    @dataclass
    class Config:
        passwords: dict[str, str]

    async def authenticate(self, *, session: Any) -> bool:
        password = self.config.passwords.get(session.username)
        if password is None or not compare_digest(password.encode(), (session.password or "").encode()):
            return False
        return not session.will_flag  # amqtt would publish a will without asking the ACL, and no node has one


class OwnTopics(BaseTopicPlugin):  # type: ignore[misc]
    """Keeps each user to its own two topics."""

    async def topic_filtering(self, *, session: Any, topic: str, action: Any) -> bool:
        allowed = topics_of(session.username, PREFIX)[action == Action.PUBLISH]
        return allowed in (topic, topic.rpartition("/")[0] + "/+")


async def _serve(hosting: Hosting) -> None:
    listeners: dict[str, Any] = {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{hosting.port}"}}
    if tls := hosting.tls:
        host = f"[{tls.host}]" if ":" in tls.host else tls.host
        files = {"certfile": tls.certificate, "keyfile": tls.key}
        listeners = {"tls": {"type": "tcp", "bind": f"{host}:{tls.port}", "ssl": True, **files}, **listeners}
    plugins = {f"{__name__}.Accounts": {"passwords": dict(hosting.passwords)}, f"{__name__}.OwnTopics": {}}
    await Broker({"listeners": listeners, "plugins": plugins}).start()
    await asyncio.Event().wait()
