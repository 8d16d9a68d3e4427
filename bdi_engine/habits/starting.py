"""A habit's start condition: the kind of case, and what its steps require that no earlier step of it brings about."""

from collections.abc import Collection, Iterator, Sequence

from bdi_engine.definition.model import Definition, Goal
from bdi_engine.definition.topics.learning import CASE
from bdi_engine.habits.trace import TracedStep
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import Atom, Element, Filter, in_scope, is_variable, mentioned, walk
from bdi_engine.rdf.terms import Term


def start_condition(definition: Definition, goal: Goal, steps: Sequence[TracedStep], case: Sequence[Term]) -> str:
    """Return a habit's context, as a pattern with full IRIs. It binds nothing, so each step reads the world afresh."""
    assert goal.learning
    parts = list(_of_the_case(goal.learning.cases, case)) if goal.learning.cases else []
    derived = {str(atom.predicate) for rule in definition.rules for atom in rule.then.atoms}
    changed: set[Term] | None = set()  # None: anything may have
    for done in steps:
        if done.task.wait_for:
            changed = None
        elements = list(_known_at_the_start(done, goal.for_each, changed))
        if all(set(in_scope(element)) <= set(goal.for_each) for element in elements):
            parts += map(sparql, elements)
        else:
            parts.append(f"FILTER EXISTS {{ {' '.join(map(sparql, elements))} }}")
        written = done.task.writes
        unknown = done.task.subgoal or any(name[0] == "?" for name in written)
        changed = None if changed is None or unknown else changed | written | (derived if written else set())
    return "\n".join(dict.fromkeys(parts))


def _of_the_case(cases: Pattern, values: Sequence[Term]) -> Iterator[str]:
    text = " ".join(map(sparql, cases.tree.elements))
    for value in values:
        yield f"FILTER EXISTS {{ {text} FILTER(sameTerm({CASE}, {value})) }}"
    others = "".join(f" FILTER(!sameTerm({CASE}, {value}))" for value in values)
    yield f"FILTER NOT EXISTS {{ {text} FILTER(BOUND({CASE})){others} }}"


def _known_at_the_start(done: TracedStep, for_each: Collection[str], changed: set[Term] | None) -> Iterator[Element]:
    """Yield the parts of a step's eng:requires that can be tested before the habit's first step."""
    task = done.task
    if task.requires is None:
        return
    elements = task.requires.tree.elements
    unknown = (done.inherited | set(task.opens) | (task.wait_for.binds if task.wait_for else set())) - set(for_each)
    local = {name for element in elements for name in in_scope(element)} - set(for_each)
    bound = set(for_each)
    for element in sorted(elements, key=lambda element: isinstance(element, Filter)):
        names, atoms = mentioned(element), [node for node in walk(element) if isinstance(node, Atom)]
        plain = all(isinstance(atom.predicate, str) and not is_variable(atom.predicate) for atom in atoms)
        untouched = changed is not None and (not changed or (plain and changed.isdisjoint(a.predicate for a in atoms)))
        if isinstance(element, Atom):
            statement = tuple(
                done.bindings.get(str(slot), slot) for slot in (element.subject, element.predicate, element.value)
            )
            anchored = changed == set() or not is_variable(element.subject) or not bound.isdisjoint(names)
            fits = anchored and (untouched or statement in done.reads.old)
        else:
            fits = untouched and (names & local) - set(in_scope(element)) <= bound
        if fits and unknown.isdisjoint(names):
            bound.update(in_scope(element))
            yield element
