"""The order of rules: one that tests for absence runs after all that can conclude what it tests, by axioms too."""

from collections.abc import Callable, Iterator, Sequence

from bdi_engine.beliefs.inference.axioms import KINDS, KINDS_OF_PROPERTY, TYPE, Chain, is_axiom
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.definition.model import Rule
from bdi_engine.errors import InputError
from bdi_engine.rdf.patterns.steps import PathMatch
from bdi_engine.rdf.shortening import first_few
from bdi_engine.rdf.sparql.tree import is_variable
from bdi_engine.rdf.terms import RDFS, Term, Triple, canonical

_ANY = "?"
_MOST_NAMED = 5

# Statements with _ANY for what is not known, each with the axioms by way of which a rule concludes it.
_Outlines = dict[Triple, tuple[Triple, ...]]


class Strata:
    """The rules in the order in which to apply them (`order`), and those that depend on themselves (`recursive`)."""

    def __init__(self, rules: Sequence[Rule], schema: Schema, name: Callable[[Term], str]) -> None:
        """Raises InputError if there is recursion through negation."""
        self.revision = schema.revision
        concluded = {rule: _outlines(rule, schema) for rule in rules}
        needs = {rule: list(_needs(rule, concluded)) for rule in rules}
        below = {rule: _upstream(rule, needs) for rule in rules}
        for rule in rules:
            for other, monotone, axioms in needs[rule]:
                if not monotone and (other is rule or rule in below[other]):
                    raise InputError(_refusal(rule, (*below[other].get(rule, ()), *axioms), name))
        self.recursive = {rule for rule in rules if rule in below[rule]}
        # A rule depends on all that those below it depend on, and on one more unless they also depend on it.
        self.order = sorted(rules, key=lambda rule: len({rule, *below[rule]}))


_Needs = dict[Rule, list[tuple[Rule, bool, tuple[Triple, ...]]]]


def _needs(rule: Rule, concluded: dict[Rule, _Outlines]) -> Iterator[tuple[Rule, bool, tuple[Triple, ...]]]:
    """Yield the rules that feed this one, each with whether it does so monotonically, and the axioms in between."""
    for site in rule.when.sites(frozenset()):
        subject, _, value = (_ANY,) * 3 if isinstance(site.match, PathMatch) else map(_outline, site.match.slots)
        for predicate in site.predicates:
            read = (subject, predicate or _ANY, value)
            for other, outlines in concluded.items():
                for outline, axioms in outlines.items():
                    if all(a == b or _ANY in (a, b) for a, b in zip(outline, read, strict=True)):
                        yield other, site.positive is True, axioms
                        break


def _upstream(rule: Rule, needs: _Needs) -> dict[Rule, tuple[Triple, ...]]:
    found: dict[Rule, tuple[Triple, ...]] = {}
    queue = [rule]
    for current in queue:
        for other, _, axioms in needs[current]:
            if other not in found:
                found[other] = (*axioms, *found.get(current, ()))
                queue.append(other)
    return found


def _outline(slot: str) -> Term:
    return _ANY if is_variable(slot) else canonical(slot)


def _outlines(rule: Rule, schema: Schema) -> _Outlines:
    queue = [(_outline(a.subject), _outline(str(a.predicate)), _outline(a.value)) for a in rule.then.atoms]
    found: _Outlines = dict.fromkeys(queue, ())
    for outline in queue:
        for following, axioms in _following(outline, schema):
            if following not in found:
                found[following] = (*found[outline], *axioms)
                queue.append(following)
    return found


def _following(outline: Triple, schema: Schema) -> Iterator[tuple[Triple, tuple[Triple, ...]]]:
    subject, predicate, value = outline
    # A rule that concludes an axiom concludes whatever that axiom can.
    if predicate in (RDFS.subClassOf, RDFS.domain, RDFS.range):
        yield (_ANY, TYPE, value), ()
    elif predicate == TYPE and value in KINDS_OF_PROPERTY:
        yield (_ANY, subject, _ANY), ()
    elif predicate == _ANY or is_axiom(outline):
        yield (_ANY, TYPE if KINDS.get(predicate) == "equivalent class" else _ANY, _ANY), ()
    for inference in schema.reading_every(predicate) if value == _ANY else schema.reading(outline):
        near, far = (_ANY, _ANY) if isinstance(inference, Chain) else outline[:: -2 if inference.flips else 2]
        yield (near, inference.target[0], inference.target[1] or far), inference.basis[:1]


def _refusal(rule: Rule, axioms: tuple[Triple, ...], name: Callable[[Term], str]) -> str:
    named = ", ".join(first_few(list(dict.fromkeys(axioms)), _MOST_NAMED, lambda axiom: " ".join(map(name, axiom))))
    return (
        f"The rule {name(rule.iri)} has recursion through negation: by way of {named or 'axioms that rules conclude'}, "
        "what it concludes can match under its own NOT EXISTS, MINUS, OPTIONAL or aggregate. "
        "Conclude something else, or leave out the axiom."
    )
