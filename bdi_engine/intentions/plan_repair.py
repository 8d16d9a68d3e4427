"""What may become of the rest of a plan once one of its steps has failed."""

from bdi_engine.definition.made_plans import step_of
from bdi_engine.definition.model import Definition, Goal, Plan, Task
from bdi_engine.desires.desire import IntentionFrame
from bdi_engine.habits.library import uses_of
from bdi_engine.intentions.scope import acts_of
from bdi_engine.journal.schema import Episode, Move


def may_replace(definition: Definition, goal: Goal, episode: Episode, task: Task) -> bool:
    """Return whether the plan may go on after its failed step, if this task is done in that step's place.

    A written step may be a check, so the steps after it never run with its work left undone.
    """
    rest = episode.rest
    if not (rest[1:] and rest[0].get("written")) or rest[0]["task"] in (task.iri, task.uses):
        return True
    return not _work_of(definition, task).isdisjoint(_work_of(definition, step_of(goal, uses_of(rest)[0])))


def _work_of(definition: Definition, task: Task) -> set[str]:
    """Return the calls, subgoal and properties that a task works on. A task that only checks has none."""
    own = {*acts_of(definition, task, standing=False), *filter(None, [task.subgoal])}
    return own.union(*(each.writes for each in definition.tasks_within([task])))


def was_done_early(frame: IntentionFrame, plan: Plan, move: Move) -> bool:
    """Whether a model has taken this step of the rest of a plan already, and to repeat it could do harm."""
    episode = frame.episode
    assert episode
    for done in frame.completed:
        task = plan.tasks[done.step]
        if done.step in episode.early and task.uses == move["task"] and not (task.may_remain or task.repeats):
            episode.early.remove(done.step)
            return True
    return False
