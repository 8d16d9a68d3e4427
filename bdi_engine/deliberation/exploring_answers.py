"""Parses and checks a model's choice of the next step. Nothing here reads the store."""

import math
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, StrictBool, StrictFloat, StrictInt, StrictStr

from bdi_engine.definition.topics.learning import STOP, WAIT
from bdi_engine.deliberation.exploring import NEXT, Offer, StepQuestion
from bdi_engine.deliberation.model import FaultyAnswerError, excerpt, shortened
from bdi_engine.deliberation.replies import LONGEST_REASON, Cite, cited_beliefs, parsed
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import term_of
from bdi_engine.rdf.terms import Term, canonical, is_blank, is_iri, text_of

LONGEST_VALUE = 2000

Value = StrictBool | StrictInt | StrictFloat | StrictStr


class _Answer(BaseModel):
    """The JSON of a step, as the model gave it."""

    choice: str
    reason: str = ""
    cites: list[Cite] = []
    arguments: dict[str, Value | None] | None = None
    then: Literal["again", "next", "ask"] | None = None


@dataclass(frozen=True)
class StepAnswer:
    """A model's checked choice of the next step, with values for the task's open variables."""

    choice: str  # a task's name, "wait" or "stop"
    reason: str
    cites: list[Term]
    values: Bindings = field(default_factory=dict)
    then: str | None = None


def read_step(text: str, question: StepQuestion) -> StepAnswer:
    """Parse a reply to a `StepQuestion`. Raises FaultyAnswerError if it does not fit the question."""
    given = parsed(text, _Answer)
    cites = cited_beliefs(given.cites, question.workspace)
    reason = shortened(given.reason.strip(), LONGEST_REASON)
    offers, choice = {offer.task.name.casefold(): offer for offer in question.offers}, given.choice.casefold()
    if choice in (WAIT, STOP):
        return StepAnswer(choice, reason, cites)
    if choice not in offers:
        names = ", ".join(question.prompt.choices)
        raise FaultyAnswerError(f"The choice {excerpt(given.choice)} is not one of the options ({names}).")
    offer, arguments = offers[choice], given.arguments or {}
    if given.then == NEXT and not offer.may_replace:
        raise FaultyAnswerError(f"{offer.task.name} does not do the failed step's work, so it cannot take its place.")
    # A model that is held to the schema may fill the arguments of other tasks too, which is harmless.
    for name in sorted(arguments.keys() - {name for other in question.offers for name in other.schemas}):
        raise FaultyAnswerError(f"The argument {excerpt(name)} is not open, so it is not yours to give.")
    values = {}
    for variable, parameter in offer.parameters.items():
        if (value := arguments.get(variable[1:])) is not None:
            values[variable] = _term_for(value, variable, offer, question)
        elif parameter is None or parameter.is_required or variable in offer.task.variables:
            raise FaultyAnswerError(f"{offer.task.name} needs the argument {variable[1:]}.")
    return StepAnswer(offer.task.name, reason, cites, values, given.then if question.rest is not None else None)


def _term_for(value: Value, variable: str, offer: Offer, question: StepQuestion) -> Term:
    """Convert an argument to a term. A value that was shown stays the term that it was: an IRI or a typed literal."""
    if len(str(value)) > LONGEST_VALUE or (isinstance(value, float) and not math.isfinite(value)):
        raise FaultyAnswerError(f"The argument {variable[1:]} is too large.")
    parameter = offer.parameters[variable]
    own = canonical(term_of(Decimal(repr(value)) if isinstance(value, float) else value))
    shown = [*offer.alternatives.get(variable, ()), *question.known.values()]
    shown += (term for subject, _, other in question.seen for term in (other, subject))
    alike = [
        term
        for term in dict.fromkeys(shown)
        if not is_blank(term)
        and (text_of(term) == text_of(own) or (is_iri(term) and value in (term, shorten(term, question.prefixes))))
    ]
    if parameter is None:
        return own if own in alike or not alike else alike[0]
    for term in (*alike, own):
        try:
            converted = parameter.value(term, question.zone)
        except ValueError as error:
            misfit = error
            continue
        is_plain = type(converted) in (str, bool, int, float, Decimal, date, datetime)
        return canonical(term_of(converted)) if term not in alike and is_plain else term
    raise FaultyAnswerError(f"The argument {shortened(str(misfit), 300).removeprefix('?')}.")
