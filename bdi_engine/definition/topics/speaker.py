"""What an agent file says about the agent as a speaker in conversations."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bdi_engine.definition.grammar import AGENT, Property, Value
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.terms import RDF, RDFS, Term, local_name, text_of
from bdi_engine.record.vocabulary import ENG

if TYPE_CHECKING:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.nodes import Nodes
    from bdi_engine.definition.source_nodes import SourceNodes

ASPECTS = ("persona", "topic", "role")
STANCES = ("for", "against", "neutral")

KINDS: tuple[Term, ...] = (ENG.TurnCheck,)
_TESTS = {
    ENG.mentionsOneOf: Property(KINDS, Value.TEXT, many=True),
    ENG.mentionsNoneOf: Property(KINDS, Value.TEXT, many=True),
    ENG.takesUp: Property(KINDS, Value.TEXT, words=("topic", "previous turn")),
    ENG.takesStance: Property(KINDS, Value.TEXT, words=(*STANCES, "opposing")),
    ENG.mostWords: Property(KINDS, Value.WHOLE_NUMBER, bounds=(1, 10_000)),
    ENG.leastCitations: Property(KINDS, Value.WHOLE_NUMBER, bounds=(1, 100)),
    ENG.judgedTrue: Property(KINDS, Value.TEXT),
}
PROPERTIES: dict[Term, Property] = {
    ENG.persona: Property((AGENT,), Value.TEXT),
    ENG.drawsOn: Property((AGENT,), Value.PATTERN, many=True),
    ENG.faithfulTo: Property(KINDS, Value.TEXT, words=ASPECTS, needed=True),
    ENG.inRole: Property(KINDS, Value.TEXT, many=True),
    **_TESTS,
}


@dataclass(frozen=True)
class TurnCheck:
    """A check on each of a speaker's turns. It passes if all the tests that it has do."""

    label: str
    aspect: str
    roles: tuple[str, ...]  # none: every role
    one_of: tuple[str, ...]
    none_of: tuple[str, ...]
    takes_up: str | None
    stance: str | None
    most_words: int
    least_citations: int
    judged_true: str | None


@dataclass(frozen=True)
class Speaker:
    """The agent's name, persona and checks in a conversation."""

    name: str
    persona: str | None
    draws_on: tuple[Pattern, ...]
    checks: tuple[TurnCheck, ...]


def check(outline: SourceNodes, faults: Faults) -> None:
    for node in outline.of_kind(ENG.TurnCheck):
        if node.said.keys().isdisjoint(_TESTS):
            tests = ", ".join(f"eng:{local_name(test)}" for test in _TESTS)
            faults.add(node.place(), f"it tests nothing. Add one of {tests}")
        for phrase in (*node.values(ENG.mentionsOneOf), *node.values(ENG.mentionsNoneOf)):
            if not re.search(r"[^\W_]", text_of(phrase)):
                faults.add(node.place(), f"{node.source.show(phrase)} has no letter or digit, so it is not a word")


def build(nodes: Nodes, agent: Term) -> Speaker:
    checks = tuple(_check(nodes, node) for node in nodes.having(RDF.type, ENG.TurnCheck))
    name = nodes.text(agent, RDFS.label) or local_name(agent)
    return Speaker(name, nodes.text(agent, ENG.persona), nodes.all_parsed(Pattern, agent, ENG.drawsOn), checks)


def _check(nodes: Nodes, node: Term) -> TurnCheck:
    def texts(name: Term) -> tuple[str, ...]:
        return tuple(text_of(value).strip() for value in nodes.values(node, name))

    aspect, name = nodes.text(node, ENG.faithfulTo) or "", local_name(node)
    return TurnCheck(
        label=nodes.text(node, RDFS.label) or (f"Faithful to its {aspect}" if "-turncheck-" in name else name),
        aspect=aspect,
        roles=texts(ENG.inRole),
        one_of=texts(ENG.mentionsOneOf),
        none_of=texts(ENG.mentionsNoneOf),
        takes_up=nodes.text(node, ENG.takesUp),
        stance=nodes.text(node, ENG.takesStance),
        most_words=int(nodes.number(node, ENG.mostWords, 0)),
        least_citations=int(nodes.number(node, ENG.leastCitations, 0)),
        judged_true=nodes.text(node, ENG.judgedTrue),
    )
