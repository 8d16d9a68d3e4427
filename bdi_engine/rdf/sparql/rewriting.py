"""General rewrites of a syntax tree, and `map_children`, on which the others are built."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Atom,
    Bind,
    Call,
    Exists,
    Filter,
    Group,
    Inline,
    Nested,
    Node,
    Select,
    Slot,
    Union,
    in_scope,
    mentioned,
)
from bdi_engine.rdf.terms import Term

N = TypeVar("N", bound=Node)

# Variables of our own making start with this. No query is likely to use it, and results never show it.
HIDDEN = "?bdi\u00b7"


def map_children(node: N, change: Callable[[Any], Any]) -> N:
    """The node with `change` applied to each element and expression directly inside it. Atoms have none."""
    changed: Any = node
    match changed:
        case Call(name, arguments):
            changed = Call(name, tuple(map(change, arguments)))
        case Aggregate(_, argument) if argument is not None:
            changed = replace(changed, argument=change(argument))
        case Exists(group) | Nested(_, group):
            changed = replace(changed, group=change(group))
        case Filter(condition, text):
            changed = Filter(change(condition), text)
        case Bind(expression, variable):
            changed = Bind(change(expression), variable)
        case Group(parts) | Union(parts):
            changed = type(changed)(tuple(map(change, parts)))
        case Select(where, projection):
            changed = replace(
                changed,
                where=change(where),
                projection=projection and tuple(map(change, projection)),
                group_by=tuple(map(change, changed.group_by)),
                having=tuple(map(change, changed.having)),
                order_by=tuple((change(key), descending) for key, descending in changed.order_by),
            )
    result: N = changed
    return result


def without_blanks(node: N) -> N:
    """Blank nodes become hidden variables and each `SELECT *` a list, so that a rewrite may repeat or add atoms."""

    def named(slot: Slot) -> Slot:
        return HIDDEN + slot[2:] if slot[0] == "_" else slot

    def change(part: Any) -> Any:
        if isinstance(part, Atom):
            return Atom(named(part.subject), part.predicate, named(part.value))
        if isinstance(part, Select) and part.projection is None:
            visible = tuple(variable for variable in in_scope(part) if variable[0] == "?")
            part = replace(part, projection=visible or (HIDDEN,))
        return map_children(part, change)

    result: N = change(node)
    return result


def with_bindings(select: Select, bindings: Mapping[Slot, Term]) -> Select:
    """Fix variables throughout. Atoms get the terms themselves, which Oxigraph looks up far faster than a join."""

    def change(part: Any, wanted: frozenset[Slot] = frozenset()) -> Any:
        match part:
            case Atom(subject, predicate, value):
                if isinstance(predicate, str) and bindings.get(predicate, "")[:1] == "<":
                    predicate = bindings[predicate]
                return Atom(bindings.get(subject, subject), predicate, bindings.get(value, value))
            case Nested("GRAPH", group, str(graph)) if bindings.get(graph, "")[:1] == "<":
                return Nested("GRAPH", change(group), bindings[graph])
            case Nested("MINUS", group):  # it removes nothing unless the two sides share a variable
                return Nested("MINUS", change(group, frozenset(mentioned(group))))
            case Select(where):
                outside = map_children(replace(part, where=Group(())), change)
                return replace(outside, where=change(where, frozenset(mentioned(part))))
            case Group():
                return _declaring(map_children(part, change), wanted, bindings)
        return map_children(part, change)

    result: Select = change(select)
    return result


def _declaring(group: Group, wanted: frozenset[Slot], bindings: Mapping[Slot, Term]) -> Group:
    """The group with `VALUES` for the fixed variables that are still named in it, or that those around it want."""
    named = wanted.union(*(mentioned(part) for part in group.elements if not isinstance(part, Group | Union)))
    fixed = [variable for variable in bindings if variable in named]
    if not fixed:
        return group
    assigned = {part.variable for part in group.elements if isinstance(part, Bind)}
    before = [Inline((variable,), ((bindings[variable],),)) for variable in fixed if variable not in assigned]
    after = [Inline((variable,), ((bindings[variable],),)) for variable in fixed if variable in assigned]
    elements = (group,) if isinstance(group.elements[0] if group.elements else None, Select) else group.elements
    return Group((*before, *elements, *after))
