"""The life of an intention: choose a plan, perform its tasks, undo them on failure, and choose again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Plan, Task
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.model_requests import ModelRequests
from bdi_engine.desires.conditions import outside_outcome
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires, may_recur
from bdi_engine.desires.evidence import evidence_of, forms_in, shown_with
from bdi_engine.desires.options import Applicable, Options, find_options
from bdi_engine.desires.proposals import covered_by, plan_proposal
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.desires.wait_index import CHANGE, DOUBT, JUDGEMENT, RESUME, TURN, proposed
from bdi_engine.intentions.approval import approve_plan, approve_task, stale_for
from bdi_engine.intentions.call_log import CallLog, unsure_since
from bdi_engine.intentions.calls import Caller, storable_text
from bdi_engine.intentions.read_set import reading
from bdi_engine.intentions.recording import begin_intention, end_intention
from bdi_engine.intentions.resuming import bring_up_to_date
from bdi_engine.intentions.retrying import UNCONFIRMED, apply_retry, redone
from bdi_engine.intentions.signals import STARTED_OVER, Paused, StartOver, TaskFailed
from bdi_engine.intentions.subgoals import Subgoals
from bdi_engine.intentions.tasks import TaskExecutor
from bdi_engine.journal.schema import Completed
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

if TYPE_CHECKING:
    from bdi_engine.intentions.learner import Learner
    from bdi_engine.rdf.patterns.pattern import Solution

MOST_OPTIONS = 1000


class IntentionExecutor:
    """Pursues desires, one at a time.

    `commit` takes whether the commit must survive a power cut. With no `commit`, this is a dry run.
    """

    def __init__(
        self,
        desires: Desires,
        triggers: TriggerMatcher,
        actions: Mapping[str, Action],
        requests: ModelRequests | None,
        commit: Callable[[bool], None] | None,
        tick: Callable[[], None],
        call_log: CallLog,
    ) -> None:
        self._desires, self._record, self._beliefs = desires, desires.record, desires.beliefs
        self._triggers, self._conditions, self._acting = triggers, triggers.conditions, triggers.conditions.acting
        self._actions, self._commit, self._requests, self._tick = actions, commit, requests, tick
        self._chooser = Chooser(desires, self._conditions, requests)
        self._caller = Caller(desires, actions, commit and (lambda: self._checkpoint(durable=True)), tick, call_log)
        self._subgoals = Subgoals(desires, triggers, self.pursue)
        self._task_executor = TaskExecutor(
            desires, triggers, self._caller, self._subgoals.achieve, self._admit, self._recheck
        )
        self._unpaused: set[Desire] = set()  # those whose intention has run without a break since it began

    @cached_property
    def _learner(self) -> Learner:
        from bdi_engine.intentions.learner import Learner

        tick = self._tick if self._commit else None
        return Learner(
            self._desires, self._triggers, self._actions, self._requests, self._task_executor, self._chooser, tick
        )

    def pursue(self, desire: Desire) -> None:
        """Take steps for a desire until it ends or must wait."""
        desires, acting = self._desires, self._acting
        if desire.retry:
            desire = apply_retry(desires, self._conditions, desire, desire.retry)
        # If this run breaks off before the desire ends or pauses, the TURN mark makes the next run take it up.
        desires.wait(desire, [] if desire.status.ended else [TURN])
        desires.dequeue(desire)
        desire.held_calls = None
        if not desire.frame and self._conditions.livelock.is_spinning(desire):
            desires.log.livelocked[desire.goal] = None
            return
        # What a subgoal does is the work of all who wait for it, and never a change from outside.
        waiting = [other for other in desires.ancestors(desire, only_open=True) if other not in acting]
        if not acting and self._subgoals.is_orphaned(desire):
            for other in filter(lambda other: other.ending, waiting):
                self.pursue(other)
            return
        acting += [*waiting, desire]
        try:
            while not desire.status.ended:
                self._step(desire)
        except Paused as pause:
            if desire.frame:
                self._conditions.settle(desire)
            desires.wait(desire, pause.marks, pause.values)
        finally:
            self._unpaused.discard(desire)
        if desire.rejected and desire.status is Status.FAILED and not (desire.standing or desire.lapsed):
            desires.wait(desire, [proposed(plan.iri) for plan in desire.goal.plans])  # the rejection may lapse
        for other in waiting:
            self._conditions.settle(other)
        if desire.goal.learning:
            self._learner.exploration_queue.note_stopped(desire)
        del acting[-len(waiting) - 1 :]
        self._triggers.notice(desire)
        if desire.status.ended and desire.lapsed and may_recur(desire) and desires.is_current(desire):
            self._triggers.reconsider(desire)
        if self._caller.has_unsaved_outcome:
            self._checkpoint()

    def _checkpoint(self, *, durable: bool = False) -> None:
        """Commit in the middle of an intention, with the state of all the desires that are acting."""
        self._caller.has_unsaved_outcome = False
        if self._commit:
            for desire in self._acting:
                if desire.frame:
                    self._conditions.settle(desire)
                self._desires.touch(desire)
            self._commit(durable)
            for desire in self._acting:
                self._desires.touch(desire)

    def _step(self, desire: Desire) -> None:
        """Do the one next thing: choose a plan, perform a task or an undo, or conclude. Raises Paused."""
        frame = desire.frame
        if frame is None:
            self._unpaused.add(desire)
            self._commit_to_a_plan(desire)
            return
        if desire.status is Status.UNCONFIRMED and not desire.ending:
            raise Paused
        plan = self._desires.plan_of(desire)
        if desire.ending and not frame.call:
            self._wind_up(desire, frame, plan)
        between_steps = not (frame.turn or frame.unwinding or frame.stalled or desire.ending)
        if frame.episode and between_steps and self._learner.explorer.go_on(desire, frame, plan):
            return
        if frame.unwinding and frame.undoing is None and desire.ending != Status.ACHIEVED:
            self._begin_next_undo(desire, frame, plan)
        if task := frame.task(plan):
            if self._caller.has_unsaved_outcome:
                self._checkpoint()
            self._perform(desire, frame, task)
        else:
            self._conclude(desire, frame)

    def _commit_to_a_plan(self, desire: Desire) -> None:
        """Choose an option and begin its intention, or end the desire if none is left. Raises Paused."""
        desires = self._desires
        if desire.ending:
            self._conditions.end(desire, Status(desire.ending), outside_outcome(desire))
            return
        options = find_options(desires, self._conditions, desire)
        is_unplanned = not (options.unsure or options.applicable) and (desire.tried or not desire.goal.plans)
        if desire.goal.learning and is_unplanned and self._learner.explorer.begin(desire, options.marks):
            return
        if options.unsure:
            self._conditions.look_again(desire.goal, desire.key)
        elif not options.applicable and desire.tried:
            self._conditions.end(desire, Status.FAILED, f"{list(desire.tried.values())[-1]}; no other option was left")
            return
        if options.unsure or not options.applicable:
            self._hold(desire, Status.PENDING, options.marks)
        option = self._chooser.choose(desire, options)
        if option is None:
            self._hold(desire, Status.UNDECIDED, [*options.marks, CHANGE if desire.waited_on else JUDGEMENT])
        assert option
        if self._task_executor.blocked_by_doubt(option.plan.tasks, option.solution.bindings):
            self._hold(desire, Status.PENDING, [*options.marks, DOUBT])
        if unsure_since(self._record) and any(task.call or task.subgoal for task in option.plan.tasks):
            desire.held_calls = plan_proposal(desires, desire, option.plan, option.name, option.solution)["calls"]
            self._hold(desire, Status.PENDING, [*options.marks, RESUME])
        self._begin(desire, options, option)

    def _start_over(self, desire: Desire, frame: IntentionFrame) -> None:
        """Choose afresh for an intention that has been given up. An approval holds if it still covers all."""
        journal, earlier = self._record.journal, desire.proposal
        word = journal.intentions[frame.intention].evidence.read().get("approval")
        shown = shown_with(journal, word) if word else {}
        desire.frame, desire.proposal = None, {**shown, "word": word} if "own" in shown else None
        self._conditions.settle(desire)
        self._step(desire)
        if desire.frame and desire.frame.plan == frame.plan:
            desire.proposal = earlier

    def _hold(self, desire: Desire, status: Status, marks: list[Term]) -> None:
        """Set a desire's status, and raise Paused with these marks."""
        self._desires.set_status(desire, status)
        raise Paused(marks)

    def _begin(self, desire: Desire, options: Options, option: Applicable) -> None:
        record, plan = self._record, option.plan
        evidence = evidence_of(self._beliefs, [option.solution])
        forms = forms_in(evidence)
        approval = approve_plan(self._desires, desire, option, options.marks) if plan.needs_approval else None
        if approval:
            evidence["approval"] = approval["word"]
        episode = self._learner.explorer.episode_of(desire, plan) if desire.goal.learning else None
        process = self._chooser.record(desire, options, option, desire.choice)
        version = self._desires.version_of(desire) or record.header["definition"]
        intention, execution = begin_intention(record, desire, plan, version, process, evidence)
        reads = [reading(self._beliefs, plan.context, option.solution)]
        desire.frame = IntentionFrame(
            version, plan.iri, option.name, intention, execution, option.solution.named, forms, reads
        )
        desire.frame.episode = episode
        if approval:
            record.journal.intentions.update(intention, answers=(approval["word"],))
            desire.frame.approved = sorted(covered_by(approval))
        desire.choice = desire.proposal = desire.waited_on = None
        self._desires.set_status(desire, Status.ACTIVE)
        self._desires.log.plans[desire.iri] = plan

    def _perform(self, desire: Desire, frame: IntentionFrame, task: Task) -> None:
        """Perform a task or an undo, and move the frame on according to how it went."""
        undone = None if frame.undoing is None else frame.completed[frame.undoing]
        if frame.episode or task.uses or task.needs_approval:
            self._learner.steps.enter(desire, frame, task)
        try:
            action, called = self._task_executor.perform(desire, task)
        except StartOver as change:
            frame.unwinding = storable_text(change.reason)
            self._desires.set_status(desire, Status.ACTIVE)
            self._subgoals.leave(frame)
        except TaskFailed as failure:
            reason = storable_text(failure.reason)
            self._go_on(desire)
            if undone:
                undone.standing, frame.undo_failure = True, reason
                self._subgoals.end_undo(undone, succeeded=False)
            elif frame.episode and self._learner.tries_again(desire, frame, task, failure):
                return
            elif frame.stalled or not (frame.episode and self._learner.repairs(desire, frame, task, reason)):
                frame.unwinding = reason
                frame.stall()
            self._subgoals.leave(frame)
        else:
            if undone:
                undone.standing = False
                self._subgoals.end_undo(undone, succeeded=True)
            else:
                done = Completed(frame.step, action, frame.bindings, called and not task.may_remain)
                done.subgoal = frame.subgoal
                if frame.turn:
                    self._learner.leave(desire, frame, task, done)
                self._complete(desire, frame, done)
                return
        if undone:
            undone.undo_tried, frame.undoing = True, None
        frame.leave_task()
        self._triggers.notice(desire)

    def _complete(self, desire: Desire, frame: IntentionFrame, done: Completed) -> None:
        frame.leave_task()
        if frame.stalled:
            redone(self._desires, frame, done)
        else:
            frame.completed.append(done)
            frame.step += 1
        self._triggers.notice(desire)

    def _recheck(self, desire: Desire) -> bool:
        """After a pause, check what was read before it, and return whether a person may have to be asked.

        Raises Paused or TaskFailed.
        """
        frame = desire.frame
        assert frame
        if desire in self._unpaused and (not desire.parents or self._unpaused.issuperset(self._acting)):
            return False
        try:
            return bring_up_to_date(self._desires, desire)
        except TaskFailed:
            if frame.subgoal:
                self._subgoals.abandon(desire, frame)
            raise

    def _admit(self, desire: Desire, task: Task, found: Solution, is_stale: bool) -> None:
        """Make the last checks before a task acts, approval included. Raises Paused or TaskFailed."""
        frame = desire.frame
        assert frame
        required = bool(frame.turn) and not frame.subgoal and self._learner.admit(desire, task, found.named)
        stale = stale_for(self._desires, desire) if is_stale else {}
        approve_task(self._desires, desire, frame, task, found, stale, required=required)

    def _go_on(self, desire: Desire) -> None:
        """Make a desire active: it no longer waits for the world's confirmation, a model or an approval."""
        desire.proposal = desire.waited_on = None
        self._desires.set_status(desire, Status.ACTIVE)

    def _wind_up(self, desire: Desire, frame: IntentionFrame, plan: Plan) -> None:
        """Stop an intention whose desire has ended from outside, its subgoal first."""
        achieved = desire.ending == Status.ACHIEVED
        if (task := frame.task(plan)) is None:
            is_complete = not (frame.episode and (frame.episode.is_draft or frame.episode.broken))
            if frame.unwinding or (is_complete and (achieved or self._conditions.achieved(desire.goal, desire.key))):
                return
        elif not achieved and (frame.unwinding or self._subgoals.is_all_but_done(frame, task)):
            return
        if frame.subgoal:
            self._subgoals.abandon(desire, frame)
            self._subgoals.leave(frame)
        if frame.undoing is not None:
            self._subgoals.end_undo(frame.completed[frame.undoing], succeeded=False)
        self._go_on(desire)
        frame.stall()
        frame.unwinding, frame.undoing = frame.unwinding or outside_outcome(desire), None
        frame.leave_task()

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

    def _conclude(self, desire: Desire, frame: IntentionFrame) -> None:
        """End an intention that has no task left. Its desire ends, awaits confirmation, or tries another option."""
        end, goal, why = self._conditions.end, desire.goal, frame.unwinding
        if not frame.finished:
            end_intention(self._record, frame.intention, frame.execution, why or "finished")
            self._chooser.concluded(desire, frame, finished=why is None)
            if frame.episode:
                self._learner.conclude(desire, frame)
        if why and frame.undo_failure:
            why += f"; undoing failed, because {frame.undo_failure}"
        if desire.ending and (why or frame.finished):
            # A call that should have been undone and was not needs a person, so it must not pass for a quiet drop.
            desire.left_undone = bool(why and frame.undo_failure and desire.ending == Status.DROPPED)
            status = Status.FAILED if desire.left_undone else Status(desire.ending)
            end(desire, status, why if why and desire.left_undone else outside_outcome(desire))
        elif why is None:
            if goal.achieved is None or self._conditions.achieved(goal, desire.key):
                desire.because = None
                end(desire, Status.ACHIEVED, "its plan finished")
            else:
                desire.tried[frame.option], frame.finished = UNCONFIRMED, True
                self._desires.set_status(desire, Status.UNCONFIRMED)
        elif why.startswith(STARTED_OVER) and not (frame.undo_failure or frame.standing):
            self._start_over(desire, frame)
        else:
            desire.tried[frame.option] = why
            self._conditions.settle(desire)
            if frame.standing:
                end(desire, Status.FAILED, f"{why}; an earlier call stands, so nothing else was tried")
            elif desire.met:
                end(desire, Status.FAILED, f"{why}; earlier tasks met the goal, so nothing else was tried")
            elif len(desire.tried) >= MOST_OPTIONS:
                end(desire, Status.FAILED, f"{why}; {MOST_OPTIONS:,} options have failed")
            else:
                desire.frame = None
