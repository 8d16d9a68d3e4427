"""The terms that only an erased source knew, and how to spot them in other terms and in text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bdi_engine.definition.model import Definition
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.sparql.tokens import SparqlError, Tokens
from bdi_engine.rdf.terms import RDF, Term, canonical, is_iri, is_literal, local_name, text_of
from bdi_engine.record.vocabulary import ENG

ERASED = ENG.erased  # stands where a term was
ERASED_TEXT = "[erased]"

_WORD = re.compile(r"[^\W_]+")
_SHORTEST = 4  # letters and digits; shorter text turns up everywhere by chance
_MOST_WORDS = 12  # by which a long text is known
_END = ""


class ErasedTerms:
    """The terms that must not remain in the store: `terms` less those that are `public`."""

    def __init__(self, terms: Iterable[Term], public: set[Term], prefixes: Mapping[str, str]) -> None:
        self._terms = set(terms) - public
        self._public = public
        self._phrases: dict[str, Any] = {}  # a tree of words
        for term in self._terms:
            spellings = {text_of(term), printable(text_of(term))}
            if is_iri(term):
                spellings.add(shorten(term, prefixes))
                if not local_name(term).isalpha():
                    spellings.add(local_name(term))
            for spelling in spellings:
                self._learn(spelling)

    def __contains__(self, term: Term) -> bool:
        """Return whether a term is erased, or was built from the text of one that is."""
        term = canonical(term)
        return term in self._terms or (term not in self._public and self.are_in(text_of(term)))

    def are_in(self, text: str) -> bool:
        """Return whether a text quotes an erased term, whatever its case and punctuation."""
        words = _WORD.findall(text.casefold())
        for start in range(len(words)):
            branch: Any = self._phrases
            for word in words[start : start + _MOST_WORDS]:
                if (branch := branch.get(word)) is None:
                    break
                if _END in branch:
                    return True
        return False

    def _learn(self, text: str) -> None:
        words = _WORD.findall(text.casefold())[:_MOST_WORDS]
        if sum(map(len, words)) >= _SHORTEST:
            branch = self._phrases
            for word in words:
                branch = branch.setdefault(word, {})
            branch[_END] = {}


def terms_written_in(definition: Definition) -> Iterator[Term]:
    """Yield the terms of an agent file, also inside patterns and templates. They are no source's secret."""
    yield RDF.type
    for triple in (*definition.triples, *definition.shapes):
        yield from map(canonical, triple)
        if is_literal(triple[2]) and triple[1] in ENG:
            yield from _constants(Tokens(text_of(triple[2]), definition.prefixes, None))


def _constants(tokens: Tokens) -> Iterator[Term]:
    while (token := tokens.next).kind != "end":
        try:
            yield canonical(tokens.term())
        except SparqlError:
            if tokens.next is token:
                tokens.take()
