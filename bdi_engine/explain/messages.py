"""Messages, as a trace and `status` tell of them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from bdi_engine.explain.cuts import first_sorted
from bdi_engine.explain.english import capitalised, sentence
from bdi_engine.explain.message_origins import REPLIES
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.steps import Step, cut
from bdi_engine.messages.message import address_of, content_of, key_of, store_name
from bdi_engine.messages.outbox import WAITING, Outbox
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import RDF, Term, literal, text_of
from bdi_engine.record.vocabulary import BDI, ENG

_WOULD = {
    "tell": "says that",
    "withdraw": "withdraws that",
    "ask": "asks whether",
    "request": "requests it to become true that",
    "promise": "promises to make it true that",
}
_NO_CHANNEL = "No channel of the agent file lets this through:"
_RIVAL = (
    "This was not believed, for it would replace a value of another sender on the same channel. "
    "If it is right, `bdi load` it. To allow such changes, give the channel an eng:provided that says when:"
)
_SECOND_WORD = "Its sender had decided on this before, and that message took effect. So this one did not:"
_DELIVERIES = {
    WAITING: "It waits in the outbox.",
    "heard": "It was delivered.",
    "partly heard": "It was delivered, and only part of it was listened to.",
    "unheard": "It was delivered, and not listened to.",
    "discarded": "It was given up, for the recipient was not a member of the society.",
}


class Messages:
    """Describes the messages that the agent sent and received."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance, self._record, self._wording = provenance, provenance.record, provenance.wording
        self._origins = provenance.message_origins

    def sent(self, node: Term) -> Step:
        record = self._record
        envelope, delivery = record.data(node, ENG.message), record.text(node, ENG.delivery) or ""
        to = f"to {self._origins.other_party(node)} on {self._wording.time(record.time(node))}"
        what = f"A reply {to} {REPLIES[envelope['reply']]}" if "reply" in envelope else f"A message was sent {to}"
        text = f"{what}. {_DELIVERIES[delivery]}"
        steps = self._sayings(envelope, "content")
        if rows := envelope.get("grounds"):
            steps = [
                Step("heading", "The answer was what it believed:", self._provenance.sources(rows)),
                *steps[1:],
            ]
        return Step("message", text, steps, node, {"to": record.get(node, ENG.recipient), "delivery": delivery})

    def sent_by(self, action: Term) -> list[Step]:
        nodes = self._record.graph.subjects(ENG.sentBecause, action) if Outbox(self._record).position else ()
        return list(map(self.sent, nodes))

    def dry_run_messages(self) -> list[Term]:
        """Return the messages that a dry run has put in the outbox, in order."""
        record = self._record
        nodes = (node for node in Outbox(record).waiting_nodes() if node in record.journal.sent.changed)
        return sorted(nodes, key=lambda node: int(text_of(record.get(node, ENG.position))))

    def would_send(self, node: Term) -> str:
        content = self._record.data(node, ENG.message)["content"]
        sayings = (self._origins.saying(part, said, _WOULD) for part, said in content_of(content).items() if said)
        return sentence(
            f"Would send {self._origins.other_party(node)} a message that {'; and '.join(sayings) or 'is empty'}"
        )

    def arrival(self, node: Term) -> Step:
        record = self._record
        envelope, hearing = record.data(node, ENG.message), record.text(node, ENG.hearing)
        text = (
            f"A message from {self._origins.other_party(node)} was received on {self._wording.time(record.time(node))}."
        )
        steps = self._sayings(envelope, "content")
        if reply := envelope.get("reply"):
            steps.insert(0, Step("saying", f"It {REPLIES[reply]}."))
        if unheard := self._sayings(envelope, "unheard"):
            why = (
                _SECOND_WORD if envelope.get("second") else _RIVAL if envelope.get("rival") else self._no_channel(node)
            )
            heading = Step("unheard", why, unheard)
            steps = [heading] if hearing == "unheard" else [*steps, heading]
        return Step("message", text, steps, node, {"from": record.get(node, ENG.receivedFrom), "hearing": hearing})

    def elsewhere(self) -> list[Step]:
        """Return a placeholder step for each received message in the trace. `across_stores.py` fills them in."""
        steps, own = [], address_of(self._record)
        for node in self._origins.received:
            sender = self._record.get(node, ENG.receivedFrom)
            facts = {"agent": sender, "store": store_name(sender), "message": f"sent-{key_of(node)}"}
            text = f"Why {self._origins.other_party(node)} sent a message to {self._wording.name(own)}:"
            steps.append(Step("elsewhere", text, [], None, facts))
        return steps

    def sections(self, limit: int) -> Iterator[Step]:
        """Yield the sections of `status` on undelivered and ignored messages."""
        graph, counts = self._record.graph, self._record.header["counts"]

        def having(predicate: Term, kind: str) -> Iterable[Term]:
            words = ("unheard", "partly heard") if counts.get(kind) else ()
            return chain.from_iterable(graph.subjects(predicate, literal(word)) for word in words)

        for kind, heading, nodes, tell in (
            ("outbox", "Messages for `bdi society` to deliver:", Outbox(self._record).waiting_nodes(), self.sent),
            ("unheard", "Messages that the agent did not listen to:", having(ENG.hearing, "received"), self.arrival),
            ("ignored", "Messages that others did not listen to:", having(ENG.delivery, "sent"), self.sent),
        ):
            yield Step(kind, heading, first_sorted(nodes, limit, tell))

    def desire_behind(self, sent: Term) -> Term | None:
        """Return the desire whose action sent a message, or None for a reply, which the engine sends."""
        cause = self._record.get(sent, ENG.sentBecause)
        if self._record.graph.value(cause, RDF.type) != BDI.Action:
            return None
        return self._record.get(self._provenance.intention_of(cause), BDI.fulfills)

    def _no_channel(self, node: Term) -> str:
        sender, definition = self._record.get(node, ENG.receivedFrom), self._provenance.desires.versions.current
        if definition and definition.messaging.open_to(sender):
            return _NO_CHANNEL
        return f"No channel of the agent file has eng:from {shorten(sender, self._wording.prefixes)}:"

    def _sayings(self, envelope: dict[str, Any], name: str) -> list[Step]:
        if envelope.get("erased"):
            return [cut("what it said has been erased")] if name == "content" else []
        parts = [(part, [(s, p, o) for s, p, o in rows]) for part, rows in envelope.get(name, {}).items() if rows]
        return [
            Step("saying", sentence(capitalised(f"it {self._origins.saying(part, said)}")), facts={part: said})
            for part, said in parts
        ]
