"""Fetches the whole answer to a CONSTRUCT query, as one source's report."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from bdi_engine.beliefs.belief_base import source_key
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.inputs import Filtered, check_source_name, source_name
from bdi_engine.errors import InputError
from bdi_engine.journal.node_names import number_of
from bdi_engine.mind import Mind
from bdi_engine.rdf.files import Content, Document
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.plain_text import read_plain_text
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.push_marks import MARK
from bdi_engine.record.record import digest
from bdi_engine.remote.address import services
from bdi_engine.remote.answers import all_rows, counted_rows
from bdi_engine.remote.changes import effects_after
from bdi_engine.remote.construct import Construct
from bdi_engine.remote.endpoint import Endpoint, Row

_APPEND = "Take it out, or give --append, with which nothing that is missing ends."


@dataclass
class Answer:
    """The statements that an endpoint gave, not yet believed."""

    source: str
    dataset: Term
    statements: list[Triple]
    prefixes: dict[str, str]
    seen: dict[Term, int]  # by graph: how far pushes had got before the remote store was asked

    def report(self, beliefs: Beliefs, *, overrule: bool) -> Mapping[str, list[Content]]:
        """Return the answer as input for `Beliefs.load`, without the agent's own pushed effects unless `overrule`.

        Its statements are put in a graph that names the remote store, by which a push knows what to expect there.
        """
        is_own = None if overrule else self._own_work(beliefs)
        kept = [triple for triple in self.statements if not (is_own and is_own(triple))]
        document = Document(kept, self.prefixes, {triple: [self.dataset] for triple in kept})
        fingerprint = sha256("\n".join(sorted(map(" ".join, kept))).encode()).hexdigest()
        return {
            self.source: [Filtered(self.source, fingerprint, lambda: document, list(set(self.statements) - set(kept)))]
        }

    def _own_work(self, beliefs: Beliefs) -> Callable[[Triple], bool] | None:
        """Return a test for statements that the agent itself pushed, or None if it has pushed nothing.

        Taken for a report, an old balance that it pushed would replace the present one.
        """
        pushes = beliefs.record.journal.pushes.where(dataset=self.dataset)
        graphs = {row.graph: row.tried for row in pushes if row.tried}
        if not graphs:
            return None
        tried = max(graphs.values())
        belief_base, source, functional = (
            beliefs.belief_base,
            source_key("load", self.source),
            beliefs.current.functional,
        )
        replaced = {
            (subject, predicate, identity(value))
            for graph, tried_there in graphs.items()
            for _, state in effects_after(beliefs, self.seen.get(graph, 0))
            for belief, (subject, predicate, value) in belief_base.ended_by(state.iri)
            if belief.state.origin == "effect" and number_of(belief.state.iri) <= tried_there
        }

        def is_own(triple: Triple) -> bool:
            subject, predicate, value = triple[0], triple[1], canonical(triple[2])
            supports = list(belief_base.supports((subject, predicate, value)))
            if any(belief.state.source_key == source for belief in supports):
                return False  # it has said so before, so this is no news anyway
            if predicate in functional:
                known = belief_base.values(subject, predicate)
                supports = [belief for other in known if identity(other) == identity(value) for belief in known[other]]
            return (subject, predicate, identity(value)) in replaced or any(
                belief.state.origin == "effect" and number_of(belief.state.iri) <= tried for belief in supports
            )

        return is_own


def fetch(
    mind: Mind,
    home: Path,
    url: str,
    query: str | os.PathLike[str],
    source: str | None,
    timeout: float,
    on_named: Callable[[str], object],
    *,
    append: bool,
) -> Answer:
    """Run a CONSTRUCT query at an endpoint. The agent's store is not locked during the request.

    `on_named` is told the source's name before the request, which may fail.
    """
    address, _ = services(url, None)
    endpoint = Endpoint(address, timeout)
    check_source_name(source)
    with mind.reading():
        prefixes = mind.record.prefixes()
        seen = {row.graph: row.seen for row in mind.record.journal.pushes.where(dataset=address.dataset)}
    text = query.removeprefix("\ufeff") if isinstance(query, str) else read_plain_text(Path(query))
    try:
        construct = Construct(text, prefixes)
    except SparqlError as error:
        raise InputError(f"{'The query' if isinstance(query, str) else printable(str(query))}, {error}.") from None
    if not source:
        asked = f"query-{digest(construct.wording)[:8]}" if isinstance(query, str) else source_name(Path(query), home)
        source = f"{address.name} {asked}"
    on_named(source)
    rows = all_rows(endpoint, construct.selection) if append else _all_that_match(endpoint, construct)
    statements = [triple for triple in construct.statements(rows) if not triple[0].startswith(MARK)]
    return Answer(source, address.dataset, statements, construct.prefixes, seen)


def _all_that_match(endpoint: Endpoint, construct: Construct) -> list[Row]:
    """Return a query's rows, or refuse it if a LIMIT, OFFSET or SERVICE may hide some."""
    if word := construct.hides_rows_by:
        raise InputError(f"With {word} inside its pattern, the query's answer cannot be shown to be whole. {_APPEND}")
    if not construct.without_window:
        return all_rows(endpoint, construct.selection)
    rows, total = counted_rows(endpoint, construct.selection, construct.without_window)
    if len(rows) != total:
        among = f" of {total:,}" if total is not None else ""
        raise InputError(
            f"With its LIMIT or OFFSET, the query gave {len(rows):,} rows{among}, and the others may still be true. "
            + _APPEND
        )
    return rows
