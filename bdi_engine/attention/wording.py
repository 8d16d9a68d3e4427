"""Statements as a model reads them. Text from the data never leaves its quotation marks."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import tzinfo
from urllib.parse import unquote

from bdi_engine.rdf.english import capitalised, listed, sentence, words_of
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.phrasing import LABELS, Phrasing
from bdi_engine.rdf.terms import RDF, Term, Triple, is_blank, is_literal, local_name, text_of

_NUMBER_OR_TIME = re.compile(r"[-+.:\dTZEe]+|true|false")
_IDENTIFIER = re.compile(r"[\w.-]+")
_FEW_WORDS = re.compile(r"[\w-]+( [\w-]+){0,4}")
_CODE = re.compile(r"(?=.*\d)[\w.-]{1,20}")
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


def quote(term: Term, prefixes: Mapping[str, str]) -> str:
    """A term on one line. Text cannot leave its quotation marks, whatever datatype it claims."""
    short = shorten(term, prefixes)
    return short if not is_literal(term) or _NUMBER_OR_TIME.fullmatch(short) else quote_text(text_of(term))


def quote_text(text: str) -> str:
    """Return untrusted text as a quoted string on one line, safe to put in a prompt."""
    # Some servers read `<|...|>` in a message as a change of speaker.
    return printable(json.dumps(text, ensure_ascii=False)).replace("<|", "\\u003c|")


class PromptWording(Phrasing):
    """Says statements in plain sentences, for one prompt. No two things in it have the same name."""

    separator = " "

    def __init__(self, prefixes: Mapping[str, str], zone: tzinfo, label_of: Callable[[Term], Term | None]) -> None:
        super().__init__(zone)
        self.prefixes, self._label_of = prefixes, label_of
        self._names: dict[Term, str] = {}
        self._nouns: dict[Term, str] = {}
        self._taken: set[str] = set()

    def statements(self, statements: Iterable[Triple]) -> str:
        """Return a sentence for each subject: its class first, and its longest value last."""
        said: dict[Term, dict[Term, list[Term]]] = {}
        for subject, predicate, value in statements:
            said.setdefault(subject, {}).setdefault(predicate, []).append(value)
        return self.separator.join(self._sentence(subject, known) for subject, known in said.items())

    def name(self, term: Term) -> str:
        """Name a thing by its label, or else by its local name. A code such as INV-42 follows the first mention."""
        if is_literal(term):
            return self.value(term)
        if term in self._names:
            return self._names[term]
        label, own = self.label(term), self._own_name(term)
        name = quote_text(label) if label else own
        if name in self._taken:
            name += f" ({own if label and f'{name} ({own})' not in self._taken else shorten(term, self.prefixes)})"
        self._names[term] = name
        self._taken.add(name)
        return f"{name} ({own})" if own not in name and not is_blank(term) and _CODE.fullmatch(own) else name

    def noun(self, term: Term) -> str:
        """Name a class or a property. Its label is data too, and is quoted unless it is a few plain words."""
        if term[0] != "<":
            return self.name(term)
        if term not in self._nouns:
            words = super().noun(term)
            self._nouns[term] = words if _FEW_WORDS.fullmatch(words) else quote_text(words)
        return self._nouns[term]

    def label(self, term: Term) -> str | None:
        return (label := self._label_of(term)) and text_of(label)

    def quoted(self, text: str) -> str:
        return quote_text(text)

    def _sentence(self, subject: Term, known: dict[Term, list[Term]]) -> str:
        name, label = self.name(subject), self._label_of(subject)
        told = [predicate for predicate, values in known.items() if predicate not in LABELS or values != [label]]
        told.sort(key=lambda p: (p != RDF.type, max(len(text_of(v)) * is_literal(v) for v in known[p])))
        if not told:  # its name would be given twice
            return sentence(f"{self._own_name(subject)} is called {name}")
        return sentence(f"{name} {listed(self.phrase(predicate, known[predicate]) for predicate in told)}")

    def _own_name(self, term: Term) -> str:
        if is_blank(term):
            return f"thing-{sum(map(is_blank, self._names)) + 1}"
        name = unquote(local_name(term)) or text_of(term)
        if _UUID.fullmatch(name):
            return name[:8]
        if name.isalpha() and _FEW_WORDS.fullmatch(words := words_of(name)):
            return capitalised(words) if name[0].isupper() else words
        return name if _IDENTIFIER.fullmatch(name) else quote_text(name)


class VerbatimWording(PromptWording):
    """Gives statements term for term, one a line, for a model that must copy values from them."""

    separator = "\n    "

    def statements(self, statements: Iterable[Triple]) -> str:
        lines = (f"{self.name(s)} {self.verb(p, value)} {self.name(value)}" for s, p, value in statements)
        return self.separator.join(lines)

    def name(self, term: Term) -> str:
        return quote(term, self.prefixes)

    def verb(self, predicate: Term, value: Term) -> str:
        return "is a" if predicate == RDF.type else self.name(predicate)
