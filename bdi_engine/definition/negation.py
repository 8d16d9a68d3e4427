"""Refuses recursion through negation: a rule whose conclusions could make its own premises false."""

from collections.abc import Iterator, Mapping

from bdi_engine.definition.faults import Faults
from bdi_engine.definition.model import Rule
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.steps import PathMatch
from bdi_engine.rdf.sparql.tree import is_variable
from bdi_engine.rdf.terms import Term, canonical


def check_negation(rules: tuple[Rule, ...], places: Mapping[Term, str], faults: Faults) -> None:
    needs = {rule: list(dependencies(rule, rules)) for rule in rules}
    for rule in rules:
        for start in (other for other, monotone in needs[rule] if not monotone):
            chains, queue = {start: [start]}, [start]
            for current in queue:
                for other, _ in needs[current]:
                    if other not in chains:
                        chains[other] = [*chains[current], other]
                        queue.append(other)
            if rule in chains:
                names = ", ".join(printable(other.name) for other in chains[rule][:-1])
                faults.add(
                    places[rule.iri],
                    f"recursion through negation: what it concludes{f', by way of {names},' if names else ''} "
                    "can match under its own NOT EXISTS, MINUS, OPTIONAL or aggregate. Conclude something else",
                )


def dependencies(rule: Rule, rules: tuple[Rule, ...]) -> Iterator[tuple[Rule, bool]]:
    """The rules that can conclude what a rule reads, each with whether more of that only ever adds solutions.

    Subjects and values count as well as properties, so `?x a ex:Late` does not feed `?x a ex:Paid`.
    """
    for site in rule.when.sites(frozenset()):
        subject, _, value = ("?", "", "?") if isinstance(site.match, PathMatch) else site.match.slots
        for other in rules:
            if any(
                _may_equal(subject, atom.subject)
                and _may_equal(predicate or "?", str(atom.predicate))
                and _may_equal(value, atom.value)
                for predicate in site.predicates
                for atom in other.then.atoms
            ):
                yield other, site.positive is True


def _may_equal(one: str, other: str) -> bool:
    return is_variable(one) or is_variable(other) or canonical(one) == canonical(other)
