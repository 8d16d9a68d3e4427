"""What a violation consists of, so that an old one can be told from one that has changed."""

from collections import Counter
from collections.abc import Hashable
from itertools import product

from bdi_engine.guardrails.validator import Validator, language_of
from bdi_engine.guardrails.violation import Result
from bdi_engine.rdf.terms import SH, Term, Triple, text_of


def causes_of(validator: Validator, result: Result) -> set[Hashable]:
    """Return what causes a violation, beyond its node and value. One that gains a cause counts as new."""
    shapes, shape, parameter = validator.shapes, result.shape, result.parameter
    if parameter in (SH.node, SH["and"], SH["or"]):
        inner = [
            r for m in shapes.members(shape, parameter) for r in validator.results(m, result.value or result.focus)
        ]
        return {(found[:5], cause) for found in inner for cause in (None, *causes_of(validator, found))}
    if parameter in (SH.lessThan, SH.lessThanOrEquals):
        return {
            value for other in shapes.values(shape, parameter) for value in validator.view.step(result.focus, other)
        }
    values = validator.values(shape, result.focus)
    if parameter == SH.maxCount:
        return set(values)
    if parameter == SH.minCount:
        return set(range(len(values), int(text_of(shapes.values(shape, parameter)[0]))))
    if parameter == SH.uniqueLang:
        counts = Counter(map(language_of, values))
        return {value for value in values if (tag := language_of(value)) and counts[tag] > 1}
    # For the rest there is no telling better from worse, so any change to what they read counts.
    if parameter is None:
        wanted = shapes.query_predicates(shape) or {None}
        read = [t for t in _read(validator, [shape], [result.focus]) if None in wanted or t[1] in wanted]
        return {frozenset([*values, *read])}
    if parameter in (SH["not"], SH.xone):
        return {frozenset(_read(validator, shapes.members(shape, parameter), [result.value or result.focus]))}
    if parameter in (SH.qualifiedMinCount, SH.qualifiedMaxCount):
        return {frozenset([*values, *_read(validator, shapes.members(shape, SH.qualifiedValueShape), values)])}
    return set()


def _read(validator: Validator, shapes: list[Term], nodes: list[Term]) -> set[Triple]:
    """Return the statements that validating these nodes against these shapes reads."""
    validator.view.read.clear()
    thorough = validator.reading_all()
    for shape, node in product(shapes, nodes):
        thorough.results(shape, node)
    return set(validator.view.read)
