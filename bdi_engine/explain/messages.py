"""Messages, as a trace and `status` tell of them."""

from collections.abc import Iterator
from typing import Any

from bdi_engine.explain.cuts import first_sorted
from bdi_engine.explain.english import capitalised, sentence
from bdi_engine.explain.message_origins import REPLIES
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.steps import Step, cut
from bdi_engine.messages.message import address_of, content_of, key_of, store_name
from bdi_engine.messages.outbox import WAITING, Outbox
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term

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
        self._origins, self._journal = provenance.message_origins, provenance.record.journal

    def sent(self, node: Term) -> Step:
        row = self._journal.sent[node]
        envelope, delivery = row.message.read(), row.delivery
        to = f"to {self._wording.name(row.recipient)} on {self._wording.time(row.at)}"
        what = f"A reply {to} {REPLIES[envelope['reply']]}" if "reply" in envelope else f"A message was sent {to}"
        text = f"{what}. {_DELIVERIES[delivery]}"
        steps = self._sayings(envelope, "content")
        if rows := envelope.get("grounds"):
            steps = [
                Step("heading", "The answer was what it believed:", self._provenance.sources(rows)),
                *steps[1:],
            ]
        return Step("message", text, steps, node, {"to": row.recipient, "delivery": delivery})

    def sent_by(self, action: Term) -> list[Step]:
        return [self.sent(row.iri) for row in self._journal.sent.where(cause=action)]

    def dry_run_messages(self) -> list[Term]:
        """Return the messages that a dry run has put in the outbox, in order."""
        return [node for node in Outbox(self._record).waiting_nodes() if node in self._journal.sent.changed]

    def would_send(self, node: Term) -> str:
        row = self._journal.sent[node]
        content, to = content_of(row.message.read()["content"]), self._wording.name(row.recipient)
        sayings = (self._origins.saying(part, said, _WOULD) for part, said in content.items() if said)
        return sentence(f"Would send {to} a message that {'; and '.join(sayings) or 'is empty'}")

    def arrival(self, node: Term) -> Step:
        row = self._journal.received[node]
        envelope, hearing, sender = row.message.read(), row.hearing, row.sender
        text = f"A message from {self._wording.name(sender)} was received on {self._wording.time(row.at)}."
        steps = self._sayings(envelope, "content")
        if reply := envelope.get("reply"):
            steps.insert(0, Step("saying", f"It {REPLIES[reply]}."))
        if unheard := self._sayings(envelope, "unheard"):
            why = (
                _SECOND_WORD
                if envelope.get("second")
                else _RIVAL
                if envelope.get("rival")
                else self._no_channel(sender)
            )
            heading = Step("unheard", why, unheard)
            steps = [heading] if hearing == "unheard" else [*steps, heading]
        return Step("message", text, steps, node, {"from": sender, "hearing": hearing})

    def elsewhere(self) -> list[Step]:
        """Return a placeholder step for each received message in the trace. `across_stores.py` fills them in."""
        steps, own = [], address_of(self._record)
        for node in self._origins.received:
            sender = self._journal.received[node].sender
            facts = {"agent": sender, "store": store_name(sender), "message": f"sent-{key_of(node)}"}
            text = f"Why {self._wording.name(sender)} sent a message to {self._wording.name(own)}:"
            steps.append(Step("elsewhere", text, [], None, facts))
        return steps

    def sections(self, limit: int) -> Iterator[Step]:
        """Yield the sections of `status` on undelivered and ignored messages."""
        outcomes = ("unheard", "partly heard")
        unheard = (row.iri for outcome in outcomes for row in self._journal.received.where(hearing=outcome))
        ignored = (row.iri for outcome in outcomes for row in self._journal.sent.where(delivery=outcome))
        for kind, heading, nodes, tell in (
            ("outbox", "Messages for `bdi society` to deliver:", Outbox(self._record).waiting_nodes(), self.sent),
            ("unheard", "Messages that the agent did not listen to:", unheard, self.arrival),
            ("ignored", "Messages that others did not listen to:", ignored, self.sent),
        ):
            yield Step(kind, heading, first_sorted(nodes, limit, tell))

    def desire_behind(self, sent: Term) -> Term | None:
        """Return the desire whose action sent a message, or None for a reply, which the engine sends."""
        journal = self._journal
        action = journal.actions.get(journal.sent[sent].cause)
        return journal.intentions[journal.executions[action.execution].intention].desire if action else None

    def _no_channel(self, sender: Term) -> str:
        definition = self._provenance.desires.versions.current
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
