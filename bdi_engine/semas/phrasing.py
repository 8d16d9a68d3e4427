"""A pattern as the conditions of a rule, one for each of its parts and in their order."""

from collections.abc import Mapping

from bdi_engine.rdf.sparql.printer import OPERATORS, sparql
from bdi_engine.rdf.sparql.tree import Aggregate, Atom, Bind, Call, Element, Exists, Expression, Filter, Group, walk
from bdi_engine.rdf.sparql.tree import is_variable as is_slot_variable
from bdi_engine.rdf.terms import RDF, Term, is_iri, literal
from bdi_engine.semas.spelling import rule_variable, snake_case, spelt, with_prefixes

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")

_RESERVED = ("true", "false", "is", "not", "and", "or")


class Phrasing:
    """Writes patterns as conditions, and keeps the name that it gave each IRI."""

    def __init__(self, agent: Term, prefixes: Mapping[str, str]) -> None:
        self._prefixes = prefixes
        self.names: dict[Term, str] = {}
        self._taken = set(_RESERVED)
        self.quoted: list[str] = []  # the parts that rules have no form for
        self.agent = self.name(agent)

    def name(self, term: Term) -> str:
        """Return the name that rules use for an IRI, making a distinct one at its first use."""
        if term not in self.names:
            word = snake_case(term)
            if not word[:1].islower():
                return spelt(term, self._prefixes)
            name, number = word, 1
            while name in self._taken:
                name = f"{word}_{(number := number + 1)}"
            self._taken.add(name)
            self.names[term] = name
        return self.names[term]

    def term(self, functor: Term, *slots: str) -> str:
        return f"{self.name(functor)}({', '.join(map(self._slot, slots))})" if slots else self.name(functor)

    def conditions(self, group: Group) -> list[str]:
        return [self._condition(element) for element in group.elements]

    def _condition(self, element: Element) -> str:
        match element:
            case Atom(subject, RDF.type, value) if is_iri(value):
                return f"belief({self.agent}, {self.term(value, subject)})"
            case Atom(subject, str(predicate), value) if is_iri(predicate):
                return f"belief({self.agent}, {self.term(predicate, subject, value)})"
            case Filter(Exists(group, True)) if group.elements:
                return f"not({', '.join(self.conditions(group))})"
            case Filter(condition) if _is_plain(condition):
                text = self._expression(condition)
                return text if isinstance(condition, Call) and condition.name in COMPARISONS else f"test({text})"
            case Bind(expression, variable) if _is_plain(expression):
                return f"{rule_variable(variable)} is {self._expression(expression)}"
        self.quoted.append(with_prefixes(sparql(element), {}, None, self._prefixes).removesuffix(" ."))
        return f"sparql({literal(self.quoted[-1])})"

    def _slot(self, slot: str) -> str:
        if is_slot_variable(slot):
            return rule_variable(slot)
        return self.name(slot) if is_iri(slot) else spelt(slot, self._prefixes)

    def _expression(self, node: Expression, *, inside: bool = False) -> str:
        if isinstance(node, str):
            return self._slot(node)
        assert isinstance(node, Call)
        is_operator = node.name in (*OPERATORS, "IN", "NOT IN")
        first, *rest = [self._expression(argument, inside=is_operator) for argument in node.arguments] or [""]
        if not is_operator:
            return f"{spelt(node.name, self._prefixes)}({', '.join([first, *rest])})"
        if node.name.endswith("IN"):
            text = f"{first} {node.name} ({', '.join(rest)})"
        else:
            text = f" {node.name} ".join([first, *rest]) if rest else node.name + first
        return f"({text})" if inside else text


def _is_plain(expression: Expression) -> bool:
    return not any(isinstance(node, Exists | Aggregate) for node in walk(expression))
