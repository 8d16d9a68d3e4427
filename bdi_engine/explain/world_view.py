"""Evaluate patterns for an explanation, in the world as it is or as the agent believed it to be at some time."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from bdi_engine.beliefs.belief import belief_to_cite
from bdi_engine.beliefs.past import PastWorld
from bdi_engine.desires.evidence import cited, stop_of
from bdi_engine.explain.conditions import GeneralClauses
from bdi_engine.explain.cuts import first
from bdi_engine.explain.english import sentence
from bdi_engine.explain.provenance import Provenance, Row
from bdi_engine.explain.steps import Step
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.own_functions import NOT_CALLED, is_failure
from bdi_engine.rdf.patterns.pattern import BadValue, Matches, Pattern, Solution, Stop, by_text
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.sparql.tree import Filter, mentioned
from bdi_engine.rdf.terms import (
    OWL,
    RDF,
    XSD,
    Term,
    Triple,
    datatype_of,
    literal,
    local_name,
    text_of,
    time_literal,
    time_text,
)
from bdi_engine.record.vocabulary import ENG

_MOST_ALARMS = 32  # that are followed, in search of a time at which a pattern holds


class WorldView:
    """The world now, or at the time `at`, with methods that say why a pattern does or does not match in it.

    If it is `thorough`, it names every obstacle to a match, and what would have to change.
    """

    def __init__(self, provenance: Provenance, at: datetime | None = None, *, thorough: bool = False) -> None:
        self.provenance, self.wording, self._is_thorough = provenance, provenance.wording, thorough
        self._beliefs, self.evaluation = provenance.desires.beliefs, provenance.desires.evaluation
        self._supports: PastWorld | None = None
        self.is_present, self.is_past = at is None, at is not None and at <= self.evaluation.now
        if at:
            self._supports = self._beliefs.world_at(at, at)
            world = _WithDesiresAt(self._supports, provenance.record.journal, at)
            functions = self._beliefs.functions.at(at)
            self.evaluation = EvaluationContext(world, at, self.evaluation.zone, self._supports.unknown, functions)

    def tense(self, present: str, past: str) -> str:
        return past if self.is_past else present

    def cite(self, statements: Iterable[Triple]) -> Sequence[Row]:
        """Pair each statement with the belief that supports it."""
        if self._supports is None:
            return cited(self._beliefs, statements)
        rows: list[Row] = []
        for statement in statements:
            belief = belief_to_cite(self._supports.get(statement, ()))
            rows.append([*belief.as_given(statement), belief.iri] if belief else [*statement, None])
        return rows

    def match(self, pattern: Pattern, solutions: list[Solution], given: Iterable[str] = ()) -> list[Step]:
        """Describe a pattern's first solution, with its sources."""
        one = by_text(solutions)[0]
        evidence = {"values": one.named, "statements": self.cite(one.statements), "solutions": len(solutions)}
        return self.provenance.match(pattern, evidence, self.evaluation.now, given, past=self.is_past)

    def no_match(
        self,
        lead: str,
        pattern: Pattern,
        given: Bindings | None = None,
        seed: Bindings | None = None,
        found: Matches | None = None,
    ) -> Step:
        """Say why a pattern has no match: `lead`, the first part that fails, and when time would change that.

        `found` is what solving it with the `given` values has found, if the caller has that.
        """
        if found and found.depth < pattern.length and not self._is_thorough:
            stops: Iterable[Stop] = [pattern.first_stop(self.evaluation, given or {}, found)]
        else:
            stops = islice(pattern.stops(self.evaluation, given, seed), None if self._is_thorough else 1)
        if not (obstacles := list({each.text: each for each in (self._obstacle(s, given) for s in stops)}.values())):
            return Step("obstacle", sentence(lead))
        step, *others = obstacles
        for each in obstacles:
            each.text = sentence(f"{lead if each is step else 'Also in the way'}: {each.text}")
        step.steps += others
        if time := self._first_time(pattern, given, seed):
            text = f"Time alone {self.tense('will', 'would')} change that, on {self.wording.time(time)}."
            step.steps.append(Step("forecast", text, facts={"at": time_text(time)}))
        return step

    def _obstacle(self, stop: Stop, given: Bindings | None) -> Step:
        found, provenance, now = stop_of(stop, self.cite, given or {}), self.provenance, self.evaluation.now
        assert found
        facts = {"part": found["text"] or found["part"], "values": found["values"]}
        steps = provenance.obstacle_sources(found)
        if self._is_thorough:
            needed = provenance.clauses(found, now, past=False).needed(stop.element, given or {})
            if needed is None and isinstance(stop.element, Filter) and mentioned(stop.element):
                clause = GeneralClauses(provenance.record, self.evaluation.zone).met(stop.element.condition)
                needed = f"it must be so that {clause}"
            steps += [Step("remedy", sentence(f"To get past this, {needed}"))] if needed else []
        return Step("obstacle", provenance.obstacle(found, now, past=self.is_past), steps, None, facts)

    def data_problems(self, found: Matches) -> list[Step]:
        """List the bad values and conflicts that keep a pattern from being judged."""
        statements = (statement for solution in found.solutions for statement in solution.statements)
        conflicts = dict.fromkeys(statement[:2] for statement in statements if self._in_conflict(statement))
        bad = first(found.bad_values, 5, "more bad value", self.bad_value)
        return bad + first(conflicts, 5, "more conflict", lambda place: self.conflict(*place))

    def conflict(self, subject: Term, predicate: Term) -> Step:
        rivals = sorted(self.evaluation.world.match(subject, predicate, None))
        noun = self.wording.noun(predicate).removeprefix("has ")
        text = f"{self.wording.name(subject)} has {len(rivals)} values for {noun}, and can have only one."
        return Step("conflict", text, self.provenance.sources(self.cite(rivals)), None, {"statements": rivals})

    def bad_value(self, bad: BadValue) -> Step:
        subject, predicate, value = bad
        if is_failure(value):
            note = Step("uncalled", "A run calls it. This command does not import the agent's Python files.")
            return Step("bad-value", sentence(text_of(value)), [note] * value.endswith(NOT_CALLED))
        kind = datatype_of(value) if value[0] == '"' else None
        what = "text" if kind in (XSD.string, RDF.langString) else f"{local_name(kind)} value" if kind else "thing"
        said, fault = f"the {what} {self.wording.name(value)}", bad.fault
        if not (subject and predicate):
            return Step("bad-value", f"A pattern met {said}, {fault}.", facts={"value": value})
        statement, noun = (subject, predicate, value), self.wording.noun(predicate).removeprefix("has ")
        text = f"{self.wording.name(subject)} has as its {noun} {said}, {fault}."
        sources = self.provenance.sources(self.cite(self.evaluation.world.match(*statement)))
        return Step("bad-value", text, sources, None, {"statements": [statement]})

    def _in_conflict(self, statement: Triple) -> bool:
        world = self.evaluation.world
        functional = OWL.FunctionalProperty in world.objects(statement[1], RDF.type)
        return functional and len(world.objects(*statement[:2])) > 1

    def _first_time(self, pattern: Pattern, given: Bindings | None, seed: Bindings | None) -> datetime | None:
        evaluation = self.evaluation
        for _ in range(_MOST_ALARMS if pattern.uses_now else 0):
            found = pattern.solve(evaluation, given, seed)
            if found.solutions:
                return evaluation.now
            time = min((time for time, _ in found.alarms), default=None)
            if time is None or time - evaluation.now > timedelta(days=365_000):
                break
            evaluation = evaluation.at(time)
        return None


class _WithDesiresAt(Statements):
    """A past world with the desires of its time. The record keeps only their last status, so no earlier one."""

    def __init__(self, world: Statements, journal: Journal, at: datetime) -> None:
        self._world, self._journal, self._at = world, journal, at

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        yield from self._world.match(subject, predicate, value)
        for name in (ENG.goal, ENG.about, ENG.status, ENG.since):
            for desire in self._desires(subject, name, value) if predicate in (None, name) else ():
                yield from ((desire, name, found) for found in self._values(desire, name) if value in (None, found))

    def _desires(self, subject: Term | None, name: Term, value: Term | None) -> Iterable[Term]:
        """Return the desires that may have a statement."""
        journal = self._journal
        if subject:
            return [subject] if subject in journal.desires else []
        if value and name == ENG.about:
            return (row.desire for row in journal.desire_things.where(thing=value))
        if value and name == ENG.goal:
            return (row.iri for row in journal.desires.where(goal=value))
        return () if value and value[0] != '"' else journal.desires.all_keys()

    def _values(self, iri: Term, name: Term) -> Iterable[Term]:
        desire = self._journal.desires[iri]
        if desire.start > self._at or (desire.since > self._at and name in (ENG.status, ENG.since)):
            return ()
        if name == ENG.about:
            return [row.thing for row in self._journal.desire_things.where(desire=iri)]
        return [
            {ENG.goal: desire.goal, ENG.status: literal(desire.status), ENG.since: time_literal(desire.since)}[name]
        ]
