"""What a person is asked to approve, or was, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bdi_engine.explain.english import quoted, sentence
from bdi_engine.explain.trace import Step
from bdi_engine.record.vocabulary import ENG

if TYPE_CHECKING:
    from bdi_engine.desires.desire import Json
    from bdi_engine.explain.provenance import Provenance
    from bdi_engine.rdf.terms import Term


def proposal_steps(provenance: Provenance, proposal: Json) -> list[Step]:
    wording, steps = provenance.wording, []
    for call in proposal["calls"]:
        given = wording.values(call["arguments"])
        text = f"It would call {quoted(call['name'])}{f' with {given}' if given else ''}."
        steps.append(Step("call", text, facts=call))
    if values := wording.values(proposal["values"]):
        steps.append(Step("values", f"It would run with {values}.", facts={"values": proposal["values"]}))
    for clause in wording.statements((s, p, o) for s, p, o in proposal.get("gone", ())):
        steps.append(Step("changed", sentence(f"The plan read that {clause}, which is no longer so")))
    rows, left_out = proposal.get("statements", ()), proposal.get("left_out", 0)
    if sources := provenance.sources(rows, unrecorded=left_out, complete=True):
        steps.append(Step("evidence", "What is known:", sources))
    return steps


def answer_step(provenance: Provenance, word: Term) -> Step:
    """Who approved or rejected, with what they were shown."""
    step, proposal = provenance.word(word), provenance.record.data(word, ENG.evidence) or {}
    if "calls" in proposal and (shown := proposal_steps(provenance, proposal)):
        step.steps.append(Step("shown", "What they were shown:", shown))
    return step
