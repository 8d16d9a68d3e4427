"""The record as it stood at an earlier time."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.definition.versions import Versions
from bdi_engine.journal.node_names import is_part, whole_of
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import RDF, Term, Triple, canonical
from bdi_engine.record.mapping import interval_node, span_of, with_times
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG, RECORD

# These have no time, and are there for other nodes.
_SHARED = (BDI.TimeInstant, BDI.TimeInterval, BDI.Justification, ENG.StatusReason)
_OF_THE_STATUS = (ENG.status, ENG.since, ENG.statusReason, ENG.heldUpBy)
_SET_AT_THE_END = (ENG.outcome, ENG.reason, ENG.results)


class PastRecord:
    """Yields the quads that the record had at a time, leaving out what was recorded later."""

    def __init__(self, record: Record, belief_base: BeliefBase, time: datetime) -> None:
        self._record, self._belief_base, self._time = record, belief_base, time
        self._known: dict[Term, bool] = {}

    @cached_property
    def _kinds(self) -> dict[Term, Term]:
        return {node: kind for node, _, kind in self._record.graph.match(None, RDF.type, None)}

    def belief_quads(self) -> Iterator[Quad]:
        journal = self._record.journal
        for belief in filter(self._is_known, journal.beliefs.all_keys()):
            yield from ((*statement, belief) for statement in journal.said.read(belief))

    def record_quads(self) -> Iterator[Quad]:
        record = self._record
        nodes = (node for node, kind in self._kinds.items() if kind not in _SHARED and self._is_known(node))
        described = with_times({node: self._described(node) for node in nodes}, record.namespace)
        reasons = {
            one for said in described.values() for p in (BDI.isJustifiedBy, ENG.statusReason) for one in said.get(p, ())
        }
        for node, said in (described | {reason: record.graph.describe(reason) for reason in reasons}).items():
            for predicate, values in said.items():
                yield from ((node, predicate, value, RECORD) for value in filter(self._is_known, values))

    def _is_known(self, term: Term) -> bool:
        """Return False for a node that was recorded later."""
        kind, graph = self._kinds.get(term), self._record.graph
        if kind is None or kind in _SHARED:
            return True
        if term not in self._known:
            maker = BDI.isModifiedBy if kind == BDI.Belief and is_part(term) else BDI.isGeneratedBy
            makers = graph.objects(term, maker) or graph.objects(term, BDI.isGeneratedBy)
            times = (span_of(interval)[0] for interval in graph.objects(term, BDI.atTime))
            self._known[term] = any(map(self._is_known, makers)) if makers else min(times) <= self._time
        return self._known[term]

    def _described(self, node: Term) -> Description:
        record, kind = self._record, self._kinds[node]
        said = dict(record.graph.describe(node))
        if kind == BDI.Belief:
            return said | self._validity(node)
        for predicate in said.keys() & (BDI.hasValidity, BDI.atTime):
            start, end = span_of(*said[predicate])
            if end and end > self._time:
                said = {name: values for name, values in said.items() if name not in _SET_AT_THE_END}
                said[predicate] = (interval_node(record.namespace, start),)
        if kind == BDI.Desire and record.journal.desires[node].since > self._time:
            said = {name: values for name, values in said.items() if name not in _OF_THE_STATUS}
        return said

    def _validity(self, node: Term) -> Description:
        """Return a belief's interval as it was known then, or nothing if it has not changed since.

        A belief ends in valid time, so what counts is when its end was learnt.
        """
        graph, whole = self._record.graph, whole_of(node)
        endings = (*graph.objects(whole, BDI.isSuppressedBy), *graph.objects(whole, BDI.isModifiedBy))
        if all(map(self._is_known, endings)):
            return {}
        belief = self._belief_base.read(whole, self._time)
        end = max(map(belief.end, self._record.journal.said.read(node)))
        interval = interval_node(self._record.namespace, belief.start, None if end == NEVER else max(end, belief.start))
        return {BDI.hasValidity: (interval,)}

    def definition(self) -> Iterator[Triple]:
        """Yield the definition graph of the time.

        Each version describes its own nodes anew, and leaves those that it drops.
        """
        record, versions = self._record, list(self._record.journal.versions)
        known = [version for version in versions if version.at <= self._time]
        in_force = PastDefinitions(record).latest_use(self._time)
        if in_force == Versions(record).current_node and len(known) == len(versions):
            yield from record.definition.match(None, None, None)
            return
        yield record.agent, RDF.type, BDI.Agent
        described: set[Term] = set()
        for version in sorted(known, key=lambda version: (version.iri == in_force, version.at), reverse=True):
            triples = Versions(record)[version.iri].triples
            yield from ((s, p, canonical(o)) for s, p, o in triples if s not in described or p == RDF.type)
            described.update(subject for subject, _, _ in triples)
