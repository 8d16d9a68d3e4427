"""Finds the precedents for a desire's next step, if its goal has guidance."""

from itertools import islice

from bdi_engine.deliberation.workspace import topic_of
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.habits.experience import cause_of
from bdi_engine.habits.library import fingerprint_of
from bdi_engine.habits.precedents import Precedents
from bdi_engine.habits.situation import situation_of
from bdi_engine.habits.trace import results_of
from bdi_engine.intentions.scope import precondition, version_of
from bdi_engine.rdf.terms import FALSE, TRUE, Term, local_name
from bdi_engine.record.record import digest

MOST_ALTERNATIVES = 10  # solutions of a task's precondition that a model is shown


def precedents_for(desires: Desires, desire: Desire) -> Precedents | None:
    """Return the precedents for a desire's next step, or None if its goal has no guidance or does not learn."""
    goal, frame = desires.versions[version_of(desires, desire)].goals[desire.goal.iri], desire.frame
    if not (goal.guidance and goal.learning and goal.learning.learns):
        return None
    evaluation, known = desires.evaluation, (frame.turn or frame).bindings if frame else desire.bindings
    patterns = (goal.when, *goal.show)
    solutions = [one for pattern in patterns if pattern for one in pattern.solve(evaluation, desire.bindings).solutions]
    facts: dict[str, Term] = {}
    for task in goal.learning.tasks:
        if pattern := precondition(task):
            found = pattern.solve(evaluation, {n: t for n, t in known.items() if n not in task.opens}).solutions
            solutions += islice(found, MOST_ALTERNATIVES if task.opens else 1)
            facts[f"{task.iri} precondition"] = TRUE if found else FALSE
    steps, failures = [], [] if frame else list(desire.tried.values())[-1:]
    if frame and frame.episode:
        for done in frame.completed:
            steps.append(task_iri := frame.episode.route[done.step]["task"])
            results = results_of(desires.record, done.action)
            step = local_name(task_iri) + f"-{steps.count(task_iri)}" * (steps.count(task_iri) > 1)
            facts |= {f"{step} {name}": term for name, term in results.items()}
        failures = [one["reason"] for one in frame.episode.failures if one["task"] and one["after"] == len(steps)]
    causes = sorted({cause_of(reason, known.values()) for reason in failures})
    point = digest(goal.iri, fingerprint_of(goal, None), *steps, *causes)
    matched = [statement for solution in solutions for statement in solution.statements]
    guidance = " ".join(filter(None, (goal.guidance, goal.comment, *(task.comment for task in goal.learning.tasks))))
    topic = topic_of(desires, desire, matched)
    situation = situation_of(
        desires.beliefs, desire.bindings, matched, facts, guidance, topic, is_closed=goal.show_only
    )
    return Precedents(desires.record, goal.iri, point, situation)
