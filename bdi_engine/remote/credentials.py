"""The user's credentials for a remote store, as a bearer token or by Basic or Digest authentication."""

import hashlib
import os
import re
from base64 import b64encode
from collections.abc import Iterable
from secrets import token_hex
from urllib.parse import urlsplit
from urllib.request import parse_http_list

from bdi_engine.errors import InputError

_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}


class Credentials:
    """Makes Authorization headers from the BDI_ENDPOINT_ environment variables.

    A password goes as Digest if the store asks for that, and otherwise as Basic. urllib's own Digest handler lacks
    SHA-256 and passwords beyond ASCII, and sends every request twice.
    """

    def __init__(self) -> None:
        user, password, token = (os.environ.get(f"BDI_ENDPOINT_{name}", "") for name in ("USER", "PASSWORD", "TOKEN"))
        user, password, token = user.strip(), password.rstrip("\r\n"), token.strip()
        if token and (user or password):
            raise InputError("Set BDI_ENDPOINT_TOKEN, or BDI_ENDPOINT_USER with BDI_ENDPOINT_PASSWORD, but not both.")
        if not (token.isascii() and (user + password + token).isprintable()):
            raise InputError("A BDI_ENDPOINT_ variable holds a character that cannot be sent, such as a line break.")
        if password and not user:
            raise InputError("BDI_ENDPOINT_PASSWORD is set, and BDI_ENDPOINT_USER is not.")
        encoded = b64encode(f"{user}:{password}".encode()).decode() if user else ""
        self.secrets = (encoded, password, user, token)  # none may be shown
        self.are_set, self.has_password = bool(user or token), bool(user)
        self._user, self._password = user, password
        self._plain = f"Basic {encoded}" if user else token and f"Bearer {token}"
        self._challenge: dict[str, str] = {}
        self._uses = 0  # of the challenge's nonce

    def accept(self, challenges: Iterable[str]) -> bool:
        """Take the first Digest challenge in these WWW-Authenticate headers that can be answered.

        Returns whether any can.
        """
        for text in re.split(r"(?i)(?:^|,)\s*Digest\s+", ",".join(challenges))[1:] if self._user else ():
            pairs = (part.partition("=") for part in reversed(parse_http_list(text)))
            challenge = {name.strip().lower(): value.strip().strip('"') for name, _, value in pairs}
            protections = challenge.get("qop", "auth").replace(" ", "").split(",")
            if (
                {"realm", "nonce"} <= challenge.keys()
                and "auth" in protections
                and _hash_of(challenge)
                and text.isprintable()
            ):
                self._challenge, self._uses = challenge, 0
                return True
        return False

    def header(self, url: str) -> str:
        """Return the Authorization header for the next POST, or the empty text."""
        if not (challenge := self._challenge):
            return self._plain

        def hashed(*parts: str) -> str:
            return hashlib.new(_hash_of(challenge), ":".join(parts).encode("latin-1")).hexdigest()

        # Headers are read and written as Latin-1, which passes the bytes of UTF-8 through.
        user, password = (text.encode().decode("latin-1") for text in (self._user, self._password))
        self._uses += 1
        nonce, count, own_nonce = challenge["nonce"], f"{self._uses:08x}", token_hex(8)
        uri = urlsplit(url)._replace(scheme="", netloc="", path=urlsplit(url).path or "/").geturl()
        algorithm, secret = challenge.get("algorithm", "MD5"), hashed(user, challenge["realm"], password)
        if algorithm.lower().endswith("-sess"):
            secret = hashed(secret, nonce, own_nonce)
        response = hashed(secret, nonce, *([count, own_nonce, "auth"] * ("qop" in challenge)), hashed("POST", uri))
        quoted = {name: value for name, value in challenge.items() if name in ("realm", "nonce", "opaque")}
        quoted = {"username": user, **quoted, "uri": uri, "response": response}
        fields = [name + '="' + re.sub(r'["\\]', r"\\\g<0>", value) + '"' for name, value in quoted.items()]
        fields += ["qop=auth", f"nc={count}", f'cnonce="{own_nonce}"'] * ("qop" in challenge)
        return f"Digest {', '.join(fields)}, algorithm={algorithm}"


def _hash_of(challenge: dict[str, str]) -> str:
    return _HASHES.get(challenge.get("algorithm", "MD5").upper().removesuffix("-SESS"), "")
