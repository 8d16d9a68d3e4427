"""A parser for SPARQL 1.1 queries and their parts.

Oxigraph exposes no syntax tree, and rdflib's parser is too slow for start-up and keeps no positions.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.sparql.tokens import AGGREGATES, BUILT_INS, SparqlError, Tokens
from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Atom,
    Bind,
    Call,
    Element,
    Exists,
    Expression,
    Filter,
    Group,
    Inline,
    Nested,
    Path,
    Query,
    Select,
    Slot,
    Union,
)
from bdi_engine.rdf.terms import RDF, Term, text_of

MAX_LENGTH = 1_000_000
MAX_NESTING = 50

_UPDATES = ("INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH")
_CLAUSES = ("HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES")

T = TypeVar("T")


def parse_query(text: str, prefixes: Mapping[str, str], base: str | None = None) -> Query:
    return _parse(text, prefixes, base, Parser.query)


def parse_pattern(text: str, prefixes: Mapping[str, str], base: str | None = None) -> Group:
    """The inside of a `WHERE { }`."""
    return _parse(text, prefixes, base, Parser.elements)


def parse_template(text: str, prefixes: Mapping[str, str], base: str | None = None) -> tuple[Atom, ...]:
    """The inside of an `INSERT { }`."""
    return _parse(text, prefixes, base, Parser.template)


def parse_expression(text: str, prefixes: Mapping[str, str], base: str | None = None) -> Expression:
    return _parse(text, prefixes, base, Parser.expression)


def parse_ordering(
    text: str, prefixes: Mapping[str, str], base: str | None = None
) -> tuple[tuple[Expression, bool], ...]:
    """What follows `ORDER BY`."""
    return _parse(text, prefixes, base, Parser.ordering)


def _parse(text: str, prefixes: Mapping[str, str], base: str | None, rule: Callable[["Parser"], T]) -> T:
    if len(text) > MAX_LENGTH:
        raise SparqlError(f"it is longer than the limit of {MAX_LENGTH:,} characters")
    return Parser(text, prefixes, base).whole(rule)


class Parser(Tokens):
    """A recursive-descent parser. Raises SparqlError."""

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None) -> None:
        super().__init__(text, prefixes, base)
        self._blanks = count(1)
        self._labels: dict[str, Slot] = {}
        self._depth = 0

    def whole(self, rule: Callable[["Parser"], T]) -> T:
        """Parse by one rule, which must use up the text."""
        result = rule(self)
        if self.next.kind != "end":
            self.expected("the end")
        return result

    def query(self) -> Query:
        self._prologue()
        if self.at(*_UPDATES):
            self.fail(f"{self.next.text.upper()} would write, and a query only reads. Load a file to change the world")
        form: Any = self.expect("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
        select = self._projection() if form == "SELECT" else Select(Group(()))
        template = self._inside("{", self.template, "}") if form == "CONSTRUCT" and self.at("{") else None
        described = []
        while form == "DESCRIBE" and not self.accept("*") and self.next.kind in ("variable", "iri", "name"):
            described.append(self._variable_or_iri())
        dataset = []
        while self.accept("FROM"):
            named = bool(self.accept("NAMED"))
            dataset.append((self.iri(), named))
        if form == "CONSTRUCT" and template is None:
            self.expect("WHERE")
            template = self._inside("{", self.template, "}")
            select = Select(Group(template))
        elif self.accept("WHERE") or form != "DESCRIBE" or self.at("{"):
            select = replace(select, where=self._group())
        select = self._modifiers(select)
        return Query(form, select, template or (), tuple(described), tuple(dataset), self.prefixes, self.base)

    def _prologue(self) -> None:
        while keyword := self.accept("PREFIX", "BASE"):
            if keyword == "BASE":
                self.base = text_of(self.iri())
            elif self.next.kind == "name" and self.next.text.endswith(":"):
                prefix = self.take().text[:-1]
                self.prefixes[prefix] = text_of(self.iri())
            else:
                self.expected("a prefix such as ex:")

    def _projection(self) -> Select:
        distinct = self.accept("DISTINCT", "REDUCED") == "DISTINCT"
        if self.accept("*"):
            return Select(Group(()), None, distinct)
        columns: list[Slot | Bind] = []
        while not columns or self.next.kind == "variable" or self.at("("):
            columns.append(self._inside("(", self._bind, ")") if self.at("(") else self.variable())
        return Select(Group(()), tuple(columns), distinct)

    def _modifiers(self, select: Select) -> Select:
        if self.accept("GROUP"):
            self.expect("BY")
            select = replace(select, group_by=self._conditions(self._group_key))
        if self.accept("HAVING"):
            select = replace(select, having=self._conditions(self._primary))
        if self.accept("ORDER"):
            self.expect("BY")
            select = replace(select, order_by=self.ordering())
        while keyword := self.accept("LIMIT", "OFFSET"):
            if self.next.kind != "number" or not self.next.text.isdigit() or len(self.next.text) > 19:
                self.expected("a whole number of up to 19 digits")
            number = int(self.take().text)
            select = replace(select, limit=number) if keyword == "LIMIT" else replace(select, offset=number)
        return replace(select, values=self._inline()) if self.accept("VALUES") else select

    def _conditions(self, rule: Callable[[], T]) -> tuple[T, ...]:
        found = [rule()]
        while self.next.kind != "end" and not self.at("}", *_CLAUSES):
            found.append(rule())
        return tuple(found)

    def _group_key(self) -> Expression | Bind:
        if not self.accept("("):
            return self._primary()
        expression = self.expression()
        key = Bind(expression, self.variable()) if self.accept("AS") else expression
        self.expect(")")
        return key

    def ordering(self) -> tuple[tuple[Expression, bool], ...]:
        def key() -> tuple[Expression, bool]:
            descending = self.accept("ASC", "DESC") == "DESC"
            return self._primary(), descending

        return self._conditions(key)

    def _inside(self, opening: str, rule: Callable[[], T], closing: str) -> T:
        self.expect(opening)
        self._depth += 1
        if self._depth > MAX_NESTING:
            self.fail(f"brackets are nested deeper than the limit of {MAX_NESTING}")
        result = rule()
        self._depth -= 1
        self.expect(closing)
        return result

    def _group(self) -> Group:
        return self._inside("{", self.elements, "}")

    def elements(self) -> Group:
        if self.accept("SELECT"):
            select = self._projection()
            self.accept("WHERE")
            return Group((self._modifiers(replace(select, where=self._group())),))
        found: list[Element] = []
        while self.next.kind != "end" and not self.at("}"):
            if (element := self._keyword_element()) is not None:
                found.append(element)
            else:
                found.extend(self._triples())
                if self.next.kind in ("variable", "iri", "name", "blank", "string", "number"):
                    self.expected("'.', ';' or ','")
            self.accept(".")
        return Group(tuple(found))

    def _keyword_element(self) -> Element | None:
        if self.at("SERVICE"):
            self.fail("SERVICE would reach the network, which queries and patterns never do")
        if self.at("{"):
            branches = [self._group()]
            while self.accept("UNION"):
                branches.append(self._group())
            return Union(tuple(branches)) if len(branches) > 1 else branches[0]
        keyword: Any = self.accept("FILTER", "BIND", "VALUES", "GRAPH", "OPTIONAL", "MINUS", "LATERAL")
        if keyword == "FILTER":
            first = self.next
            return Filter(self._primary(), self.since(first))
        if keyword == "BIND":
            return self._inside("(", self._bind, ")")
        if keyword == "VALUES":
            return self._inline()
        graph = self._variable_or_iri() if keyword == "GRAPH" else None
        return Nested(keyword, self._group(), graph) if keyword else None

    def _bind(self) -> Bind:
        expression = self.expression()
        self.expect("AS")
        return Bind(expression, self.variable())

    def _inline(self) -> Inline:
        def cell() -> Term | None:
            return None if self.accept("UNDEF") else self.term()

        def row() -> tuple[Term | None, ...]:
            cells = self._until("(", cell, ")")
            return cells if len(cells) == len(variables) else self.fail(f"a row needs {len(variables)} values")

        if self.at("("):
            variables = self._until("(", self.variable, ")")
            return Inline(variables, self._until("{", row, "}"))
        return Inline((self.variable(),), self._until("{", lambda: (cell(),), "}"))

    def _until(self, opening: str, rule: Callable[[], T], closing: str) -> tuple[T, ...]:
        def items() -> tuple[T, ...]:
            found = []
            while not self.at(closing):
                found.append(rule())
            return tuple(found)

        return self._inside(opening, items, closing)

    def template(self) -> tuple[Atom, ...]:
        found: list[Atom] = []
        while self.next.kind != "end" and not self.at("}"):
            first = self.next
            atoms = self._triples()
            if any(isinstance(atom.predicate, Path) for atom in atoms):
                self.fail("a template holds plain statements, not property paths", first)
            found.extend(atoms)
            if self.next.kind != "end" and not self.at("}"):
                self.expect(".")
        return tuple(found)

    def _triples(self) -> list[Atom]:
        atoms: list[Atom] = []
        subject = self._node(atoms)
        if not atoms or self._at_verb():
            self._properties(subject, atoms)
        return atoms

    def _at_verb(self) -> bool:
        return self.next.kind in ("variable", "iri", "name") or self.next.text == "a" or self.at("^", "(", "!")

    def _properties(self, subject: Slot, atoms: list[Atom]) -> None:
        while True:
            predicate = self.variable() if self.next.kind == "variable" else self._path("|")
            while True:
                inner: list[Atom] = []
                atoms.append(Atom(subject, predicate, self._node(inner)))
                atoms.extend(inner)
                if not self.accept(","):
                    break
            separated = False
            while self.accept(";"):
                separated = True
            if not separated or not self._at_verb():
                return

    def _node(self, atoms: list[Atom]) -> Slot:
        if self.next.kind == "variable":
            return self.variable()
        if self.next.kind == "blank":
            return self._labels.setdefault(self.take().text, self._blank())
        if self.at("["):
            node = self._blank()
            self._inside("[", lambda: None if self.at("]") else self._properties(node, atoms), "]")
            return node
        if not self.at("("):
            return self.term()
        items = self._until("(", lambda: self._node(atoms), ")")
        rest = RDF.nil
        for item in reversed(items):
            cell = self._blank()
            atoms += [Atom(cell, RDF.first, item), Atom(cell, RDF.rest, rest)]
            rest = cell
        return rest

    def _blank(self) -> Slot:
        return f"_:b{next(self._blanks)}"

    def _variable_or_iri(self) -> Slot:
        return self.variable() if self.next.kind == "variable" else self.iri()

    def _path(self, operator: Any) -> Path | Term:
        parts = [self._path("/") if operator == "|" else self._path_step()]
        while self.accept(operator):
            parts.append(self._path("/") if operator == "|" else self._path_step())
        return Path(operator, tuple(parts)) if len(parts) > 1 else parts[0]

    def _path_step(self) -> Path | Term:
        inverse, negated = self.accept("^"), self.accept("!")
        step: Path | Term
        if negated and self.at("^"):
            step = self._path_step()
        elif self.at("("):
            step = self._inside("(", lambda: self._path("|"), ")")
        elif self.next.text == "a":
            self.take()
            step = RDF.type
        else:
            step = self.iri() if self.next.kind in ("iri", "name") else self.expected("a property")
        if negated:
            step = Path("!", step.parts if isinstance(step, Path) and step.operator == "|" else (step,))
        signed_number = self.at("+") and self.text[self.next.start + 1 : self.next.start + 2].isdigit()
        repeat: Any = None if signed_number else self.accept("*", "+", "?")
        if repeat:
            step = Path(repeat, (step,))
        return Path("^", (step,)) if inverse else step

    def expression(self) -> Expression:
        return self._connective("||", lambda: self._connective("&&", self._comparison))

    def _connective(self, operator: str, operand: Callable[[], Expression]) -> Expression:
        operands = [operand()]
        while self.accept(operator):
            operands.append(operand())
        return Call(operator, tuple(operands)) if len(operands) > 1 else operands[0]

    def _comparison(self) -> Expression:
        left = self._sum()
        if operator := self.accept("=", "!=", "<", "<=", ">", ">="):
            return Call(operator, (left, self._sum()))
        if self.at("IN", "NOT"):
            name = "NOT IN" if self.accept("NOT") else "IN"
            self.expect("IN")
            return Call(name, (left, *self._arguments()))
        return left

    def _sum(self) -> Expression:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), self._unary))

    def _chain(self, operators: tuple[str, ...], operand: Callable[[], Expression]) -> Expression:
        result = operand()
        length = count(1)
        while operator := self.accept(*operators):
            if next(length) > MAX_NESTING:
                self.fail(f"more operators in a row than the limit of {MAX_NESTING}")
            result = Call(operator, (result, operand()))
        return result

    def _unary(self) -> Expression:
        operator = self.accept("!", "+", "-")
        return Call(operator, (self._primary(),)) if operator else self._primary()

    def _primary(self) -> Expression:
        if self.at("("):
            return self._inside("(", self.expression, ")")
        if self.next.kind == "variable":
            return self.variable()
        if self.at("NOT", "EXISTS"):
            negated = bool(self.accept("NOT"))
            self.expect("EXISTS")
            return Exists(self._group(), negated)
        if self.at(*AGGREGATES):
            aggregate = self.take().text.upper()
            return self._inside("(", lambda: self._aggregate(aggregate), ")")
        if name := self.accept(*BUILT_INS):
            return Call(name, self._arguments())
        if self.next.kind == "word" and not self.at("TRUE", "FALSE"):
            word = self.next.text
            self.fail(f"{word} is not a SPARQL function{did_you_mean(word.upper(), BUILT_INS + AGGREGATES)}")
        term = self.term()
        return Call(term, self._arguments()) if term[0] == "<" and self.at("(") else term

    def _arguments(self) -> tuple[Expression, ...]:
        def listed() -> tuple[Expression, ...]:
            found = [] if self.at(")") else [self.expression()]
            while self.accept(","):
                found.append(self.expression())
            return tuple(found)

        return self._inside("(", listed, ")")

    def _aggregate(self, name: str) -> Aggregate:
        distinct = bool(self.accept("DISTINCT"))
        argument = None if name == "COUNT" and self.accept("*") else self.expression()
        if not self.accept(";"):
            return Aggregate(name, argument, distinct)
        self.expect("SEPARATOR")
        self.expect("=")
        return Aggregate(name, argument, distinct, text_of(self.term()))
