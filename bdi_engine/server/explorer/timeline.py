"""When each statement about one thing held. It reads that thing's beliefs, and no others."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from heapq import nlargest, nsmallest
from itertools import groupby, islice
from typing import Any

from bdi_engine.beliefs.belief import NEVER, Belief, prevailing
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.explain.provenance import Provenance
from bdi_engine.journal.node_names import is_part, number_of
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple, text_of, time_text
from bdi_engine.reader import Reader
from bdi_engine.record.record import Record

_MOST_VALUES = 20  # of one property in one belief
_MOST_PROPERTIES = 100
_BUSY = 1000  # beliefs about one thing
_LATELY = 5000  # beliefs about anything


def timeline(reader: Reader, name: str, limit: int, *, glance: bool = False) -> dict[str, Any]:
    """Return the spans in which each property of a thing had each value.

    `moments` are the times at which anything changed. A value holds from one of them up to, not at, another. With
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
        beliefs = [belief_base.belief(iri) for iri in nlargest(limit, iris, key=number_of)]
        first = min((belief.start for belief in beliefs), default=record.now)
        lasting = belief_base.live_about(thing) if unfinished else [iri for iri in iris if ends[iri] > first]
        older = set(lasting) - {belief.iri for belief in beliefs}
        beliefs += map(belief_base.belief, nsmallest(limit, older, key=number_of))
        said: dict[Term, list[tuple[Triple, Belief]]] = defaultdict(list)
        cut = len(older) > limit
        for belief in sorted(beliefs, key=lambda belief: belief.rank):
            for predicate, group in groupby(sorted(s for s in belief.statements if s[0] == thing), lambda s: s[1]):
                statements = list(group)
                said[predicate] += [(statement, belief) for statement in statements[:_MOST_VALUES]]
                cut |= len(statements) > _MOST_VALUES
        times = {time for rows in said.values() for s, belief in rows for time in (belief.start, belief.end(s))}
        moments = sorted(time for time in times if first <= time < NEVER)
        past = PastDefinitions(record)
        predicates = sorted(said, key=lambda predicate: (predicate != RDF.type, wording.noun(predicate)))
        return {
            "moments": [{"at": time_text(time), "text": wording.time(time)} for time in moments],
            "now": max(sum(time <= record.now for time in moments) - 1, 0),
            "properties": [
                {
                    "iri": text_of(p),
                    "name": wording.noun(p),
                    "functional": p in reader._mind.beliefs.current.functional,
                    "spans": list(_spans(provenance, past, p, said[p], moments)),
                }
                for p in predicates[:_MOST_PROPERTIES]
            ],
            "older": max(len(iris) - len(beliefs), 0),
            "unfinished": unfinished,
            "cut": cut or len(predicates) > _MOST_PROPERTIES,
        }


def _lately(record: Record, thing: Term) -> Iterator[Term]:
    """Those of the store's latest beliefs that are about a thing, latest first."""
    count = record.header["counts"]["belief"]
    for number in range(count, max(count - _LATELY, 0), -1):
        if (row := record.journal.beliefs.get(record.node(f"belief-{number}"))) and row.about == thing:
            yield row.iri


def _spans(
    provenance: Provenance,
    past: PastDefinitions,
    predicate: Term,
    said: list[tuple[Triple, Belief]],
    moments: list[datetime],
) -> Iterator[dict[str, Any]]:
    """Yield one property's spans. A value that was replaced as it began has a span that ends where it starts."""
    axiom = (predicate, RDF.type, OWL.FunctionalProperty)
    declarations = provenance.belief_base.supports(axiom)
    held: dict[tuple[Triple, Belief], list[int]] = {pair: [] for pair in said}
    for place, time in enumerate(moments):
        valid = [(statement, belief) for statement, belief in said if belief.valid(statement, time)]
        functional = past.is_known_background(axiom, time) or any(belief.valid(axiom, time) for belief in declarations)
        winners = set(prevailing((statement[2], belief) for statement, belief in valid)) if functional else None
        for statement, belief in valid:
            if winners is None or statement[2] in winners:
                held[statement, belief].append(place)
    for (statement, belief), places in held.items():
        runs = [[place for _, place in run] for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0])]
        spans = [(run[0], run[-1] + 1) for run in runs]
        if not spans and belief.start >= moments[0]:
            spans = [(moments.index(belief.start),) * 2]
        value = belief.as_given(statement)[2]
        inner = [s for s in belief.statements if s[0] == value] if value[0] == "_" else []
        for start, end in spans:
            yield {
                "from": start,
                "to": end,
                "text": "; ".join(provenance.wording.statements(inner)) or provenance.wording.name(value),
                "iri": text_of(value) if value[0] == "<" else None,
                "belief": text_of(belief.iri),
                "origin": belief.state.origin,
                "source": provenance.origin(belief).text.removesuffix(":"),
            }
