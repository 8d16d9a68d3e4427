"""The forms that literals were given in, looked up cheaply enough for every row of an answer."""

from collections.abc import Iterable, Mapping

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.ledger import may_have_forms, whole_of
from bdi_engine.rdf.terms import Term, Triple, json_of
from bdi_engine.record.vocabulary import ENG

_SINGLE_LOOKUPS = 200


class GivenForms:
    """Few beliefs have forms, and the header says which properties do.

    The first statements of those are looked up one by one, so that one command need not read the whole store. After
    that all forms are read once, and from then on only those of new beliefs.
    """

    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs = beliefs
        self._record = beliefs.record
        self._lookups = 0
        self._beliefs_read: int | None = None
        self._background: str | None = None
        self._forms: dict[Triple, dict[Term, Term]] = {}  # by belief
        self._values: dict[Term | None, set[Term]] = {}  # by property, and all under None
        self._said_once: dict[Triple, Term] = {}  # which stays so until there is a new belief or background

    def catch_up(self) -> None:
        """Call it before each query."""
        if self._beliefs_read is not None:
            self._read()

    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        if predicate and not may_have_forms(self._record, predicate):
            return False
        if self._beliefs_read is None:
            self._lookups += 1
            if self._lookups <= _SINGLE_LOOKUPS:
                return True
            self._read()
        return predicate in self._values and (value is None or value in self._values[predicate])

    def in_world(self, statement: Triple) -> Term:
        if form := self._said_once.get(statement):
            return form
        if self._beliefs_read is not None:
            if (forms := self._forms.get(statement)) is None:
                return statement[2]
            if len(forms) == 1 and not self._record.graph.has_changes:
                sayers = list(self._record.store.graphs_saying(statement))
                if len(sayers) == 1 and sayers[0] in forms:
                    return self._said_once.setdefault(statement, forms[sayers[0]])
        return self.beliefs.as_given(statement)[2]

    def in_belief(self, statement: Triple, belief: Term) -> Term:
        if self._beliefs_read is not None:
            return self._forms.get(statement, {}).get(whole_of(belief), statement[2])
        rows = self._record.data(whole_of(belief), ENG.asGiven) or ()
        return next((row[3] for row in rows if tuple(row[:3]) == statement), statement[2])

    def _read(self) -> None:
        record, done = self._record, self._beliefs_read
        count = self._beliefs_read = record.header["counts"].get("belief", 0)
        background = record.header.get("background")
        if count == done and background == self._background:
            return
        self._said_once = {}
        found: Iterable[Triple]
        if done is None or count - done > max(_SINGLE_LOOKUPS, len(self._forms)):
            found = record.graph.match(None, ENG.asGiven, None)
        else:
            new = (record.node(f"belief-{number + 1}") for number in range(done, count))
            found = (said for belief in new for said in record.graph.match(belief, ENG.asGiven, None))
        for belief, _, rows in found:
            for subject, predicate, value, form in json_of(rows):
                self._note((subject, predicate, value))[belief] = form
        if background != self._background:
            self._background = background
            if any(record.index.match(None, ENG.asGiven, None)):
                for statement in record.background.match(None, None, None):
                    if self.beliefs.as_given(statement) != statement or self.beliefs.ledger.supports(statement):
                        self._note(statement)

    def _note(self, statement: Triple) -> dict[Term, Term]:
        for key in (statement[1], None):
            self._values.setdefault(key, set()).add(statement[2])
        return self._forms.setdefault(statement, {})


class PastForms:
    """Those of a world at another time, given with the beliefs that supported each statement."""

    def __init__(self, present: GivenForms, world: Mapping[Triple, list[Belief]]) -> None:
        self._beliefs, self._world = present.beliefs, world
        self.in_belief = present.in_belief

    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        return True

    def in_world(self, statement: Triple) -> Term:
        if supports := self._world.get(statement):
            return max(supports, key=lambda belief: belief.rank).as_given(statement)[2]
        return statement[2] if self._beliefs.support(statement) else self._beliefs.as_given(statement)[2]
