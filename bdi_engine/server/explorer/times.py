"""Times that people type into the page's fields."""

from datetime import datetime, timedelta

from bdi_engine.record.clock import Clock


def meant(clock: Clock, text: str | None) -> datetime | None:
    """Read a time. The page shows whole seconds, so a past one stands for its end, and includes what happened in it."""
    time = clock.time(text or None)
    if time is None or time.microsecond or time >= (now := clock.now()):
        return time
    return min(time + timedelta(microseconds=999_999), now)
