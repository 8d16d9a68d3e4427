"""An agent as a member of a society."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bdi_engine.agent import Agent, Prepared
from bdi_engine.beliefs.inputs import read_inputs
from bdi_engine.beliefs.loading import LoadOptions
from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import InputError
from bdi_engine.messages.inbox import Inbox
from bdi_engine.messages.outbox import Outbox
from bdi_engine.mind import Mind
from bdi_engine.rdf.files import Content, Document
from bdi_engine.record.clock import Clock
from bdi_engine.record.folder import start_as_copy
from bdi_engine.record.record import digest
from bdi_engine.sharing.minds import open_mind
from bdi_engine.society.society_file import MemberSpec
from bdi_engine.society.template_store import TemplateStore
from bdi_engine.society.turns import Turn, Visit

_SOURCE = "the society file"
_SHORT_LOG = 100_000  # bytes, which the next opening reads in less time than a flush would take


class Member(Agent):
    """An agent that can take turns in a society. A new store starts as a copy of `template`, if one is given."""

    def __init__(self, agent_file: Prepared, template: TemplateStore | None, store: Path, **options: Any) -> None:
        self._template = template
        super().__init__(agent_file, store=store, **options)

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

    def sync(self) -> None:
        """Make what is committed survive a power cut."""
        mind = self._mind
        mind.store.sync()
        with suppress(OSError):
            if not mind.is_new and mind.store.log_size < _SHORT_LOG:
                mind.store.was_written = False  # which leaves nothing for closing to do

    def _open_mind(self, folder: Path | None, clock: Clock, file: AgentFile | None, file_name: str) -> Mind:
        """Open the store, through its server if it has one, as it may for the explorer."""
        assert folder is not None
        copied = self._template if self._template and start_as_copy(folder, self._template.store) else None
        mind = open_mind(folder, clock, file, file_name, hold=True)
        if copied and not mind.record.clock:
            mind.is_new = True
            mind.record.header.update(copied.header)
        return mind

    def _join(self, spec: MemberSpec) -> None:
        mind = self._mind
        if (owner := mind.record.header.setdefault("address", spec.iri)) != spec.iri:
            raise InputError(f"The store {mind.folder} belongs to the member {owner}, not to {spec.iri}.")
        facts = Content(_SOURCE, digest(repr(sorted(spec.facts))), lambda: Document(list(spec.facts)))
        if mind.beliefs.sources.named(_SOURCE).digest != digest(facts.digest):
            self._load_sources({_SOURCE: [facts]}, LoadOptions())
        if spec.files:
            self._load_sources(read_inputs(spec.files, self._home), LoadOptions())
