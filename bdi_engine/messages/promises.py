"""A promise is a commitment of its sender, until the sender believes what it promised or withdraws it."""

from collections.abc import Iterable

from bdi_engine.deliberation.commitments import Commitments
from bdi_engine.journal.schema import PromiseRow
from bdi_engine.messages.message import Message
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import Record, digest


def note_promises(record: Record, message: Message, action: Term) -> None:
    """Open a commitment for each promise in a message just sent, and release those that it withdraws."""
    commitments = Commitments(record)
    for statement in message.content.get("withdraw", ()):
        for promise in list(
            record.journal.promises.where(statement=_digest_of(statement), recipient=message.recipient)
        ):
            commitments.close(promise.commitment, "released")
    for s, p, o in message.content.get("promise", ()):
        to, *words = (shorten(term, record.prefixes()) for term in (message.recipient, s, p, o))
        commitment = commitments.make(f"Make it true that {' '.join(words)}", [s], action, to=to)
        if (s, p, canonical(o)) in record.world:
            commitments.close(commitment, "kept")
        else:
            record.journal.promises.put(PromiseRow(commitment, _digest_of((s, p, o)), message.recipient))


def keep_promises(record: Record, changes: Iterable[tuple[Triple, bool]]) -> None:
    """Close, as kept, the commitments whose statements these changes make true."""
    commitments, promises = Commitments(record), record.journal.promises
    for statement in (statement for statement, begins in changes if begins) if commitments.count and promises else ():
        for promise in list(promises.where(statement=_digest_of(statement))):
            commitments.close(promise.commitment, "kept")


def _digest_of(statement: Triple) -> str:
    return digest(*statement[:2], canonical(statement[2]))
