"""What erasing does to choices and approvals that have not been acted on."""

from bdi_engine.deliberation.choice import Chooser
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Options, find_options
from bdi_engine.desires.proposals import plan_proposal
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status
from bdi_engine.retention.erasure_scope import ErasureScope
from bdi_engine.retention.redaction import terms_in


def pending_commands(desire: Desire) -> set[str]:
    """Return which of "decision", "approval" and "retry" a person has given for the next run to act on."""
    said = {
        "decision": (desire.choice or {}).get("word"),
        "approval": (desire.proposal or {}).get("word"),
        "retry": desire.retry,
    }
    return {kind for kind, word in said.items() if word}


def review(desires: Desires, conditions: Conditions, desire: Desire, scope: ErasureScope) -> set[Term]:
    """Keep an open desire's choice and proposal if they hold without the source. Returns the terms that they need."""
    tainted, had = desire.iri in scope.tainted, (desire.choice, desire.proposal)
    if any(had):
        options = find_options(desires, conditions, desire)
        if desire.choice and tainted:
            holds = Chooser(desires, conditions, None).standing_choice(desire, options)
            if not holds or not scope.statements.keys().isdisjoint(desire.choice["cites"]):
                desire.choice = desire.proposal = None
        if desire.proposal and not _still_offered(desires, desire, options, scope):
            desire.proposal = None
    if tainted:
        desire.memory = desire.waited_on = None
    if had != (desire.choice, desire.proposal) or (tainted and not any(had)):
        desires.set_status(desire, Status.PENDING)
        desires.enqueue(desire)
    return set(terms_in([desire.proposal, desire.choice and desire.choice["cites"]]))


def _still_offered(desires: Desires, desire: Desire, options: Options, scope: ErasureScope) -> bool:
    """Return whether the proposal comes out the same without the source, and make it cite the beliefs that stay."""
    assert desire.proposal
    for option in () if options.unsure else options.applicable:
        proposal = plan_proposal(desires, desire, option.plan, option.name, option.solution)
        if proposal["fingerprint"] == desire.proposal["fingerprint"]:
            desire.proposal.update(proposal)
            return not any(term in scope.secrets for term in terms_in(proposal))
    return False
