"""The changes to the world that goals have not yet been matched against."""

from collections.abc import Sequence

from bdi_engine.journal.schema import PendingChangeRow
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.terms import Triple
from bdi_engine.record.record import Record

_ALWAYS_FOLLOWED = 1000  # changes; beyond these, following each pays only in a world several times as large


def too_many_to_follow(changes: int, world_size: int) -> bool:
    """Return whether it is cheaper to match patterns against the whole world than against so many changes."""
    return changes > max(_ALWAYS_FOLLOWED, world_size // 4)


class PendingChanges:
    """A queue of changes that is saved at each commit, so that it outlasts the process."""

    def __init__(self, record: Record) -> None:
        self._record, self._table = record, record.journal.pending_changes
        self._last_saved = next((row.number for row in self._table.ordered("number", reverse=True)), 0)
        self._unsaved: list[tuple[Triple, bool]] = []
        record.before_commit.append(self._save)

    def add(self, changes: Sequence[tuple[Triple, bool]], world_size: int = 0) -> None:
        """Queue changes. If there are very many, ask for a look at the whole world instead."""
        if "definition" not in self._record.header:
            return  # the first agent file is held against the whole world
        if too_many_to_follow(len(changes), world_size):
            self.add_everything()
        elif "match_everything" not in self._record.header:
            self._unsaved += changes

    @property
    def any(self) -> bool:
        return bool(self._unsaved or self._last_saved) or self.is_everything

    @property
    def is_everything(self) -> bool:
        """Whether the whole world must be looked at."""
        return "match_everything" in self._record.header

    def add_everything(self) -> None:
        """Make the next `take` ask for a look at the whole world."""
        self.take()
        self._record.header["match_everything"] = True

    def take(self) -> Delta | None:
        """Empty the queue and return its changes, or None if the whole world must be looked at."""
        rows = sorted(self._table.delete_where(), key=self._table.key_of) if self._last_saved else ()
        changes = [((row.subject, row.predicate, row.value), row.added) for row in rows] + self._unsaved
        self._unsaved, self._last_saved = [], 0
        return None if self._record.header.pop("match_everything", False) else Delta(changes)

    def _save(self) -> None:
        for statement, added in self._unsaved:
            self._last_saved += 1
            self._table.put(PendingChangeRow(self._last_saved, *statement, added))
        self._unsaved = []
