"""The desires that tasks call on. Several tasks may share one, and the last of them to let go undoes it."""

from collections.abc import Callable

from bdi_engine.definition.model import Goal, Task
from bdi_engine.desires.desire import Completed, Desire, Key, Progress, key_in
from bdi_engine.desires.desires import Desires, may_recur
from bdi_engine.desires.marks import UNDO
from bdi_engine.desires.noticing import Noticing
from bdi_engine.execution.retrying import revive
from bdi_engine.execution.signals import Paused, TaskFailed
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import BDI, ENG, Status

DEEPEST = 50


class Subgoals:
    def __init__(self, desires: Desires, noticing: Noticing, pursue: Callable[[Desire], None]) -> None:
        self._desires, self._record, self._pursue = desires, desires.record, pursue
        self._noticing, self._conditions = noticing, noticing.conditions

    def waiting_on(self, desire: Desire) -> list[Desire]:
        """The open desires that need this one, directly or not."""
        if not desire.parents:
            return []
        found = [desire]
        for member in found:
            found += (p for p in map(self._desires.get, member.parents) if p not in found and not p.status.ended)
        return found[1:]

    def is_orphaned(self, desire: Desire) -> bool:
        """Whether it is only a subgoal, and all who need it are ending."""
        if not (desire.only_for_parents and desire.parents):
            return False
        return all(parent.ending or self.is_orphaned(parent) for parent in map(self._desires.get, desire.parents))

    def achieve(self, parent: Desire, task: Task) -> bool:
        """Returns whether that left a call standing. Raises Paused or TaskFailed."""
        progress = parent.progress
        assert progress
        child = self._desires.get(progress.subgoal) if progress.subgoal else None
        if child is None or self._is_spent(child, progress):
            progress.subgoal = None
            if (child := self._call_on(parent, progress, task)) is None:
                return False
            progress.subgoal, progress.has_called_on, progress.reuses = child.iri, True, child.status.ended
            child.users += 1
        if not child.status.ended and child not in self._conditions.acting:
            self._pursue(child)
        if not child.status.ended:
            raise Paused
        if child.status is not Status.ACHIEVED:
            progress.left_standing |= child.standing
            ending = "failed" if child.status is Status.FAILED else "was dropped"
            raise TaskFailed(f"its subgoal '{child.goal.label}' {ending}")
        return child.standing and not progress.reuses

    def _is_spent(self, child: Desire, progress: Progress) -> bool:
        """Whether a task must call on its subgoal anew: after a retry, or if it was given up for another's sake."""
        if child.status is Status.FAILED:
            return bool(progress.resumed_by) and not progress.has_called_on
        return child.undone or (child.status is Status.DROPPED and child.only_for_parents and not child.because)

    def is_all_but_done(self, progress: Progress, task: Task) -> bool:
        """Whether a task of a dropped desire should still complete, so that its undo runs. Raises Paused."""
        if not (progress.subgoal and task.undo) or task.call or task.asserts or task.retracts:
            return False
        child = self._desires.get(progress.subgoal)
        inner = child.progress
        if not (inner and inner.call) or inner.call.idempotent or inner.unwinding or child.ending:
            return child.status is Status.ACHIEVED and not child.undone
        if inner.step + 1 < len(self._desires.plan_of(child).tasks):
            return False
        if inner.call.resolution is None:
            raise Paused
        return bool(inner.call.resolution["done"]) and child.goal.achieved is None

    def leave(self, progress: Progress) -> None:
        """A task that did not complete lets go of its subgoal, unless a retry will go on from there."""
        if progress.subgoal and not progress.left_standing:
            self._desires.get(progress.subgoal).users -= 1

    def let_go(self, done: Completed) -> bool:
        """Returns whether nobody else needs what the subgoal did, so that it is this task's to undo."""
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
            self._noticing.wake_holders(UNDO)

    def abandon(self, parent: Desire, progress: Progress) -> None:
        """Stop the subgoal of a desire that has ended from outside, unless another wants it. Raises Paused."""
        assert progress.subgoal
        child = self._desires.get(progress.subgoal)
        if not child.status.ended and child.only_for_parents and child.parents == [parent.iri]:
            child.ending = child.ending or Status.DROPPED
            if parent.ending == Status.ACHIEVED and child.progress:
                for done in child.progress.completed:
                    done.undo_tried = True
            self._pursue(child)
            if not child.status.ended:
                raise Paused
        child.parents = [other for other in child.parents if other != parent.iri]
        progress.left_standing |= child.standing

    def _meant(self, progress: Progress, task: Task) -> tuple[Goal, Key, Term | None]:
        """The subgoal as the agent file has it now or, if it cannot be had from there, as the plan's version did."""
        assert task.subgoal
        goal, version = self._desires.goals.get(self._desires.versions.name_now(task.subgoal)), None
        if goal is None or key_in(goal, progress.bindings) is None:
            goal, version = self._desires.versions[progress.version].goals[task.subgoal], progress.version
        key = key_in(goal, progress.bindings)
        if key is None:
            raise TaskFailed(f"its subgoal '{goal.label}' needs {' '.join(goal.for_each)}, and not all have a value")
        return goal, key, version

    def _call_on(self, parent: Desire, progress: Progress, task: Task) -> Desire | None:
        """A desire that is open or achieved already, or a new one. None if the world has met the goal by itself."""
        goal, key, version = self._meant(progress, task)
        child = self._desires.latest(goal, key)
        if child in self._conditions.acting or self._depth(parent) >= DEEPEST:
            raise TaskFailed(f"its subgoal '{goal.label}' leads back to itself, or more than {DEEPEST} deep")
        if child and child.being_undone:
            raise Paused([UNDO])
        if child is None or child.status.ended:
            met = self._conditions.achieved(goal, key)
            if met is None:
                self._conditions.look_again(parent.goal, parent.key)
                raise Paused
            last = None if child is None or child.undone else child
            if met or (last and last.status is Status.ACHIEVED and not goal.achieved and not goal.repeats):
                return last if last and last.status is Status.ACHIEVED else None
            if last and last.status is Status.FAILED and progress.resumed_by:
                child = revive(self._desires, self._conditions, last, progress.resumed_by)
            elif last and not may_recur(last):
                progress.left_standing |= last.standing and last.status is not Status.ACHIEVED
                raise TaskFailed(f"its subgoal '{goal.label}' was taken up for this before, and does not repeat")
            elif last and last.status is Status.FAILED and not (last.lapsed or last.only_for_parents):
                raise TaskFailed(f"its subgoal '{goal.label}' has failed already")
            else:
                child = self._form(parent, progress, goal, key, version)
        else:
            self._join(child)
        child.parents.append(parent.iri)
        self._record.graph.add((child.iri, ENG.isSubgoalOf, progress.intention))
        return child

    def _join(self, child: Desire) -> None:
        if child.basis is None:
            self._conditions.examine(child.goal, child.key)
        given_up = child.ending == Status.DROPPED and not child.because  # by its parents, not by the world
        if given_up and not (child.progress and child.progress.unwinding):
            child.ending = None
            for parent in map(self._desires.get, child.parents):
                self._desires.enqueue(parent)

    def _form(self, parent: Desire, progress: Progress, goal: Goal, key: Key, version: Term | None) -> Desire:
        child = Desire("", goal, key, Status.PENDING, parent.urgency, parent.deadline, basis=())
        child.wanted, child.only_for_parents = bool(self._conditions.wanted(goal, key)), True
        child.may_have_acted = parent.may_have_acted
        evidence = {"values": child.bindings, "statements": []}
        self._desires.form(child, evidence, "A task of another intention needs this goal first.", version)
        for belief in self._record.graph.objects(progress.intention, BDI.isSupportedBy):
            self._record.graph.add((child.iri, BDI.isMotivatedBy, belief))
        return child

    def _depth(self, desire: Desire) -> int:
        return 1 + self._depth(self._desires.get(desire.parents[-1])) if desire.parents else 1
