"""The steps that a model has chosen under a goal's guidance, and whether those cover a new case.

A habit cannot read guidance, so it takes a step only where the model has taken that step in like situations.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import combinations, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bdi_engine.habits.situation import Code, Situation, in_words
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import Copy, Move, PrecedentRow, SituationRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest

_MOST_KINDS = 500  # of one goal
_MOST_OF_A_KIND = 100
_DISTINCT_CODES = 10  # with none twice, after which a code is taken for an identifier
_MOST_NAMED = 3


class Difference(NamedTuple):
    """Why the precedents do not cover a case."""

    reason: str  # it quotes no value, so the record can keep it
    figures: str = ""


class Precedents:
    """The choices made in one kind of situation, at one `point`: after the same steps, under the same guidance."""

    def __init__(self, record: Record, goal: Term, point: str, situation: Situation) -> None:
        self._journal, self._goal, self._point, self._situation = record.journal, goal, point, situation
        self._kind = digest(repr(sorted(situation.kind.items())))

    def add(self, desire: Term, task: Term | None, copies: Mapping[str, Copy], by: str) -> None:
        situation, case = self._situation, digest(desire)
        numbers = {name: str(number) for name, number in situation.numbers.items()}
        sources = {name: copy["sources"] for name, copy in copies.items()}
        codes = {feature: " ".join(map(str, code)) for feature, code in situation.codes.items()}
        self._keep(PrecedentRow(self._point, self._kind, 0, case, task, sources, by, numbers, codes), situation.kind)
        for feature in codes if by == "model" else ():
            point, kind = self._place_of_codes(feature)
            self._keep(PrecedentRow(point, kind, 0, case, task, {}, by, {}, {feature: codes[feature]}), {})

    def _keep(self, row: PrecedentRow, features: dict[str, str]) -> None:
        """Store a choice among those of its kind, in place of an earlier one on the same case."""
        journal, point, kind = self._journal, row.point, row.kind
        found = self._read(point, kind)
        position = next(
            (one.position for one in found if (one.case, one.numbers) == (row.case, row.numbers)), len(found)
        )
        if position >= _MOST_OF_A_KIND:
            # A kind is dropped whole, for a range must never outlast its bounding choices. Codes bound nothing.
            kept = found[_MOST_OF_A_KIND // 2 :] if row.codes and not features else []
            journal.precedents.delete_where(point=point, kind=kind)
            for place, one in enumerate(kept):
                journal.precedents.put(replace(one, position=place))
            position = len(kept)
        journal.precedents.put(replace(row, position=position))
        if (point, kind) not in journal.situations:
            newest = next(journal.situations.ordered("number", reverse=True, goal=self._goal), None)
            number = newest.number + 1 if newest else 0
            journal.situations.put(SituationRow(point, kind, self._goal, number, features))
            _drop(journal, goal=self._goal, number=number - _MOST_KINDS)

    def cover(self, move: Move) -> bool:
        """Return whether a habit may take this step here without asking the model."""
        return bool(found := self._read(self._point, self._kind)) and self._difference(move, found) is None

    def difference(self, move: Move) -> Difference | None:
        """Return why the precedents do not cover this step here, or None if they do."""
        found = self._read(self._point, self._kind)
        return self._difference(move, found) if found else self._from_the_nearest_kind()

    def _difference(self, move: Move, found: list[PrecedentRow]) -> Difference | None:
        here, alike = self._situation.numbers, found
        for feature in self._situation.codes:
            if not (alike := self._alike_in_code(feature, alike)):
                return Difference(f"this case differs from those that the model judged in its {in_words(feature)}")
        own = [_numbers(one) for one in alike if _agrees(one, move) and one.by == "model"]
        others = [_numbers(one) for one in alike if not _agrees(one, move)]
        if not own:
            return Difference("the model has not taken that step in a case like this")
        if difference := _outside(here, own):
            return difference
        # A range ends where another choice was made.
        near = [
            case for case in own if not any(_outside(other, [case, here], orders=False) is None for other in others)
        ]
        if not near or _outside(here, near):
            return Difference("another choice was made in a case that is nearer to this one")
        return None

    def _alike_in_code(self, feature: str, precedents: list[PrecedentRow]) -> list[PrecedentRow]:
        """Return the precedents that this feature's code does not set apart from the case.

        What a code means is learned from the cases of every kind. It is an identifier if enough have been judged and
        none has come twice. Its length still counts, until the model has taken every step with codes of that length,
        unless the codes count up: R-100 after R-99 is no new form.
        """
        code, judged = self._situation.codes[feature], self._read(*self._place_of_codes(feature))
        seen = {one.case: _code(one, feature).digest for one in (*judged, *precedents)}
        if len(seen) < _DISTINCT_CODES or len({code.digest, *seen.values()}) <= len(seen):
            return [one for one in precedents if _code(one, feature).digest == code.digest]
        if _count_up([*(_code(one, feature).serial for one in judged), code.serial]):
            return precedents
        steps = defaultdict[int, set[Term | None]](set)
        for one in judged:
            steps[_code(one, feature).length].add(one.task)
        every_step = {one.task for one in judged}
        harmless = {length for length in steps if steps[length] == every_step}
        lengths = harmless if code.length in harmless else {code.length}
        return [one for one in precedents if _code(one, feature).length in lengths]

    def _place_of_codes(self, feature: str) -> tuple[str, str]:
        """Return the point and kind that hold the model's choices in all cases with a code of this shape here."""
        return digest(self._point, feature), self._situation.kind[feature]

    def _from_the_nearest_kind(self) -> Difference:
        kinds = [row.features for row in self._journal.situations.ordered("number", reverse=True, point=self._point)]
        if not kinds:
            return Difference("no case is on record in which a model judged that step")
        nearest = min((list(_changes(kind, self._situation.kind)) for kind in kinds), key=len)
        more = f", and {len(nearest) - _MOST_NAMED:,} more" if nearest[_MOST_NAMED:] else ""
        return Difference(
            f"beside the nearest case that was judged, this one has {', '.join(nearest[:_MOST_NAMED])}{more}"
        )

    def _read(self, point: str, kind: str) -> list[PrecedentRow]:
        return list(self._journal.precedents.where(point=point, kind=kind))


def forget_precedents(record: Record, goal: Term | None = None) -> None:
    """Forget the precedents of one goal, or of all."""
    _drop(record.journal, **{"goal": goal} if goal else {})


def _drop(journal: Journal, **equal: object) -> None:
    """Delete the kinds of situation whose fields have these values, with their precedents."""
    for row in journal.situations.delete_where(**equal):
        journal.precedents.delete_where(point=row.point, kind=row.kind)


def _numbers(precedent: PrecedentRow) -> dict[str, Decimal]:
    return {name: Decimal(number) for name, number in precedent.numbers.items()}


def _code(precedent: PrecedentRow, feature: str) -> Code:
    value, *numbers = precedent.codes[feature].split()  # stores of formats 1 to 3 have no serial
    return Code(value, *map(int, numbers))


def _count_up(serials: Sequence[int]) -> bool:
    """Return whether each number follows the last, and is too close to it for a stray digit to be the cause."""
    steps = list(pairwise(serials))
    return len(steps) >= _DISTINCT_CODES and all(0 <= last < following <= 2 * last + 1 for last, following in steps)


def _agrees(precedent: PrecedentRow, move: Move) -> bool:
    """Whether it took the same task, with the values that the habit would copy."""
    copied = (
        (name, source) for name, copy in move.get("copies", {}).items() if copy["sure"] for source in copy["sources"]
    )
    return precedent.task == move["task"] and (
        precedent.by != "model" or all(source in precedent.sources.get(name, ()) for name, source in copied)
    )


def _outside(
    here: Mapping[str, Decimal], cases: Sequence[Mapping[str, Decimal]], *, orders: bool = True
) -> Difference | None:
    """Return how these numbers fall outside the cases, or None if they do not.

    Each must be within the cases' range. With `orders`, each pair must also compare as in some case, such as an amount
    below its limit.
    """
    varying = []
    for name, number in here.items():
        low, high = min(case[name] for case in cases), max(case[name] for case in cases)
        if not low <= number <= high:
            side = "below" if number < low else "above"
            reason = f"its {in_words(name)} is {side} any for which the model took that step"
            return Difference(reason, f"{number}, against {low}" + f" to {high}" * (low != high))
        varying += [name] * (low != high)
    for first, second in combinations(varying if orders else (), 2):
        if here[first].compare(here[second]) not in {case[first].compare(case[second]) for case in cases}:
            reason = f"its {in_words(first)} and its {in_words(second)} compare as in no case that the model judged so"
            return Difference(reason, f"{here[first]} and {here[second]}")
    return None


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for feature in sorted(old.keys() | new.keys(), key=lambda feature: (feature.count(" "), feature)):
        if old.get(feature) != new.get(feature):
            yield f"{'a new' if feature not in old else 'no' if feature not in new else 'another'} {in_words(feature)}"
