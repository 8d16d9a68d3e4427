"""The checked statements of a definition, read by node and property."""

from collections.abc import Callable
from datetime import UTC
from typing import Any, TypeVar, cast

from bdi_engine.rdf.patterns.values import Duration, value_of
from bdi_engine.rdf.terms import RDFS, TRUE, Term, local_name, text_of

T = TypeVar("T")


class Nodes:
    """An index of a stored definition's statements, with readers for each kind of value."""

    def __init__(self, rows: list[list[Any]], dialects: list[Any]) -> None:
        self._values: dict[tuple[Term, Term], dict[Term, Any]] = {}
        self._subjects: dict[tuple[Term, Term], list[Term]] = {}
        for subject, predicate, value, dialect in rows:
            self._values.setdefault((subject, predicate), {})[value] = dialects[dialect]
            self._subjects.setdefault((predicate, value), []).append(subject)

    def having(self, predicate: Term, value: Term) -> list[Term]:
        """Return the nodes that have this value for a property."""
        return self._subjects.get((predicate, value), [])

    def values(self, node: Term, predicate: Term) -> list[Term]:
        return list(self._values.get((node, predicate), ()))

    def named(self, node: Term) -> tuple[Term, str, str, str | None]:
        """Return a node's IRI, local name, label and comment: the fields of `Named`."""
        name = local_name(node)
        return node, name, self.text(node, RDFS.label) or name, self.text(node, RDFS.comment)

    def one(self, node: Term, predicate: Term) -> Term | None:
        """Return a property's value. Of labels in several languages, prefer the one with none, then the English one."""
        values = self._values.get((node, predicate), ())
        return min(values, key=lambda value: (value[-1] != '"', '"@en' not in value, value), default=None)

    def text(self, node: Term, predicate: Term) -> str | None:
        value = self.one(node, predicate)
        return value and text_of(value)

    def flag(self, node: Term, predicate: Term) -> bool:
        return self.one(node, predicate) == TRUE

    def number(self, node: Term, predicate: Term, default: float) -> float:
        return float(self.text(node, predicate) or default)

    def duration(self, node: Term, predicate: Term) -> Duration | None:
        value = self.one(node, predicate)
        return cast(Duration, value_of(value, UTC)) if value else None

    def parsed(self, parse: Callable[..., T], node: Term, predicate: Term) -> T | None:
        return next(iter(self.all_parsed(parse, node, predicate)), None)

    def all_parsed(self, parse: Callable[..., T], node: Term, predicate: Term) -> tuple[T, ...]:
        """Parse each value of a property as SPARQL.

        A value without a dialect is a constant, such as an urgency of 0.9, and is its own expression.
        """
        values = self._values.get((node, predicate), {})
        return tuple(parse(text_of(text), *dialect) if dialect else parse(text, {}) for text, dialect in values.items())
