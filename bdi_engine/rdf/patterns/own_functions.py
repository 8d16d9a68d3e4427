"""How patterns call an agent's own Python functions, and how they are told that one gave no answer."""

from collections.abc import Callable, Iterator
from datetime import tzinfo
from typing import TypeAlias

from bdi_engine.rdf.sparql.tree import Call, Node, walk
from bdi_engine.rdf.terms import Term, literal

# Takes a function's name and arguments. Returns its result, None for no value, or a term that `is_failure`.
Functions: TypeAlias = Callable[[str, tuple[Term, ...], tzinfo], Term | None]

# The datatypes of a sentence that stands in the place of a result.
FAILED: Term = "<bdi:failed>"
NOT_CALLED: Term = "<bdi:notCalled>"

_NOT_OWN = ("<http://www.w3.org/", "<http://www.opengis.net/", "<urn:bdi-engine:", "<bdi:")


def is_own_function(name: str) -> bool:
    """Whether a call's name is an IRI outside the namespaces of the standards and of the engine."""
    return name[0] == "<" and name[-1] == ">" and not name.startswith(_NOT_OWN)


def own_calls(tree: Node) -> Iterator[Call]:
    return (node for node in walk(tree) if isinstance(node, Call) and is_own_function(node.name))


def is_failure(term: Term) -> bool:
    return term[0] == '"' and term.endswith((FAILED, NOT_CALLED))


def not_called(name: str, *_: object) -> Term:
    """The `Functions` of an evaluation that has none."""
    return literal(f"The function {name} has not been called with these values yet", NOT_CALLED)
