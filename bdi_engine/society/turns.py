"""What goes to a member for one turn, and what comes back. Both can be sent to another process."""

from dataclasses import dataclass, field

from bdi_engine.explain.run_report import RunReport
from bdi_engine.messages.message import Message, Receipt
from bdi_engine.rdf.terms import Term
from bdi_engine.society.society_file import MemberSpec


@dataclass
class Visit:
    """The input of one member's turn. Repeating it does no harm, so it can be sent again if a worker dies."""

    spec: MemberSpec
    is_first: bool = False  # of this run: its files are loaded
    mail: list[Message] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)  # for what it sent
    collected: int = 0  # the position in its outbox up to which messages are already on their way
    load: float | None = None  # on the model, from the whole society


@dataclass
class Turn:
    """The result of one member's turn."""

    member: Term
    receipts: list[Receipt] = field(default_factory=list)  # for its mail, in the same order; none if it was not stored
    sent: list[Message] = field(default_factory=list)
    collected: int = 0
    report: RunReport | None = None
    failure: str | None = None
