"""What a person is asked to approve."""

from collections.abc import Mapping

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import Json
from bdi_engine.desires.options import Applicable
from bdi_engine.execution.calls import arguments_of
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import digest


def proposal_for(option: Applicable, forms: Mapping[Term, Term], actions: Mapping[str, Action]) -> Json:
    """Its `fingerprint` changes with the plan's text and with the arguments that are known by now."""
    calls, values = [], []
    for action in (actions[task.call] for task in option.plan.tasks if task.call and task.call in actions):
        known = arguments_of(action, option.solution.bindings, forms)
        calls.append({"name": action.name, "arguments": {name: known.get(name) for name in action.parameters}})
        values.append(arguments_of(action, option.solution.bindings, {}))
    fingerprint = digest(option.name, _plan_text(option.plan), repr(values))
    return {
        "plan": option.plan.iri,
        "option": option.name,
        "calls": calls,
        "values": option.solution.named,
        "fingerprint": fingerprint,
    }


def _plan_text(plan: Plan) -> str:
    return repr([plan.context.normal_form, plan.order_by and plan.order_by.text, *map(_task_text, plan.tasks)])


def _task_text(task: Task | None) -> object:
    if task is None:
        return None
    patterns = [pattern and pattern.normal_form for pattern in (task.wait_for, task.requires)]
    templates = [template and template.atoms for template in (task.retracts, task.asserts)]
    return [patterns, templates, task.timeout, task.subgoal, task.call, task.may_remain, _task_text(task.undo)]
