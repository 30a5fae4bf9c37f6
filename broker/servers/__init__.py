"""The MQTT brokers that a run can use: one that it starts itself, with accounts for that run, or another's by URL."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from swarmrig.errors import BadInput
from swarmrig.files.text import read_text
from swarmrig.node.mqtt_client import BrokerAccess
from swarmrig.node.wire import PREFIX, RADIO

LOOPBACK = "127.0.0.1"
PASSWORD_VARIABLE, PASSWORD_FILE_VARIABLE = "SWARMRIG_BROKER_PASSWORD", "SWARMRIG_BROKER_PASSWORD_FILE"
_LEAST_MOSQUITTO = 2  # an older one cannot read our accounts or our configuration
_ACCEPTED = "auto, embedded, mosquitto, or a URL such as mqtt://user@host:1883 or mqtts://host"


class TlsListener(NamedTuple):
    """Where nodes on other hosts connect. The last two are paths of PEM files."""

    host: str
    port: int
    certificate: str
    key: str


class Hosting(NamedTuple):
    """A broker of our own. Each user gets the two topics of `topics_of`, and nobody else gets in."""

    port: int
    passwords: Mapping[str, str]
    tls: TlsListener | None = None

    def access(self, user: str) -> BrokerAccess:
        """From this host."""
        return BrokerAccess(LOOPBACK, self.port, user, self.passwords[user])


class BrokerProgram(NamedTuple):
    """A broker that can be started. `target` is a `module:function` that becomes it, given a `Hosting` and a folder."""

    name: str
    target: str


MOSQUITTO = BrokerProgram("mosquitto", "swarmrig.broker.servers.mosquitto:main")
EMBEDDED = BrokerProgram("embedded", "swarmrig.broker.servers.embedded:main")


def choose_broker(choice: str) -> BrokerProgram | BrokerAccess:
    """What `--broker` means on this machine."""
    if choice == "embedded" or (choice == "auto" and not find_mosquitto()):
        return EMBEDDED
    if choice not in ("auto", "mosquitto"):
        return _from_url(choice)
    if not find_mosquitto():
        raise BadInput("--broker mosquitto: no Mosquitto 2 or later is on PATH; install it, or use --broker embedded")
    return MOSQUITTO


def find_mosquitto() -> str | None:
    """Packages put it in an sbin folder, which an ordinary user's PATH leaves out beside its bin."""
    folders = os.get_exec_path()
    beside = [str(Path(folder).with_name("sbin")) for folder in folders if folder in _SYSTEM_FOLDERS]
    found = (shutil.which("mosquitto", path=folder) for folder in folders + beside)
    return next((path for path in found if path and _major_version(path) >= _LEAST_MOSQUITTO), None)


@cache
def _major_version(mosquitto: str) -> int:
    try:
        said = subprocess.run([mosquitto, "-h"], capture_output=True, timeout=10, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return 0
    return int(version[1]) if (version := re.search(rb"version (\d+)", said)) else 0


_SYSTEM_FOLDERS = "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"


def new_passwords(nodes: Iterable[str]) -> dict[str, str]:
    return {user: secrets.token_urlsafe(24) for user in (*nodes, RADIO)}


@contextmanager
def reserved_port(but_not: Container[int] = ()) -> Iterator[int]:
    """A loopback port for a broker. Linux lets us hold it too, so that nobody takes it while the broker is down."""
    while True:
        with socket.socket() as holder:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((LOOPBACK, 0))
            if (port := holder.getsockname()[1]) not in but_not:
                if sys.platform != "linux":
                    holder.close()
                yield port
                return


def refusal(host: str, port: int) -> str | None:
    """Why nothing answers there. None if something does."""
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError as error:
        return error.strerror or str(error)
    return None


def _kept_password() -> str | None:
    if path := os.environ.get(PASSWORD_FILE_VARIABLE):
        return read_text(Path(path)).rstrip("\r\n")
    return os.environ.get(PASSWORD_VARIABLE)


def _from_url(text: str) -> BrokerAccess:
    """Topics get a prefix of their own, so that runs can share the broker. A message never shows the password."""
    try:
        url = urlsplit(text)
        tls = url.scheme == "mqtts"
        port = (8883 if tls else 1883) if url.port is None else url.port
        host = (url.hostname or "").encode("idna").decode()
        if url.scheme not in ("mqtt", "mqtts", "tcp") or not host or not port or url.path.strip("/") or url.query:
            raise ValueError
    except ValueError:
        raise BadInput(f"--broker is {text.rpartition('@')[2]}; accepted: {_ACCEPTED}") from None
    username, password = (part and unquote(part) for part in (url.username, url.password))
    password = password or (_kept_password() if username else None)
    return BrokerAccess(host, port, username, password, f"{PREFIX}/{secrets.token_hex(8)}", tls)
