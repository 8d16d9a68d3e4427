from datetime import UTC, datetime

import pytest

from bdi_engine.rdf.files import read_text
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.names import STANDARD_PREFIXES
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.terms import canonical

HEADER = "".join(f"@prefix {name}: <{base}> ." for name, base in {"": "urn:", **STANDARD_PREFIXES}.items())


class World:
    """A graph of canonical statements that remembers how each was given, and counts the statements read."""

    def __init__(self, triples):
        self.given = {(s, p, canonical(o)): (s, p, o) for s, p, o in triples}
        self.reads = 0
        self.evaluation = EvaluationContext(self, datetime(2026, 5, 15, tzinfo=UTC), UTC)
        self._graph = Graph()
        for triple in self.given:
            self._graph.add(triple)

    def objects(self, subject, predicate):
        return [value for _, _, value in self.match(subject, predicate, None)]

    def match(self, subject, predicate, value):
        for triple in self._graph.match(subject, predicate, value):
            self.reads += 1
            yield triple

    def added_violations(self, guardrails, added, removed):
        return guardrails.added_violations(
            self.evaluation, added, [(s, p, canonical(o)) for s, p, o in removed], self.given.get
        )


@pytest.fixture
def turtle():
    return lambda text: read_text(HEADER + text, "test").document().triples


@pytest.fixture
def world_of():
    return World
