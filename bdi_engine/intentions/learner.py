"""The planner for all but plain written plans: steps in their own scope, exploring, repair and learning.

An agent that uses none of these never loads it.
"""

import time
from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.definition.topics.learning import Learning
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.model_requests import ModelRequests
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Options, find_options
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.habits.compiling import Compiler
from bdi_engine.habits.experience import note_episode, note_step
from bdi_engine.habits.library import Library
from bdi_engine.intentions.approval import REJECTED
from bdi_engine.intentions.exploration_queue import ExplorationQueue
from bdi_engine.intentions.exploring import STOPPED, Explorer
from bdi_engine.intentions.machine import Failure, Interruption, Pause
from bdi_engine.intentions.planner import Planner
from bdi_engine.intentions.reserving import Reserver
from bdi_engine.intentions.step_requests import StepRequests
from bdi_engine.intentions.steps import Steps
from bdi_engine.journal.schema import Completed, Episode
from bdi_engine.rdf.patterns.pattern import by_text
from bdi_engine.rdf.patterns.scope import Bindings

RETRY_SECONDS = 0.2  # before a step is tried again, unless the goal has eng:retryAfter


class Learner(Planner):
    """The planner of scoped steps, exploring, repair and learning. A dry run asks no model and learns nothing."""

    def __init__(
        self,
        desires: Desires,
        triggers: TriggerMatcher,
        actions: Mapping[str, Action],
        requests: ModelRequests | None,
        reserver: Reserver,
        chooser: Chooser,
        *,
        is_real: bool,
    ) -> None:
        self._desires, self._conditions, self._record = desires, triggers.conditions, desires.record
        self._actions, self._requests, self._is_real = actions, requests if is_real else None, is_real
        self._library = Library(desires.record)
        self._queue = ExplorationQueue(desires, triggers, has_model=self._requests is not None, is_dry_run=not is_real)
        self._steps = Steps(desires, self._conditions, actions, self._step_requests, is_real)
        self._explorer = Explorer(
            desires, self._conditions, self._library, self._queue, self._step_requests, reserver, chooser
        )

    def begin(self, desire: Desire, options: Options) -> bool | Pause:
        is_unplanned = not options.applicable and bool(desire.tried or not desire.goal.plans)
        return is_unplanned and self._explorer.begin(desire, options.marks)

    def episode_of(self, desire: Desire, plan: Plan) -> Episode | Pause:
        return self._explorer.episode_of(desire, plan)

    def go_on(self, desire: Desire, frame: IntentionFrame, plan: Plan) -> bool | Interruption:
        is_between_steps = frame.episode is not None and not (frame.turn or frame.stalled or desire.ending)
        return is_between_steps and self._explorer.go_on(desire, frame, plan)

    def enter(self, desire: Desire, frame: IntentionFrame, task: Task) -> Pause | None:
        return self._steps.enter(desire, frame, task) if frame.episode or task.uses or task.needs_approval else None

    def admit(self, desire: Desire, frame: IntentionFrame, task: Task, values: Bindings) -> bool | Failure:
        """After a pause before another try, the habit's precedents are checked again, as the case may have changed."""
        if not frame.turn:
            return False
        episode = frame.episode if frame.turn.not_before and not frame.unwinding else None
        if episode and (objection := self._explorer.objection(desire, episode.route[frame.step])):
            return Failure(objection)
        return self._steps.admit(desire, task, values)

    def leave(self, desire: Desire, frame: IntentionFrame, task: Task, done: Completed) -> None:
        """Close the scope of a completed task, and count its success."""
        if frame.turn:
            self._steps.leave(desire, frame, task, done)
        if frame.episode:
            note_step(self._record, desire.goal.iri, failed=False)

    def recovers(self, desire: Desire, frame: IntentionFrame, task: Task, failure: Failure) -> bool:
        if not frame.episode:
            return False
        note_step(self._record, desire.goal.iri, failed=True)
        if desire.ending:
            return False
        return self._tries_again(desire, frame, task, failure) or (
            not frame.stalled and self._repairs(desire, frame, task, failure.reason)
        )

    def conclude(self, desire: Desire, frame: IntentionFrame) -> None:
        """Learn from an intention that has ended."""
        if not (episode := frame.episode):
            return
        plan, goal = self._desires.plan_of(desire), self._goal(desire, frame)
        assert goal.learning
        episode.broken = None  # it is free text, which must not outlast the intention
        if desire.ending or not self._is_real or not self._record.owns(plan.iri):
            return
        met = [] if frame.unwinding else self._conditions.achieved(goal, desire.key) or []
        if episode.is_draft:
            steps = [(step.name, not step.failure) for step in self._step_requests(desire).taken()]
            note_episode(self._record, goal.iri, steps, reached=bool(met))
        if met and goal.learning.learns and episode.teaches:
            compiler = Compiler(self._desires, self._library, desire, goal)
            if compiler.compile(plan, by_text(met)[0]) if episode.is_draft else compiler.reinforce():
                self._queue.note_habit(desire)

    def note_stopped(self, desire: Desire) -> None:
        if desire.goal.learning:
            self._queue.note_stopped(desire)

    def _tries_again(self, desire: Desire, frame: IntentionFrame, task: Task, failure: Failure) -> bool:
        """Set a failed task up for another try if that may help, and return whether it was.

        A step that a model chose is not tried again, because the model is told of the failure.
        """
        turn, learning = frame.turn, self._goal(desire, frame).learning
        assert turn
        assert learning
        if turn.is_chosen or turn.tries >= learning.retries or not _may_pass(learning, frame, task, failure):
            return False
        frame.leave_task()
        frame.bindings = turn.bindings
        frame.turn = structs.replace(
            turn, has_begun=False, tries=turn.tries + 1, not_before=self._end_of_pause(learning)
        )
        if not frame.turn.not_before:  # too short a pause to leave to a later run
            frame.not_before = time.time() + RETRY_SECONDS
        return True

    def _repairs(self, desire: Desire, frame: IntentionFrame, task: Task, reason: str) -> bool:
        """Note a failed step, and return whether another may take its place. If not, the plan is to be undone."""
        episode, turn = frame.episode, frame.turn
        assert episode
        assert turn
        if reason == REJECTED and episode.route[frame.step].get("written"):
            desire.tried[STOPPED] = reason
            return False
        values = {name: frame.bindings[name] for name in task.opens if name in frame.bindings}
        noted = {"name": task.title, "task": episode.route[frame.step]["task"], "values": values, "reason": reason}
        episode.failures.append({**noted, "after": len(frame.completed)})
        self._explorer.note_failure(desire, frame, reason)
        if frame.left_standing or desire.standing or self._is_met(desire) or self._has_fallback(desire, frame):
            episode.broken = None
            return False
        if not turn.is_chosen:
            episode.rest = [*episode.route[frame.step :], *episode.ahead]
        episode.ahead, frame.bindings = [], turn.bindings
        frame.leave_task()
        return True

    def _has_fallback(self, desire: Desire, frame: IntentionFrame) -> bool:
        """Return whether another written plan applies.

        That goes before repair: the author wrote it, and it needs no model.
        """
        plan = self._desires.plan_of(desire)
        if self._record.owns(plan.iri) or any(d.standing and not plan.tasks[d.step].undo for d in frame.completed):
            return False
        without = replace(desire, tried={**desire.tried, frame.option: ""})
        options = find_options(self._desires, self._conditions, without)
        return bool(options.applicable or options.holds)

    def _is_met(self, desire: Desire) -> bool:
        """Return whether the goal already holds.

        If so there is no repair, as nothing would tell a model when to stop.
        """
        return bool(self._conditions.achieved(desire.goal, desire.key))

    def _end_of_pause(self, learning: Learning) -> str | None:
        try:
            return learning.retry_after and learning.retry_after.after(self._record.now).isoformat()
        except (OverflowError, ValueError):  # past the year 9999
            return NEVER.isoformat()

    def _goal(self, desire: Desire, frame: IntentionFrame) -> Goal:
        return self._desires.versions[frame.version].goals[desire.goal.iri]

    def _step_requests(self, desire: Desire) -> StepRequests:
        return StepRequests(self._desires, self._conditions, self._actions, self._requests, desire)


def _may_pass(learning: Learning, frame: IntentionFrame, task: Task, failure: Failure) -> bool:
    """Return whether a failure had no effect and may pass with time: a refused call, or a condition not yet met."""
    is_early = failure.stop is not None and (frame.has_waited or not task.wait_for)
    return not task.subgoal and (frame.call is not None or (is_early and learning.retry_after is not None))
