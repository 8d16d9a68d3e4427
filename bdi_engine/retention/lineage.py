"""Which values each desire's patterns and calls made, and from what, as its recorded evidence shows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import Json
from bdi_engine.desires.desires import Desires
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ActionRow, DesireRow, LineageRow
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.sparql.tree import Aggregate, Atom, Bind, Call, Select, is_variable, mentioned, walk
from bdi_engine.rdf.terms import XSD, Term, canonical, datatype_of
from bdi_engine.retention.erased_terms import ERASED
from bdi_engine.retention.redaction import is_plain_value

MadeValue: TypeAlias = tuple[Term, Term]  # a desire, and a value that it made
_Inputs: TypeAlias = dict[str, set[Term]]  # by variable: the values that were read to arrive at it

_ARITHMETIC = ("+", "-", "*", "/", "SUM", "COUNT", "AVG")


class Lineage:
    """Maps each text and IRI that a desire made to the values that it was made from, in `inputs`.

    A value that was merely quoted is its own input. Erasing takes away evidence that a later erasing needs, so that
    part of it is kept in a table.
    """

    def __init__(self, desires: Desires) -> None:
        self._journal, self._versions = desires.record.journal, desires.versions
        self.inputs = {(row.desire, row.value): set(row.inputs) for row in self._journal.lineage}
        self.kept = set(self.inputs)  # by an earlier erasing
        self._computed: dict[Term, dict[str, bool]] = {}  # by action
        for desire in self._journal.desires:
            self._follow_desire(desire)

    def is_calculated(self, action: Term, predicate: Term, value: Term) -> bool:
        """Return whether an effect's value came of arithmetic or a test, so that it is chance if it equals another."""
        computed = self._computed.get(action, {})
        if predicate not in computed or not is_plain_value(value):
            return False
        return computed[predicate] or datatype_of(value) == XSD.boolean

    def keep(self, inputs: dict[MadeValue, set[Term]]) -> None:
        """Store entries for a later erasing, in place of those stored before."""
        self._journal.lineage.delete_where()
        for (case, value), values in inputs.items():
            self._journal.lineage.put(LineageRow(case, value, tuple(sorted(values))))

    def _follow_desire(self, desire: DesireRow) -> None:
        journal, case, evidence = self._journal, desire.iri, desire.evidence.read()
        when = self._versions[desire.version].goals[desire.goal].when
        if when and evidence.get("statements"):
            self._follow_pattern(case, when, evidence, {})
        for intention in journal.intentions.where(desire=case):
            plan = self._versions.plan(intention.version, desire.goal, intention.plan)
            known: _Inputs = {}
            self._follow_pattern(case, plan.context, intention.evidence.read(), known)
            tasks = {task.iri: task for task in plan.tasks_and_undos}
            for execution in journal.executions.where(intention=intention.iri):
                for action in sorted(journal.actions.where(execution=execution.iri), key=lambda a: number_of(a.iri)):
                    self._computed[action.iri] = _computed_properties(plan, tasks[action.task])
                    self._follow_action(case, action, plan, tasks[action.task], known)

    def _follow_action(self, case: Term, action: ActionRow, plan: Plan, task: Task, known: _Inputs) -> None:
        patterns = {"context": plan.context, "waitFor": task.wait_for, "requires": task.requires}
        for evidence in action.evidence.read() if action.evidence else ():
            if pattern := patterns.get(evidence.get("part")):
                self._follow_pattern(case, pattern, evidence, known)
        # What a call returns may be any function of what it was given.
        arguments = action.arguments.read() if action.arguments else {}
        given = {term for name, value in arguments.items() for term in (canonical(value), *known.get(f"?{name}", ()))}
        for name, value in action.results.read().items() if action.results else ():
            known.setdefault(name, given)
            self._note(case, value, given)

    def _follow_pattern(self, case: Term, pattern: Pattern, evidence: Json, known: _Inputs) -> None:
        values, nodes = evidence.get("values", {}), list(walk(pattern.tree))
        binds = [node for node in nodes if isinstance(node, Bind)]
        has_subquery = any(isinstance(node, Select) for node in nodes)
        for name in {name for bind in binds for name in mentioned(bind.expression)}:
            inputs = known[name] = set(known.get(name, ()))
            if name in values and name not in pattern.computed:
                inputs.add(values[name])
            if name not in values or has_subquery:
                atoms = (node for node in nodes if isinstance(node, Atom))
                inputs.update(_matched_by(name, atoms, evidence["statements"]))
        for _ in binds:  # one may read another, in any order of the tree
            for bind in binds:
                read = (known[name] for name in mentioned(bind.expression))
                known[bind.variable] = known.get(bind.variable, set()).union(*read)
        for name in pattern.computed & values.keys():
            self._note(case, values[name], known[name])

    def _note(self, case: Term, value: Term, inputs: set[Term]) -> None:
        if value != ERASED and not is_plain_value(value):
            self.inputs.setdefault((case, canonical(value)), set()).update(inputs - {ERASED})


def _matched_by(name: str, atoms: Iterable[Atom], rows: list[list[Term]]) -> Iterator[Term]:
    """Yield what a variable may have stood for, where its value was not recorded."""
    for atom in atoms:
        if name in mentioned(atom):
            for row in rows:
                if not isinstance(atom.predicate, str):
                    yield from map(canonical, (row[0], row[2]))
                elif is_variable(atom.predicate) or atom.predicate == row[1]:
                    slots = (atom.subject, atom.predicate, atom.value)
                    yield from (canonical(term) for slot, term in zip(slots, row, strict=False) if slot == name)


@lru_cache(maxsize=1024)
def _computed_properties(plan: Plan, task: Task) -> dict[str, bool]:
    """Return the properties that a task sets to the result of a BIND, each with whether that took arithmetic."""
    patterns = [plan.context, *(pattern for each in plan.tasks_and_undos for pattern in (each.wait_for, each.requires))]
    binds = [node for pattern in patterns if pattern for node in walk(pattern.tree) if isinstance(node, Bind)]
    names = {
        bind.variable
        for bind in binds
        if any(isinstance(part, Call | Aggregate) and part.name in _ARITHMETIC for part in walk(bind))
    }
    for _ in binds:
        names |= {bind.variable for bind in binds if names & mentioned(bind.expression)}
    bound, atoms = {bind.variable for bind in binds}, task.asserts.atoms if task.asserts else ()
    return {str(atom.predicate): atom.value in names for atom in atoms if atom.value in bound}
