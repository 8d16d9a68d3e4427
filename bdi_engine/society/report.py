"""What a society's run did."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bdi_engine.errors import did_you_mean
from bdi_engine.explain.english import counted, listed, sentence
from bdi_engine.messages.message import Message
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status
from bdi_engine.society.society_file import SocietyFile
from bdi_engine.society.turns import Turn, Visit

_LISTED = 20
_NEED_A_PERSON = (Status.UNDECIDED, Status.UNAPPROVED, Status.IN_DOUBT)


@dataclass
class MemberReport:
    """What one member did in a run."""

    store: Path
    ended: Counter[Status] = field(default_factory=Counter)  # desires, in this run
    open: dict[Status, int] = field(default_factory=dict)  # desires, in its store
    calls: int = 0
    sent: int = 0  # messages that reached their recipients in this run
    received: int = 0

    def __str__(self) -> str:
        desires = listed(f"{count:,} {status}" for status, count in (*sorted(self.ended.items()), *self.open.items()))
        messages = f"{counted(self.sent, 'message')} sent, {self.received:,} received"
        parts = (desires, counted(self.calls, "call") * bool(self.calls), messages * bool(self.sent or self.received))
        return "; ".join(filter(None, parts))


@dataclass
class SocietyReport:
    """What a society's run did. `str` gives the text that `bdi society` prints."""

    members: dict[str, MemberReport]  # by name
    rounds: int
    undelivered: int  # messages that wait in their senders' outboxes
    notes: list[str]
    problems: list[str]
    stopped: bool = False  # asked to, before it came to rest
    sat_out: list[str] = field(default_factory=list)  # the members that could not take a turn

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def delivered(self) -> int:
        return sum(member.received for member in self.members.values())

    @property
    def summary(self) -> str:
        ended = sum((member.ended for member in self.members.values()), Counter[Status]())
        desires = listed(f"{count:,} {status}" for status, count in sorted(ended.items()))
        text = f"{counted(len(self.members), 'member')}, {counted(self.delivered, 'message')} delivered"
        text += f", {self.undelivered:,} not." if self.undelivered else "."
        text += f" Desires: {desires}." if desires else ""
        return f"The run was stopped early, and the next goes on from here. {text}" if self.stopped else text

    def __str__(self) -> str:
        lines = [f"{name}: {text}." for name, member in self.members.items() if (text := str(member))]
        notes = (f"Note: {note}" for note in _first(self.notes, "note"))
        problems = (f"Problem: {problem}" for problem in _first(self.problems, "problem"))
        blocks = [_first(lines, "member"), [*notes, *problems], [self.summary]]
        return "\n\n".join("\n".join(map(printable, block)) for block in blocks if block)


class Tally:
    """Gathers the report, turn by turn."""

    def __init__(self, society_file: SocietyFile, stores: Path) -> None:
        self._society_file = society_file
        self._members = {iri: MemberReport(stores / spec.name) for iri, spec in society_file.specs.items()}
        self._notes: dict[str, None] = {}
        self._problems: dict[str, None] = {}
        self._unheard: Counter[tuple[Term, Term]] = Counter()
        self._held: dict[Term, Counter[Term]] = defaultdict(Counter)  # by recipient, then sender
        self._repeats = 0
        self.rounds = self.discarded = 0
        self.failed: dict[Term, str] = {}
        self.at_turn_limit: set[Term] = set()  # they have answered as often as one run allows

    def add(self, visit: Visit, turn: Turn) -> None:
        member, name = self._members[turn.member], visit.spec.name
        if turn.failure:
            self.failed[turn.member] = turn.failure
        self.hold(visit.mail[len(turn.receipts) :])
        for message, receipt in zip(visit.mail, turn.receipts, strict=False):
            member.received += 1
            self._members[message.sender].sent += 1
            self._repeats += receipt.repeat
            if receipt.differs:
                twice = (
                    f"{self._name(message.sender)} decided again on something that it had told {name}, and said "
                    f"otherwise. Was its store restored or replaced? {name} keeps to the first word: "
                    f"{self._status(turn.member)}"
                )
                self._problems[twice] = None
            elif receipt.outcome != "heard":
                self._unheard[turn.member, message.sender] += 1
            if receipt.after_gap:
                gap = (
                    f"{name} no longer has messages that it once acknowledged from {self._name(message.sender)}. Was "
                    "its store restored or replaced? They are not sent again, since it may have acted on them."
                )
                self._problems[gap] = None
        if report := turn.report:
            member.ended.update(desire.status for desire in report.desires if desire.status.ended)
            member.open = {status: count for status, count in report.totals.items() if count and not status.ended}
            member.calls += len(report.calls)
            self._notes.update((f"{name}: {note}", None) for note in report.notes)
            self._problems.update((f"{name}: {problem}", None) for problem in report.problems)

    def hold(self, messages: Iterable[Message]) -> None:
        """Count messages that could not be delivered, and stay in their senders' outboxes."""
        for message in messages:
            self._held[message.recipient][message.sender] += 1

    def report(self, *, stopped: bool) -> SocietyReport:
        members = {self._name(iri): member for iri, member in self._members.items()}
        undelivered = sum(senders.total() for senders in self._held.values())
        problems = [*self._problems_with_delivery(), *self._problems]
        notes, sat_out = [*self._remarks(), *self._notes], sorted(map(self._name, self.failed))
        return SocietyReport(members, self.rounds, undelivered, notes, problems, stopped, sat_out)

    def _problems_with_delivery(self) -> Iterator[str]:
        for iri, failure in sorted(self.failed.items()):
            cause = sentence(" ".join(line.strip() for line in failure.splitlines()))
            store = f"Commands reach its store with --store {shlex.quote(str(self._members[iri].store))}"
            yield f"{self._name(iri)} could not take its turn. {cause}{self._waiting_for(iri)} {store}"
        for number, iri in enumerate(sorted(self._held.keys() - self._members.keys())):
            advice = "Add it to the society file, or give them up with --discard-unknown."
            members = (shorten(member, self._society_file.prefixes) for member in self._members)
            hint = did_you_mean(self._name(iri), members) if number < _LISTED else ""
            yield f"{self._name(iri)} is not a member{hint}.{self._waiting_for(iri)} {advice}"
        if restless := self.at_turn_limit & self._held.keys():
            names = self._names({*restless, *(sender for iri in restless for sender in self._held[iri])})
            yield (
                f"These members keep answering each other, and were stopped: {names}. Their messages wait. "
                "If so long an exchange is meant, run again, or raise eng:maxTurns in the society file."
            )

    def _remarks(self) -> Iterator[str]:
        for iri, member in self._members.items():
            if any(status in member.open for status in _NEED_A_PERSON):
                yield f"{self._name(iri)} needs you: {self._status(iri)}"
        for (iri, sender), count in sorted(self._unheard.items()):
            what = f"some or all of {counted(count, 'message')} from {self._name(sender)}"
            yield f"{self._name(iri)} did not listen to {what}: {self._status(iri)}"
        if self._repeats:
            yield f"{counted(self._repeats, 'message')} had arrived before, and had no second effect."
        if self.discarded:
            yield f"Gave up {counted(self.discarded, 'message')} to agents that are not members."

    def _waiting_for(self, iri: Term) -> str:
        senders = self._held.get(iri)
        return f" Waiting for it: {counted(senders.total(), 'message')} from {self._names(senders)}." if senders else ""

    def _status(self, iri: Term) -> str:
        return f"bdi status --store {shlex.quote(str(self._members[iri].store))}"

    def _name(self, iri: Term) -> str:
        return (
            self._society_file.specs[iri].name
            if iri in self._society_file.specs
            else shorten(iri, self._society_file.prefixes)
        )

    def _names(self, iris: Iterable[Term]) -> str:
        names = sorted(map(self._name, iris))
        return listed(names[:_LISTED] + [f"{len(names) - _LISTED:,} more"] * (len(names) > _LISTED))


def _first(lines: list[str], noun: str) -> list[str]:
    return lines[:_LISTED] + [f"(and {counted(len(lines) - _LISTED, f'more {noun}')})"] * (len(lines) > _LISTED)
