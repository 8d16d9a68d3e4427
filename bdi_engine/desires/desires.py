"""Stores the agent's desires in the record, and queues them by urgency."""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator
from datetime import tzinfo
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from uuid import NAMESPACE_URL, uuid5

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.model import Goal, Plan
from bdi_engine.definition.versions import Versions
from bdi_engine.desires.desire import Desire, Json, Key, bindings_for
from bdi_engine.desires.evidence import beliefs_in
from bdi_engine.desires.identity import DesireIndex
from bdi_engine.desires.log import RunLog
from bdi_engine.desires.urgency_index import UrgencyIndex
from bdi_engine.desires.view import DESIRE_PROPERTIES, WorldAndDesires
from bdi_engine.desires.wait_index import LAPSE, TURN, WaitIndex, mark
from bdi_engine.rdf.equality import has_datatype
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.terms import RDF, Term, json_literal, literal, text_of
from bdi_engine.record.vocabulary import BDI, ENG, Status

_SEQUENCE = attrgetter("state.sequence")
_Place = tuple[float, float, tuple[str, ...], Term, Term]  # urgency, deadline, things, goal and desire


@lru_cache(maxsize=1024)
def tracked(goal: Goal | Term) -> Term:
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


class Desires:
    """The desires of one store. Each is read from the record on first use, and written back by `save`."""

    def __init__(self, beliefs: Beliefs, versions: Versions, zone: tzinfo) -> None:
        self.beliefs = beliefs
        self.record = record = beliefs.record
        self.versions = versions
        self.wait_index = WaitIndex(record)
        self.log = RunLog()
        self.goals: dict[Term, Goal] = versions.current.goals if versions.current else {}
        self._announces = _watches_desires(tuple(self.goals.values())) or bool(record.header.get("waits"))
        self._evaluation = EvaluationContext(
            WorldAndDesires(beliefs.world, record.graph), record.now, zone, beliefs.inference.unknown
        )
        self._desires: dict[Term, Desire] = {}
        self._index = DesireIndex(record, versions, zone)
        self._touched: dict[Term, Desire] = {}
        self._queue: list[_Place] = []
        self._places: dict[Term, _Place] = {}

    @property
    def evaluation(self) -> EvaluationContext:
        """The world, time and zone in which patterns are evaluated now."""
        if self._evaluation.now != self.record.now:
            self._evaluation = self._evaluation.at(self.record.now)
        return self._evaluation

    def get(self, iri: Term) -> Desire:
        if iri not in self._desires:
            record = self.record
            evidence, goal_iri = record.data(iri, ENG.evidence), record.get(iri, ENG.goal)
            goal = self.goals.get(goal_iri)
            if goal is None or len(goal.for_each) != len(evidence["key"]):
                goal = self.versions[record.get(iri, ENG.definition)].goals[goal_iri]
            status = Status(text_of(record.get(iri, ENG.status)))
            desire = Desire(iri, goal, tuple(evidence["key"]), status, evidence["urgency"], evidence.get("deadline"))
            desire.restore(record.data(iri, ENG.state) or {})
            if spelt := [tuple(key) for key in desire.spellings if ENG.erased not in key]:
                _rekey(desire, spelt[0])
            self._desires[iri] = desire
        return self.touch(self._desires[iri])

    def touch(self, desire: Desire) -> Desire:
        """Have a desire's state written at the next `save`. `get` does this too."""
        self._touched[desire.iri] = desire
        return desire

    def save(self) -> None:
        graph, stored_as = self.record.graph, ENG.state
        for desire in self._touched.values():
            if state := desire.state():
                graph.replace(desire.iri, stored_as, json_literal(state))
            else:
                graph.replace(desire.iri, stored_as)
        UrgencyIndex(self.record).update(self._touched.values())
        self._touched = {}
        self.wait_index.save()

    def latest(self, goal: Goal, key: Key) -> Desire | None:
        """Return the newest desire for a goal and a key, open or ended."""
        return self.get(iri) if (iri := self.latest_iri(goal, key)) else None

    def latest_iri(self, goal: Goal, key: Key) -> Term | None:
        first = self._index.first(goal.iri, key)
        return self._index.latest(first) if self.record.graph.describe(first) else None

    def sharers(self, goal: Goal, key: Key) -> list[Goal]:
        """Return the other goals that have the same desire for these things, as it is older than their split."""
        if not self.versions.has_parts:
            return []
        first = self._index.first(goal.iri, key)
        others = (other for other in self.goals.values() if other.iri != goal.iri and len(other.for_each) == len(key))
        return [other for other in others if self._index.first(other.iri, key) == first]

    def share(self, origin: Term, part: Term) -> None:
        """Count what a goal has done so far as done by a part that is split off from it."""
        self._index.share(origin, part)
        self.drop_duplicates(self.record.graph.subjects(ENG.goal, part))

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

    def index_values(self) -> None:
        """Bring an older store up to date, once: index its desires by every spelling of their keys, and by urgency."""
        if not self.record.header.get("values_indexed"):
            self.record.header["values_indexed"] = True
            self.drop_duplicates(self._index.add_stored())
            UrgencyIndex(self.record).update(map(self.get, UrgencyIndex(self.record).waiting()))
            self.save()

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
        first = self._index.first(desire.goal.iri, desire.key)
        number = self.record.add_to_tally(first, "calls")
        return str(uuid5(NAMESPACE_URL, f"{first} {number}"))

    def about(self, thing: Term) -> Iterator[Desire]:
        return map(self.get, sorted(self.record.graph.subjects(ENG.isFor, thing)))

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
        return self.record.graph.subjects(ENG.status, status.term)

    def count(self, status: Status) -> int:
        return int(self.record.header["counts"].get(status, 0))

    def plan_of(self, desire: Desire) -> Plan:
        """The plan of its intention, as it was written when that began."""
        assert desire.frame
        return self.versions.plan(desire.frame.version, desire.goal.iri, desire.frame.plan)

    def version_of(self, desire: Desire) -> Term | None:
        """Return the version of the agent file that defines a desire's goal, or None if it is the current one."""
        return None if self.is_current(desire) else self.record.get(desire.iri, ENG.definition)

    def watched_goals(self) -> list[Goal]:
        """Return the current goals, and those that have left the agent file with desires still open."""
        retired: dict[Term, Term] = self.record.header.get("retired", {})
        old = (self.versions[version].goals[iri] for iri, version in retired.items() if iri not in self.goals)
        return [*self.goals.values(), *(goal for goal in old if self.wait_index.count(tracked(goal)))]

    def keep_watching(self, desire: Desire) -> None:
        """Keep a desire's goal among `watched_goals` although it has left the agent file."""
        if desire.goal.iri not in self.goals:
            self.record.header.setdefault("retired", {})[desire.goal.iri] = self.version_of(desire)

    def is_current(self, desire: Desire) -> bool:
        return self.goals.get(desire.goal.iri) is desire.goal

    def form(self, desire: Desire, evidence: Json, reason: str, version: Term | None = None) -> Desire:
        """Record a new desire, and give it its IRI."""
        record, goal = self.record, desire.goal
        desire.iri = first = self._index.first(goal.iri, desire.key)
        if record.graph.describe(first):
            if len(spellings := dict.fromkeys([desire.key, *self.spellings(goal, desire.key)])) > 1:
                desire.spellings = list(map(list, spellings))
            desire.iri = f"{first[:-1]}-{record.count('recurrence')}>"
            record.index.replace(first, ENG.latest, desire.iri)
        else:
            record.index.create(first, {})  # spares a look-up
            self._index.add(goal.iri, desire.key, first)
        motives = beliefs_in(evidence)
        newest = max(map(self.beliefs.belief_base.belief, motives), key=_SEQUENCE, default=None)
        evidence = {**evidence, "key": desire.key, "urgency": desire.urgency}
        if desire.deadline is not None:
            evidence["deadline"] = desire.deadline
        description: Description = {
            RDF.type: (BDI.Desire,),
            ENG.goal: (goal.iri,),
            ENG.status: (desire.status.term,),
            ENG.since: (record.now_literal,),
            ENG.definition: (version or record.header["definition"],),
            ENG.evidence: (json_literal(evidence),),
            BDI.isGeneratedBy: (record.shared_process("desire", reason, newest.state.iri if newest else None),),
            BDI.hasValidity: (record.interval(record.now),),
        }
        if desire.key:
            description[ENG.isFor] = tuple(dict.fromkeys(desire.key))
        if motives:
            description[BDI.isMotivatedBy] = motives if len(motives) > 1 else tuple(motives)
        record.graph.create(desire.iri, description)
        record.count(desire.status)
        if self._announces:
            shown = [
                (name, value) for name, stored in DESIRE_PROPERTIES.items() for value in description.get(stored, ())
            ]
            self.beliefs.pending_changes.add([((desire.iri, name, value), True) for name, value in shown])
        self._desires[desire.iri] = self.log.desires[desire.iri] = self.touch(desire)
        self.wait(desire, [TURN])
        if version:
            self.keep_watching(desire)
        return desire

    def set_status(self, desire: Desire, status: Status, *, provisional: bool = False) -> None:
        """Record a desire's new status.

        A `provisional` one is only stored, to be found after a crash. The object and patterns keep the old status.
        """
        record = self.record
        stored = record.get(desire.iri, ENG.status)
        if status is desire.status and stored == status.term:
            return
        record.header["counts"][text_of(stored)] -= 1
        record.count(status)
        if status is not desire.status and not provisional:
            if self._announces:
                before = [
                    (desire.iri, ENG.status, desire.status.term),
                    (desire.iri, ENG.since, record.get(desire.iri, ENG.since)),
                ]
                after = [(desire.iri, ENG.status, status.term), (desire.iri, ENG.since, record.now_literal)]
                self.beliefs.pending_changes.add([*((old, False) for old in before), *((new, True) for new in after)])
            record.graph.replace(desire.iri, ENG.since, record.now_literal)
            desire.status = status
            self.log.desires[desire.iri] = desire
        record.graph.replace(desire.iri, ENG.status, status.term)

    def end(self, desire: Desire, status: Status, outcome: str) -> None:
        """Record that a desire has ended, and queue the parents that waited for it."""
        record = self.record
        self.set_status(desire, status)
        record.close(desire.iri)
        record.graph.add((desire.iri, ENG.outcome, literal(outcome)))
        reason = f"The desire {'has failed' if status is Status.FAILED else f'is {status}'}."
        record.graph.add((desire.iri, BDI.isSuppressedBy, record.shared_process("desire", reason, None)))
        desire.lapsed = status is Status.DROPPED
        desire.standing |= desire.frame is not None and desire.frame.standing
        desire.ending = desire.choice = desire.proposal = desire.memory = desire.waited_on = None
        if status is not Status.FAILED:
            desire.frame, desire.wanted, desire.met, desire.tried = None, True, False, {}
        self.wait(desire, [])
        for parent in map(self.get, desire.parents):
            if not parent.status.ended:
                self.enqueue(parent)
        desire.parents = []

    def wait(self, desire: Desire, labels: Collection[Term], values: Collection[Term] = ()) -> None:
        """Replace a desire's wake-up marks. Those for its goal's `when` and `achieved` are added while they matter."""
        if desire.status.ended and (desire.lapsed or not may_recur(desire) or not desire.goal.when):
            self.wait_index.set(desire.iri, labels, ())
        else:
            labels = [tracked(desire.goal), *map(tracked, self.sharers(desire.goal, desire.key)), *labels]
            if desire.status.ended and desire.goal.when and desire.goal.when.uses_now:
                labels.append(LAPSE)
            things = chain(desire.key, *desire.spellings)
            self.wait_index.set(desire.iri, labels, [*things, *values] if len(desire.key) > 1 else values)
        if TURN not in labels:
            self.dequeue(desire)
        self.touch(desire)

    def enqueue(self, desire: Desire) -> None:
        self.wait_index.add(desire.iri, TURN)
        deadline = math.inf if desire.deadline is None else desire.deadline
        place = (-desire.urgency, deadline, tuple(map(text_of, desire.things)), desire.goal.iri, desire.iri)
        if self._places.get(desire.iri) != place:
            self._places[desire.iri] = place
            heapq.heappush(self._queue, place)

    def dequeue(self, desire: Desire) -> None:
        self._places.pop(desire.iri, None)

    def is_queued(self, iri: Term) -> bool:
        return iri in self._places

    @property
    def queue_length(self) -> int:
        return len(self._places)

    def next(self) -> Desire | None:
        """Remove and return the most urgent desire in the queue."""
        while self._queue:
            place = heapq.heappop(self._queue)
            if self._places.get(iri := place[-1]) == place:
                del self._places[iri]
                return self.get(iri)
        return None


def _rekey(desire: Desire, key: Key) -> None:
    """Give a desire, and the tasks that its intention has left, another spelling of its key."""
    old, desire.key, desire.bindings = desire.bindings, key, bindings_for(desire.goal, key)
    desire.things = [desire.bindings[name] for name in desire.goal.for_each]
    if (frame := desire.frame) and not frame.unwinding:
        respelt = {name: term for name, term in desire.bindings.items() if frame.bindings.get(name) == old[name]}
        frame.bindings = frame.bindings | respelt
