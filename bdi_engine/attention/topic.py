"""What a decision is about, as words, and how well something matches them."""

from collections.abc import Callable, Iterable, Mapping
from string import ascii_lowercase

from bdi_engine.attention.gate import rarity
from bdi_engine.beliefs.profile import FEW, Look, is_time, measure
from bdi_engine.rdf.terms import Term, Triple, is_iri
from bdi_engine.rdf.words import is_code, is_prose, words_in, words_of_text

_MOST_WORDS = 48  # of the guidance, and again of the case
_OF_THE_CASE, _OF_ITS_PROSE = 0.6, 0.15  # the weight of such a word, where one of the guidance has 1
_TODAY = 0.22
_TOO_COMMON = 50  # things, or in a hundred, that have a word which tells nothing
_HALF_MATCH = 0.75  # the weight of matching words at which a match is 0.5


class Topic:
    """The words of a goal's guidance and options, and of the case at hand.

    What the goal's patterns `matched` is true of its other cases too, and so tells nothing. `is_case` knows those.
    """

    def __init__(
        self,
        texts: Iterable[str] = (),
        matched: Iterable[Triple] = (),
        is_case: Callable[[Term], bool] = lambda thing: False,
    ) -> None:
        words = list(dict.fromkeys(word for text in texts for word in sorted(words_of_text(text))))[:_MOST_WORDS]
        self.asked, self.is_case = frozenset(words), is_case
        self.common = {statement[1:] for statement in matched if is_iri(statement[2])}
        self.weights: dict[str, float] = dict.fromkeys(words, 1)
        self._days: dict[str, float] = {}

    def add(self, thing: Term, look: Look) -> None:
        """Add the words of a thing's name and values, as those of the case."""
        values = [value for p in sorted(look) for value in sorted(look[p]) if (p, value) not in self.common]
        for term in sorted([thing, *values], key=is_prose):
            codes = sorted(filter(is_code, words_in(term))) if is_iri(term) else []  # INV-42 is like no other INV
            room = max(len(self.asked) + _MOST_WORDS - len(self.weights), 0)
            for word in (codes or sorted(words_in(term)))[:room]:
                self.weights.setdefault(word, _OF_ITS_PROSE if is_prose(term) else _OF_THE_CASE)

    def add_day(self, time: Term) -> None:
        """Add a day, which any period around it matches. One that the case does not state counts for little."""
        for word in words_in(time):
            if (seconds := measure(time)) is not None:
                self.weights.setdefault(word, _TODAY)
                self._days[word] = seconds

    def names(self, term: Term) -> bool:
        """Return whether the guidance and the options have every word of a term."""
        return bool(words := words_in(term)) and words <= self.asked

    def may_tell(self, word: str, count: int, size: int) -> bool:
        """Return whether a group is worth searching for a word that is not rare, and that `count` of them have."""
        return 2 * count < size if word in self.asked else FEW * count < size and self.weights[word] > _OF_ITS_PROSE

    def among(self, terms: Iterable[Term]) -> set[str]:
        """Return the topic's words that these terms have."""
        return {word for term in terms for word in words_in(term) if word in self.weights}

    def days_within(self, terms: Iterable[Term]) -> set[str]:
        """Return the topic's days that lie between the earliest and the latest time among these terms."""
        times = [seconds for term in terms if (seconds := measure(term)) is not None and is_time(term)]
        return {word for word, day in self._days.items() if min(times) <= day <= max(times)} if times[1:] else set()

    def match(self, words: Mapping[str, float]) -> float:
        """Return from 0 to 1 how well some of its words match. With each comes how many things have it."""
        twice = {word.lstrip(ascii_lowercase) for word in words if word[0] in ascii_lowercase}  # the 123 of INV-123
        telling = ((word, n) for word, n in sorted(words.items()) if n < _TOO_COMMON and word not in twice)
        weight = sum(self.weights[word] * rarity(count) * (1 - count / _TOO_COMMON) for word, count in telling)
        return weight / (weight + _HALF_MATCH)
