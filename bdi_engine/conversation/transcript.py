"""The transcript of the conversations on all topics, and its formats: text, JSON and Turtle."""

import io
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from bdi_engine.conversation.turns import Consistency, Conversation, Turn
from bdi_engine.deliberation.cost import Cost
from bdi_engine.errors import InputError
from bdi_engine.explain.english import counted
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import RDF, RDFS, XSD, Term, Triple, integer, iri, json_literal, literal, local_name
from bdi_engine.rdf.writing import write_rdf
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES, ENG

_WIDTH = 100


@dataclass(frozen=True)
class Transcript:
    """The conversations on all the topics, and what they cost."""

    formats: ClassVar[tuple[str, ...]] = ("text", "json", "turtle")

    mode: str
    model: str
    speakers: dict[str, str]  # each one's IRI, by name
    conversations: tuple[Conversation, ...]  # in the order of their topics
    cost: Cost

    @property
    def ok(self) -> bool:
        """Whether every conversation came to its end, whatever its checks found."""
        return not any(conversation.broke_off for conversation in self.conversations)

    def consistency(self, speaker: str | None = None, *, first_try: bool = False) -> Consistency:
        """Count the checks passed over all topics: by one speaker, given by name, or by all."""
        if speaker is not None and speaker not in self.speakers:
            raise InputError(printable(f"{speaker} did not speak. The speakers are: {', '.join(self.speakers)}."))
        each = [conversation.consistency(speaker, first_try=first_try) for conversation in self.conversations]
        return Consistency(sum(one.passed for one in each), sum(one.checks for one in each))

    def render(self, format: str = "text") -> str:
        """Return the transcript in one of `formats`."""
        if format not in self.formats:
            raise InputError(
                f"{printable(format)} is not a format of a transcript. Choose from: {', '.join(self.formats)}."
            )
        return {"text": _as_text, "json": _as_json, "turtle": _as_turtle}[format](self)

    def __str__(self) -> str:
        return self.render()


def _as_text(transcript: Transcript) -> str:
    lines: list[str] = []
    for conversation in transcript.conversations:
        lines += [f"{transcript.mode.capitalize()}: {conversation.topic}", ""]
        for turn in conversation.turns:
            lines += [*_turn_lines(turn), ""]
        if conversation.broke_off:
            lines += [f"It broke off: {conversation.broke_off}", ""]
        if len(transcript.conversations) > 1:
            each = "; ".join(f"{name} {conversation.consistency(name)}" for name in transcript.speakers)
            lines += [f"Consistency on this topic: {each}", ""]
    lines.append("Response consistency index")
    width = max(map(len, [*transcript.speakers, "Overall"]))
    for name in (*transcript.speakers, None):
        final, first = transcript.consistency(name), transcript.consistency(name, first_try=True)
        lines.append(
            f"  {name or 'Overall':{width}}  {final}" + (f"; at the first try {first}" if first != final else "")
        )
    cost = transcript.cost
    lines.append(f"The model {transcript.model}: {counted(cost.calls, 'call')}, {counted(cost.tokens, 'token')}.")
    return "\n".join(map(printable, lines))


def _turn_lines(turn: Turn) -> Iterator[str]:
    """Yield a turn as text. Each line of its speech is marked, so that none can pass for another turn or a check."""

    def wrapped(text: str, first: str, rest: str) -> list[str]:
        return textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)

    stance = f", {turn.stance}" if turn.stance else ""
    yield f"{turn.number}. {turn.speaker} ({turn.role}{stance}) [{local_name(iri(turn.iri))}]"
    for paragraph in turn.text.splitlines():
        yield from wrapped(paragraph, "   > ", "   > ")
    notes = [f"Reason: {turn.reason}"] * bool(turn.reason) + [f"Changed position: {turn.change}"] * bool(turn.change)
    notes += [f"Cites {local_name(iri(cited.belief))}, from {cited.source}: {cited.says}" for cited in turn.cites]
    notes += [f"Asked again ({v.aspect}): {v.check.rstrip('.')}. {v.fault}" for v in turn.first_try or () if v.fault]
    notes += [f"Failed ({v.aspect}): {v.check.rstrip('.')}. {v.fault}" for v in turn.checks if v.fault]
    for note in notes:
        yield from wrapped(note, "   ", "     ")


def _as_json(transcript: Transcript) -> str:
    def indices(whole: Transcript | Conversation) -> dict[str, Any]:
        def index(name: str | None) -> dict[str, Any]:
            final, first = whole.consistency(name), whole.consistency(name, first_try=True)
            return {"index": final.share, **final._asdict(), "index_at_first_try": first.share}

        return {
            "consistency": {"overall": index(None), "speakers": {name: index(name) for name in transcript.speakers}}
        }

    conversations = [asdict(conversation) | indices(conversation) for conversation in transcript.conversations]
    data = asdict(transcript) | {"conversations": conversations} | indices(transcript)
    return json.dumps(data, ensure_ascii=False, indent=2)


def _as_turtle(transcript: Transcript) -> str:
    target = io.BytesIO()
    write_rdf(((*triple, None) for triple in _triples(transcript)), "turtle", BUILT_IN_PREFIXES, target)
    return target.getvalue().decode()


def _triples(transcript: Transcript) -> Iterator[Triple]:
    def described(node: Term, kind: Term, texts: dict[Term, str | None], index: Consistency) -> Iterator[Triple]:
        yield node, RDF.type, kind
        yield from ((node, name, literal(text)) for name, text in texts.items() if text)
        if index.share is not None:
            yield node, ENG.consistencyIndex, literal(f"{index.share:.4f}", XSD.decimal)

    yield from described("_:transcript", ENG.Transcript, {ENG.decider: transcript.model}, transcript.consistency())
    yield from (("_:transcript", RDFS.member, iri(each.iri)) for each in transcript.conversations)
    for name, agent in transcript.speakers.items():
        yield from described(iri(agent), BDI.Agent, {RDFS.label: name}, transcript.consistency(name))
    for conversation in transcript.conversations:
        texts = {
            ENG.topic: conversation.topic,
            ENG.conversationMode: transcript.mode,
            ENG.brokeOff: conversation.broke_off,
        }
        yield from described(iri(conversation.iri), ENG.Conversation, texts, conversation.consistency())
        for earlier, turn in zip((None, *conversation.turns), conversation.turns, strict=False):
            node, tries = (
                iri(turn.iri),
                [verdicts for verdicts in (turn.first_try, turn.checks) if verdicts is not None],
            )
            texts = {ENG.role: turn.role, ENG.said: turn.text, ENG.stance: turn.stance, ENG.reason: turn.reason}
            index = Consistency(sum(not verdict.fault for verdict in turn.checks), len(turn.checks))
            yield from described(node, ENG.Turn, {**texts, ENG.changeOfMind: turn.change}, index)
            yield node, ENG.inConversation, iri(conversation.iri)
            yield node, ENG.turnNumber, integer(turn.number)
            yield node, BDI.isProcessedBy, iri(transcript.speakers[turn.speaker])
            yield node, ENG.turnChecks, json_literal([[asdict(verdict) for verdict in verdicts] for verdicts in tries])
            yield from ((node, ENG.cites, iri(cited.belief)) for cited in turn.cites)
            yield from [(node, ENG.repliesTo, iri(earlier.iri))] if earlier else ()
