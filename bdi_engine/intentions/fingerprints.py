"""The fingerprint of what a desire shows the person it waits for. An answer that quotes another one is refused."""

from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.question import Question
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import covered_values, find_options
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import Status


def fingerprint_of(desires: Desires, conditions: Conditions, desire: Desire) -> tuple[str, Question | None]:
    """Return the fingerprint of what a desire waits for and, if that is a choice among plans, the question."""
    frame = desire.frame
    if desire.status is Status.UNAPPROVED and desire.proposal:
        return desire.proposal["fingerprint"], None
    if frame and frame.call:
        return digest(frame.call.action, frame.call.key), None
    if frame:
        failures = len(frame.episode.failures) if frame.episode else 0
        return digest(frame.intention, str(len(frame.completed)), str(failures)), None
    options = find_options(desires, conditions, desire)
    if not (desire.goal.guidance and options.applicable):
        return digest(desire.iri, *desire.tried), None
    question = Chooser(desires, conditions, None).question(desire, options)[0]
    workspace = question.workspace
    excerpts = (*workspace.matched, *workspace.slots, *workspace.links)
    shown = {" ".join(statement) for excerpt in excerpts for statement in excerpt.statements}
    offered = [
        (one.name, one.plan.normal_form, sorted(covered_values(desire, one).items())) for one in options.applicable
    ]
    recalled = sorted(one.node for one in workspace.recalled)
    return digest(desire.iri, question.guidance, repr(offered), *sorted(shown), *recalled), question
