"""Who may call the server. Apart from personal tokens, all of it lives in memory only."""

import hmac
import os
import re
import secrets
import time
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

from bdi_engine.errors import InputError
from bdi_engine.live.personal_tokens import Holder, PersonalTokens, digest_of

_TICKET_SECONDS = 3600


def chosen_token(given: str | None = None) -> str:
    """Return the token that is given, or else BDI_TOKEN, or else a new one."""
    name, token = ("BDI_TOKEN", os.environ.get("BDI_TOKEN", "").strip() or None) if given is None else ("token", given)
    if token is not None and not re.fullmatch("[!-~]{16,}", token):
        raise InputError(f"{name} must be at least 16 ASCII characters, with no spaces. Unset it to have one made.")
    return token or secrets.token_urlsafe(32)


class Tokens:
    """The server's token, the store's personal ones, the sessions of browsers, and the tickets of sign-in links."""

    def __init__(self, token: str, folder: Path | None) -> None:
        self.token, self._own = token, digest_of(token.encode())
        self._personal = PersonalTokens(folder) if folder else None
        # A tab may outlive the server and go on calling whoever has the port, so it gets a token that dies with it.
        self._session_key = secrets.token_bytes(32)
        self._sessions: dict[str, str] = {}  # the digest of each, with that of the token which it stands for
        self._tickets: dict[str, float] = {}

    def holder(self, authorization: str) -> Holder | None:
        """Return whose token an Authorization header has, as a Bearer token or as the Basic password of any user."""
        scheme, _, given = authorization.strip().partition(" ")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                return self._holder(self._digest(b64decode(given).partition(b":")[2]))
        return self._holder(self._digest(given.strip().encode())) if scheme.lower() == "bearer" else None

    def link(self, url: str) -> str:
        """Make a sign-in link. It works once, so a copy in a browser's history or on a screen is worthless."""
        self._tickets[ticket := secrets.token_urlsafe(24)] = time.monotonic() + _TICKET_SECONDS
        return f"{url}/#ticket={ticket}"

    def redeem(self, ticket: str) -> tuple[str, Holder] | None:
        """Trade a link's ticket, or a token, for the token that a browser may keep. It has the same holder."""
        digest = self._own if self._tickets.pop(ticket, 0) > time.monotonic() else self._digest(ticket.encode())
        if not (holder := self._holder(digest)):
            return None
        session = hmac.new(self._session_key, digest.encode(), "sha256").hexdigest()
        self._sessions[digest_of(session.encode())] = digest
        return session, holder

    def _digest(self, token: bytes) -> str:
        digest = digest_of(token)
        return self._sessions.get(digest, digest)

    def _holder(self, digest: str) -> Holder | None:
        if hmac.compare_digest(digest, self._own):
            return Holder(None, "administer")
        return self._personal.holders().get(digest) if self._personal else None
