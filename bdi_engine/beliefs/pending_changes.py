"""The changes to the world that goals have not yet been matched against."""

from collections.abc import Sequence

from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.terms import Triple, json_literal, json_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

_ALWAYS_FOLLOWED = 1000  # changes; beyond these, following each pays only in a world several times as large


def too_many_to_follow(changes: int, world_size: int) -> bool:
    """Return whether it is cheaper to match patterns against the whole world than against so many changes."""
    return changes > max(_ALWAYS_FOLLOWED, world_size // 4)


class PendingChanges:
    """A queue of changes that is saved at each commit, so that it outlasts the process."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._unsaved: list[tuple[Triple, bool]] = []
        record.before_commit.append(self._save)

    def add(self, changes: Sequence[tuple[Triple, bool]], world_size: int = 0) -> None:
        """Queue changes. If there are very many, ask for a look at the whole world instead."""
        if "definition" not in self._record.header:
            return  # the first agent file is held against the whole world
        if too_many_to_follow(len(changes), world_size):
            self.add_everything()
        elif self._record.header.get("news") != "everything":
            self._unsaved += changes

    @property
    def any(self) -> bool:
        return bool(self._unsaved) or "news" in self._record.header

    def add_everything(self) -> None:
        """Make the next `take` ask for a look at the whole world."""
        self.take()
        self._record.header["news"] = "everything"

    def take(self) -> Delta | None:
        """Empty the queue and return its changes, or None if the whole world must be looked at."""
        saved = self._record.header.pop("news", None)
        changes, self._unsaved = self._unsaved, []
        if saved == "everything":
            return None
        if saved:
            batches = list(self._record.index.objects(ENG.news, ENG.batch))
            self._record.index.replace(ENG.news, ENG.batch)
            changes[:0] = [
                ((s, p, o), added) for _, batch in sorted(map(json_of, batches)) for (s, p, o), added in batch
            ]
        return Delta(changes)

    def _save(self) -> None:
        if self._unsaved:
            number = self._record.header["news"] = self._record.header.get("news", 0) + 1
            self._record.index.add((ENG.news, ENG.batch, json_literal([number, self._unsaved])))
            self._unsaved = []
