"""Statements with variables, filled in from a solution."""

from collections.abc import Callable, Mapping

from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.sparql.parser import parse_template
from bdi_engine.rdf.sparql.tree import is_variable
from bdi_engine.rdf.terms import Term, Triple, is_iri, is_literal


class Template:
    """The inside of a SPARQL `INSERT { }`."""

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None = None) -> None:
        self.text = text
        self.atoms = parse_template(text, prefixes, base)
        self._slots = [(atom.subject, str(atom.predicate), atom.value) for atom in self.atoms]
        variables = {slot for slots in self._slots for slot in slots if is_variable(slot)}
        self.reads = frozenset(name for name in variables if name[0] == "?")
        self.has_blank_nodes = variables != self.reads

    def fill(self, bindings: Bindings, mint: Callable[[str], Term] = str) -> list[Triple]:
        """Return the statements with their variables filled in. `mint` names each blank node.

        As in SPARQL, a statement with an unbound variable is left out.
        """
        triples = []
        for slots in self._slots:
            s, p, o = [bindings.get(x) if x[0] == "?" else mint(x) if x[0] == "_" else x for x in slots]
            if s and p and o:
                triples.append((s, p, o))
        return triples


def well_formed(triple: Triple) -> bool:
    """Return whether RDF allows a statement: its subject is no literal, and its predicate is an IRI."""
    return not is_literal(triple[0]) and is_iri(triple[1])
