"""The command that shows what the agent has learned."""

import json
from dataclasses import asdict
from typing import Annotated

from bdi_engine.cli.options import Now, Store, TextOrJson, Timezone, argument, flag
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import note, say
from bdi_engine.cli.tables import show_table
from bdi_engine.errors import InputError

_HEADINGS = ("habit", "goal", "state", "reliability", "done", "failed", "calls saved", "steps")


def habits(
    name: Annotated[str | None, argument("HABIT", "Print this one as Turtle, to paste into the agent file.")] = None,
    forget: Annotated[bool, flag("--forget", "Forget HABIT.")] = False,
    format: TextOrJson = "text",
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """List the agent's habits, print one as Turtle, or forget one.

    A habit is a plan that the agent learned from the steps by which a model reached a goal.
    """
    if forget and name is None:
        raise InputError("Say which habit to forget, as in: bdi habits habit-1 --forget")
    with open_existing(store, now, timezone, read_only=not forget) as agent:
        found = agent.habits() if name is None else [agent.forget_habit(name) if forget else agent.habit(name)]
    if format == "json":
        say(json.dumps([asdict(habit) for habit in found], indent=2))
    elif forget:
        say(f"Forgot {found[0].name}. What was done by it stays in the record.")
    elif name is not None:
        say(found[0].turtle.rstrip())
    elif not found:
        note("There are no habits. A goal with eng:mayUse learns one when a model has taken it to its end.")
    else:
        rows = []
        for habit in found:
            steps = ", ".join(habit.steps) + (f" (repairs {habit.repairs})" if habit.repairs else "")
            steps += f" (a model gives {', '.join(habit.asks_for)})" if habit.asks_for else ""
            counts = (f"{count:,}" for count in (habit.successes, habit.failures, habit.calls_saved))
            rows.append([habit.name, habit.goal, habit.state, f"{habit.reliability:.2f}", *counts, steps])
        show_table(_HEADINGS, rows)
