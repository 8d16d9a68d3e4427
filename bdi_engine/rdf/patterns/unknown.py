"""Statements that are neither true nor false, because a bad value kept a rule from being judged."""

from collections.abc import Iterable, Iterator
from itertools import chain, product

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import Term, Triple

ANY: Term = "<bdi:any>"  # stands in a statement for a part that could not be computed

Cause = tuple[Term | None, Term | None, Term]  # a bad value, last, after its subject and property if they are known


class UnknownStatements:
    """The unknown statements, each with the bad values that it goes back to."""

    def __init__(self) -> None:
        self.causes: dict[Triple, tuple[Cause, ...]] = {}
        # By property, the subjects that may have an ill-formed value, so that finding one takes no scan.
        self.ill_formed: dict[Term, dict[Term, None]] = {}
        self._index: dict[tuple[Term | None, ...], dict[Triple, None]] = {}

    def add(self, statement: Triple, causes: tuple[Cause, ...]) -> None:
        self.causes[statement] = causes
        for key in product(*((term, None) for term in statement)):
            self._index.setdefault(key, {})[statement] = None

    def remove(self, statement: Triple) -> None:
        del self.causes[statement]
        for key in product(*((term, None) for term in statement)):
            del self._index[key][statement]
            if not self._index[key]:
                del self._index[key]

    def concerns(self, predicates: Iterable[Term]) -> bool:
        """Return whether an unknown statement may have one of these properties."""
        return bool(self.causes) and any((None, name, None) in self._index for name in (*predicates, ANY))

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> list[Triple]:
        """Return the unknown statements that may fit a triple pattern, with ANY left in them."""
        keys = product(*((term, ANY) if term else (None,) for term in (subject, predicate, value)))
        return [statement for key in keys for statement in self._index.get(key, ())]


class PossibleStatements(Statements):
    """The true statements and the unknown ones together. ANY matches everything."""

    def __init__(self, world: Statements, unknown: UnknownStatements) -> None:
        self._world, self._unknown = world, unknown

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        asked = [None if term == ANY else term for term in (subject, predicate, value)]
        return chain(self._world.match(*asked), self._unknown.match(*asked))
