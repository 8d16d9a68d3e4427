"""Finds the effects that add to a number or take from it, such as a debit from a balance."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from bdi_engine.definition.model import Plan, Task
from bdi_engine.rdf.sparql.tree import Atom, Bind, Call, Expression, Node, Path, mentioned, walk


@lru_cache(maxsize=4096)
def differences_of(plan: Plan, task: Task) -> dict[Atom, str]:
    """Return those of a task's assertions that are a value which the plan read there, plus or minus something.

    Each comes with the variable of that value, its *base*: `?balance` in `BIND(?balance - ?amount AS ?rest)`.
    """
    if not task.asserts:
        return {}
    definitions: dict[str, list[Node]] = {}
    for each in _up_to(plan, task):
        patterns = [plan.context] if each is None else filter(None, (each.given, each.wait_for, each.requires))
        for pattern in patterns:
            own: dict[str, list[Node]] = defaultdict(list)
            for node in walk(pattern.tree):
                if isinstance(node, Atom | Bind):
                    own[node.variable if isinstance(node, Bind) else node.value].append(node)
            definitions |= own
    found = {atom: _base(atom.value, atom, definitions) for atom in task.asserts.atoms}
    return {atom: base for atom, base in found.items() if base}


def _up_to(plan: Plan, task: Task) -> Iterator[Task | None]:
    """Yield None for the context, and then the tasks whose values this task or undo sees."""
    yield None
    for step in plan.tasks:
        if task in (step, step.undo):
            yield from dict.fromkeys((step, task))
            return
        if not step.uses:
            yield step


def _base(value: Expression, written: Atom, definitions: Mapping[str, list[Node]]) -> str | None:
    if isinstance(value, Call) and value.name in ("+", "-") and len(value.arguments) == 2:
        left, right = value.arguments
        for term, other in ((left, right), (right, left))[: 2 if value.name == "+" else 1]:
            if (base := _base(term, written, definitions)) and base not in _inputs(other, definitions):
                return base
    if isinstance(value, Call) and value.name == "COALESCE" and value.arguments:  # a number that may have no value yet
        first = value.arguments[0]
        return first if isinstance(first, str) and _base(first, written, definitions) == first else None
    if not (isinstance(value, str) and value[0] == "?"):
        return None
    if any(isinstance(node, Atom) and _reads(node, written) for node in definitions.get(value, ())):
        return value
    binds = (node for node in definitions.get(value, ()) if isinstance(node, Bind))
    others = {name: nodes for name, nodes in definitions.items() if name != value}
    bases = {_base(bind.expression, written, others) for bind in binds}
    return bases.pop() if len(bases) == 1 else None


def _reads(atom: Atom, written: Atom) -> bool:
    """Return whether a triple pattern reads the place that is written. Where a path leads is known only later."""
    if isinstance(path := atom.predicate, Path):
        return path.operator == "/" and path.parts[-1] == written.predicate
    return (atom.subject, path) == (written.subject, written.predicate)


def _inputs(expression: Expression, definitions: Mapping[str, list[Node]]) -> set[str]:
    names = list(mentioned(expression))
    for name in names:
        binds = (node for node in definitions.get(name, ()) if isinstance(node, Bind))
        names += {other for bind in binds for other in mentioned(bind.expression)}.difference(names)
    return set(names)
