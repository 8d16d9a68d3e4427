"""Measures how a statement that came or went differs from those of its kind on the other side of the change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Set
from datetime import UTC, datetime
from typing import NamedTuple

from bdi_engine.rdf.patterns.values import is_finite, is_typed, kind_of, value_of
from bdi_engine.rdf.terms import Term, Triple, is_literal, text_of

# What the next change of the same kind would have in common with this one. None: each such change is news.
Kind = tuple[Term, ...] | None

_SLIGHT_SHARE, _SLIGHT_SECONDS = 0.1, 60
_NUMBER = re.compile(r"(\d+(?:[.,]\d+)*)(\s*(?:%|per ?cent))?")


class Difference(NamedTuple):
    """How a statement differs from the nearest of its kind."""

    statement: Triple
    kind: Kind
    size: float = 0  # for a number or a time
    is_slight: bool = False

    @property
    def is_of_same_thing(self) -> bool:
        """Whether it was measured against its own subject, and not against others in a stream."""
        return bool(self.kind and self.kind[0])


def differences(
    changed: Set[Triple], before: Set[Triple], after: Set[Triple], thresholds: Set[tuple[Term, float]]
) -> Iterator[Difference]:
    """Yield the differences that the changed statements make. Prose and the passing of a threshold are always news."""
    staying = {statement[0] for statement in before} & {statement[0] for statement in after}
    replaced = {statement[:2] for statement in changed - after}
    for statement in changed:
        subject, predicate, value = statement
        owner = subject if subject in staying else ""  # in a stream, each reading is a new thing
        side = before if statement in after else after
        others = [o for s, p, o in side if p == predicate and owner in (s, "")]
        if is_prose(value):
            yield Difference(statement, None)
        elif (amount := _amount(value)) is None:
            names_kind = (subject, predicate) in replaced if owner else not is_literal(value)
            yield Difference(statement, (owner, predicate, value * names_kind), is_slight=not owner and value in others)
        elif amounts := [other for other in map(_amount, others) if other is not None]:
            low, high = sorted((amount, min(amounts, key=lambda other: abs(other - amount))))
            slight = _SLIGHT_SECONDS if _is_time(value) else _SLIGHT_SHARE * min(abs(low), abs(high))
            yield Difference(statement, (owner, predicate), high - low, high - low <= slight)
            if low < high and any(low <= number <= high for of, number in thresholds if of != predicate):
                yield Difference(statement, None)
        else:
            yield Difference(statement, (owner, predicate) if statement in after else None)


def thresholds_in(instructions: Iterable[str], statements: Iterable[Triple]) -> set[tuple[Term, float]]:
    """Return the numbers that a model may hold a value against, each with the property that it is a value of."""
    thresholds, texts = set(), list(instructions)
    for _, predicate, value in statements:
        if (amount := _amount(value)) is not None:
            thresholds.add((predicate, amount))
        elif is_literal(value) and not is_typed(value):
            texts.append(text_of(value))
    return thresholds | {("", number) for text in texts for number in _numbers_in(text)}


def is_prose(value: Term) -> bool:
    """Return whether a value is free text, any change of which outdates an answer.

    Text that is not ASCII counts too, since some scripts put no space between words.
    """
    return is_literal(value) and (" " in (text := text_of(value).strip()) or not text.isascii())


def _numbers_in(text: str) -> Iterator[float]:
    """Yield what the numbers in a text may mean: with either decimal mark or sign, and a percentage as a share."""
    for digits, percent in _NUMBER.findall(text):
        for reading in (digits.replace(",", ""), digits.replace(".", "").replace(",", ".")):
            if reading.count(".") <= 1:
                yield from (float(reading) / scale for scale in ((1, -1, 100, -100) if percent else (1, -1)))


def _is_time(term: Term) -> bool:
    return isinstance(value_of(term, UTC), datetime)


def _amount(term: Term) -> float | None:
    """Return a number, or a time in seconds."""
    value = value_of(term, UTC)
    if isinstance(value, datetime):
        return value.timestamp()
    return float(text_of(term)) if kind_of(value) == "number" and is_finite(term) else None
