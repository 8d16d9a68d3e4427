"""The current world: the statements that some belief or the background supports now, each once."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import repeat
from operator import itemgetter

from bdi_engine.beliefs.belief import Belief, belief_to_cite, prevailing
from bdi_engine.beliefs.belief_base import BeliefBase, background_key
from bdi_engine.journal.schema import ConflictRow, PropertyRow, WorldFormRow
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.patterns.view_cache import ViewCache
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple
from bdi_engine.record.record import Record
from bdi_engine.record.timers import TimerQueue


class World:
    """Keeps the record's world graph in step with the beliefs, and collects the changes to it."""

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        self._record, self._journal = record, record.journal
        self._belief_base = belief_base
        self.timers = TimerQueue(record, "beliefs")
        self.graph = record.world
        self.views = ViewCache(self.graph, record.journal.views, lambda: self.size)
        self.functional = set(self.graph.subjects(RDF.type, OWL.FunctionalProperty))
        self._may_have_conflicts = bool(record.journal.conflicts)
        self.predicates: set[Term] = set(record.journal.world_properties.all_keys())  # all that the world ever had
        self.changes: list[tuple[Triple, bool]] = []  # with whether it was added, since they were last taken
        self.came_due: list[Belief] = []  # those that began or ended at the last `catch_up`
        self.reaffirmed: list[Triple] = []  # looked at and found to hold as before, perhaps by other beliefs

    @property
    def size(self) -> int:
        return int(self._record.header.get("statements", 0))

    def take_changes(self) -> list[tuple[Triple, bool]]:
        changes, self.changes = self.changes, []
        added = sum(map(itemgetter(1), changes))
        self._record.header["statements"] = self.size + added - (len(changes) - added)
        return changes

    def support(self, statement: Triple) -> Belief | None:
        """Return the belief to cite for a statement that holds now. None for background."""
        supports, now = self._belief_base.supports(statement), self._record.now
        if len(supports) == 1:
            return supports[0] if supports[0].valid(statement, now) else None
        return belief_to_cite(belief for belief in supports if belief.valid(statement, now))

    def as_given(self, statement: Triple) -> Triple:
        """Return a statement with its literal in the form that its source wrote."""
        if not self._may_be_respelt(statement):
            return statement
        if belief := self.support(statement):
            return belief.as_given(statement)
        row = self._journal.background_forms.get(background_key(statement))
        return (statement[0], statement[1], row.form) if row else statement

    def store_forms(self, statements: Iterable[Triple]) -> None:
        """Bring the table `world_forms`, which queries read, in line with what now supports these statements."""
        for statement in filter(self._may_be_respelt, statements):
            if statement in self.graph and (form := self.as_given(statement)[2]) != statement[2]:
                self._journal.world_forms.add(WorldFormRow(*statement, form))
            else:
                self._journal.world_forms.delete(statement)

    def is_given(self, statement: Triple) -> bool:
        """Return whether a statement holds without inference."""
        if statement[1] in self.functional:
            return statement[2] in self._given_values(*statement[:2])
        return statement in self._record.background or any(self._valid(statement, derived=False))

    def derived_by(self, statement: Triple) -> Belief | None:
        """Return the derived belief that supports a statement now, if any."""
        return next(self._valid(statement, derived=True), None)

    def in_conflict(self, statement: Triple) -> bool:
        """Return whether a statement is one of several values that hold for a functional property."""
        return statement[1] in self.functional and len(self.graph.objects(statement[0], statement[1])) > 1

    def any_in_conflict(self, statements: Iterable[Triple]) -> bool:
        return self._may_have_conflicts and any(map(self.in_conflict, statements))

    def rests_on_conflict(self, solutions: Iterable[Solution]) -> bool:
        """Return whether any of these solutions has matched a statement that is in conflict."""
        return self._may_have_conflicts and any(self.any_in_conflict(one.statements) for one in solutions)

    def conflicts(self) -> list[tuple[Term, Term]]:
        """Return the subject and property of each functional property that has several values."""
        return sorted((row.subject, row.predicate) for row in self._journal.conflicts)

    def admit(self, belief: Belief) -> None:
        """Add a belief that has just begun. Like `refresh`, but quick if it is the first about its subject."""
        subject, statements = belief.about, belief.statements
        alone = belief.start <= self._record.now and not belief.until and not belief.overridden
        if alone and not self.graph.has_subject(subject):
            known: Description = {predicate: (value,) for owner, predicate, value in statements if owner == subject}
            plain = len(known) == len(statements) and known.get(RDF.type) != (OWL.FunctionalProperty,)
            if plain and self.predicates.issuperset(known):
                self.graph.create(subject, known)
                self.changes += zip(statements, repeat(True))
                for statement in statements if self.views.watchers else ():
                    self.views.touch(statement)
                for statement, form in belief.given.items():
                    self._journal.world_forms.put(WorldFormRow(*statement, form))
                return
        self.refresh(statements)

    def refresh(self, statements: Iterable[Triple]) -> None:
        """Bring the world in line with what now supports these statements."""
        now, background = self._record.now, self._record.background
        done = set()
        for statement in statements:
            subject, predicate, value = statement
            if predicate in self.functional:
                if (subject, predicate) not in done:
                    done.add((subject, predicate))
                    self._refresh_functional(subject, predicate)
            else:
                supported = any(belief.valid(statement, now) for belief in self._belief_base.supports(statement))
                self._put(statement, supported or statement in background)
            if value == OWL.FunctionalProperty and predicate == RDF.type:
                self._reconsider(subject, functional=statement in self.graph)

    def revisit_at(self, time: datetime, belief: Belief) -> None:
        """Have `catch_up` look at a belief again at a time, if that is in the future."""
        if time > self._record.now:
            self.timers.add(time, belief.iri)

    def catch_up(self) -> bool:
        """Begin and end the beliefs whose time has come. Returns whether there were any."""
        due, self.came_due = self.timers.take(), []
        for iri in dict.fromkeys(due):
            belief = self._belief_base.belief(iri)
            self._belief_base.retire_if_over(belief)
            self.refresh(belief.statements)
            self.came_due.append(belief)
        return bool(due)

    def _may_be_respelt(self, statement: Triple) -> bool:
        return statement[1] in self._belief_base.respelt and statement[2][0] == '"' and statement[2][-1] == ">"

    def _valid(self, statement: Triple, *, derived: bool) -> Iterator[Belief]:
        for belief in self._belief_base.supports(statement):
            if (belief.state.origin == "inference") == derived and belief.valid(statement, self._record.now):
                yield belief

    def _given_values(self, subject: Term, predicate: Term) -> Collection[Term]:
        now = self._record.now
        supports = [
            (value, belief)
            for value, beliefs in self._belief_base.values(subject, predicate).items()
            for belief in beliefs
            if belief.state.origin != "inference" and belief.valid((subject, predicate, value), now)
        ]
        return prevailing(supports) or self._record.background.objects(subject, predicate)

    def _refresh_functional(self, subject: Term, predicate: Term) -> None:
        """Set the values of one subject's functional property, and note whether they conflict.

        A derived value neither replaces another nor gives way to it: they are a conflict. Otherwise a conclusion could
        hide its own premise, and what holds would depend on when it was derived.
        """
        values = [*self._given_values(subject, predicate)]
        if self._record.header.get("derived"):
            others = (value for value in self._belief_base.values(subject, predicate) if value not in values)
            values += [value for value in others if self.derived_by((subject, predicate, value))]
        before = tuple(self.graph.objects(subject, predicate))
        for value in dict.fromkeys((*before, *values)):
            self._put((subject, predicate, value), value in values)
        if len(values) > 1:
            self._may_have_conflicts = True
            self._journal.conflicts.add(ConflictRow(predicate, subject))
        elif len(before) > 1:
            self._journal.conflicts.delete((predicate, subject))
            self._may_have_conflicts = bool(self._journal.conflicts)

    def _reconsider(self, predicate: Term, *, functional: bool) -> None:
        """Recompute all values of a property that has become functional, or stopped being so."""
        if functional == (predicate in self.functional):
            return
        (self.functional.add if functional else self.functional.remove)(predicate)
        self._journal.conflicts.delete_where(predicate=predicate)
        for subject in dict.fromkeys(owner for owner, _, _ in self.graph.match(None, predicate, None)):
            values = [
                *self._belief_base.values(subject, predicate),
                *self._record.background.objects(subject, predicate),
            ]
            self.refresh([(subject, predicate, value) for value in (values[:1] if functional else values)])

    def _put(self, statement: Triple, holds: bool) -> None:
        if self.graph.add(statement) if holds else self.graph.remove(statement):
            self.changes.append((statement, holds))
            if statement[1] not in self.predicates:
                self.predicates.add(statement[1])
                self._journal.world_properties.put(PropertyRow(statement[1]))
        elif holds:
            self.reaffirmed.append(statement)
        if statement[1] in self.views.watchers:
            self.views.touch(statement)
        if statement[1] in self._belief_base.respelt:
            self.store_forms([statement])
