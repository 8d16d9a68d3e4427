"""Stores the agent's desires in the journal, and queues them by urgency."""

import heapq
import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from datetime import tzinfo
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from uuid import NAMESPACE_URL, uuid5

from msgspec.structs import replace

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.language import DESIRE_PROPERTIES
from bdi_engine.definition.model import Goal, Plan
from bdi_engine.definition.versions import Versions
from bdi_engine.desires.bad_values import BadValues
from bdi_engine.desires.desire import Desire, Json, Key, bindings_for
from bdi_engine.desires.evidence import beliefs_in
from bdi_engine.desires.identity import DesireIndex
from bdi_engine.desires.log import RunLog
from bdi_engine.desires.occurrences import kept_occurrence
from bdi_engine.desires.ranks import is_settled, restore_urgency, save_rank
from bdi_engine.desires.reasons import Reasons
from bdi_engine.desires.reservations import Reservations
from bdi_engine.desires.standing_doubts import StandingDoubts
from bdi_engine.desires.thresholds import Thresholds
from bdi_engine.desires.view import WorldAndDesires
from bdi_engine.desires.wait_index import LAPSE, QUEUED, TURN, WaitIndex, mark
from bdi_engine.desires.wait_lines import Place, WaitLines
from bdi_engine.journal import columns
from bdi_engine.journal.schema import DesireRow, DesireThingRow, RecurrenceRow
from bdi_engine.rdf.equality import has_datatype
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.terms import Term, text_of, time_literal
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG, Status

_SEQUENCE = attrgetter("state.sequence")


@lru_cache(maxsize=1024)
def tracked(goal: Goal | Term) -> str:
    """Return the mark of a goal's desires whose `when` and `achieved` still matter."""
    return mark("tracked", goal.iri if isinstance(goal, Goal) else goal)


def may_recur(desire: Desire) -> bool:
    """Whether an ended desire's goal can ever be taken up for the same thing again."""
    return desire.goal.repeats or not (desire.status is Status.ACHIEVED or desire.standing)


@lru_cache(maxsize=256)
def _watches_desires(goals: tuple[Goal, ...]) -> bool:
    """Return whether any pattern of these goals reads the agent's own desires."""
    plans = [plan for goal in goals for plan in goal.plans]
    tasks = [task for plan in plans for task in plan.tasks_and_undos]
    usable = [task for goal in goals if goal.learning for task in goal.learning.tasks]
    patterns = [
        *(p for g in goals for p in (g.when, g.achieved)),
        *(p.context for p in plans),
        *(t.wait_for for t in tasks),
        *(p for t in usable for p in (t.wait_for, t.requires)),
    ]
    return any(name in DESIRE_PROPERTIES for pattern in patterns if pattern for name, _ in pattern.predicates)


class Waits:
    """The indexes of what desires wait for, which last from one operation on a journal to the next."""

    def __init__(self, record: Record) -> None:
        self.reservations, self.lines = Reservations(record), WaitLines()
        self.thresholds = Thresholds(record)


class Desires:
    """The desires of one store. Each is read from the journal on first use, and written back by `save`."""

    def __init__(self, beliefs: Beliefs, versions: Versions, zone: tzinfo, waits: Waits | None = None) -> None:
        waits = waits or Waits(beliefs.record)
        self.reservations, self.lines = waits.reservations, waits.lines
        self.thresholds, self.bad_values = waits.thresholds, BadValues(beliefs.record)
        self.standing_doubts = StandingDoubts(beliefs.record, self.bad_values)
        self.beliefs = beliefs
        self.record = record = beliefs.record
        self._journal = journal = record.journal
        self.versions = versions
        self.wait_index = WaitIndex(record)
        self.reasons = Reasons(record)
        self.log = RunLog()
        self.goals: dict[Term, Goal] = versions.current.goals if versions.current else {}
        self._announces = _watches_desires(tuple(self.goals.values())) or bool(journal.waiting_tasks)
        self._evaluation = EvaluationContext(
            WorldAndDesires(beliefs.world, journal),
            record.now,
            zone,
            beliefs.inference.unknown,
            beliefs.functions.call,
            beliefs.current.views,
        )
        self._desires: dict[Term, Desire] = {}
        self.index = DesireIndex(record, versions, zone)
        self._touched: dict[Term, Desire] = {}
        self._queue: list[Place] = []
        self._places: dict[Term, Place] = {}

    @property
    def evaluation(self) -> EvaluationContext:
        """The world, time and zone in which patterns are evaluated now."""
        if self._evaluation.now != self.record.now:
            self._evaluation = self._evaluation.at(self.record.now)
        return self._evaluation

    def get(self, iri: Term) -> Desire:
        if iri not in self._desires:
            row = self._journal.desires[iri]
            evidence, goal = row.evidence.read(), self.goals.get(row.goal)
            if goal is None or len(goal.for_each) != len(evidence["key"]):
                goal = self.versions[row.version].goals[row.goal]
            key, status = tuple(evidence["key"]), Status(row.status)
            desire = Desire(iri, goal, key, status, evidence["urgency"], evidence.get("deadline"))
            restore_urgency(self._journal, desire)
            if state := self._journal.desire_states.get(iri):
                desire.restore(state)
            if spelt := [tuple(key) for key in desire.spellings if ENG.erased not in key]:
                _rekey(desire, spelt[0])
            self._desires[iri] = desire
        return self.touch(self._desires[iri])

    def touch(self, desire: Desire) -> Desire:
        """Have a desire's state written at the next `save`. `get` does this too."""
        self._touched[desire.iri] = desire
        return desire

    def save(self) -> None:
        journal, states = self._journal, self._journal.desire_states
        for desire in self._touched.values():
            if state := desire.state():
                states.add(state)
            else:
                states.delete(desire.iri)
            save_rank(journal, desire)
        self._touched = {}
        self.wait_index.save()

    def latest(self, goal: Goal, key: Key) -> Desire | None:
        """Return the newest desire for a goal and a key, open or ended."""
        return self.get(iri) if (iri := self.latest_iri(goal, key)) else None

    def latest_iri(self, goal: Goal, key: Key) -> Term | None:
        first = self.index.first(goal.iri, key)
        return self.index.latest(first) if first in self._journal.desires else None

    def occurrence_for(self, goal: Goal, key: Key) -> Bindings | None:
        """Return what to give a goal's `when` for a key: the ?scheduled that its desire keeps, if any."""
        return kept_occurrence(self.record, self.latest(goal, key), self._evaluation.zone) if goal.schedule else None

    def sharers(self, goal: Goal, key: Key) -> list[Goal]:
        """Return the other goals that have the same desire for these things, as it is older than their split."""
        if not self.versions.has_parts:
            return []
        first = self.index.first(goal.iri, key)
        others = (other for other in self.goals.values() if other.iri != goal.iri and len(other.for_each) == len(key))
        return [other for other in others if self.index.first(other.iri, key) == first]

    def share(self, origin: Term, part: Term) -> None:
        """Count what a goal has done so far as done by a part that is split off from it."""
        self.index.share(origin, part)
        self.drop_duplicates(row.iri for row in self._journal.desires.where(goal=part))

    def spellings(self, goal: Goal, key: Key) -> list[Key]:
        """Return a key, and the equal ones for which its desire was wanted. Patterns match each of them apart."""
        if not (any(map(has_datatype, key)) and (desire := self.latest(goal, key))):
            return [key]
        return list(dict.fromkeys([desire.key, *map(tuple, desire.spellings), key]))

    def note_wanted(self, goal: Goal, keys: Collection[Key]) -> None:
        """Note the spellings of one key for which `when` holds. Its desire goes on under one of these."""
        key = min(keys)
        if not (any(map(has_datatype, key)) and (desire := self.latest(goal, key))):
            return
        key = desire.key if desire.key in keys else key
        known = dict.fromkeys([key, *self.spellings(goal, key), *keys])
        desire.spellings = list(map(list, known)) if len(known) > 1 else []
        if key != desire.key:
            _rekey(desire, key)
            if not desire.status.ended:
                self.enqueue(desire)  # what it waits for is indexed by its values

    def drop_duplicates(self, iris: Iterable[Term]) -> None:
        """Drop those of these desires that have not started, if another desire has the same goal and key."""
        for desire in map(self.get, sorted(iris)):
            is_idle = not (desire.status.ended or desire.frame or desire.parents)
            if is_idle and self.latest_iri(desire.goal, desire.key) not in (None, desire.iri):
                self.end(desire, Status.DROPPED, "it is no longer wanted")

    def next_call_position(self, desire: Desire) -> str:
        """Count a call, and return an identifier for "the nth call for this goal and key".

        A restored store looks it up in the call log, to tell which calls it has missed.
        """
        first = self.index.first(desire.goal.iri, desire.key)
        number = self.record.add_to_tally(first, "calls")
        return str(uuid5(NAMESPACE_URL, f"{first} {number}"))

    def next_naming_key(self, desire: Desire) -> str:
        """Return a new key from which to name a template's blank nodes. A backtest arrives at the same one."""
        first = self.index.first(desire.goal.iri, desire.key)
        return str(uuid5(NAMESPACE_URL, f"{first} names {self.record.add_to_tally(first, 'names')}"))

    def about(self, thing: Term) -> Iterator[Desire]:
        return map(self.get, sorted(row.desire for row in self._journal.desire_things.where(thing=thing)))

    def ancestors(self, desire: Desire, *, only_open: bool = False) -> list[Desire]:
        """Return the desires that need this one as a subgoal, directly or not, nearest first.

        With `only_open`, the walk neither includes a desire that has ended nor goes through it.
        """
        if not desire.parents:
            return []
        found = [desire]
        for member in found:
            parents = map(self.get, member.parents)
            found += (parent for parent in parents if parent not in found and not (only_open and parent.status.ended))
        return found[1:]

    def with_status(self, status: Status) -> Iterator[Term]:
        return (row.iri for row in self._journal.desires.where(status=str(status)))

    def count(self, status: Status) -> int:
        """Return how many desires have a status. A failure that has been tried again is not counted."""
        return int(self.record.header["counts"].get(status, 0))

    def plan_of(self, desire: Desire) -> Plan:
        """The plan of its intention, as it was written when that began."""
        assert desire.frame
        return self.versions.plan(desire.frame.version, desire.goal.iri, desire.frame.plan)

    def version_of(self, desire: Desire) -> Term | None:
        """Return the version of the agent file that defines a desire's goal, or None if it is the current one."""
        return None if self.is_current(desire) else self._journal.desires[desire.iri].version

    def watched_goals(self) -> list[Goal]:
        """Return the current goals, and those that have left the agent file with desires still open."""
        retired: dict[Term, Term] = self.record.header.get("retired", {})
        old = (self.versions[version].goals[iri] for iri, version in retired.items() if iri not in self.goals)
        return [*self.goals.values(), *(goal for goal in old if self.wait_index.count(tracked(goal)))]

    def keep_watching(self, desire: Desire) -> None:
        """Keep a desire's goal among `watched_goals` although it has left the agent file."""
        if desire.goal.iri not in self.goals:
            self.record.header.setdefault("retired", {})[desire.goal.iri] = self.record.journal.desires[
                desire.iri
            ].version

    def is_current(self, desire: Desire) -> bool:
        return self.goals.get(desire.goal.iri) is desire.goal

    def form(self, desire: Desire, evidence: Json, reason: str, version: Term | None = None) -> Desire:
        """Record a new desire, and give it its IRI."""
        record, journal, goal = self.record, self._journal, desire.goal
        desire.iri = first = self.index.first(goal.iri, desire.key)
        if first in journal.desires:
            last = journal.desires[self.index.latest(first)]
            is_retry = last.status == Status.FAILED and ("retries" in evidence or not goal.repeats)
            if is_retry and is_settled(self.get(last.iri)):
                self.reasons.note_retried(last)
            if len(spellings := dict.fromkeys([desire.key, *self.spellings(goal, desire.key)])) > 1:
                desire.spellings = list(map(list, spellings))
            desire.iri = f"{first[:-1]}-{record.count('recurrence')}>"
            journal.recurrences.put(RecurrenceRow(first, desire.iri))
        else:
            self.index.add(goal.iri, desire.key, first)
        motives = beliefs_in(evidence)
        newest = max(map(self.beliefs.belief_base.belief, motives), key=_SEQUENCE, default=None)
        evidence = {**evidence, "key": desire.key, "urgency": desire.urgency}
        if desire.deadline is not None:
            evidence["deadline"] = desire.deadline
        process = record.shared_process("desire", reason, newest.state.iri if newest else None)
        journal.desires.put(
            DesireRow(
                desire.iri,
                goal.iri,
                status=str(desire.status),
                since=record.now,
                version=version or record.header["definition"],
                process=process,
                evidence=columns.Json.of(evidence),
                start=record.now,
                motives=tuple(motives),
                status_reason=self.reasons.of_status(desire.iri, desire.status),
            )
        )
        for thing in desire.key:
            journal.desire_things.put(DesireThingRow(desire.iri, thing))
        record.count(desire.status)
        if self._announces:
            shown = [(ENG.goal, goal.iri), *((ENG.about, thing) for thing in dict.fromkeys(desire.key))]
            shown += [(ENG.status, desire.status.term), (ENG.since, record.now_literal)]
            self.beliefs.pending_changes.add([((desire.iri, name, value), True) for name, value in shown])
        record.events.note("desire", desire.iri, desire.status)
        self.wait_index.note_new(desire.iri)
        self._desires[desire.iri] = self.log.desires[desire.iri] = self.touch(desire)
        self.wait(desire, [TURN])
        if version:
            self.keep_watching(desire)
        return desire

    def set_status(self, desire: Desire, status: Status) -> None:
        if status is not desire.status:
            self._write_status(desire, status)

    def _write_status(self, desire: Desire, status: Status, **more: object) -> None:
        record, row = self.record, self._journal.desires[desire.iri]
        record.header["counts"][row.status] -= 1
        record.count(status)
        if self._announces:
            before = [(desire.iri, ENG.status, desire.status.term), (desire.iri, ENG.since, time_literal(row.since))]
            after = [(desire.iri, ENG.status, status.term), (desire.iri, ENG.since, record.now_literal)]
            self.beliefs.pending_changes.add([*((old, False) for old in before), *((new, True) for new in after)])
        desire.status, self.log.desires[desire.iri] = status, desire
        reason = self.reasons.of_status(desire.iri, status, more.get("outcome"))
        row = replace(row, status=str(status), since=record.now, status_reason=reason, held_up_by=None, **more)
        self._journal.desires.put(row)
        record.events.note("desire", desire.iri, status)
        self.touch(desire)

    def end(self, desire: Desire, status: Status, outcome: str) -> None:
        """Record that a desire has ended, and queue the parents that waited for it."""
        record = self.record
        reason = f"The desire {'has failed' if status is Status.FAILED else f'is {status}'}."
        process = record.shared_process("desire", reason, None)
        self._write_status(desire, status, end=record.now, outcome=outcome, ended_by=process)
        desire.lapsed = status is Status.DROPPED
        desire.standing |= desire.frame is not None and desire.frame.standing
        desire.ending = desire.choice = desire.proposal = desire.memory = desire.waited_on = None
        if status is not Status.FAILED:
            desire.frame, desire.wanted, desire.met, desire.tried = None, True, False, {}
        self.wait(desire, [])
        self.reservations.replace(desire.iri)
        self.standing_doubts.drop_of_contexts(desire.goal, desire.key)
        if not desire.goal.when:  # then nothing else would ask whether it is achieved
            self.standing_doubts.take(desire.goal, [desire.bindings])
        for parent in map(self.get, desire.parents):
            if not parent.status.ended:
                self.enqueue(parent)
        desire.parents = []

    def wait(self, desire: Desire, labels: Collection[str], values: Collection[Term] = ()) -> None:
        """Replace a desire's wake-up marks. Those for its goal's `when` and `achieved` are added while they matter."""
        if self.thresholds.numbers:
            self.thresholds.note(desire.iri, labels, self.wait_index.of(desire.iri))
        if desire.status.ended and (desire.lapsed or not may_recur(desire) or not desire.goal.when):
            self.wait_index.set(desire.iri, labels, ())
        else:
            labels = [tracked(desire.goal), *map(tracked, self.sharers(desire.goal, desire.key)), *labels]
            if desire.status.ended and desire.goal.when and desire.goal.when.uses_now:
                labels.append(LAPSE)
            if len(desire.key) > 1:
                values = [*chain(desire.key, *desire.spellings), *values]
            self.wait_index.set(desire.iri, labels, values)
        if TURN not in labels:
            self.dequeue(desire)
        self.lines.leave(desire.iri)
        self.touch(desire)

    def join_line(self, desire: Desire, line: Hashable, until: float | None) -> None:
        self.wait_index.add(desire.iri, QUEUED)
        self.lines.join(line, _place(desire), until)

    def enqueue(self, desire: Desire) -> None:
        self.wait_index.add(desire.iri, TURN)
        if self._places.get(desire.iri) != (place := _place(desire)):
            self._places[desire.iri] = place
            heapq.heappush(self._queue, place)

    def dequeue(self, desire: Desire) -> None:
        self._places.pop(desire.iri, None)

    def is_queued(self, iri: Term) -> bool:
        return iri in self._places

    @property
    def queue_length(self) -> int:
        return len(self._places)

    @property
    def first(self) -> Place | None:
        """The place of the most urgent desire in the queue."""
        while self._queue and self._places.get(self._queue[0][-1]) != self._queue[0]:
            heapq.heappop(self._queue)
        return self._queue[0] if self._queue else None

    def has_more_urgent(self, desire: Desire) -> bool:
        """Return whether a desire that is more urgent than this one could be served now."""
        return any(place[:2] < _place(desire)[:2] for place in (self.first, self.lines.first()) if place)

    def next(self) -> Desire | None:
        """Remove and return the most urgent desire in the queue."""
        while self._queue:
            place = heapq.heappop(self._queue)
            if self._places.get(iri := place[-1]) == place:
                del self._places[iri]
                return self.get(iri)
        return None


def _place(desire: Desire) -> Place:
    deadline = math.inf if desire.deadline is None else desire.deadline
    return -desire.urgency, deadline, tuple(map(text_of, desire.things)), desire.goal.iri, desire.iri


def _rekey(desire: Desire, key: Key) -> None:
    """Give a desire, and the tasks that its intention has left, another spelling of its key."""
    old, desire.key, desire.bindings = desire.bindings, key, bindings_for(desire.goal, key)
    desire.things = [desire.bindings[name] for name in desire.goal.for_each]
    if (frame := desire.frame) and not frame.unwinding:
        respelt = {name: term for name, term in desire.bindings.items() if frame.bindings.get(name) == old[name]}
        frame.bindings = frame.bindings | respelt
