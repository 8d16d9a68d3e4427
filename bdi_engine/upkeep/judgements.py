"""What erasing does to choices and approvals that have not been acted on."""

from bdi_engine.deliberation.choice import Chooser
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Options, find_options
from bdi_engine.rdf.terms import Term, canonical
from bdi_engine.record.vocabulary import Status
from bdi_engine.upkeep.quotations import terms_in
from bdi_engine.upkeep.traces import Traces


def words_on(desire: Desire) -> set[str]:
    """What a person has said that the next run is to act on."""
    said = {
        "decision": (desire.choice or {}).get("word"),
        "approval": (desire.proposal or {}).get("word"),
        "retry": desire.retry,
    }
    return {kind for kind, word in said.items() if word}


def review(desires: Desires, conditions: Conditions, desire: Desire, traces: Traces) -> set[Term]:
    """Keep an open desire's choice and proposal if they hold without the source. Returns the terms that they need."""
    tainted, had = desire.iri in traces.tainted, (desire.choice, desire.proposal)
    if any(had):
        options = find_options(desires, conditions, desire)
        if desire.choice and tainted:
            holds = Chooser(desires, conditions, None).standing_choice(desire, options)
            if not holds or not traces.statements.keys().isdisjoint(desire.choice["cites"]):
                desire.choice = desire.proposal = None
        if desire.proposal and not _still_offered(desire.proposal, options, traces):
            desire.proposal = None
    if tainted:
        desire.memory = desire.waited_on = None
    if had != (desire.choice, desire.proposal) or (tainted and not any(had)):
        desires.set_status(desire, Status.PENDING)
        desires.enqueue(desire)
    return set(terms_in([desire.proposal, desire.choice and desire.choice["cites"]]))


def _still_offered(proposal: Json, options: Options, traces: Traces) -> bool:
    """A proposal cites nothing, so only working it out again shows where its values came from."""
    shown = [(f"?{name}", term) for call in proposal["calls"] for name, term in call["arguments"].items() if term]
    shown += proposal["values"].items()
    if any(term in traces.secrets for _, term in shown):
        return False
    if options.unsure:
        return all(canonical(term) in traces.staying for _, term in shown)
    return any(
        all(option.solution.bindings.get(name) == canonical(term) for name, term in shown)
        for option in options.applicable
        if option.name == proposal["option"]
    )
