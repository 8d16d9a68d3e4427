"""Turns the entries that format 1 kept for deliberation, habits and messages, in its index and header, into rows."""

from bdi_engine.format1.old_store import OldStore, name_in
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import (
    CachedAnswerRow,
    CueRow,
    ExplorationRow,
    HabitRow,
    HistoryRow,
    LastDeliveryRow,
    LastReplyRow,
    OccasionRow,
    OpenCommitmentRow,
    PastEpisodeRow,
    PrecedentRow,
    PromiseRow,
    RefinementRow,
    SituationRow,
    UnwrittenLetterRow,
    WatchRow,
)
from bdi_engine.rdf.terms import json_of, text_of
from bdi_engine.record.vocabulary import ENG


def convert(old: OldStore, journal: Journal) -> None:
    """Move these entries from the old store to the journal."""
    _deliberation(old, journal)
    _exploring(old, journal)
    _habits(old, journal)
    _messages(old, journal)


def _deliberation(old: OldStore, journal: Journal) -> None:
    old.take(ENG["commitments/all"])
    for thing, _, commitment in old.take_under("commitments"):
        journal.open_commitments.put(OpenCommitmentRow(thing, int(number_of(commitment)), commitment))
    trending = {things for _, _, listed in old.take(ENG.trends) for things, _ in json_of(listed)}
    for things, _, stored in old.take_under("judged"):
        kept = json_of(stored)
        process, actions = kept["process"], tuple(kept["actions"])
        number = int(number_of(process))
        journal.histories.put(HistoryRow(things, process, number, actions, kept["idle"], things in trending))
        for answer in kept["answers"]:
            journal.cached_answers.put(
                CachedAnswerRow(things, answer["key"], answer["process"], tuple(answer["cites"]))
            )
    for cue, _, stored in old.take_under("cue"):
        number, desire, cues = json_of(stored)
        journal.cues.put(CueRow(cue, desire, number, tuple(cues)))
    for desire, _, thing in old.take(None, ENG.watches):
        journal.watches.put(WatchRow(thing, desire))
    old.header.pop("letters to write", None)
    for letter, _, stored in old.take(None, ENG.toWrite):
        state = json_of(stored)
        journal.unwritten_letters.put(UnwrittenLetterRow(letter, state["folder"], state["style"], state["staged"]))


def _exploring(old: OldStore, journal: Journal) -> None:
    errors, scouts, in_vain = (old.header.pop(name, {}) for name in ("step_errors", "scouts", "scouts_in_vain"))
    for goal in {*errors, *scouts, *in_vain}:
        failures = tuple(digit == "1" for digit in errors.get(goal, ""))
        journal.explorations.put(ExplorationRow(goal, failures, scouts.get(goal), in_vain.get(goal, 0)))
    for goal, _, stored in old.take(None, ENG.episodes):
        for number, past in enumerate(reversed(json_of(stored))):
            steps = [(name, done) for name, done in past["steps"]]
            journal.past_episodes.put(PastEpisodeRow(goal, number, steps, past["reached"]))


def _habits(old: OldStore, journal: Journal) -> None:
    old.take(ENG.habits)
    for _, _, iri in old.take(None, ENG.hasHabit):
        for _, _, stored in old.take(iri, ENG.state):
            habit = json_of(stored)
            journal.habits.put(HabitRow(**habit | {"moves": Json.of(habit["moves"])}))
    for iri, _, heir in old.take(None, ENG.replacedBy):
        journal.refinements.put(RefinementRow(iri, heir))
    for goal, _, nodes in old.take(None, ENG.precedentKinds):
        for number, node in enumerate(json_of(nodes)):
            _, point, kind = text_of(node).split("/")
            for _, _, features in old.take(node, ENG.features):
                journal.situations.put(SituationRow(point, kind, goal, number, json_of(features)))
            for _, _, stored in old.take(node, ENG.precedents):
                for position, precedent in enumerate(json_of(stored)):
                    journal.precedents.put(PrecedentRow(point, kind, position, **precedent))


def _messages(old: OldStore, journal: Journal) -> None:
    old.header["counts"].pop("received", None)
    for statement, recipient, commitment in old.take_under("promised"):
        if not old.record.value(commitment, ENG.closedAs):
            journal.promises.put(PromiseRow(commitment, statement, recipient))
    for node, _, message in old.take(None, ENG.tookEffectBy):
        journal.occasions.put(OccasionRow(name_in(node), message))
    for node, _, message in old.take(None, ENG.lastAnswer):
        journal.last_replies.put(LastReplyRow(name_in(node), message))
    for recipient, _, key in old.take(None, ENG.lastDelivered):
        journal.last_deliveries.put(LastDeliveryRow(recipient, text_of(key)))
