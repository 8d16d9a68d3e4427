"""Acting on a person's `retry`. A failed desire stays as it ended, and a new one goes on from it."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from bdi_engine.definition.differences import differences_of
from bdi_engine.definition.model import Plan
from bdi_engine.desires.arguments import ambiguous_arguments, passed_variables
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import evidence_of, forms_in
from bdi_engine.desires.options import find_options, volatile_variables
from bdi_engine.intentions.history import numbers_changed, work_for
from bdi_engine.intentions.read_set import reading
from bdi_engine.intentions.recording import begin_intention
from bdi_engine.intentions.scope import acts_of
from bdi_engine.journal.schema import AnswerRow, ChoiceRow, Completed, State, Turn
from bdi_engine.rdf.patterns.pattern import Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, is_literal
from bdi_engine.record.vocabulary import Status

UNCONFIRMED = "it finished without achieving the goal"
REPEATS = "it would repeat a call that stands"


def other_plan(desires: Desires, conditions: Conditions, desire: Desire) -> Plan | None:
    """The plan that an unconfirmed desire can go on to without repeating a call that stands, if one applies."""
    options = find_options(desires, conditions, replace(desire, tried=_repeating(desires, desire) | desire.tried))
    return options.applicable[0].plan if options.applicable else None


def _repeating(desires: Desires, desire: Desire) -> dict[str, str]:
    """Return the plans that could repeat one of a desire's standing calls, as entries for `Desire.tried`."""
    frame, current = (
        desire.frame,
        desires.versions[desires.version_of(desire) or desires.record.header["definition"]],
    )
    assert frame
    tasks, began_in = desires.plan_of(desire).tasks, desires.versions[frame.version]
    made = {act for d in frame.completed if d.standing for act in acts_of(began_in, tasks[d.step], standing=True)}
    return {
        plan.iri: REPEATS
        for plan in desire.goal.plans
        if any(made & acts_of(current, task, standing=False) for task in plan.tasks)
    }


def counted_again(desires: Desires, desire: Desire) -> str | None:
    """Say which debits or credits a fresh try may repeat, if any. With a call standing, a retry keeps them."""
    if desire.has_standing_call or not (counted := numbers_changed(work_for(desires, desire))):
        return None
    names = ", ".join(sorted(map(desires.record.shortened, counted)))
    return f"has changed {names}, and no undo has put that back. Another try may count it a second time."


def asks_to_repeat(retry: AnswerRow) -> bool:
    """Return whether a retry was given with `--again`."""
    return bool(retry.evidence and retry.evidence.read().get("again"))


def apply_retry(desires: Desires, conditions: Conditions, desire: Desire, word: Term) -> Desire:
    """Act on a retry, and return the desire to pursue now: the same one or, if it had failed, a new one."""
    journal, frame = desires.record.journal, desire.frame
    desire.retry, again = None, asks_to_repeat(journal.answers[word])
    if again and frame and desire.status in (Status.UNCONFIRMED, Status.FAILED):
        _forget_subgoals(
            desires, [*(done.subgoal for done in frame.completed), frame.stalled["subgoal"] if frame.stalled else None]
        )
    if desire.status is Status.UNCONFIRMED and frame and not desire.ending:
        if again:
            desire.tried = {option: why for option, why in desire.tried.items() if why != REPEATS}
        elif desire.has_standing_call:
            if not other_plan(desires, conditions, desire):
                return desire
            desire.tried = _repeating(desires, desire) | desire.tried
        desire.standing |= frame.standing
        desire.frame = None
        if not find_options(desires, conditions, desire).applicable:
            desire.tried = {}
        desires.set_status(desire, Status.PENDING)
        return desire
    if desire.status is not Status.FAILED or desires.latest(desire.goal, desire.key) is not desire:
        return desire
    resumes = frame is not None and frame.standing and not again
    heir = Desire("", desire.goal, desire.key, Status.PENDING, desire.urgency, desire.deadline)
    heir.only_for_parents = desire.only_for_parents
    heir.wanted, heir.met = desire.wanted or desire.left_undone, desire.met and resumes
    heir.tried = {option: why for option, why in desire.tried.items() if why in (UNCONFIRMED, REPEATS) and not again}
    heir.standing = desire.standing and (bool(heir.tried) or not resumes)
    desire.lapsed, desire.left_undone = True, False
    desires.wait(desire, [])
    evidence = {**journal.desires[desire.iri].evidence.read(), "retries": desire.iri}
    desires.form(heir, evidence, "A person asked for another try.", desires.version_of(desire))
    journal.desires.update(heir.iri, answers=(word,))
    if frame and resumes:
        heir.frame = _resumed(desires, heir, frame, word)
        desires.set_status(heir, Status.ACTIVE)
    conditions.examine(heir.goal, heir.key)
    return heir


def redone(desires: Desires, frame: IntentionFrame, done: Completed) -> None:
    """Put a task that a retry has done again in the place of the undone one, and move to what comes next."""
    place = next(number for number, old in enumerate(frame.completed) if old.is_undone)
    old, frame.completed[place] = frame.completed[place], done
    _renew(frame, frame.completed[place + 1 :], old.bindings_after, done.bindings_after)
    _go_on(desires, frame)


def _forget_subgoals(desires: Desires, iris: Iterable[Term | None]) -> None:
    """Have the subgoals whose calls stand done anew, unless another desire relies on them."""
    journal = desires.record.journal
    for child in map(desires.get, filter(None, iris)):
        if child.status.ended and child.standing and child.only_for_parents and child.users <= 1 and not child.undone:
            child.undone = True
            desires.touch(child)
            for intention in list(journal.intentions.where(desire=child.iri)):
                _forget_subgoals(desires, [row.desire for row in journal.subgoals.where(intention=intention.iri)])


def _resumed(desires: Desires, desire: Desire, old: IntentionFrame, word: Term) -> IntentionFrame:
    """Return a frame that goes on from a failed one, keeping the calls that stand."""
    record, plan = desires.record, desires.versions.plan(old.version, desire.goal.iri, old.plan)
    kept = [structs.replace(done, undo_tried=done.is_undone) for done in old.completed]
    for done in kept:
        if done.subgoal and done.has_let_go and done.standing:
            desires.get(done.subgoal).users += 1
            done.has_let_go = False
    frame = structs.replace(old, completed=kept, resumed_by=word, episode=None, finished=False, state=State.READY)
    frame.unwinding = frame.undoing = frame.undo_failure = None
    if not old.stalled:
        del kept[max(number for number, done in enumerate(kept) if done.standing or _counts(plan, done)) + 1 :]
        step = len(plan.tasks) if old.episode and old.episode.is_draft else kept[-1].step + 1
        frame.stalled = {"step": step, "bindings": kept[-1].bindings_after, "subgoal": None, "has_waited": False}
    evidence = {**record.journal.intentions[old.intention].evidence.read(), "resumes": old.intention}
    if context := _context_now(desires, desire, plan, evidence["values"], kept):
        _renew(frame, kept, evidence["values"], context.named)
        frame.readings = [*old.readings, reading(desires.beliefs, plan, plan.context, context)]
        evidence |= evidence_of(desires.beliefs, [context])
        frame.forms = old.forms | forms_in(evidence, plan.context)
    reason = "A person asked for the plan to go on, keeping the calls that stand."
    process = record.new_process("intention", reason, desire.iri)
    record.journal.choices.put(ChoiceRow(process, "person", answer=word))
    frame.intention, frame.execution = begin_intention(record, desire, plan, old.version, process, evidence)
    desires.log.plans[desire.iri] = plan
    if old.episode:
        # Some of its steps were undone, so it would teach a plan that was never carried out.
        frame.episode = structs.replace(
            old.episode, broken=None, rest=[], ahead=[], early=[], failures=[], chosen=0, teaches=False
        )
        # What the last call returned may be why it stopped, and a retry does not vouch for it.
        frame.episode.checked = len(kept) - (not old.stalled)
    _go_on(desires, frame)
    return frame


def _counts(plan: Plan, done: Completed) -> bool:
    """Return whether a task has added to a number or taken from it, for good."""
    return not (done.is_undone or (task := plan.tasks[done.step]).may_remain) and bool(differences_of(plan, task))


def _go_on(desires: Desires, frame: IntentionFrame) -> None:
    """Move to the first task that was undone or, with none left, to where the plan had stopped."""
    frame.leave_task()
    before = desires.record.journal.intentions[frame.intention].evidence.read()["values"]
    for done in frame.completed:
        if done.is_undone:
            frame.step = done.step
            frame.bindings = {name: term for name, term in before.items() if name in done.bindings_after}
            return
        before = done.bindings_after
    stalled, frame.stalled, frame.left_standing = frame.stalled, None, False
    assert stalled
    frame.step, frame.bindings, frame.subgoal = stalled["step"], stalled["bindings"], stalled["subgoal"]
    frame.has_waited = stalled.get("has_waited", True)
    frame.turn = Turn(**turn) if (turn := stalled.get("turn")) else None


def _renew(frame: IntentionFrame, later: list[Completed], old: Bindings, new: Bindings) -> None:
    """Pass new values on to the rest of the plan. The undo of a task that stands keeps those that the task had."""

    def renewed(bindings: Bindings) -> Bindings:
        return new | {name: term for name, term in bindings.items() if old.get(name) != term}

    for done in later:
        done.outcome = {**(done.outcome or {}), "bindings": renewed(done.bindings_after)}
    assert frame.stalled
    frame.stalled = {**frame.stalled, "bindings": renewed(frame.stalled["bindings"])}


def _context_now(desires: Desires, desire: Desire, plan: Plan, old: Bindings, kept: list[Completed]) -> Solution | None:
    """Solve the context again, so that a retry uses a corrected account and today's budget. None keeps the old values.

    It must agree with the values that the standing tasks have used and, if it is ordered, be about the same things.
    """
    if desires.record.owns(plan.iri):
        return None
    solutions, moved = (
        by_text(plan.context.solve(desires.evaluation, desire.bindings).solutions),
        volatile_variables(plan),
    )
    steady = {name: term for name, term in old.items() if name not in moved}
    if same := next((found for found in solutions if steady.items() <= found.bindings.items()), None):
        return same if any(done.is_undone for done in kept) else None
    standing = [plan.tasks[done.step] for done in kept if not done.is_undone]
    used = passed_variables(desires, standing).union(*(task.variables for task in standing))
    fixed = {name: term for name, term in steady.items() if name in used or (plan.order_by and not is_literal(term))}
    solutions = [found for found in solutions if fixed.items() <= found.bindings.items()]
    return solutions[0] if solutions and not ambiguous_arguments(desires, plan.tasks, solutions) else None
