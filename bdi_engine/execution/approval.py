"""What a person is asked to approve."""

from collections.abc import Mapping

from bdi_engine.definition.actions import Action
from bdi_engine.desires.desire import Json
from bdi_engine.desires.options import Applicable, terms_of
from bdi_engine.execution.calls import arguments_of
from bdi_engine.rdf.sparql.tree import Bind, Call, walk
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import digest


def proposal_for(option: Applicable, forms: Mapping[Term, Term], actions: Mapping[str, Action]) -> Json:
    """Its `fingerprint` changes with the plan's text and with what is shown: the arguments that are known by now.

    Where calls do not say it all, because there are none or a subgoal makes them, the context's values are shown too.
    """
    plan = option.plan
    binds = (node for node in walk(plan.context.tree) if isinstance(node, Bind))
    fleeting = {bind.variable for bind in binds if isinstance(bind.expression, Call) and not bind.expression.arguments}
    known = {name: term for name, term in option.solution.named.items() if name not in fleeting}
    # A step in a scope of its own may give these other values.
    known = {name: term for name, term in known.items() if not any(t.uses and name in t.opens for t in plan.tasks)}
    called = [actions[task.call] for task in plan.tasks if task.call and task.call in actions]
    values = terms_of(option) if not called or any(task.subgoal or task.send for task in plan.tasks) else {}
    covered = [sorted(values.items()), *(arguments_of(action, known, {}) for action in called)]
    return {
        "plan": plan.iri,
        "option": option.name,
        "calls": [
            {"name": action.name, "arguments": dict.fromkeys(action.parameters) | arguments_of(action, known, forms)}
            for action in called
        ],
        "values": values,
        "fingerprint": digest(option.name, plan.normal_form, repr(covered)),
    }
