"""Takes what was quoted from erased beliefs out of the agent's turns in conversations."""

from collections.abc import Collection

from bdi_engine.journal.schema import Document
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record
from bdi_engine.retention.erased_terms import ERASED_TEXT, ErasedTerms
from bdi_engine.retention.redaction import strings_in, terms_in


def redact_turns(record: Record, beliefs: Collection[Term], secrets: ErasedTerms) -> None:
    """Blank the text of a conversation's turns, from the first that saw or quoted something erased.

    A turn may paraphrase what it was shown, and a later one what was said before. So all their words go.
    """
    turns, tainted = record.journal.turns, set()
    for turn in list(turns.ordered("number")):
        words = {"said": turn.said, "reason": turn.reason, "change_of_mind": turn.change_of_mind}
        tries, shown = turn.checks.read(), terms_in(turn.workspace and turn.workspace.read())
        texts = (*filter(None, words.values()), *strings_in(tries))
        if secrets.are_in(turn.topic):
            turns.update(turn.iri, topic=ERASED_TEXT)
        if any(term in beliefs or term in secrets for term in shown) or any(map(secrets.are_in, texts)):
            tainted.add(turn.conversation)
        if turn.conversation in tainted:
            bare = [[{**one, "fault": one["fault"] and ERASED_TEXT} for one in verdicts] for verdicts in tries]
            blanked = {name: text and ERASED_TEXT for name, text in words.items()}
            turns.update(turn.iri, workspace=None, checks=Document.of(bare), **blanked)
