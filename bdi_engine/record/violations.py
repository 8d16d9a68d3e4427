"""A broken SHACL constraint, in plain words."""

from collections.abc import Sequence
from typing import NamedTuple

from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import SH, Term, local_name
from bdi_engine.record.vocabulary import BUILT_IN_PREFIXES


class Violation(NamedTuple):
    """A node that breaks one constraint of a shape."""

    node: Term
    shape: Term
    constraint: Term  # its parameter, such as sh:minCount
    value: Term | None = None


def name_of(term: Term) -> str:
    """Return a term's short name for a message, cut to 120 characters."""
    text = shorten(term, BUILT_IN_PREFIXES)
    return text if len(text) <= 120 else text[:119] + "…"


def wording(constraint: Term, path: str, expected: Sequence[Term], value: Term | None) -> str:
    """Word a violation, to follow the node's name. `expected` is the constraint's value, or its list's members."""
    wanted = " or ".join(map(name_of, expected))
    if constraint == SH.minCount:
        return f"has no {path}" if wanted == "1" else f"has fewer than {wanted} values of {path}"
    if constraint == SH.maxCount:
        return f"has more than {'one value' if wanted == '1' else f'{wanted} values'} of {path}"
    if constraint == SH.hasValue:
        return f"lacks {path} {wanted}"
    if constraint == SH.nodeKind:
        wanted = local_name(expected[0]).replace("Or", " or ").replace("BlankNode", "blank node")
    fault = {
        SH["class"]: f"is no {wanted}",
        SH["or"]: f"is no {wanted}",
        SH.datatype: f"is no valid {wanted}",
        SH.nodeKind: f"is no {wanted}",
        SH["in"]: f"is not {wanted}",
        SH.lessThanOrEquals: f"is later than its {wanted}",
    }.get(constraint, f"breaks {name_of(constraint)}")
    return f"has {path} {name_of(value)}, which {fault}" if value and path else fault
