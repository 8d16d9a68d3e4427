"""A flowchart. A step that has no steps of its own is a line in its parent's box."""

import re
from itertools import count

from bdi_engine.explain.steps import Step, StepTree
from bdi_engine.rdf.names import printable

_FILLS = {"desire": "#fde7c2", "intention": "#d9ecd5", "choice": "#d9ecd5", "action": "#e6ddf5", "source": "#d8e8f8"}


def render(trace: StepTree) -> str:
    lines, numbers = ["flowchart LR"], count()
    desires: dict[str | None, str] = {}
    causes: list[tuple[str, str]] = []

    def draw(step: Step) -> str:
        box, leaves = f"n{next(numbers)}", [inner for inner in step.steps if not inner.steps]
        text = "<br/>".join([_escaped(step.text), *(f"• {_escaped(leaf.text)}" for leaf in leaves)])
        lines.append(f'  {box}["{text}"]' + (f":::{step.kind}" if step.kind in _FILLS else ""))
        if step.kind == "desire":
            desires[step.node] = box
        causes.extend((box, part.facts["cause"]) for part in (step, *leaves) if "cause" in part.facts)
        for inner in step.steps:
            if inner.steps:
                lines.append(f"  {box} --> {draw(inner)}")
        return box

    draw(Step("title", trace.title, trace.steps))
    lines += [f"  {box} -.-> {desires[cause]}" for box, cause in causes if cause in desires]
    return "\n".join([*lines, *(f"  classDef {kind} fill:{fill},color:#111" for kind, fill in _FILLS.items())])


def _escaped(text: str) -> str:
    """Whatever Mermaid, Markdown or HTML might read as markup becomes an entity."""
    return re.sub(r"[^\w ,.()-]|_|^-|^\d(?=\d*[.)] )", lambda found: f"#{ord(found[0])};", printable(text))
