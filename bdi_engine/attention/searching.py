"""Finds what matches a topic or stands out from its class, where there is too much to read."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from itertools import chain, islice

from bdi_engine.attention import watch_keys
from bdi_engine.attention.comparing import is_identifier
from bdi_engine.attention.gate import rarity
from bdi_engine.attention.standing_out import Norm, Trait
from bdi_engine.attention.topic import Topic
from bdi_engine.beliefs.hub_index import IN_TEXT, INCOMING, HubIndex, Kind
from bdi_engine.beliefs.profile import FEW, Look
from bdi_engine.rdf.terms import RDF, RDFS, Term, is_literal
from bdi_engine.rdf.words import is_code, is_text, words_in

_MOST_HITS = 16  # for one word; the latest are taken
_MOST_SEARCHES = 96  # within hubs
_REACH = 8192  # things that a search within a hub goes through for a word of the guidance; fewer for a weaker word
_MOST_CLASSES = 12
_STRIKING = 0.6  # the surprise at which an exception to its class is a lead
_MOST_NAMES, _MOST_NAMES_IN_ALL = 3, 96  # of one thing, and of all


class Search:
    """Searches for one topic. It caches what it finds."""

    def __init__(self, index: HubIndex, topic: Topic, now: float) -> None:
        self._index, self._topic, self._now, self._searches_left = index, topic, now, _MOST_SEARCHES
        self._names_left = _MOST_NAMES_IN_ALL
        self.said_of, self._looks = cache(index.said_of), dict[Term, Look]()
        self._norms: dict[Kind, dict[str, Norm]] = {}
        self.watched: set[Term] = set()  # the `watch_keys` that could change what was found

    def looks(self, things: Collection[Term]) -> dict[Term, Look]:
        if unread := [thing for thing in things if thing not in self._looks]:
            self._looks |= self._index.looks(unread, self.said_of)
        return {thing: self._looks[thing] for thing in things}

    def norms(self, kind: Kind) -> dict[str, Norm]:
        """Return the norm of each class in a hub."""
        if kind not in self._norms:
            self._norms[kind] = {key: Norm(one, self._now) for key, one in (self._index.hub(kind) or {}).items()}
        return self._norms[kind]

    def norm_of_class(self, classes: str) -> Norm | None:
        return self.norms(Kind(classes.partition(" ")[0], RDF.type, True)).get(classes) if classes else None

    def within(self, kind: Kind, *, and_beyond: bool) -> list[Term]:
        """Return the members of a hub that match best. With `and_beyond`, also those that lead to a match."""
        norms, votes = self.norms(kind).values(), Counter[Term]()
        size = sum(norm.profile.size for norm in norms)
        # A profile counts no codes, and no names where the members point at many different things.
        columns = (column for norm in norms for column in norm.profile.columns.values())
        counts_all = not any(column.values is None and not column.measured for column in columns)
        for word, hits in self._hits.items():
            count = sum(norm.count_of(word) for norm in norms)
            may_occur = count or is_code(word) or not counts_all
            if len(hits) < _MOST_HITS:
                hits = [hit for hit in hits if kind.link(hit) in self._index.world]
            elif self._searches_left and self._topic.may_tell(word, count, size) and may_occur:
                hits = self._hits_within(kind, size, word)
            else:
                continue
            if len(hits) < _MOST_HITS or count:
                weight = self._topic.weights[word] * rarity(max(len(hits), count, 1))
                votes.update(dict.fromkeys(hits, weight))
        leading = [lead for lead in self.leads if kind.link(lead) in self._index.world] if and_beyond else []
        return [*_best(votes, FEW), *leading[:FEW]]

    def mentions(self, thing: Term, look: Look, *, by_name: bool) -> list[Term]:
        """Return the few things whose text has a thing's identifier, or if `by_name` any of its names."""
        found: list[Term] = []
        for name in islice(_names(thing, look, by_name=by_name), min(_MOST_NAMES, self._names_left)):
            self._names_left -= 1
            self.watched.add(watch_keys.of_word(name[0]))
            hits = self._index.having([IN_TEXT + word for word in name], FEW + 1)
            found += [hit for hit in hits if not is_literal(hit)] if len(hits) <= FEW else []
        return found

    def exceptions_at(self, thing: Term) -> Iterator[tuple[Kind, list[Term]]]:
        """Yield the exceptions that point at a thing by a property that few of their class have."""
        for member, traits in self._exceptions.items() if thing in self.leads else ():
            kinds = (Kind(thing, predicate, True) for predicate, value in traits if predicate[0] == "<" and not value)
            yield from ((kind, [member]) for kind in kinds if kind.link(member) in self._index.world)

    @cached_property
    def leads(self) -> dict[Term, None]:
        """The best matches and the most striking exceptions in the whole world, then what is within two links."""
        votes = Counter[Term]()
        for word, hits in self._hits.items():
            if 0 < len(hits) < _MOST_HITS:
                votes.update(dict.fromkeys(hits, self._topic.weights[word] * rarity(len(hits))))
        level = [hit for hit in dict.fromkeys([*self._exceptions, *_best(votes, FEW)]) if not is_literal(hit)]
        leads = dict.fromkeys(level)
        for _ in range(2):
            linked = chain.from_iterable(self._linked(*one) for one in self.looks(level).items())
            level = list(islice((thing for thing in dict.fromkeys(linked) if thing not in leads), 3 * FEW))
            leads |= dict.fromkeys(level)
        return leads

    @cached_property
    def _exceptions(self) -> dict[Term, dict[Trait, float]]:
        """The most striking exceptions to the largest classes, each with how it stands out."""
        surprises, traits = Counter[Term](), {}
        for kind in (Kind(thing, RDF.type, True) for thing in self._index.largest_classes(_MOST_CLASSES)):
            self.watched.add(watch_keys.unusual_in(kind))
            for member, oddities in (one for norm in self.norms(kind).values() for one in norm.named.items()):
                traits[member] = {t: n for t, n in oddities.items() if n >= _STRIKING and t not in self._topic.common}
                surprises.update({member: max(traits[member].values(), default=0)})
        return {member: traits[member] for member in _best(surprises, FEW)}

    @cached_property
    def _hits(self) -> dict[str, list[Term]]:
        self.watched.update(map(watch_keys.of_word, self._topic.weights))
        return {word: self._index.having([word], _MOST_HITS) for word in self._topic.weights}

    def _hits_within(self, kind: Kind, size: int, word: str) -> list[Term]:
        self._searches_left -= 1
        if size <= (reach := round(_REACH * self._topic.weights[word] ** 2)):
            return self._index.having([word, kind.token], _MOST_HITS)
        return self._index.having_both(word, kind.token, _MOST_HITS, reach)

    def _linked(self, thing: Term, look: Look) -> Iterator[Term]:
        for predicate, values in sorted(look.items()):
            if predicate.startswith(INCOMING) and not self._index.is_hub(kind := Kind(thing, predicate[1:], True)):
                values = list(islice(self._index.members(kind), FEW + 1))
            if predicate != RDF.type and len(values) <= FEW:
                yield from sorted(value for value in values if not is_literal(value))


def _best(votes: Counter[Term], most: int) -> list[Term]:
    return sorted((thing for thing in votes if votes[thing]), key=lambda thing: (-votes[thing], thing))[:most]


def _names(thing: Term, look: Look, *, by_name: bool) -> Iterator[list[str]]:
    """Yield each way to name a thing, as the words that a text must have. Of a code, its longest form is enough."""
    serials = (v for values in look.values() for v in values if is_text(v) and " " not in v and not v[1:-1].isalpha())
    names = (thing, *sorted(look.get(RDFS.label, ())), *sorted(serials))
    for term in names if by_name else filter(is_identifier, names):
        words = sorted(words_in(term), key=lambda word: (not is_code(word), -len(word), word))
        if words:
            yield words[:1] if is_code(words[0]) and " " not in term else words
