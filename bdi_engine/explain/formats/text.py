"""An indented list, for a terminal."""

from collections.abc import Iterator

from bdi_engine.explain.steps import Step, StepTree
from bdi_engine.rdf.names import printable


def render(trace: StepTree) -> str:
    blocks = [[trace.title], *([step.text, *_lines(step.steps, 1)] for step in trace.steps)]
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks)


def _lines(steps: list[Step], depth: int) -> Iterator[str]:
    for step in steps:
        yield f"{'  ' * depth}{'$' if step.kind == 'command' else '-'} {step.text}"
        yield from _lines(step.steps, depth + 1)
