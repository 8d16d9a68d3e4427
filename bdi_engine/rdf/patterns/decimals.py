"""The decimal places of calculated amounts: 1000.00 less 250.00 is 750.00.

Patterns calculate with one form of each number, so the places are worked out afterwards, from the forms that the
operands were given in. Zeros are only ever added: nothing is rounded.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bdi_engine.rdf.patterns.own_functions import is_own_function
from bdi_engine.rdf.sparql.tree import Aggregate, Atom, Bind, Call, Expression, Node, Path
from bdi_engine.rdf.terms import XSD, Term, text_of

_DECIMAL = f'"^^{XSD.decimal}'
_KEEP_PLACES = ("+", "-", "*", "/", "ABS", "COALESCE", XSD.decimal)
_PLAIN = re.compile(r"([+-]?\d*)(?:\.(\d*))?")


def is_decimal(term: Term) -> bool:
    return term.endswith(_DECIMAL)


def places_in(term: Term) -> int:
    """Return how many digits follow a decimal's point. Any other term has none."""
    found = _PLAIN.fullmatch(text_of(term)) if is_decimal(term) else None
    return len(found[2] or "") if found else 0


def padded(term: Term, places: int) -> Term:
    """Return a decimal with at least so many places, and any other term as it is."""
    if places and is_decimal(term) and (found := _PLAIN.fullmatch(text_of(term))):
        return f'"{found[1]}.{found[2] or "":0<{places}}{_DECIMAL}'
    return term


def places_of(expression: Expression, known: Mapping[str, int]) -> int:
    """Return the places of an expression's value: the most that an operand has. `known` has those of variables."""
    match expression:
        case str():
            return known.get(expression) or places_in(expression)
        case Aggregate(name, argument) if argument and name not in ("COUNT", "GROUP_CONCAT"):
            return places_of(argument, known)
        case Call("/", (Call("ROUND" | "CEIL" | "FLOOR"), str(unit))) if re.fullmatch(r"10+(\.0*)?", text_of(unit)):
            return len(text_of(unit).partition(".")[0]) - 1  # ROUND(?x * 100) / 100 is in cents
        case Call("*" | "/", parts):  # a factor such as 0.025 says nothing of the amount's places
            return max((places_of(part, known) for part in parts if not str(part).startswith('"')), default=0)
        case Call(name, parts) if name in (*_KEEP_PLACES, "IF") or is_own_function(name):
            return max((places_of(part, known) for part in parts[name == "IF" :]), default=0)
    return 0


def calculated_places(
    nodes: Sequence[Node], forms: Mapping[str, Term], statements: Iterable[Sequence[Any]]
) -> dict[str, int]:
    """Return the places of each variable that a pattern calculates. `nodes` are its parts, in the order written.

    `forms` has a solution's values, and `statements` what it matched, both as they were given. The statements stand in
    for the variables that stay inside a subquery.
    """
    atoms, binds = (
        [node for node in nodes if isinstance(node, Atom)],
        [node for node in nodes if isinstance(node, Bind)],
    )
    known = {name: places_in(term) for name, term in forms.items()}
    if hidden := [atom for atom in atoms if atom.value[0] == "?" and atom.value not in forms]:
        most: dict[object, int] = {}
        for _, predicate, value, *_ in statements:
            most[predicate] = max(most.get(predicate, 0), places_in(value))
        known |= {atom.value: most[link] for atom in hidden if (link := _last_link(atom.predicate)) in most}
    for bind in binds:
        known[bind.variable] = places_of(bind.expression, known)
    return {bind.variable: known[bind.variable] for bind in binds if known[bind.variable]}


def calculated_forms(values: Mapping[str, Term], places: Mapping[str, int]) -> dict[Term, Term]:
    """Map each of these variables' values to its form with those places, where the two differ."""
    pairs = ((values[name], padded(values[name], count)) for name, count in places.items() if name in values)
    return {value: form for value, form in pairs if form != value}


def _last_link(path: Path | Term) -> Term:
    return path if isinstance(path, str) else _last_link(path.parts[-1])
