"""The keys for nodes on other hosts. They last from run to run, so that a board can be set up before any run starts.

A folder holds this host's own keys and a join file for each node. The join files are the only record of the nodes'
keys, so deleting one locks its holder out.
"""

import datetime
import ipaddress
import json
import socket
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import zmq
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from swarmrig.broker.servers import LOOPBACK, Hosting, TlsListener, new_passwords
from swarmrig.errors import BadInput
from swarmrig.node.curve import CurveKeys
from swarmrig.node.join_file import JOIN_FORMAT, JoinFile, read_private, write_private
from swarmrig.node.mqtt_client import BrokerAccess

DEFAULT_PORT = 7883
_OWN_KEYS = "sim.json"


class Listen(NamedTuple):
    """The sim listens on `port`, and the broker on the next."""

    host: str = LOOPBACK
    port: int = DEFAULT_PORT

    @classmethod
    def parse(cls, text: str | None) -> "Listen":
        if text is None:
            return cls()
        with suppress(ValueError):
            url = urlsplit(f"//{text}")
            port = DEFAULT_PORT if url.port is None else url.port
            if url.netloc == text and url.hostname and not url.username and 0 < port < 65535:
                return cls(url.hostname.encode("idna").decode(), port)._unless_unspecified()
        raise BadInput(
            f"--listen is {text}; accepted: the address at which boards reach this host, as HOST or HOST:PORT"
        )

    @property
    def address(self) -> str:
        return f"tcp://[{self.host}]:{self.port}" if ":" in self.host else f"tcp://{self.host}:{self.port}"

    def bindable(self) -> "Listen":
        """With the host as a number. Refuses an address that is not this host's, or a port that is taken."""
        try:
            family, *_, (host, *_) = min(socket.getaddrinfo(self.host, None, type=socket.SOCK_STREAM))
            for port in (self.port, self.port + 1):
                socket.create_server((host, port), family=family).close()
        except OSError as error:
            problem = f"{error.strerror}".partition(" (")[0]
            raise BadInput(
                f"--listen: cannot use ports {self.port} and {self.port + 1} of {self.host}: {problem}"
            ) from None
        return Listen(str(host), self.port)

    def _unless_unspecified(self) -> "Listen":
        try:
            is_unspecified = ipaddress.ip_address(self.host).is_unspecified
        except ValueError:
            return self
        if is_unspecified:
            raise ValueError("a join file must say where to connect")
        return self


class Keyring:
    """A folder of keys and join files."""

    def __init__(self, folder: Path, listen: Listen, nodes: Iterable[str]) -> None:
        """Makes whatever is missing, and points the nodes' join files at `listen`."""
        self._folder, self._listen = folder.absolute(), listen
        try:
            own = self._own_keys()
            self.public, self.secret = own["public"], own["secret"]
            self._certificate = (self._folder / "certificate.pem").read_text(encoding="ascii")
            self.join_files = {node: self._join_file(node) for node in nodes}
        except OSError as error:
            raise BadInput(f"{error.filename or folder}: cannot keep keys here: {error.strerror}") from None

    def path_of(self, node: str) -> Path:
        return self._folder / f"{node}.join.json"

    def hosting(self, port: int, local: Iterable[str], host: str) -> Hosting:
        """A broker for the `local` nodes on a loopback port, and for the holders of the join files at `host`."""
        lasting = {node: joining.broker.password or "" for node, joining in self.join_files.items()}
        files = (str(self._folder / name) for name in ("certificate.pem", "key.pem"))
        return Hosting(port, new_passwords(local) | lasting, TlsListener(host, self._listen.port + 1, *files))

    def _own_keys(self) -> dict[str, str]:
        path = self._folder / _OWN_KEYS
        if not path.exists():
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            if any(self._folder.iterdir()):
                raise BadInput(f"{self._folder} holds other files and no keys; name a new folder for them")
            public, secret = (key.decode() for key in zmq.curve_keypair())
            certificate, key = _new_certificate()
            own = json.dumps({"format": JOIN_FORMAT, "public": public, "secret": secret})
            for name, text in {".gitignore": "*\n", "certificate.pem": certificate, "key.pem": key}.items():
                write_private(self._folder / name, text)
            write_private(path, own)
        keys = read_private(path, "key file")
        try:
            CurveKeys(keys["public"], keys["public"], keys["secret"]).check()
        except (KeyError, ValueError, AttributeError):
            raise BadInput(f"{path} is damaged; remove {self._folder} to make new keys") from None
        return keys

    def _join_file(self, node: str) -> JoinFile:
        path, listen = self.path_of(node), self._listen
        before = JoinFile.read(path) if path.exists() else None
        pair = before.keys[1:] if before else [key.decode() for key in zmq.curve_keypair()]
        password = before.broker.password if before else new_passwords([node])[node]
        broker = BrokerAccess(listen.host, listen.port + 1, node, password, tls=True, certificate=self._certificate)
        joining = JoinFile(
            node, listen.address, CurveKeys(self.public, *pair), broker, before.field_config if before else None
        )
        if joining != before:
            joining.write(path)
        return joining


def is_keyring(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (_OWN_KEYS, "key.pem"))


def _new_certificate() -> tuple[str, str]:
    """Signed by itself, and its key. It is valid at any date, as a board with no clock battery wakes in the past."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=swarmrig broker")
    first, last = datetime.datetime(1969, 1, 1), datetime.datetime(9999, 12, 31)
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), first, last)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(key, hashes.SHA256()).public_bytes(pem).decode(), secret.decode()
