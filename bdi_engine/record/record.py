"""Writes the record's nodes, and commits them together with the world."""

import secrets
from datetime import datetime
from hashlib import blake2b
from typing import Any

from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.store import Store
from bdi_engine.rdf.terms import (
    RDF,
    RDFS,
    Term,
    integer,
    json_literal,
    json_of,
    literal,
    text_of,
    time_literal,
    time_of,
)
from bdi_engine.record.checker import check_change
from bdi_engine.record.ontology import install_ontology
from bdi_engine.record.vocabulary import BACKGROUND, BDI, DEFINITION, ENG, INDEX, RECORD


def digest(*parts: str) -> str:
    return blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()


class Record:
    """The graphs of one agent's store. `now` is the time that new nodes carry."""

    def __init__(self, store: Store, now: datetime) -> None:
        self.store = store
        self.now = now
        self.world = store.graph(None)
        self.graph = store.graph(RECORD)
        self.definition = store.graph(DEFINITION)
        self.background = store.graph(BACKGROUND)
        self.index = store.graph(INDEX)
        stored = self.index.value(ENG.store, ENG.header)
        self.header: dict[str, Any] = json_of(stored) if stored else {"id": secrets.token_hex(8), "counts": {}}
        self.namespace = f"urn:bdi:{self.header['id']}:"
        self._intervals: dict[tuple[datetime, datetime | None], Term] = {}

    @property
    def agent(self) -> Term:
        """Until an agent file names the agent, the store has a nameless one."""
        return str(self.header.get("agent") or self.node("agent"))

    @property
    def clock(self) -> datetime | None:
        """The time of the latest commit."""
        return datetime.fromisoformat(self.header["clock"]) if "clock" in self.header else None

    def node(self, name: str) -> Term:
        return f"<{self.namespace}{name}>"

    def owns(self, term: Term) -> bool:
        return term.startswith(self.namespace, 1) and term[0] == "<"

    def count(self, kind: str) -> int:
        counts: dict[str, int] = self.header["counts"]
        counts[kind] = counts.get(kind, 0) + 1
        return counts[kind]

    def create(self, kind: str, node_class: Term, description: Description) -> Term:
        """A new node named `kind-1`, `kind-2` and so on. The number is the order of making."""
        node = f"<{self.namespace}{kind}-{self.count(kind)}>"
        description[RDF.type] = (node_class,)
        self.graph.create(node, description)
        return node

    def shared(self, name: str, node_class: Term, description: Description) -> Term:
        """A node that its name identifies, made on first use."""
        node = self.node(name)
        if not self.graph.describe(node):
            self.graph.create(node, {RDF.type: (node_class,), **description})
        return node

    def interval(self, start: datetime, end: datetime | None = None) -> Term:
        if (start, end) not in self._intervals:
            bounds = {BDI.hasStartTime: start} if end is None else {BDI.hasStartTime: start, BDI.hasEndTime: end}
            times = {bound: time_literal(moment) for bound, moment in bounds.items()}
            instants: Description = {
                bound: (self.shared(f"instant-{text_of(time)}", BDI.TimeInstant, {BDI.time: (time,)}),)
                for bound, time in times.items()
            }
            name = "interval-" + "--".join(map(text_of, times.values()))
            self._intervals[start, end] = self.shared(name, BDI.TimeInterval, instants)
        return self._intervals[start, end]

    def moment(self) -> Term:
        """The interval of something that happens now."""
        return self.interval(self.now, self.now)

    def span(self, node: Term, predicate: Term = BDI.hasValidity) -> tuple[datetime, datetime | None]:
        interval = self.get(node, predicate)
        end = self.graph.value(interval, BDI.hasEndTime)
        start = time_of(self.get(self.get(interval, BDI.hasStartTime), BDI.time))
        return start, time_of(self.get(end, BDI.time)) if end else None

    def time(self, node: Term) -> datetime:
        """When a process, world state, action or word was recorded."""
        return self.span(node, BDI.atTime)[0]

    def close(self, node: Term, predicate: Term = BDI.hasValidity) -> None:
        """End a node's interval now."""
        self.graph.replace(node, predicate, self.interval(self.span(node, predicate)[0], self.now))

    def justification(self, text: str) -> Term:
        return self.shared(f"justification-{digest(text)}", BDI.Justification, {RDFS.comment: (literal(text),)})

    def process(self, process_class: Term, justification: str, description: Description) -> Term:
        description[BDI.isProcessedBy] = (self.agent,)
        description[BDI.atTime] = (self.moment(),)
        description[BDI.isJustifiedBy] = (self.justification(justification),)
        return self.create("process", process_class, description)

    def world_state(self, source: str, origin: str, sequence: int, description: Description) -> Term:
        description[ENG.source] = (literal(source),)
        description[ENG.origin] = (f'"{origin}"',)
        description[ENG.sequence] = (integer(sequence),)
        description[BDI.isPerceivedBy] = (self.agent,)
        description[BDI.atTime] = (self.moment(),)
        state = self.header["state"] = self.create("state", BDI.WorldState, description)
        return state

    def get(self, node: Term, predicate: Term) -> Term:
        """The value of a property that the shapes require."""
        value = self.graph.value(node, predicate)
        assert value is not None, f"{node} has no {predicate}"
        return value

    def text(self, node: Term, predicate: Term) -> str | None:
        value = self.graph.value(node, predicate)
        return value and text_of(value)

    def data(self, node: Term, predicate: Term) -> Any:
        """A property whose value is JSON, or None."""
        value = self.graph.value(node, predicate)
        return value and json_of(value)

    def commit(self, *, durable: bool = False) -> None:
        if not self.store.uncommitted_subjects:
            return
        if "agent" not in self.header:
            self.definition.add((self.agent, RDF.type, BDI.Agent))
        install_ontology(self.store, self.header)
        check_change(self.graph, self.definition)
        self.header["clock"] = self.now.isoformat()
        self.index.replace(ENG.store, ENG.header, json_literal(self.header))
        self.store.commit(durable=durable)
        self._intervals.clear()
