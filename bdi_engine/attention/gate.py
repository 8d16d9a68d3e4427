"""The ignition gate: how strongly each candidate is activated, which ones ignite, and how the threshold adapts."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log2

from bdi_engine.definition.topics.attention import Attention

_FAMILIAR = 0.8  # a model remembers nothing of the last round, so what it has seen fades only a little


@dataclass(frozen=True)
class Score:
    """A candidate's three measures, each from 0 to 1, and their weighted sum."""

    urgency: float
    relevance: float
    novelty: float
    activation: float


def score(settings: Attention, urgency: float, relevance: float, novelty: float) -> Score:
    parts = [round(min(max(part, 0.0), 1.0), 4) for part in (urgency, relevance, novelty)]
    activation = sum(weight * part for weight, part in zip(settings.weights, parts, strict=True))
    return Score(parts[0], parts[1], parts[2], round(activation, 6))


def urgency(desires: float, own: float, relevance: float) -> float:
    """Return a candidate's urgency: the desire's, raised towards the candidate's `own` as far as it is relevant."""
    return desires + max(own - desires, 0) * relevance


def novelty(surprise: float, *, news: bool) -> float:
    """Return the novelty of what stands out so far. It is `news` unless it competed in the last round."""
    return surprise * (1 if news else _FAMILIAR)


def rarity(sharing: float) -> float:
    """Return a weight that is 1 for what one thing has, and falls as more share it."""
    return 1 / (1 + log2(sharing))


def ignite(scores: Mapping[str, Score], threshold: float) -> tuple[list[str], list[str]]:
    """The candidates at or above the threshold, and the others: highest first, ties in the order given."""
    ranked = sorted(scores, key=lambda candidate: -scores[candidate].activation)
    count = sum(scores[candidate].activation >= threshold for candidate in ranked)
    return ranked[:count], ranked[count:]


def adapt(settings: Attention, threshold: float, candidates: int, ignited: int) -> float:
    """Return the next round's threshold: higher if too many candidates ignited, and lower if too few did."""
    if ignited > settings.slots:
        threshold += settings.rise
    elif candidates and ignited < settings.too_few * settings.slots:
        threshold -= settings.fall
    return within_bounds(settings, threshold)


def within_bounds(settings: Attention, threshold: float) -> float:
    return round(min(max(threshold, settings.lowest_threshold), settings.highest_threshold), 4)
