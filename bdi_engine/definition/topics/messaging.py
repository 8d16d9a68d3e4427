"""What an agent file says about messages to and from other agents."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bdi_engine.definition.grammar import TASK, Property, Value
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.template import Template
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Atom, Element, Group, Nested, Union
from bdi_engine.rdf.terms import RDF, Term, is_iri, is_literal, local_name, text_of
from bdi_engine.record.vocabulary import ENG

if TYPE_CHECKING:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.nodes import Nodes
    from bdi_engine.definition.source_nodes import Node, SourceNodes

SENDER = "?sender"
# What the engine puts into the world about messages. Patterns may match these, and nothing may assert them.
WORLD_TERMS = (ENG.Request, ENG.Promise, ENG.Self, ENG.sender, ENG.reply)

_FROM, _AS = ENG["from"], ENG["as"]
_ACTS = (ENG.ask, ENG.request, ENG.promise)
_SAYINGS = (ENG.tell, ENG.withdraw, *_ACTS)
_ADMISSIONS = (ENG.hears, ENG.answers, ENG.takesRequest)

KINDS: tuple[Term, ...] = (ENG.Channel,)
PROPERTIES: dict[Term, Property] = {
    ENG.to: Property((TASK,), Value.NODE),
    _AS: Property((TASK,), Value.VARIABLES),
    **dict.fromkeys(_SAYINGS, Property((TASK,), Value.TEMPLATE)),
    _FROM: Property(KINDS, Value.NODE, many=True, needed=True),
    **dict.fromkeys(_ADMISSIONS, Property(KINDS, Value.PATTERN, many=True)),
    ENG.provided: Property(KINDS, Value.PATTERN),
}


@dataclass(frozen=True, eq=False)
class Sending:
    """The message that a task sends."""

    to: Term  # an agent, or a variable
    name: str | None  # the variable that is to hold the message
    parts: dict[str, Template]  # by "tell", "withdraw", "ask", "request" or "promise"

    @property
    def reads(self) -> frozenset[str]:
        """The variables that must be bound before sending. Those of an eng:ask are asked for, so need not be."""
        templates = (template.reads for part, template in self.parts.items() if part != "ask")
        return frozenset([self.to] if self.to[0] == "?" else []).union(*templates)

    @property
    def stands(self) -> bool:
        """Whether sending has an effect outside the agent, as a call does. Only asking has none."""
        return self.parts.keys() != {"ask"}

    @property
    def normal_form(self) -> str:
        return repr([self.to, self.name, {part: template.atoms for part, template in self.parts.items()}])


@dataclass(frozen=True, eq=False)
class Channel:
    """Whom the agent listens to, and about what."""

    senders: frozenset[Term]
    hears: tuple[Pattern, ...]
    answers: tuple[Pattern, ...]
    takes_requests: tuple[Pattern, ...]
    provided: Pattern | None


@dataclass(frozen=True)
class Messaging:
    """The agent's channels for incoming messages."""

    channels: tuple[Channel, ...] = ()

    def open_to(self, sender: Term) -> list[Channel]:
        """Return the channels that admit this sender."""
        return [channel for channel in self.channels if sender in channel.senders or ENG.Anyone in channel.senders]


def check(outline: SourceNodes, faults: Faults) -> None:
    channels = outline.of_kind(ENG.Channel)
    listens = any(ENG.hears in channel.said for channel in channels)
    for task in outline.of_kind(TASK):
        for fault in _task_faults(task, listens):
            faults.add(task.place(), fault)
    for channel in channels:
        for fault in _channel_faults(channel):
            faults.add(channel.place(), fault)


def build(nodes: Nodes, agent: Term) -> Messaging:
    return Messaging(
        tuple(
            Channel(
                senders=frozenset(nodes.values(node, _FROM)),
                hears=nodes.all_parsed(Pattern, node, ENG.hears),
                answers=nodes.all_parsed(Pattern, node, ENG.answers),
                takes_requests=nodes.all_parsed(Pattern, node, ENG.takesRequest),
                provided=nodes.parsed(Pattern, node, ENG.provided),
            )
            for node in nodes.having(RDF.type, ENG.Channel)
        )
    )


def sending(nodes: Nodes, task: Term) -> Sending | None:
    """Return the message that a task sends, if it sends one."""
    if (to := nodes.one(task, ENG.to)) is None:
        return None
    name = nodes.text(task, _AS)
    parts = {local_name(part): template for part in _SAYINGS if (template := nodes.parsed(Template, task, part))}
    return Sending(to if is_iri(to) else _variable(text_of(to)), name and _variable(name), parts)


def outer_atoms(element: Element) -> Iterator[Atom]:
    """Yield the triple patterns that a channel lets through, leaving out those in its filters and subqueries."""
    match element:
        case Atom():
            yield element
        case Group(elements=parts) | Union(branches=parts):
            for part in parts:
                yield from outer_atoms(part)
        case Nested(keyword="OPTIONAL" | "LATERAL"):
            yield from outer_atoms(element.group)


def _variable(text: str) -> str:
    return f"?{text.strip(', ').strip()[1:]}"


def _is_variable(term: Term) -> bool:
    return is_literal(term) and bool(re.fullmatch(r"\s*[?$]\w+\s*", text_of(term)))


def _task_faults(task: Node, listens: bool) -> Iterator[str]:
    if not any(part in task.said for part in _SAYINGS):
        if ENG.to in task.said or _AS in task.said:
            yield "it has nothing to send. Add eng:tell, eng:withdraw, eng:ask, eng:request or eng:promise"
        return
    if ENG.to not in task.said:
        yield 'it sends a message to nobody. Add eng:to with an agent, or with a variable such as "?supplier"'
    if not all(is_iri(to) or _is_variable(to) for to in task.values(ENG.to)):
        yield 'eng:to takes an agent, without quotes, or one variable such as "?supplier"'
    if not all(map(_is_variable, task.values(_AS))):
        yield 'eng:as takes one variable, such as "?question"'
    if ENG.call in task.said or ENG.subgoal in task.said:
        yield "a task that has eng:call or eng:subgoal cannot also send. Give the message a task of its own"
    if sum(act in task.said for act in _ACTS) > 1:
        yield "one message can only ask, request or promise. Give each a task of its own"
    if ENG.ask in task.said and not listens:
        yield "it asks, but no answer would be believed. Add an eng:Channel that eng:hears the answers"
    for part in (ENG.request, ENG.promise, ENG.withdraw):
        for text, source in task.said.get(part, {}).items():
            with suppress(SparqlError):  # reported with the other properties
                template = Template(text_of(text), source.prefixes, source.base)
                if part != ENG.withdraw and len(template.atoms) > 1:
                    yield f"eng:{local_name(part)} takes the one statement that is to become true. eng:tell the details"
                if template.has_blank_nodes:
                    yield f"eng:{local_name(part)} has a blank node, which the other agent could not know. Name it"


def _channel_faults(channel: Node) -> Iterator[str]:
    if not any(part in channel.said for part in _ADMISSIONS):
        yield "it lets nothing through. Add eng:hears, eng:answers or eng:takesRequest"
    for sender in channel.values(_FROM):
        if not is_iri(sender) or (sender in ENG and sender != ENG.Anyone):
            yield f"eng:from takes an agent, without quotes, or eng:Anyone, not {channel.source.show(sender)}"
    with suppress(SparqlError):
        conditions = [pattern for _, pattern in _patterns(channel, (ENG.provided,))]
        for name, pattern in _patterns(channel, _ADMISSIONS):
            if not all(isinstance(atom.predicate, str) for atom in outer_atoms(pattern.tree)):
                yield f"{name} has a path. Write out each statement that it lets through"
            if name == "eng:takesRequest" and len(list(outer_atoms(pattern.tree))) != 1:
                yield f"{name} matches the one statement that is requested. Put conditions in eng:provided"
            for variable in sorted(pattern.reads - {SENDER}):
                yield f"{name} uses {variable}, which nothing binds"
            for variable in sorted({v for other in conditions for v in other.reads} - pattern.binds - {SENDER}):
                yield f"eng:provided uses {variable}, which {name} does not bind"


def _patterns(channel: Node, parts: tuple[Term, ...]) -> Iterator[tuple[str, Pattern]]:
    for part in parts:
        for text, source in channel.said.get(part, {}).items():
            yield f"eng:{local_name(part)}", Pattern(text_of(text), source.prefixes, source.base)
