"""A desire pursued until it ends or must wait: choose, carry out, undo, and choose again."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Plan, Task
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.model import Model
from bdi_engine.desires.conditions import outside_outcome
from bdi_engine.desires.desire import Completed, Desire, Progress, key_in
from bdi_engine.desires.desires import Desires, may_recur
from bdi_engine.desires.evidence import evidence_of, forms_in
from bdi_engine.desires.marks import CHANGE, DOUBT, JUDGEMENT, TURN
from bdi_engine.desires.noticing import Noticing
from bdi_engine.desires.options import Applicable, Options, find_options
from bdi_engine.execution.approval import proposal_for
from bdi_engine.execution.calls import Caller, storable
from bdi_engine.execution.effects import read_by
from bdi_engine.execution.intentions import begin_intention, end_intention
from bdi_engine.execution.signals import Paused, TaskFailed
from bdi_engine.execution.tasks import Performer
from bdi_engine.rdf.terms import Term, literal, text_of
from bdi_engine.record.vocabulary import BDI, ENG, Status

DEEPEST_SUBGOAL = 50


class Pursuit:
    """`commit` takes whether the commit must survive a power cut. With none, this is a dry run."""

    def __init__(
        self,
        desires: Desires,
        noticing: Noticing,
        actions: Mapping[str, Action],
        model: Model | None,
        commit: Callable[[bool], None] | None,
        tick: Callable[[], None],
    ) -> None:
        self._desires, self._record, self._beliefs = desires, desires.record, desires.beliefs
        self._noticing, self._conditions, self._acting = noticing, noticing.conditions, noticing.conditions.acting
        self._actions, self._commit = actions, commit
        self._chooser = Chooser(desires, self._conditions, model, self._checkpoint)
        self._caller = Caller(desires, actions, commit and (lambda: self._checkpoint(durable=True)), tick)
        self._performer = Performer(desires, noticing, self._caller, self._subgoal)

    def pursue(self, desire: Desire) -> None:
        if desire.retry:
            desire = self._revive(desire, desire.retry)
        # The mark leaves it to the next run, should this one not get it to rest.
        self._desires.wait(desire, [] if desire.status.ended else [TURN])
        self._desires.dequeue(desire)
        if not desire.progress and self._conditions.restlessness.dithers(desire):
            self._desires.log.restless[desire.goal] = None
            return
        self._acting.append(desire)
        try:
            while not desire.status.ended:
                self._step(desire)
        except Paused as pause:
            if desire.progress:
                self._conditions.settle(desire)
            self._desires.wait(desire, pause.marks, pause.values)
        self._acting.pop()
        self._noticing.notice(desire)
        if desire.status.ended and desire.lapsed and may_recur(desire) and self._desires.is_current(desire):
            self._noticing.reconsider(desire)
        if self._caller.has_unsaved_outcome:
            self._checkpoint()

    def _checkpoint(self, *, durable: bool = False) -> None:
        self._caller.has_unsaved_outcome = False
        if self._commit:
            for desire in self._acting:
                if desire.progress:
                    self._conditions.settle(desire)
                self._desires.touch(desire)
            self._commit(durable)
            for desire in self._acting:
                self._desires.touch(desire)

    def _step(self, desire: Desire) -> None:
        progress = desire.progress
        if desire.status is Status.UNCONFIRMED:
            raise Paused
        if progress is None:
            self._commit_to_a_plan(desire)
            return
        plan = self._desires.plan_of(desire)
        if desire.ending and not progress.call and not progress.unwinding and progress.task(plan):
            self._abandon(desire, progress)
        if progress.unwinding and progress.undoing is None and desire.ending != Status.ACHIEVED:
            undoable = (
                n for n, done in enumerate(progress.completed) if plan.tasks[done.step].undo and not done.undo_tried
            )
            if (latest := max(undoable, default=None)) is not None:
                progress.undoing, progress.bindings = latest, progress.completed[latest].bindings
        if task := progress.task(plan):
            if self._caller.has_unsaved_outcome:
                self._checkpoint()
            self._perform(desire, progress, task)
        else:
            self._conclude(desire, progress, plan)

    def _commit_to_a_plan(self, desire: Desire) -> None:
        desires = self._desires
        if desire.ending:
            self._conditions.end(desire, Status(desire.ending), outside_outcome(desire))
            return
        options = find_options(desires, self._conditions, desire)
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
        if self._performer.blocked_by_doubt(option.plan.tasks, option.solution.bindings):
            self._hold(desire, Status.PENDING, [*options.marks, DOUBT])
        self._begin(desire, options, option)

    def _hold(self, desire: Desire, status: Status, marks: list[Term]) -> None:
        self._desires.set_status(desire, status)
        raise Paused(marks)

    def _begin(self, desire: Desire, options: Options, option: Applicable) -> None:
        record, plan = self._record, option.plan
        evidence = evidence_of(self._beliefs, [option.solution])
        forms = forms_in(evidence)
        if plan.needs_approval:
            proposal = proposal_for(option, forms, self._actions)
            if not desire.proposal or desire.proposal["fingerprint"] != proposal["fingerprint"]:
                desire.proposal = proposal
            if "word" not in desire.proposal:
                self._hold(desire, Status.UNAPPROVED, options.marks)
            evidence["approval"] = desire.proposal["word"]
        process = self._chooser.record(desire, options, option, desire.choice)
        current = self._desires.is_current(desire)
        version = record.header["definition"] if current else record.get(desire.iri, ENG.definition)
        intention, execution = begin_intention(record, desire, plan, version, process, evidence)
        if "approval" in evidence:
            record.graph.add((intention, ENG.word, evidence["approval"]))
        reads = read_by(self._beliefs, plan.context, option.solution)
        desire.progress = Progress(
            version, plan.iri, option.name, intention, execution, option.solution.named, forms, reads
        )
        desire.choice = desire.proposal = desire.waited_on = None
        self._desires.set_status(desire, Status.ACTIVE)
        self._desires.log.plans[desire.iri] = plan

    def _perform(self, desire: Desire, progress: Progress, task: Task) -> None:
        undone = None if progress.undoing is None else progress.completed[progress.undoing]
        try:
            action, called = self._performer.perform(desire, task)
        except TaskFailed as failure:
            reason = text_of(storable(failure.reason))
            if undone:
                undone.standing = True
                self._desires.log.warnings.append((desire, f"undoing failed, because {reason}"))
            else:
                progress.unwinding = reason
        else:
            if undone:
                undone.standing = False
            else:
                progress.completed.append(
                    Completed(progress.step, action, progress.bindings, called and not task.may_remain)
                )
                progress.step += 1
        if undone:
            undone.undo_tried, progress.undoing = True, None
        progress.leave_task()
        self._noticing.notice(desire)

    def _abandon(self, desire: Desire, progress: Progress) -> None:
        """Stop an intention whose desire has ended from outside, its subgoal first."""
        if progress.subgoal:
            child = self._desires.get(progress.subgoal)
            if not child.status.ended and child.only_for_parents and child.parents == [desire.iri]:
                child.ending = child.ending or Status.DROPPED
                if desire.ending == Status.ACHIEVED and child.progress:
                    for done in child.progress.completed:
                        done.undo_tried = True
                self.pursue(child)
                if not child.status.ended:
                    raise Paused
            child.parents = [parent for parent in child.parents if parent != desire.iri]
            progress.left_standing |= child.standing
        progress.unwinding = outside_outcome(desire)
        progress.leave_task()

    def _conclude(self, desire: Desire, progress: Progress, plan: Plan) -> None:
        end, goal = self._conditions.end, desire.goal
        end_intention(self._record, progress.intention, progress.execution, progress.unwinding or "finished")
        desire.standing |= progress.standing
        if not progress.unwinding:
            if goal.achieved is None or self._conditions.achieved(goal, desire.key):
                desire.because = None
                end(desire, Status.ACHIEVED, "its plan finished")
            elif desire.ending:
                end(desire, Status(desire.ending), outside_outcome(desire))
            else:
                desire.tried[progress.option] = "it finished without achieving the goal"
                self._desires.set_status(desire, Status.UNCONFIRMED)
            return
        if desire.ending:
            end(desire, Status(desire.ending), outside_outcome(desire))
            return
        desire.tried[progress.option] = progress.unwinding
        self._conditions.settle(desire)
        if progress.standing:
            end(desire, Status.FAILED, f"{progress.unwinding}; an earlier call stands, so nothing else was tried")
        elif desire.met:
            end(desire, Status.FAILED, f"{progress.unwinding}; earlier tasks met the goal, so nothing else was tried")
        else:
            desire.progress = None

    def _subgoal(self, parent: Desire, task: Task) -> bool:
        desires, progress = self._desires, parent.progress
        assert progress
        child = desires.get(progress.subgoal) if progress.subgoal else self._call_on(parent, progress, task)
        if child is None:
            return False
        progress.subgoal = child.iri
        if not child.status.ended and child not in self._acting:
            self.pursue(child)
        if not child.status.ended:
            raise Paused
        if child.status is not Status.ACHIEVED:
            progress.left_standing |= child.standing
            raise TaskFailed(
                f"its subgoal '{child.goal.label}' {'failed' if child.status is Status.FAILED else 'was dropped'}"
            )
        return child.standing

    def _call_on(self, parent: Desire, progress: Progress, task: Task) -> Desire | None:
        """The desire for a task's subgoal: one that is open already, or a new one. None if there is nothing to do."""
        desires = self._desires
        assert task.subgoal
        goal, version = desires.goals.get(task.subgoal), None
        if goal is None or key_in(goal, progress.bindings) is None:
            goal, version = desires.versions[progress.version].goals[task.subgoal], progress.version
        key = key_in(goal, progress.bindings)
        if key is None:
            raise TaskFailed(f"its subgoal '{goal.label}' needs {' '.join(goal.for_each)}, and not all have a value")
        child = desires.latest(goal, key)
        if child in self._acting or len(self._acting) >= DEEPEST_SUBGOAL:
            raise TaskFailed(f"its subgoal '{goal.label}' leads back to itself, or more than {DEEPEST_SUBGOAL} deep")
        if child is None or child.status.ended:
            met = self._conditions.achieved(goal, key)
            if met is None:
                self._conditions.look_again(parent.goal, parent.key)
                raise Paused
            if met or (child and child.status is Status.ACHIEVED and not goal.achieved and not goal.repeats):
                return None
            if child and child.status is Status.FAILED and progress.resumed_by:
                child = self._revive(child, progress.resumed_by)
            elif child and not may_recur(child):
                progress.left_standing |= child.standing and child.status is not Status.ACHIEVED
                raise TaskFailed(f"its subgoal '{goal.label}' was taken up for this before, and does not repeat")
            else:
                child = Desire("", goal, key, Status.PENDING, parent.urgency, parent.deadline, basis=())
                child.wanted, child.only_for_parents = bool(self._conditions.wanted(goal, key)), True
                evidence = {"values": child.bindings, "statements": []}
                desires.form(child, evidence, "A task of another intention needs this goal first.", version)
                for belief in self._record.graph.objects(progress.intention, BDI.isSupportedBy):
                    self._record.graph.add((child.iri, BDI.isMotivatedBy, belief))
        elif child.basis is None:
            self._conditions.examine(goal, key)
        child.parents.append(parent.iri)
        self._record.graph.add((child.iri, ENG.isSubgoalOf, progress.intention))
        return child

    def _revive(self, desire: Desire, word: Term) -> Desire:
        """Act on a person's `retry`. A failed desire stays as it ended, and a new one goes on from it."""
        desires, record, progress = self._desires, self._record, desire.progress
        desire.retry = None
        if desire.status is Status.UNCONFIRMED:
            desire.progress = None
            if not find_options(desires, self._conditions, desire).applicable:
                desire.tried = {}
            desires.set_status(desire, Status.PENDING)
            return desire
        if desire.status is not Status.FAILED or desires.latest(desire.goal, desire.key) is not desire:
            return desire
        plan = desires.plan_of(desire) if progress else None
        desire.lapsed = True
        desires.wait(desire, [])
        heir = Desire("", desire.goal, desire.key, Status.PENDING, desire.urgency, desire.deadline)
        heir.standing, heir.only_for_parents = desire.standing and not progress, desire.only_for_parents
        heir.wanted, heir.met = desire.wanted, desire.met and bool(progress and progress.standing)
        evidence = {**record.data(desire.iri, ENG.evidence), "retries": desire.iri}
        version = None if desires.is_current(desire) else record.get(desire.iri, ENG.definition)
        desires.form(heir, evidence, "A person asked for another try.", version)
        record.graph.add((heir.iri, ENG.word, word))
        if progress and plan and progress.standing:
            heir.progress = self._resumed(heir, progress, plan, word)
            desires.set_status(heir, Status.ACTIVE)
        self._conditions.examine(heir.goal, heir.key)
        return heir

    def _resumed(self, desire: Desire, old: Progress, plan: Plan, word: Term) -> Progress:
        record = self._record
        last = max((n for n, done in enumerate(old.completed) if done.standing), default=-1)
        kept = [replace(done, undo_tried=done.undo_tried and not done.standing) for done in old.completed[: last + 1]]
        process = record.process(
            BDI.IntentionProcess,
            "A person asked for the plan to go on after its last standing call.",
            {BDI.isTriggeredBy: (desire.iri,), ENG.decidedBy: (literal("person"),), ENG.word: (word,)},
        )
        evidence = {**record.data(old.intention, ENG.evidence), "resumes": old.intention}
        intention, execution = begin_intention(record, desire, plan, old.version, process, evidence)
        self._desires.log.plans[desire.iri] = plan
        bindings, step = (kept[-1].bindings, kept[-1].step + 1) if kept else (evidence["values"], 0)
        fresh = Progress(old.version, old.plan, old.option, intention, execution, bindings, old.forms, old.reads)
        return replace(fresh, step=step, completed=kept, resumed_by=word)
