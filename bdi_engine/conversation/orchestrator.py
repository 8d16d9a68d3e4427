"""The orchestrator knows the topic and the order of speakers, and nothing of modes, roles or what is said."""

from collections.abc import Callable, Sequence
from itertools import cycle


def orchestrate(topic: str, order: Sequence[str], give_floor: Callable[[str, str], bool]) -> None:
    """Give the speakers turns in rotation until the conversation ends.

    `give_floor` takes the topic and a speaker's name, and says whether the conversation goes on.
    """
    for name in cycle(order):
        if not give_floor(topic, name):
            return
