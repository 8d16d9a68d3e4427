"""What a decision is about, as words, and how well something matches them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from bdi_engine.attention.gate import rarity
from bdi_engine.beliefs.profile import Look
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.rdf.words import words_in, words_of_text

_MOST_WORDS = 48  # of the guidance, and again of the case
_OF_THE_CASE = 0.7  # the weight of its words, where the guidance's have 1
_HALF_MATCH = 1.2  # the weight of matching words at which a match is 0.5


@dataclass
class Topic:
    """The words of a goal's guidance and options, and of the case at hand."""

    asked: Collection[str] = ()
    of_the_case: dict[str, None] = field(default_factory=dict)
    common: Collection[tuple[Term, Term]] = ()  # what makes it a case of the goal, and so is true of the others too
    is_case: Callable[[Term], bool] = lambda thing: False  # whether the same goal is wanted for a thing

    @classmethod
    def of(cls, texts: Iterable[str], matched: Iterable[Triple], is_case: Callable[[Term], bool]) -> "Topic":
        words = list(dict.fromkeys(word for text in texts for word in sorted(words_of_text(text))))
        return cls(dict.fromkeys(words[:_MOST_WORDS]), {}, {one[1:] for one in matched if one[2][0] == "<"}, is_case)

    @property
    def words(self) -> list[str]:
        return [*self.asked, *self.of_the_case]

    def add(self, thing: Term, look: Look) -> None:
        """Add the words of a thing's name and values to those of the case."""
        for term in (thing, *(v for p in sorted(look) for v in sorted(look[p]) if (p, v) not in self.common)):
            for word in sorted(words_in(term)):
                if word not in self.asked and len(self.of_the_case) < _MOST_WORDS:
                    self.of_the_case[word] = None

    def among(self, terms: Iterable[Term]) -> set[str]:
        """Return the topic's words that these terms have."""
        words = frozenset[str]().union(*map(words_in, terms))
        return {word for word in words if word in self.asked or word in self.of_the_case}

    def match(self, words: Mapping[str, float]) -> float:
        """Return from 0 to 1 how well some of its words match. With each comes how many things have it."""
        weight = sum((1 if word in self.asked else _OF_THE_CASE) * rarity(words[word]) for word in sorted(words))
        return weight / (weight + _HALF_MATCH)
