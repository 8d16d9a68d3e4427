"""A promise is a commitment of its sender, until the sender believes what it promised or withdraws it."""

from collections.abc import Iterable

from bdi_engine.deliberation.commitments import Commitments
from bdi_engine.messages.message import Message
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG


def note_promises(record: Record, message: Message, action: Term) -> None:
    """Open a commitment for each promise in a message just sent, and release those that it withdraws."""
    commitments = Commitments(record)
    for statement in message.content.get("withdraw", ()):
        for entry in list(record.index.match(_promise_node(statement), message.recipient, None)):
            record.index.remove(entry)
            commitments.close(entry[2], "released")
    for s, p, o in message.content.get("promise", ()):
        to, *words = (shorten(term, record.prefixes()) for term in (message.recipient, s, p, o))
        commitment = commitments.make(f"Make it true that {' '.join(words)}", [s], action, to=to)
        if (s, p, canonical(o)) in record.world:
            commitments.close(commitment, "kept")
        else:
            record.index.add((_promise_node((s, p, o)), message.recipient, commitment))


def keep_promises(record: Record, changes: Iterable[tuple[Triple, bool]]) -> None:
    """Close, as kept, the commitments whose statements these changes make true."""
    commitments = Commitments(record)
    for statement in (statement for statement, begins in changes if begins) if commitments.count else ():
        for entry in list(record.index.match(_promise_node(statement), None, None)):
            record.index.remove(entry)
            commitments.close(entry[2], "kept")


def _promise_node(statement: Triple) -> Term:
    return ENG[f"promised/{digest(*statement[:2], canonical(statement[2]))}"]
