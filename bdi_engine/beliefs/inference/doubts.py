"""Tracks the conclusions that are unknown because a rule met a bad value, such as an ill-formed date.

A *doubt* is a row that a rule could not judge, or what an axiom makes of that row's conclusions. It has nothing to do
with a call that is in doubt.

A doubt lasts only while all its premises do. When one ends, so do all that rest on its conclusions, and those that hold
in some other way are then found again. So doubts never support only each other.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import Any, NamedTuple

from bdi_engine.beliefs.inference.axioms import Chain, Inference, conclusions, inferences_of, is_axiom
from bdi_engine.beliefs.inference.derivation import Conclusion
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.definition.model import Rule
from bdi_engine.journal.columns import to_json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import DoubtRow, IllFormedRow
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.pattern import bad_values as bad_values_in
from bdi_engine.rdf.patterns.scope import Bindings, Doubt, Members, Row, unknown_variables
from bdi_engine.rdf.patterns.template import well_formed
from bdi_engine.rdf.patterns.unknown import ANY, Cause, PossibleStatements, UnknownStatements
from bdi_engine.rdf.patterns.values import is_bad
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import digest

_MOST_CAUSES = 20  # that one statement passes on


class Entry(NamedTuple):
    """One doubt."""

    rule: Term | None  # None: an axiom
    values: tuple[tuple[str, Term], ...]  # of the rule's variables, with ANY for those that are not known
    causes: tuple[BadValue, ...]
    premises: tuple[Triple, ...]  # true or unknown
    conclusions: tuple[Triple, ...]

    @property
    def row(self) -> DoubtRow:
        return DoubtRow(digest(to_json(self)), *self)


_Entries = dict[Entry, None]


class Doubts:
    """Keeps the unknown statements in step with the doubts. With no `journal`, nothing is stored."""

    def __init__(self, journal: Journal | None = None) -> None:
        self._journal = journal
        self.unknown = UnknownStatements()
        self._by_value: dict[tuple[Term | None, str, Term], _Entries] = {}  # by rule, variable and value
        self._by_premise: dict[Triple, _Entries] = {}
        self._by_conclusion: dict[Triple, _Entries] = {}
        self._axioms: dict[Triple, None] = {}  # those that are themselves unknown
        self.added: list[Triple] = []  # the statements that have become unknown in this round
        self.to_solve: dict[Term, list[Bindings]] = {}  # by rule, the rows that have lost a premise
        self._to_follow: deque[Triple] = deque()
        self._changes = Delta()
        self._undo: list[tuple[Entry, bool]] | None = None  # in a trial, each entry that came or went
        self.revision = 0  # grows when the doubts change
        if journal:
            for entry in sorted(map(_read, journal.doubts), key=to_json):
                self._file(entry)
            for row in journal.ill_formed:
                self.unknown.ill_formed.setdefault(row.predicate, {})[row.subject] = None
        self.end_round()

    @contextmanager
    def trial(self) -> Iterator[dict[Triple, tuple[Cause, ...]]]:
        """Return a context in which changes are not stored, and at whose end they are undone.

        The dict that it yields is filled at the end: each statement whose doubts changed, with the causes it was left
        with.
        """
        outcome: dict[Triple, tuple[Cause, ...]] = {}
        undo: list[tuple[Entry, bool]] = []
        journal, self._journal, self._undo = self._journal, None, undo
        try:
            yield outcome
        finally:
            outcome |= {s: self.unknown.causes.get(s, ()) for entry, _ in undo for s in entry.conclusions}
            self._journal, self._undo = journal, None
            for entry, came in reversed(undo):
                (self._unfile if came else self._file)(entry)
            self._review(outcome)
            self.end_round()

    def note_ill_formed(self, statements: Collection[Triple], world: Statements) -> None:
        """Of these statements that came or went, keep track of those whose value is ill formed."""
        bad = {value for value in set(map(itemgetter(2), statements)) if value[0] == '"' and is_bad(value)}
        for subject, predicate, _ in [s for s in statements if s[2] in bad] if bad else ():
            subjects = self.unknown.ill_formed.setdefault(predicate, {})
            if any(map(is_bad, world.objects(subject, predicate))):
                subjects[subject] = None
                if self._journal:
                    self._journal.ill_formed.add(IllFormedRow(predicate, subject))
            else:
                subjects.pop(subject, None)
                if self._journal:
                    self._journal.ill_formed.delete((predicate, subject))

    def end_round(self) -> Delta:
        """Return which statements have become unknown, and which no longer are."""
        changes, self._changes = self._changes, Delta()
        self.added, self.to_solve, self._to_follow = [], {}, deque()
        return changes

    def replace(self, rule: Rule, seed: Bindings, rows: list[Row], *, is_recursive: bool) -> None:
        """Replace the rule's doubts that agree with a seed by `rows`, which solving from that seed has just found."""
        if not (rows or self._by_value):
            return
        # A bad value may be all that would have stopped a recursive rule from computing new values for ever.
        found = [_entry(rule, row, rule.when.computed if is_recursive else ()) for row in rows]
        read = {premise for entry in found for premise in entry.premises if premise in self.unknown.causes}
        # A recursive rule can come to a row by way of that row's own conclusion, so there the first way is kept.
        new: dict[object, Entry] = {entry.values if is_recursive else entry: entry for entry in found}
        for entry in self._agreeing(rule, seed):
            if not new.pop(entry.values if is_recursive else entry, None):
                self._drop([entry])
        for entry in new.values():
            if any(premise in read and premise not in self.unknown.causes for premise in entry.premises):
                self._solve_again(entry)
            elif not (is_recursive and any(e.values == entry.values for e in self._agreeing(rule, dict(entry.values)))):
                self._add(entry)

    def note(self, statement: Triple, *, added: bool) -> None:
        """Take account of a statement that has become true, or no longer is."""
        if self.unknown.causes:
            self._to_follow.append(statement)
        if added and statement[2][0] == '"' and is_bad(statement[2]):  # for the rules of this round
            self.unknown.ill_formed.setdefault(statement[1], {})[statement[0]] = None
        if not added and statement in self._by_premise:
            self._drop(self._by_premise[statement])

    def apply_axioms(self, schema: Schema, *, has_new_axioms: bool) -> None:
        """Pass doubt on through axioms. The schema must be up to date with its world."""
        unknown, possible = self.unknown.causes, PossibleStatements(schema.world, self.unknown)
        self._to_follow += unknown if has_new_axioms else ()
        while self._to_follow:
            statement = self._to_follow.popleft()
            is_unknown = statement in unknown
            if not (is_unknown or (unknown and any(schema.world.match(*statement)))):
                continue
            # A true statement leads to an unknown one only together with another that is unknown.
            readers: list[Inference] = [i for i in schema.reading(statement) if is_unknown or isinstance(i, Chain)]
            for axiom in list(self._axioms):
                for inference in inferences_of(axiom, possible):
                    if axiom == statement:
                        self._conclude(conclusions(inference, possible))
                    elif {statement[1:], (statement[1], None)}.intersection(inference.sources):
                        readers.append(inference)
            for inference in readers:
                self._conclude(inference.forwards(possible, statement))

    def clear(self) -> None:
        self._drop([entry for entries in self._by_value.values() for entry in entries])

    def _conclude(self, found: Iterable[Conclusion]) -> None:
        for statement, derivation in list(found):
            causes = next(filter(None, map(self.unknown.causes.get, derivation.premises)), None)
            if causes and well_formed(statement) and statement not in derivation.premises:
                self._add(Entry(None, (), tuple(BadValue(*c) for c in causes), derivation.premises, (statement,)))

    def _agreeing(self, rule: Rule, seed: Bindings) -> list[Entry]:
        pairs = [("", ""), *((name, seed[name]) for name in rule.when.matched.intersection(seed))]
        fewest = min((self._by_value.get((rule.iri, *pair), ()) for pair in pairs), key=len)
        return [entry for entry in fewest if all(seed.get(name, term) == term for name, term in entry.values)]

    def _places(self, entry: Entry) -> Iterator[tuple[dict[Any, _Entries], object]]:
        """Yield each lookup table and key that an entry is filed under."""
        yield from ((self._by_value, (entry.rule, *pair)) for pair in (("", ""), *entry.values))
        yield from ((self._by_premise, premise) for premise in set(entry.premises))
        yield from ((self._by_conclusion, statement) for statement in set(entry.conclusions))

    def _has(self, entry: Entry) -> bool:
        return entry in self._by_value.get((entry.rule, "", ""), ())

    def _add(self, entry: Entry) -> None:
        if not self._has(entry):
            self._file(entry)
            if self._journal:
                self._journal.doubts.put(entry.row)

    def _file(self, entry: Entry) -> None:
        self.revision += 1
        if self._undo is not None:
            self._undo.append((entry, True))
        for table, key in self._places(entry):
            table.setdefault(key, {})[entry] = None
        for statement in entry.conclusions:
            if statement not in self.unknown.causes:
                self.unknown.add(statement, entry.causes[:_MOST_CAUSES])
                self._changes.note(statement, added=True)
                self.added.append(statement)
                self._to_follow.append(statement)
                if is_axiom(statement):
                    self._axioms[statement] = None

    def _unfile(self, entry: Entry) -> None:
        self.revision += 1
        if self._undo is not None:
            self._undo.append((entry, False))
        for table, key in self._places(entry):
            del table[key][entry]
            if not table[key]:
                del table[key]

    def _drop(self, entries: Iterable[Entry]) -> None:
        """Remove entries and all that rest on them, and queue their rows to be solved again."""
        queue, shaken = list(entries), dict[Triple, None]()
        for entry in queue:
            if not self._has(entry):
                continue
            self._unfile(entry)
            if self._journal:
                self._journal.doubts.delete(entry.row.digest)
            self._solve_again(entry)
            for statement in entry.conclusions:
                queue += () if statement in shaken else self._by_premise.get(statement, ())
                shaken[statement] = None
        self._review(shaken)

    def _review(self, statements: Iterable[Triple]) -> None:
        """Keep each of these unknown only if some doubt still concludes it."""
        for statement in statements:
            if others := self._by_conclusion.get(statement):
                self.unknown.add(statement, next(iter(others)).causes[:_MOST_CAUSES])
                self._to_follow.append(statement)
            elif statement in self.unknown.causes:
                self.unknown.remove(statement)
                self._changes.note(statement, added=False)
                self._axioms.pop(statement, None)

    def _solve_again(self, entry: Entry) -> None:
        if entry.rule:
            self.to_solve.setdefault(entry.rule, []).append({n: term for n, term in entry.values if term != ANY})


def _entry(rule: Rule, row: Row, vague: Iterable[str]) -> Entry:
    values = row[0] | dict.fromkeys((*unknown_variables(row), *vague), ANY)
    premises = (one.statement if isinstance(one, Doubt) else one for one in row[1] if not isinstance(one, Members))
    concluded = ((s, p, canonical(o)) for s, p, o in rule.then.fill(values))
    return Entry(
        rule.iri,
        tuple(sorted(values.items())),
        tuple(bad_values_in(row[1])),
        tuple(dict.fromkeys(filter(None, premises))),
        tuple(filter(well_formed, concluded)),
    )


def _read(row: DoubtRow) -> Entry:
    return Entry(row.rule, row.values, tuple(BadValue(*cause) for cause in row.causes), row.premises, row.conclusions)


def bad_values(journal: Journal) -> list[tuple[BadValue, Term]]:
    """Return the values that keep rules from being judged, each with such a rule."""
    return sorted({(BadValue(*cause), row.rule) for row in journal.doubts if row.rule for cause in row.causes}, key=str)
