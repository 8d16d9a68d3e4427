"""The results of a call in doubt, as a person gives them."""

from collections.abc import Mapping
from datetime import UTC

import pyoxigraph as ox

from bdi_engine.definition.actions import results_of
from bdi_engine.definition.annotations import IRI
from bdi_engine.desires.arguments import passed_variables, result_types
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import value_of
from bdi_engine.rdf.terms import XSD, Term, canonical, datatype_of, is_literal, literal, local_name, text_of


def awaited_results(desires: Desires, desire: Desire) -> list[str]:
    """The variables that a desire's open call was to bind, and that its effects or the rest of its plan use."""
    frame = desire.frame
    assert frame
    assert frame.call
    plan = desires.plan_of(desire)
    task = frame.task(plan)
    assert task
    rest = [part for step in frame.tasks_ahead(plan) for part in (step, step.undo) if part]
    used = passed_variables(desires, rest).union(*(part.variables for part in rest))
    returned = used.intersection(result_types(desires.record, task.call)) - frame.fixed_names
    return sorted(returned | ((task.asserts.reads if task.asserts else set()) - frame.bindings.keys()))


def given_results(desires: Desires, desire: Desire, results: Mapping[str, object] | None) -> Bindings:
    """Convert the results that a person gives to terms. Raises InputError.

    Text stays text, unless the action declares another type for that result.
    """
    assert desire.frame
    assert desire.frame.call
    try:
        values = results_of(results)
    except ValueError as error:
        raise InputError(f"These results cannot be recorded: {error}.") from None
    types = result_types(desires.record, desires.record.journal.actions[desire.frame.call.action].called)
    awaited = awaited_results(desires, desire)
    for name in sorted(values.keys() - {*awaited, *types}):
        if hint := did_you_mean(name[1:], [other[1:] for other in awaited if other not in values]):
            raise InputError(f"The task has no use for {name[1:]}{hint}.")
    prefixes = desires.record.prefixes()
    return {name: _as_type(name, term, types.get(name, XSD.string), prefixes) for name, term in values.items()}


def _as_type(name: str, term: Term, datatype: Term, prefixes: Mapping[str, str]) -> Term:
    if datatype == XSD.string or not (is_literal(term) and datatype_of(term) == XSD.string):
        return term
    text = text_of(term).strip()
    if datatype == IRI:
        prefix, _, local = text.partition(":")
        try:
            return str(ox.NamedNode(prefixes[prefix] + local if prefix in prefixes else text.strip("<>")))
        except ValueError:
            kind = "an IRI"
    elif value_of(literal(text, datatype), UTC) is not None:
        return canonical(literal(text, datatype))
    else:
        kind = f"an xsd:{local_name(datatype)}"
    raise InputError(f"The action declares {name[1:]} as {kind}, and '{printable(text)}' is not one.")
