"""Rewrites a pattern so that a variable's name means one thing throughout, as it would in a sentence.

In SPARQL a nested group, a subquery, MINUS and BIND each see only some of the variables around them. The variables
that they cannot see are renamed (`?amount` to `?inner_amount`), and MINUS becomes NOT EXISTS.
"""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any, TypeVar

from bdi_engine.rdf.sparql.rewriting import map_children
from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Atom,
    Bind,
    Call,
    Element,
    Exists,
    Filter,
    Group,
    Inline,
    Nested,
    Node,
    Select,
    Union,
    children,
    in_scope,
    mentioned,
)

N = TypeVar("N", bound=Node)

RENAMED = "?inner_"


def scoped(group: Group, given: Set[str]) -> Group:
    """Rewrite a group, in which the `given` variables are constants at every depth."""
    elements, bound, every = list[Element](), set(given), {*given, *in_scope(group)}
    certain = set(given)
    for element in group.elements:
        part, shared = scoped_element(element, given, bound, every), bound.intersection(in_scope(_minus(element)))
        if shared and shared.isdisjoint(certain) and isinstance(part, Filter):  # with no value, nothing is removed
            part = Filter(Call("||", (Call("!", (_any_bound(sorted(shared)),)), part.condition)))
        elements.append(part)
        bound.update(in_scope(element))
        certain |= _substitutable(element)
    return Group(tuple(elements))


def scoped_element(element: Element, given: Set[str], bound: Set[str], every: Set[str]) -> Element:
    """Rewrite one part of a group. Earlier parts bind `bound`, and the whole group binds `every`."""
    match element:
        case Filter():
            return _within_expressions(element, every)
        case Bind(expression, variable):
            return Bind(_within_expressions(_renamed(expression, every - bound, every), bound), variable)
        case Group():
            return _joined(element, given, bound, every)
        case Union(branches):
            return Union(tuple(_joined(branch, given, bound, every) for branch in branches))
        case Nested("MINUS", inner):
            if not (shared := sorted(set(bound) & set(in_scope(inner)))):
                return Group(())  # it removes nothing
            if _substitutable(inner).isdisjoint(shared):  # nor does a match that leaves them all without a value
                inner = Group((inner, Filter(_any_bound(shared))))
            return Filter(Exists(_joined(_renamed(inner, every - bound, every), given, bound, every), True))
        case Nested(keyword, inner):
            return Nested(keyword, scoped(_renamed(inner, every - bound - set(in_scope(inner)), every), bound))
        case Select(where):
            outside = _within_expressions(replace(element, where=Group(())), {*given, *in_scope(where)})
            return replace(outside, where=scoped(where, given))
    return element


def _any_bound(names: Sequence[str]) -> Call:
    tests = tuple(Call("BOUND", (name,)) for name in names)
    return tests[0] if len(tests) == 1 else Call("||", tests)


def _minus(element: Element) -> Group:
    return element.group if isinstance(element, Nested) and element.keyword == "MINUS" else Group(())


def is_sliced(select: Select) -> bool:
    return select.limit is not None or select.offset > 0


def is_grouped(select: Select) -> bool:
    return bool(select.group_by) or any(map(_has_aggregate, children(select)))


def _has_aggregate(node: Node) -> bool:
    return isinstance(node, Aggregate) or (isinstance(node, Call | Bind) and any(map(_has_aggregate, children(node))))


def _joined(group: Group, given: Set[str], bound: Set[str], every: Set[str]) -> Group:
    """Rewrite a nested group, which is solved by itself and whose solutions must then agree with outer values."""
    own = set(in_scope(group))
    compared = (own & set(bound)) - set(given) - _substitutable(group)
    hidden = compared | (set(every) - set(given) - own)
    taken = {*every, *mentioned(group)}
    inner = scoped(_renamed(group, hidden, every), given)
    agreements = [Bind(_other(name, taken), name) for name in sorted(compared)]
    return Group((inner, *agreements)) if agreements else inner


def _substitutable(element: Element) -> set[str]:
    """The variables for which putting in a value first gives the same solutions as comparing afterwards."""
    match element:
        case Atom():
            return set(in_scope(element))
        case Bind(expression, variable):
            return {variable} if isinstance(expression, str) and expression[0] != "?" else set()
        case Inline(variables, rows):
            return {name for place, name in enumerate(variables) if all(row[place] for row in rows)}
        case Union(branches):
            return set.intersection(*map(_substitutable, branches))
        case Group(elements):
            found, seen = set[str](), set[str]()
            for part in elements:
                found |= _substitutable(part) - seen
                seen |= set() if isinstance(part, Filter) else mentioned(part)
            return found
        case Select(where) if not is_sliced(element):
            return _substitutable(where) & set(in_scope(element))
    return set()


def _within_expressions(node: N, given: Set[str]) -> N:
    """Rewrite the groups of each EXISTS in a node. Whatever is bound around them is constant there."""
    changed: Any = replace(node, group=scoped(node.group, given)) if isinstance(node, Exists) else None
    return changed or map_children(node, lambda part: _within_expressions(part, given))


def _other(name: str, taken: Set[str]) -> str:
    while name in taken:
        name = RENAMED + name[1:]
    return name


def _renamed(node: N, names: Set[str], taken: Set[str]) -> N:
    used = mentioned(node)
    avoided, new = {*taken, *used}, dict[Any, str]()
    for name in sorted(used & set(names)):
        new[name] = _other(name, avoided)
        avoided.add(new[name])

    def change(part: Any) -> Any:
        match part:
            case str():
                return new.get(part, part)
            case Atom(subject, predicate, value):
                return Atom(change(subject), new.get(predicate, predicate), change(value))
            case Bind(expression, variable):
                return Bind(change(expression), change(variable))
            case Inline(variables, rows):
                return Inline(tuple(map(change, variables)), rows)
            case Select(values=Inline() as table):
                part = replace(part, values=change(table))
        return map_children(part, change)

    result: N = change(node) if new else node
    return result
