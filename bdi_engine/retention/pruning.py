"""Drops old beliefs that nothing rests on, for `bdi prune`."""

import re
from dataclasses import dataclass
from datetime import datetime

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.horizon import move_horizon
from bdi_engine.beliefs.members import rows_of
from bdi_engine.errors import InputError
from bdi_engine.journal.columns import to_json
from bdi_engine.journal.schema import WorldStateRow
from bdi_engine.rdf.terms import Term, time_text
from bdi_engine.retention.rewriting import delete_nodes, field_values, with_dependents


@dataclass(frozen=True)
class Pruned:
    """The result of pruning."""

    before: datetime
    dropped: int  # beliefs
    kept: int  # of those that had ended

    def __str__(self) -> str:
        kept = f" Kept, because a decision or a derived belief rests on them: {self.kept:,}." if self.kept else ""
        return f"Pruned the history before {time_text(self.before)}. Beliefs dropped: {self.dropped:,}.{kept}"


def prune_history(beliefs: Beliefs, before: datetime) -> Pruned:
    """Delete the beliefs that had ended by a time, except those that something rests on."""
    record, journal = beliefs.record, beliefs.record.journal
    if before > record.now:
        raise InputError(f"{time_text(before)} is in the future. Only the past can be pruned.")
    parts = {row.part for row in journal.parts}
    wholes = (beliefs.belief_base.belief(iri) for iri in list(journal.beliefs.all_keys()) if iri not in parts)
    ended = {belief.iri for belief in wholes if _had_ended(beliefs, belief, before)}
    kept = _rested_on(beliefs, ended) if ended else ended
    dropped = ended - kept
    states = {row.iri for row in journal.world_states if _is_old(row, before)}
    gone = with_dependents(record, dropped, states)
    # With nothing to drop, the history is still whole.
    if dropped or not gone.isdisjoint(states):
        move_horizon(record, before)
        record.events.prune(before)
        journal.inputs.delete_where()  # only a backtest reads them, and that needs the whole history
        for row in set(journal.members).difference(rows_of(journal, kept)) if dropped else ():
            journal.members.delete(journal.members.key_of(row))
        delete_nodes(record, gone)
    return Pruned(before, len(dropped), len(ended) - len(dropped))


def _had_ended(beliefs: Beliefs, belief: Belief, before: datetime) -> bool:
    """Return whether a belief had ended by a time, and was known to have.

    A report that effects replaced has not ended while its source still says it.
    """
    if len(belief.until) < len(belief.statements) or max(belief.until.values()) > before:
        return False
    processes = beliefs.record.journal.processes
    return all(processes[process].at <= before for process, _ in beliefs.belief_base.endings(belief))


def _rested_on(beliefs: Beliefs, ended: set[Term]) -> set[Term]:
    """Return the beliefs that a decision cites, made or replaced, and the premises of every derived one that stays.

    The references to large groups by which some of them are cited are among them too.
    """
    record, journal, belief_base = beliefs.record, beliefs.record.journal, beliefs.belief_base
    mention = re.compile(rf"<{re.escape(record.namespace)}(?:belief-\d+|members-[\w-]+)")
    kept = {iri for iri in ended if belief_base.belief(iri).state.origin == "effect"}
    for iri in ended:
        causes = (journal.processes[process].trigger for process, _ in belief_base.endings(belief_base.belief(iri)))
        if any(cause and journal.world_states[cause].origin == "effect" for cause in causes):
            kept.add(iri)
    premises: dict[Term, list[Term]] = {}
    own_parts = {(row.belief, row.part) for row in journal.parts}
    for node, value in field_values(journal):
        if (cited := [f"{start}>" for start in mention.findall(value)]) and (node, value) not in own_parts:
            if node in ended:
                premises.setdefault(node, []).extend(cited)
            else:
                kept.update(cited)
    for table in journal.bookkeeping():  # a document there, such as an intention's frame, may need a belief later
        names = [column.name for column in table.columns if column.is_json]
        documents = (getattr(row, name) for row in (table if names else ()) for name in names)
        texts = (document if isinstance(document, str) else to_json(document) for document in documents)
        kept.update(f"{start}>" for text in texts for start in mention.findall(text))
    waiting = list(kept)
    while waiting:
        found = {cited for node in waiting for cited in premises.pop(node, ())}
        found.update(row.belief for row in rows_of(journal, waiting) if row.belief)
        waiting = list(found - kept)
        kept |= found
    return kept


def _is_old(state: WorldStateRow, before: datetime) -> bool:
    """Return whether a world state is from before a time. One with a note, as of a forgetting, never is."""
    return not state.note and max(state.at, state.valid_from or state.at) < before
