"""A violation, and the sentence that reports it."""

from dataclasses import dataclass
from typing import NamedTuple

from bdi_engine.definition.shape_graph import Shapes, path_text
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.unknown import ANY
from bdi_engine.rdf.shortening import first_few
from bdi_engine.rdf.terms import Term, is_blank, is_iri, local_name, text_of


@dataclass(frozen=True)
class Violation:
    """A broken or undecided constraint, as it is reported to the rest of the engine."""

    shape: Term  # the shape that is broken or, if that has no name, the one with the target
    focus: Term
    path: str | None  # a predicate, or a longer path in SPARQL's syntax
    value: Term | None
    message: str
    bad_values: tuple[BadValue, ...] = ()  # that keep it from being decided, if it is not certain

    @property
    def unusable(self) -> set[Term]:
        return {bad.value for bad in self.bad_values}


class Result(NamedTuple):
    """A constraint that a node does not meet."""

    shape: Term
    parameter: Term | None  # None: a constraint in SPARQL
    focus: Term
    path: Term | None  # if it is a single predicate
    value: Term | None
    remark: str  # the author's message
    unusable: tuple[Term, ...] = ()  # the values for which it could not be decided, if it is not plainly broken


_MUST = {
    "class": "be of the class {}",
    "datatype": "be a valid {}",
    "nodeKind": "be of the kind {}",
    "minInclusive": "be at least {}",
    "maxInclusive": "be at most {}",
    "minExclusive": "be more than {}",
    "maxExclusive": "be less than {}",
    "minLength": "have a length of at least {}",
    "maxLength": "have a length of at most {}",
    "pattern": "match {}",
    "languageIn": "be in one of the languages {}",
    "in": "be one of {}",
    "hasValue": "include {}",
    "minCount": "have at least {} {values}",
    "maxCount": "have at most {} {values}",
    "qualifiedMinCount": "have at least {} {values} of the required shape",
    "qualifiedMaxCount": "have at most {} {values} of the limited shape",
    "uniqueLang": "have at most one value in each language",
    "equals": "have the same values as {}",
    "disjoint": "differ from its {}",
    "lessThan": "be less than its {}",
    "lessThanOrEquals": "be at most its {}",
    "closed": "not be there: the shape allows no other properties",
    "node": "fit {}",
    "not": "not fit {}",
    "and": "fit all of {}",
    "or": "fit at least one of {}",
    "xone": "fit exactly one of {}",
}


def violation(shapes: Shapes, root: Term, result: Result) -> Violation:
    """Turn a validator's result into a `Violation`, with its message."""
    named = result.shape if is_iri(result.shape) else root
    path = result.path or shapes.path(result.shape)
    focus = shapes.name(result.focus)
    what = f"the {path_text(path, shapes.prefixes)} of {focus}" if path else focus
    if result.value not in (None, ANY) and (path or result.value != result.focus):
        what += f", {shapes.name(str(result.value))},"
    rule = shapes.name(named) if is_iri(named) else "a guardrail"
    if result.parameter:
        sentence = f"{what} must {_demand(shapes, result.shape, result.parameter)} ({rule})"
    else:
        sentence = f"{what} {'may break' if result.unusable else 'breaks'} {rule}"
    if result.unusable and ANY not in result.unusable:
        unusable = " and ".join(map(shapes.name, result.unusable[:2]))
        sentence += f", which cannot be checked with {unusable}: ill formed, or of a kind that does not compare"
    if sentence.startswith(("the ", "a blank")):
        sentence = sentence[0].upper() + sentence[1:]
    message = (
        f"{sentence}{'.' if result.unusable else ':'} {result.remark.removesuffix('.')}."
        if result.remark
        else f"{sentence}."
    )
    bad = tuple(BadValue(None, None, term) for term in result.unusable)
    return Violation(named, result.focus, path_text(path) if path else None, result.value, printable(message), bad)


def _demand(shapes: Shapes, shape: Term, parameter: Term) -> str:
    name, given = local_name(parameter), shapes.values(shape, parameter)
    if name in ("in", "languageIn", "and", "or", "xone"):
        given = [item for head in given for item in shapes.items(head)]
    if any(map(is_blank, given)):
        listed = "its inner shape" if name in ("node", "not") else "its inner shapes"
    else:
        listed = ", ".join(first_few(given, 10, shapes.name))
    return _MUST[name].format(listed, values="value" if list(map(text_of, given)) == ["1"] else "values")
