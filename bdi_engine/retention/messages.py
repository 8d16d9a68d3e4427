"""Takes what was quoted from an erased source out of the messages that the record keeps."""

from bdi_engine.beliefs.sources import Source
from bdi_engine.errors import InputError
from bdi_engine.journal.schema import Document, ReceivedRow, SentRow
from bdi_engine.messages.outbox import WAITING
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record
from bdi_engine.retention.erased_terms import ERASED
from bdi_engine.retention.erasure_scope import ErasureScope
from bdi_engine.retention.redaction import case_of, is_plain_value, terms_in


def redact_messages(record: Record, source: Source, scope: ErasureScope) -> None:
    """Blank the messages that came from the source or quote it. Raises InputError if one is still in the outbox.

    Each keeps its name, which is a digest, so that it still takes effect only once.
    """
    sent, received = record.journal.sent, record.journal.received

    def quotes_it(row: SentRow | ReceivedRow, *more: Term) -> bool:
        terms = (*terms_in(row.message.read()), *more)
        return any(term in scope.statements or (term in scope.secrets and not is_plain_value(term)) for term in terms)

    for row in list(sent):
        if case_of(record, row.cause) in scope.tainted or quotes_it(row, row.recipient):
            if row.delivery == WAITING:
                raise InputError(
                    f"{printable(source.name)} cannot be erased yet: a message that quotes it waits in the outbox. "
                    "Let `bdi society` deliver it first. You can forget the source now and erase it then."
                )
            recipient = ERASED if row.recipient in scope.secrets else row.recipient
            sent.update(row.iri, message=_blanked(row.message), recipient=recipient)
    for arrival in list(received):
        if arrival.sender == f"<{source.name}>" or quotes_it(arrival):
            received.update(arrival.iri, message=_blanked(arrival.message))


def _blanked(message: Document) -> Document:
    envelope = message.read()
    return Document.of({name: envelope[name] for name in ("answers", "reply") if name in envelope} | {"erased": True})
