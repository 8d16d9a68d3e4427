"""The beliefs that messages brought, in words."""

from typing import Any

from bdi_engine.beliefs.belief import Belief
from bdi_engine.explain.english import counted, listed
from bdi_engine.explain.steps import Step
from bdi_engine.explain.wording import Wording
from bdi_engine.messages.message import MESSAGES
from bdi_engine.rdf.terms import RDF, Term, Triple, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

_MOST_SAID = 10  # statements of one part
_VERBS = {
    "tell": "said that",
    "withdraw": "withdrew that",
    "ask": "asked whether",
    "request": "requested it to become true that",
    "promise": "promised to make it true that",
}
REPLIES = {
    "answered": "answered the question",
    "taken": "took the request",
    "refused": "refused what was asked",
    "too wide": "found the question too wide to answer",
}


class MessageOrigins:
    """Words beliefs that came by message. `received` collects those messages, to be traced to their senders."""

    def __init__(self, record: Record, wording: Wording) -> None:
        self._record, self._wording = record, wording
        self.received: dict[Term, None] = {}

    def origin(self, state: Term, facts: dict[str, Any], *, follow: bool) -> Step | None:
        """Return the "From ..." heading for a world state that a message brought, or None for any other."""
        for row in self._record.journal.received.where(state=state):
            if follow:
                self.received[row.iri] = None
            text = f"From {self._wording.name(row.sender)}, in a message received on {self._wording.time(row.at)}:"
            return Step("source", text, [], state, {**facts, "message": row.iri})
        return None

    def clause(self, statements: list[Triple], belief: Belief | None) -> str | None:
        """Word the engine's own statements about a request, promise, reply or the agent's name; None for others."""
        if len(statements) == 1 and statements[0][1:] == (RDF.type, ENG.Self):
            return f"The agent is {self._wording.name(statements[0][0])}"
        if not (belief and belief.about in MESSAGES and statements):
            return None
        said = {predicate: belief.as_given((s, predicate, value))[2] for s, predicate, value in belief.statements}
        sender = self._wording.name(f"<{belief.state.source}>")
        if said.keys() >= {RDF.type, RDF.subject, RDF.predicate, RDF.object}:
            part = "request" if said[RDF.type] == ENG.Request else "promise"
            return f"{sender} {self.saying(part, [(said[RDF.subject], said[RDF.predicate], said[RDF.object])])}"
        return f"{sender} {REPLIES[text_of(said[ENG.reply])]}" if said.keys() == {ENG.reply} else None

    def saying(self, part: str, statements: list[Triple], verbs: dict[str, str] = _VERBS) -> str:
        more = [counted(len(statements) - _MOST_SAID, "more statement")] * (len(statements) > _MOST_SAID)
        return f"{verbs[part]} {listed([*self._wording.statements(statements[:_MOST_SAID]), *more])}"
