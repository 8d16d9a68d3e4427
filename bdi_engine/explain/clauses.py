"""The parts of a pattern in words, with the values that they had."""

from collections.abc import Iterator, Mapping
from copy import copy
from datetime import datetime, time

from bdi_engine.explain.english import listed, words_of
from bdi_engine.explain.wording import SPOKEN_OF, Wording
from bdi_engine.rdf.patterns.compiler import PatternCompiler
from bdi_engine.rdf.patterns.expressions import Unbound
from bdi_engine.rdf.patterns.scope import Bindings, Scope, Setting
from bdi_engine.rdf.patterns.values import Unusable, truth, value_of
from bdi_engine.rdf.sparql.tokens import SparqlError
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
    Select,
    Union,
    in_scope,
    is_variable,
    walk,
)
from bdi_engine.rdf.terms import RDF, Term, Triple, canonical, local_name

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_AMOUNTS = {
    "<": "is less than",
    "<=": "is at most",
    ">": "is more than",
    ">=": "is at least",
    "=": "is",
    "!=": "is not",
}
_TIMES = {**_AMOUNTS, "<": "is before", "<=": "is no later than", ">": "is after", ">=": "is no earlier than"}
_ARITHMETIC = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
_AGGREGATES = {"MAX": "highest", "MIN": "lowest", "SUM": "total", "AVG": "average", "COUNT": "count of"}
_TESTS = {
    "CONTAINS": ("contains", "does not contain"),
    "STRSTARTS": ("starts with", "does not start with"),
    "STRENDS": ("ends with", "does not end with"),
    "REGEX": ("matches", "does not match"),
    "SAMETERM": ("is", "is not"),
}


class Clauses:
    """For one row. The setting's world is what the row matched; `forms` are its literals as they were given."""

    def __init__(
        self, wording: Wording, setting: Setting, bindings: Bindings, forms: Mapping[Term, Term], *, past: bool
    ) -> None:
        self._wording, self._setting, self._bindings, self._forms = wording, setting, bindings, forms
        self._says = "said" if past else "says"
        self._spoken_of: frozenset[str] = frozenset()  # variables that an earlier part of the sentence brought in

    def held(self, group: Group) -> Iterator[str]:
        """What a solution passed, beyond the statements that it matched."""
        for element in group.elements:
            match element:
                case Filter(Exists(_, False)):
                    pass
                case Filter(condition):
                    yield self.condition(condition, True)
                case Nested("MINUS", inner):
                    yield self.condition(Exists(inner, True), True)
                case Bind(expression, variable) if _is_arithmetic(expression) and variable in self._bindings:
                    yield f"{self._operand(variable)} is {self._formula(expression)}"
                case Group():
                    yield from self.held(element)
                case Union(branches):
                    yield from next((self.held(branch) for branch in branches if self._fits(branch)), ())
                case Select(_, tuple(projection)):
                    for column in projection:
                        if isinstance(column, Bind) and column.variable in self._bindings:
                            yield f"{self._operand(column.variable)} is {self._formula(column.expression)}"

    def failed(self, element: Element) -> str:
        match element:
            case Filter(condition):
                return self.condition(condition, False)
            case Nested("MINUS", inner):
                return self._group(inner)
            case Bind(expression, variable):
                return f"{self._operand(variable)} is not {self._operand(expression)}"
            case Inline():
                return f"it is not so that {self._group(Group((element,)))}"
        return self._absent(element if isinstance(element, Group) else Group((element,)))

    def wanted(self, group: Group) -> str:
        """What would have to be so."""
        return self._group(group)

    def condition(self, expression: Expression, holds: bool, *, judged: bool = True) -> str:
        """What is so if an expression is true, or false. Of a `judged` choice, only the part that decided it."""
        match expression:
            case Exists(group, negated):
                return self._absent(group) if negated == holds else self._group(group)
            case Call("!", (inner,)):
                return self.condition(inner, not holds, judged=judged)
            case Call("&&" | "||" as name, parts):
                every = (name == "&&") == holds
                deciding = [part for part in parts if self._truth(part) == holds][:1] if judged and not every else []
                said = (self.condition(part, holds, judged=judged) for part in deciding or parts)
                return (", and " if every else ", or ").join(said)
            case Call("BOUND", (str(variable),)):
                return f"{'some' if holds else 'no'} {words_of(variable[1:])} is known"
            case Call(_, arguments) if judged and not holds and (unknown := self._unknown(arguments)):
                return f"no {listed(unknown, 'or')} is known"
            case Call(name, (left, right)) if name in _OPPOSITE:
                values = [value_of(term, self._setting.zone) for side in (left, right) if (term := self._value(side))]
                verbs = _TIMES if any(isinstance(value, datetime | time) for value in values) else _AMOUNTS
                return f"{self._operand(left)} {verbs[name if holds else _OPPOSITE[name]]} {self._operand(right)}"
            case Call("IN" | "NOT IN" as name, (needle, *members)):
                among = "one" if (name == "IN") == holds else "none"
                return f"{self._operand(needle)} is {among} of {listed(map(self._operand, members))}"
            case Call(name, (left, right, *_)) if name in _TESTS:
                return f"{self._operand(left)} {_TESTS[name][not holds]} {self._operand(right)}"
        return f"{self._formula(expression, valued=True)} is {'true' if holds else 'false'}"

    def _absent(self, group: Group) -> str:
        """That a group has no match. With a negation inside, that is SPARQL's way of saying "for all"."""
        demands = [inner for element in group.elements if (inner := _excluded_by(element))]
        if not demands:
            return f"nothing {self._says} that {self._group(group)}"
        cases = Group(tuple(element for element in group.elements if not _excluded_by(element)))
        then = copy(self)
        then._spoken_of = self._spoken_of | {name for name in in_scope(cases) if name not in self._bindings}
        premise, demanded = self._group(cases), ", or ".join(map(then._group, demands))
        return f"whenever {premise}, {demanded}" if premise else demanded

    def _unknown(self, arguments: tuple[Expression, ...]) -> list[str]:
        missing = (part for part in arguments if isinstance(part, str) and part[0] == "?" and not self._value(part))
        return [words_of(variable[1:]) for variable in missing]

    def _group(self, group: Group) -> str:
        atoms = [self._triple(element) for element in group.elements if isinstance(element, Atom)]
        clauses = self._wording.statements(atoms)
        for element in group.elements:
            match element:
                case Filter(condition):
                    clauses.append(self.condition(condition, True, judged=False))
                case Nested("MINUS", inner):
                    clauses.append(self.condition(Exists(inner, True), True))
                case Group() | Select():
                    clauses.append(self._group(element if isinstance(element, Group) else element.where))
                case Union(branches):
                    clauses.append("either " + ", or ".join(map(self._group, branches)))
                case Inline(variables, rows):
                    cells = ("/".join(self._wording.name(cell) if cell else "anything" for cell in row) for row in rows)
                    clauses.append(f"{'/'.join(map(self._operand, variables))} is {listed(cells, 'or')}")
        return ", and ".join(clauses)

    def _triple(self, atom: Atom) -> Triple:
        subject, value = (
            SPOKEN_OF + slot[1:] if slot in self._spoken_of else self._given(self._bindings.get(slot, slot))
            for slot in (atom.subject, atom.value)
        )
        match atom.predicate:
            case Path("^", (str(inverse),)):
                return value, inverse, subject
            case Path("/", (RDF.type, Path("*"))):
                return subject, RDF.type, value
            case Path():
                return subject, f"leads by {self._path(atom.predicate)} to", value
        return subject, self._bindings.get(atom.predicate, atom.predicate), value

    def _path(self, path: Path | Term) -> str:
        if isinstance(path, str):
            return f"'{self._wording.noun(path)}'"
        inner = (" then " if path.operator == "/" else " or ").join(map(self._path, path.parts))
        shapes = {"^": "{} backwards", "*": "any number of {}", "+": "one or more {}", "?": "at most one {}"}
        return {**shapes, "!": "anything but {}"}.get(path.operator, "{}").format(inner)

    def _operand(self, expression: Expression) -> str:
        """`250 (amount)`."""
        term, formula = self._value(expression), self._formula(expression)
        value = term and self._wording.name(self._given(term))
        return formula if value in (None, formula) else f"{value} ({formula})"

    def _formula(self, expression: Expression, *, valued: bool = False) -> str:
        part = self._operand if valued else self._formula
        match expression:
            case str():
                return words_of(expression[1:]) if is_variable(expression) else self._wording.name(expression)
            case Aggregate(name, argument):
                return (
                    f"the {_AGGREGATES.get(name, words_of(name).lower())} {part(argument) if argument else 'matches'}"
                )
            case Exists():
                return self.condition(expression, True)
            case Call("NOW"):
                return "now"
            case Call("STR", (inner,)):
                return part(inner)
            case Call(name, (left, right)) if name in _ARITHMETIC:
                sides = (f"({part(side)})" if _is_sum(side) else part(side) for side in (left, right))
                return f" {_ARITHMETIC[name]} ".join(sides)
            case Call(name, _) if name in _OPPOSITE or name in ("&&", "||", "!"):
                return self.condition(expression, True, judged=False)
        name = local_name(expression.name) if expression.name[0] == "<" else expression.name.lower()
        return f"{name}({', '.join(map(part, expression.arguments))})"

    def _given(self, term: Term) -> Term:
        return self._forms.get(term, term)

    def _value(self, expression: Expression) -> Term | None:
        if isinstance(expression, str):
            return self._bindings.get(expression) if is_variable(expression) else expression
        try:
            return PatternCompiler(expression).expression(expression, [])(Scope(self._setting), self._bindings, [])
        except (Unbound, Unusable, SparqlError):
            return None

    def _truth(self, expression: Expression) -> bool | None:
        try:
            return truth(canonical(term)) if (term := self._value(expression)) else None
        except Unusable:
            return None

    def _fits(self, branch: Group) -> bool:
        return self._truth(Exists(branch, False)) is True


def _excluded_by(element: Element) -> Group | None:
    match element:
        case Filter(Exists(group, True)) | Filter(Call("!", (Exists(group, False),))) | Nested("MINUS", group):
            return group
    return None


def _is_sum(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.name in _ARITHMETIC


def _is_arithmetic(expression: Expression) -> bool:
    calls = [node for node in walk(expression) if not isinstance(node, str)]
    return bool(calls) and all(isinstance(call, Call) and call.name in (*_ARITHMETIC, "NOW") for call in calls)
