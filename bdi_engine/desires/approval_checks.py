"""Checks whether an approval or a rejection still holds after the plan or the world has changed."""

from collections.abc import Iterable, Iterator

from bdi_engine.definition.model import Task
from bdi_engine.desires.arguments import passed_variables
from bdi_engine.desires.coverage import coverage_of, is_quantity
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import shown_with, with_premises
from bdi_engine.desires.proposals import covered_by, is_respelt, item_digest, read_so_far, statements_in
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import digest


def still_approved(desires: Desires, approved: Json, proposal: Json) -> bool:
    """Return whether an approved proposal covers this one, which may show less if a subgoal has been met since."""
    return approved.get("own") == proposal["own"] and covered_by(proposal) <= covered_by(approved)


def approvals_over(desires: Desires, desire: Desire) -> list[tuple[Desire, Term]]:
    """Return the approvals that a desire's next task acts under, its own and its ancestors', each with its desire."""
    found = []
    for member in (desire, *desires.ancestors(desire)):
        if (frame := member.frame) and frame.undoing is None:
            if desires.plan_of(member).needs_approval:
                found.append(
                    (member, desires.record.journal.intentions[frame.intention].evidence.read().get("approval"))
                )
            if member is not desire:
                found += ((member, part["word"]) for part in frame.evidence if part.get("part") == "approval")
        elif member is desire:
            break
    return [(member, word) for member, word in found if word]


def replaced_since(desires: Desires, member: Desire, word: Term) -> dict[Triple, list[Triple]]:
    """Return the statements that an approval showed and that no longer hold, each with what replaced it.

    Once the plan has acted, the figures of other things do not count: its order may be why the stock has fallen.
    """
    assert member.frame
    plan, definition = desires.plan_of(member), desires.versions[member.frame.version]
    has_acted = any(map(acts, plan.tasks[: member.frame.step]))
    if "statements" in (proposal := shown_with(desires.record.journal, word)):
        shown = statements_in(proposal)
    else:  # the record does not say what was shown, so what the intention has read stands in
        coverage = coverage_of(plan, member.goal.for_each)
        shown = [one for one in read_so_far(desires, member.frame) if coverage.covers(one, member.frame.bindings)]
    kept = (one for one in shown if not has_acted or one[0] in member.key or not is_quantity(one[2]))
    return dict(_replaced(desires, kept, definition.tasks_within(plan.tasks)))


def goes_beyond(desires: Desires, desire: Desire, task: Task, found: Solution, member: Desire, word: Term) -> bool:
    """Whether a task would act on something that an approval of `member`, itself or a parent, did not show."""
    frame, plan = desire.frame, desires.plan_of(desire)
    assert frame
    assert member.frame
    coverage, approved = coverage_of(plan, desire.goal.for_each), {*frame.approved, *member.frame.approved}

    def unseen(statements: Iterable[Triple]) -> list[Triple]:
        return [one for one in statements if item_digest(*one) not in approved]

    covered = unseen(coverage.covered_in(found))
    if any(digest(s, p) in approved for s, p, _ in covered) and member is desire:
        return True
    if acts(task) and any(map(unseen, replaced_since(desires, member, word).values())):
        return True
    names = passed_variables(desires, [task]) - set(desire.goal.for_each)
    if member is desire:
        read = frame.names_read | (found.named.keys() - frame.bindings.keys())
        names = read & (names | coverage.variables - set(desire.goal.for_each))
        return any(item_digest(*it) not in approved for it in coverage.steady(found.named).items() if it[0] in names)
    # Which plan a subgoal takes cannot always be foreseen, so only an argument loaded after the approval counts.
    arguments = {found.bindings.get(name) for name in names}
    covered += unseen(one for one in read_so_far(desires, frame) if coverage.covers(one, found.bindings))
    return reported_after(desires, (statement for statement in covered if statement[2] in arguments), word)


def rejection_has_lapsed(desires: Desires, desire: Desire) -> bool:
    """Whether a desire that failed on a rejected task may form again, since a value that was shown has changed."""
    definition = desires.versions.current
    if desire.standing or desire.lapsed or not (definition and desires.is_current(desire)):
        return False
    if not definition.asks_a_person(desire.goal):
        return False
    shown = [shown_with(desires.record.journal, word) for word in desire.rejected.values()]
    tasks = definition.tasks_within(task for plan in desire.goal.plans for task in plan.tasks_and_undos)
    statements = (one for proposal in shown for one in statements_in(proposal) if not is_respelt(desires, one))
    return any(_replaced(desires, statements, tasks))


def reported_after(desires: Desires, statements: Iterable[Triple], word: Term) -> bool:
    """Whether a source may have reported any of them, or what they follow from, after a person's answer.

    Of two things at the same instant, a report is known to be the earlier only if it came before the desire formed.
    """
    beliefs, journal = desires.beliefs, desires.record.journal
    answer = journal.answers[shown_with(journal, word).get("given", [word])[0]]  # of several people, the first
    said = answer.at, number_of(journal.desires[answer.desire].process)
    supports = filter(None, map(beliefs.support, with_premises(beliefs, statements)))
    return any(
        (journal.world_states[belief.state.iri].at, number_of(journal.beliefs[belief.iri].process)) > said
        for belief in supports
        if belief.state.origin == "load"
    )


def acts(task: Task) -> bool:
    """Return whether a task makes a call, pursues a subgoal or sends a message."""
    return bool(task.call or task.subgoal or task.send)


def _replaced(
    desires: Desires, statements: Iterable[Triple], tasks: list[Task]
) -> Iterator[tuple[Triple, list[Triple]]]:
    """Yield each statement that has been replaced, with its successors.

    Changes that these tasks make or wait for are expected, and are left out with all that follows from them.
    """
    beliefs, awaited = desires.beliefs, (task.wait_for.predicates for task in tasks if task.wait_for)
    expected = {*(name for task in tasks for name in task.writes), *(name for each in awaited for name, _ in each)}
    for old in statements:
        if old not in beliefs.world:
            now = sorted(beliefs.world.match(old[0], old[1], None))
            if now and not any(predicate in expected for _, predicate, _ in with_premises(beliefs, now)):
                yield old, now
