"""What can be read from the name of a counted node, such as belief-7, or belief-7.1 for a part of that belief."""

from bdi_engine.rdf.terms import Term


def number_of(node: Term) -> float:
    """Return the number at the end of a record node's IRI, which orders the nodes of one kind."""
    return float(node[node.rindex("-") + 1 : -1])


def is_part(belief: Term) -> bool:
    """Return whether an IRI names a part of a belief."""
    return "." in belief[belief.rfind("-") :]


def whole_of(belief: Term) -> Term:
    """Return the belief that a part belongs to, or a whole belief itself."""
    return belief[: belief.rindex(".")] + ">" if is_part(belief) else belief
