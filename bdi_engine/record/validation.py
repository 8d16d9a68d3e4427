"""Validates a whole record, or another tool's BDI document, against the shapes and the competency questions."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import chain
from typing import NamedTuple

import pyoxigraph as ox

from bdi_engine.errors import did_you_mean
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.oxigraph import OxigraphStore, parsed
from bdi_engine.rdf.terms import RDF, RDFS, Term, Triple
from bdi_engine.record.checker import faults
from bdi_engine.record.conformance import graph_of, shape_faults
from bdi_engine.record.graph import RecordGraph
from bdi_engine.record.mapping import KINDS, kind_of
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.querying import Scope, run_query
from bdi_engine.record.questions import properties_asked, questions
from bdi_engine.record.views import shown
from bdi_engine.record.violations import name_of
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES, ENG, ONTOLOGY, RECORD

_RECORD_NODE = re.compile(r"<urn:bdi:[0-9a-f]+:")
_ORDER = re.compile(r"^ORDER BY .*", re.MULTILINE)  # which would be most of the cost of a question
_FIRST_COLUMN = re.compile(r"^SELECT [^?]*\?(\w+)", re.MULTILINE)
_REACH = 3  # links, from the node that an answer is about to the furthest that it depends on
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


def validate_journal(journal: Journal, now: datetime, zone: tzinfo, prefixes: Mapping[str, str]) -> Validation:
    """Validate the committed record, a batch at a time. `prefixes` only shorten names in the report.

    Each batch is projected into a small store in memory, with what it refers to, and the answers about its own nodes
    are counted. That is far quicker than to write and ask the store on disk, and works for a broken record.
    """
    record, definition, asked = RecordGraph(journal), journal.graphs["definition"], properties_asked()
    # All goes into one graph, which spares each pattern a look-up in the others.
    terms = chain(definition.match(None, None, None), ontology_triples())
    common = [(s, p, o, RECORD) for s, p, o in terms if p in asked]
    checked, answers = 0, Counter[str]()
    found: list[tuple[Term, str]] = []
    unanswered: list[tuple[Term, str]] = []

    def ask(described: dict[Term, Description], is_own: Callable[[Term], bool], types: Iterable[Triple]) -> None:
        furthest = described
        for _ in range(_REACH):
            furthest = {n: said for n, said in record.referred_to(furthest, asked).items() if n not in described}
            described = described | furthest
        quads = [(s, p, o, RECORD) for s, said in described.items() for p in said if p in asked for o in said[p]]
        (projected := OxigraphStore(None)).add(chain(common, quads))
        counts, missing = _ask(projected.store, "record", _members(types), now, zone, is_own)
        answers.update(counts)
        unanswered.extend(missing)

    # The definition's own nodes come first. The record says which planning each of its plans came from.
    plannings = {node: record.describe(node) for node, _, _ in record.match(None, BDI.defines, None)}
    ask(plannings, lambda node: kind_of(node, journal.namespace) not in KINDS, definition.match(None, RDF.type, None))
    for batch in record.describe_committed(record.nodes()):
        checked += len(batch)
        found += faults(record.around(batch), definition, batch.items())
        ask(batch, batch.__contains__, ((n, RDF.type, kind) for n in batch for kind in batch[n].get(RDF.type, ())))
    return Validation(checked, _findings(found, unanswered), dict(answers), prefixes)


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
    store: ox.Store,
    scope: Scope,
    members: Mapping[Term, set[Term]],
    now: datetime,
    zone: tzinfo,
    is_own: Callable[[Term], bool] = bool,
) -> tuple[dict[str, int], list[tuple[Term, str]]]:
    """How many answers each question has about some nodes, and the members for which it should have one and has none.

    An answer is about the node in the column that the question covers, or else in its first.
    """
    answers, unanswered = {}, []
    for question in questions().values():
        column = question.covers[0] if question.covers else _FIRST_COLUMN.findall(question.text)[0]
        text = _ORDER.sub("", question.text).replace("\nSELECT", f"\nSELECT ?{column} {{ SELECT", 1) + "}"
        about = [node for (node,) in run_query(store, text, {}, scope=scope, now=now, zone=zone).terms if node]
        answers[question.name] = sum(map(is_own, about))
        if question.covers:
            message = f'has no answer to "{question.wording}" ({question.name})'
            unanswered += [(node, message) for node in members.get(question.covers[1], set()).difference(about)]
    return answers, unanswered


def _findings(*kinds: Iterable[tuple[Term | None, str]]) -> list[Finding]:
    ordered = (sorted(set(faults), key=lambda fault: (fault[0] or "", fault[1])) for faults in kinds)
    return [Finding(*fault) for fault in chain.from_iterable(ordered)]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
