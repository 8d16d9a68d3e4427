"""An agent as a member of a society."""

from dataclasses import replace

from bdi_engine.agent import Agent
from bdi_engine.beliefs.loading import LoadOptions
from bdi_engine.errors import InputError
from bdi_engine.journal.journal import Revision
from bdi_engine.messages.inbox import Inbox
from bdi_engine.messages.outbox import Outbox
from bdi_engine.rdf.files import Content, Document
from bdi_engine.record.record import digest
from bdi_engine.society.society_file import MemberSpec
from bdi_engine.society.turns import Turn, Visit

_SOURCE = "the society file"


class Member(Agent):
    """An agent that can take turns in a society."""

    _if_served = "hold"
    _synced: Revision | None = None

    def take_turn(self, visit: Visit) -> Turn:
        """Commit the mail, run, and collect what was sent. Pass nothing on until `sync` has returned."""
        mind, acts = self._mind, visit.is_first or bool(visit.mail)
        with mind.writing():
            if visit.is_first:
                self._join(visit.spec)
            Outbox(mind.record).acknowledge(visit.receipts)
            turn = Turn(visit.spec.iri, list(map(Inbox(mind.desires, mind.triggers).receive, visit.mail)))
        if acts:
            turn.report = replace(self.run(), lines=[])
        with mind.reading():
            outbox = Outbox(mind.record)
            turn.sent, turn.collected = outbox.waiting(visit.collected), outbox.position
        return turn

    def interrupt(self) -> None:
        """End its turn without waiting for a call. Safe from another thread."""
        self._interpreter.stop(at_once=True)

    def sync(self) -> None:
        """Make what is committed survive a power cut, and give back the memory that an idle member does not need."""
        journal = self._mind.journal
        if journal.revision != self._synced:
            journal.commit(durable=True)  # an empty commit, which syncs the log with all the earlier ones
            self._synced = journal.revision
        journal.database.free_memory()

    def _join(self, spec: MemberSpec) -> None:
        mind = self._mind
        if (owner := mind.record.header.setdefault("address", spec.iri)) != spec.iri:
            raise InputError(f"The store {mind.folder} belongs to the member {owner}, not to {spec.iri}.")
        facts = Content(_SOURCE, digest(repr(sorted(spec.facts))), lambda: Document(list(spec.facts)))
        if mind.beliefs.sources.named(_SOURCE).digest != digest(facts.digest):
            self._load_sources({_SOURCE: [facts]}, LoadOptions())
        if spec.files:
            self._load_sources(self._read_inputs(spec.files), LoadOptions())
