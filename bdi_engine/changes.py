"""Whether this process may have changed a store on disk, which decides how a command that fails must end."""

_count = 0


def note_change() -> None:
    """Call it before a write, since one that fails may have got part of the way."""
    global _count
    _count += 1


def change_count() -> int:
    return _count
