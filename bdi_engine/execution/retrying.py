"""Acting on a person's `retry`. A failed desire stays as it ended, and a new one goes on from it."""

from dataclasses import replace

from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, Progress
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.episode import Turn
from bdi_engine.desires.options import find_options
from bdi_engine.execution.intentions import begin_intention
from bdi_engine.rdf.terms import Term, literal
from bdi_engine.record.vocabulary import BDI, ENG, Status

UNCONFIRMED = "it finished without achieving the goal"


def revive(desires: Desires, conditions: Conditions, desire: Desire, word: Term) -> Desire:
    """The desire to pursue now."""
    record, progress = desires.record, desire.progress
    desire.retry = None
    if desire.status is Status.UNCONFIRMED and not desire.ending:
        desire.standing |= progress is not None and progress.standing
        desire.progress = None
        if not find_options(desires, conditions, desire).applicable:
            desire.tried = {}
        desires.set_status(desire, Status.PENDING)
        return desire
    if desire.status is not Status.FAILED or desires.latest(desire.goal, desire.key) is not desire:
        return desire
    resumes = progress is not None and progress.standing
    heir = Desire("", desire.goal, desire.key, Status.PENDING, desire.urgency, desire.deadline)
    heir.only_for_parents = desire.only_for_parents
    heir.wanted, heir.met = desire.wanted or desire.left_undone, desire.met and resumes
    heir.tried = {option: why for option, why in desire.tried.items() if why == UNCONFIRMED}
    heir.standing = desire.standing and (bool(heir.tried) or not resumes)
    desire.lapsed, desire.left_undone = True, False
    desires.wait(desire, [])
    evidence = {**record.data(desire.iri, ENG.evidence), "retries": desire.iri}
    desires.form(heir, evidence, "A person asked for another try.", desires.version_of(desire))
    record.graph.add((heir.iri, ENG.word, word))
    if progress and resumes:
        heir.progress = _resumed(desires, heir, progress, word)
        desires.set_status(heir, Status.ACTIVE)
    conditions.examine(heir.goal, heir.key)
    return heir


def _resumed(desires: Desires, desire: Desire, old: Progress, word: Term) -> Progress:
    record, plan = desires.record, desires.versions.plan(old.version, desire.goal.iri, old.plan)
    process = record.process(
        BDI.IntentionProcess,
        "A person asked for the plan to go on after its last standing call.",
        {BDI.isTriggeredBy: (desire.iri,), ENG.decidedBy: (literal("person"),), ENG.word: (word,)},
    )
    evidence = {**record.data(old.intention, ENG.evidence), "resumes": old.intention}
    intention, execution = begin_intention(record, desire, plan, old.version, process, evidence)
    desires.log.plans[desire.iri] = plan
    kept = [replace(done, undo_tried=done.undo_tried and not done.standing) for done in old.completed]
    for done in kept:
        if done.subgoal and done.has_let_go and done.standing:
            desires.get(done.subgoal).users += 1
            done.has_let_go = False
    progress = Progress(old.version, old.plan, old.option, intention, execution, {}, old.forms, old.readings)
    progress.resumed_by = word
    if old.stalled:
        progress.step, progress.bindings, progress.subgoal = (old.stalled[n] for n in ("step", "bindings", "subgoal"))
        progress.completed, progress.has_waited, progress.left_standing = kept, True, False
        progress.turn = Turn(**old.stalled["turn"]) if old.stalled.get("turn") else None
    else:
        last = max(number for number, done in enumerate(kept) if done.standing)
        progress.completed, progress.step, progress.bindings = (
            kept[: last + 1],
            kept[last].step + 1,
            (kept[last].outcome or {}).get("bindings", kept[last].bindings),
        )
    if old.episode:
        # Some of its steps were undone, so it would teach a plan that was never carried out.
        progress.episode = replace(
            old.episode, broken=None, rest=[], ahead=[], early=[], failures=[], chosen=0, teaches=False
        )
        # What the last call returned may be why it stopped, and a retry is no word on that.
        progress.episode.checked = len(progress.completed) - (not old.stalled)
        if old.episode.is_draft and not old.stalled:
            progress.step = len(plan.tasks)
    return progress
