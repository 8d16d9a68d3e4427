"""How a command speaks with the server of its store, in lines of JSON: to have it catch up, or to ask for the token.

The file `server.json` holds a loopback port and a key that is new at each start. Before anything else is said, each
side proves that it knows the key without telling it, so a stale file and a stranger on its port do no harm.
"""

import hmac
import json
import secrets
import socket
from contextlib import suppress
from typing import Any

from bdi_engine.errors import StoreError
from bdi_engine.journal.sharing import Address

LOOPBACK = "127.0.0.1"
GREETING_SECONDS = 5
_ANSWER_SECONDS = 10
_LONGEST_LINE = 1 << 16


def proof(key: str, role: str, challenge: str) -> str:
    """Answer a challenge in a way that shows knowledge of the key without revealing it."""
    return hmac.new(key.encode(), f"{role} {challenge}".encode(), "sha256").hexdigest()


def line_of(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Link:
    """A connection to a store's server."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._lines = connection, connection.makefile("rb")

    @classmethod
    def to(cls, address: Address | None) -> "Link | None":
        """Connect to a server, or return None if it is not there."""
        if address is None:
            return None
        try:
            key, link = address.key, cls(socket.create_connection((LOOPBACK, address.port), _ANSWER_SECONDS))
        except OSError:
            return None
        with suppress(StoreError, KeyError, TypeError):
            answer = link.ask("greet", challenge=(challenge := secrets.token_hex(16)))
            if hmac.compare_digest(answer["proof"], proof(key, "server", challenge)):
                link.ask("prove", proof=proof(key, "command", answer["challenge"]))
                return link
        link.close()
        return None

    def ask(self, what: str, **details: object) -> dict[str, Any]:
        """Send a request, and return the answer."""
        try:
            self._connection.sendall(line_of({"what": what, **details}))
            answer = dict(json.loads(self._lines.readline(_LONGEST_LINE)))
        except (OSError, ValueError):
            raise StoreError("The server does not answer.") from None
        return answer

    def close(self) -> None:
        self._lines.close()
        self._connection.close()
