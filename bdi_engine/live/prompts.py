"""The places in a trace at which a person is asked to answer."""

import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bdi_engine.explain.trace import Step
from bdi_engine.rdf.terms import RDF, Term
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI

_VERBS = ("decide", "approve", "reject", "retry", "resolve")


class Prompt(NamedTuple):
    """A suggested command that answers a desire, parsed."""

    command: Step
    verb: str
    arguments: list[str]  # after the thing's name
    desire: Term
    parent: Step


def prompts(record: Record, steps: Iterable[Step], desire: Term | None = None) -> Iterator[Prompt]:
    """Yield each command in the steps that answers a desire, with the nearest desire above it."""
    for step in steps:
        own = step.node if step.node and record.graph.value(step.node, RDF.type) == BDI.Desire else desire
        for command in (inner for inner in step.steps if inner.kind == "command"):
            _, verb, *rest = shlex.split(command.text)
            if own and verb in _VERBS:
                yield Prompt(command, verb, rest[1:], own, step)
        yield from prompts(record, step.steps, own)
