"""Queries with gaps for their constants, so that one parse serves all that differ only in the things and values named.

A gap is a term that no data has. Its *filling* is an IRI, or the quoted part of a literal, so that a datatype stays
with the stencil.
"""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from typing import Any, TypeAlias

from bdi_engine.rdf.sparql.parser import Parser
from bdi_engine.rdf.sparql.rewriting import map_children
from bdi_engine.rdf.sparql.times import is_fixed_time, value_of_fixed_time
from bdi_engine.rdf.sparql.tree import Query
from bdi_engine.rdf.terms import Term, literal

LONGEST = 2000  # characters
MOST_KEPT = 256

_IRI = re.compile(r'<[a-z][a-z0-9+.-]*+:[^<>"{}|^`\\\x00-\x20]{0,200}+>')
# Whatever stands between these delimiters and matches is one token, unless a comment or a longer string surrounds it.
_CONSTANT = re.compile(
    r"(?<=[\s(,{=>]) ("
    + _IRI.pattern
    + r"""
    | (?:[A-Za-z][\w-]*+)?:\w[\w.-]{0,200}+(?<!\.)
    | "[^"\\\r\n]{0,200}+"
    | \d{1,40}+(?:\.\d{1,40}+)?+ )
    (?=[\s),;}^@]|\.[\s}])""",
    re.ASCII | re.VERBOSE,
)
_OPEN_BRACKET = re.compile(r"<[^<>\s]*+\Z")
_MARK = f"gap-{secrets.token_hex(8)}"
_GAP = re.compile(rf'<urn:{_MARK}:(\d+)>|"{_MARK}:(\d+)"')

_Reader: TypeAlias = Callable[[str], str | None]  # from a token to a filling, if it is of the gap's kind


def has_gap(text: str) -> bool:
    return _MARK in text


@lru_cache(maxsize=1024)
def fillable(text: str) -> Callable[..., str]:
    """A function from a stencil's fillings to this text without its gaps."""
    return _GAP.sub(lambda gap: f"{{{gap[1] or gap[2]}}}", text.replace("{", "{{").replace("}", "}}")).format


class Stencil:
    """Raises SparqlError. `parts` are the text, split so that every second is a constant."""

    def __init__(self, parts: Sequence[str], prefixes: Mapping[str, str], now: datetime, zone: tzinfo) -> None:
        parser = _GapParser(parts, prefixes)
        query = parser.whole(Parser.query)
        self._readers, self._zone = parser.readers, zone
        self.fixed = tuple(place for place in range(len(parts)) if place not in self._readers)
        self._times: list[tuple[Any, str]] = []  # sums that the clock or a gap changes, each with its datatype
        fillings = [read(parts[place]) or "" for place, read in self._readers.items()]

        def with_gaps(node: Any) -> Any:
            if not is_fixed_time(node):
                return map_children(node, with_gaps)
            datatype = _suffix(self._time(node, fillings, now) or '""')
            self._times.append((node, datatype))
            return f'"{_MARK}:{len(fillings) + len(self._times) - 1}"{datatype}'

        self.query: Query = replace(query, select=with_gaps(query.select))

    def fillings(self, parts: Sequence[str], now: datetime) -> list[str] | None:
        """None unless each constant is of its gap's kind."""
        found: list[Any] = [read(parts[place]) for place, read in self._readers.items()]
        if None in found:
            return None
        for node, datatype in self._times:
            if not (term := self._time(node, found, now)) or _suffix(term) != datatype:
                return None
            found.append(term.removesuffix(datatype))
        return found

    def _time(self, node: Any, fillings: Sequence[str], now: datetime) -> Term | None:
        return value_of_fixed_time(node, lambda term: fillable(term)(*fillings), now, self._zone)


class Stencils:
    """The latest, for one set of prefixes."""

    def __init__(self, prefixes: Mapping[str, str], zone: tzinfo) -> None:
        self.prefixes, self.zone = prefixes, zone
        self._keys: dict[tuple[str, ...], Callable[[list[str]], object]] = {}  # by the text between the constants
        self._stencils: dict[object, Stencil] = {}  # by all the text that is no gap

    def fit(self, text: str, now: datetime) -> tuple[Stencil, list[str]] | None:
        """The stencil of a query, and its fillings. Raises SparqlError."""
        if len(text) > LONGEST:
            return None
        parts = _CONSTANT.split(text)
        key = self._keys.get(outline := tuple(parts[::2]))
        stencil = key and self._stencils.get((key, key(parts)))
        if stencil is None or (fillings := stencil.fillings(parts, now)) is None:
            stencil = Stencil(parts, self.prefixes, now, self.zone)
            if (fillings := stencil.fillings(parts, now)) is None:
                return None
            if len(self._stencils) >= MOST_KEPT:
                self._keys, self._stencils = {}, {}
            key = self._keys[outline] = _getter(stencil.fixed)
            self._stencils[key, key(parts)] = stencil
        return stencil, fillings


@lru_cache(maxsize=MOST_KEPT)
def _getter(places: tuple[int, ...]) -> Callable[[list[str]], object]:
    return itemgetter(*places)


class _GapParser(Parser):
    def __init__(self, parts: Sequence[str], prefixes: Mapping[str, str]) -> None:
        super().__init__("".join(parts), prefixes, None)
        self.readers: dict[int, _Reader] = {}  # by the place among the parts, in the order of the gaps
        self._places, start = {}, 0
        for place, part in enumerate(parts):
            if place % 2:
                self._places[start, part] = place
            start += len(part)

    @cached_property
    def _sound_prefixes(self) -> dict[str, str]:
        """A loaded file's prefix can be any text, and a filling goes into the query unparsed."""
        return {name: base for name, base in self.prefixes.items() if _IRI.fullmatch(f"<{base}>")}

    def value(self) -> Term:
        token = self.next
        term = self.term()
        place = self._places.get((token.start, token.text))
        # An IRI may be a function. And in `?a<f(<x:y>)&&?b>1`, a prefixed name would make `<f(…)&&?b>` one token.
        if place is None or (term[0] == "<" and (self.at("(") or _OPEN_BRACKET.search(self.text, 0, token.start))):
            return term
        number = len(self.readers)
        if term[0] == "<":
            self.readers[place] = partial(_iri, self._sound_prefixes)
            return f"<urn:{_MARK}:{number}>"
        self.readers[place] = _string if token.kind == "string" else _decimal if "." in token.text else _integer
        return f'"{_MARK}:{number}"{_suffix(term)}'


def _suffix(term: Term) -> str:
    """A literal's datatype or language, with its sign."""
    return term[term.rindex('"') + 1 :]


def _iri(prefixes: Mapping[str, str], token: str) -> str | None:
    if token[0] == "<":
        return token
    prefix, colon, local = token.partition(":")
    return f"<{prefixes[prefix]}{local}>" if colon and prefix in prefixes else None


def _string(token: str) -> str | None:
    return literal(token[1:-1]) if token[0] == '"' else None


def _integer(token: str) -> str | None:
    return f'"{token}"' if token.isdigit() else None


def _decimal(token: str) -> str | None:
    return f'"{token}"' if token[0].isdigit() and "." in token else None
