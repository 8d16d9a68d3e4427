"""A syntax tree as SPARQL text, with full IRIs."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from bdi_engine.rdf.sparql.rewriting import map_children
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
    Path,
    Query,
    Select,
    Union,
)
from bdi_engine.rdf.terms import literal

OPERATORS = ("||", "&&", "=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "!")


def query_text(query: Query) -> str:
    head = {
        "SELECT": _projection(query.select),
        "ASK": "ASK",
        "CONSTRUCT": f"CONSTRUCT {{ {_joined(query.template)} }}",
        "DESCRIBE": f"DESCRIBE {_joined(query.described) or '*'}",
    }[query.form]
    dataset = "".join(f" FROM {'NAMED ' if named else ''}{graph}" for graph, named in query.dataset)
    base = f"BASE <{query.base}> " if query.base else ""
    return f"{base}{head}{dataset} {_body(_compact(query.select))}"


def _compact(node: Any) -> Any:
    """The node with its parts as the shortest text. Each IRI and bracket adds 2% to Oxigraph's time for a look-up."""
    node = map_children(node, _compact)
    match node:
        case Call(name, arguments) if not _is_infix(node):
            return Call(name, tuple(map(_unbracketed, arguments)))
        case Filter(Call() | Exists() as condition):
            return f"FILTER {sparql(condition)}"
        case Group(elements):
            runs = groupby(elements, lambda element: isinstance(element, Atom) and element.subject)
            return Group(
                tuple(part for subject, run in runs for part in ([_property_list(subject, run)] if subject else run))
            )
    return node


def _is_infix(node: Node) -> bool:
    return isinstance(node, Call) and node.name in (*OPERATORS, "IN", "NOT IN")


def _unbracketed(node: Node) -> str:
    return sparql(node)[1:-1] if _is_infix(node) else sparql(node)


def _property_list(subject: object, atoms: Iterable[Any]) -> Any:
    return f"{subject} {' ; '.join(f'{sparql(atom.predicate)} {atom.value}' for atom in atoms)} ."


def sparql(node: Node | Path) -> str:
    """Return a node as SPARQL text."""
    match node:
        case str():
            return node
        case Atom(subject, predicate, value):
            return f"{subject} {sparql(predicate)} {value} ."
        case Path():
            return _path(node)
        case Call():
            return _call(node)
        case Aggregate(name, argument, distinct, separator):
            tail = "" if separator is None else f"; SEPARATOR={literal(separator)}"
            return f"{name}({'DISTINCT ' if distinct else ''}{'*' if argument is None else sparql(argument)}{tail})"
        case Exists(group, negated):
            return f"{'NOT ' if negated else ''}EXISTS {sparql(group)}"
        case Filter(condition):
            return f"FILTER({sparql(condition)})"
        case Bind():
            return f"BIND{_column(node)}"
        case Inline(variables, rows):
            cells = " ".join(f"({' '.join(cell or 'UNDEF' for cell in row)})" for row in rows)
            return f"VALUES ({_joined(variables)}) {{ {cells} }}"
        case Group(elements):
            return f"{{ {_joined(elements)} }}"
        case Union(branches):
            return _joined(branches, " UNION ")
        case Nested(keyword, group, graph):
            return f"{keyword} {graph or ''} {sparql(group)}"
        case Select():
            return f"{_projection(node)} {_body(node)}"


def _joined(nodes: Iterable[Node | Path], separator: str = " ") -> str:
    return separator.join(map(sparql, nodes))


def _path(path: Path) -> str:
    if path.operator == "!":
        excluded = (part if isinstance(part, str) else f"^{sparql(part.parts[0])}" for part in path.parts)
        return f"(!({'|'.join(excluded)}))"
    inner = _joined(path.parts, path.operator)
    return (
        f"({inner})"
        if path.operator in "/|"
        else f"(^{inner})"
        if path.operator == "^"
        else f"({inner}{path.operator})"
    )


def _call(call: Call) -> str:
    name, arguments = call.name, call.arguments
    if name in ("IN", "NOT IN"):
        return f"({sparql(arguments[0])} {name} ({_joined(arguments[1:], ', ')}))"
    if name not in OPERATORS:
        return f"{name}({_joined(arguments, ', ')})"
    return f"({name}({sparql(arguments[0])}))" if len(arguments) == 1 else f"({_joined(arguments, f' {name} ')})"


def _column(column: Node) -> str:
    if isinstance(column, Bind):
        return f"({sparql(column.expression)} AS {column.variable})"
    return column if isinstance(column, str) and column[0] == "?" else f"({sparql(column)})"


def _projection(select: Select) -> str:
    columns = "*" if select.projection is None else " ".join(map(_column, select.projection))
    return f"SELECT {'DISTINCT ' if select.distinct else ''}{columns}"


def _body(select: Select) -> str:
    parts = ["WHERE", sparql(select.where)]
    if select.group_by:
        parts += ["GROUP BY", *map(_column, select.group_by)]
    if select.having:
        parts += ["HAVING", *(f"({sparql(condition)})" for condition in select.having)]
    if select.order_by:
        parts += ["ORDER BY", *(f"{'DESC' if down else 'ASC'}({sparql(key)})" for key, down in select.order_by)]
    if select.limit is not None:
        parts.append(f"LIMIT {select.limit}")
    if select.offset:
        parts.append(f"OFFSET {select.offset}")
    if select.values:
        parts.append(sparql(select.values))
    return " ".join(parts)
