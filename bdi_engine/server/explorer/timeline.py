"""When each statement about one thing held. It reads that thing's beliefs, and no others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from heapq import nlargest, nsmallest
from itertools import groupby, islice
from typing import Any, NamedTuple

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.beliefs.belief import NEVER, Belief, prevailing
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.explain.history import ending_step
from bdi_engine.explain.provenance import Provenance
from bdi_engine.journal.node_names import is_part, number_of
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple, text_of, time_text
from bdi_engine.reader import Reader
from bdi_engine.record.record import Record

_MOST_VALUES = 20  # of one property in one belief
_MOST_PROPERTIES = 100
_MOST_CAUSES = 3  # of one change, such as the files of one load
_BUSY = 1000  # beliefs about one thing
_LATELY = 5000  # beliefs about anything


class _Moment(NamedTuple):
    """When a change took effect. Those of one run share a time, and are told apart by their order."""

    time: datetime
    sequence: int


class _Said(NamedTuple):
    """A statement of a belief, which supports it from `start` up to, not at, `end`."""

    statement: Triple
    belief: Belief
    start: _Moment
    end: _Moment
    ended_by: Term | None  # a process


def timeline(reader: Reader, name: str, limit: int, *, glance: bool = False) -> dict[str, Any]:
    """Return the spans in which each property of a thing had each value.

    `moments` are its changes, each with its causes. A value holds from one of them up to, not at, another. With
    `glance`, a thing with many beliefs takes a bounded time and is `unfinished`: it lacks older beliefs that have
    ended.
    """
    with reader._mind.reading():
        provenance = Provenance(reader._mind.desires)
        record, belief_base, wording = provenance.record, provenance.belief_base, provenance.wording
        thing = find_thing(record, name)
        rows = islice(record.journal.beliefs.where(about=thing), _BUSY if glance else None)
        ends = {row.iri: row.end or NEVER for row in rows}
        unfinished = glance and len(ends) == _BUSY
        iris = [iri for iri in (islice(_lately(record, thing), limit) if unfinished else ends) if not is_part(iri)]
        latest = set(nlargest(limit, iris, key=number_of))
        first = min((_Moment(*belief_base.belief(iri).rank) for iri in latest), default=_Moment(record.now, 0))
        lasting = belief_base.live_about(thing) if unfinished else [iri for iri in iris if ends[iri] > first.time]
        older = set(lasting) - latest
        # One that ended at the same time may have done so later in the run. Only the run's first and last are read.
        tied = sorted((iri for iri in iris if ends.get(iri) == first.time and iri not in latest), key=number_of)
        chosen = {*latest, *nsmallest(limit, older, key=number_of), *tied[:limit], *tied[-limit:]}
        said: dict[Term, list[_Said]] = defaultdict(list)
        cut, shown = len(older) > limit, set[Term]()
        beliefs = sorted(map(belief_base.belief, chosen), key=lambda one: (one.rank, number_of(one.iri)))
        begun = {(one.state.source, one.start): one.state.sequence for one in reversed(beliefs)}
        for belief in beliefs:
            own = (one for one in _said(provenance, belief, thing, begun) if one.end > first or one.start >= first)
            for predicate, group in groupby(own, lambda one: one.statement[1]):
                values = list(group)
                said[predicate] += values[:_MOST_VALUES]
                cut |= len(values) > _MOST_VALUES
                shown.add(belief.iri)
        predicates = sorted(said, key=lambda predicate: (predicate != RDF.type, wording.noun(predicate)))
        causes = _causes(provenance, [one for predicate in predicates for one in said[predicate]], first)
        moments, past = sorted(causes), PastDefinitions(record)
        return {
            "moments": [
                {"at": time_text(time), "change": order, "text": wording.time(time), "causes": causes[time, order]}
                for time, order in moments
            ],
            "now": max(sum(time <= record.now for time, _ in moments) - 1, 0),
            "properties": [
                {
                    "iri": text_of(p),
                    "name": wording.noun(p),
                    "functional": p in reader._mind.beliefs.current.functional,
                    "spans": _spans(provenance, past, p, said[p], moments),
                }
                for p in predicates[:_MOST_PROPERTIES]
            ],
            "older": len(set(iris) - shown - latest),
            "unfinished": unfinished,
            "cut": cut or len(predicates) > _MOST_PROPERTIES,
        }


def _lately(record: Record, thing: Term) -> Iterator[Term]:
    """Those of the store's latest beliefs that are about a thing, latest first."""
    count = record.header["counts"]["belief"]
    for number in range(count, max(count - _LATELY, 0), -1):
        if (row := record.journal.beliefs.get(record.node(f"belief-{number}"))) and row.about == thing:
            yield row.iri


def _said(
    provenance: Provenance, belief: Belief, thing: Term, begun: Mapping[tuple[str, datetime], int]
) -> Iterator[_Said]:
    """A back-dated report ends where one that came before it begins. `begun` has the sequence of those."""
    journal, start, endings = provenance.journal, _Moment(*belief.rank), provenance.endings(belief)
    for statement in sorted(statement for statement in belief.statements if statement[0] == thing):
        process, end = endings.get(statement), belief.end(statement)
        cause = journal.world_states[journal.processes[process].trigger] if process else None
        is_then = cause and (cause.valid_from or cause.at) == end
        sequence = cause.sequence if cause and is_then else begun.get((belief.state.source, end), 0)
        yield _Said(statement, belief, start, max(start, _Moment(end, sequence)), process)


def _causes(
    provenance: Provenance, said: list[_Said], first: _Moment
) -> dict[tuple[datetime, int], list[dict[str, str]]]:
    """Return the moments from `first` on, each with what began beliefs then or, failing that, ended them."""
    begun, ended = defaultdict[_Moment, dict[Term, _Said]](dict), defaultdict[_Moment, dict[Term | None, _Said]](dict)
    for one in said:
        begun[one.start][one.belief.state.iri] = ended[one.end][one.ended_by] = one
    causes = dict[tuple[datetime, int], list[dict[str, str]]]()
    for moment in (moment for moment in {*begun, *ended} if first <= moment and moment.time < NEVER):
        steps = [provenance.origin(one.belief) for one in islice(begun[moment].values(), _MOST_CAUSES)] or [
            ending_step(provenance, one.belief, one.statement, one.ended_by)
            for one in islice(ended[moment].values(), _MOST_CAUSES)
            if one.ended_by
        ]
        causes[moment] = [
            {"text": step.text.rstrip(":."), "iri": text_of(step.facts.get("cause") or step.node or "")}
            for step in steps
        ]
    return causes


def _spans(
    provenance: Provenance,
    past: PastDefinitions,
    predicate: Term,
    said: list[_Said],
    moments: list[tuple[datetime, int]],
) -> list[dict[str, Any]]:
    """Return one property's spans. A value that never held has a span that ends where it starts."""
    axiom = (predicate, RDF.type, OWL.FunctionalProperty)
    declarations = provenance.belief_base.supports(axiom)
    held: dict[_Said, list[int]] = {one: [] for one in said}
    numbers = []  # at each moment, its only value, if that is a number
    for place, moment in enumerate(moments):
        time, valid = moment[0], [one for one in said if one.start <= moment < one.end]
        if past.is_known_background(axiom, time) or any(belief.valid(axiom, time) for belief in declarations):
            winners = prevailing((one.statement[2], one.belief) for one in valid)
            valid = [one for one in valid if one.statement[2] in winners]
        for one in valid:
            held[one].append(place)
        values = {one.statement[2]: one.belief.as_given(one.statement)[2] for one in valid}
        numbers.append(_number(*values.values()) if len(values) == 1 else None)
    found = []
    for (statement, belief, begins, _, _), places in held.items():
        runs = [[place for _, place in run] for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0])]
        spans = [(run[0], run[-1] + 1) for run in runs]
        if not spans and begins >= moments[0]:
            spans = [(moments.index(begins),) * 2]
        value = belief.as_given(statement)[2]
        inner = [s for s in belief.statements if s[0] == value] if value[0] == "_" else []
        for start, end in spans:
            old, new = numbers[start - 1] if start else None, numbers[start]
            found.append(
                {
                    "from": start,
                    "to": end,
                    "text": "; ".join(provenance.wording.statements(inner)) or provenance.wording.name(value),
                    "difference": None if old is None or new in (None, old) else f"{new - old:+f}",
                    "iri": text_of(value) if value[0] == "<" else None,
                    "belief": text_of(belief.iri),
                    "origin": belief.state.origin,
                    "source": provenance.origin(belief).text.removesuffix(":"),
                }
            )
    return found


def _number(value: Term) -> Decimal | None:
    """Return a number with the decimal places that it was written with."""
    return None if amount(value) is None else Decimal(text_of(value))
