"""Answers as plain data: trees of sentences, each with the facts that it tells of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bdi_engine.rdf.terms import Term, Triple


@dataclass
class Step:
    """A sentence, and the steps that bear it out. RDF terms in `node` and `facts` are in N-Triples syntax."""

    kind: str
    text: str
    steps: list[Step] = field(default_factory=list)
    node: Term | None = None  # what it tells of
    facts: dict[str, Any] = field(default_factory=dict)

    def walk(self) -> Iterator[Step]:
        yield self
        for step in self.steps:
            yield from step.walk()


def cut(text: str) -> Step:
    """Return a step that marks where something was left out."""
    return Step("cut", f"({text})")


@dataclass
class StepTree:
    """A title and the steps under it."""

    title: str
    steps: list[Step]
    facts: dict[str, Any] = field(default_factory=dict)

    def walk(self) -> Iterator[Step]:
        """Every step, in the order of reading."""
        return (inner for step in self.steps for inner in step.walk())


@dataclass
class RecordedStepTree(StepTree):
    """A tree with the part of the record that it was read from."""

    triples: list[Triple] = field(default_factory=list, repr=False)
    prefixes: dict[str, str] = field(default_factory=dict, repr=False)
    as_of: str | None = field(default=None, compare=False)  # what "now" means in its sentences
