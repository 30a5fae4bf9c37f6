"""Mosquitto, with a configuration, accounts and an ACL written for one run."""

import os
import pwd
from base64 import b64encode
from contextlib import suppress
from hashlib import pbkdf2_hmac
from pathlib import Path

from swarmrig.broker.servers import LOOPBACK, Hosting, find_mosquitto
from swarmrig.node.wire import PREFIX, topics_of

_ROUNDS = 101  # as mosquitto_passwd makes them; the passwords are long and random, so more would add nothing


def main(hosting: Hosting, folder: Path) -> None:
    """This process becomes the broker. `folder` is private, and gets its log."""
    accounts = "".join(f"{user}:{_hashed(password)}\n" for user, password in hosting.passwords.items())
    rules = "".join(
        "user {}\ntopic read {}\ntopic write {}\n".format(user, *topics_of(user, PREFIX)) for user in hosting.passwords
    )
    os.umask(0o077)
    os.chdir(folder)  # the configuration has no way to quote a path
    if hosting.tls:
        Path("certificate.pem").write_bytes(Path(hosting.tls.certificate).read_bytes())
        Path("key.pem").write_bytes(Path(hosting.tls.key).read_bytes())
    for name, text in {"accounts": accounts, "acl": rules, "mosquitto.conf": _configuration(hosting)}.items():
        Path(name).write_text(text, encoding="utf-8")
    with Path("broker.log").open("w") as log:
        os.dup2(log.fileno(), 2)
    os.execl(find_mosquitto() or "mosquitto", "mosquitto", "-c", str(folder / "mosquitto.conf"))


def _configuration(hosting: Hosting) -> str:
    lines = [
        "allow_anonymous false",
        "password_file accounts",
        "acl_file acl",
        "persistence false",
        "retain_available false",
        "set_tcp_nodelay true",
        "max_queued_messages 1000000",  # past it, messages are dropped in silence; 0 misbehaves in some 2.0 releases
        "max_packet_size 268435455",  # MQTT's own limit; the default depends on the release
        "sys_interval 0",
        "log_dest stderr",
        "log_type error",
        f"listener {hosting.port} {LOOPBACK}",
    ]
    with suppress(KeyError):
        # Started by root it would change user, and then could not read these files or die with its parent.
        lines.insert(0, f"user {pwd.getpwuid(os.getuid()).pw_name}")
    if tls := hosting.tls:
        lines += [f"listener {tls.port} {tls.host}", "certfile certificate.pem", "keyfile key.pem"]
    return "\n".join(lines) + "\n"


def _hashed(password: str) -> str:
    salt = os.urandom(12)
    digest = pbkdf2_hmac("sha512", password.encode(), salt, _ROUNDS)
    return f"$7${_ROUNDS}${b64encode(salt).decode()}${b64encode(digest).decode()}"
