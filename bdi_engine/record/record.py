"""Writes the record's nodes, and commits them together with the world."""

from collections.abc import Callable, Mapping
from datetime import datetime
from hashlib import blake2b
from pathlib import Path

from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import JustificationRow, PrefixRow, ProcessKind, ProcessRow, Tally, TallyRow
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import (
    RDF,
    Term,
    time_literal,
)
from bdi_engine.record.event_log import EventLog
from bdi_engine.record.graph import RecordGraph, agent_of
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES

_CACHED_JUSTIFICATIONS = 1000


def digest(*parts: str) -> str:
    """Return a short hash of the parts. It goes into stored names, so it must never change."""
    return blake2b("\n".join(parts).encode(), digest_size=10).hexdigest()


class Record:
    """One agent's journal, at a time. `now` is the time that new nodes carry."""

    def __init__(self, journal: Journal, now: datetime) -> None:
        self.journal = journal
        self.now = now
        self.header, self.namespace = journal.header, journal.namespace
        self.world = journal.graphs["world"]
        self.definition = journal.graphs["definition"]
        self.background = journal.graphs["background"]
        self.graph = RecordGraph(journal)
        self.events = EventLog(journal)
        self.before_commit: list[Callable[[], None]] = []  # hooks that write out what is buffered elsewhere
        self._processes: dict[tuple[str, str, Term | None, datetime], Term] = {}
        self._justifications: dict[str, Term] = {}
        self._prefixes: dict[str, list[tuple[str, str]]] = {}

    @property
    def folder(self) -> Path | None:
        """The store's folder, or None if it is in memory."""
        return file.parent if (file := self.journal.database.file) else None

    @property
    def agent(self) -> Term:
        return agent_of(self.journal)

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
        found: dict[str, str] = {}
        for name, base in (*self._prefixes_of("agent"), *BUILT_IN_PREFIXES.items(), *self._prefixes_of("load")):
            found.setdefault(name, base)
        return found

    def shortened(self, *terms: Term) -> str:
        """Return terms as a message shows them, with prefixes and with spaces between."""
        prefixes = self.prefixes()
        return " ".join(shorten(term, prefixes) for term in terms)

    def set_agent_prefixes(self, prefixes: Mapping[str, str]) -> None:
        if list(prefixes.items()) != self._prefixes_of("agent"):
            self.journal.prefixes.delete_where(origin="agent")
            for position, (name, base) in enumerate(prefixes.items()):
                self.journal.prefixes.put(PrefixRow("agent", position, name, base))
            self._prefixes = {}

    def learn_prefixes(self, prefixes: Mapping[str, str]) -> None:
        """Store those of a loaded file's prefixes whose names are still free."""
        known = self.prefixes() if prefixes else {}
        for name, base in prefixes.items():
            if name not in known:
                self.journal.prefixes.put(PrefixRow("load", self.count("prefix"), name, base))
                self._prefixes = {}

    def _prefixes_of(self, origin: str) -> list[tuple[str, str]]:
        if origin not in self._prefixes:
            rows = self.journal.prefixes.ordered("position", origin=origin)
            self._prefixes[origin] = [(row.name, row.base) for row in rows]
        return self._prefixes[origin]

    def count(self, kind: str) -> int:
        """Increment a counter in the header, and return its new value."""
        counts: dict[str, int] = self.header["counts"]
        counts[kind] = counts.get(kind, 0) + 1
        return counts[kind]

    def tally(self, subject: Term, kind: Tally) -> int:
        """Return a counter of a kind that has too many for the header."""
        row = self.journal.tallies.get((subject, kind))
        return row.number if row else 0

    def add_to_tally(self, subject: Term, kind: Tally) -> int:
        """Increment a tally, and return its new value."""
        self.journal.tallies.put(TallyRow(subject, kind, number := self.tally(subject, kind) + 1))
        return number

    def new_node(self, kind: str) -> Term:
        """Return the IRI for a new node: `kind-1`, `kind-2` and so on."""
        return f"<{self.namespace}{kind}-{self.count(kind)}>"

    def justification(self, text: str) -> Term:
        """Return the shared justification node for a text."""
        if text not in self._justifications:
            node = self._justifications[text] = self.node(f"justification-{digest(text)}")
            self.journal.justifications.add(JustificationRow(node, text))
        return self._justifications[text]

    def new_process(
        self,
        kind: ProcessKind,
        justification: str,
        trigger: Term | None = None,
        effective_at: datetime | None = None,
        overrides: bool = False,
    ) -> Term:
        """Record a mental process that the agent carries out now."""
        node, reason = self.new_node("process"), self.justification(justification)
        self.journal.processes.put(ProcessRow(node, kind, self.now, reason, trigger, effective_at, overrides))
        return node

    def shared_process(self, kind: ProcessKind, justification: str, trigger: Term | None) -> Term:
        """Return the one process for all that happens for the same reason at the same time."""
        key = (kind, justification, trigger, self.now)
        if key not in self._processes:
            self._processes[key] = self.new_process(kind, justification, trigger)
        return self._processes[key]

    def gather(self) -> None:
        """Run the `before_commit` hooks, which put buffered writes into the journal."""
        for save in self.before_commit:
            save()

    def commit(self, *, durable: bool = False, in_a_run: bool = False) -> None:
        """Commit all changes, if there are any. With `durable`, they also survive a power cut."""
        self.gather()
        self.events.write(self.now)
        if not self.journal.has_changes:
            return
        if "agent" not in self.header:
            self.definition.add((self.agent, RDF.type, BDI.Agent))
        self.header["clock"] = self.now.isoformat()
        self.journal.commit(durable=durable, in_a_run=in_a_run)
        self._processes = {}
        if len(self._justifications) > _CACHED_JUSTIFICATIONS:
            self._justifications = {}
