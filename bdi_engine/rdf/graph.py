"""A graph of stored statements, with its uncommitted changes and a cache of the subjects that were read."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import Protocol, TypeAlias, TypeVar

from bdi_engine.rdf.terms import Term, Triple

# Nearly every property has one value, so values are a tuple until there are many.
Values: TypeAlias = tuple[Term, ...] | dict[Term, None]
Description: TypeAlias = dict[Term, Values]
Match: TypeAlias = Callable[[Term | None, Term | None, Term | None], Iterable[Triple]]

T = TypeVar("T")

_FEW_VALUES = 8
_MOST_READ_WHOLE = 256  # a subject with more statements than this is never read whole
_MOST_INDEXED_SINGLY = 32  # properties, each by a pass over the uncommitted subjects; then one pass does all
_CACHED_SUBJECTS = 30_000  # more are dropped at a commit, unless it wrote most of them

_VALUE = itemgetter(2)


class Statements(Protocol):
    """Anything that patterns can be matched against."""

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        return [value for _, _, value in self.match(subject, predicate, None)]

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]: ...


class Layer(Statements):
    """A world that differs from the one beneath it in some statements that it can list."""

    def peel(self, predicates: Collection[Term]) -> tuple[Statements, Iterable[Triple]] | None:
        """Return the world beneath, and the statements of these properties that may differ. None if it cannot tell."""
        raise NotImplementedError


class Graph:
    """A graph that gathers its changes in memory, over the statements that `stored` finds. By default there are none.

    Reads see uncommitted changes. Literals must be in canonical form.
    """

    def __init__(self, stored: Match = lambda subject, predicate, value: ()) -> None:
        self._stored = stored
        self._cache: dict[Term, Description | None] = {}  # None: too large to read whole
        self.new: dict[Term, Description] = {}  # subjects with nothing committed
        self.added: dict[Term, Description] = {}  # to other subjects
        self.removed: set[Triple] = set()
        self._incoming: dict[Term, dict[Term, dict[Term, None]]] = {}  # uncommitted, by predicate, then object
        self._start_cache()

    def describe(self, subject: Term) -> Description:
        """Everything said of a subject. Do not change the result."""
        known = self._read(subject)
        if known is None:
            known = {}
            for _, predicate, value in self._scan(subject, None, None):
                _insert(known, predicate, value)
        return known

    def describe_if_small(self, subject: Term) -> Description | None:
        """Like `describe`, but None if that would read many statements."""
        return self._read(subject)

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        if (known := self._cache.get(subject)) is None and (known := self._read(subject)) is None:
            return list(map(_VALUE, self._scan(subject, predicate, None)))
        return known.get(predicate, ())

    def value(self, subject: Term, predicate: Term) -> Term | None:
        """Return one value of a property, or None if it has none."""
        known = self._cache.get(subject)
        for value in known.get(predicate, ()) if known else self.objects(subject, predicate):
            return value
        return None

    def has_subject(self, subject: Term) -> bool:
        if self._cache_is_whole and subject not in self._cache:
            return False
        known = self._read(subject)
        return any(self._scan(subject, None, None)) if known is None else bool(known)

    def subjects(self, predicate: Term, value: Term) -> Iterator[Term]:
        return (subject for subject, _, _ in self._scan(None, predicate, value))

    def __contains__(self, triple: Triple) -> bool:
        known = self._cache.get(triple[0]) or self._read(triple[0])
        return any(self._scan(*triple)) if known is None else triple[2] in known.get(triple[1], ())

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        known = None if subject is None else self._cache.get(subject) or self._read(subject)
        if subject is None or known is None:
            return self._scan(subject, predicate, value)
        if predicate is not None and value is None:
            return iter([(subject, predicate, found) for found in known.get(predicate, ())])
        return iter(_select(subject, known, predicate, value))

    def create(self, subject: Term, description: Description) -> None:
        """Add a new subject without looking it up. The caller must know that nothing is said of it."""
        if subject in self.added:  # what was said of it has been removed, but not yet from the store
            for triple in _select(subject, description, None, None):
                self.add(triple)
            return
        self._cache[subject] = self.new[subject] = description
        if self._incoming:
            for predicate in filter(self._incoming.__contains__, description):
                for value in description[predicate]:
                    self._incoming[predicate].setdefault(value, {})[subject] = None

    def add(self, triple: Triple) -> bool:
        """Add a statement, and return whether the graph changed."""
        subject, predicate, value = triple
        known = self.new.get(subject)
        if known is not None and predicate not in known:
            known[predicate] = (value,)
            if predicate in self._incoming:
                self._incoming[predicate].setdefault(value, {})[subject] = None
            return True
        if triple in self:
            return False
        known = self._cache[subject]
        if self.removed and triple in self.removed:
            self.removed.remove(triple)
        else:
            if known == {} and subject not in self.added:
                self.new[subject] = known
            if subject not in self.new:
                _insert(self.added.setdefault(subject, {}), predicate, value)
            if predicate in self._incoming:
                self._incoming[predicate].setdefault(value, {})[subject] = None
        if known is not None:
            _insert(known, predicate, value)
        return True

    def remove(self, triple: Triple) -> bool:
        """Remove a statement, and return whether the graph changed."""
        if triple not in self:
            return False
        subject, predicate, value = triple
        if subject in self.new or _delete(self.added.setdefault(subject, {}), predicate, value):
            if predicate in self._incoming:
                del self._incoming[predicate][value][subject]
        else:
            self.removed.add(triple)
        if (known := self._cache[subject]) is not None:
            _delete(known, predicate, value)
        return True

    def replace(self, subject: Term, predicate: Term, *values: Term) -> None:
        """Make these the only values of a property."""
        known = self.new.get(subject)
        if known is not None and predicate not in self._incoming and len(values) <= _FEW_VALUES:
            if values:
                known[predicate] = values if len(values) == 1 else tuple(dict.fromkeys(values))
            else:
                known.pop(predicate, None)
            return
        for old in [old for old in self.objects(subject, predicate) if old not in values]:
            self.remove((subject, predicate, old))
        for value in values:
            self.add((subject, predicate, value))

    @property
    def uncommitted(self) -> int:
        """About how many subjects have changed."""
        return len(self.new) + len(self.added) + len(self.removed)

    def additions(self) -> list[Triple]:
        """Return the uncommitted statements."""
        subjects = chain(self.new.items(), self.added.items())
        return [(s, p, o) for s, known in subjects for p, values in known.items() for o in values]

    def settle(self) -> None:
        """Forget the changes, which have been committed."""
        written = self.uncommitted
        self.new, self.added, self.removed, self._incoming = {}, {}, set(), {}
        self._none_is_stored = False
        if len(self._cache) > max(_CACHED_SUBJECTS, 2 * written):
            self._start_cache()

    def _start_cache(self) -> None:
        self._cache = {}
        # A graph that begins empty is all in the cache from then on, so a miss need not ask the store.
        self._none_is_stored = self._cache_is_whole = not any(self._stored(None, None, None))

    def _read(self, subject: Term) -> Description | None:
        """Return a subject's description and cache it. None if it has too many statements to read whole."""
        if subject in self._cache:
            return self._cache[subject]
        known: Description = {}
        if self._cache_is_whole:
            return self._cache.setdefault(subject, known)
        count = 0
        for _, predicate, value in islice(self._stored(subject, None, None), _MOST_READ_WHOLE + 1):
            _insert(known, predicate, value)
            count += 1
        result = self._cache[subject] = None if count > _MOST_READ_WHOLE else known
        return result

    def _scan(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        yield from self._uncommitted(subject, predicate, value)
        for triple in () if self._none_is_stored else self._stored(subject, predicate, value):
            if triple not in self.removed:
                yield triple

    def _uncommitted(self, subject: Term | None, predicate: Term | None, value: Term | None) -> list[Triple]:
        if subject is not None:
            return _select(subject, self.added.get(subject, {}), predicate, value)
        if predicate is None:
            return [t for part in (self.new, self.added) for s in part for t in _select(s, part[s], None, value)]
        incoming = self._added_by_value(predicate)
        return [(s, predicate, o) for o in (incoming if value is None else (value,)) for s in incoming.get(o, ())]

    def _added_by_value(self, predicate: Term) -> dict[Term, dict[Term, None]]:
        """Return the subjects of a property's uncommitted statements, by value."""
        if predicate not in self._incoming:
            is_one = len(self._incoming) < _MOST_INDEXED_SINGLY
            self._incoming = self._incoming | {predicate: {}} if is_one else _EveryProperty(dict)
            for owner, known in chain(self.new.items(), self.added.items()):
                for name in (predicate,) if is_one else known:
                    for found in known.get(name, ()):
                        self._incoming[name].setdefault(found, {})[owner] = None
        return self._incoming[predicate]


class _EveryProperty(defaultdict[Term, dict[Term, dict[Term, None]]]):
    """An index of uncommitted statements that is kept for all properties."""

    def __contains__(self, predicate: object) -> bool:
        return True


def in_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Split items into lists."""
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def _select(subject: Term, known: Description, predicate: Term | None, value: Term | None) -> list[Triple]:
    predicates = known if predicate is None else (predicate,)
    if value is None:
        return [(subject, p, o) for p in predicates for o in known.get(p, ())]
    return [(subject, p, value) for p in predicates if value in known.get(p, ())]


def _insert(known: Description, predicate: Term, value: Term) -> None:
    values = known.get(predicate, ())
    if isinstance(values, dict):
        values[value] = None
    else:
        known[predicate] = (*values, value) if len(values) < _FEW_VALUES else dict.fromkeys((*values, value))


def _delete(known: Description, predicate: Term, value: Term) -> bool:
    values = known.get(predicate, ())
    if value not in values:
        return False
    if len(values) == 1:
        del known[predicate]
    elif isinstance(values, dict):
        del values[value]
    else:
        known[predicate] = tuple(other for other in values if other != value)
    return True
