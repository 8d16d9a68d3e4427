"""Evaluates a goal's `when` and `achieved` for one key, and forms, updates or ends its desire."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import Decimal

from bdi_engine.definition.model import Goal
from bdi_engine.desires.desire import DEFAULT_URGENCY, Desire, IntentionFrame, Key, bindings_for, key_in
from bdi_engine.desires.desires import Desires, may_recur
from bdi_engine.desires.evidence import evidence_of, why_stopped
from bdi_engine.desires.livelock import LivelockDetector
from bdi_engine.desires.thresholds import entry_of
from bdi_engine.desires.wait_index import TURN, wanted_by
from bdi_engine.journal.schema import State
from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.patterns.own_functions import is_failure
from bdi_engine.rdf.patterns.pattern import BadValue, Formula, Matches, Pattern, Solution, by_text
from bdi_engine.rdf.patterns.scope import EVERY_ROW, Bindings
from bdi_engine.rdf.patterns.values import BadValueError, is_finite, value_of
from bdi_engine.rdf.terms import Term, canonical
from bdi_engine.record.timers import TimerQueue
from bdi_engine.record.vocabulary import ENG, Status

_FORMED = "The goal was wanted, and was not yet achieved."
_SAMPLES = 100
_MOST_TIMERS = 1000
_SEEDS_PER_TIMER = 100


class Conditions:
    """Keeps desires in line with their goals' `when` and `achieved`. `examine` is the way in."""

    def __init__(self, desires: Desires, timers: TimerQueue) -> None:
        self._desires = desires
        self._beliefs = desires.beliefs
        self._timers = timers
        self.livelock = LivelockDetector(desires.beliefs)
        self.acting: list[Desire] = []  # the running intention, last, and those that it is a subgoal of
        self.cause: Desire | None = None  # whose effects are being noticed
        self.last_formed: Desire | None = None
        self.change: Delta | None = None  # the change that is being followed
        self.in_a_run = False
        self.rows_solved = 0  # a measure of its work so far
        self._share_until: datetime | None = None
        self._shared: dict[tuple[Term, datetime], dict[object, Bindings]] = {}

    def solve(
        self, goal: Goal, pattern: Pattern, given: Bindings | None = None, seed: Bindings | None = None
    ) -> Matches:
        """Evaluate a pattern, report its bad values, and set timers for when the answer may change."""
        return self.note(goal, pattern, pattern.solve(self._desires.evaluation, given, seed), given, seed)

    def note(
        self,
        goal: Goal,
        pattern: Pattern,
        found: Matches,
        given: Bindings | None,
        seed: Bindings | None = None,
        *,
        of_context: bool = False,
    ) -> Matches:
        """Do what `solve` does with what it has found, and return that. `of_context`: in a search for options."""
        self.rows_solved += found.width
        if seed is not None and pattern is goal.when and self._desires.thresholds.numbers:
            self._desires.thresholds.note(entry_of(seed), [wanted_by(goal.iri)])
        if found.alarms or found.doubts:
            known, key_names, alarms = seed or given or {}, sorted(goal.for_each), list(found.alarms)
            # Between runs a change may yet be taken back, and then nothing would reach the doubt.
            is_followed = self.in_a_run and self._desires.goals.get(goal.iri) is goal
            is_followed &= of_context or pattern in (goal.when, goal.achieved)
            for row, values in found.doubts:
                # A function that has failed may succeed with nothing changed.
                can_stand = is_followed and not any(is_failure(bad.value) for bad in values)
                if can_stand and (key := key_in(goal, row | known)) is not None:
                    self._desires.standing_doubts.add(goal, key, values, of_context=of_context)
                else:
                    alarms.append((self._desires.record.now, row))
                    self.report(goal, values)
            earliest: dict[tuple[tuple[str, str], ...], datetime] = {}
            for time, bindings in alarms:
                row = bindings | known if known and bindings is not EVERY_ROW else bindings
                names = key_names if key_in(goal, row) is not None else sorted(pattern.matched.intersection(row))
                place = tuple([(name, row[name]) for name in names])
                if place not in earliest or time < earliest[place]:
                    earliest[place] = time
            for place, time in earliest.items():
                self._set_timer(goal, dict(place), time)
        return found

    def report(self, goal: Goal, values: Sequence[BadValue]) -> None:
        """Add bad values to the run's log."""
        self._desires.log.bad_values.update(dict.fromkeys(values, goal))

    def look_again(self, goal: Goal, key: Key, time: datetime | None = None) -> None:
        """Have a key examined in the first run at or after `time`, by default in the next run."""
        self._set_timer(goal, bindings_for(goal, key), time or self._desires.record.now)

    @contextmanager
    def sharing_timers(self, until: datetime) -> Iterator[None]:
        """Within the block, let the seeds of a goal that fall due together, and by `until`, share timers.

        A seed is stored again if its company differs, so use this only to replace timers that have just been taken.
        """
        self._share_until, self._shared = until, defaultdict(dict)
        try:
            yield
        finally:
            self._share_until = None
        for (goal, time), seeds in self._shared.items():
            for some in in_batches(seeds.values(), _SEEDS_PER_TIMER):
                self._timers.add(time, [goal, *some])
        self._shared = {}

    def _set_timer(self, goal: Goal, seed: Bindings, time: datetime) -> None:
        if self._share_until and time <= self._share_until:
            self._shared[goal.iri, time][tuple(seed.items())] = seed
        else:
            self._timers.add(time, [goal.iri, seed])

    def in_conflict(self, solutions: Sequence[Solution]) -> bool:
        """Return whether any of these solutions rests on a statement that is in conflict."""
        return self._beliefs.current.rests_on_conflict(solutions)

    def achieved(self, goal: Goal, key: Key) -> list[Solution] | None:
        """Return the solutions of `achieved` for a key, or None if a conflict or a bad value hides the answer."""
        return _united([self._achieved(goal, each) for each in self._desires.spellings(goal, key)])

    def wanted(self, goal: Goal, key: Key) -> list[Solution] | None:
        """Return the solutions of `when` for a key, or None if a bad value hides the answer."""
        found = {each: self._wanted(goal, each) for each in self._desires.spellings(goal, key)}
        if len(found) > 1 and (keys := [each for each in found if found[each]]):
            self._desires.note_wanted(goal, keys)
        own = _united(list(found.values()))
        return own or _united([own, *(self._wanted(other, key) for other in self._desires.sharers(goal, key))])

    def _achieved(self, goal: Goal, key: Key) -> list[Solution] | None:
        if goal.achieved is None:
            return []
        found = self.solve(goal, goal.achieved, given=bindings_for(goal, key))
        if found.solutions and self.in_conflict(found.solutions):
            self.look_again(goal, key)
            return None
        return found.solutions if found.solutions or not found.doubts else None

    def _wanted(self, goal: Goal, key: Key) -> list[Solution] | None:
        if goal.when is None:
            return []
        found = self.solve(goal, goal.when, self._desires.occurrence_for(goal, key), bindings_for(goal, key))
        solutions = [solution for solution in found.solutions if key_in(goal, solution.bindings) is not None]
        return solutions if solutions or not found.doubts else None

    def examine(self, goal: Goal, key: Key, solutions: list[Solution] | None = None) -> None:
        """Form, update or end the desire for a goal and a key, as the world now requires.

        `solutions` are those of `when` for this key, if the caller has them.
        """
        desire = self._desires.latest(goal, key)
        if desire in self.acting:
            return
        if desire and not desire.status.ended and desire.goal.iri != goal.iri:
            goal, solutions = desire.goal, None  # it was begun before the goal was split
        wanted = (solutions if len(self._desires.spellings(goal, key)) == 1 else None) or self.wanted(goal, key)
        if desire is None and not wanted:
            return
        met = self.achieved(goal, key)
        if desire and not desire.status.ended:
            self._review(desire, wanted, met)
            return
        if desire:
            self._note_lapse(desire, wanted, met)
        if wanted and met == [] and self._desires.goals.get(goal.iri) is goal:
            if desire is None or (desire.lapsed and may_recur(desire) and not desire.retry):
                if not self._desires.sharers(goal, key) or self._wanted(goal, key):
                    self._form(goal, desire.key if desire and ENG.erased not in desire.key else key, wanted)
            elif not may_recur(desire):
                self._desires.log.held_back[goal, key] = desire

    def check_lapse(self, desire: Desire) -> bool:
        """Whether an ended desire has only now become free to form again."""
        if not desire.status.ended or desire.lapsed or not may_recur(desire):
            return False
        self._note_lapse(desire, self.wanted(desire.goal, desire.key), self.achieved(desire.goal, desire.key))
        return desire.lapsed

    def check_lapse_since(self, desire: Desire, start: datetime) -> None:
        """Mark an ended desire as lapsed if the clock alone made `when` false at some time since `start`.

        It steps from one time at which the pattern can change to the next. Where the pattern cannot foresee those, it
        samples the time between.
        """
        evaluation, when = self._desires.evaluation, desire.goal.when
        time, blind_step = start, (evaluation.now - start) / _SAMPLES
        for _ in range(_MOST_TIMERS):
            if when is None or time >= evaluation.now:
                return
            found = when.solve(evaluation.at(time), seed=desire.bindings)
            if not (found.solutions or found.doubts):
                self._note_lapse(desire, [], None)
                self.look_again(desire.goal, desire.key)
                return
            alarm = min((alarm for alarm, _ in found.alarms), default=evaluation.now)
            time = alarm if alarm - time > timedelta.resolution or time == start else alarm + blind_step

    def settle(self, desire: Desire) -> None:
        """Note whether `when` and `achieved` hold now, so that a desire's own effects never count as outside change."""
        wanted, met = self.wanted(desire.goal, desire.key), self.achieved(desire.goal, desire.key)
        desire.wanted = desire.wanted if wanted is None else bool(wanted)
        desire.met = desire.met if met is None else bool(met)
        self._desires.touch(desire)

    def _note_lapse(self, desire: Desire, wanted: list[Solution] | None, met: list[Solution] | None) -> None:
        undone = desire.status is Status.ACHIEVED and desire.goal.achieved is not None and met == []
        if not desire.lapsed and may_recur(desire) and (wanted == [] or undone):
            desire.lapsed = True
            self._desires.wait(desire, [TURN] if desire.retry else [])

    def _form(self, goal: Goal, key: Key, solutions: list[Solution]) -> None:
        if halt := self.livelock.halt(goal, key, self.cause, self._desires.record.now):
            self._desires.log.livelocked.update(dict.fromkeys(sorted(halt.goals, key=lambda member: member.iri)))
            self.look_again(goal, key, halt.time)
            return
        desire = Desire("", goal, key, Status.PENDING)
        solutions = self._set_urgency(desire, solutions)
        self._desires.form(desire, evidence_of(self._beliefs, solutions), _FORMED)
        if self.cause:
            self.livelock.descends(desire, self.cause)
        self.last_formed = desire
        self._desires.enqueue(desire)

    def _set_urgency(self, desire: Desire, solutions: list[Solution]) -> list[Solution]:
        """Set urgency and deadline. Returns the solutions with the one that decided them first."""
        goal = desire.goal
        desire.basis = solutions
        desire.unsure = False
        solutions = by_text(solutions)
        if not (goal.urgency or goal.deadline):
            return solutions
        urgencies = [self._number(desire, goal.urgency, found, (int, Decimal, float)) for found in solutions]
        deadlines = [self._number(desire, goal.deadline, found, (datetime,)) for found in solutions]
        desire.urgency = min(max(max((u for u in urgencies if u is not None), default=DEFAULT_URGENCY), 0.0), 1.0)
        desire.deadline = min((deadline for deadline in deadlines if deadline is not None), default=None)
        weights = [(-(u or 0), float("inf") if d is None else d) for u, d in zip(urgencies, deadlines, strict=True)]
        return [solutions[place] for place in sorted(range(len(solutions)), key=weights.__getitem__)]

    def _number(
        self, desire: Desire, formula: Formula | None, solution: Solution, kinds: tuple[type, ...]
    ) -> float | None:
        """Evaluate an urgency or deadline formula. A value of the wrong kind is reported, and gives None."""
        evaluation = self._desires.evaluation
        try:
            term = formula.value(evaluation, solution.bindings) if formula else None
            if term is None:
                return None
            value = value_of(term, evaluation.zone)
            if type(value) not in kinds or not is_finite(term):
                raise BadValueError(term)
        except BadValueError as error:
            culprits = [BadValue(*statement) for statement in solution.statements if statement[2] in error.terms]
            self.report(desire.goal, culprits or [BadValue(None, None, term) for term in error.terms])
            desire.unsure = True
            return None
        return value.timestamp() if isinstance(value, datetime) else float(value)  # type: ignore[arg-type]

    def _review(self, desire: Desire, wanted: list[Solution] | None, met: list[Solution] | None) -> None:
        """Update an open desire's urgency, and end it if it has become met or unwanted."""
        was_unsure, desire.unsure, desire.basis = desire.unsure, False, ()
        rank = desire.urgency, desire.deadline
        if wanted:
            self._set_urgency(desire, wanted)
        desire.unsure |= wanted is None or met is None
        turned_met, turned_off = bool(met) and not desire.met, wanted == [] and desire.wanted and met is not None
        desire.met = desire.met if met is None else bool(met)
        desire.wanted = bool(wanted) or (desire.wanted and not turned_off)
        if desire.ending and desire.frame and not desire.frame.unwinding:
            # Its intention has not been stopped yet, and what ended it may have turned back.
            if desire.ending == Status.ACHIEVED and met == []:
                desire.ending, desire.because, turned_off = None, None, wanted == [] and desire.goal.when is not None
            elif desire.ending == Status.DROPPED and wanted:
                desire.ending = desire.because = None
        if (turned_met or turned_off) and not self._brings_what_it_awaits(desire):
            self._end_from_outside(desire, met if turned_met else None)
        elif (
            self._desires.is_queued(desire.iri)
            or was_unsure
            or (rank != (desire.urgency, desire.deadline) and not desire.frame and self._keeps_a_place(desire))
        ):
            self._desires.enqueue(desire)

    def _keeps_a_place(self, desire: Desire) -> bool:
        return desire.iri in self._desires.lines.members or bool(self._desires.reservations.of(desire.iri))

    def _end_from_outside(self, desire: Desire, met: list[Solution] | None) -> None:
        """End a desire that the world has met or no longer wants. One with an intention is queued to wind that up."""
        desires, goal, frame = self._desires, desire.goal, desire.frame
        if desire.ending and frame and frame.unwinding:
            return  # it is being wound up already
        if met:
            desire.ending, desire.because = Status.ACHIEVED, evidence_of(self._beliefs, by_text(met)[:1])
        elif goal.when and not desire.ending:
            desire.ending = Status.DROPPED
            given = desires.occurrence_for(goal, desire.key)
            desire.because = why_stopped(self._beliefs, desires.evaluation, goal.when, given, desire.bindings)
        if frame:
            desires.enqueue(desire)
        elif desire.ending:
            self.end(desire, Status(desire.ending), outside_outcome(desire))

    def end(self, desire: Desire, status: Status, outcome: str) -> None:
        """End a desire, and check whether it has lapsed already."""
        self._desires.end(desire, status, outcome)
        if desire.goal.when:
            self.check_lapse(desire)

    def _brings_what_it_awaits(self, desire: Desire) -> bool:
        """Return whether the current change satisfies the eng:waitFor of the intention, or of its subgoal."""
        frame = desire.frame
        if frame is None or frame.call:
            return frame is not None and frame.state is State.CALLING and self._foretells_the_call(desire, frame)
        if frame.subgoal:
            return self._brings_what_it_awaits(self._desires.get(frame.subgoal))
        task = frame.task(self._desires.plan_of(desire))
        if not (task and task.wait_for and frame.waiting_since) or frame.has_waited:
            return False
        evaluation, change = self._desires.evaluation, self.change
        if change:
            before = Overlay(evaluation.world, change.triples(added=False), set(change.triples(added=True)))
            if task.wait_for.solve(evaluation.over(before), frame.bindings).solutions:
                return False  # an earlier change brought that
        return bool(task.wait_for.solve(evaluation, frame.bindings).solutions)

    def _foretells_the_call(self, desire: Desire, frame: IntentionFrame) -> bool:
        """Return whether news of a call's success has come before the call has returned.

        That is a change that says what the plan is about to assert, or brings what it will wait for next.
        """
        tasks = () if frame.unwinding else self._desires.plan_of(desire).tasks[frame.step :]
        said = {(s, p, canonical(o)) for t in tasks if t.asserts for s, p, o in t.asserts.fill(frame.bindings)}
        if self.change and not said.isdisjoint(self.change.triples(added=True)) and self.cause is None:
            return True
        waits = (task.wait_for for task in tasks[1:] if task.wait_for or task.call)
        return bool((wait := next(waits, None)) and wait.solve(self._desires.evaluation, frame.bindings).solutions)


def _united(answers: list[list[Solution] | None]) -> list[Solution] | None:
    """Join the solutions for all spellings of a key. None if there are none, and one answer was unknown."""
    if len(answers) == 1:
        return answers[0]
    return [solution for answer in answers for solution in answer or ()] or (None if None in answers else [])


def outside_outcome(desire: Desire, *, is_confirmed: bool = True) -> str:
    """Return the outcome to record for a desire that the world ended."""
    if desire.ending == Status.ACHIEVED:
        is_confirmed &= desire.status is Status.UNCONFIRMED
        return "the world confirmed it" if is_confirmed else "it came about by other means"
    return "it is no longer wanted"
