"""Turns the entries that format 1 kept for deliberation, habits and messages, in its index and header, into rows."""

from bdi_engine.beliefs.belief_base import number_of
from bdi_engine.format1.index import old_header, take
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import Journal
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
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import Term, Triple, json_of, text_of
from bdi_engine.record.importing import ImportedRdf
from bdi_engine.record.vocabulary import ENG


def convert(index: Graph, rdf: ImportedRdf, journal: Journal) -> None:
    """Move these entries out of the index, and into the journal."""
    _deliberation(index, journal)
    _exploring(index, journal)
    _habits(index, journal)
    _messages(index, rdf, journal)


def _deliberation(index: Graph, journal: Journal) -> None:
    take(index, ENG["commitments/all"])
    for node, _, commitment in _take_under(index, "commitments"):
        journal.open_commitments.put(OpenCommitmentRow(_digest_in(node), int(number_of(commitment)), commitment))
    trending = {things for _, _, listed in take(index, ENG.trends) for things, _ in json_of(listed)}
    for node, _, stored in _take_under(index, "judged"):
        things, kept = _digest_in(node), json_of(stored)
        process, actions = kept["process"], tuple(kept["actions"])
        number = int(number_of(process))
        journal.histories.put(HistoryRow(things, process, number, actions, kept["idle"], things in trending))
        for answer in kept["answers"]:
            journal.cached_answers.put(
                CachedAnswerRow(things, answer["key"], answer["process"], tuple(answer["cites"]))
            )
    for node, _, stored in _take_under(index, "cue"):
        number, desire, cues = json_of(stored)
        journal.cues.put(CueRow(_digest_in(node), desire, number, tuple(cues)))
    for desire, _, thing in take(index, None, ENG.watches):
        journal.watches.put(WatchRow(thing, desire))
    old_header(journal).pop("letters to write", None)
    for letter, _, stored in take(index, None, ENG.toWrite):
        state = json_of(stored)
        journal.unwritten_letters.put(UnwrittenLetterRow(letter, state["folder"], state["style"], state["staged"]))


def _exploring(index: Graph, journal: Journal) -> None:
    errors, scouts, in_vain = (
        old_header(journal).pop(name, {}) for name in ("step_errors", "scouts", "scouts_in_vain")
    )
    for goal in {*errors, *scouts, *in_vain}:
        failures = tuple(digit == "1" for digit in errors.get(goal, ""))
        journal.explorations.put(ExplorationRow(goal, failures, scouts.get(goal), in_vain.get(goal, 0)))
    for goal, _, stored in take(index, None, ENG.episodes):
        for number, past in enumerate(reversed(json_of(stored))):
            steps = [(name, done) for name, done in past["steps"]]
            journal.past_episodes.put(PastEpisodeRow(goal, number, steps, past["reached"]))


def _habits(index: Graph, journal: Journal) -> None:
    take(index, ENG.habits)
    for _, _, iri in take(index, None, ENG.hasHabit):
        for _, _, stored in take(index, iri, ENG.state):
            habit = json_of(stored)
            journal.habits.put(HabitRow(**habit | {"moves": Json.of(habit["moves"])}))
    for iri, _, heir in take(index, None, ENG.replacedBy):
        journal.refinements.put(RefinementRow(iri, heir))
    for goal, _, nodes in take(index, None, ENG.precedentKinds):
        for number, node in enumerate(json_of(nodes)):
            _, point, kind = text_of(node).split("/")
            for _, _, features in take(index, node, ENG.features):
                journal.situations.put(SituationRow(point, kind, goal, number, json_of(features)))
            for _, _, stored in take(index, node, ENG.precedents):
                for position, precedent in enumerate(json_of(stored)):
                    journal.precedents.put(PrecedentRow(point, kind, position, **precedent))


def _messages(index: Graph, rdf: ImportedRdf, journal: Journal) -> None:
    old_header(journal)["counts"].pop("received", None)
    for node, recipient, commitment in _take_under(index, "promised"):
        if not rdf.record.value(commitment, ENG.closedAs):
            journal.promises.put(PromiseRow(commitment, _digest_in(node), recipient))
    for node, _, message in take(index, None, ENG.tookEffectBy):
        journal.occasions.put(OccasionRow(_digest_in(node), message))
    for node, _, message in take(index, None, ENG.lastAnswer):
        journal.last_replies.put(LastReplyRow(_digest_in(node), message))
    for recipient, _, key in take(index, None, ENG.lastDelivered):
        journal.last_deliveries.put(LastDeliveryRow(recipient, text_of(key)))


def _take_under(index: Graph, kind: str) -> list[Triple]:
    """Remove and return the entries of all the subjects that are named `eng:kind/...`."""
    prefix = f"<{ENG.base_iri}{kind}/"
    return [entry for subject in list(index.new) if subject.startswith(prefix) for entry in take(index, subject)]


def _digest_in(node: Term) -> str:
    return text_of(node).rpartition("/")[2]
