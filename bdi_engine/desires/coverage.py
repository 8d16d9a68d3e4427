"""Works out which of the values that a plan reads are covered by an approval or a choice.

Those that concern the desire's things are. Those that move by themselves, such as a shared balance or the clock, are
not: otherwise acting on one approval would void all the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from bdi_engine.definition.model import Plan
from bdi_engine.rdf.patterns.expressions import UNREPEATABLE
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.values import python_value
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Bind,
    Call,
    Exists,
    Group,
    Inline,
    Nested,
    Node,
    Path,
    Select,
    Union,
    children,
    in_scope,
    is_variable,
    mentioned,
    walk,
)
from bdi_engine.rdf.terms import XSD, Term, Triple, datatype_of, is_literal


@dataclass
class Coverage:
    """What an approval of one plan covers. A variable in none of these sets is shared with other desires."""

    variables: set[str]  # those that concern the thing
    atoms: list[Atom] = field(default_factory=list)  # the triple patterns that do
    fixed: list[Atom] = field(default_factory=list)  # of a fixed subject: its names and texts count, not its figures
    written: set[Term] = field(default_factory=set)  # the properties that the plan sets
    unforeseeable: set[str] = field(default_factory=set)  # random, or set by an earlier task of the plan
    timed: set[str] = field(default_factory=set)  # worked out from the clock

    def steady(self, values: Bindings) -> Bindings:
        """Return the values without those that would be different a moment later."""
        return {
            name: term
            for name, term in values.items()
            if name not in self.unforeseeable and not (name in self.timed and _is_instant(term))
        }

    def covers(self, statement: Triple, values: Bindings) -> bool:
        """Return whether an approval covers a statement that was matched under these values."""
        atoms = self.atoms if is_quantity(statement[2]) else (*self.atoms, *self.fixed)
        return any(_matches(atom, statement, values) for atom in atoms)

    def covered_in(self, found: Solution) -> list[Triple]:
        """Return those of a solution's statements that an approval covers."""
        statements, values = list(found.listed), found.bindings
        for group in found.groups:
            for atom in (*self.atoms, *self.fixed):
                statements += group.matching(_known(atom.subject, values), _known(atom.predicate, values))
        return [statement for statement in statements if self.covers(statement, values)]

    def witnesses(self, evaluation: EvaluationContext, pattern: Pattern, found: Solution) -> Iterator[Triple]:
        """Yield the statements that a pattern's EXISTS tests match, going outwards from the desire's things.

        A solution holds only one such match, and an approval must cover them all.
        """
        for probe in _probes(pattern):
            reached = {term for name, term in found.named.items() if name in self.variables & probe.variables}
            for solution in probe.solve(evaluation, found.named).solutions if reached else ():
                own = [statement for statement in solution.statements if statement[1] not in self.written]
                for _ in own:
                    reached |= {value for subject, _, value in own if subject in reached}
                yield from (statement for statement in own if statement[0] in reached)


@lru_cache(maxsize=1024)
def coverage_of(plan: Plan, for_each: tuple[str, ...]) -> Coverage:
    """Classify the variables and triple patterns of a plan's context and tasks."""
    found = Coverage(set(for_each))
    written = [{(a.subject, a.predicate) for a in task.asserts.atoms} if task.asserts else set() for task in plan.tasks]
    totals = {place for places in written for place in places if place[0] not in for_each}
    moved = {predicate for _, predicate in totals}
    found.written = {name for task in plan.tasks for name in task.writes}
    copied = {name for task in plan.tasks if task.asserts for name in task.asserts.reads}
    awaited: set[str] = set()

    def is_shared(node: Atom | Select) -> bool:
        if isinstance(node, Select):
            read = {part.predicate for part in walk(node) if isinstance(part, Atom)}
            changed = {predicate for places in written for _, predicate in places}
            return mentioned(node).isdisjoint(for_each) and not read.isdisjoint(changed)
        is_fixed = bool(for_each) and not is_variable(node.subject) and node.value not in for_each
        return is_fixed or (node.subject, node.predicate) in totals

    def sort(tree: Group, earlier: set[tuple[str, str | Path]]) -> None:
        for node in _binding_parts(tree):
            names, calls = in_scope(node), {part.name for part in walk(node) if isinstance(part, Call)}
            inputs = mentioned(node.expression) if isinstance(node, Bind) else set()
            if isinstance(node, Atom) and (node.subject, node.predicate) in earlier:
                found.unforeseeable.update({node.value} - found.variables)
            elif inputs & found.unforeseeable or not calls.isdisjoint(UNREPEATABLE):
                found.unforeseeable.update(set(names) - found.variables)
            elif isinstance(node, Bind) and (inputs & found.timed or "NOW" in calls):
                found.timed.update(names)
            elif isinstance(node, Atom | Select) and is_shared(node):
                found.variables.update({node.subject} - awaited if isinstance(node, Atom) else ())
                if isinstance(node, Atom) and (node.subject, node.predicate) not in totals:
                    (found.atoms if node.value in copied else found.fixed).append(node)
            elif inputs <= found.variables:
                found.variables.update(set(names) - awaited)
                found.atoms += (atom for atom in _atoms(node, for_each) if atom is node or atom.predicate not in moved)

    sort(plan.context.tree, set())
    for number, task in enumerate(plan.tasks):
        awaited.update(task.wait_for.binds if task.wait_for else ())
        for pattern in filter(None, (task.given, task.requires)):
            sort(pattern.tree, set().union(*written[:number]))
    return found


def is_quantity(term: Term) -> bool:
    """Return whether a term is a number, a time or a duration, and not a name, a text or a truth value."""
    return is_literal(term) and not isinstance(python_value(term), str | bool)


def _atoms(node: Node, for_each: tuple[str, ...]) -> Iterator[Atom]:
    """Yield a node's triple patterns. A subquery's own variables become wildcards."""
    if isinstance(node, Atom):
        yield node
    elif isinstance(node, Select):
        for atom in (atom for part in _binding_parts(node.where) for atom in _atoms(part, for_each)):
            subject, value = ("_:" if is_variable(s) and s not in for_each else s for s in (atom.subject, atom.value))
            yield Atom(subject, atom.predicate, value)


@lru_cache(maxsize=1024)
def _probes(pattern: Pattern) -> list[Pattern]:
    """Return the body of each positive EXISTS as a pattern of its own."""
    tests = (node for node in walk(pattern.tree) if isinstance(node, Exists) and not node.negated)
    return [Pattern(sparql(test.group), {}) for test in tests]


def _binding_parts(node: Node) -> Iterator[Atom | Bind | Inline | Select]:
    if isinstance(node, Atom | Bind | Inline | Select):
        yield node
    elif isinstance(node, Group | Union) or (isinstance(node, Nested) and node.keyword != "MINUS"):
        for part in children(node):
            yield from _binding_parts(part)


def _matches(atom: Atom, statement: Triple, values: Bindings) -> bool:
    if isinstance(atom.predicate, Path):
        return _leads_along(atom.predicate, statement[1])
    slots = (values.get(str(slot), str(slot)) for slot in (atom.subject, atom.predicate, atom.value))
    return all(is_variable(slot) or slot == term for slot, term in zip(slots, statement, strict=True))


def _known(slot: str | Path, values: Bindings) -> Term | None:
    return None if isinstance(slot, Path) else values.get(slot) if is_variable(slot) else slot


def _leads_along(path: Path | Term, predicate: Term) -> bool:
    if isinstance(path, Path):
        return path.operator == "!" or any(_leads_along(part, predicate) for part in path.parts)
    return path == predicate


def _is_instant(term: Term) -> bool:
    return is_literal(term) and datatype_of(term) in (XSD.dateTime, XSD.time)
