"""A CONSTRUCT query, taken apart so that its solutions can be counted.

Only the template is parsed. The rest stays the author's text, and so may use SERVICE and a store's own extensions.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from bdi_engine.errors import InputError
from bdi_engine.rdf.patterns.template import Template, well_formed
from bdi_engine.rdf.sparql.parser import MAX_LENGTH
from bdi_engine.rdf.sparql.tokens import Token, Tokens
from bdi_engine.rdf.terms import Triple, text_of
from bdi_engine.remote.answers import Selection
from bdi_engine.remote.endpoint import Row

_WINDOW = ("LIMIT", "OFFSET")


class Construct:
    """A parsed CONSTRUCT query: a `selection` to send, and a template that turns its rows into statements."""

    def __init__(self, text: str, known_prefixes: Mapping[str, str]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"The query is longer than the limit of {MAX_LENGTH:,} characters.")
        tokens = Tokens(text, known_prefixes, None)
        _read_prologue(tokens)
        if not tokens.accept("CONSTRUCT"):
            tokens.expected("a CONSTRUCT query, which gives statements")
        template = _group(tokens) if tokens.at("{") else None
        dataset = ""
        while tokens.accept("FROM"):
            dataset += f"FROM {tokens.accept('NAMED') or ''} {tokens.iri()} "
        tokens.accept("WHERE")
        where, modifiers = _group(tokens), list(_rest(tokens))
        template = template or where
        # Blanking what comes before keeps the lines and columns of a fault.
        inside = re.sub(r"[^\n]", " ", text[: template[0].start + 1]) + text[template[0].start + 1 : template[-1].start]
        self._template = Template(inside, tokens.prefixes, tokens.base)

        everything = [*template, *where, *modifiers]
        used = {token.text.partition(":")[0] for token in everything if token.kind == "name"}
        self.prefixes = {name: base for name, base in tokens.prefixes.items() if name in used}
        self.wording = " ".join([dataset, *(token.text for token in everything), *sorted(self.prefixes.values())])
        words = (token.text.upper() for token in where if token.kind == "word")
        # What these leave out is missing from the store's own count too.
        self.hides_rows_by = next((word for word in words if word in (*_WINDOW, "SERVICE")), None)
        prologue = f"BASE <{tokens.base}> " if tokens.base else ""
        prologue += "".join(f"PREFIX {name}: <{base}> " for name, base in self.prefixes.items())
        body = text[where[0].start : (modifiers or where)[-1].start + len((modifiers or where)[-1].text)]
        # Each solution has blank nodes of its own, so then equal solutions must stay apart.
        distinct = not self._template.has_blank_nodes
        grouped = any(token.text.upper() == "GROUP" for token in modifiers)
        names = {f"?{token.text[1:]}" for token in where if token.kind == "variable"}
        columns = sorted(self._template.reads if distinct or grouped else names)
        self.selection = Selection(body, columns, prologue, dataset, distinct)
        self.without_window: str | None = None
        if any(map(_is_window, modifiers)):
            self.without_window = body
            for keyword, number in reversed(list(pairwise(modifiers))):
                if _is_window(keyword):
                    start, end = keyword.start - where[0].start, number.start + len(number.text) - where[0].start
                    self.without_window = self.without_window[:start] + self.without_window[end:]

    def statements(self, rows: list[Row]) -> list[Triple]:
        found: dict[Triple, None] = {}
        for number, row in enumerate(rows):
            filled = self._template.fill(row, f"{{}}-{number}".format)
            found.update(dict.fromkeys(filter(well_formed, filled)))
        return list(found)


def _is_window(token: Token) -> bool:
    return token.kind == "word" and token.text.upper() in _WINDOW


def _read_prologue(tokens: Tokens) -> None:
    while keyword := tokens.accept("PREFIX", "BASE"):
        if keyword == "BASE":
            tokens.base = text_of(tokens.iri())
        elif tokens.next.kind == "name" and tokens.next.text.endswith(":"):
            prefix = tokens.take().text[:-1]
            tokens.prefixes[prefix] = text_of(tokens.iri())
        else:
            tokens.expected("a prefix such as ex:")


def _group(tokens: Tokens) -> list[Token]:
    """Consume and return the tokens from an opening brace to the one that closes it."""
    found, depth = [tokens.next], 1
    tokens.expect("{")
    while depth:
        if tokens.next.kind == "end":
            tokens.expected("'}'")
        depth += tokens.at("{") - tokens.at("}")
        found.append(tokens.take())
    return found


def _rest(tokens: Tokens) -> Iterator[Token]:
    while tokens.next.kind != "end":
        if tokens.at("}"):
            tokens.expected("the end")
        yield from _group(tokens) if tokens.at("{") else [tokens.take()]
