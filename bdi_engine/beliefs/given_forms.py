"""Finds the form that a source wrote a literal in ("1.50", stored as "1.5"), cheaply enough for every result row."""

from collections.abc import Mapping

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.belief_base import may_have_forms, whole_of
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.rdf.terms import Term, Triple, json_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

_SINGLE_LOOKUPS = 200


class GivenForms:
    """Looks up the given forms of literals in the current world.

    Few beliefs have forms, and the header says which properties do. The first statements of those are looked up one by
    one, so that one command need not read the whole store. After that all forms are read once, and from then on only
    those of new beliefs.
    """

    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self._lookups = 0
        self._beliefs_read: int | None = None
        self._background: str | None = None
        self._forms: dict[Triple, dict[Term, Term]] = {}  # by belief
        self._values: dict[Term | None, set[Term]] = {}  # by property, and all under None
        self._said_once: dict[Triple, Term] = {}  # by one belief ever, whose form is then the world's

    @property
    def _record(self) -> Record:
        return self.beliefs.record

    def catch_up(self) -> None:
        """Read the forms of new beliefs. Call it before the first query after a change."""
        if self._beliefs_read is not None:
            self._read()

    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        """Return False if no statement with this property and value has a given form. None matches any."""
        if not may_have_forms(self._record, predicate):
            return False
        if self._beliefs_read is None:
            self._lookups += 1
            if self._lookups <= _SINGLE_LOOKUPS:
                return True
            self._read()
        return predicate in self._values and (value is None or value in self._values[predicate])

    def in_world(self, statement: Triple) -> Term:
        """Return a statement's value as the belief that supports it now gave it."""
        if form := self._said_once.get(statement):
            return form
        may_differ = self.may_differ(*statement[1:]) if self._beliefs_read is None else statement in self._forms
        return self.beliefs.as_given(statement)[2] if may_differ else statement[2]

    def in_belief(self, statement: Triple, belief: Term) -> Term:
        """Return a statement's value as one belief gave it."""
        if self._beliefs_read is not None:
            return self._forms.get(statement, {}).get(whole_of(belief), statement[2])
        rows = self._record.data(whole_of(belief), ENG.asGiven) or ()
        return next((row[3] for row in rows if tuple(row[:3]) == statement), statement[2])

    def _read(self) -> None:
        record, done = self._record, self._beliefs_read
        count = self._beliefs_read = record.header["counts"].get("belief", 0)
        background = record.header.get("background")
        if done is None or count - done > max(_SINGLE_LOOKUPS, len(self._forms)) or background != self._background:
            self._background = background
            self._read_all()
        elif self._forms or record.header.get("respelt") != []:
            for number in range(done, count):
                self._read_new(record.node(f"belief-{number + 1}"))

    def _read_all(self) -> None:
        record = self._record
        for belief, _, rows in record.graph.match(None, ENG.asGiven, None):
            for subject, predicate, value, form in json_of(rows):
                self._note((subject, predicate, value))[belief] = form
        if record.journal.background_forms:
            for statement in record.background.match(None, None, None):
                if self.beliefs.as_given(statement) != statement or self.beliefs.belief_base.supports(statement):
                    self._note(statement)
        self._said_once = {}
        if not record.journal.changed_nodes:
            repeated = {said for name in self._values if name for said in record.journal.said.said_by_several(name)}
            unique = ((said, forms) for said, forms in self._forms.items() if said not in repeated)
            self._said_once = {said: form for said, forms in unique for form in forms.values()}

    def _read_new(self, belief: Term) -> None:
        record = self._record
        for statement in record.journal.said.read(belief) if self._said_once else ():
            self._said_once.pop(statement, None)
        for subject, predicate, value, form in record.data(belief, ENG.asGiven) or ():
            self._note(statement := (subject, predicate, value))[belief] = form
            if not record.journal.changed_nodes and list(record.journal.said.saying(statement)) == [belief]:
                self._said_once[statement] = form

    def _note(self, statement: Triple) -> dict[Term, Term]:
        for key in (statement[1], None):
            self._values.setdefault(key, set()).add(statement[2])
        return self._forms.setdefault(statement, {})


class PastForms:
    """Like `GivenForms`, for an earlier world, which is given with the beliefs that supported each statement."""

    def __init__(self, present: GivenForms, world: Mapping[Triple, list[Belief]]) -> None:
        self._beliefs, self._world = present.beliefs, world
        self.in_belief = present.in_belief

    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        return True

    def in_world(self, statement: Triple) -> Term:
        if supports := self._world.get(statement):
            return max(supports, key=lambda belief: belief.rank).as_given(statement)[2]
        return statement[2] if self._beliefs.support(statement) else self._beliefs.as_given(statement)[2]
