"""The nodes of an agent's files before they are checked, with the file in which each statement was made.

This module knows nothing of the agent language, so the topics that make up the language can check these nodes.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urljoin

from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term, Triple, is_blank

_BASE = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(?:@base|BASE)\s*<([!#-;=?-~]*)>", re.MULTILINE | re.IGNORECASE)


@dataclass(eq=False)
class Source:
    """One RDF file of a definition."""

    path: Path
    name: str  # as errors give it
    prefixes: dict[str, str]  # its own, then the built-in ones
    triples: list[Triple]  # blank nodes are distinct from those of other files
    defines: bool  # it uses the agent language, so it is a part of the definition and not an ontology
    is_shapes: bool = False  # named by eng:shapes

    @cached_property
    def base(self) -> str:
        """The IRI against which its patterns' relative IRIs are resolved. The parser does not report a file's @base."""
        declared = _BASE.findall(self.path.read_bytes())
        return urljoin(self.path.as_uri(), declared[-1].decode()) if declared else self.path.as_uri()

    def show(self, term: Term) -> str:
        """Return a term as this file would write it, for a message."""
        return "[ ]" if is_blank(term) else shorten(term, self.prefixes)

    def place(self, node: Term) -> str:
        """Return how a fault names a node of this file: "agent.ttl: ex:Pay"."""
        return f"{self.name}: {self.show(node)}"


@dataclass(eq=False)
class Node:
    """A subject of the files, with everything that they say of it."""

    term: Term
    source: Source
    said: dict[Term, dict[Term, Source]] = field(default_factory=dict)  # by property: each value, and who gave it
    kind: Term | None = None
    iri: Term = ""  # the term itself, or the IRI that a blank task or rule is given
    shown: str = ""
    tasks: list["Node"] = field(default_factory=list)

    def values(self, predicate: Term) -> list[Term]:
        return sorted(self.said.get(predicate, ()))

    def place(self, source: Source | None = None) -> str:
        """Return how a fault names this node: "agent.ttl: ex:Pay"."""
        return f"{(source or self.source).name}: {self.shown or self.source.show(self.term)}"


class SourceNodes:
    """The nodes of all the files. `Outline` fills them in."""

    def __init__(self) -> None:
        self._described: dict[Term, Node] = {}  # every subject, whether or not it is of the agent language
        self.nodes: dict[Term, Node] = {}  # those that have a kind

    def of_kind(self, kind: Term) -> list[Node]:
        return sorted((node for node in self._described.values() if node.kind == kind), key=lambda node: node.term)
