"""How a command finds the server of its store, and speaks with it in lines of JSON.

The file `server.json` holds a loopback port and a key that is new at each start. Before anything else is said, each
side proves that it knows the key without telling it, so a stale file and a stranger on its port do no harm.
"""

import hmac
import json
import os
import secrets
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from bdi_engine.errors import StoreError

LOOPBACK = "127.0.0.1"
GREETING_SECONDS = 5
_ADDRESS = "server.json"
_LONGEST_LINE = 1 << 16


class ServerGoneError(StoreError):
    """The connection to the server was lost."""

    def __init__(self) -> None:
        super().__init__("The server has stopped.")


def proof(key: str, role: str, challenge: str) -> str:
    """Answer a challenge in a way that shows knowledge of the key without revealing it."""
    return hmac.new(key.encode(), f"{role} {challenge}".encode(), "sha256").hexdigest()


def line_of(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def write_address(folder: Path, port: int, key: str, url: str) -> None:
    """Write `server.json`, which only its owner can read."""
    remove_address(folder)
    with open(os.open(folder / _ADDRESS, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(line_of({"url": url, "pid": os.getpid(), "port": port, "key": key}))


def remove_address(folder: Path) -> bool:
    """Remove `server.json`, and return whether it was there. Only the store's owner may call this."""
    with suppress(OSError):
        (folder / _ADDRESS).unlink()
        return True
    return False


class Link:
    """A connection to a store's server. Closing it, or the end of this process, gives back a borrowed store."""

    def __init__(self, connection: socket.socket, url: str) -> None:
        self._connection, self._lines, self.url = connection, connection.makefile("rb"), url
        self._speaking = threading.Lock()

    @classmethod
    def to(cls, folder: Path) -> "Link | None":
        """Connect to the store's server, or return None if it has none."""
        try:
            address = json.loads((folder / _ADDRESS).read_bytes())
            key, url = address["key"], address["url"]
            link = cls(socket.create_connection((LOOPBACK, address["port"]), GREETING_SECONDS), url)
        except (OSError, ValueError, KeyError, TypeError):
            return None
        with suppress(StoreError, KeyError, TypeError):
            answer = link.ask("greet", challenge=(challenge := secrets.token_hex(16)))
            if hmac.compare_digest(answer["proof"], proof(key, "server", challenge)):
                link.ask("prove", proof=proof(key, "command", answer["challenge"]))
                link._connection.settimeout(None)
                return link
        link.close()
        return None

    def ask(self, what: str, **details: object) -> dict[str, Any]:
        """Send a request, and return the answer."""
        try:
            with self._speaking:
                self._connection.sendall(line_of({"what": what, **details}))
                answer = dict(json.loads(self._lines.readline(_LONGEST_LINE)))
        except (OSError, ValueError):
            raise ServerGoneError from None
        if "error" in answer:
            raise StoreError(answer["error"])
        return answer

    def close(self) -> None:
        self._lines.close()
        self._connection.close()
