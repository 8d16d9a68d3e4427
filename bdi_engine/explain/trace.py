"""Answers as plain data: trees of sentences, each with the facts that it tells of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, ClassVar

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable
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
    """Marks where something was left out."""
    return Step("cut", f"({text})")


@dataclass
class Trace:
    formats: ClassVar[tuple[str, ...]] = ("text", "json")

    title: str
    steps: list[Step]
    facts: dict[str, Any] = field(default_factory=dict)

    def walk(self) -> Iterator[Step]:
        """Every step, in the order of reading."""
        return (inner for step in self.steps for inner in step.walk())

    def render(self, format: str = "text") -> str:
        if format not in self.formats:
            raise InputError(
                f"{printable(format)} is not a format of this answer. Choose from: {', '.join(self.formats)}."
            )
        return str(import_module(f"bdi_engine.explain.formats.{format}").render(self))

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        from bdi_engine.explain.picture.showing import in_a_notebook

        return in_a_notebook(self)

    def _repr_mimebundle_(self, **wanted: object) -> dict[str, str]:
        """IPython would take a subclass's generated `__repr__` before an inherited `_repr_pretty_`."""
        return {"text/plain": str(self)}


@dataclass
class Explanation(Trace):
    """The backward trace of a thing, with the part of the record that it was read from."""

    formats = ("text", "json", "turtle", "mermaid", "html")

    triples: list[Triple] = field(default_factory=list, repr=False)
    prefixes: dict[str, str] = field(default_factory=dict, repr=False)
    as_of: str | None = field(default=None, compare=False)  # what "now" means in its sentences
