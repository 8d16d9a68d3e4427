"""What `@action(...)` declares about how a function may be called."""

import math
import re
from datetime import timedelta
from typing import NamedTuple

DEFAULT_TIMEOUT = 300

_RATE = re.compile(r"(\d+)\s*/\s*(\d+\.?\d*)?\s*(s|sec|second|m|min|minute|h|hour|d|day)s?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Rate(NamedTuple):
    """At most so many calls begin in any period of so many seconds."""

    calls: int
    seconds: float


class CallPolicy(NamedTuple):
    """The arguments of `@action`, checked."""

    idempotent: bool = False
    concurrency: int | None = None  # None: it takes turns with all other actions that declare none
    timeout: float = DEFAULT_TIMEOUT
    retries: int = 0
    rate: Rate | None = None
    batch: int | None = None  # the most items of one call; None: it takes one task's values, and no list
    batch_by: tuple[str, ...] = ()  # the fields in which the items of one batch agree
    batch_wait: float = 0  # seconds for which a batch that is not full waits for more


def checked_policy(
    idempotent: object, concurrency: object, timeout: object, retries: object, rate: object
) -> CallPolicy:
    """Return the policy for these arguments. Raises TypeError."""
    seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
    if not isinstance(idempotent, bool):
        raise TypeError(f"idempotent must be True or False, not {idempotent!r}")
    if not (concurrency is None or (type(concurrency) is int and concurrency > 0)):
        raise TypeError(f"concurrency must be a whole number from 1 up, not {concurrency!r}")
    if isinstance(seconds, bool) or not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
        raise TypeError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    if not (type(retries) is int and retries >= 0):
        raise TypeError(f"retries must be a whole number from 0 up, not {retries!r}")
    return CallPolicy(idempotent, concurrency, seconds, retries, None if rate is None else _rate(rate))


def with_batch(policy: CallPolicy, batch: object, by: object, wait: object) -> CallPolicy:
    """Return a policy with these arguments for batches. Raises TypeError."""
    names, seconds = [by] if isinstance(by, str) else by, wait.total_seconds() if isinstance(wait, timedelta) else wait
    if not (type(batch) is int and batch > 0) and (batch is not None or by or wait):
        raise TypeError(f"batch must be a whole number from 1 up, not {batch!r}")
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise TypeError(f"batch_by must be the name of a field, or a list of those, not {by!r}")
    if isinstance(seconds, bool) or not (isinstance(seconds, int | float) and 0 <= seconds < math.inf):
        raise TypeError(f"batch_wait must be a number of seconds, not {wait!r}")
    return policy._replace(batch=batch if isinstance(batch, int) else None, batch_by=tuple(names), batch_wait=seconds)


def _rate(given: object) -> Rate:
    found = _RATE.fullmatch(given.strip().lower()) if isinstance(given, str) else None
    if not (found and int(found[1]) and float(found[2] or 1)) or found[0].endswith("ms"):
        raise TypeError(f'rate must be written like "10/s", "100/min", "1/5s", "20/h" or "500/day", not {given!r}')
    return Rate(int(found[1]), float(found[2] or 1) * _SECONDS[found[3][0]])
