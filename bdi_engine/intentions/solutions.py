"""Evaluates a pattern for an intention, and pauses the intention if the answer cannot be trusted."""

from collections.abc import Callable

from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire
from bdi_engine.intentions.machine import Pause
from bdi_engine.rdf.patterns.pattern import Pattern, Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings


def sure_solutions(
    conditions: Conditions,
    desire: Desire,
    pattern: Pattern,
    given: Bindings,
    are_unusable: Callable[[list[Solution]], bool] = lambda solutions: False,
) -> list[Solution] | Pause:
    """Return the pattern's solutions, sorted by their text.

    A conflict or a bad value is neither a match nor a miss. It pauses the desire, and the next run looks again.
    `are_unusable` is a further test with the same result. It is always called, so it may report what it finds.
    """
    found = conditions.solve(desire.goal, pattern, given=given)
    if are_unusable(found.solutions) or found.doubts or conditions.in_conflict(found.solutions):
        conditions.look_again(desire.goal, desire.key)
        return Pause()
    return by_text(found.solutions)
