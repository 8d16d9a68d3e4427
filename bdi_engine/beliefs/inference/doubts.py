"""The rows that a rule could not judge, kept for as long as their bad values stand."""

from collections.abc import Iterable

from bdi_engine.definition.model import Rule
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, json_literal, json_of
from bdi_engine.record.vocabulary import ENG


class Doubts:
    def __init__(self, index: Graph) -> None:
        self._index = index
        self._rows: dict[Term, dict[Term, Bindings]] = {}  # by rule, then by the entry in the index
        self._having: dict[tuple[Term, str, Term], set[Term]] = {}  # entries, by rule, variable and value
        for entry in index.objects(ENG.rules, ENG.doubt):
            rule, row, _ = json_of(entry)
            self._file(entry, rule, row)

    def replace(self, rule: Rule, seed: Bindings, found: Iterable[tuple[Bindings, list[BadValue]]]) -> None:
        """Make these the rule's only doubts that agree with a seed."""
        if rows := self._rows.get(rule.iri):
            narrowed = (self._having.get((rule.iri, n, seed[n]), ()) for n in rule.when.matched.intersection(seed))
            for entry in list(min(narrowed, key=len, default=rows)):
                if all(rows[entry].get(name, term) == term for name, term in seed.items()):
                    self._index.remove((ENG.rules, ENG.doubt, entry))
                    for name, term in rows.pop(entry).items():
                        self._having[rule.iri, name, term].remove(entry)
        for row, values in found:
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
    entries = map(json_of, sorted(index.objects(ENG.rules, ENG.doubt)))
    return list(dict.fromkeys((BadValue(*value), rule) for rule, _, values in entries for value in values))
