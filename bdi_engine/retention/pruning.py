"""Drops old beliefs that nothing rests on, for `bdi prune`."""

import re
from dataclasses import dataclass
from datetime import datetime

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.belief_base import all_belief_iris
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.horizon import move_horizon
from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import RDF, RDFS, Term, time_of, time_text
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG
from bdi_engine.retention.rewriting import delete_beliefs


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
    """Rewrite the store without the beliefs that had ended by a time, except those that something rests on."""
    record = beliefs.record
    if before > record.now:
        raise InputError(f"{time_text(before)} is in the future. Only the past can be pruned.")
    wholes = map(beliefs.belief_base.belief, all_belief_iris(record))
    ended = {belief.iri for belief in wholes if _had_ended(beliefs, belief, before)}
    gone = ended - _rested_on(beliefs, ended)
    states = {iri for iri in record.graph.subjects(RDF.type, BDI.WorldState) if _is_old(record, iri, before)}
    # With nothing to drop, the history is still whole.
    if gone or states:
        move_horizon(record, before)
        delete_beliefs(record, gone, states)
    return Pruned(before, len(gone), len(ended) - len(gone))


def _had_ended(beliefs: Beliefs, belief: Belief, before: datetime) -> bool:
    """Return whether a belief had ended by a time, and was known to have.

    A report that effects replaced has not ended while its source still says it.
    """
    if len(belief.until) < len(belief.statements) or max(belief.until.values()) > before:
        return False
    return all(beliefs.record.time(process) <= before for process, _ in beliefs.belief_base.endings(belief))


def _rested_on(beliefs: Beliefs, ended: set[Term]) -> set[Term]:
    """Return the beliefs that a decision cites, made or replaced, and the premises of every derived one that stays."""
    record, belief_base = beliefs.record, beliefs.belief_base
    mention = re.compile(rf"<{re.escape(record.namespace)}belief-\d+")
    kept = {iri for iri in ended if belief_base.belief(iri).state.origin == "effect"}
    for iri in ended:
        causes = (record.get(process, BDI.isTriggeredBy) for process, _ in belief_base.endings(belief_base.belief(iri)))
        if any(belief_base.state(cause).origin == "effect" for cause in causes):
            kept.add(iri)
    premises: dict[Term, list[Term]] = {}
    for subject, predicate, value in record.graph.match(None, None, None):
        if predicate != BDI.hasPart and (cited := [f"{start}>" for start in mention.findall(value)]):
            if subject in ended:
                premises.setdefault(subject, []).extend(cited)
            else:
                kept.update(cited)
    kept.update(f"{start}>" for timer in record.journal.timers for start in mention.findall(timer.item))
    states = record.journal.desire_states
    kept.update(f"{start}>" for state in states for start in mention.findall(states.as_json(state)))
    # INTERIM
    for subject, _, value in record.index.match(None, None, None):
        if subject != ENG.store and value[0] == '"':
            kept.update(f"{start}>" for start in mention.findall(value))
    waiting = list(kept)
    while waiting:
        found = set(premises.pop(waiting.pop(), ())) - kept
        kept |= found
        waiting += found
    return kept


def _is_old(record: Record, state: Term, before: datetime) -> bool:
    """Return whether a world state is from before a time. One with a comment, as of a forgetting, never is."""
    start = record.graph.value(state, ENG.validFrom)
    is_note = record.graph.value(state, RDFS.comment)
    return not is_note and record.time(state) < before and (start is None or time_of(start) < before)
