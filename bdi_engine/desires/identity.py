"""Finds the first desire for a goal and its things, whatever the goal was called and the values were spelt as."""

from datetime import tzinfo

from bdi_engine.definition.versions import Versions
from bdi_engine.desires.desire import Key
from bdi_engine.journal.schema import DesireAliasRow
from bdi_engine.rdf.equality import has_datatype, normal_form, on_local_clock, without_offset
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import Status


class DesireIndex:
    """Maps a goal and a key to the IRI of the first desire for them.

    That IRI is a digest of the goal and the key as they were spelt then. The key's normal forms are indexed to it.
    """

    def __init__(self, record: Record, versions: Versions, zone: tzinfo) -> None:
        self._record, self._journal, self._versions, self._zone = record, record.journal, versions, zone
        self._found: dict[tuple[Term, Key], Term] = {}

    def first(self, goal: Term, key: Key) -> Term:
        """Return the IRI that the first desire has or, if there is none yet, is to have."""
        if (first := self._found.get((goal, key))) is not None:
            return first
        goals, journal = self._versions.names_of(goal), self._journal
        first = self._name(goals[0], key)
        if len(goals) > 1 or any(map(has_datatype, key)) or self._versions.has_parts:
            names = [self._name(each, form) for each in goals for form in self._forms(key)]
            names += [row.first for name in names for row in journal.desire_aliases.where(alias=name)]
            if not (known := [name for name in names if name in journal.desires]):
                return first  # not kept, since another spelling may be the first to form
            first = known[0] if len(known) == 1 else max(known, key=self._rank)
        self._found[goal, key] = first
        return first

    def latest(self, first: Term) -> Term:
        """Return the newest desire for the same goal and key as a first one."""
        return row.latest if (row := self._journal.recurrences.get(first)) else first

    def add(self, goal: Term, key: Key, first: Term) -> None:
        """Let every equal key lead to a first desire."""
        for form in self._forms(key)[1:] if any(map(has_datatype, key)) else ():
            self._journal.desire_aliases.add(DesireAliasRow(self._name(goal, form), first))

    def share(self, origin: Term, part: Term) -> None:
        """Let a part of a goal find the desires that the goal has acted on so far."""
        journal = self._journal
        for goal in (origin, *self._versions.origins_of(origin)):
            for desire in journal.desires.where(goal=goal):
                if any(journal.intentions.where(desire=desire.iri)):
                    key = tuple(desire.evidence.read()["key"])
                    first = self.first(goal, key)
                    for form in self._forms(key):
                        journal.desire_aliases.add(DesireAliasRow(self._name(part, form), first))
        self._found.clear()

    def _forms(self, key: Key) -> list[Key]:
        # The agent's zone can differ from run to run, so the form that needs none is kept too.
        normal = (tuple(normal_form(term, zone) for term in key) for zone in (None, self._zone))
        offset = self._record.now.astimezone(self._zone).utcoffset()
        zoneless = tuple(normal_form(without_offset(term, offset)) for term in key)
        return list(dict.fromkeys([key, *normal, zoneless, tuple(on_local_clock(term, offset) for term in key)]))

    def _name(self, goal: Term, key: Key) -> Term:
        return self._record.node(f"desire-{digest(goal, *key)}")

    def _rank(self, first: Term) -> tuple[bool, bool]:
        """Rank first desires that have turned out to be the same: one that made calls wins, then one that is open."""
        status = Status(self._journal.desires[self.latest(first)].status)
        return bool(self._record.tally(first, "calls")), not status.ended
