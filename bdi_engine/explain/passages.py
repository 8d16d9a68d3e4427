"""Say where a belief that a model read in a text came from, and quote the passage."""

from collections.abc import Iterable

from bdi_engine.beliefs.belief import Belief
from bdi_engine.explain.english import quoted
from bdi_engine.explain.steps import Step
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Triple, canonical
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG


def reading_origin(record: Record, belief: Belief, when: str, facts: dict[str, str]) -> Step | None:
    """Return the "From ..." heading for a belief that was read in a text, or None for any other."""
    state = belief.state
    if (model := record.text(state.iri, ENG.readBy)) is None:
        return None
    person = record.text(state.iri, ENG.acceptedBy) or ""
    text = f"From {state.source}, as read by the model {model} and accepted by {person} on {when}:"
    return Step("source", printable(text), [], state.iri, {**facts, "model": model, "accepted_by": person})


def passage_steps(record: Record, belief: Belief | None, statements: Iterable[Triple]) -> list[Step]:
    if belief is None or not (rows := record.data(belief.iri, ENG.passages)):
        return []
    wanted = {(s, p, canonical(o)) for s, p, o in statements}
    passages = dict.fromkeys(passage for *statement, passage in rows if tuple(statement) in wanted)
    return [Step("passage", f"The text says: {quoted(passage)}", facts={"passage": passage}) for passage in passages]
