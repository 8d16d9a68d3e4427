"""Validates a whole record, or another tool's BDI document, against the shapes and the competency questions."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import chain, islice
from typing import NamedTuple

import pyoxigraph as ox

from bdi_engine.errors import RecordError, did_you_mean
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Graph, in_batches
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.oxigraph import graph_in, parsed
from bdi_engine.rdf.terms import RDF, RDFS, Term, Triple
from bdi_engine.record.checker import faults
from bdi_engine.record.conformance import PYSHACL_UP_TO, graph_of, shape_faults
from bdi_engine.record.graph import RecordGraph
from bdi_engine.record.importing import described_record
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.querying import Scope, run_query
from bdi_engine.record.questions import questions
from bdi_engine.record.views import shown, shown_record
from bdi_engine.record.violations import name_of
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES, DEFINITION, ENG, ONTOLOGY, RECORD

_RECORD_NODE = re.compile(r"<urn:bdi:[0-9a-f]+:")
_ORDER = re.compile(r"^ORDER BY .*", re.MULTILINE)  # which would be most of the cost of a question
_BATCH = 20_000  # nodes held in memory at once
_MOST_IN_MEMORY = 200_000  # nodes, which take about 1 GB
_LISTED = 50


class Finding(NamedTuple):
    """One fault that validation found."""

    node: Term | None  # None: about the whole
    message: str  # follows the node's name


@dataclass(frozen=True)
class Validation:
    """The result of a validation. `str` gives the report."""

    nodes_checked: int
    findings: list[Finding]
    answers: dict[str, int]  # how many rows each question gave
    prefixes: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def ok(self) -> bool:
        return not self.findings

    def __str__(self) -> str:
        prefixes = {**self.prefixes, **BUILT_IN_PREFIXES}
        answered = sum(map(bool, self.answers.values()))
        lines = [
            f"Checked {_counted(self.nodes_checked, 'node')} against the shapes.",
            f"Asked {len(self.answers)} competency questions; {answered} had answers.",
            "Nothing is wrong." if self.ok else f"Found {_counted(len(self.findings), 'fault')}:",
        ]
        for node, message in self.findings[:_LISTED]:
            lines.append(f"  {shorten(node, prefixes)} {message}." if node else f"  {message}.")
        if len(self.findings) > _LISTED:
            lines.append(f"  and {len(self.findings) - _LISTED:,} more.")
        return "\n".join(lines)


def validate_journal(
    journal: Journal, projection: Callable[[], ox.Store], now: datetime, zone: tzinfo, prefixes: Mapping[str, str]
) -> Validation:
    """Validate the committed record, which is projected anew in memory: that is far quicker than to ask the disk.

    One that is too large for that is read from `projection`, unless it is broken and so cannot be written there.
    """
    if any(islice(RecordGraph(journal).nodes(), _MOST_IN_MEMORY, None)):
        with suppress(RecordError):
            return validate_store(projection(), now, zone, prefixes)
    record, store = Graph(), ox.Store()
    for node, said in described_record(journal).items():
        record.create(node, said)
    definition = journal.graphs["definition"].match(None, None, None)
    for name, triples in ((RECORD, record.additions()), (DEFINITION, definition), (ONTOLOGY, ontology_triples())):
        store.extend(parsed((s, p, o, name) for s, p, o in triples))
    return validate_store(store, now, zone, prefixes, in_memory=record)


def validate_store(
    store: ox.Store,
    now: datetime,
    zone: tzinfo,
    prefixes: Mapping[str, str] | None = None,
    *,
    in_memory: Graph | None = None,
) -> Validation:
    """Validate a projected record, of which `in_memory` may be a copy. `prefixes` only shorten names in the report."""
    definition = graph_in(store, DEFINITION)
    typed = list((in_memory or graph_in(store, RECORD)).match(None, RDF.type, None))
    members = _members(chain(typed, definition.match(None, RDF.type, None)))
    nodes = list(dict.fromkeys(node for node, _, _ in typed))
    whole = list(islice(shown_record(store), PYSHACL_UP_TO + 1)) if len(nodes) <= PYSHACL_UP_TO else None
    if whole is not None and len(whole) <= PYSHACL_UP_TO:
        found = list(shape_faults(whole, "record"))
    else:
        found = []
        for batch in [nodes] if in_memory else in_batches(nodes, _BATCH):
            record = in_memory or graph_in(store, RECORD)
            found += faults(record, definition, ((node, record.describe(node)) for node in batch))
    answers, unanswered = _ask(store, "record", members, now, zone)
    return Validation(len(nodes), _findings(found, unanswered), answers, prefixes or {})


def validate_triples(
    triples: Iterable[Triple], now: datetime, zone: tzinfo, prefixes: Mapping[str, str] | None = None
) -> Validation:
    """Validate a document. Nodes that this engine wrote get the record's shapes, any others the general ones."""
    stated = list(dict.fromkeys(triples))
    members = _members(stated)
    nodes = set().union(*members.values())
    ours = {node for node in nodes if _RECORD_NODE.match(node)}
    found: list[tuple[Term | None, str]] = list(_unknown_terms(stated))
    if not nodes:
        found.append((None, "Nothing here has a class of the BDI ontology, so there was nothing to check"))
    if ours:
        # An export states all that it shows, so a missing statement is a fault even if its inverse remains.
        complete = list(shown(graph_of(stated)))
        for version in (stated, complete) if len(complete) > len(stated) else (stated,):
            found += [fault for fault in shape_faults(version, "record") if fault[0] in ours]
    if nodes - ours:
        typed = dict.fromkeys(chain(stated, ((n, RDF.type, kind) for kind, each in members.items() for n in each)))
        found += [fault for fault in shape_faults(list(shown(graph_of(typed))), "bdi") if fault[0] not in ours]
    store = ox.Store()
    for part, graph in ((stated, None), (ontology_triples(), ONTOLOGY)):
        store.extend(parsed((*triple, graph) for triple in part))
    answers, unanswered = _ask(store, "all", members, now, zone)
    return Validation(len(nodes), _findings(found, unanswered), answers, prefixes or {})


def _members(triples: Iterable[Triple]) -> dict[Term, set[Term]]:
    """The nodes of each class of the ontology, with those of its subclasses."""
    stated: dict[Term, set[Term]] = {}
    parents: dict[Term, list[Term]] = {}
    for subject, predicate, value in chain(triples, ontology_triples()):
        if predicate == RDF.type:
            stated.setdefault(value, set()).add(subject)
        elif predicate == RDFS.subClassOf:
            parents.setdefault(subject, []).append(value)
    members: dict[Term, set[Term]] = {}
    for kind, nodes in stated.items():
        lineage = [kind]
        for ancestor in lineage:
            lineage += [parent for parent in parents.get(ancestor, ()) if parent not in lineage]
            if ancestor in BDI or ancestor in ENG:
                members.setdefault(ancestor, set()).update(nodes)
    return members


def _unknown_terms(triples: Sequence[Triple]) -> Iterator[tuple[Term, str]]:
    known = {subject for subject, _, _ in ontology_triples()}
    used = {value if predicate == RDF.type else predicate for _, predicate, value in triples}
    for term in used - known:
        if term in BDI or term in ENG:
            yield term, f"is not a term of the ontology{did_you_mean(name_of(term), map(name_of, known))}"


def _ask(
    store: ox.Store, scope: Scope, members: Mapping[Term, Collection[Term]], now: datetime, zone: tzinfo
) -> tuple[dict[str, int], list[tuple[Term, str]]]:
    """How many answers each question has, and the nodes for which it should have one and has none."""
    answers, unanswered = {}, []
    for question in questions().values():
        results = run_query(store, _ORDER.sub("", question.text), {}, scope=scope, now=now, zone=zone)
        answers[question.name] = len(results)
        if question.covers:
            column = results.variables.index(question.covers[0])
            covered = {row[column] for row in results.terms}
            message = f'has no answer to "{question.wording}" ({question.name})'
            unanswered += [(node, message) for node in members.get(question.covers[1], ()) if node not in covered]
    return answers, unanswered


def _findings(*kinds: Iterable[tuple[Term | None, str]]) -> list[Finding]:
    ordered = (sorted(set(faults), key=lambda fault: (fault[0] or "", fault[1])) for faults in kinds)
    return [Finding(*fault) for fault in chain.from_iterable(ordered)]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
