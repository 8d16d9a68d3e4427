"""The shipped SHACL shapes as plain Python checks, because pyshacl is too slow to run before every commit.

Only the constraints that the shipped files use are compiled; any other is refused. `sh:class` and `sh:targetClass`
look at stated types alone.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple, TypeAlias

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import RDF, RDFS, SH, XSD, Term, Triple, datatype_of, is_literal, text_of
from bdi_engine.record.screening import Batch, Screen, has_fitting, has_some
from bdi_engine.record.views import Route, follow, stated
from bdi_engine.record.violations import Violation, name_of, wording

Test: TypeAlias = Callable[[Statements, Term], bool]
Run: TypeAlias = Callable[[Statements, Term], Sequence[Violation]]

_TYPE = RDF.type
_WORTH_SCREENING = 8  # nodes of one class
_NOT_CONSTRAINTS = {_TYPE, RDFS.comment, SH.path, SH.message, SH.targetClass}
_ON_ALL_VALUES = {SH.minCount, SH.maxCount, SH.hasValue, SH.lessThanOrEquals}
_FIRST_CHARACTERS = {SH.IRI: "<", SH.Literal: '"', SH.BlankNode: "_", SH.BlankNodeOrIRI: "<_"}


class _Check(NamedTuple):
    """One compiled constraint or property shape."""

    run: Run
    inputs: frozenset[Term] | None  # the node's own properties that settle the verdict; None if others have a say
    passes_without_inputs: bool = False
    screen: Screen | None = None


class Shapes:
    """A compiled shapes graph.

    `routes` says how a property is found, for data that does not state all that it shows.
    """

    def __init__(self, triples: Iterable[Triple], routes: Callable[[Term], Iterable[Route]] | None = None) -> None:
        self._routes = routes or (lambda predicate: [stated(predicate)])
        self._said: dict[Term, dict[Term, list[Term]]] = {}
        for subject, predicate, value in triples:
            self._said.setdefault(subject, {}).setdefault(predicate, []).append(value)
        self._bearing_on = lru_cache(maxsize=512)(self._checks_for)
        self._by_class: dict[Term, list[_Check]] = {}
        for shape, said in self._said.items():
            if other := [p for p in said if p.startswith(SH.target[:-1]) and p != SH.targetClass]:
                raise _unsupported(other[0])
            checks = self._checks(shape) if SH.targetClass in said else []
            for target in said.get(SH.targetClass, ()):
                self._by_class.setdefault(target, []).extend(checks)

    def violations(self, batch: Batch) -> Iterator[Violation]:
        """Yield the violations in a batch. Most nodes share their values, so each set of them is tried once."""
        graph = batch.graph
        for types, members in batch.by_types.items():
            for check in self._bearing_on(types, frozenset(members.properties)):
                is_few = len(members.nodes) < _WORTH_SCREENING
                suspects = members.nodes if is_few or not check.screen else check.screen(batch, members)
                if is_few or not check.inputs:
                    for node in suspects:
                        yield from check.run(graph, node)
                elif suspects:
                    keys = members.keys(check.inputs)
                    samples = dict(zip(keys, members.nodes, strict=True))
                    failing = {key for key, node in samples.items() if check.run(graph, node)}
                    for key, node in zip(keys, members.nodes, strict=True) if failing else ():
                        if key in failing:
                            yield from check.run(graph, node)

    def message(self, violation: Violation) -> str:
        """Return a violation in words, to follow its node's name."""
        said = self._said[violation.shape]
        if SH.message in said:
            return text_of(said[SH.message][0])
        path = "/".join(name_of(step) for start in said.get(SH.path, ()) for step in self._members(start))
        expected = self._members(said[violation.constraint][0])
        classes = [self._said.get(member, {}).get(SH["class"], [member])[0] for member in expected]
        return wording(violation.constraint, path, classes, violation.value)

    def _checks_for(self, types: tuple[Term, ...], properties: frozenset[Term]) -> list[_Check]:
        """Return the checks that nodes of these classes, with only these properties, could fail."""
        checks = dict.fromkeys(check for kind in types for check in self._by_class.get(kind, ()))
        return [c for c in checks if not (c.passes_without_inputs and c.inputs and c.inputs.isdisjoint(properties))]

    def _members(self, head: Term) -> list[Term]:
        """The members of a list. Anything else is its own only member."""
        cell = self._said.get(head, {})
        if RDF.first in cell:
            return cell[RDF.first] + self._members(cell[RDF.rest][0])
        return [] if head == RDF.nil else [head]

    def _constraints(self, shape: Term) -> list[tuple[Term, Term]]:
        said = self._said.get(shape, {})
        return [(p, value) for p, values in said.items() if p not in _NOT_CONSTRAINTS for value in values]

    def _checks(self, shape: Term) -> list[_Check]:
        if SH.path in self._said.get(shape, {}):
            return [self._property_check(shape)]
        checks = []
        for constraint, parameter in self._constraints(shape):
            checks += (
                self._checks(parameter)
                if constraint == SH.property
                else [self._node_check(shape, constraint, parameter)]
            )
        return checks

    def _node_check(self, shape: Term, constraint: Term, parameter: Term) -> _Check:
        test = self._test(constraint, parameter)
        inputs = None
        if constraint in (SH["or"], SH.xone, SH["not"]):
            parts = [check.inputs for member in self._members(parameter) for check in self._checks(member)]
            inputs = None if None in parts else frozenset(p for part in parts for p in part or ())
        return _Check(
            lambda graph, node: () if test(graph, node) else [Violation(node, shape, constraint, node)], inputs
        )

    def _property_check(self, shape: Term) -> _Check:
        said = self._said[shape]
        ways = self._path(said[SH.path][0])
        tests = [(p, self._test(p, parameter)) for p, parameter in self._constraints(shape) if p not in _ON_ALL_VALUES]
        least = int(text_of(said[SH.minCount][0])) if SH.minCount in said else 0
        most = int(text_of(said[SH.maxCount][0])) if SH.maxCount in said else None
        required = said.get(SH.hasValue, [])
        ceilings = [route for predicate in said.get(SH.lessThanOrEquals, ()) for route in self._path(predicate)]
        one_is_enough = least == 1 and len(self._constraints(shape)) == 1
        read, read_ceilings = _reader(ways, one_is_enough), _reader(ceilings, False)

        def run(graph: Statements, node: Term) -> list[Violation]:
            values = read(graph, node)
            found = []
            if len(values) < least:
                found.append(Violation(node, shape, SH.minCount))
            if most is not None and len(values) > most:
                found.append(Violation(node, shape, SH.maxCount))
            for constraint, test in tests:
                for value in values:
                    if not test(graph, value):
                        found.append(Violation(node, shape, constraint, value))
            if required and not all(value in values for value in required):
                found.append(Violation(node, shape, SH.hasValue))
            if ceilings:
                late = [v for v, ceiling in product(values, read_ceilings(graph, node)) if not _no_later(v, ceiling)]
                found += [Violation(node, shape, SH.lessThanOrEquals, value) for value in late]
            return found

        firsts = [route.steps[0] for route in ways + ceilings]
        inputs = None if any(step.backwards for step in firsts) else frozenset(step.predicate for step in firsts)
        if required or ceilings:
            return _Check(run, inputs, not least and not required)
        if one_is_enough:
            return _Check(run, inputs, False, has_some(ways))
        classes = said.get(SH["class"], ())
        others = [test for constraint, test in tests if constraint != SH["class"]]
        return _Check(run, inputs, not least, has_fitting(ways, least, most, classes, others))

    def _path(self, path: Term) -> list[Route]:
        links = self._members(path)
        if any(link[0] != "<" for link in links):
            raise _unsupported(SH.path)
        choices = list(product(*map(self._routes, links)))
        if any(route.subject_class or route.value_class for choice in choices for route in choice) and len(links) > 1:
            raise _unsupported(SH.path)
        return [choice[0]._replace(steps=tuple(step for route in choice for step in route.steps)) for choice in choices]

    def _test(self, constraint: Term, parameter: Term) -> Test:
        """A constraint on one value."""
        if constraint == SH["class"]:
            return lambda graph, value: parameter in graph.objects(value, _TYPE)
        if constraint == SH.datatype and parameter == XSD.string:
            return lambda _, value: value[-1] == '"'
        if constraint == SH.datatype and parameter in _WELL_FORMED:
            suffix, well_formed = f'"^^{parameter}', _WELL_FORMED[parameter]
            return lambda _, value: value.endswith(suffix) and bool(well_formed(value[1 : -len(suffix)]))
        if constraint == SH.nodeKind and parameter in _FIRST_CHARACTERS:
            return lambda _, value: value[0] in _FIRST_CHARACTERS[parameter]
        if constraint == SH["in"]:
            allowed = frozenset(self._members(parameter))
            return lambda _, value: value in allowed
        if constraint not in (SH["or"], SH.xone, SH["not"]):
            raise _unsupported(constraint)
        members = [self._conforms(member) for member in self._members(parameter)]
        if constraint == SH["or"]:
            return lambda graph, value: any(member(graph, value) for member in members)
        passes = 1 if constraint == SH.xone else 0
        return lambda graph, value: sum(member(graph, value) for member in members) == passes

    def _conforms(self, shape: Term) -> Test:
        runs = [check.run for check in self._checks(shape)]
        if len(runs) == 1:
            return lambda graph, value: not runs[0](graph, value)
        return lambda graph, value: not any(run(graph, value) for run in runs)


def _reader(ways: list[Route], one_is_enough: bool) -> Callable[[Statements, Term], Collection[Term]]:
    """A function from a node to its distinct values. Nearly all routes are one or two steps forwards."""
    if any(step.backwards for route in ways for step in route.steps) or any(any(route[1:]) for route in ways):
        limit = 1 if one_is_enough else None
        return lambda graph, node: set(islice((v for route in ways for v in follow(graph, node, route)), limit))
    chains = [[step.predicate for step in route.steps] for route in ways]
    if len(chains) == 1 and len(chains[0]) == 1:
        predicate = chains[0][0]
        return lambda graph, node: graph.objects(node, predicate)
    split = [(chain[0], chain[1:]) for chain in chains]

    def read(graph: Statements, node: Term) -> Collection[Term]:
        found: set[Term] = set()
        for first, rest in split:
            values = graph.objects(node, first)
            for link in rest:
                values = [value for middle in values for value in graph.objects(middle, link)]
            found.update(values)
        return found

    return read


def _unsupported(term: Term) -> ValueError:
    return ValueError(f"The shape checker cannot compile this use of {name_of(term)}.")


@lru_cache(maxsize=1024)
def _moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _no_later(value: Term, ceiling: Term) -> bool:
    first, second = (
        _moment(text_of(term)) if is_literal(term) and datatype_of(term) == XSD.dateTime else None
        for term in (value, ceiling)
    )
    return first is not None and second is not None and first <= second


_WELL_FORMED: dict[Term, Callable[[str], object]] = {
    XSD.integer: re.compile(r"[+-]?[0-9]+").fullmatch,
    XSD.boolean: {"true", "false", "1", "0"}.__contains__,
    XSD.dateTime: _moment,
}
