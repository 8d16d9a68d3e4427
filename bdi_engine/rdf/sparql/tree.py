"""The syntax tree of SPARQL 1.1 queries.

A *slot* is a term, a variable (`?name`) or a blank node (`_:label`), which in a pattern is a variable too.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from bdi_engine.rdf.terms import Term

Slot: TypeAlias = str


def is_variable(slot: Slot) -> bool:
    return slot[0] in "?_"


@dataclass(frozen=True)
class Path:
    """A property path. `!` negates a set of predicates, each of which may be inverted."""

    operator: Literal["^", "/", "|", "*", "+", "?", "!"]
    parts: tuple[Path | Term, ...]


@dataclass(frozen=True)
class Call:
    """An operator (`<=`, `NOT IN`), a built-in in capitals, or a function's IRI. A sign has one argument."""

    name: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Aggregate:
    """`COUNT`, `SUM` or another aggregate."""

    name: str
    argument: Expression | None  # None: `*`
    distinct: bool = False
    separator: str | None = None


@dataclass(frozen=True)
class Exists:
    """`EXISTS` or `NOT EXISTS`."""

    group: Group
    negated: bool


Expression: TypeAlias = Slot | Call | Aggregate | Exists


@dataclass(frozen=True)
class Atom:
    """A triple pattern."""

    subject: Slot
    predicate: Slot | Path
    value: Slot


@dataclass(frozen=True)
class Filter:
    """`FILTER`."""

    condition: Expression
    text: str = field(default="", compare=False)  # as the author wrote it


@dataclass(frozen=True)
class Bind:
    """`BIND`, or `(expression AS ?variable)` in SELECT or GROUP BY."""

    expression: Expression
    variable: Slot


@dataclass(frozen=True)
class Inline:
    """`VALUES`."""

    variables: tuple[Slot, ...]
    rows: tuple[tuple[Term | None, ...], ...]


@dataclass(frozen=True)
class Group:
    """`{ }`."""

    elements: tuple[Element, ...]


@dataclass(frozen=True)
class Union:
    """`UNION`."""

    branches: tuple[Group, ...]


@dataclass(frozen=True)
class Nested:
    """A group under a keyword. Only `GRAPH` has a `graph`."""

    keyword: Literal["OPTIONAL", "MINUS", "LATERAL", "GRAPH"]
    group: Group
    graph: Slot | None = None


@dataclass(frozen=True)
class Select:
    """A query's or subquery's pattern with its modifiers. A subquery is the only element of its group."""

    where: Group
    projection: tuple[Slot | Bind, ...] | None = None  # None: `*`
    distinct: bool = False
    group_by: tuple[Expression | Bind, ...] = ()
    having: tuple[Expression, ...] = ()
    order_by: tuple[tuple[Expression, bool], ...] = ()  # with whether it descends
    limit: int | None = None
    offset: int = 0
    values: Inline | None = None


Element: TypeAlias = Atom | Filter | Bind | Inline | Group | Union | Nested | Select


@dataclass(frozen=True)
class Query:
    """A whole query."""

    form: Literal["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"]
    select: Select
    template: tuple[Atom, ...] = ()
    described: tuple[Slot, ...] = ()  # empty: `*`
    dataset: tuple[tuple[Term, bool], ...] = ()  # FROM, with whether it is NAMED
    prefixes: dict[str, str] = field(default_factory=dict, compare=False)
    base: str | None = None  # IRI() resolves against it


Node: TypeAlias = Element | Expression


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Atom(subject, predicate, value):
            return (subject, value) if isinstance(predicate, Path) else (subject, predicate, value)
        case Call(_, parts) | Group(parts) | Union(parts) | Inline(parts):
            return parts
        case Filter(part) | Exists(part):
            return (part,)
        case Aggregate(_, argument):
            return () if argument is None else (argument,)
        case Bind(expression, variable):
            return (expression, variable)
        case Nested(_, group, graph):
            return (group, graph) if graph else (group,)
        case Select():
            ordering = [expression for expression, _ in node.order_by]
            inline = [node.values] if node.values else []
            return (node.where, *(node.projection or ()), *node.group_by, *node.having, *ordering, *inline)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and everything inside it, in the order written."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, str):
            waiting += children(node)[::-1]


def mentioned(node: Node) -> set[Slot]:
    """Every variable that appears anywhere inside."""
    return {part for part in walk(node) if isinstance(part, str) and is_variable(part)}


def has_exists(node: Node) -> bool:
    """Return whether there is an EXISTS or NOT EXISTS anywhere inside."""
    return any(isinstance(part, Exists) for part in walk(node))


def subquery_in(element: Node) -> Select | None:
    """Return the subquery that an element consists of, if it is one."""
    match element:
        case Group((Select() as select,)):
            return select
    return None


def uses_now(node: Node) -> bool:
    """Return whether there is a NOW() anywhere inside."""
    return any(isinstance(part, Call) and part.name == "NOW" for part in walk(node))


def conjuncts(condition: Expression) -> list[Expression]:
    """Return the parts of a condition that `&&` joins."""
    if isinstance(condition, Call) and condition.name == "&&":
        return [part for argument in condition.arguments for part in conjuncts(argument)]
    return [condition]


def substituted(expression: Expression, definitions: Mapping[Slot, Expression]) -> Expression:
    """Return an expression with these variables written out, other than inside an EXISTS or an aggregate."""
    if isinstance(expression, Call):
        return Call(expression.name, tuple(substituted(part, definitions) for part in expression.arguments))
    return definitions.get(expression, expression) if isinstance(expression, str) else expression


def in_scope(node: Node) -> list[Slot]:
    """The variables that an element can bind for those around it, in the order written."""
    match node:
        case Atom() | Inline():
            found = [slot for slot in children(node) if isinstance(slot, str) and is_variable(slot)]
        case Bind(_, variable):
            found = [variable]
        case Group(parts) | Union(parts):
            found = [variable for part in parts for variable in in_scope(part)]
        case Nested(keyword, group, graph) if keyword != "MINUS":
            found = ([graph] if graph and is_variable(graph) else []) + in_scope(group)
        case Select(where, None):
            found = in_scope(where) + (in_scope(node.values) if node.values else [])
        case Select(_, tuple(projection)):
            found = [column if isinstance(column, str) else column.variable for column in projection]
        case _:
            found = []
    return list(dict.fromkeys(found))
