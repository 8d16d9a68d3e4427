"""Three-valued logic for constraints: true, false or undecided. Also the tests of values that can be undecided."""

import logging
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC
from functools import lru_cache
from typing import TypeAlias

from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.patterns.unknown import ANY
from bdi_engine.rdf.patterns.values import BadValueError, compare, is_bad, value_of
from bdi_engine.rdf.terms import XSD, Term, datatype_of

_SILENCE = logging.NullHandler()


@dataclass(frozen=True)
class Undecided:
    """Neither true nor false, because of these values. Negating it leaves it undecided."""

    terms: tuple[Term, ...]


Outcome: TypeAlias = bool | Undecided


def negated(outcome: Outcome) -> Outcome:
    return outcome if isinstance(outcome, Undecided) else not outcome


def at_least(least: int, outcomes: Iterable[Outcome]) -> Outcome:
    """Return whether so many outcomes are true. It is undecided only if the undecided ones make the difference."""
    found = list(outcomes)
    if found.count(True) >= least:
        return True
    if len(found) - found.count(False) < least:
        return False
    return Undecided(tuple(sorted({term for each in found if isinstance(each, Undecided) for term in each.terms})))


def any_of(outcomes: Iterable[Outcome]) -> Outcome:
    return at_least(1, outcomes)


def all_of(outcomes: Iterable[Outcome]) -> Outcome:
    return negated(any_of(map(negated, outcomes)))


def compared(operator: str, left: Term, right: Term, evaluation: EvaluationContext) -> Outcome:
    """Compare two terms as patterns do. The outcome is undecided if they cannot be compared."""
    if bad := tuple(filter(is_bad_value, (left, right))):
        return Undecided(bad)
    try:
        return compare(operator, left, right, evaluation.zone, evaluation.now)
    except BadValueError as error:
        return Undecided(error.terms)


@lru_cache(maxsize=4096)
def is_bad_value(term: Term) -> bool:
    """Return whether a term is NaN, a literal whose text its datatype forbids, or what a rule could not compute."""
    if term[0] != '"' or term[-1] != ">":
        return term == ANY
    value = value_of(term, UTC)
    is_unchecked = value is None or (type(value) is int and datatype_of(term) != XSD.integer)
    return is_bad(term) or (is_unchecked and _is_ill_typed(term))


def _is_ill_typed(term: Term) -> bool:
    """Ask rdflib, which knows the datatypes that patterns do not read, and the ranges of types such as xsd:byte."""
    from bdi_engine.rdf.rdflib_terms import to_rdflib

    # Without a handler, it prints a traceback for each ill-formed literal.
    logging.getLogger("rdflib.term").addHandler(_SILENCE)
    with warnings.catch_warnings(action="ignore"):
        return bool(getattr(to_rdflib(term), "ill_typed", False))
