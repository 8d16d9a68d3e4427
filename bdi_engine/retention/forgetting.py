"""Ends what a source supports and keeps its history, for `bdi forget`."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.inputs import File, source_name
from bdi_engine.beliefs.source_files import SourceFiles
from bdi_engine.beliefs.sources import Source
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.names import printable
from bdi_engine.record.input_log import note_input

_WHAT_STAYS = (
    "What stays: its name and load dates; which goals, plans and calls it led to; the numbers, dates and truth values "
    "that the agent's effects computed from it; and whatever another source or the agent file also says."
)


@dataclass
class Forgotten:
    """The result of forgetting or erasing a source."""

    source: str
    ended: int  # statements
    erased: int | None = None  # beliefs, those derived from them included
    effects_erased: int = 0  # statements
    lapsed: list[str] = field(default_factory=list)  # decisions, approvals and retries that were waiting on it

    def __str__(self) -> str:
        name = printable(self.source)
        if self.erased is None:
            return f"Forgot {name}. Statements ended: {self.ended:,}. Its history stays."
        effects = f" Statements of the agent's effects that quoted it: {self.effects_erased:,}."
        head = f"Erased {name}. Beliefs removed: {self.erased:,}.{effects if self.effects_erased else ''}"
        lapsed = (f"The {word} has lapsed, and will not be acted on." for word in self.lapsed)
        return "\n".join([head, *lapsed, _WHAT_STAYS])


def known_source(beliefs: Beliefs, name: str, home: Path) -> Source:
    """Return the source with this name, or with its file at this path. Raises InputError if there is none."""
    sources = {source.name: source for source in beliefs.sources.all()}
    found = sources.get(name) or (
        name.isprintable() and _of_file(beliefs, sources, File(home, Path(name), names_source=True))
    )
    if not found:
        raise InputError(
            f"The store has no source called {printable(name)}{did_you_mean(name, sources)}. `bdi sources` lists them."
        )
    return found


def _of_file(beliefs: Beliefs, sources: dict[str, Source], file: File) -> Source | None:
    return sources.get(source_name(file.path, file.home)) or SourceFiles(beliefs.record, beliefs.belief_base).source_of(
        file
    )


def forget_source(beliefs: Beliefs, triggers: TriggerMatcher, source: Source, *, erasing: bool = False) -> Forgotten:
    """End all that a source reports.

    Unless `erasing`, reports that the agent's work has replaced stay. They support nothing, and to repeat them is then
    still no news.
    """
    record, belief_base = beliefs.record, beliefs.belief_base
    note = f"{source.name} was {'erased' if erasing else 'forgotten'}."
    state = belief_base.new_state(
        "load", source.name, record.count("change"), valid_from=record.now, mode="snapshot", note=note
    )
    note_input(record, "forget")
    ended = set()
    for belief in belief_base.live_from(source.key):
        time = max(record.now, belief.start)
        reported = [statement for statement in belief.statements if belief.reports(statement, time)]
        if statements := [statement for statement in reported if erasing or statement not in belief.overridden]:
            belief_base.end(belief, statements, time, state)
            beliefs.current.refresh(statements)
            ended.update(statements)
        beliefs.stale_reports.note_forgetting(belief)
    record.journal.cadences.delete(source.name)
    source = replace(source, was_erased=erasing or source.erased)
    beliefs.sources.save(
        replace(source, valid_from="", digest="", expires=False, forgotten=True, forgotten_at=state.sequence)
    )
    triggers.note_between_runs(Delta(beliefs.settle()))
    return Forgotten(source.name, len(ended))
