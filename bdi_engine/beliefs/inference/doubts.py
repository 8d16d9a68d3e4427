"""The rows that a rule could not judge, kept for as long as their bad values stand."""

from bdi_engine.definition.model import Rule
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.patterns.pattern import BadValue, Matches
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, json_literal, json_of
from bdi_engine.record.vocabulary import ENG


class Doubts:
    def __init__(self, index: Graph) -> None:
        self._index = index
        self._rows: dict[Term, dict[Term, Bindings]] = {}  # by rule, then by the entry in the index
        self._having: dict[tuple[Term, str, Term], set[Term]] = {}  # entries, by rule, variable and value
        self._is_read = False

    def replace(self, rule: Rule, seed: Bindings, found: Matches) -> None:
        """Of the rule's doubts that agree with a seed, keep those that solving from it has just found."""
        if not self._is_read:
            self._is_read = True
            for entry in self._index.objects(ENG.rules, ENG.doubt):
                self._file(entry, *json_of(entry)[:2])
        if rows := self._rows.get(rule.iri):
            narrowed = (self._having.get((rule.iri, n, seed[n]), ()) for n in rule.when.matched.intersection(seed))
            for entry in list(min(narrowed, key=len, default=rows)):
                if all(rows[entry].get(name, term) == term for name, term in seed.items()):
                    self._index.remove((ENG.rules, ENG.doubt, entry))
                    for name, term in rows.pop(entry).items():
                        self._having[rule.iri, name, term].remove(entry)
        for row, values in found.doubts:
            entry = json_literal([rule.iri, dict(sorted(row.items())), values])
            self._index.add((ENG.rules, ENG.doubt, entry))
            self._file(entry, rule.iri, row)

    def clear(self) -> None:
        self._index.replace(ENG.rules, ENG.doubt)
        self._rows, self._having = {}, {}

    def _file(self, entry: Term, rule: Term, row: Bindings) -> None:
        self._rows.setdefault(rule, {})[entry] = row
        for name, term in row.items():
            self._having.setdefault((rule, name, term), set()).add(entry)


def bad_values(index: Graph) -> list[tuple[BadValue, Term]]:
    entries = map(json_of, index.objects(ENG.rules, ENG.doubt))
    return sorted({(BadValue(*value), rule) for rule, _, values in entries for value in values}, key=str)
