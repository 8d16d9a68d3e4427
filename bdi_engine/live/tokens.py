"""Who may call the server. All of it lives in memory only."""

import hmac
import os
import re
import secrets
import time
from base64 import b64decode
from contextlib import suppress

from bdi_engine.errors import InputError

_TICKET_SECONDS = 3600


def chosen_token(given: str | None = None) -> str:
    """Return the token that is given, or else BDI_TOKEN, or else a new one."""
    name, token = ("BDI_TOKEN", os.environ.get("BDI_TOKEN", "").strip() or None) if given is None else ("token", given)
    if token is not None and not re.fullmatch("[!-~]{16,}", token):
        raise InputError(f"{name} must be at least 16 ASCII characters, with no spaces. Unset it to have one made.")
    return token or secrets.token_urlsafe(32)


class Tokens:
    """The server's token, the token for browsers, and the one-time tickets of sign-in links."""

    def __init__(self, token: str) -> None:
        self.token = token
        # A tab may outlive the server and go on calling whoever has the port, so it gets a token that dies with it.
        self._for_browsers = secrets.token_urlsafe(32)
        self._tickets: dict[str, float] = {}

    def accepts(self, authorization: str) -> bool:
        """Whether an Authorization header has a token, as a Bearer token or as the Basic password of any user."""
        scheme, _, given = authorization.strip().partition(" ")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                return self._is_token(b64decode(given).partition(b":")[2])
        return scheme.lower() == "bearer" and self._is_token(given.strip().encode())

    def link(self, url: str) -> str:
        """Make a sign-in link. It works once, so a copy in a browser's history or on a screen is worthless."""
        self._tickets[ticket := secrets.token_urlsafe(24)] = time.monotonic() + _TICKET_SECONDS
        return f"{url}/#ticket={ticket}"

    def redeem(self, ticket: str) -> str | None:
        """Trade a link's ticket, or the token itself, for the token that a browser may keep."""
        is_good = self._tickets.pop(ticket, 0) > time.monotonic() or self._is_token(ticket.encode())
        return self._for_browsers if is_good else None

    def _is_token(self, given: bytes) -> bool:
        return any(hmac.compare_digest(given, known.encode()) for known in (self.token, self._for_browsers))
