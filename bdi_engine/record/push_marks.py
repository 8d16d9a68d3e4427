"""How far the agent's effects have been pushed, as its own store remembers it."""

from bdi_engine.record.record import Record

MARK = "<urn:bdi-engine:push:"  # begins the name of the mark that a push leaves in a remote store


def pushed_up_to(record: Record) -> int | None:
    """The last world state that every destination has been sent, or None if the store has never pushed."""
    return min((pushed.seen for pushed in record.journal.pushes if pushed.tried), default=None)
