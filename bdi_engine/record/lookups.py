"""Queries that need no rewriting, told by their text alone. Parsing one here would cost more than answering it."""

import re
from collections.abc import Mapping

import pyoxigraph as ox

from bdi_engine.rdf.terms import Term
from bdi_engine.record.census import ENGINE_VOCABULARY

_LONGEST = 500
_VARIABLE = r"\?\w++"
_THING = r'(?:(?:[A-Za-z][\w-]*+)?:\w[\w-]*+|<[a-z][^<>"\\\s]*+>)'
_SAYING = rf'(?:{_THING}\s++(?:{_VARIABLE}|{_THING}|true|false|"[\w ]*+")|a\s++{_THING})'
_ABOUT_ONE = rf"(?:{_VARIABLE}|{_THING})\s++{_SAYING}(?:\s*+;\s*+{_SAYING})*+"
_STATEMENTS = rf"{_ABOUT_ONE}(?:\s++\.\s++{_ABOUT_ONE})*+(?:\s++\.)?\s*+"
_OPTIONAL = rf"(?i:OPTIONAL)\s*+\{{\s*+{_STATEMENTS}\}}\s*+"
_FILTER = rf"(?i:FILTER)\s*+\(\s*+{_VARIABLE}\s++(?:[<>]=?|!?=)\s++\d++(?:\.\d++)?\s*+\)\s*+"  # times need rewriting
_LOOKUP = re.compile(
    rf"\s*+(?i:SELECT(?:\s++DISTINCT)?)(?:\s++{_VARIABLE})++\s*+(?i:WHERE\s*+)?"
    rf"\{{\s*+{_STATEMENTS}(?:{_OPTIONAL}|{_FILTER})*+\}}\s*+(?:(?i:LIMIT)\s++\d{{1,9}}\s*+)?",
    re.ASCII,
)
_THINGS = re.compile(r"<([a-z][^>]*+)>|(?<![\w?-])([\w-]*+):([\w-]++)")


def names_in_lookup(text: str, prefixes: Mapping[str, str]) -> tuple[list[Term], dict[str, str]] | None:
    """The IRIs and prefixes of a SELECT of plain patterns and filters on numbers, if only the world can match them."""
    if len(text) > _LONGEST or not _LOOKUP.fullmatch(text):
        return None
    terms, used = [], {}
    for address, prefix, local in _THINGS.findall(text):
        if local:
            if prefix not in prefixes:
                return None
            used[prefix] = prefixes[prefix]
            address = used[prefix] + local
        terms.append(term := f"<{address}>")
        if term.startswith(ENGINE_VOCABULARY):
            return None
    return terms, used


def look_up(store: ox.Store, text: str, prefixes: dict[str, str]) -> tuple[list[str], list[tuple[Term | None, ...]]]:
    """The variables and the rows. Raises SyntaxError."""
    answer = store.query(text, prefixes=prefixes)
    assert isinstance(answer, ox.QuerySolutions)
    rows = [tuple([None if term is None else str(term) for term in solution]) for solution in answer]
    return [variable.value for variable in answer.variables], rows
