"""A join file: all that one node on another host needs to join. Whoever can read it can be that node."""

import json
import os
import ssl
from pathlib import Path
from typing import Any, NamedTuple

from swarmrig.errors import BadInput
from swarmrig.files.text import MAX_FILE_BYTES
from swarmrig.node.curve import CurveKeys
from swarmrig.node.mqtt_client import BrokerAccess

JOIN_FORMAT = 1


class JoinFile(NamedTuple):
    """One node's name, keys and addresses."""

    node: str
    sim: str
    """Its ZeroMQ address."""
    keys: CurveKeys
    broker: BrokerAccess
    field_config: dict[str, Any] | None = None
    """For the field, where there is no sim to brief the node: a `FieldConfig`, as plain data."""

    def write(self, path: Path) -> None:
        parts = {"keys": self.keys._asdict(), "broker": self.broker._asdict()}
        write_private(path, json.dumps({"format": JOIN_FORMAT, **self._asdict(), **parts}, indent=2) + "\n")

    @classmethod
    def read(cls, path: Path) -> "JoinFile":
        plain = read_private(path, "join file")
        try:
            broker = BrokerAccess(**plain["broker"])
            field_config = plain.get("field_config", plain.get("sortie"))  # as 0.1.0 named it
            joining = cls(plain["node"], plain["sim"], CurveKeys(**plain["keys"]), broker, field_config)
            texts = *joining[:2], *joining.keys, broker.host, broker.username, broker.password, broker.certificate
            if not all(text and isinstance(text, str) for text in texts) or type(broker.port) is not int:
                raise ValueError("a value is empty, or of the wrong kind")
            if joining.field_config is None:
                joining.keys.check()
            broker.tls_context()
        except (KeyError, TypeError, ValueError, ssl.SSLError) as error:
            problem = f"it has no {error}" if isinstance(error, KeyError) else error
            raise BadInput(
                f"{path}: this join file is damaged ({problem}); copy it again from the sim's host"
            ) from None
        return joining


def write_private(path: Path, text: str) -> None:
    """For its owner alone from its first moment, and never seen half written."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
    draft.replace(path)


def read_private(path: Path, what: str) -> dict[str, Any]:
    """A JSON file of secrets, of a format that this release knows."""
    try:
        status = path.stat()
        if not path.is_file() or status.st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is no {what}")
        plain = json.loads(path.read_bytes())
        version = plain["format"]
    except OSError as error:
        raise BadInput(f"{path}: cannot read this {what}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadInput(f"{path} is no {what}; `swarmrig keys` makes them") from None
    if version != JOIN_FORMAT:
        raise BadInput(f"{path}: this Swarmrig reads format {JOIN_FORMAT}, not {version!r:.20}; upgrade Swarmrig")
    if status.st_mode & 0o077:
        raise BadInput(f"{path} holds secret keys, and other users can open it; run: chmod 600 {path}")
    return plain
