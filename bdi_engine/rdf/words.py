"""Splits names and texts into the words by which they are searched."""

import re
from functools import lru_cache
from unicodedata import combining, normalize
from urllib.parse import unquote

from bdi_engine.rdf.terms import XSD, Term, text_of

_STEM = 6  # letters; cutting a word there makes "allergy" and "allergic" alike, in most languages
_LONGEST_TEXT = 20_000  # characters that are searched
_PROSE_WORDS = 4
_RUN = re.compile(r"[^\W_]+(?:[-./_][^\W_]+)*")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Japanese, Chinese and Korean
_PART = re.compile(rf"[{_UNSPACED}]+|\d+|[A-Z]+(?![^\W\dA-Z_{_UNSPACED}])|[A-Z]?[^\W\dA-Z_{_UNSPACED}]+")
_UNSPACED_PROSE = re.compile(f"[{_UNSPACED}]{{8}}")
_ENDING = re.compile(r"(?<=...)(?:i?e[sd]|ings?|(?<!s)s|[ey])$")
_DOUBLED = re.compile(r"(?<=..)(.)\1$")
_LOCAL_NAME = re.compile(r"([^#/:]*)[#/]*>$")
_TOO_COMMON = """
    about after again all also and any are because been before being both but can could did does each else for from had
    has have her his how into its just may more most must nor not off one only other otherwise our out over same shall
    she should some something such than that the their them then there these they this those too under unless until very
    was were what when where whether which while who whose why will with would yet you your anything
"""
_STOP_WORDS = frozenset(_TOO_COMMON.split())


def is_text(term: Term) -> bool:
    """Return whether a term is a string, with or without a language."""
    return term[0] == '"' and term[-1] != ">"


def is_prose(term: Term) -> bool:
    """Return whether a term is a text that somebody wrote, and not a name or a code."""
    return is_text(term) and (term.count(" ") >= _PROSE_WORDS - 1 or bool(_UNSPACED_PROSE.search(term)))


@lru_cache(maxsize=20_000)
def words_in(term: Term) -> frozenset[str]:
    """Return the words of a literal, or of an IRI's local name. A time counts as its day."""
    if term[0] == "<":
        return words_of_text(unquote(name[1]) if (name := _LOCAL_NAME.search(term)) else "")
    if term[0] != '"' or term.endswith(XSD.boolean):
        return frozenset()
    text = text_of(term)
    return words_of_text(text[:10] if term.endswith(XSD.dateTime) else text)


def words_of_text(text: str) -> frozenset[str]:
    """Return a text's stems, and its codes without punctuation: "Lots INV-42" has `lot`, `inv` and `inv42`."""
    if not text.isascii():
        text = normalize("NFC", "".join(c for c in normalize("NFKD", text[:_LONGEST_TEXT]) if not combining(c)))
    return frozenset([word for run in _RUN.findall(text, 0, _LONGEST_TEXT) for word in _words_of_run(run)])


def is_code(word: str) -> bool:
    """Return whether a word has a digit, as a number, a date or a serial number has."""
    return not word.isalpha()


@lru_cache(maxsize=20_000)
def _words_of_run(run: str) -> list[str]:
    parts, words = _PART.findall(run), []
    if any(map(str.isdigit, parts)):
        words.append("".join(parts).casefold())
        if run[0].isdigit():  # the year of a date, or the cents of an amount, say nothing alone
            parts = [part for part in parts if not part.isdigit()]
    for part in parts:
        if part >= "\u0e00" and re.match(f"[{_UNSPACED}]", part):
            words += [part[at : at + 2] for at in range(max(len(part) - 1, 1))]
        elif part.isdigit():
            words.append(part)
        elif len(part := part.casefold()) > 2 and part not in _STOP_WORDS:
            words.append(_DOUBLED.sub(r"\1", _ENDING.sub("", part))[:_STEM])
    return [word for word in words if len(word) > 2 or not word.isdigit()]
