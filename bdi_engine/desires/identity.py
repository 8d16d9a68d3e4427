"""Finds the first desire for a goal and its things, whatever the goal was called and the values were spelt as."""

from datetime import tzinfo

from bdi_engine.definition.versions import Versions
from bdi_engine.desires.desire import Key
from bdi_engine.rdf.equality import has_datatype, normal_form, on_local_clock, without_offset
from bdi_engine.rdf.terms import Term, text_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import BDI, ENG, Status


class DesireIndex:
    """Maps a goal and a key to the IRI of the first desire for them.

    That IRI is a digest of the goal and the key as they were spelt then. The key's normal forms are indexed to it.
    """

    def __init__(self, record: Record, versions: Versions, zone: tzinfo) -> None:
        self._record, self._versions, self._zone = record, versions, zone
        self._found: dict[tuple[Term, Key], Term] = {}

    def first(self, goal: Term, key: Key) -> Term:
        """Return the IRI that the first desire has or, if there is none yet, is to have."""
        if (first := self._found.get((goal, key))) is not None:
            return first
        goals, record = self._versions.names_of(goal), self._record
        first = self._name(goals[0], key)
        if len(goals) > 1 or any(map(has_datatype, key)) or self._versions.has_parts:
            names = [self._name(each, form) for each in goals for form in self._forms(key)]
            names += [other for name in names for other in record.index.objects(name, ENG.standsFor)]
            if not (known := list(filter(record.graph.describe, names))):
                return first  # not kept, since another spelling may be the first to form
            first = known[0] if len(known) == 1 else max(known, key=self._rank)
        self._found[goal, key] = first
        return first

    def latest(self, first: Term) -> Term:
        """Return the newest desire for the same goal and key as a first one."""
        return self._record.index.value(first, ENG.latest) or first

    def add(self, goal: Term, key: Key, first: Term) -> None:
        """Let every equal key lead to a first desire."""
        for form in self._forms(key)[1:] if any(map(has_datatype, key)) else ():
            self._record.index.add((self._name(goal, form), ENG.standsFor, first))

    def share(self, origin: Term, part: Term) -> None:
        """Let a part of a goal find the desires that the goal has acted on so far."""
        record = self._record
        for goal in (origin, *self._versions.origins_of(origin)):
            for desire in record.graph.subjects(ENG.goal, goal):
                if any(record.graph.subjects(BDI.fulfills, desire)):
                    key = tuple(record.data(desire, ENG.evidence)["key"])
                    first = self.first(goal, key)
                    for form in self._forms(key):
                        record.index.add((self._name(part, form), ENG.standsFor, first))
        self._found.clear()

    def add_stored(self) -> set[Term]:
        """Index the desires of a store that knew keys only by their spelling. Returns those that have such a key."""
        record = self._record
        found = {desire for desire, _, thing in record.graph.match(None, ENG.isFor, None) if has_datatype(thing)}
        for desire in found:
            goal, key = record.get(desire, ENG.goal), tuple(record.data(desire, ENG.evidence)["key"])
            if desire == self._name(goal, key):
                self.add(goal, key, desire)
        return found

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
        status = Status(text_of(self._record.get(self.latest(first), ENG.status)))
        return bool(self._record.tally(first, "calls")), not status.ended
