"""What a person is asked to approve, or was, in words."""

from bdi_engine.desires.desire import Json
from bdi_engine.desires.desires import Desires
from bdi_engine.explain.english import counted, quoted, sentence
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step
from bdi_engine.intentions.proposed_values import proposed_values
from bdi_engine.intentions.quorums import approvals_of, approvers_so_far, others_among, shortfalls
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.shortening import first_few
from bdi_engine.rdf.terms import Term


def proposal_steps(desires: Desires, proposal: Json) -> list[Step]:
    """List the calls, values and evidence to approve. Nothing is shortened, since an approval covers it all."""
    provenance = Provenance(desires, whole=True)
    wording, steps = provenance.wording, []
    for call in proposal["calls"]:
        given = wording.values(call["arguments"])
        text = f"It would call {quoted(call['name'])}{f' with {given}' if given else ''}."
        steps.append(Step("call", text, facts=call))
    values, changes = proposed_values(desires, proposal)
    if values:
        steps.append(Step("values", f"It would run with {wording.values(values)}.", facts={"values": values}))
    for predicate, change in changes:
        how = f"take {-change:f} from" if change < 0 else f"add {change:f} to"
        text = f"It would {how} the {wording.noun(predicate).removeprefix('has ')}, whatever that is by then."
        steps.append(Step("difference", text, facts={"property": predicate, "amount": f"{change:f}"}))
    if stale := proposal.get("stale"):
        steps += _stale_steps(provenance, stale)
    for clause in wording.statements((s, p, o) for s, p, o in proposal.get("gone", ())):
        steps.append(Step("changed", sentence(f"The plan read that {clause}, which is no longer so")))
    if sources := provenance.sources(proposal.get("statements", ()), unrecorded=proposal.get("left_out", 0)):
        steps.append(Step("evidence", "What is known:", sources))
    return steps


def _stale_steps(provenance: Provenance, stale: Json) -> list[Step]:
    """Give the old and the new values, and the part of a pattern that no longer holds."""
    wording, steps = provenance.wording, []
    for name, (old, new) in stale["values"].items():
        was = f"It read {wording.values({name: old})}" if old else f"It read no {name[1:]}"
        text = f"{was}, which is now {wording.name(new)}" if new else f"{was}, which can no longer be relied on"
        steps.append(Step("changed", sentence(text), facts={"name": name[1:], "old": old, "new": new}))
    if stop := stale["stop"]:
        text = f"What it matched no longer holds: {provenance.obstacle(stop, provenance.record.now, past=False)}"
        steps.append(Step("changed", sentence(text), provenance.obstacle_sources(stop)))
    return steps


def quorum_steps(provenance: Provenance, proposal: Json) -> list[Step]:
    """Say who has approved a proposal so far, and who else must."""
    steps = [*map(provenance.person_answer, approvals_of(proposal))]
    given = approvers_so_far(provenance.desires, proposal)
    for missing, names in shortfalls(provenance.desires, proposal) if "quorums" in proposal else ():
        text = f"It needs {counted(missing, 'more approval' if given else 'approval')}"
        left = None if names is None else others_among(names, given)
        if left is None:
            text += ", from another person." if missing == 1 else ", each from another person."
        else:
            text += f", from: {printable(', '.join(first_few(left, 10, str))) or 'nobody'}."
            text += " That is too few, so mend the data that eng:approver reads." * (len(left) < missing)
        steps.append(Step("quorum", text, facts={"needed": missing, "approvers": left}))
    return steps


def answer_step(provenance: Provenance, word: Term) -> Step:
    """Say who approved or rejected, who had approved before them, and what they were shown."""
    step, proposal = provenance.person_answer(word), contents(provenance.journal.answers[word].evidence) or {}
    step.steps += map(provenance.person_answer, proposal.get("given", ()))
    if "calls" in proposal and (shown := proposal_steps(provenance.desires, proposal)):
        step.steps.append(Step("shown", "What they were shown:", shown))
    return step
