"""Describes what a model is shown of a case, by features that can be compared from one case to the next.

A feature is named by the way to it from the case, such as `?claim <claimant> <rating>`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from bdi_engine.attention.neighbour import Neighbour
from bdi_engine.attention.neighbourhood import NeighbourSearch
from bdi_engine.attention.topic import Topic
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import python_value
from bdi_engine.rdf.terms import RDF, Term, Triple, is_blank, is_iri, is_literal, local_name, text_of
from bdi_engine.rdf.words import words_of_text
from bdi_engine.record.record import digest

_WORD = re.compile(r"\w+(?:[-./]\w+)*")
_CODE = re.compile(r"(?=.*\d)([A-Za-z][\w./-]*|[\dA-Fa-f-]{32,})", re.ASCII)
_SERIAL = re.compile(r"[\dA-Fa-f-]{16,}|\d+")
_LAST_WORD = re.compile(r"([A-Z]?[^\W\dA-Z_]+|[A-Z]+)[\W\d]*$")
_LAST_NUMBER = re.compile(r"[0-9]+$")
_LONGEST_CODE = 80
_OTHER = "something"
_YEAR = re.compile(r"\b(19|20)\d\d\b")


class Code(NamedTuple):
    """The values of a feature that may be mere identifiers, as INV-42 is."""

    digest: str = ""
    length: int = 0
    serial: int = -1  # the number that it ends in, if it does


@dataclass
class Situation:
    """The features of a case. Precedents are compared only among cases of the same `kind`."""

    kind: dict[str, str] = field(default_factory=dict)  # for every feature, a digest of its texts, names and types
    numbers: dict[str, Decimal] = field(default_factory=dict)
    codes: dict[str, Code] = field(default_factory=dict)


def situation_of(
    beliefs: Beliefs,
    things: Bindings,
    matched: Iterable[Triple],
    facts: Mapping[str, Term],
    guidance: str,
    topic: Topic,
    *,
    is_closed: bool,
) -> Situation:
    """Describe a case by its things' neighbourhood, what its patterns `matched`, and `facts` from outside the world.

    The neighbourhood is no part of one that `is_closed`, since the model is not shown it.
    """
    values: dict[str, list[Term]] = defaultdict(list)
    around = _Neighbourhood(beliefs, things, topic)
    for feature, value in (*facts.items(), *(around.named(set(matched)) if is_closed else around.features(matched))):
        values[feature].append(value)
    prose = (text_of(term) for terms in values.values() for term in terms if is_literal(term) and " " in term)
    words = {word for text in (guidance, *prose) for word in _WORD.findall(text.casefold())}
    for name, term in things.items():
        if not is_iri(term) or local_name(term).casefold() in words:
            values[name].append(term)
    # A code is no mere identifier if a text speaks of one like it: "cost centre CC-13 needs a manager".
    spoken_of = {_SERIAL.sub("#", word) for word in words}
    asked = words_of_text(guidance)
    own_names = {local_name(term): name for name, term in things.items() if is_iri(term) and name not in values}
    situation, first_with = Situation(), dict[Term, str]()
    for feature, terms in sorted(values.items()):
        parts: list[str] = []
        numbers: dict[str, list[Decimal]] = defaultdict(list)
        for term in sorted(terms):
            if measures := _measures(term, beliefs, by_calendar=bool(_YEAR.search(guidance))):
                parts += measures
                for unit, number in measures.items():
                    numbers[f"{feature}|{unit}"].append(number)
            elif (plain := _without(own_names, term)) != term:
                parts.append(plain)
            elif (
                _is_code(term)
                and _SERIAL.sub("#", _name(term).casefold()) not in spoken_of
                and not (is_literal(term) and _is_named(feature, asked))
            ):
                # Whether two codes agree counts too, as do the account on an invoice and the one on file.
                parts.append(f"code {_SERIAL.sub('#', term)} {first_with.setdefault(term, feature)}")
                so_far = situation.codes.get(feature, Code())
                serial = int(last[0]) if not so_far.length and (last := _LAST_NUMBER.search(_name(term))) else -1
                situation.codes[feature] = Code(digest(so_far.digest, term), so_far.length + len(term), serial)
            else:
                parts.append(term)
        situation.kind[feature] = digest(*sorted(parts))
        for name, found in numbers.items():
            several = {f"{name}|least": min(found), f"{name}|greatest": max(found), f"{name}|total": sum(found)}
            situation.numbers |= {key: Decimal(n) for key, n in several.items()} if found[1:] else {name: found[0]}
    return situation


def in_words(feature: str) -> str:
    """Return a feature's name in English. `?claim <claimant> <rating>` is "claimant's rating"."""
    path, *qualifiers = feature.split("|")
    parts = path.split(" ")
    if len(parts) > 2 and parts[-2] == f"^{parts[-1]}":
        parts[-2:] = [f"incoming link {local_name(parts[-1])}"]
    names = (
        "linked thing" if part[0] == "^" else "class" if part == RDF.type else _name(part).lstrip("?")
        for part in parts[parts[0][0] == "?" and len(parts) > 1 :]
    )
    return "'s ".join(names) + (f" ({said})" if (said := ", ".join(filter(None, qualifiers))) else "")


class _Neighbourhood:
    """The things that compete for a workspace, each named by its path from the case."""

    def __init__(self, beliefs: Beliefs, things: Bindings, topic: Topic) -> None:
        self._world, self._search = beliefs.world, NeighbourSearch(beliefs.hub_index, topic, beliefs.record.now)
        self._things = {term: name for name, term in things.items() if not is_literal(term)}
        self._neighbours = self._search.around(list(self._things)).neighbours
        own = [(near, near.statements) for near in self._neighbours if not near.group.is_aside]
        self._own = {one[1:] for near, said in own if not near.parent for one in said}
        self._properties = {one[1] for _, said in own for one in said}
        self._paths = {near.thing: self._path(near) for near in self._neighbours}
        self._peers = {near.thing for near in self._neighbours if near.group.is_aside}  # other cases, and their things

    def _path(self, near: Neighbour) -> str:
        if not (near.parent and near.kind):
            return self._things[near.thing]
        return f"{self._path(near.parent)} {'^' * near.kind.incoming}{near.kind.predicate}"

    def features(self, matched: Iterable[Triple]) -> Iterator[tuple[str, Term]]:
        statements, remarks = set(matched), set[tuple[str, Term]]()
        for near in self._neighbours:
            thing, path, said = near.thing, self._paths[near.thing], near.statements
            if thing in self._peers:
                remarks.update(self._remarks(path, said))
            else:
                statements.update(one for one in said if one[2] in self._things or one[1] not in self._links(one[0]))
        yield from remarks
        yield from self.named(statements)

    def named(self, statements: Iterable[Triple]) -> Iterator[tuple[str, Term]]:
        for subject, predicate, value in statements:
            path = self._paths.get(subject) or (_OTHER if is_blank(subject) else _SERIAL.sub("#", subject))
            yield f"{path} {predicate}", self._things.get(value) or ("[]" if is_blank(value) else value)

    def _links(self, subject: Term) -> Iterator[Term]:
        """The properties by which it lists the case. That it lists other cases too says nothing."""
        others = (thing for thing in self._things if subject not in self._things)
        return (p for thing in others for _, p, _ in self._world.match(subject, None, thing))

    def _remarks(self, path: str, statements: Iterable[Triple]) -> Iterator[tuple[str, Term]]:
        """What sets a peer apart, other than its own figures and the agent's work, which differ for every one."""
        for statement in statements:
            belief, (_, predicate, value) = self._search.support_lookup.support(statement), statement
            if statement[1:] in self._own or (belief and belief.state.origin == "effect"):
                continue
            is_serial = _is_code(value) and sum(map(str.isdigit, _name(value))) > 1  # P1 may be a priority
            if not (is_blank(value) or is_serial or type(python_value(value)) not in (str, bool)):
                yield f"{path} {predicate}", value
            elif predicate not in self._properties:
                yield f"{path} {predicate}", "[]"


def _without(names: Mapping[str, str], term: Term) -> str:
    """Replace the case's own names in a term with their variables, so that "receipt-for-C1" is alike in every case."""
    for name, variable in names.items():
        if re.search(r"\d", name) and not name.isdigit():
            term = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", variable, term)
    return term


def _name(term: Term) -> str:
    return local_name(term) if is_iri(term) else text_of(term) if is_literal(term) else term


def _is_code(term: Term) -> bool:
    return len(name := _name(term)) <= _LONGEST_CODE and bool(_CODE.fullmatch(name))


def _is_named(feature: str, stems: Collection[str]) -> bool:
    """Return whether one of these words begins with a feature's last word, as "reference" does for `orderRef`."""
    last = _LAST_WORD.search(feature)
    return any(stem.startswith(own) for own in words_of_text(last[1] if last else "") for stem in stems)


def _measures(term: Term, beliefs: Beliefs, *, by_calendar: bool) -> dict[str, Decimal]:
    """A value as numbers, by unit. A date counts from today, so that a stream of fresh cases stays within one range."""
    now = beliefs.record.now.astimezone(beliefs.zone)
    value = python_value(term, beliefs.zone) if is_literal(term) else None
    measures: dict[str, float | Decimal] = {}
    if isinstance(value, datetime):
        value = value.astimezone(beliefs.zone) if 1 < value.year < 9999 else value
        measures["hour"], value = value.hour, value.date()
    if isinstance(value, date):
        measures["days from today"] = (value - now.date()).days
        measures |= {"day": value.toordinal()} if by_calendar else {}
    elif isinstance(value, time):
        measures["minute of the day"] = value.hour * 60 + value.minute
    elif isinstance(value, timedelta):
        measures["seconds"] = value.total_seconds()
    elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        measures[""] = value
    numbers = {unit: Decimal(repr(n) if isinstance(n, float) else n) for unit, n in measures.items()}
    return {unit: number for unit, number in numbers.items() if number.is_finite()}
