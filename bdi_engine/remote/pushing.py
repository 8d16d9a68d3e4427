"""The agent's effects, sent to a remote store once each.

An update also moves a mark in the remote store, and does nothing unless the mark is where it was read. So after a lost
reply or a crash the mark tells whether the update arrived, and one that arrives twice or late changes nothing.
"""

from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from bdi_engine.errors import InputError
from bdi_engine.journal.schema import PushRow
from bdi_engine.mind import Mind
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term, Triple, iri, is_literal
from bdi_engine.record.push_marks import MARK
from bdi_engine.record.record import digest
from bdi_engine.remote.address import services
from bdi_engine.remote.changes import Change, Changes, effects_after, last_state, name_of_effects
from bdi_engine.remote.endpoint import REJECTED, Endpoint, EndpointError, RefusedError
from bdi_engine.remote.holdings import Holdings, Slot, read_mark
from bdi_engine.remote.merging import Merge, are_rivals, can_be_sent
from bdi_engine.remote.report import PushReport

_BATCH = 60  # changes in one update, unless one task has more
_ATTEMPTS = 3
_AGAIN = " again"


class PushError(EndpointError):
    """A push stopped when some of it may have arrived. The next goes on from there."""


class _Batch(NamedTuple):
    """The changes of consecutive tasks that go in one update."""

    changes: list[Change]
    tasks: int
    number: int  # of the world state of its last effects
    name: str


class Push:
    """One run of `bdi push`."""

    def __init__(self, mind: Mind, url: str, update_url: str | None, graph: str | None, timeout: float) -> None:
        reading, writing = services(url, update_url)
        if reading.names_graphs or writing.names_graphs:
            raise InputError("Name the graph to write to with --graph, and not in the endpoint's URL.")
        self._mind, self._dataset = mind, reading.dataset
        self._queries, self._updates = Endpoint(reading, timeout), Endpoint(writing, timeout)
        self._graph_was_named = graph is not None
        with mind.reading():
            self._prefixes = mind.record.prefixes()
            self._graph = _graph_named(graph, self._prefixes)
            self._mark = f"{MARK}{digest(mind.record.namespace, self._graph or '')}>"
            destination = self._dataset, self._graph or ""
            self._pushed = mind.record.journal.pushes.get(destination) or PushRow(*destination)
            self._last = last_state(mind.record)
        self._at: str | None = None  # what the mark says
        self._has_sent = False
        self._rejected: set[Term] = set()  # literals that the remote store does not take

    def run(self, *, dry_run: bool, again: bool, overrule: bool) -> PushReport:
        """Send the effects that have not been sent yet, in batches. With `again`, go through them all anew."""
        dry_run |= self._mind.rehearsing
        report = PushReport(self._updates.name, dry_run, self._prefixes)
        position = 0 if again else self._pushed.seen
        if self._batch(position):
            self._at = read_mark(self._queries, self._mark)
            position = position if again else self._resume(report)
        report.left_out_earlier = 0 < self._pushed.untold <= position
        if not report.left_out_earlier:
            self._pushed = replace(self._pushed, untold=0)
        whole, functional = Merge(overrule, again), set[Term]()
        try:
            while batch := self._batch(position):
                try:
                    if dry_run:
                        whole.apply(batch.changes, self._holdings(batch))
                    else:
                        whole.follow_with(self._send(batch, overrule, again), batch.changes)
                except EndpointError as error:
                    if error.status in REJECTED and self._find_rejected_values(batch):
                        continue
                    raise
                functional.update(change.predicate for change in batch.changes if change.functional)
                position, report.tasks = batch.number, report.tasks + batch.tasks
            report.deleted, report.inserted = whole.difference()
            if not dry_run:
                report.conflicts = self._conflicts({(s, p) for s, p, _ in report.inserted if p in functional})
        except (EndpointError, InputError) as error:
            if self._has_sent:
                raise PushError(f"{error} Push again to go on; nothing is applied twice.") from None
            raise
        report.left_out = list(whole.left_out.values())
        if not dry_run and (self._pushed.tried or position):
            self._remember(replace(self._pushed, seen=max(position, self._last), untold=0))
        return report

    def _resume(self, report: PushReport) -> int:
        """Return the number of the world state after which to go on.

        The mark is ahead of the agent's own note after a crash, and behind it if the remote store lost data.
        """
        word = (self._at or "0").partition(" ")[0]
        number = int(word) if word.isascii() and word.isdigit() and len(word) < 19 else 0
        with self._mind.reading():
            record = self._mind.record
            was_rewound = 0 < number <= record.header.get("rewound", 0)  # which changed the time in its name
            if self._at and not was_rewound and self._at.removesuffix(_AGAIN) != name_of_effects(record, number):
                raise InputError(
                    f"{self._queries.name} has been sent effects that this store does not know of: it was restored "
                    "from an older backup, or is a copy. With --again, all its effects are gone through anew."
                )
        report.mark_is_behind = number < self._pushed.done
        if number > self._pushed.done:
            self._pushed = replace(self._pushed, done=number, tried=max(number, self._pushed.tried))
        return max(number, self._pushed.seen)

    def _batch(self, after: int) -> _Batch | None:
        """Return the next batch, if any.

        Effects that a live agent brings about meanwhile are left for the next push.
        """
        with self._mind.reading():
            changes = Changes(self._mind.beliefs, self._dataset)
            found: list[Change] = []
            numbers = []
            for number, state in effects_after(self._mind.beliefs, after):
                if number > self._last or len(found) >= _BATCH:
                    break
                if self._mind.record.journal.world_states[state.iri].note:
                    continue  # a reported amount was adjusted, which is no task's doing
                found += changes.of(state)
                numbers.append(number)
            if not numbers:
                return None
            for change in found:
                change.rejected = not self._rejected.isdisjoint((*change.old, *change.new))
            return _Batch(found, len(numbers), numbers[-1], name_of_effects(self._mind.record, numbers[-1]))

    def _holdings(self, batch: _Batch) -> Holdings:
        holdings = Holdings(self._queries, self._graph, list(filter(can_be_sent, batch.changes)))
        if not self._graph_was_named:
            holdings.refuse_if_in_a_named_graph()
        if not self._graph:
            holdings.elsewhere.clear()  # only a graph of the agent's own starts without the old values
        return holdings

    def _find_rejected_values(self, batch: _Batch) -> bool:
        """Find the literals that make the remote store fail. One of them would hold up all later effects for ever."""
        values = {value for change in filter(can_be_sent, batch.changes) for value in (*change.old, *change.new)}
        typed = sorted(value for value in values if is_literal(value) and value.endswith(">"))
        found = set(filter(self._queries.rejects, typed))
        self._rejected |= found
        return bool(found)

    def _conflicts(self, slots: set[Slot]) -> list[Triple]:
        """Read back what was set. A store that isolates updates weakly, as Virtuoso does, lets two at once through."""
        held = Holdings(self._queries, self._graph, [Change(*slot, functional=True) for slot in sorted(slots)]).values
        return [(*slot, value) for slot, values in held.items() if are_rivals(values) for value in sorted(values)]

    def _send(self, batch: _Batch, overrule: bool, again: bool) -> Merge:
        for _ in range(_ATTEMPTS):
            holdings, merge = self._holdings(batch), Merge(overrule, again)
            merge.apply(batch.changes, holdings)
            deleted, inserted = merge.difference()
            untold = self._pushed.untold or (batch.number if merge.left_out else 0)
            trying = replace(self._pushed, tried=max(batch.number, self._pushed.tried), untold=untold)
            # Going through old effects again must move the mark too, or nothing would show that the update arrived.
            target = batch.name if batch.name != self._at else batch.name + _AGAIN
            if self._arrived(holdings.update(deleted, inserted, self._mark, self._at, target), target, trying):
                self._at, self._pushed = target, replace(self._pushed, done=batch.number, seen=batch.number)
                return merge
        raise self._updates.error(
            f"took the update {_ATTEMPTS} times and did not apply it. The values keep changing, or it is not the "
            "store that answers the queries, or it keeps no named graphs"
        )

    def _arrived(self, update: str, target: str, trying: PushRow) -> bool:
        """Send an update, and return whether it was applied.

        Only the mark shows that. A reply can be lost, and a login page or a guard that did not hold answers 200.
        """
        before, had_sent = self._pushed, self._has_sent
        self._remember(trying)
        self._has_sent = True
        try:
            self._updates.update(update)
        except EndpointError as error:
            with suppress(EndpointError):
                if read_mark(self._queries, self._mark) == target:
                    return True
            if isinstance(error, RefusedError):
                self._remember(before)  # or loads would take these effects for pushed
                self._has_sent = had_sent
            raise
        if (at := read_mark(self._queries, self._mark)) not in (target, self._at):
            raise self._updates.error("is being sent this agent's effects by another push")
        return at == target

    def _remember(self, pushed: PushRow) -> None:
        with self._mind.writing():
            self._mind.record.journal.pushes.add(pushed)
        self._pushed = pushed


def _graph_named(graph: str | None, prefixes: dict[str, str]) -> Term | None:
    if graph is None or graph.strip().lower() == "default":
        return None
    address = graph.strip().removeprefix("<").removesuffix(">")
    prefix, colon, rest = address.partition(":")
    try:
        return iri(prefixes[prefix] + rest if colon and prefix in prefixes and not rest.startswith("//") else address)
    except ValueError:
        raise InputError(f"The graph {printable(graph)} is not an IRI, a prefixed name or `default`.") from None
