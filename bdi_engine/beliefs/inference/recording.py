"""Records the outcome of a round of inference as beliefs."""

from collections import defaultdict
from collections.abc import Mapping

from bdi_engine.beliefs.belief_base import BeliefBase, by_belief
from bdi_engine.beliefs.inference.derivation import Derivation
from bdi_engine.beliefs.inference.world import WorldWithConsequences
from bdi_engine.journal.columns import Json
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record

INFERENCE = "inference"  # the source of what is derived


def drop_unchanged(
    world: WorldWithConsequences, withdrawn: dict[Triple, Derivation], derived: dict[Triple, Derivation]
) -> None:
    """Remove from both dicts each statement that was derived again just as before, so that it keeps its belief."""
    for statement, new in list(derived.items()) if withdrawn else ():
        old = withdrawn.get(statement)
        if old and old._replace(cited=()) == new:
            cited = zip(old.premises, old.cited, strict=True)
            if all(world.stands(premise, belief, withdrawn=premise in withdrawn) for premise, belief in cited):
                del withdrawn[statement], derived[statement]


def record_round(
    record: Record,
    belief_base: BeliefBase,
    world: WorldWithConsequences,
    withdrawn: Mapping[Triple, Derivation],
    derived: Mapping[Triple, Derivation],
    forms: Mapping[Triple, Term],
    evaluation: EvaluationContext,
) -> None:
    """End the withdrawn statements, begin the derived ones with their derivations, and update the world."""
    record.header["derived"] = record.header.get("derived", 0) + len(derived) - len(withdrawn)
    state = belief_base.new_state("inference", INFERENCE, record.count("change"))
    for belief, statements in by_belief((b, s) for s in withdrawn if (b := world.derived_by(s))).items():
        belief_base.end(belief, statements, record.now, state)
    by_thing = defaultdict(list)
    for statement in derived:
        by_thing[statement[0]].append(statement)
    beliefs = [
        belief_base.begin(state, record.now, thing, statements, {s: forms[s] for s in statements if s in forms})
        for thing, statements in by_thing.items()
    ]
    # The beliefs of one round can cite each other, so their derivations are written once they all have names.
    cited: dict[Triple, Term | None] = {s: belief.iri for belief in beliefs for s in belief.statements}
    for premise in {premise for derivation in derived.values() for premise in derivation.premises} - cited.keys():
        cited[premise] = support.iri if (support := world.rests_on(premise)) else None
    world.refresh({**derived, **withdrawn})
    for belief in beliefs:
        entries = [_entry(statement, derived[statement], cited) for statement in belief.statements]
        for entry, statement in zip(entries, belief.statements, strict=True):
            if groups := derived[statement].groups:
                entry["members"] = [world.members.refer_to(group.name, group.find(evaluation)) for group in groups]
        record.journal.beliefs.update(belief.iri, derivation=Json.of(entries))


def _entry(statement: Triple, derivation: Derivation, cited: Mapping[Triple, Term | None]) -> dict[str, object]:
    premises = [(*premise, cited[premise]) for premise in derivation.premises]
    entry = {"statement": statement, "rule": derivation.rule, "axiom": derivation.axiom, "premises": premises}
    return {**entry, "values": derivation.values} if derivation.rule else {**entry}
