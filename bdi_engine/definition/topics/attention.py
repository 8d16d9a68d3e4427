"""What an agent file says about how the gate and compression are set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from bdi_engine.definition.grammar import AGENT, Property, Value
from bdi_engine.rdf.terms import FALSE, Term, text_of
from bdi_engine.record.vocabulary import ENG

if TYPE_CHECKING:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.nodes import Nodes
    from bdi_engine.definition.source_nodes import SourceNodes

_FRACTION = Property((AGENT,), Value.NUMBER, bounds=(0, 1))
_TOKENS = Property((AGENT,), Value.WHOLE_NUMBER, bounds=(300, 100_000))
_DEFAULTS: dict[Term, tuple[Property, float]] = {
    ENG.workspaceSlots: (Property((AGENT,), Value.WHOLE_NUMBER, bounds=(2, 64)), 7),
    ENG.mostCandidates: (Property((AGENT,), Value.WHOLE_NUMBER, bounds=(1, 256)), 16),
    ENG.mostEpisodes: (Property((AGENT,), Value.WHOLE_NUMBER, bounds=(0, 20)), 5),
    ENG.mostLooks: (Property((AGENT,), Value.WHOLE_NUMBER, bounds=(0, 8)), 2),
    ENG.urgencyWeight: (_FRACTION, 0.4),
    ENG.relevanceWeight: (_FRACTION, 0.35),
    ENG.noveltyWeight: (_FRACTION, 0.25),
    ENG.firstThreshold: (_FRACTION, 0.3),
    ENG.lowestThreshold: (_FRACTION, 0.15),
    ENG.highestThreshold: (_FRACTION, 0.6),
    ENG.thresholdRise: (_FRACTION, 0.05),
    ENG.thresholdFall: (_FRACTION, 0.03),
    ENG.tooFewIgnited: (_FRACTION, 0.3),
    ENG.idleLoad: (_FRACTION, 0.3),
    ENG.busyLoad: (_FRACTION, 0.7),
    ENG.idleWorkspaceTokens: (_TOKENS, 3000),
    ENG.idleSummarisedTokens: (_TOKENS, 2000),
    ENG.workspaceTokens: (_TOKENS, 1500),
    ENG.summarisedTokens: (_TOKENS, 800),
    ENG.busyWorkspaceTokens: (_TOKENS, 600),
    ENG.busySummarisedTokens: (_TOKENS, 300),
}
_WEIGHTS = (ENG.urgencyWeight, ENG.relevanceWeight, ENG.noveltyWeight)
_IN_ORDER = (
    (ENG.lowestThreshold, ENG.firstThreshold),
    (ENG.firstThreshold, ENG.highestThreshold),
    (ENG.idleLoad, ENG.busyLoad),
)

KINDS: tuple[Term, ...] = ()
PROPERTIES = {
    **{term: spec for term, (spec, _) in _DEFAULTS.items()},
    ENG.summarises: Property((AGENT,), Value.FLAG),
}


class Budget(NamedTuple):
    """The size of a workspace, in tokens."""

    summarised: int  # what a summary aims to bring it down to
    most: int


@dataclass(frozen=True)
class Attention:
    """The settings of the ignition gate and of compression."""

    slots: int
    candidates: int
    episodes: int
    looks: int
    weights: tuple[float, ...]  # of urgency, relevance and novelty; they add up to 1
    first_threshold: float
    lowest_threshold: float
    highest_threshold: float
    rise: float
    fall: float
    too_few: float  # as a share of the slots
    idle_load: float
    busy_load: float
    idle: Budget
    usual: Budget
    busy: Budget
    summarises: bool

    def budget(self, load: float | None) -> Budget:
        """Return the workspace's budget under this load on the model service."""
        if load is None or self.idle_load <= load < self.busy_load:
            return self.usual
        return self.idle if load < self.idle_load else self.busy


def check(outline: SourceNodes, faults: Faults) -> None:
    for agent in outline.of_kind(AGENT):
        try:
            numbers = _with_defaults({term: agent.values(term) for term in _DEFAULTS})
        except ValueError:  # the check of each property reports it
            continue
        if not any(numbers[weight] for weight in _WEIGHTS):
            faults.add(agent.place(), "the weights of urgency, relevance and novelty cannot all be 0")
        for pair in _IN_ORDER:
            if numbers[pair[0]] > numbers[pair[1]]:
                low, high = (f"eng:{text_of(term).removeprefix(ENG.base_iri)} ({numbers[term]:g})" for term in pair)
                faults.add(agent.place(), f"{low} cannot be above {high}")


def build(nodes: Nodes, agent: Term) -> Attention:
    numbers = _with_defaults({term: nodes.values(agent, term) for term in _DEFAULTS})
    return _settings(numbers, summarises=nodes.one(agent, ENG.summarises) != FALSE)


def _with_defaults(given: dict[Term, list[Term]]) -> dict[Term, float]:
    return {term: float(text_of(given[term][0])) if given.get(term) else n for term, (_, n) in _DEFAULTS.items()}


def _settings(numbers: dict[Term, float], *, summarises: bool) -> Attention:
    def budget(summarised: Term, most: Term) -> Budget:
        return Budget(int(min(numbers[summarised], numbers[most])), int(numbers[most]))

    total = sum(numbers[weight] for weight in _WEIGHTS)
    return Attention(
        slots=int(numbers[ENG.workspaceSlots]),
        candidates=int(numbers[ENG.mostCandidates]),
        episodes=int(numbers[ENG.mostEpisodes]),
        looks=int(numbers[ENG.mostLooks]),
        weights=tuple(numbers[weight] / total for weight in _WEIGHTS),
        first_threshold=numbers[ENG.firstThreshold],
        lowest_threshold=numbers[ENG.lowestThreshold],
        highest_threshold=numbers[ENG.highestThreshold],
        rise=numbers[ENG.thresholdRise],
        fall=numbers[ENG.thresholdFall],
        too_few=numbers[ENG.tooFewIgnited],
        idle_load=numbers[ENG.idleLoad],
        busy_load=numbers[ENG.busyLoad],
        idle=budget(ENG.idleSummarisedTokens, ENG.idleWorkspaceTokens),
        usual=budget(ENG.summarisedTokens, ENG.workspaceTokens),
        busy=budget(ENG.busySummarisedTokens, ENG.busyWorkspaceTokens),
        summarises=summarises,
    )


DEFAULT_ATTENTION = _settings(_with_defaults({}), summarises=True)
