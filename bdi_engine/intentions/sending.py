"""Composes and sends a task's message. It goes into the outbox in the same commit as the task's effects."""

from typing import NamedTuple

from bdi_engine.definition.topics.messaging import Sending
from bdi_engine.desires.desire import Desire
from bdi_engine.intentions.machine import Failure
from bdi_engine.messages.message import MOST_STATEMENTS, Content, Message, address_of, with_names
from bdi_engine.messages.outbox import Outbox
from bdi_engine.messages.promises import note_promises
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.template import well_formed
from bdi_engine.rdf.terms import Term, is_iri
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG


class Draft(NamedTuple):
    """A message that has been composed, and not yet sent."""

    message: Message
    series: Term  # the messages to one agent, for one goal and the same things. Bare questions are counted apart.


def compose(record: Record, desire: Desire, sending: Sending) -> Draft | Failure:
    """Work out the message, and bind the variable that is to hold it."""
    frame = desire.frame
    assert frame
    values = {name: frame.forms.get(term, term) for name, term in frame.bindings.items()}
    sender, recipient = address_of(record), values.get(sending.to, sending.to)
    if not is_iri(recipient):
        return Failure(f"it would send to {_shortened(record, recipient)}, which is not the IRI of an agent")
    # Neither the time, the plan nor other desires come into it, so a decision that is made again has the same occasion.
    # The name of the series goes into keys that recipients keep, so it must never change.
    series = ENG[f"series/{digest(recipient, str(sending.stands), desire.goal.iri, *desire.key)}"]
    occasion = digest(sender, series, str(record.tally(series, "messages")))
    content: Content = {}
    for part, template in sending.parts.items():
        if part == "ask":
            content[part] = template.fill({name: name for name in template.reads} | values, lambda label: f"?{label}")
        else:
            content[part] = template.fill(values, lambda label: f"_:{digest(occasion, label)}")
        content[part] = [with_names(statement, sender) for statement in content[part]]
        if not content[part] and part in ("request", "promise"):
            return Failure(f"a variable in what it would {part} has no value")
        for s, p, o in content[part]:
            if part != "ask" and not well_formed((s, p, o)):
                return Failure(f"it would send {_shortened(record, s, p, o)}, which cannot be a statement")
    if sum(map(len, content.values())) > MOST_STATEMENTS:
        return Failure(f"a message holds at most {MOST_STATEMENTS:,} statements")
    key = digest(occasion, repr(content))
    message = Message(key, sender, recipient, content, occasion=occasion if sending.stands else None)
    if sending.name:
        frame.bindings = {**frame.bindings, sending.name: message.iri}
    return Draft(message, series)


def send(record: Record, draft: Draft, action: Term) -> None:
    message, series = draft
    record.add_to_tally(series, "messages")
    Outbox(record).post(message, action)
    note_promises(record, message, action)


def _shortened(record: Record, *terms: Term) -> str:
    return " ".join(shorten(term, record.prefixes()) for term in terms)
