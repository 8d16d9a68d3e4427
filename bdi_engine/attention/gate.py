"""The ignition gate: how strongly each candidate is activated, which ones ignite, and how the threshold adapts."""

from collections.abc import Mapping
from dataclasses import dataclass

SLOTS = 7
FIRST_THRESHOLD = 0.3


@dataclass(frozen=True)
class Score:
    urgency: float
    relevance: float
    novelty: float

    @property
    def activation(self) -> float:
        return round(0.4 * self.urgency + 0.35 * self.relevance + 0.25 * self.novelty, 6)


def score(urgency: float, relevance: float, *, news: bool) -> Score:
    """A belief that is no longer news fades the less, the more relevant it is.

    A model remembers nothing of the last round, so what decides the matter must outlast a flood of trivial news.
    """
    return Score(min(max(urgency, 0.0), 1.0), round(relevance, 4), 1.0 if news else round((1 + relevance) / 2, 4))


def ignite(scores: Mapping[str, Score], threshold: float) -> tuple[list[str], list[str]]:
    """The candidates at or above the threshold, and the others: highest first, ties in the order given."""
    ranked = sorted(scores, key=lambda candidate: -scores[candidate].activation)
    count = sum(scores[candidate].activation >= threshold for candidate in ranked)
    return ranked[:count], ranked[count:]


def adapt(threshold: float, candidates: int, ignited: int) -> float:
    """The threshold for the next round."""
    if ignited > SLOTS:
        threshold += 0.05
    elif candidates and ignited < 0.3 * SLOTS:
        threshold -= 0.03
    return round(min(max(threshold, 0.15), 0.6), 2)
