"""Writes the record's nodes, and commits them together with the world."""

import secrets
from collections.abc import Callable, Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any

from bdi_engine.changes import note_change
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
from bdi_engine.record.folder import FORMAT
from bdi_engine.record.ontology import install_ontology
from bdi_engine.record.vocabulary import BACKGROUND, BDI, BUILT_IN_PREFIXES, DEFINITION, ENG, INDEX, RECORD

_TYPE = RDF.type


def digest(*parts: str) -> str:
    """Return a short hash of the parts. It goes into stored names, so it must never change."""
    return blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()


def _new_header() -> dict[str, Any]:
    return {"format": FORMAT, "id": secrets.token_hex(8), "counts": {}, "respelt": []}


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
        self.header: dict[str, Any] = json_of(stored) if stored else _new_header()
        self.namespace = f"urn:bdi:{self.header['id']}:"
        self.before_commit: list[Callable[[], None]] = []  # hooks that write out what is buffered elsewhere
        self._processes: dict[tuple[Term, str, Term | None, datetime], Term] = {}
        self._justifications: dict[str, Term] = {}
        self._intervals: dict[tuple[datetime, datetime | None], Term] = {}

    @property
    def agent(self) -> Term:
        """Until an agent file names the agent, the store has a nameless one."""
        return str(self.header.get("agent") or self.node("agent"))

    @property
    def clock(self) -> datetime | None:
        """The time of the latest commit."""
        return datetime.fromisoformat(self.header["clock"]) if "clock" in self.header else None

    @property
    def now_literal(self) -> Term:
        return time_literal(self.now)

    def node(self, name: str) -> Term:
        """Return the IRI for a name in this store's own namespace."""
        return f"<{self.namespace}{name}>"

    def owns(self, term: Term) -> bool:
        """Return whether a term is in this store's own namespace."""
        return term.startswith(self.namespace, 1) and term[0] == "<"

    def prefixes(self) -> dict[str, str]:
        """Return the agent file's prefixes, then built-in ones, then those of loaded files. The first use wins."""
        own = self.index.value(ENG.store, ENG.agentPrefixes)
        learned = sorted(map(json_of, self.index.objects(ENG.store, ENG.prefix)))
        found: dict[str, str] = json_of(own) if own else {}
        for name, base in (*BUILT_IN_PREFIXES.items(), *((name, base) for _, name, base in learned)):
            found.setdefault(name, base)
        return found

    def learn_prefixes(self, prefixes: Mapping[str, str]) -> None:
        """Store those of a loaded file's prefixes whose names are still free."""
        known = self.prefixes() if prefixes else {}
        for name, base in prefixes.items():
            if name not in known:
                self.index.add((ENG.store, ENG.prefix, json_literal([self.count("prefix"), name, base])))

    def count(self, kind: str) -> int:
        """Increment a counter in the header, and return its new value."""
        counts: dict[str, int] = self.header["counts"]
        counts[kind] = counts.get(kind, 0) + 1
        return counts[kind]

    def tally(self, subject: Term, predicate: Term) -> int:
        """Return a counter that is kept in the index, as there are too many of its kind for the header."""
        return int(text_of(self.index.value(subject, predicate) or integer(0)))

    def add_to_tally(self, subject: Term, predicate: Term) -> int:
        """Increment a counter in the index, and return its new value."""
        number = self.tally(subject, predicate) + 1
        self.index.replace(subject, predicate, integer(number))
        return number

    def create(self, kind: str, node_class: Term, description: Description) -> Term:
        """Create a node named `kind-1`, `kind-2` and so on, in the order of making."""
        node = f"<{self.namespace}{kind}-{self.count(kind)}>"
        description[_TYPE] = (node_class,)
        self.graph.create(node, description)
        return node

    def shared(self, name: str, node_class: Term, description: Description) -> Term:
        """Return the node with this name, creating it on first use."""
        node = self.node(name)
        if not self.graph.describe(node):
            self.graph.create(node, {RDF.type: (node_class,), **description})
        return node

    def interval(self, start: datetime, end: datetime | None = None) -> Term:
        """Return the shared node for a time interval, which is open if it has no end."""
        if (interval := self._intervals.get((start, end))) is None:
            bounds = {BDI.hasStartTime: start} if end is None else {BDI.hasStartTime: start, BDI.hasEndTime: end}
            times = {bound: time_literal(moment) for bound, moment in bounds.items()}
            instants: Description = {
                bound: (self.shared(f"instant-{text_of(time)}", BDI.TimeInstant, {BDI.time: (time,)}),)
                for bound, time in times.items()
            }
            name = "interval-" + "--".join(map(text_of, times.values()))
            interval = self._intervals[start, end] = self.shared(name, BDI.TimeInterval, instants)
        return interval

    def moment(self) -> Term:
        """The interval of something that happens now."""
        return self.interval(self.now, self.now)

    def span(self, node: Term, predicate: Term = BDI.hasValidity) -> tuple[datetime, datetime | None]:
        """Return the start and end of a node's interval."""
        interval = self.get(node, predicate)
        end = self.graph.value(interval, BDI.hasEndTime)
        start = time_of(self.get(self.get(interval, BDI.hasStartTime), BDI.time))
        return start, time_of(self.get(end, BDI.time)) if end else None

    def time(self, node: Term) -> datetime:
        """Return when a process, world state, action or operator's command was recorded."""
        return self.span(node, BDI.atTime)[0]

    def close(self, node: Term, predicate: Term = BDI.hasValidity) -> None:
        """End a node's interval now."""
        begun_now = self.get(node, predicate) == self._intervals.get((self.now, None))
        start = self.now if begun_now else self.span(node, predicate)[0]
        self.graph.replace(node, predicate, self.interval(start, self.now))

    def justification(self, text: str) -> Term:
        """Return the shared justification node for a text."""
        if text not in self._justifications:
            said: Description = {RDFS.comment: (literal(text),)}
            self._justifications[text] = self.shared(f"justification-{digest(text)}", BDI.Justification, said)
        return self._justifications[text]

    def process(self, process_class: Term, justification: str, description: Description) -> Term:
        """Create a mental process that the agent carries out now."""
        description[BDI.isProcessedBy] = (self.agent,)
        description[BDI.atTime] = (self.moment(),)
        description[BDI.isJustifiedBy] = (self.justification(justification),)
        return self.create("process", process_class, description)

    def shared_process(self, process_class: Term, justification: str, trigger: Term | None) -> Term:
        """One process for all that happens for the same reason at the same time."""
        key = (process_class, justification, trigger, self.now)
        if key not in self._processes:
            triggered: Description = {BDI.isTriggeredBy: (trigger,)} if trigger else {}
            self._processes[key] = self.process(process_class, justification, triggered)
        return self._processes[key]

    def world_state(self, source: str, origin: str, sequence: int, description: Description) -> Term:
        """Create a world state that the agent perceives now."""
        description[ENG.source] = (literal(source),)
        description[ENG.origin] = (f'"{origin}"',)
        description[ENG.sequence] = (integer(sequence),)
        description[BDI.isPerceivedBy] = (self.agent,)
        description[BDI.atTime] = (self.moment(),)
        return self.create("state", BDI.WorldState, description)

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

    def gather(self) -> None:
        """Run the `before_commit` hooks, which put buffered writes into the graphs."""
        for save in self.before_commit:
            save()

    def commit(self, *, durable: bool = False) -> None:
        """Check and commit all changes, if there are any. With `durable`, they also survive a power cut."""
        self.gather()
        if not self.store.uncommitted_subjects and json_literal(self.header) == self.index.value(ENG.store, ENG.header):
            return
        if "agent" not in self.header:
            self.definition.add((self.agent, RDF.type, BDI.Agent))
        install_ontology(self.store, self.header)
        check_change(self.graph, self.definition)
        self.header["clock"] = self.now.isoformat()
        self.index.replace(ENG.store, ENG.header, json_literal(self.header))
        if self.store.folder:
            note_change()
        self.store.commit(durable=durable)
        self._intervals, self._processes = {}, {}
