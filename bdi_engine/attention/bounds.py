"""How much fits in a slot, and what is kept when there is more."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from bdi_engine.rdf.terms import Term, Triple, literal, text_of


@dataclass(frozen=True)
class Bound:
    statements: int
    one_value: int  # characters
    all_values: int


BELIEF = Bound(statements=24, one_value=1000, all_values=2000)
MATCHED = Bound(statements=40, one_value=1000, all_values=4000)
SHOWN = Bound(statements=200, one_value=8000, all_values=16_000)


def fit(statements: Iterable[Triple], bound: Bound, first: Triple | None = None) -> list[Triple]:
    """The statements to keep, sorted. Properties take turns, so that one with many values cannot hide the others."""
    turn: Counter[Term] = Counter()
    queue = []
    for statement in sorted(statements):
        turn[statement[1]] += 1
        queue.append((statement != first, turn[statement[1]], statement))
    kept: list[Triple] = []
    room = bound.all_values
    for _, _, statement in sorted(queue):
        size = min(len(text_of(statement[2])), bound.one_value)
        if size <= room:
            room -= size
            kept.append(statement)
            if len(kept) == bound.statements:
                break
    return sorted(kept)


def clip(statement: Triple, bound: Bound) -> Triple:
    subject, predicate, value = (clip_term(term, bound.one_value) for term in statement)
    return subject, predicate, value


def clip_term(term: Term, length: int) -> Term:
    text = text_of(term)
    return term if len(text) <= length else literal(f"{text[:length]} [cut: {len(text) - length} more characters]")
