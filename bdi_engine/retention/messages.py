"""Takes what was quoted from an erased source out of the messages that the record keeps."""

from bdi_engine.beliefs.sources import Source
from bdi_engine.errors import InputError
from bdi_engine.messages.outbox import WAITING
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import RDF, json_literal
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG
from bdi_engine.retention.erased_terms import ERASED
from bdi_engine.retention.erasure_scope import ErasureScope
from bdi_engine.retention.redaction import case_of, is_plain_value, terms_in


def redact_messages(record: Record, source: Source, scope: ErasureScope) -> None:
    """Blank the messages that came from the source or quote it. Raises InputError if one is still in the outbox.

    Each keeps its name, which is a digest, so that it still takes effect only once.
    """
    graph, sender = record.graph, f"<{source.name}>"
    for node in [node for kind in (ENG.SentMessage, ENG.ReceivedMessage) for node in graph.subjects(RDF.type, kind)]:
        envelope, cause = record.data(node, ENG.message), graph.value(node, ENG.sentBecause)
        recipient = graph.value(node, ENG.recipient)
        terms = [*terms_in(envelope), *([recipient] if recipient else [])]
        if not (
            graph.value(node, ENG.receivedFrom) == sender
            or (cause and case_of(record, cause) in scope.tainted)
            or any(term in scope.statements or (term in scope.secrets and not is_plain_value(term)) for term in terms)
        ):
            continue
        if record.text(node, ENG.delivery) == WAITING:
            raise InputError(
                f"{printable(source.name)} cannot be erased yet: a message that quotes it waits in the outbox. "
                "Let `bdi society` deliver it first. You can forget the source now and erase it then."
            )
        kept = {name: envelope[name] for name in ("answers", "reply") if name in envelope}
        graph.replace(node, ENG.message, json_literal({**kept, "erased": True}))
        if recipient and recipient in scope.secrets:
            graph.replace(node, ENG.recipient, ERASED)
