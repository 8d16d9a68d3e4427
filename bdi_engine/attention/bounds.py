"""How much fits in a slot, and what is kept when there is more."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import ceil, sqrt

from bdi_engine.rdf.terms import Term, Triple, is_literal, literal, text_of

_LONGEST_NAME = 200  # an IRI is not cut below this, for half a name says nothing


@dataclass(frozen=True)
class Bound:
    """Limits on a group of statements: their number, and the length of their values."""

    statements: int
    one_value: int  # characters
    all_values: int

    def scaled(self, scale: float) -> Bound:
        """Return a smaller bound. The length of a value shrinks faster than the number of statements."""
        root = sqrt(scale)
        return Bound(ceil(self.statements * root), ceil(self.one_value * scale), ceil(self.all_values * root))


BELIEF = Bound(statements=24, one_value=1000, all_values=2000)  # of what is quoted beside a workspace
SLOT = Bound(statements=48, one_value=8000, all_values=12_000)
SHOWN = Bound(statements=500, one_value=64_000, all_values=64_000)


def holds(bound: Bound, statements: Collection[Triple]) -> bool:
    """Return whether all the statements fit the bound uncut."""
    sizes = [len(value) for _, _, value in statements]
    return (
        len(sizes) <= bound.statements and max(sizes, default=0) <= bound.one_value and sum(sizes) <= bound.all_values
    )


def fit(statements: Iterable[Triple], bound: Bound, first: Collection[Triple] = ()) -> list[Triple]:
    """The statements to keep, sorted. Properties take turns, so that one with many values cannot hide the others."""
    turn: Counter[Term] = Counter()
    queue = []
    for statement in sorted(statements):
        turn[statement[1]] += 1
        is_text = is_literal(statement[2]) and statement[2][-1] != ">"
        queue.append((statement not in first, turn[statement[1]], not is_text, statement))
    kept: list[Triple] = []
    room = bound.all_values
    for *_, statement in sorted(queue):
        size = min(len(statement[2]), bound.one_value)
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
    """Return a term, or if it is too long a literal of its beginning that says how much was cut."""
    if len(term) <= length:
        return term
    text, length = text_of(term), length if is_literal(term) else max(length, _LONGEST_NAME)
    return term if len(text) <= length else literal(f"{text[:length]} [cut: {len(text) - length} more characters]")
