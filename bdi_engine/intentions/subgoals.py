"""Subgoals: the desires that tasks form or join. Several tasks may share one, and the last to release it undoes it."""

from bdi_engine.definition.model import Goal, Task
from bdi_engine.desires.desire import Desire, IntentionFrame, Key, key_in
from bdi_engine.desires.desires import Desires, may_recur
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.desires.wait_index import UNDO
from bdi_engine.intentions.calls import is_under_way
from bdi_engine.intentions.machine import Event, Failure, Interruption, Pause
from bdi_engine.intentions.retrying import apply_retry
from bdi_engine.journal.schema import Completed, SubgoalRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

DEEPEST = 50


class Subgoals:
    """Forms, shares, abandons and undoes the subgoals of tasks."""

    def __init__(self, desires: Desires, triggers: TriggerMatcher) -> None:
        self._desires, self._journal = desires, desires.record.journal
        self._triggers, self._conditions = triggers, triggers.conditions

    def is_orphaned(self, desire: Desire) -> bool:
        """Return whether a desire exists only as a subgoal, and all its parents are ending."""
        if not (desire.only_for_parents and desire.parents):
            return False
        return all(parent.ending or self.is_orphaned(parent) for parent in map(self._desires.get, desire.parents))

    def achieve(self, parent: Desire, frame: IntentionFrame, task: Task) -> bool | Interruption:
        """Call on a task's subgoal. Once that is achieved, return whether it left a call standing."""
        child = self._desires.get(frame.subgoal) if frame.subgoal else None
        if child is None or self._is_spent(child, frame):
            frame.subgoal = None
            if not isinstance(found := self._join_or_form(parent, frame, task), Desire):
                return found or False
            child = found
            frame.subgoal, frame.has_called_on, frame.reuses = child.iri, True, child.status.ended
            child.users += 1
        if not child.status.ended:
            return Pause(Event.DELEGATED, subgoal=None if child in self._conditions.acting else child)
        if child.status is not Status.ACHIEVED:
            frame.left_standing |= child.standing
            ending = "failed" if child.status is Status.FAILED else "was dropped"
            return Failure(f"its subgoal '{child.goal.label}' {ending}")
        return child.standing and not frame.reuses

    def _is_spent(self, child: Desire, frame: IntentionFrame) -> bool:
        """Whether a task must call on its subgoal anew: after a retry, or if it was given up for another's sake."""
        if child.status is Status.FAILED:
            return bool(frame.resumed_by) and not frame.has_called_on
        return child.undone or (child.status is Status.DROPPED and child.only_for_parents and not child.because)

    def is_all_but_done(self, frame: IntentionFrame, task: Task) -> bool | Pause:
        """Whether a task of a dropped desire should still complete, so that its undo runs."""
        if not (frame.subgoal and task.undo) or task.call or task.asserts or task.retracts:
            return False
        child = self._desires.get(frame.subgoal)
        inner = child.frame
        if not (inner and inner.call) or inner.call.idempotent or inner.unwinding or child.ending:
            return child.status is Status.ACHIEVED and not child.undone
        if inner.step + 1 < len(self._desires.plan_of(child).tasks):
            return False
        if inner.call.resolution is None or is_under_way(inner):
            return Pause(Event.DELEGATED)
        return bool(inner.call.resolution["done"]) and child.goal.achieved is None

    def leave(self, frame: IntentionFrame) -> None:
        """Release the subgoal of a task that did not complete, unless a retry will go on from there."""
        if frame.subgoal and not frame.left_standing:
            self._desires.get(frame.subgoal).users -= 1

    def let_go(self, done: Completed) -> bool:
        """Release a completed task's subgoal. Return whether nobody else needs it, so that this task must undo it."""
        if done.subgoal is None:
            return False
        child = self._desires.get(done.subgoal)
        child.users -= not done.has_let_go
        done.has_let_go = True
        return child.only_for_parents and not (child.users or child.undone or child.being_undone)

    def begin_undo(self, done: Completed) -> None:
        assert done.subgoal
        self._desires.get(done.subgoal).being_undone = done.undoes_subgoal = True

    def end_undo(self, done: Completed, *, succeeded: bool) -> None:
        if done.subgoal and done.undoes_subgoal:
            child = self._desires.get(done.subgoal)
            child.undone, child.being_undone, done.undoes_subgoal = succeeded, False, False
            self._triggers.wake_holders(UNDO)

    def abandon(self, parent: Desire, frame: IntentionFrame) -> Pause | None:
        """Stop the subgoal of an intention that is given up, unless another wants it. Call it again after the pause."""
        assert frame.subgoal
        child = self._desires.get(frame.subgoal)
        if not child.status.ended and child.only_for_parents and child.parents == [parent.iri]:
            child.ending = child.ending or Status.DROPPED
            if parent.ending == Status.ACHIEVED and child.frame:
                for done in child.frame.completed:
                    done.undo_tried = True
            return Pause(Event.DELEGATED, subgoal=child)
        child.parents = [other for other in child.parents if other != parent.iri]
        frame.left_standing |= child.standing
        return None

    def _goal_and_key(self, frame: IntentionFrame, task: Task) -> tuple[Goal, Key | None, Term | None]:
        """Return a task's subgoal and its key, and the plan's version if the current agent file cannot supply them."""
        assert task.subgoal
        goal, version = self._desires.goals.get(self._desires.versions.name_now(task.subgoal)), None
        if goal is None or key_in(goal, frame.bindings) is None:
            goal, version = self._desires.versions[frame.version].goals[task.subgoal], frame.version
        return goal, key_in(goal, frame.bindings), version

    def _join_or_form(self, parent: Desire, frame: IntentionFrame, task: Task) -> Desire | Interruption | None:
        """Return the subgoal's desire, joining or forming it as needed.

        None if the world has met the goal by itself.
        """
        goal, key, version = self._goal_and_key(frame, task)
        if key is None:
            return Failure(f"its subgoal '{goal.label}' needs {' '.join(goal.for_each)}, and not all have a value")
        child = self._desires.latest(goal, key)
        if child in self._conditions.acting or self._depth(parent) >= DEEPEST:
            return Failure(f"its subgoal '{goal.label}' leads back to itself, or more than {DEEPEST} deep")
        if child and child.being_undone:
            return Pause(marks=[UNDO])
        if child is None or child.status.ended:
            met = self._conditions.achieved(goal, key)
            if met is None:
                self._conditions.look_again(parent.goal, parent.key)
                return Pause()
            last = None if child is None or child.undone else child
            if met or (last and last.status is Status.ACHIEVED and not goal.achieved and not goal.repeats):
                return last if last and last.status is Status.ACHIEVED else None
            if last and last.status is Status.FAILED and frame.resumed_by:
                child = apply_retry(self._desires, self._conditions, last, frame.resumed_by)
            elif last and not may_recur(last):
                frame.left_standing |= last.standing and last.status is not Status.ACHIEVED
                return Failure(f"its subgoal '{goal.label}' was taken up for this before, and does not repeat")
            elif last and last.status is Status.FAILED and not (last.lapsed or last.only_for_parents):
                return Failure(f"its subgoal '{goal.label}' has failed already")
            else:
                child = self._form(parent, frame, goal, key, version)
        else:
            self._join(child)
        child.parents.append(parent.iri)
        self._journal.subgoals.add(SubgoalRow(child.iri, frame.intention))
        return child

    def _join(self, child: Desire) -> None:
        """Prepare an open subgoal for one more parent. If its earlier parents were dropping it, that is called off."""
        if child.basis is None:
            self._conditions.examine(child.goal, child.key)
        given_up = child.ending == Status.DROPPED and not child.because  # by its parents, not by the world
        if given_up and not (child.frame and child.frame.unwinding):
            child.ending = None
            for parent in map(self._desires.get, child.parents):
                self._desires.enqueue(parent)

    def _form(self, parent: Desire, frame: IntentionFrame, goal: Goal, key: Key, version: Term | None) -> Desire:
        child = Desire("", goal, key, Status.PENDING, parent.urgency, parent.deadline, basis=())
        child.wanted, child.only_for_parents = bool(self._conditions.wanted(goal, key)), True
        child.may_have_acted = parent.may_have_acted
        evidence = {"values": child.bindings, "statements": []}
        self._desires.form(child, evidence, "A task of another intention needs this goal first.", version)
        self._journal.desires.update(child.iri, motives=self._journal.intentions[frame.intention].supports)
        return child

    def _depth(self, desire: Desire) -> int:
        return 1 + self._depth(self._desires.get(desire.parents[-1])) if desire.parents else 1
