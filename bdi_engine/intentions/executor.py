"""Drives the state machine: takes steps for a desire, and applies the event that each ends in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Plan, Task
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.model_requests import ModelRequests
from bdi_engine.desires.conditions import outside_outcome
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires, may_recur
from bdi_engine.desires.evidence import shown_with
from bdi_engine.desires.reasons import FINISHED
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.desires.wait_index import CALLING, TURN, proposed
from bdi_engine.intentions.approval import approve_task, stale_for
from bdi_engine.intentions.calls import Caller, is_under_way
from bdi_engine.intentions.choosing import PlanSelector
from bdi_engine.intentions.machine import STARTED_OVER, Event, Failure, Interruption, Pause
from bdi_engine.intentions.outcomes import storable_text
from bdi_engine.intentions.planner import Planner
from bdi_engine.intentions.recording import end_intention, move, obstacle_of
from bdi_engine.intentions.replanning import MOVED, Way, go_on, note_move, way_to_move
from bdi_engine.intentions.reserving import Reserver
from bdi_engine.intentions.resuming import bring_up_to_date
from bdi_engine.intentions.retrying import UNCONFIRMED, apply_retry, redone
from bdi_engine.intentions.subgoals import Subgoals
from bdi_engine.intentions.tasks import Performed, TaskExecutor
from bdi_engine.journal.schema import Completed, State
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

MOST_OPTIONS = 1000

_WRITTEN = Planner()
_Outcome: TypeAlias = Event | Pause | None  # of a step. None: it has applied its event itself.


@dataclass(slots=True)
class _Pursuit:
    """A desire that is being pursued."""

    desire: Desire
    ancestors: list[Desire]  # that wait for it, and were not being pursued themselves
    pause: Pause | None = None


class IntentionExecutor:
    """Pursues desires, one at a time. It never waits: a call is a pause like any other."""

    def __init__(
        self,
        desires: Desires,
        triggers: TriggerMatcher,
        actions: Mapping[str, Action],
        requests: ModelRequests | None,
        caller: Caller,
    ) -> None:
        self._desires, self._record, self._actions, self._requests = desires, desires.record, actions, requests
        self._triggers, self._conditions, self._acting = triggers, triggers.conditions, triggers.conditions.acting
        self._caller, self._chooser = caller, Chooser(desires, self._conditions, requests)
        self.reserver, self._subgoals = Reserver(desires), Subgoals(desires, triggers)
        self._selector = PlanSelector(desires, self._conditions, self._chooser, caller, self.reserver)
        self._tasks = TaskExecutor(
            desires, triggers, caller, self._subgoals, self.reserver, self._recheck, self._admit, self._wait_for_room
        )
        self.undisturbed: set[Desire] = set()  # since their intentions began, nothing else has happened
        self._gives_way = False
        self._steps: dict[State, Callable[[Desire, IntentionFrame], _Outcome]] = {
            State.READY: self._step_forwards,
            State.COMPENSATING: self._step_backwards,
            State.CALLING: self._step_in_call,
            State.REPEATING: self._step_in_call,
            State.IN_DOUBT: self._step_in_call,
            State.UNCONFIRMED: self._step_unconfirmed,
        }

    @cached_property
    def _learner(self) -> Planner:
        from bdi_engine.intentions.learner import Learner

        parts = (self._desires, self._triggers, self._actions, self._requests, self.reserver, self._chooser)
        return Learner(*parts, is_real=self._caller.has_results)

    def _planner(self, desire: Desire) -> Planner:
        frame = desire.frame
        is_written = not (
            desire.goal.learning or (frame and (frame.episode or _has_turns(self._desires.plan_of(desire))))
        )
        return _WRITTEN if is_written else self._learner

    def pursue(self, desire: Desire, *, after_call: bool = False, gives_way: bool = False) -> None:
        """Take steps for a desire until it ends or must wait.

        `after_call`, it goes on out of turn, and so do its parents. If it `gives_way`, then not past a more urgent one.
        """
        if desire not in self.undisturbed:
            self.undisturbed.clear()
        self._gives_way, starts = gives_way, [desire]
        for start in starts:
            parents = list(map(self._desires.get, start.parents))
            if parents and self._subgoals.is_orphaned(start) and not is_under_way(start.frame):
                self._take_out_of_the_queue(start)
                ancestors = self._desires.ancestors(start, only_open=True)
                starts += [other for other in ancestors if other.ending and other not in starts]
            elif start is desire or not start.status.ended:
                self._pursue_with_subgoals(start)
                starts += parents if after_call and start.status.ended else ()

    def _pursue_with_subgoals(self, desire: Desire) -> None:
        stack = self._enter(desire)
        while stack:
            top = stack[-1]
            if not (top.pause and top.pause.subgoal) or top.pause.subgoal.status.ended:
                top.pause = self._advance(top.desire)
                if top.pause and top.pause.subgoal:
                    stack += self._enter(top.pause.subgoal)
                    continue
            self._leave(stack.pop())

    def _take_out_of_the_queue(self, desire: Desire) -> None:
        # If this run breaks off before the desire ends or pauses, the TURN mark makes the next run take it up.
        self._desires.wait(desire, [] if desire.status.ended else [TURN])
        self._desires.dequeue(desire)
        desire.held_calls = None

    def _enter(self, desire: Desire) -> list[_Pursuit]:
        """Begin to pursue a desire, unless there is nothing to do for it."""
        desires, acting = self._desires, self._acting
        if is_under_way(desire.frame):
            desires.wait(desire, [CALLING])
            return []
        if desire.retry:
            desire = apply_retry(desires, self._conditions, desire, desire.retry)
        self._take_out_of_the_queue(desire)
        if not desire.frame and self._conditions.livelock.is_spinning(desire):
            desires.log.livelocked[desire.goal] = None
            return []
        # What a subgoal does is the work of all who wait for it, and never a change from outside.
        ancestors = [other for other in desires.ancestors(desire, only_open=True) if other not in acting]
        acting += [*ancestors, desire]
        return [_Pursuit(desire, ancestors)]

    def _advance(self, desire: Desire) -> Pause | None:
        """Take steps until the desire ends or must wait."""
        while not desire.status.ended:
            frame = desire.frame
            outcome = self._steps.get(frame.state, _wake)(desire, frame) if frame else self._choose(desire)
            if isinstance(outcome, Pause):
                return outcome
            if outcome:
                move(self._desires, desire, outcome)
        return None

    def _leave(self, pursuit: _Pursuit) -> None:
        """Store what a desire waits for, and follow up what it has changed."""
        desires, desire = self._desires, pursuit.desire
        if pause := pursuit.pause:
            if pause.event:
                move(desires, desire, pause.event)
            if desire.frame:
                self._conditions.settle(desire)
            desires.wait(desire, pause.marks, pause.values)
            if pause.line:
                desires.join_line(desire, pause.line, pause.until)
            elif pause.event is Event.QUEUED:
                desires.enqueue(desire)
            self.reserver.reserve(desire, pause)
            desires.reasons.note(desire, pause.obstacle or obstacle_of(desires, desire, pause))
        elif desire.rejected and desire.status is Status.FAILED and not (desire.standing or desire.lapsed):
            desires.wait(desire, [proposed(plan.iri) for plan in desire.goal.plans])  # the rejection may lapse
        for other in pursuit.ancestors:
            self._conditions.settle(other)
        if not (pause and pause.event in (Event.CALLED, Event.REPEATED, Event.QUEUED)):
            self._planner(desire).note_stopped(desire)
        del self._acting[-len(pursuit.ancestors) - 1 :]
        self._triggers.notice(desire)
        if desire.status.ended and desire.lapsed and may_recur(desire) and desires.is_current(desire):
            self._triggers.reconsider(desire)

    # One step from each state

    def _choose(self, desire: Desire) -> Pause | None:
        self.undisturbed.add(desire)
        return self._selector.commit_to_a_plan(desire, self._planner(desire))

    def _step_unconfirmed(self, desire: Desire, frame: IntentionFrame) -> _Outcome:
        return Event.WOKEN if desire.ending else Pause(None)

    def _step_in_call(self, desire: Desire, frame: IntentionFrame) -> _Outcome:
        assert frame.call
        if not frame.call.resolution:
            return self._caller.repeat(desire, frame.call)
        if "word" not in frame.call.resolution:
            self._desires.log.plans[desire.iri] = self._desires.plan_of(desire)
        return Event.SETTLED

    def _step_forwards(self, desire: Desire, frame: IntentionFrame) -> _Outcome:
        plan, planner = self._desires.plan_of(desire), self._planner(desire)
        if desire.ending and not frame.call and (stopped := self._wind_up(desire, frame, plan)):
            return stopped if isinstance(stopped, Pause) else None
        if frame.moved_by and not frame.call:
            return self._move_to_new_version(desire, frame, frame.moved_by)
        match planner.go_on(desire, frame, plan):
            case Pause() as pause:
                return pause
            case Failure(reason):
                move(self._desires, desire, Event.STOPPED, reason)
                return None
            case True:
                return Event.REPLANNED
        if not (task := frame.task(plan)):
            return self._conclude(desire, frame)
        outcome = planner.enter(desire, frame, task) or self._tasks.perform(desire, frame, plan, task)
        if isinstance(outcome, Pause):
            return outcome
        desire.proposal = desire.proposal if _starts_over(outcome) else None
        if isinstance(outcome, Failure):
            self._fail(desire, frame, task, outcome, planner)
        else:
            self._complete(desire, frame, task, outcome, planner)
        self._triggers.notice(desire)
        return None

    def _step_backwards(self, desire: Desire, frame: IntentionFrame) -> _Outcome:
        plan = self._desires.plan_of(desire)
        if desire.ending and not frame.call and isinstance(pause := self._wind_up(desire, frame, plan), Pause):
            return pause
        if frame.undoing is None and desire.ending != Status.ACHIEVED:
            self._begin_next_undo(desire, frame, plan)
        if frame.undoing is None or not (task := frame.task(plan)):
            return self._conclude(desire, frame)
        outcome = self._planner(desire).enter(desire, frame, task) or self._tasks.perform(desire, frame, plan, task)
        if isinstance(outcome, Pause):
            return outcome
        undone = frame.completed[frame.undoing]
        undone.undo_tried, undone.standing, frame.undoing = True, isinstance(outcome, Failure), None
        self._subgoals.end_undo(undone, succeeded=not undone.standing)
        if isinstance(outcome, Failure):
            frame.undo_failure, desire.proposal, desire.waited_on = storable_text(outcome.reason), None, None
            self._subgoals.leave(frame)
        frame.leave_task()
        move(self._desires, desire, Event.FAILED if undone.standing else Event.DONE)
        self._triggers.notice(desire)
        return None

    # What the steps have in common

    def _complete(
        self, desire: Desire, frame: IntentionFrame, task: Task, outcome: Performed, planner: Planner
    ) -> None:
        done = Completed(frame.step, outcome.action, frame.bindings, outcome.has_acted and not task.may_remain)
        done.subgoal = frame.subgoal
        planner.leave(desire, frame, task, done)
        frame.leave_task()
        if frame.stalled:
            redone(self._desires, frame, done)
        else:
            frame.completed.append(done)
            frame.step += 1
        move(self._desires, desire, Event.DONE)

    def _fail(self, desire: Desire, frame: IntentionFrame, task: Task, failure: Failure, planner: Planner) -> None:
        failure = Failure(storable_text(failure.reason), failure.stop)
        self._subgoals.leave(frame)
        if not _starts_over(failure):
            desire.waited_on = None
            if planner.recovers(desire, frame, task, failure):
                move(self._desires, desire, Event.REPLANNED)
                return
            frame.stall()
        frame.leave_task()
        move(self._desires, desire, Event.FAILED, failure.reason)

    def _move_to_new_version(self, desire: Desire, frame: IntentionFrame, word: Term) -> _Outcome:
        way = way_to_move(self._desires, desire)
        starts_over = isinstance(way, Way) and way is not Way.GO_ON
        if starts_over and frame.subgoal and (pause := self._subgoals.abandon(desire, frame)):
            return pause
        frame.moved_by = None
        if not isinstance(way, Way):
            self._desires.log.warnings.append((desire, f"the plan was not moved to the new version: {way}"))
            return Event.REPLANNED
        note_move(self._desires, frame, word)
        if not starts_over:
            self._chooser.concluded(desire, frame, finished=False)
            go_on(self._desires, desire, frame, word)
            return Event.REPLANNED
        self._subgoals.leave(frame)
        frame.leave_task()
        desire.proposal = desire.waited_on = None
        move(self._desires, desire, Event.STOPPED, MOVED)
        return None

    def _recheck(self, desire: Desire) -> bool | Interruption:
        """After a pause, check what was read before it, and return whether a person may have to be asked."""
        frame = desire.frame
        assert frame
        if desire in self.undisturbed and (not desire.parents or self.undisturbed.issuperset(self._acting)):
            return False
        found = bring_up_to_date(self._desires, desire)
        return (isinstance(found, Failure) and frame.subgoal and self._subgoals.abandon(desire, frame)) or found

    def _admit(self, desire: Desire, task: Task, found: Solution, is_stale: bool) -> Interruption | None:
        """Make the last checks before a task acts, approval included."""
        frame = desire.frame
        assert frame
        required = not frame.subgoal and self._planner(desire).admit(desire, frame, task, found.named)
        if isinstance(required, Failure):
            return required
        stale = stale_for(self._desires, desire) if is_stale else {}
        return approve_task(self._desires, desire, frame, task, found, stale, required=required)

    def _wait_for_room(self, desire: Desire, name: str, bindings: Bindings) -> Pause | None:
        if self._gives_way and self._desires.has_more_urgent(desire):
            return Pause(Event.QUEUED)
        return self._caller.wait_for_room(desire, name, bindings)

    def _wind_up(self, desire: Desire, frame: IntentionFrame, plan: Plan) -> bool | Pause:
        """Stop an intention whose desire has ended from outside, its subgoal first. Return whether it has."""
        achieved = desire.ending == Status.ACHIEVED
        if (task := frame.task(plan)) is None:
            is_complete = not (frame.episode and (frame.episode.is_draft or frame.episode.broken))
            if frame.unwinding or (is_complete and (achieved or self._conditions.achieved(desire.goal, desire.key))):
                return False
        elif not frame.unwinding and _books_a_call(frame, plan):
            return False
        elif not achieved and (goes_on := frame.unwinding or self._subgoals.is_all_but_done(frame, task)):
            return goes_on if isinstance(goes_on, Pause) else False
        if frame.subgoal:
            if pause := self._subgoals.abandon(desire, frame):
                return pause
            self._subgoals.leave(frame)
        if frame.undoing is not None:
            self._subgoals.end_undo(frame.completed[frame.undoing], succeeded=False)
        desire.proposal = desire.waited_on = frame.undoing = None
        frame.stall()
        frame.leave_task()
        move(self._desires, desire, Event.STOPPED, outside_outcome(desire, is_confirmed=False))
        return True

    def _begin_next_undo(self, desire: Desire, frame: IntentionFrame, plan: Plan) -> None:
        """Point the frame at the latest completed task that is still to be undone, if there is one."""
        for number, done in reversed(list(enumerate(frame.completed))):
            task = plan.tasks[done.step]
            if done.undo_tried or not (task.undo or desire.ending or not done.standing):
                continue
            last_to_let_go = self._subgoals.let_go(done)
            if not task.undo:
                continue
            if last_to_let_go:
                self._subgoals.begin_undo(done)
            if last_to_let_go or not task.subgoal or task.call or task.send or task.asserts or task.retracts:
                frame.undoing, frame.bindings = number, done.bindings
                return
            done.undo_tried, done.standing = True, False

    def _conclude(self, desire: Desire, frame: IntentionFrame) -> _Outcome:
        """End an intention that has no task left. Its desire ends, awaits confirmation, or tries another option."""
        end, goal, why = self._conditions.end, desire.goal, frame.unwinding
        if not frame.finished:
            end_intention(self._record, frame.intention, frame.execution, why or "finished")
            self._chooser.concluded(desire, frame, finished=why is None)
            self._planner(desire).conclude(desire, frame)
        is_ending = desire.ending and (why or frame.finished)
        if not (why or is_ending or goal.achieved is None or self._conditions.achieved(goal, desire.key)):
            desire.tried[frame.option], frame.finished = UNCONFIRMED, True
            return Event.UNMET
        move(self._desires, desire, Event.FINISHED)
        if why and frame.undo_failure:
            why += f"; undoing failed, because {frame.undo_failure}"
        if is_ending and desire.ending:
            # A call that should have been undone and was not needs a person, so it must not pass for a quiet drop.
            desire.left_undone = bool(why and frame.undo_failure and desire.ending == Status.DROPPED)
            status = Status.FAILED if desire.left_undone else Status(desire.ending)
            end(desire, status, why if why and desire.left_undone else outside_outcome(desire))
            return None
        if why is None:
            desire.because = None
            end(desire, Status.ACHIEVED, FINISHED)
            return None
        if why.startswith((STARTED_OVER, MOVED)) and not (frame.undo_failure or frame.standing):
            return self._start_over(desire, frame)
        desire.tried[frame.option] = why
        self._conditions.settle(desire)
        if frame.standing:
            end(desire, Status.FAILED, f"{why}; an earlier call stands, so nothing else was tried")
        elif desire.met:
            end(desire, Status.FAILED, f"{why}; earlier tasks met the goal, so nothing else was tried")
        elif len(desire.tried) >= MOST_OPTIONS:
            end(desire, Status.FAILED, f"{why}; {MOST_OPTIONS:,} options have failed")
        else:
            self._drop_intention(desire)
        return None

    def _drop_intention(self, desire: Desire) -> None:
        desire.frame = None
        self._desires.reservations.replace(desire.iri)

    def _start_over(self, desire: Desire, frame: IntentionFrame) -> Pause | None:
        """Choose afresh for an intention that has been given up. An approval holds if it still covers all."""
        journal, earlier = self._record.journal, desire.proposal
        word = journal.intentions[frame.intention].evidence.read().get("approval")
        shown = shown_with(journal, word) if word else {}
        desire.proposal = {**shown, "word": word} if "own" in shown else None
        self._drop_intention(desire)
        self._conditions.settle(desire)
        pause = self._choose(desire)
        if desire.frame and desire.frame.plan == frame.plan:
            desire.proposal = earlier
        return pause


def _wake(desire: Desire, frame: IntentionFrame) -> _Outcome:
    return Event.WOKEN


def _starts_over(outcome: Performed | Failure) -> bool:
    return isinstance(outcome, Failure) and outcome.reason.startswith(STARTED_OVER)


@lru_cache(maxsize=1024)
def _has_turns(plan: Plan) -> bool:
    return any(task.uses or task.needs_approval for task in plan.tasks_and_undos)


def _books_a_call(frame: IntentionFrame, plan: Plan) -> bool:
    """Return whether the current task only writes down what the call before it has done, and so must not be skipped."""
    for task in reversed(plan.tasks[: frame.step + 1]):
        if not task.only_writes:
            return bool(task.call) and task is not plan.tasks[frame.step] and frame.standing and not frame.stalled
    return False
