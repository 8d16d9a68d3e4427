"""Looking closer: a model or a person searches a group of the workspace, filters it, or is shown one thing."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from bdi_engine.attention import bounds
from bdi_engine.attention.gate import rarity
from bdi_engine.attention.group_summary import GroupSummary
from bdi_engine.attention.workspace import Excerpt, Finding, Workspace
from bdi_engine.beliefs.hub_index import INCOMING, HubIndex, Kind, class_of
from bdi_engine.beliefs.profile import is_time, measure
from bdi_engine.deliberation.naming import with_names
from bdi_engine.deliberation.workspace import excerpts_by_belief
from bdi_engine.rdf.phrasing import LABELS
from bdi_engine.rdf.terms import Term, Triple, is_literal, literal, local_name
from bdi_engine.rdf.words import words_in, words_of_text

if TYPE_CHECKING:
    from bdi_engine.beliefs.beliefs import Beliefs

MOST_SHOWN = 3  # things, for one look
_MOST_HITS = 200  # for one word
_MOST_TESTED = 2000  # members, besides those that the index points to
_MOST_WORDS = 12
_BOUND = bounds.Bound(statements=12, one_value=400, all_values=800)
_GROUP = re.compile(r"(?:group\s*)?(\d{1,2})", re.IGNORECASE)
_TEST = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)([^<>=]+)")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DAY = 86_400  # seconds


class Look(NamedTuple):
    """A request to look closer, at a group or a thing. With neither, what it names is not in the workspace."""

    group: GroupSummary | None
    thing: Term | None
    text: str


def look_at(workspace: Workspace, prefixes: Mapping[str, str], name: str, text: str) -> Look:
    """Return the look that a model asked for. It can name only what it was shown."""
    if (number := _GROUP.fullmatch(name)) and 0 < int(number[1]) <= len(workspace.groups):
        return Look(replace(workspace.groups[int(number[1]) - 1], properties=(), rests_on=()), None, text)
    workspace.worded(wording := workspace.wording(prefixes))
    mentioned = (term for excerpt in workspace.excerpts for statement in excerpt.statements for term in statement[::2])
    for thing in chain(mentioned, (term for group in workspace.groups for term in (group.thing, group.latest) if term)):
        if not is_literal(thing) and _plain(name) in map(_plain, (wording.name(thing), local_name(thing))):
            return Look(None, thing, "")
    return Look(None, None, name)


def with_findings(beliefs: Beliefs, workspace: Workspace, looks: Sequence[Look]) -> Workspace:
    """Return the workspace with what these looks find now."""
    if not looks:
        return workspace
    return with_names(beliefs, replace(workspace, findings=tuple(find(beliefs, look) for look in looks)))


def find(beliefs: Beliefs, look: Look, most: int = MOST_SHOWN) -> Finding:
    """Carry out a look, in bounded time."""
    index = beliefs.hub_index
    index.keep()
    if look.group:
        members, is_whole = _Members(index, look.group).matching(look.text)
        shown = [(member, look.group.kind.link(member)) for member in members[:most]]
        return Finding(look.group, None, look.text, len(members), is_whole, _excerpts(index, shown))
    if not look.thing:
        return Finding(None, None, look.text)
    # What points at it, the rarest kind of link first.
    ways = (predicate[1:] for predicate in index.looks([look.thing])[look.thing] if predicate.startswith(INCOMING))
    kinds = [Kind(look.thing, predicate, True) for predicate in sorted(ways)]
    latest = sorted(([(one, kind.link(one)) for one in index.having([kind.token], most)] for kind in kinds), key=len)
    return Finding(None, look.thing, "", excerpts=_excerpts(index, [(look.thing, None), *islice(chain(*latest), most)]))


class _Members:
    """The members of one group."""

    def __init__(self, index: HubIndex, group: GroupSummary) -> None:
        self._index, self._kind, self._classes = index, group.kind, " ".join(group.classes)

    def matching(self, text: str) -> tuple[list[Term], bool]:
        """Return those that pass a test or have some of the words, the best first, and whether that is all of them."""
        if test := _TEST.fullmatch(text):
            return self._passing(test[1], test[2], test[3].strip().strip("\"'"))
        words = sorted(words_of_text(text))[:_MOST_WORDS]
        if not self._index.is_hub(self._kind):
            said = {member: self._words_of(member) for member in self._ours(self._index.members(self._kind))}
            hits = [[member for member in said if word in said[member]] for word in words] or [list(said)]
        else:
            queries = [[word] for word in words] + [words] * (len(words) != 1)
            hits = [self._index.having([*query, self._kind.token], _MOST_HITS) for query in queries]
        votes = Counter[Term]()
        for some in filter(None, hits):
            votes.update(dict.fromkeys(self._ours(some), rarity(len(some))))
        return [member for member, _ in votes.most_common()], all(len(some) < _MOST_HITS for some in hits)

    def _passing(self, name: str, sign: str, wanted: str) -> tuple[list[Term], bool]:
        """Of a hub, only some are tested: the latest, its extremes, and those with the words of the value."""
        index, kind, passes = self._index, self._kind, self._test(sign, wanted)
        likely = list(islice(index.members(kind), _MOST_TESTED + 1))
        if not (is_whole := len(likely) <= _MOST_TESTED):
            columns = (column for one in (index.hub(kind) or {}).values() for column in one.columns.values())
            likely = [member for column in columns for _, _, member in (*column.lowest, *column.highest)]
            likely += index.having([*sorted(words_of_text(wanted)), kind.token], _MOST_HITS)
            likely += index.having([kind.token], _MOST_TESTED)
        found: dict[Term, float] = {}
        for member in self._ours(likely):
            values = [v for p, some in index.said_of(member).items() if self._is_called(p, name) for v in some]
            if not values and (sign, wanted.casefold()) in (("=", "none"), ("==", "none")):
                found[member] = 0
            for value in filter(passes, values):
                found[member] = measure(value) or 0
        return sorted(found, key=lambda member: (found[member] * (1 if "<" in sign else -1), member)), is_whole

    def _test(self, sign: str, wanted: str) -> Callable[[Term], bool]:
        number = _number_in(wanted)

        def passes(value: Term) -> bool:
            if number is None or (own := measure(value)) is None:
                return sign not in _ORDERS and self._is_called(value, wanted) == (sign != "!=")
            own -= own % _DAY if is_time(value) and ":" not in wanted else 0
            return bool(_ORDERS[sign](own, number)) if sign in _ORDERS else (own == number) == (sign != "!=")

        return passes

    def _is_called(self, term: Term, name: str) -> bool:
        labels = () if is_literal(term) else (label for p in LABELS for label in self._index.world.objects(term, p))
        return _plain(name) in {_plain(local_name(one)) for one in (term, *labels)}

    def _ours(self, things: Iterable[Term]) -> list[Term]:
        linked = (thing for thing in dict.fromkeys(things) if self._kind.link(thing) in self._index.world)
        return [thing for thing in linked if class_of(self._index.said_of(thing)) == self._classes]

    def _words_of(self, member: Term) -> set[str]:
        return {word for values in self._index.said_of(member).values() for value in values for word in words_in(value)}


def _excerpts(index: HubIndex, things: Iterable[tuple[Term, Triple | None]]) -> tuple[Excerpt, ...]:
    """Return what is believed of some things, each with the link by which it was found."""
    support, excerpts = index.support_lookup().support, []
    for thing, link in things:
        links = [link] if link else []
        own = () if is_literal(thing) else index.said_of(thing).items()
        said = {*links, *((thing, predicate, value) for predicate, values in own for value in values)}
        kept = bounds.fit(said, _BOUND, links)
        for place, one in enumerate(one for one in excerpts_by_belief(support, kept) if one.belief):
            clipped = tuple(bounds.clip(statement, _BOUND) for statement in one.statements)
            excerpts.append(replace(one, statements=clipped, left_out=0 if place else len(said) - len(kept)))
    return tuple(excerpts)


def _number_in(text: str) -> float | None:
    """Read a number, or a time as `measure` gives it. A day may be written as a prompt writes it."""
    with suppress(ValueError):
        return datetime.strptime(text, "%d %B %Y").replace(tzinfo=UTC).timestamp()
    with suppress(ValueError):
        return float(re.sub(r",(?=\d{3}\b)", "", text))
    return measure(literal(text))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
