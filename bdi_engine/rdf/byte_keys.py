"""Keys for a `SortedMap`: bytes that are in the order of the values that they stand for, and short digests."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from hashlib import blake2b
from typing import Any

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_INVERTED, _PLUS_ONE = bytes(range(255, -1, -1)), bytes([*range(1, 256), 0])


def hashed(*parts: str) -> bytes:
    return blake2b("\n".join(parts).encode(errors="surrogatepass"), digest_size=12).digest()


def ordered_key(value: Any) -> bytes:
    """Encode a text, a number other than NaN, a time with a zone, or a sequence of these.

    Two values that Python can compare have keys that compare alike, and neither key is the start of the other.
    """
    if isinstance(value, str):
        return value.encode(errors="surrogatepass").replace(b"\0", b"\0\1") + b"\0\0"
    if isinstance(value, tuple | list):
        return b"".join([b"\1" + ordered_key(part) for part in value]) + b"\0"
    number = Decimal((value - _EPOCH) // timedelta.resolution if isinstance(value, datetime) else value)
    if not number:
        return b"\2"
    if number.is_infinite():
        return b"\4" if number > 0 else b"\0"
    digits = bytes(number.as_tuple().digits).rstrip(b"\0").translate(_PLUS_ONE)
    size = b"%s%s\0" % ((number.adjusted() + (1 << 63)).to_bytes(8), digits)
    return b"\3" + size if number > 0 else b"\1" + descending(size)


def descending(key: bytes) -> bytes:
    """Return the key that sorts the other way round."""
    return key.translate(_INVERTED)
