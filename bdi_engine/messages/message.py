"""A message, as it travels and as the record keeps it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from bdi_engine.rdf.terms import Namespace, Term, Triple, is_blank, local_name
from bdi_engine.record.record import Record

MOST_STATEMENTS = 10_000  # in one message
MESSAGES = Namespace("urn:bdi-message:")  # as the worlds of sender and receiver know them

Content = dict[str, list[Triple]]  # by "tell", "withdraw", "ask", "request" or "promise"


@dataclass(frozen=True)
class Message:
    """A message between agents. Its `key` is a digest of its occasion and its content, so a repeat has the same one."""

    key: str
    sender: Term
    recipient: Term
    content: Content = field(default_factory=dict)
    answers: str | None = None  # the key of the question or request that it replies to
    reply: str | None = None  # "answered", "taken", "refused" or "too wide"
    follows: str | None = None  # the key of the last message of this sender that the recipient acknowledged
    occasion: str | None = None  # of a message that stands. The recipient lets one of each take effect.

    @property
    def iri(self) -> Term:
        return MESSAGES[self.key]


class Receipt(NamedTuple):
    """What the recipient made of a message."""

    key: str
    outcome: str  # "heard", "partly heard", "unheard" or "discarded"
    repeat: bool = False  # it had arrived before
    after_gap: bool = False  # the receiver no longer knows the message before it
    differs: bool = False  # another message of the same occasion had taken effect


def store_name(member: Term) -> str:
    """The folder of a member's store. Those of one society lie side by side."""
    return quote(local_name(member), safe="").replace(".", "%2E")


def key_of(node: Term) -> str:
    """Return the key of a sent or received message, from its node in the record."""
    return node[node.rindex("-") + 1 : -1]


def content_of(stored: dict[str, Any]) -> Content:
    return {part: [(s, p, o) for s, p, o in rows] for part, rows in stored.items()}


def address_of(record: Record) -> Term:
    """The name under which an agent is a member of its society. Many members may share one agent file."""
    return str(record.header.get("address") or record.agent)


def with_names(statement: Triple, sender: Term) -> Triple:
    """Replace a statement's blank nodes with IRIs, the same each time, since they mean nothing to another agent."""
    s, p, o = (f"<{uuid5(NAMESPACE_URL, sender + term).urn}>" if is_blank(term) else term for term in statement)
    return s, p, o
