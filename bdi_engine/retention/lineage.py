"""Which values each desire's patterns and calls made, and from what, as its recorded evidence shows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import Json
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.sparql.tree import Aggregate, Atom, Bind, Call, Select, is_variable, mentioned, walk
from bdi_engine.rdf.terms import RDF, XSD, Term, canonical, datatype_of, json_literal, json_of
from bdi_engine.record.vocabulary import BDI, ENG
from bdi_engine.retention.erased_terms import ERASED
from bdi_engine.retention.redaction import is_plain_value

MadeValue: TypeAlias = tuple[Term, Term]  # a desire, and a value that it made
_Inputs: TypeAlias = dict[str, set[Term]]  # by variable: the values that were read to arrive at it

_ARITHMETIC = ("+", "-", "*", "/", "SUM", "COUNT", "AVG")


class Lineage:
    """Maps each text and IRI that a desire made to the values that it was made from, in `inputs`.

    A value that was merely quoted is its own input. Erasing takes away evidence that a later erasing needs, so that
    part of it is kept in the index.
    """

    def __init__(self, desires: Desires) -> None:
        self._record = record = desires.record
        self._versions = desires.versions
        self.inputs: dict[MadeValue, set[Term]] = {}
        self._computed: dict[Term, dict[str, bool]] = {}  # by action
        for entry in record.index.objects(ENG.lineage, ENG.entry):
            case, value, *inputs = json_of(entry)
            self.inputs[case, value] = set(inputs)
        self.kept = set(self.inputs)  # by an earlier erasing
        for case in list(record.graph.subjects(RDF.type, BDI.Desire)):
            self._follow_desire(case)

    def is_calculated(self, action: Term, predicate: Term, value: Term) -> bool:
        """Return whether an effect's value came of arithmetic or a test, so that it is chance if it equals another."""
        computed = self._computed.get(action, {})
        if predicate not in computed or not is_plain_value(value):
            return False
        return computed[predicate] or datatype_of(value) == XSD.boolean

    def keep(self, inputs: dict[MadeValue, set[Term]]) -> None:
        """Store entries for a later erasing, in place of those stored before."""
        entries = (json_literal([*made, *sorted(values)]) for made, values in inputs.items())
        self._record.index.replace(ENG.lineage, ENG.entry, *entries)

    def _follow_desire(self, case: Term) -> None:
        record = self._record
        goal = record.get(case, ENG.goal)
        when = self._versions[record.get(case, ENG.definition)].goals[goal].when
        evidence = record.data(case, ENG.evidence)
        if when and evidence.get("statements"):
            self._follow_pattern(case, when, evidence, {})
        for intention in record.graph.subjects(BDI.fulfills, case):
            plan = self._versions.plan(
                record.get(intention, ENG.definition), goal, record.get(intention, BDI.specifies)
            )
            known: _Inputs = {}
            self._follow_pattern(case, plan.context, record.data(intention, ENG.evidence), known)
            tasks = {task.iri: task for task in plan.tasks_and_undos}
            for execution in record.graph.subjects(ENG.carriesOut, intention):
                # Their names differ only in a number, which counts up.
                for action in sorted(record.graph.subjects(BDI.isComponentOf, execution), key=lambda a: (len(a), a)):
                    task = tasks[record.get(action, ENG.performs)]
                    self._computed[action] = _computed_properties(plan, task)
                    self._follow_action(case, action, task, known)

    def _follow_action(self, case: Term, action: Term, task: Task, known: _Inputs) -> None:
        patterns = {"waitFor": task.wait_for, "requires": task.requires}
        for evidence in self._record.data(action, ENG.evidence) or ():
            if pattern := patterns.get(evidence.get("part")):
                self._follow_pattern(case, pattern, evidence, known)
        # What a call returns may be any function of what it was given.
        arguments = self._record.data(action, ENG.arguments) or {}
        given = {term for name, value in arguments.items() for term in (canonical(value), *known.get(f"?{name}", ()))}
        for name, value in (self._record.data(action, ENG.results) or {}).items():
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
