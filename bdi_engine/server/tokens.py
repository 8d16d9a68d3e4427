"""Who may write. All of it lives in memory only."""

import hmac
import secrets
import time

_TICKET_SECONDS = 3600


class Tokens:
    def __init__(self, token: str) -> None:
        self.token = token
        # A tab may outlive the server and go on calling whoever has the port, so it gets a token that dies with it.
        self._for_browsers = secrets.token_urlsafe(32)
        self._tickets: dict[str, float] = {}

    def accepts(self, authorization: str) -> bool:
        scheme, _, given = authorization.strip().partition(" ")
        known = (self.token, self._for_browsers)
        return scheme.lower() == "bearer" and any(
            hmac.compare_digest(given.strip().encode(), k.encode()) for k in known
        )

    def link(self, url: str) -> str:
        """It works once, so what stays in a browser's history or on a screen is worth nothing."""
        self._tickets[ticket := secrets.token_urlsafe(24)] = time.monotonic() + _TICKET_SECONDS
        return f"{url}/#ticket={ticket}"

    def redeem(self, ticket: str) -> str | None:
        return self._for_browsers if self._tickets.pop(ticket, 0) > time.monotonic() else None
