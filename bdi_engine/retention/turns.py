"""Takes what was quoted from erased beliefs out of the agent's turns in conversations."""

from collections.abc import Collection

from bdi_engine.rdf.terms import RDF, Term, json_literal, literal
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG
from bdi_engine.retention.erased_terms import ERASED_TEXT, ErasedTerms
from bdi_engine.retention.redaction import strings_in, terms_in

_WORDS = (ENG.said, ENG.reason, ENG.changeOfMind)


def redact_turns(record: Record, beliefs: Collection[Term], secrets: ErasedTerms) -> None:
    """Blank the text of a conversation's turns, from the first that saw or quoted something erased.

    A turn may paraphrase what it was shown, and a later one what was said before. So all their words go.
    """
    graph, tainted = record.graph, set()
    turns = sorted(graph.subjects(RDF.type, ENG.Turn), key=lambda turn: int(record.text(turn, ENG.turnNumber) or 0))
    for turn in turns:
        conversation, tries = record.get(turn, ENG.inConversation), record.data(turn, ENG.turnChecks)
        shown = terms_in(record.data(turn, ENG.workspace))
        words = [*(record.text(turn, name) or "" for name in _WORDS), *strings_in(tries)]
        if secrets.are_in(record.text(turn, ENG.topic) or ""):
            graph.replace(turn, ENG.topic, literal(ERASED_TEXT))
        if any(term in beliefs or term in secrets for term in shown) or any(map(secrets.are_in, words)):
            tainted.add(conversation)
        if conversation in tainted:
            for name in _WORDS:
                graph.replace(turn, name, *[literal(ERASED_TEXT) for _ in graph.objects(turn, name)])
            graph.replace(turn, ENG.workspace)
            bare = [[{**one, "fault": one["fault"] and ERASED_TEXT} for one in verdicts] for verdicts in tries]
            graph.replace(turn, ENG.turnChecks, json_literal(bare))
