"""Continue an explanation from a received message into its sender's store, which is beside the receiver's."""

import shlex
from contextlib import closing, nullcontext

from bdi_engine.errors import BdiError
from bdi_engine.explain.commands import command
from bdi_engine.explain.cuts import left_out
from bdi_engine.explain.steps import Step, cut
from bdi_engine.explain.trace import Explanation
from bdi_engine.explain.why import explain
from bdi_engine.journal.folder import holds_store
from bdi_engine.mind import Mind
from bdi_engine.record.clock import Clock

_MOST_FOLLOWED = 8  # messages
_MOST_NAMED = 20


def follow_messages(explanation: Explanation, mind: Mind, follow: bool) -> Explanation:
    """Fill in the `elsewhere` steps from the senders' stores, nearest first, or drop them unless `follow`.

    A decision that lies behind several messages is told once.
    """
    waiting = [step for step in explanation.steps if step.kind == "elsewhere"]
    explanation.steps = [step for step in explanation.steps if step.kind != "elsewhere"]
    if not follow:
        return explanation
    told, seen, followed = {step.node for step in explanation.walk() if step.kind == "desire"}, set(), 0
    for step in waiting:  # grows as the trail goes on
        if step.facts["message"] in seen:
            continue
        seen.add(step.facts["message"])
        if followed >= _MOST_FOLLOWED + _MOST_NAMED:
            unread = {one.facts["message"] for one in waiting} - seen
            explanation.steps += left_out(len(unread) + 1, "more message")
            break
        found = _ask_sender(step, mind) if followed < _MOST_FOLLOWED else "the trail is cut here"
        if isinstance(found, str):
            step.steps = [cut(found), command("explain", step.facts["message"])]
        else:
            waiting += [inner for inner in found.steps if inner.kind == "elsewhere"]
            step.steps = [inner for inner in found.steps if inner.kind != "elsewhere" and inner.node not in told]
            told.update(inner.node for inner in step.walk() if inner.kind == "desire")
            explanation.triples = list(dict.fromkeys([*explanation.triples, *found.triples]))
        store = str(mind.folder.parent / step.facts["store"]) if mind.folder else step.facts["store"]
        for suggestion in (inner for inner in step.walk() if inner.kind == "command"):
            suggestion.text += f" --store {shlex.quote(store)}"
            suggestion.facts["store"] = store
        if step.steps:
            explanation.steps.append(step)
            followed += 1
    return explanation


def _ask_sender(step: Step, mind: Mind) -> Explanation | str:
    """Return the sender's own explanation of a message, or the reason why there is none."""
    folder = mind.folder and mind.folder.parent / step.facts["store"]
    if folder is None or not holds_store(folder):
        return "its store is not beside this one"
    clock = Clock(mind.clock.zone, mind.clock.held)
    try:
        opened = nullcontext(mind) if folder == mind.folder else closing(Mind(folder, clock, None, "", read_only=True))
        with opened as sender, sender.reading():
            node = sender.record.node(step.facts["message"])
            if not sender.record.graph.has_subject(node):
                return "its store does not know that message, and may have been restored from a backup"
            return explain(sender.desires, node)
    except BdiError as error:
        return str(error)
