"""Where an intention's steps come from. The executor treats all alike: written plans, habits, exploring and repair."""

from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.options import Options
from bdi_engine.intentions.machine import Failure, Interruption, Pause
from bdi_engine.journal.schema import Completed, Episode
from bdi_engine.rdf.patterns.scope import Bindings


class Planner:
    """Follows a written plan as it stands, and so has nothing to add at any point. `Learner` does."""

    def begin(self, desire: Desire, options: Options) -> bool | Pause:
        """Begin an intention other than with one of these options, and return whether it has."""
        return False

    def episode_of(self, desire: Desire, plan: Plan) -> Episode | Pause | None:
        """Return what it keeps in the frame of a written plan that is about to begin."""
        return None

    def go_on(self, desire: Desire, frame: IntentionFrame, plan: Plan) -> bool | Interruption:
        """Before a task, change the steps to come, and return whether it has. A failure gives the intention up."""
        return False

    def enter(self, desire: Desire, frame: IntentionFrame, task: Task) -> Pause | None:
        """Prepare a task."""
        return None

    def admit(self, desire: Desire, frame: IntentionFrame, task: Task, values: Bindings) -> bool | Failure:
        """Return whether a task that is about to act needs approval."""
        return False

    def leave(self, desire: Desire, frame: IntentionFrame, task: Task, done: Completed) -> None:
        """Note that a task is done."""

    def recovers(self, desire: Desire, frame: IntentionFrame, task: Task, failure: Failure) -> bool:
        """Set the intention up to go on after a failed task, and return whether it has."""
        return False

    def conclude(self, desire: Desire, frame: IntentionFrame) -> None:
        """Note that an intention has ended."""

    def note_stopped(self, desire: Desire) -> None:
        """Note that a desire has ended or paused."""
