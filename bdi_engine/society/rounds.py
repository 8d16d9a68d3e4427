"""The carrying of messages, in rounds, until none is left.

What a member sends in one round is received in the next, ordered by sender. So what each member sees does not depend
on where or when the others take their turns. Nothing is kept here that a crash could lose: a message stays in its
sender's outbox until the receiver has it on disk.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from bdi_engine.messages.message import Message, Receipt
from bdi_engine.progress import Progress
from bdi_engine.rdf.terms import Term
from bdi_engine.society.model_gateway import ModelGateway
from bdi_engine.society.report import Tally
from bdi_engine.society.society_file import SocietyFile
from bdi_engine.society.turns import Turn, Visit

_FEW_TURNS = 3
_FEW_MESSAGES = 100


class Hosts(Protocol):
    """Whatever runs turns: one `Host`, or `Workers` on Ray."""

    def visit(self, visits: Sequence[Visit]) -> Iterable[Turn]: ...

    def stop(self) -> None: ...


class Rounds:
    """Runs the rounds of one run."""

    def __init__(
        self,
        society_file: SocietyFile,
        hosts: Hosts,
        tally: Tally,
        progress: Progress,
        *,
        discard: bool,
    ) -> None:
        self._society_file, self._hosts, self._tally, self._progress, self._discard = (
            society_file,
            hosts,
            tally,
            progress,
            discard,
        )
        self._collected: dict[Term, int] = defaultdict(int)
        self._answering: Counter[Term] = Counter()  # turns in which a member both received and sent
        self._answers: Counter[Term] = Counter()  # the messages of those
        self._opening = 0  # messages of the first round
        self.stopping = False

    def run(self, gateway: ModelGateway | None) -> None:
        visits = {iri: Visit(spec, is_first=True) for iri, spec in self._society_file.specs.items()}
        while visits and not self.stopping:
            self._tally.rounds += 1
            load = gateway.next_load() if gateway else None
            turns: list[Turn] = []
            for turn in self._hosts.visit([replace(visits[iri], load=load) for iri in sorted(visits)]):
                turns.append(turn)
                self._progress(f"Round {self._tally.rounds:,}, members", len(turns), len(visits))
            turns.sort(key=lambda turn: turn.member)
            for turn in turns:
                self._count(visits[turn.member], turn)
            visits = self._following(visits, turns)
        self._tally.hold(message for visit in visits.values() for message in visit.mail)

    def stop(self) -> None:
        self.stopping = True
        self._hosts.stop()

    def _count(self, visit: Visit, turn: Turn) -> None:
        """Tally a turn, and note a member that has answered as often as one run allows."""
        member, most = turn.member, self._society_file.most_turns
        self._tally.add(visit, turn)
        self._collected[member] = turn.collected
        self._opening += len(turn.sent) * visit.is_first
        if visit.mail and turn.sent:
            self._answering[member] += 1
            self._answers[member] += len(turn.sent)
            # Messages that multiply would fill the disk long before the turns run out.
            multiplies = self._answers[member] > most * max(self._opening, _FEW_MESSAGES)
            if self._answering[member] >= most or (multiplies and self._answering[member] > _FEW_TURNS):
                self._tally.at_turn_limit.add(member)

    def _following(self, visits: dict[Term, Visit], turns: list[Turn]) -> dict[Term, Visit]:
        """Return the next round's visits: messages for their recipients, and receipts for their senders."""
        following: dict[Term, Visit] = {}

        def visit_to(member: Term) -> Visit:
            if member not in following:
                following[member] = Visit(self._society_file.specs[member], collected=self._collected[member])
            return following[member]

        for turn in turns:
            for message, receipt in zip(visits[turn.member].mail, turn.receipts, strict=False):
                if message.sender not in self._tally.failed:
                    visit_to(message.sender).receipts.append(receipt)
            for message in turn.sent:
                if self._can_take(message):
                    visit_to(message.recipient).mail.append(message)
                elif self._discard and message.recipient not in self._society_file.specs:
                    visit_to(turn.member).receipts.append(Receipt(message.key, "discarded"))
                    self._tally.discarded += 1
                else:
                    self._tally.hold([message])
        return following

    def _can_take(self, message: Message) -> bool:
        """Whether the recipient can get a message. Once it cannot, it gets none in this run, so order is kept."""
        recipient = message.recipient
        return recipient in self._society_file.specs and not (
            recipient in self._tally.failed or recipient in self._tally.at_turn_limit
        )
