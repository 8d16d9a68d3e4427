"""Intentions and their executions in the record."""

from bdi_engine.definition.model import Plan
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.evidence import beliefs_in
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import Term, json_literal, literal
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG


def begin_intention(
    record: Record, desire: Desire, plan: Plan, version: Term, process: Term, evidence: Json
) -> tuple[Term, Term]:
    """Record an intention and its execution, and return both.

    If the context matched no belief, the intention is supported by those that motivated the desire.
    """
    description: Description = {
        BDI.fulfills: (desire.iri,),
        BDI.specifies: (plan.iri,),
        BDI.isGeneratedBy: (process,),
        BDI.hasValidity: (record.interval(record.now),),
        ENG.definition: (version,),
        ENG.evidence: (json_literal(evidence),),
    }
    if support := beliefs_in(evidence) or dict.fromkeys(record.graph.objects(desire.iri, BDI.isMotivatedBy)):
        description[BDI.isSupportedBy] = support
    intention = record.create("intention", BDI.Intention, description)
    carrying_out: Description = {
        ENG.carriesOut: (intention,),
        BDI.satisfies: (plan.iri,),
        BDI.isExecutedBy: (record.agent,),
        BDI.atTime: (record.interval(record.now),),
    }
    return intention, record.create("execution", BDI.PlanExecution, carrying_out)


def end_intention(record: Record, intention: Term, execution: Term, outcome: str) -> None:
    record.close(intention)
    record.close(execution, BDI.atTime)
    process = record.shared_process("intention", "The intention has run its course.", None)
    record.graph.add((intention, BDI.isSuppressedBy, process))
    record.graph.add((intention, ENG.outcome, literal(outcome)))
