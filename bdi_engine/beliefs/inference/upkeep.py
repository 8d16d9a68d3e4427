"""Keeps the current world's consequences in step with it."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from operator import itemgetter

from bdi_engine.beliefs.inference.axioms import is_axiom
from bdi_engine.beliefs.inference.believing import INFERENCE, believe, leave_out_the_unchanged
from bdi_engine.beliefs.inference.doubts import Doubts
from bdi_engine.beliefs.inference.draft import Draft
from bdi_engine.beliefs.inference.forms import forms_of
from bdi_engine.beliefs.inference.reasoner import Round, Theory
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.beliefs.inference.world import WorldWithConsequences
from bdi_engine.beliefs.ledger import Ledger, source_key
from bdi_engine.definition.model import Rule
from bdi_engine.definition.versions import Versions
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.scope import Setting
from bdi_engine.rdf.terms import Triple
from bdi_engine.record.record import Record


def rules_at(record: Record, time: datetime | None) -> Sequence[Rule]:
    """Those of the agent file that the store had at a time, or has now."""
    history = record.header.get("rules", ())
    nodes = [node for since, node in history if time is None or datetime.fromisoformat(since) <= time]
    return Versions(record)[nodes[-1]].rules if nodes and nodes[-1] else ()


def theory_of(record: Record, schema: Schema, rules: Sequence[Rule]) -> Theory:
    return Theory(schema, rules, lambda term: shorten(term, record.prefixes()), record.namespace)


class Upkeep:
    def __init__(
        self,
        record: Record,
        ledger: Ledger,
        world: WorldWithConsequences,
        zone: tzinfo,
        as_given: Callable[[Triple], Triple],
    ) -> None:
        self._record, self._ledger, self._world = record, ledger, world
        self._zone, self._as_given = zone, as_given
        self._doubts = Doubts(record.index)
        self._theory: Theory | None = None
        self._new_rules: Sequence[Rule] | None = None

    def set_rules(self, rules: Sequence[Rule]) -> None:
        """Those of the store's current definition. The next round holds them against the whole world."""
        header = self._record.header
        history, node = header.get("rules", []), header.get("definition") if rules else None
        if node != (history[-1][1] if history else None):
            header["rules"] = [*history, [self._record.now.isoformat(), node]]
        if rules or history:
            self._new_rules = rules

    def keep_up(self) -> None:
        """Add the consequences of the world's pending changes to them."""
        world, theory = self._world, self._theory
        reaffirmed, world.reaffirmed = world.reaffirmed, []
        if not (world.changes or reaffirmed) and self._new_rules is None:
            return
        if theory is None or self._new_rules is not None:
            rules = rules_at(self._record, None) if self._new_rules is None else self._new_rules
            theory = self._theory = theory_of(self._record, self._schema_before_the_changes(), rules)
        if theory.schema or theory.heads or self._new_rules is not None or _any_axiom(world.changes):
            self._run(theory, reaffirmed)

    def _schema_before_the_changes(self) -> Schema:
        before = Draft(self._world.graph)
        for statement, added in reversed(self._world.changes):
            (before.remove if added else before.add)(statement)
        return Schema(before, self._world.predicates)

    def _run(self, theory: Theory, reaffirmed: list[Triple]) -> None:
        record, world = self._record, self._world
        delta, setting = Delta(world.changes), Setting(world.graph, record.now, self._zone)
        inference = Round(theory, setting, world.size + len(delta), world, self._doubts.replace)
        for added in (False, True):
            for statement in delta.triples(added=added):
                inference.note(statement, added=added)
        if record.header.get("derived"):
            # A statement that went and came back is no change, but holds by another belief.
            inference.suspect([*reaffirmed, *(s for s, added in world.changes if not added and s in world.graph)])
        if self._new_rules is not None:
            self._start_afresh(theory, inference)
        inference.run()
        leave_out_the_unchanged(world, inference.withdrawn, inference.derived)
        if inference.withdrawn or inference.derived:
            forms = forms_of(inference.derived, theory.heads, self._as_given)
            believe(record, self._ledger, world, inference.withdrawn, inference.derived, forms)
            world.reaffirmed = []

    def _start_afresh(self, theory: Theory, inference: Round) -> None:
        self._new_rules = None
        self._doubts.clear()
        beliefs = self._ledger.live_from(source_key("inference", INFERENCE))
        for statement in dict.fromkeys(statement for belief in beliefs for statement in belief.statements):
            if (derivation := self._world.derivation(statement)) and derivation.rule:
                inference.withdraw(statement)
        inference.solve_whole_rules()


def _any_axiom(changes: list[tuple[Triple, bool]]) -> bool:
    return any(map(is_axiom, map(itemgetter(0), changes)))
