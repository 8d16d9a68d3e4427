"""Turtle for a person to read and edit: with lists, nested blank nodes, and patterns on their own lines."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from bdi_engine.rdf.sparql.parser import MAX_NESTING
from bdi_engine.rdf.terms import RDF, Term, Triple, is_blank, is_literal
from bdi_engine.record.vocabulary import BUILT_IN_PREFIXES
from bdi_engine.semas.spelling import spelt

_INDENT = "    "
_ESCAPE = re.compile(r'\\(n)|\\(")(?!\\?")|\\.')  # a long string needs none for a line end or a lone quote


def turtle_text(triples: Iterable[Triple], prefixes: Mapping[str, str], folder: Path | None) -> str:
    """Return statements as Turtle. With a `folder`, file IRIs are written relative to it."""
    body = _Writer(triples, prefixes, folder).text()
    declared = (
        f"@prefix {name}: <{base}> .\n"
        for name, base in prefixes.items()
        if BUILT_IN_PREFIXES.get(name) != base or f"{name}:" in body
    )
    return f"{''.join(declared)}\n{body}"


class _Writer:
    """Writes each subject once, with lists and singly used blank nodes in place."""

    def __init__(self, triples: Iterable[Triple], prefixes: Mapping[str, str], folder: Path | None) -> None:
        self._prefixes, self._folder = prefixes, folder
        self._waiting: dict[Term, dict[Term, list[Term]]] = {}
        self._uses: Counter[Term] = Counter()
        self._labels: dict[Term, str] = {}
        for subject, predicate, value in dict.fromkeys(triples):
            self._waiting.setdefault(subject, {}).setdefault(predicate, []).append(value)
            self._uses[value] += 1

    def text(self) -> str:
        blocks = []
        # A blank node with one use comes last, by when it has been written in its place unless it is in a cycle.
        for subject in sorted(self._waiting, key=lambda term: is_blank(term) and self._uses[term] == 1):
            if said := self._waiting.pop(subject, None):
                name = "[]" if is_blank(subject) and not self._uses[subject] else self._name(subject)
                blocks.append(f"{name} {self._properties(said, 1)} .\n")
        return "".join(block + "\n" * (block.count("\n") > 1) for block in blocks).rstrip("\n") + "\n"

    def _properties(self, said: dict[Term, list[Term]], depth: int) -> str:
        return f" ;\n{_INDENT * depth}".join(
            f"{'a' if predicate == RDF.type else self._name(predicate)} "
            + " , ".join(self._value(value, depth) for value in values)
            for predicate, values in said.items()
        )

    def _value(self, term: Term, depth: int) -> str:
        if is_literal(term):
            lines = _ESCAPE.sub(lambda found: "\n" if found[1] else found[2] or found[0], term)
            return f'""{lines}""' if lines != term and term[-1] == '"' else spelt(term, self._prefixes)
        if not self._fits_inside(term) or depth > MAX_NESTING // 2:
            return self._name(term)
        if cells := self._cells(term):
            items = [self._waiting.pop(cell)[RDF.first][0] for cell in cells]
            gap = f"\n{_INDENT * (depth + 1)}" if any(map(is_blank, items)) else " "
            return f"({gap}{gap.join(self._value(item, depth + 1) for item in items)} )"
        return f"[ {self._properties(self._waiting.pop(term), depth + 1)} ]"

    def _fits_inside(self, term: Term) -> bool:
        return is_blank(term) and self._uses[term] == 1 and term in self._waiting and term not in self._labels

    def _cells(self, cell: Term) -> list[Term]:
        """Return the cells of a well-formed list that can be written in place, or none."""
        cells = []
        while cell != RDF.nil:
            said = self._waiting[cell] if self._fits_inside(cell) else {}
            if {predicate: len(values) for predicate, values in said.items()} != {RDF.first: 1, RDF.rest: 1}:
                return []
            cells.append(cell)
            cell = said[RDF.rest][0]
        return cells

    def _name(self, term: Term) -> str:
        if is_blank(term):
            return self._labels.setdefault(term, f"_:b{len(self._labels) + 1}")
        if self._folder and term.startswith("<file:///"):
            path = posixpath.relpath(term[8:-1], self._folder.as_uri()[7:])
            return f"<{'./' * (':' in path)}{path}>"
        return spelt(term, self._prefixes)
