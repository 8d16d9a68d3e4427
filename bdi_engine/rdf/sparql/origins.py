"""The triple patterns from which a variable can get a literal."""

from typing import NamedTuple

from bdi_engine.rdf.sparql.tree import (
    Atom,
    Group,
    Nested,
    Node,
    Path,
    Select,
    Slot,
    Union,
    in_scope,
    is_variable,
)

DEFAULT_GRAPH: Slot = "default"


class Origin(NamedTuple):
    """A pattern that has the variable as its value. None stands for what cannot be seen from outside."""

    subject: Slot | None
    predicate: Slot | None
    graph: Slot | None


def origins(node: Node, variable: Slot, graph: Slot | None = DEFAULT_GRAPH) -> list[Origin] | None:
    """Return the triple patterns that can bind a variable. None if the query may have computed or listed it."""
    match node:
        case Atom(subject, predicate, value):
            forwards = _last_steps(subject, predicate, graph, backwards=False) if value == variable else []
            return forwards + (_last_steps(value, predicate, graph, backwards=True) if subject == variable else [])
        case Group(parts) | Union(parts):
            atoms = [part for part in parts if isinstance(part, Atom)]
            if certain := [origin for atom in atoms for origin in origins(atom, variable, graph) or ()]:
                return certain
            found = [origins(part, variable, graph) for part in parts]
            return None if None in found else [origin for some in found for origin in some or ()]
        case Nested(keyword, group, name):
            return [] if keyword == "MINUS" else origins(group, variable, name or graph)
        case Select(_, projection) if projection is None or variable in projection:
            shown, inner = {*in_scope(node), graph}, selected_origins(node, variable, graph)
            return inner and [
                Origin(*(None if slot and is_variable(slot) and slot not in shown else slot for slot in origin))
                for origin in inner
            ]
    return None if variable in in_scope(node) else []


def selected_origins(select: Select, variable: Slot, graph: Slot | None = DEFAULT_GRAPH) -> list[Origin] | None:
    """Return a variable's origins in a SELECT, before its projection hides any other variable."""
    where = Group((*select.where.elements, select.values)) if select.values else select.where
    return origins(where, variable, graph)


def _last_steps(start: Slot | None, path: Slot | Path, graph: Slot | None, *, backwards: bool) -> list[Origin]:
    """Return the origins at the far end of a path. Only a step forwards can end on a literal."""
    if isinstance(path, str):
        return [] if backwards else [Origin(start, path, graph)]
    if path.operator == "!":
        return [Origin(start, None, graph)]
    parts = path.parts
    if path.operator == "/":
        parts = parts[::-1] if backwards else parts
        optional = isinstance(parts[-1], Path)  # it may take no step, and leave the end to one before it
        parts = parts if optional else parts[-1:]
    start, backwards = start if path.operator in "^|?" else None, backwards != (path.operator == "^")
    return [origin for part in parts for origin in _last_steps(start, part, graph, backwards=backwards)]
