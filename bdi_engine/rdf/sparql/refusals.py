"""Refuses queries that would crash or stall Oxigraph, and explains those that Oxigraph itself refuses.

Its own messages point into rewritten text that the user never saw.
"""

import re
from collections.abc import Iterable

import pyoxigraph as ox

from bdi_engine.rdf.names import printable
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Atom,
    Bind,
    Call,
    Filter,
    Group,
    Inline,
    Nested,
    Node,
    Path,
    Select,
    children,
    in_scope,
    walk,
)

MAX_PARTS = 2_000
MAX_REREAD = 10_000_000  # characters, which Oxigraph gets through in under a second

# Oxigraph's parser tries one form of these, and reads the arguments again for the other.
_READ_TWICE = ("REPLACE", "REGEX", "SUBSTR", "GROUP_CONCAT", "!")
_PART = 20  # characters that take as long as one part does


def refuse_if_too_large(nodes: Iterable[Node]) -> None:
    """Raise SparqlError for a query with so many parts that it could overflow Oxigraph's stack."""
    if sum(_parts(node) for node in nodes if not isinstance(node, str)) > MAX_PARTS:
        raise SparqlError(f"it has more than the limit of {MAX_PARTS:,} patterns and operators. List values in VALUES")


def refuse_if_too_slow_to_read(select: Select) -> None:
    """Raise SparqlError for nested calls that Oxigraph would take exponential time to parse.

    It cannot be interrupted meanwhile.
    """
    if _reread(select, 1) > MAX_REREAD:
        raise SparqlError(
            "it nests REPLACE, REGEX, SUBSTR, GROUP_CONCAT, ! or IN beyond the limit, which is about 16 deep for "
            "short arguments. Give the inner results names with BIND"
        )


def _reread(node: Node, times: int) -> int:
    """The characters that are read again, in a node that is read so many times."""
    if isinstance(node, str | Atom | Inline):
        return (times - 1) * (_PART + len(sparql(node))) if times > 1 else 0
    parts = children(node)
    name = node.name if isinstance(node, Call | Aggregate) else None
    repeats = [2 if name in _READ_TWICE else 1] * len(parts)
    if name in ("IN", "NOT IN"):
        repeats[0] = max(1, len(parts) - 1)  # it is copied for each member
    return (times - 1) * _PART + sum(_reread(part, times * n) for part, n in zip(parts, repeats, strict=True))


def _parts(node: Node | Path) -> int:
    match node:
        case Atom(_, Path() as path):
            return _parts(path)
        case Path(_, parts):
            return sum(max(1, _parts(part)) for part in parts)
        case Call("||" | "&&", arguments):
            return sum(isinstance(argument, str) for argument in arguments)
    return not isinstance(node, str)


def reason_for_refusal(select: Select, error: Exception) -> str:
    """Say why Oxigraph raised `error`, in terms of `select`, the query as the user wrote it."""
    for node in walk(select):
        if fault := _fault(node):
            return printable(fault)
    if isinstance(error, SyntaxError):
        return "it is not valid SPARQL 1.1"
    return printable(re.sub(r"^error at \d+:\d+: ", "", str(error))[:300])


def _fault(node: Node) -> str | None:
    match node:
        case Call(name) if name.startswith("<urn:bdi-engine:"):
            return None  # Oxigraph never sees the engine's own functions
        case Call(name, arguments) if name[0].isalpha() or len(name) > 2:
            if name == "BOUND" and not (arguments and isinstance(arguments[0], str) and arguments[0][0] == "?"):
                return "BOUND takes one variable"
            if not _accepted(Call(name, ("?x",) * len(arguments))):
                return f"there is no function {name} of {len(arguments)} argument{'s' * (len(arguments) != 1)}"
        case Group(elements):
            for position, element in enumerate(elements):
                if isinstance(element, Filter | Bind) and _aggregates(element):
                    return "an aggregate belongs in SELECT, HAVING or ORDER BY, not in FILTER or BIND"
                assigns = isinstance(element, Bind) or (isinstance(element, Nested) and element.keyword == "LATERAL")
                before = in_scope(Group(elements[:position])) if assigns else []
                for part in walk(element) if assigns else ():
                    if isinstance(part, Bind) and part.variable in before:
                        return f"BIND sets {part.variable}, which is already in use. Choose a new name"
        case Select():
            return _projection_fault(node)
    return None


def _projection_fault(select: Select) -> str | None:
    keys = [key for key, _ in select.order_by]
    grouped = select.group_by or any(map(_aggregates, (*(select.projection or ()), *select.having, *keys)))
    if select.projection is None:
        return "a query that groups or aggregates must SELECT its columns by name" if grouped else None
    names = in_scope(select)
    if len(names) < len(select.projection):
        return "SELECT names a variable twice"
    groups = [key.variable if isinstance(key, Bind) else key for key in select.group_by]
    for column in select.projection:
        if isinstance(column, Bind) and column.variable in (groups if grouped else in_scope(select.where)):
            return f"SELECT sets {column.variable}, which is already in use. Choose a new name"
        loose = [variable for variable in _outside_aggregates(column) if variable not in groups]
        if grouped and loose:
            return f"{loose[0]} is selected, but is neither in GROUP BY nor inside an aggregate"
    return None


def _outside_aggregates(node: Node) -> list[str]:
    if isinstance(node, Bind):
        return _outside_aggregates(node.expression)
    if isinstance(node, Call):
        return [variable for argument in node.arguments for variable in _outside_aggregates(argument)]
    return [node] if isinstance(node, str) and node[0] == "?" else []


def _aggregates(node: Node) -> bool:
    match node:
        case Filter(inner) | Bind(inner):
            return _aggregates(inner)
        case Call(_, arguments):
            return any(map(_aggregates, arguments))
    return isinstance(node, Aggregate)


def _accepted(call: Call) -> bool:
    try:
        ox.Store().query(f"SELECT ({sparql(call)} AS ?y) {{}}")
    except (SyntaxError, RuntimeError):
        return False
    return True
