"""The known things that a text mentions. They are looked up by its words, so the world's size costs nothing."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bdi_engine.explain.english import words_of
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.phrasing import LABELS
from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, XSD, Term, iri, is_iri, is_literal, literal, local_name, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG

_TOKEN = re.compile(r"[^\W_](?:[\w.@+/&'-]{0,80}[^\W_])?")
_LONGEST_NAME = 4  # words
_NAMESPACES_FOR_CODES = 200  # in which a word with a digit is looked for
_NAMESPACES_FOR_NAMES = 20  # and one with a capital
_NAMESPACES_FOR_WORDS = 4
_MOST_BEARERS = 3  # text that more things share names none of them
_COMMON_WORDS = """
about after again all also and any are because been before being but can could did does for from had has have her here
him his how into its just may more most much must not now only other our out over please same shall she should some such
than that the their them then there these they this those too very was were what when where which while who why will
with would you your"""
_COMMON = frozenset(_COMMON_WORDS.split())


def folded(text: str) -> str:
    """Return a text without case, and with each accented letter as one character however it was typed."""
    return unicodedata.normalize("NFC", text.casefold())


def stems(text: str) -> set[str]:
    """Return the stems of a text's words, less the common ones, so that "invoices" matches "invoiced"."""
    words = (word for word in re.findall(r"[^\W_]{3,}", folded(text)) if word not in _COMMON)
    return {re.sub(r"(?<=\w{3})(?:ing|ed|ies|es|e|s|y)$", "", word)[:7] for word in words}


def label_of(world: Statements, thing: Term) -> str | None:
    labels = [label for name in LABELS for label in world.objects(thing, name) if is_literal(label)]
    return text_of(min(labels, key=lambda label: (label[-1] != '"', '"@en' not in label, label))) if labels else None


def name_stems(world: Statements, term: Term) -> set[str]:
    return stems(f"{words_of(local_name(term))} {label_of(world, term) or ''}")


def is_reserved(term: Term) -> bool:
    """Return whether a term is one of those with which ontologies, shapes, agents and the record are written."""
    return any(term in namespace for namespace in (RDF, RDFS, OWL, SH, XSD, BDI, ENG))


class Mentions:
    """Looks up known things by the words that name them."""

    def __init__(self, record: Record) -> None:
        self._world = record.world
        seen = {text_of(namespace) for namespace in list(record.journal.namespaces.all_keys())}
        declared = [base for base in record.prefixes().values() if not is_reserved(f"<{base}>")]
        # Those that the agent file names and that beliefs are about come first.
        self._bases = list(dict.fromkeys([*(base for base in declared if base in seen), *sorted(seen), *declared]))

    def within(self, text: str) -> dict[Term, str]:
        """Return the things that a text mentions, each with the words that name it.

        Names with digits come first, then those with capitals, then the longer.
        """
        found: dict[Term, str] = {}
        for name in sorted(dict.fromkeys(_names_in(text)), key=_plainness):
            for thing in self.called(name):
                found.setdefault(thing, name)
        return found

    def called(self, name: str) -> list[Term]:
        """Return the things with this local name or label, or with a value such as an address that few things have."""
        world, found = self._world, dict[Term, None]()
        bases = self._bases[: _namespaces_for(name)]
        for spelling in dict.fromkeys(
            (name, name.lower(), name.title(), name.capitalize() if " " in name else name.upper())
        ):
            values = [literal(spelling), f"{literal(spelling)}@en"]
            with suppress(ValueError):
                values += [iri(f"mailto:{spelling}")] if "@" in spelling else []
                for local in dict.fromkeys(spelling.replace(" ", joiner) for joiner in ("", "_", "-")):
                    found.update(dict.fromkeys(filter(self.is_known, (iri(base + local) for base in bases))))
            for value in values:
                bearers = list(islice(world.match(None, None, value), _MOST_BEARERS + 1))
                if len(bearers) <= _MOST_BEARERS:
                    found.update(dict.fromkeys(sorted(thing for thing, _, _ in bearers if is_iri(thing))))
        return list(found)

    def is_known(self, thing: Term) -> bool:
        return self._world.has_subject(thing) or any(self._world.match(None, None, thing))


def _plainness(name: str) -> tuple[bool, bool, int]:
    return not re.search(r"[\d@]", name), name.islower(), -name.count(" ")


def _namespaces_for(name: str) -> int:
    """Return in how many namespaces to look for a name. Most runs of words are none, and each costs a look-up."""
    words = name.split()
    if len(words) == 1 and re.search(r"\d|_", name):
        return _NAMESPACES_FOR_CODES
    if not any(word.islower() for word in words):
        return _NAMESPACES_FOR_NAMES if len(words) == 1 else _NAMESPACES_FOR_WORDS
    return _NAMESPACES_FOR_WORDS * (len(words) == 1 or (len(words) == 2 and words[1].isdigit()))


def _names_in(text: str) -> Iterator[str]:
    for line in text.split("\n\n"):
        words = [re.sub(r"['\u2019]s$", "", word) for word in _TOKEN.findall(line)]
        for start, first in enumerate(words):
            if first.casefold() in _COMMON and not first.istitle():
                continue
            for end in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
                if len(last := words[end - 1]) + end - start > 2 and last.casefold() not in _COMMON:
                    yield " ".join(words[start:end])
