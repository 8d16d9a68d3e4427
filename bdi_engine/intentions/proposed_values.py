"""Tells which of a proposal's values will be used as they are, and which only stand for a change to a number."""

from decimal import Decimal

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.definition.differences import differences_of
from bdi_engine.desires.desire import Json
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.terms import Term


def proposed_values(desires: Desires, proposal: Json) -> tuple[dict[str, Term], list[tuple[Term, Decimal]]]:
    """Return the values without the results of differences, and the property and amount of each difference.

    Such a result may never be written, since the difference is applied to the number as it then stands.
    """
    values, changes = dict(proposal["values"]), []
    plans = (plan for goal in desires.goals.values() for plan in goal.plans if plan.iri == proposal.get("plan"))
    for atom, base in (one for plan in plans for task in plan.tasks for one in differences_of(plan, task).items()):
        new, old = (amount(term) if (term := proposal["values"].get(name)) else None for name in (atom.value, base))
        if new is not None and old is not None:
            values.pop(atom.value, None)
            changes.append((str(atom.predicate), new - old))
    return values, changes
