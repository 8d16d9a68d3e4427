"""The same tree for programs, with each step's facts beside its sentence."""

import json

from bdi_engine.explain.steps import Step, StepTree


def render(trace: StepTree) -> str:
    # ASCII, since JSON would otherwise pass on the control characters that lie beyond it.
    return json.dumps({"title": trace.title, **trace.facts, "steps": [_plain(step) for step in trace.steps]}, indent=2)


def _plain(step: Step) -> dict[str, object]:
    node = {"node": step.node} if step.node else {}
    return {"kind": step.kind, "text": step.text, **node, **step.facts, "steps": [_plain(s) for s in step.steps]}
