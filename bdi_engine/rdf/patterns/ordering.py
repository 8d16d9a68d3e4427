"""Puts rows in the order of some sort keys: all at once, or one by one for a view."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from bdi_engine.rdf.byte_keys import descending, ordered_key
from bdi_engine.rdf.patterns.aggregates import check_comparable
from bdi_engine.rdf.patterns.expressions import Evaluator, Unbound
from bdi_engine.rdf.patterns.scope import Bindings, Doubt, PartialBindings, Row, Scope, doubtful
from bdi_engine.rdf.patterns.sorted_rows import Place, SortedRows
from bdi_engine.rdf.patterns.values import BadValueError, has_fixed_order, sort_key
from bdi_engine.rdf.terms import Term

SortKeys: TypeAlias = Sequence[tuple[Evaluator, bool]]  # each with whether it descends


def ordered(scope: Scope, rows: Iterable[Row], keys: SortKeys) -> list[Row]:
    """Sort rows stably. If some keys do not compare with each other, every row is marked as doubtful."""
    result, zone, now = list(rows), scope.evaluation.zone, scope.evaluation.now
    for key, down in reversed(keys):
        valued = [value_in(scope, key, row) for row in result]
        terms = [term for term, _ in valued if term]
        try:
            check_comparable(terms, scope)
        except BadValueError as error:
            culprits = tuple(e for term, row in valued if term in error.terms for e in row[1])
            valued = [(term, (row[0], (*row[1], *culprits, Doubt(error.terms)))) for term, row in valued]
        result = [row for _, row in sorted(valued, key=lambda pair: sort_key(pair[0], zone, now), reverse=down)]
    return result


def value_in(scope: Scope, evaluator: Evaluator, row: Row, *variables: str) -> tuple[Term | None, Row]:
    """Return an expression's value in a row, if it has one, and the row with any doubt about these variables."""
    try:
        return evaluator(scope, PartialBindings(row) if scope.has_doubts else row[0], []), row
    except BadValueError as error:
        return None, (row[0], row[1] + scope.doubt(error, *variables))
    except Unbound:
        return None, row


def place_in_order(keys: SortKeys, tie_break: Callable[[Bindings], Any], scope: Scope, row: Row) -> Place | None:
    """Return the place that `ordered` would give a row. It is of use only while `is_in_order`."""
    terms = [term for key, _ in keys if (term := value_in(scope, key, row)[0]) and has_fixed_order(term)]
    if len(terms) < len(keys) or doubtful(row[1]):
        return None
    values = [sort_key(term, scope.evaluation.zone) for term in terms]
    parts = (ordered_key(value[-1]) for value in values)
    directed = (descending(part) if down else part for part, (_, down) in zip(parts, keys, strict=True))
    # The kinds come first, so that the two ends of a list show whether all its values compare.
    return Place(ordered_key([value[:-1] for value in values]), b"".join(directed), ordered_key(tie_break(row[0])))


def is_in_order(collectors: Sequence[SortedRows]) -> bool:
    """Return whether all the rows of these collectors have keys that compare with each other."""
    ends = (rows.sorted.first(reverse=reverse) for rows in collectors for reverse in (False, True))
    return len({end.kind for end in ends if end}) < 2 and all(rows.unsorted.first() is None for rows in collectors)
