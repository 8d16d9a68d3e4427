"""The lasting tokens that `bdi token --for` makes. The store's file `tokens` has their digests.

They are not in the journal, so that a backup holds none, and restoring one brings back none that was revoked.
"""

import hashlib
import secrets
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import msgspec

from bdi_engine.errors import InputError, StoreError, did_you_mean
from bdi_engine.intentions.quorums import name_key
from bdi_engine.journal.folder import Lock, in_use
from bdi_engine.journal.sharing import replace_json
from bdi_engine.rdf.names import printable

Right: TypeAlias = Literal["read", "approve", "administer"]  # each includes those before it

_LONGEST_NAME = 200
_LOCK_SECONDS = 10


class Holder(msgspec.Struct, frozen=True):
    """Whose a token is, and what it allows. The server's own token has no name."""

    name: str | None
    right: Right
    made: str = ""

    def may(self, right: Right) -> bool:
        return get_args(Right).index(self.right) >= get_args(Right).index(right)


def digest_of(token: bytes) -> str:
    """A token has 256 random bits, so it needs no salt and no slow hash."""
    return hashlib.sha256(token).hexdigest()


class PersonalTokens:
    """The personal tokens of one store, one for each name. The file is read at each use, so changes count at once."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "tokens"

    def holders(self) -> dict[str, Holder]:
        """Return the holders by their tokens' digests."""
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=dict[str, Holder])
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise StoreError(f"The store's file 'tokens' cannot be read: {error.strerror}.") from None
        except (msgspec.DecodeError, UnicodeError):
            raise StoreError("The store's file 'tokens' is damaged. Delete it, and make the tokens anew.") from None

    def make(self, name: str, right: Right) -> tuple[str, bool]:
        """Return a new token, and whether it replaces one of that name."""
        if not (name := " ".join(name.split())) or len(name) > _LONGEST_NAME or not name.isprintable():
            raise InputError(f"A name must be 1 to {_LONGEST_NAME} printable characters.")
        token, now = f"bdi_{secrets.token_urlsafe(32)}", datetime.now(UTC).isoformat(timespec="seconds")
        return token, self._replace(name, {digest_of(token.encode()): Holder(name, right, now)})

    def revoke(self, name: str) -> None:
        if not self._replace(name, {}):
            names = [holder.name or "" for holder in self.holders().values()]
            raise InputError(f"{printable(name)} has no token{did_you_mean(name, names)}.")

    def _replace(self, name: str, new: dict[str, Holder]) -> bool:
        """Put these in place of a name's token, and return whether it had one."""
        with ExitStack() as stack:
            if not (lock := Lock(self._file.with_suffix(".lock"))).acquire(_LOCK_SECONDS):
                raise in_use(self._file.parent)
            stack.callback(lock.release)
            old = self.holders()
            kept = {digest: holder for digest, holder in old.items() if name_key(holder.name or "") != name_key(name)}
            replace_json(self._file, msgspec.to_builtins(kept | new), durable=True).close()
            return len(kept) < len(old)
