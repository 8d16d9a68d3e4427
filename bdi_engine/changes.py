"""Counts this process's writes to stores on disk, so that a failed command knows whether it changed anything."""

_count = 0


def note_change() -> None:
    """Count a write. Call it beforehand, since a write that fails may have got part of the way."""
    global _count
    _count += 1


def change_count() -> int:
    return _count
