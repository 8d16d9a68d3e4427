"""SPARQL's tokens, and the terms that they spell."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, NoReturn

import pyoxigraph as ox

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import FALSE, TRUE, XSD, Term, iri, literal

AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT")
BUILT_INS = (
    *("STR", "LANG", "LANGMATCHES", "DATATYPE", "BOUND", "IRI", "URI", "BNODE", "RAND", "ABS", "CEIL", "FLOOR"),
    *("ROUND", "CONCAT", "STRLEN", "UCASE", "LCASE", "ENCODE_FOR_URI", "CONTAINS", "STRSTARTS", "STRENDS"),
    *("STRBEFORE", "STRAFTER", "YEAR", "MONTH", "DAY", "HOURS", "MINUTES", "SECONDS", "TIMEZONE", "TZ", "NOW"),
    *("UUID", "STRUUID", "MD5", "SHA1", "SHA256", "SHA384", "SHA512", "COALESCE", "IF", "STRLANG", "STRDT"),
    *("SAMETERM", "ISIRI", "ISURI", "ISBLANK", "ISLITERAL", "ISNUMERIC", "REGEX", "SUBSTR", "REPLACE", "ADJUST"),
)

_LETTER = "\\w\u00b7\u0300-\u036f\u0370-\u1fff\u200c\u200d\u203f\u2040\u3001-\ud7ff\U00010000-\U000effff"
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", '"': '"', "'": "'", "\\": "\\"}


@cache
def _token(is_ascii: bool) -> re.Pattern[str]:
    """Compile the token pattern. The Unicode ranges take 20 ms, so ASCII text gets one without them."""
    letter = r"\w" if is_ascii else _LETTER
    local = rf"(?:[{letter}:-]|%[0-9A-Fa-f]{{2}}|\\[_~.!$&'()*+,;=/?#@%-])"
    return re.compile(
        rf"""(?P<space>\s+|\#[^\r\n]*)
        |(?P<iri><(?:[^<>"{{}}|^`\\\x00-\x20]|\\[uU])*+>)
        |(?P<string>\"\"\"(?:"{{0,2}}(?:[^"\\]|\\.))*+\"\"\"|'''(?:'{{0,2}}(?:[^'\\]|\\.))*+'''
            |"(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+')
        |(?P<variable>[?$][{letter}]+)
        |(?P<blank>_:[{letter}](?:\.*[{letter}-])*+)
        |(?P<number>(?:[0-9]+\.[0-9]*|\.?[0-9]+)[eE][+-]?[0-9]+|[0-9]*\.[0-9]+|[0-9]+)
        |(?P<name>(?:[^\W\d_](?:\.*[{letter}-])*+)?:(?:(?!-){local}(?:\.*{local})*+)?)
        |(?P<language>@[A-Za-z]+(?:-[A-Za-z0-9]+)*)
        |(?P<word>\w+)
        |(?P<symbol>\^\^|&&|\|\||[<>!]=|.)""",
        re.VERBOSE | re.DOTALL,
    )


class SparqlError(InputError):
    """A fault in SPARQL text. Any line and column in the message are within the text that was parsed."""


class Token(NamedTuple):
    """A token's kind (a group name in `_token`), its text, and its offset."""

    kind: str
    text: str
    start: int


def _resolved(relative: str, base: str) -> str:
    """Resolve an IRI as Turtle does, which `urljoin` does only for some schemes. A faulty one stays relative."""
    escaped = "".join(f"\\U{ord(character):08X}" for character in relative)
    try:
        return str(next(ox.parse(f"<{escaped}> a <a:b> .", ox.RdfFormat.TURTLE, base_iri=base)).subject)[1:-1]
    except (SyntaxError, ValueError):
        return relative


class Tokens:
    """A cursor over the tokens of a text. `next` is the first that has not been taken."""

    next: Token

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None) -> None:
        self.text = text
        self.prefixes = dict(prefixes)
        self.base = base
        matches = _token(text.isascii()).finditer(text)
        found = [Token(kind, m[0], m.start()) for m in matches if (kind := m.lastgroup or "") != "space"]
        self._tokens = [*found, Token("end", "", len(text))]
        self._position = -1
        self._advance()

    def _advance(self) -> None:
        self._position += 1
        token = self.next = self._tokens[self._position]
        self._word = token.text.upper() if token.kind in ("word", "symbol") else None

    def take(self) -> Token:
        token = self.next
        if token.kind != "end":
            self._advance()
        return token

    def at(self, *words: str) -> bool:
        """Return whether the next token is one of these keywords or symbols."""
        return self._word in words

    def accept(self, *words: str) -> str | None:
        """Take the next token and return it in capitals, if it is one of these keywords or symbols."""
        if (word := self._word) not in words:
            return None
        self._advance()
        return word

    def expect(self, *words: str) -> str:
        """Like `accept`, but raise SparqlError if it is none of them."""
        return self.accept(*words) or self.expected(" or ".join(f"'{word}'" for word in words))

    def since(self, first: Token) -> str:
        """The text from a token up to the last one taken."""
        last = self._tokens[self._position - 1]
        return self.text[first.start : last.start + len(last.text)]

    def expected(self, what: str) -> NoReturn:
        found = "the end" if self.next.kind == "end" else f"'{printable(self.next.text[:40])}'"
        self.fail(f"expected {what}, found {found}")

    def fail(self, fault: str, token: Token | None = None) -> NoReturn:
        before = self.text[: (token or self.next).start]
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        raise SparqlError(f"line {line}, column {column}: {fault}")

    def variable(self) -> str:
        return "?" + self.take().text[1:] if self.next.kind == "variable" else self.expected("a variable")

    def iri(self) -> Term:
        if self.next.kind not in ("iri", "name"):
            self.expected("an IRI or a prefixed name")
        token = self.take()
        if token.kind == "name":
            prefix, _, local = token.text.partition(":")
            if prefix not in self.prefixes:
                hint = did_you_mean(f"{prefix}:", [f"{known}:" for known in self.prefixes])
                self.fail(f"the prefix {prefix}: is not declared{hint}", token)
            address = self.prefixes[prefix] + local.replace("\\", "")
        else:
            address = self._unescape(token.text[1:-1], token)
            if self.base and not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", address):
                address = _resolved(address, self.base)
        try:
            return iri(address)
        except ValueError as error:
            self.fail(f"{printable(token.text)} is not a full IRI: {error}", token)

    def term(self) -> Term:
        """An IRI or a literal."""
        if self.next.kind in ("iri", "name"):
            return self.iri()
        if self.next.kind == "string":
            return self._literal()
        if truth := self.accept("TRUE", "FALSE"):
            return TRUE if truth == "TRUE" else FALSE
        sign = self.accept("+", "-") or ""
        if self.next.kind != "number":
            self.expected("a variable, an IRI or a value")
        digits = self.take().text
        datatype = XSD.double if "e" in digits.lower() else XSD.decimal if "." in digits else XSD.integer
        return literal(sign + digits, datatype)

    def _literal(self) -> Term:
        token = self.take()
        quotes = 3 if token.text[:3] in ('"""', "'''") else 1
        text = self._unescape(token.text[quotes:-quotes], token)
        try:
            if self.next.kind == "language":
                return str(ox.Literal(text, language=self.take().text[1:]))
            return literal(text, self.iri() if self.accept("^^") else None)
        except ValueError as error:
            self.fail(str(error), token)

    def _unescape(self, text: str, token: Token) -> str:
        try:
            return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1]) or chr(int(found[1][1:], 16)), text)
        except (ValueError, OverflowError):
            self.fail("unknown escape; write a backslash as \\\\", token)
