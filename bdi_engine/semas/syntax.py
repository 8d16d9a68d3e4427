"""The text of a rules file, as rules, other statements and Turtle."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple, NoReturn

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.sparql.parser import MAX_NESTING

TURTLE, HIDDEN = "%|", "%!"  # begin the lines that other readers of rules take for comments
GENERATE, COMMIT = "generate_desire", "commit_intention"

_LOCAL = r"\w(?:[\w.-]*[\w-])?"
_TOKEN = re.compile(
    rf"""(?P<space>[\s`\ufeff\u200b]+|(?:[%\#]|//)[^\n]*|/\*.*?\*/)
    |\[\s*(?P<section>(?i:HEAD|CONDITIONALS?|TAIL))\s*:
    |(?P<arrow>»|≫|>>|=>|->|→)
    |(?P<iri><[A-Za-z][\w+.-]*:[^\s<>"]*>)
    |(?P<string>\"\"\"(?:"{{0,2}}(?:[^"\\]|\\.))*+\"\"\"|"(?:[^"\\\n]|\\.)*+")
    |(?P<quoted>'[^'\n]+')
    |(?P<number>(?:[0-9]+\.[0-9]*|\.?[0-9]+)[eE][+-]?[0-9]+|[0-9]*\.[0-9]+|[0-9]+)
    |(?P<prefixed>(?:[^\W\d_](?:[\w.-]*[\w-])?)?:{_LOCAL})
    |(?P<word>\??\w+)
    |(?P<language>@[A-Za-z]+(?:-[A-Za-z0-9]+)*)
    |(?P<symbol>\^\^|&&|\|\||\\==?|[<>!=]=|=<|\\\+|.)""",
    re.VERBOSE | re.DOTALL,
)
_AND = (",", "&", "∧", "and")
_OPERATION = re.compile(r"(//|%)\s*(?:[0-9.]+|[A-Z?]\w*|\(.*\))\s*(?:$|[-+*/<>=!,)\]%])")
_CALCULATES = ("is", "=", "==", "!=", "\\=", "\\==", "<", "<=", "=<", ">", ">=", "test")
_FORM = "[HEAD: ...] / [CONDITIONALS: ...] » [TAIL: ...]."


class Token(NamedTuple):
    """One word, value or symbol of a rules file."""

    kind: str
    text: str
    line: int
    spaced: bool  # whether space comes before it


@dataclass(frozen=True)
class Phrase:
    """A run of tokens whose brackets match: a term, a condition or an expression."""

    tokens: tuple[Token, ...]
    file: str

    def __str__(self) -> str:
        return "".join(" " * token.spaced + token.text for token in self.tokens).strip()

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.tokens[0].line}"

    @cached_property
    def outer(self) -> list[int]:
        """The positions of the tokens that are in no bracket."""
        found, depth = [], 0
        for position, token in enumerate(self.tokens):
            depth -= token.text == ")"
            found += [position] * (depth == 0)
            depth += token.text == "("
        return found

    @property
    def name(self) -> str | None:
        """The name in `name` or `name(...)`, or None for any other phrase."""
        is_call = len(self.outer) == 3 and self.tokens[1].text == "("
        is_name = self.tokens[0].kind in ("word", "quoted", "prefixed", "iri") and not is_variable(self.tokens[0].text)
        return self.tokens[0].text if is_name and (is_call or len(self.tokens) == 1) else None

    @property
    def variable(self) -> str | None:
        text = self.tokens[0].text
        return text if len(self.tokens) == 1 and self.tokens[0].kind == "word" and is_variable(text) else None

    @cached_property
    def arguments(self) -> list["Phrase"]:
        return self.part(2, -1).split() if self.name else []

    def part(self, start: int, end: int | None = None) -> "Phrase":
        return Phrase(self.tokens[start:end], self.file)

    def split(self) -> list["Phrase"]:
        """Split at each comma or "and" that is in no bracket."""
        cuts = [position for position in self.outer if self.tokens[position].text in _AND]
        parts = [self.part(start + 1, end) for start, end in zip([-1, *cuts], [*cuts, None], strict=True)]
        return [part for part in parts if part.tokens]


class Rule(NamedTuple):
    """A production rule: its conditions, and the actions in its tail."""

    conditions: list[Phrase]  # the head's, then the conditionals
    tail: list[Phrase]


@dataclass
class RulesFile:
    """The parsed parts of a rules file."""

    rules: list[Rule] = field(default_factory=list)
    statements: list[Phrase] = field(default_factory=list)
    turtle: str = ""  # on the lines on which it stood


def is_variable(word: str) -> bool:
    return word[0] in "?_" or (word[0].isupper() and ":" not in word)


def parse_rules(text: str, file: str) -> RulesFile:
    rules, turtle = [], []
    for line in text.split("\n"):
        marker, rest = line.lstrip()[:2], line.lstrip()[2:]
        rules.append("" if marker == TURTLE else rest if marker == HIDDEN else line)
        turtle.append(rest.removeprefix(" ") if marker == TURTLE else "")
    parser, found = _Parser("\n".join(rules), printable(file)), RulesFile(turtle="\n".join(turtle))
    while parser.next.kind != "end":
        if parser.next.kind == "section" or parser.next.text == "[":
            found.rules.append(parser.rule())
        else:
            found.statements.append(parser.statement())
    return found


def _ends_in_a_calculation(tokens: list[Token], line: int) -> bool:
    words = [token.text for token in takewhile(lambda token: token.line == line, reversed(tokens))]
    return any(word in _CALCULATES for word in words) and words[0] not in (*_AND, ".", "]")


class _Parser:
    """Reads rules and statements from the tokens of a file."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        tokens: list[Token] = []
        line, spaced = 1, False
        for match in _TOKEN.finditer(text):
            kind = match.lastgroup or ""
            if kind != "space":
                tokens.append(Token(kind, match[kind], line, spaced))
            elif (operation := _OPERATION.match(match[0])) and _ends_in_a_calculation(tokens, line):
                raise InputError(
                    f"{file}, line {line}: {operation[1]} begins a comment, which would cut this calculation short. "
                    "Calculate with / and FLOOR(...), or begin the comment with #."
                )
            line, spaced = line + match[0].count("\n"), kind == "space"
        self._tokens = iter(tokens)
        self._end = self.next = Token("end", "", tokens[-1].line if tokens else 1, False)
        self._take()

    def rule(self) -> Rule:
        conditions = self._section("HEAD")
        if self._accept("/") or self.next.text.upper().startswith("CONDITIONAL"):
            conditions += self._section("CONDITIONALS")
        if self.next.kind != "arrow":
            self._expected("» or >>")
        self._take()
        tail = self._section("TAIL")
        self._accept(".")
        return Rule(conditions, tail)

    def statement(self) -> Phrase:
        phrase = self._until(".")
        if not phrase.tokens or not self._accept("."):
            self._expected("a full stop" if phrase.tokens else "a rule")
        return phrase

    def _section(self, name: str) -> list[Phrase]:
        if self.next.kind != "section" or not name.startswith(self.next.text.upper()):
            self._expected(f"[{name}:")
        self._take()
        phrases = self._until("]").split()
        if not phrases and name != "CONDITIONALS":
            self._expected(f"something in the {name}")
        if not self._accept("]"):
            self._expected("]")
        return phrases

    def _until(self, closing: str) -> Phrase:
        tokens, depth = [], 0
        while self.next.kind not in ("end", "section", "arrow") and self.next.text not in (closing, "[", "]"):
            depth += (self.next.text == "(") - (self.next.text == ")")
            if not 0 <= depth <= MAX_NESTING:
                self._expected(closing if depth < 0 else f"brackets no deeper than the limit of {MAX_NESTING}")
            tokens.append(self._take())
        if depth:
            self._expected(")")
        return Phrase(tuple(tokens), self._file)

    def _take(self) -> Token:
        token, self.next = self.next, next(self._tokens, self._end)
        return token

    def _accept(self, text: str) -> bool:
        return self.next.text == text and bool(self._take())

    def _expected(self, what: str) -> NoReturn:
        found = "the end" if self.next.kind == "end" else printable(self.next.text[:40])
        raise InputError(f"{self._file}, line {self.next.line}: expected {what}, found {found}. A rule is {_FORM}")
