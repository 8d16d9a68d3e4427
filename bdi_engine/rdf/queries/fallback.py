"""The Python functions that a rewritten query calls where Oxigraph has no answer, and what they note on the way."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from decimal import Context, Decimal
from functools import cached_property, lru_cache, partial, reduce
from itertools import product
from typing import Any, NamedTuple

import pyoxigraph as ox

from bdi_engine.rdf.patterns.compiler import PatternCompiler
from bdi_engine.rdf.patterns.expressions import Evaluator, Unbound
from bdi_engine.rdf.patterns.scope import EvaluationContext, Scope
from bdi_engine.rdf.patterns.values import BadValueError, Duration, compare, operate, sort_key, term_of, value_of
from bdi_engine.rdf.queries.times import without_statements
from bdi_engine.rdf.sparql.tree import Expression, walk
from bdi_engine.rdf.terms import OxTerm, Term, canonical, integer, is_literal, literal, text_of, to_oxigraph

EVALUATE: Term = "<bdi:evaluate>"  # of a formula's number, its operands, and the answer to give for bad values
AGAIN: Term = "<bdi:again>"
UNBOUND: Term = "<bdi:unbound>"

_UNBOUND = to_oxigraph(UNBOUND)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SUMS = Context(prec=1000)
_COMPLEMENT = str.maketrans("0123456789", "9876543210")

_node = lru_cache(maxsize=4096)(to_oxigraph)


def aggregate_name(name: str, distinct: bool) -> Term:
    return f"<bdi:{name}{'-DISTINCT' * distinct}>"


_AGGREGATE_NAMES = {key: aggregate_name(*key) for key in product(("SUM", "AVG", "MIN", "MAX"), (False, True))}


def key_name(purpose: str, number: int) -> Term:
    return f"<bdi:{purpose}-{number}>"


class LazyFormula:
    """An expression to evaluate in Python. It is compiled on first use, since most queries never fall back."""

    def __init__(self, tree: Expression, operands: int) -> None:
        self.names = [f"?v{number}" for number in range(operands)]
        self._tree = tree
        self._evaluator: Evaluator | None = None

    def compile(self) -> Evaluator:
        self._evaluator = self._evaluator or PatternCompiler(self._tree).expression(self._tree, [])
        return self._evaluator

    @cached_property
    def constants(self) -> set[Term]:
        return {canonical(part) for part in walk(self._tree) if isinstance(part, str) and part[0] != "?"}


class _Accumulator(NamedTuple):
    accumulate: Callable[[OxTerm], None]
    finish: Callable[[], OxTerm | None]


class Fallback:
    """The Python functions for one run of a query, and the bad values that they meet.

    A function returns None where SPARQL has an error.
    """

    def __init__(self, formulas: Sequence[LazyFormula], keys: int, now: datetime, zone: tzinfo) -> None:
        self._formulas, self._now, self._zone = formulas, now, zone
        self._bad: dict[Term, None] = {}
        self._again = False
        self._kinds: dict[int, set[OxTerm]] = {number: set() for number in range(1, keys + 1)}
        self._keys: dict[int, dict[Term, str]] = defaultdict(dict)  # each sort key's literals, as `_sortable` text
        self._answers: dict[tuple[OxTerm, ...], OxTerm | None] = {}
        self._failure: BaseException | None = None

    def options(self, text: str) -> dict[str, Any]:
        """Return the keyword arguments of `Store.query` that register the functions which this text may call."""
        functions: dict[Any, Callable[..., Any]] = {_node(EVALUATE): self._evaluate, _node(AGAIN): self._ask_again}
        for number, kinds in self._kinds.items():
            functions[_node(key_name("kind", number))] = kinds.add
            functions[_node(key_name("key", number))] = partial(self._guarded, self._key, number)
        aggregates = {
            _node(name): partial(self._accumulator, *aggregate)
            for aggregate, name in _AGGREGATE_NAMES.items()
            if name in text
        }
        return {"custom_functions": functions, "custom_aggregate_functions": aggregates}

    @property
    def needs_exact_form(self) -> bool:
        return self._again or any(len(kinds) > 1 for kinds in self._kinds.values())

    def bad_values(self) -> tuple[Collection[Term], Collection[Term]]:
        """Return the values that could not be compared or calculated with, and those that could not be sorted.

        Raises any exception of a function that Oxigraph swallowed.
        """
        if self._failure:
            raise self._failure
        return self._bad, [term for keys in self._keys.values() for term in _incomparable(keys)]

    @cached_property
    def _evaluation(self) -> EvaluationContext:
        return without_statements(self._now, self._zone)

    def _ask_again(self) -> None:
        self._again = True

    def _guarded(self, function: Callable[..., Term | None], *arguments: Any) -> OxTerm | None:
        try:
            term = None if self._failure else function(*arguments)
            return None if term is None or term == UNBOUND else _node(term)
        except BaseException as error:
            self._failure = error
            return None

    def _evaluate(self, number: ox.Literal, *arguments: OxTerm) -> OxTerm | None:
        if (key := (number, *arguments)) not in self._answers:
            if len(self._answers) > 65_536:
                self._answers.clear()
            self._answers[key] = self._guarded(self._value, self._formulas[int(number.value)], [*map(str, arguments)])
        return self._answers[key]

    def _value(self, formula: LazyFormula, terms: list[Term]) -> Term | None:
        bindings = {name: term for name, term in zip(formula.names, terms, strict=False) if term != UNBOUND}
        try:
            return formula.compile()(Scope(self._evaluation), bindings, [])
        except Unbound:
            return None
        except BadValueError as error:
            data = bindings.values()
            computed = [term for term in error.terms if term not in formula.constants and term not in terms]
            self._note(error, data if any(term in data for term in error.terms) else computed)
            return terms[len(formula.names)]

    def _note(self, error: BadValueError, operands: Collection[Term] = ()) -> None:
        """Record an error's bad values, blaming the operands rather than the query's own constants."""
        self._bad.update(dict.fromkeys([term for term in error.terms if term in operands] or error.terms))

    def _accumulator(self, name: str, distinct: bool) -> _Accumulator:
        values: list[OxTerm] = []
        return _Accumulator(values.append, partial(self._guarded, self._aggregate, name, distinct, values))

    def _aggregate(self, name: str, distinct: bool, values: list[OxTerm]) -> Term | None:
        terms = [str(value) for value in (dict.fromkeys(values) if distinct else values) if value != _UNBOUND]
        if name in ("MIN", "MAX"):
            keys = {term: self._sortable(term) for term in terms}
            self._bad.update(dict.fromkeys(_incomparable(keys)))
            return (min if name == "MIN" else max)(keys, key=keys.__getitem__, default=None)
        try:
            total = self._sum(terms)
            return operate("/", total, integer(len(terms)), self._zone) if terms and name == "AVG" else total
        except BadValueError as error:
            self._note(error, terms)
            return None

    def _sum(self, terms: list[Term]) -> Term:
        numbers: list[Any] = [value_of(term, self._zone) for term in terms]
        kinds = set(map(type, numbers))
        if kinds <= {int, Decimal}:  # far quicker than making a term of each partial sum
            return canonical(term_of(reduce(_SUMS.add, numbers, Decimal()) if Decimal in kinds else sum(numbers)))
        for term in terms:
            try:
                operate("+", term, integer(0), self._zone)
            except BadValueError:
                self._bad[term] = None  # each of them, and not only the first
        return reduce(lambda left, right: operate("+", left, right, self._zone), terms, integer(0))

    def _key(self, number: int, value: OxTerm) -> Term:
        if not is_literal(term := str(value)):
            return term
        if term not in (keys := self._keys[number]):
            keys[term] = self._sortable(term)
        return literal(keys[term])

    def _sortable(self, term: Term) -> str:
        """Text that sorts as the value does."""
        value: Any = value_of(term, self._zone)
        if not is_literal(term):
            return f"0{term[0] == '<'}{text_of(term)}"
        if value is None or value != value or isinstance(value, str):
            return f"9{text_of(term)}"
        if isinstance(value, time):
            return f"3{_digits(self._seconds(datetime.combine(self._now.astimezone(self._zone), value)))}"
        if isinstance(value, Duration):
            return f"4{_digits(Decimal(sort_key(term, self._zone)[-1] // timedelta.resolution))}"
        if isinstance(value, datetime):
            return f"2{_digits(self._seconds(value))}"
        return f"5{value}" if isinstance(value, bool) else f"1{_digits(Decimal(str(value)))}"

    def _seconds(self, moment: datetime) -> Decimal:
        return Decimal((moment.replace(tzinfo=moment.tzinfo or self._zone) - _EPOCH) // timedelta.resolution) / 10**6


def _incomparable(keys: Mapping[Term, str]) -> list[Term]:
    """The literals that cannot be compared with the commonest kind of number, time or truth value."""
    kinds = defaultdict(list)
    for term in filter(is_literal, keys):
        kinds[keys[term][0]].append(term)
    texts = kinds.pop("9", [])
    usual = max(sorted(kinds.values()), key=len, default=[])
    others = (*texts, *(term for kind in kinds.values() if kind is not usual for term in kind))
    return [term for term in others if usual or is_ill_formed(term)]


def is_ill_formed(term: Term) -> bool:
    """Whether a term cannot even be compared with itself."""
    with suppress(BadValueError):
        return not compare("=", term, term, UTC)
    return True


def _digits(number: Decimal) -> str:
    """Text that sorts as the number does: its sign, then its size, then its digits."""
    if not number:
        return "1"
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    size = f"{number.adjusted() + 5 * 10**8:09}{digits}" if number.is_finite() else "9" * 9
    return f"2{size}" if number > 0 else f"0{size.translate(_COMPLEMENT)}:"
