"""Keeps the current world's consequences in step with it."""

from collections.abc import Sequence, Set
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from operator import itemgetter

from bdi_engine.beliefs.belief_base import BeliefBase, source_key
from bdi_engine.beliefs.inference.axioms import is_axiom
from bdi_engine.beliefs.inference.doubts import Doubts
from bdi_engine.beliefs.inference.draft import Draft
from bdi_engine.beliefs.inference.forms import forms_of
from bdi_engine.beliefs.inference.prediction import Prediction, predict
from bdi_engine.beliefs.inference.reasoner import Round, Theory
from bdi_engine.beliefs.inference.recording import INFERENCE, drop_unchanged, record_round
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.beliefs.inference.world import WorldWithConsequences
from bdi_engine.definition.model import Rule
from bdi_engine.definition.versions import Versions
from bdi_engine.journal.schema import RuleChangeRow
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.own_functions import Functions
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.patterns.unknown import ANY, UnknownStatements
from bdi_engine.rdf.terms import Term, Triple, is_literal
from bdi_engine.record.record import Record
from bdi_engine.record.timers import TimerQueue

_AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)


def rules_at(record: Record, time: datetime | None) -> Sequence[Rule]:
    """Return the rules of the agent file that the store had at a time, or has now."""
    changes = record.journal.rule_changes.ordered("number", reverse=True)
    version = next((change.version for change in changes if time is None or change.since <= time), None)
    return Versions(record)[version].rules if version else ()


def theory_of(record: Record, schema: Schema, rules: Sequence[Rule]) -> Theory:
    return Theory(schema, rules, lambda term: shorten(term, record.prefixes()), record.namespace)


class TruthMaintenance:
    """Runs a round of inference for each batch of changes to the world, and records the outcome."""

    def __init__(
        self, record: Record, belief_base: BeliefBase, world: WorldWithConsequences, zone: tzinfo, functions: Functions
    ) -> None:
        self._functions = functions
        self._record, self._belief_base, self._world, self._zone = record, belief_base, world, zone
        self._unknown_changes = TimerQueue(record, "unknown")
        self.last_unknown_change = Delta()
        self._theory: Theory | None = None
        self._new_rules: Sequence[Rule] | None = None

    @cached_property
    def _doubts(self) -> Doubts:
        return Doubts(self._record.journal)

    @property
    def unknown(self) -> UnknownStatements:
        """The statements that bad values leave neither true nor false. It is kept up to date."""
        return self._doubts.unknown

    def predict(self, added: list[Triple], removed: set[Triple]) -> Prediction:
        """Return a change with what would follow from it. `added` has literals as given. Nothing is believed."""
        change, theory = Prediction(added, removed), self._current_theory()
        if not (theory.schema or theory.heads or any(map(is_axiom, added))):
            return change
        evaluation, revision = self._evaluation(), theory.schema.revision
        try:
            return predict(change, theory, self._world, self._doubts, evaluation, self._world.as_given)
        finally:
            if theory.schema.revision != revision:
                self._theory = None

    def premises_of(self, predicates: Set[Term | None]) -> set[Term | None]:
        """Return the properties from which any of these can be concluded. None stands for all.

        Domains and ranges are left out, by which almost every property says something of a type.
        """
        theory, premises = self._current_theory(), set[Term | None]()
        waiting = list(predicates) if theory.schema or theory.heads else []
        for name in waiting:
            found: set[Term | None] = {source for source, _ in theory.schema.sources_of(name or "")}
            for rule in theory.heads:
                if any(not name or atom.predicate == name or str(atom.predicate)[0] == "?" for atom in rule.then.atoms):
                    found.update(source for source, _ in rule.when.predicates)
            waiting += found - premises
            premises |= found
        return premises

    def take_unknown_changes(self) -> list[Delta]:
        """Return the statements that have become unknown since the last call, and those that have stopped being so."""
        if not (changes := self._unknown_changes.take()):
            return []
        sides = ([((s, p, o), added) for s, p, o, added in changes if added == side] for side in (True, False))
        return [Delta(side) for side in sides if side]

    def set_rules(self, rules: Sequence[Rule]) -> None:
        """Take the rules of the store's current definition. The next round applies them to the whole world."""
        record, changes = self._record, self._record.journal.rule_changes
        last = next(changes.ordered("number", reverse=True), None)
        version = record.header.get("definition") if rules else None
        if version != (last and last.version):
            changes.put(RuleChangeRow(last.number + 1 if last else 1, record.now, version))
        if rules or last:
            self._new_rules, self._theory = rules, None

    def update_consequences(self) -> None:
        """Derive and withdraw what follows from the world's `changes`, and so add to them."""
        world = self._world
        reaffirmed, world.reaffirmed = world.reaffirmed, []
        if not (world.changes or reaffirmed) and self._new_rules is None:
            return
        theory = self._current_theory()
        if theory.schema or theory.heads or self._new_rules is not None or _any_axiom(world.changes):
            self._run(theory, reaffirmed)
        self._doubts.note_ill_formed([statement for statement, _ in world.changes], world.graph)

    def _evaluation(self) -> EvaluationContext:
        world = self._world
        return EvaluationContext(world.graph, self._record.now, self._zone, self.unknown, self._functions, world.views)

    def _current_theory(self) -> Theory:
        if self._theory is None:
            rules = rules_at(self._record, None) if self._new_rules is None else self._new_rules
            self._theory = theory_of(self._record, self._schema_before_the_changes(), rules)
        return self._theory

    def _schema_before_the_changes(self) -> Schema:
        before = Draft(self._world.graph)
        for statement, added in reversed(self._world.changes):
            (before.remove if added else before.add)(statement)
        return Schema(before, self._world.predicates)

    def _run(self, theory: Theory, reaffirmed: list[Triple]) -> None:
        record, world = self._record, self._world
        delta, evaluation = Delta(world.changes), self._evaluation()
        inference = Round(theory, evaluation, world.size + len(delta), world, self._doubts)
        for added in (False, True):
            for statement in delta.triples(added=added):
                inference.note(statement, added=added)
        if record.header.get("derived"):
            # A statement that went and came back is no change, but holds by another belief.
            inference.suspect([*reaffirmed, *(s for s, added in world.changes if not added and s in world.graph)])
        if self._new_rules is not None:
            self._restart_rules(theory, inference)
        inference.run()
        change = self.last_unknown_change = self._doubts.end_round()
        for added in (True, False) if len(change) else ():
            for s, p, o in change.triples(added=added):
                self._unknown_changes.add(
                    _AT_ONCE, [s, p, ANY if is_literal(o) else o, added]
                )  # quotes no source's value
        drop_unchanged(world, inference.withdrawn, inference.derived)
        if inference.withdrawn or inference.derived:
            forms = forms_of(inference.derived, theory.heads, self._world.as_given)
            record_round(record, self._belief_base, world, inference.withdrawn, inference.derived, forms, evaluation)
            world.reaffirmed = []

    def _restart_rules(self, theory: Theory, inference: Round) -> None:
        """Withdraw all that rules concluded, so that the new rules are applied from scratch."""
        self._new_rules = None
        self._doubts.clear()
        beliefs = self._belief_base.live_from(source_key("inference", INFERENCE))
        for statement in dict.fromkeys(statement for belief in beliefs for statement in belief.statements):
            if (derivation := self._world.derivation(statement)) and derivation.rule:
                inference.withdraw(statement)
        inference.solve_whole_rules()


def _any_axiom(changes: list[tuple[Triple, bool]]) -> bool:
    return any(map(is_axiom, map(itemgetter(0), changes)))
