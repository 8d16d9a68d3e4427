"""What an agent file says about how a model is asked, how its answers are checked, and what the agent then writes."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import dataclass, field
from datetime import UTC
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from bdi_engine.definition.grammar import AGENT, GOAL, PLAN, Property, Value
from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.values import Duration, value_of
from bdi_engine.rdf.terms import RDF, Term, canonical, is_literal, local_name, text_of
from bdi_engine.record.vocabulary import BDI, ENG

if TYPE_CHECKING:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.nodes import Nodes
    from bdi_engine.definition.source_nodes import Node, SourceNodes

CONTRADICTION, LETTER_FORM = KINDS = (ENG.Contradiction, ENG.LetterForm)
PLACEHOLDER = re.compile(r"\{(\?\w+)\}")

_SHARE = Property((AGENT,), Value.NUMBER, bounds=(0, 1))
_COUNT = Property((AGENT,), Value.WHOLE_NUMBER, bounds=(1, 1e9))
_FEW = Property((AGENT,), Value.WHOLE_NUMBER, bounds=(2, 100))
_SPAN = Property((AGENT,), Value.DURATION)
_SECONDS_IN_A_MONTH = 30 * 86_400


def _setting(default: float, spec: Property) -> Any:
    return field(default=default, metadata={"spec": spec})


@dataclass(frozen=True)
class Contradiction:
    """Phrases that a model's speech must not hold when it chooses one of these plans."""

    name: str
    phrases: tuple[str, ...]
    plans: frozenset[Term | None]  # None: waiting


@dataclass(frozen=True)
class LetterForm:
    """The template of a letter that is written when a plan finishes."""

    iri: Term
    wording: str
    details: Pattern | None
    style: str | None
    folder: str


@dataclass(frozen=True)
class Controller:
    """The settings for asking a model and checking its answers.

    Each is the agent's property of the same name: `rut_count` is eng:rutCount. Spans are in seconds.
    """

    confidence_floor: float = _setting(0.5, _SHARE)
    contradiction_factor: float = _setting(0.7, _SHARE)
    urgent_from: float = _setting(0.7, _SHARE)
    yield_factor: float = _setting(0.5, _SHARE)
    speech_binding: float = _setting(0.9, _SHARE)
    skill_binding: float = _setting(0.6, _SHARE)
    other_binding: float = _setting(0.3, _SHARE)
    rut_count: int = _setting(4, _FEW)
    rut_window: int = _setting(5, _FEW)
    swing_length: int = _setting(6, _FEW._replace(bounds=(4, 100)))
    stall_cycles: int = _setting(20, _COUNT)
    base_interval: float = _setting(5, _SPAN)
    shortest_interval: float = _setting(1, _SPAN)
    longest_interval: float = _setting(15, _SPAN)
    urgency_speedup: float = _setting(0.4, _SHARE)
    conversation_speedup: float = _setting(0.25, _SHARE)
    alert_speedup: float = _setting(0.15, _SHARE)
    most_speedup: float = _setting(0.7, _SHARE)
    load_slowdown: float = _setting(0.5, _SHARE._replace(bounds=(0, 100)))
    queue_load: float = _setting(0.4, _SHARE)
    agents_load: float = _setting(0.3, _SHARE)
    latency_load: float = _setting(0.3, _SHARE)
    full_queue: int = _setting(50, _COUNT)
    full_agents: int = _setting(500, _COUNT)
    fast_latency: float = _setting(1, _SPAN)
    slow_latency: float = _setting(10, _SPAN)
    calls_per_minute: int = _setting(60, _COUNT)
    calls_at_once: int = _setting(4, _COUNT._replace(bounds=(1, 256)))
    calls_per_run: int = _setting(200, _COUNT)
    tokens_per_run: int = _setting(500_000, _COUNT)
    cache_lifetime: float = _setting(3600, _SPAN)

    contradictions: tuple[Contradiction, ...] = ()
    speaking: frozenset[Term] = frozenset()  # the goals with eng:speaks
    conversations: dict[Term, Pattern] = field(default_factory=dict)  # by goal
    promises: dict[Term, list[Term]] = field(default_factory=dict)  # by plan, the plans that may be promised with it
    letters: dict[Term, list[LetterForm]] = field(default_factory=dict)  # by plan

    @property
    def bindings(self) -> dict[str, float]:
        """How strongly a decision binds each kind of listener."""
        return {"speech": self.speech_binding, "skill": self.skill_binding, "other": self.other_binding}

    def uses_speech(self, goal: Term, plans: Set[Term]) -> bool:
        """Return whether the agent file has a use for what a model says when it chooses among a goal's plans."""
        checked = any(not rule.plans.isdisjoint({*plans, None}) for rule in self.contradictions)
        written = any(form.style for plan in plans for form in self.letters.get(plan, ()))
        return checked or written or goal in self.speaking or goal in self.conversations


_SETTINGS = {
    ENG[re.sub("_(.)", lambda found: found[1].upper(), name)]: setting
    for name, setting in Controller.__dataclass_fields__.items()
    if setting.metadata
}
PROPERTIES: dict[Term, Property] = {
    **{term: setting.metadata["spec"] for term, setting in _SETTINGS.items()},
    ENG.awaitsAnswer: Property((GOAL,), Value.PATTERN),
    ENG.speaks: Property((GOAL,), Value.FLAG),
    ENG.mayPromise: Property((PLAN,), Value.NODE, many=True),
    ENG.phrase: Property((CONTRADICTION,), Value.TEXT, many=True, needed=True),
    ENG.contradicts: Property((CONTRADICTION,), Value.NODE, many=True),
    ENG.contradictsWaiting: Property((CONTRADICTION,), Value.FLAG),
    ENG.reportsOn: Property((LETTER_FORM,), Value.NODE, many=True, needed=True),
    ENG.wording: Property((LETTER_FORM,), Value.TEXT, needed=True),
    ENG.details: Property((LETTER_FORM,), Value.PATTERN),
    ENG.letterStyle: Property((LETTER_FORM,), Value.TEXT),
    ENG.letterFolder: Property((LETTER_FORM,), Value.TEXT),
}
_IN_ORDER = (
    (ENG.rutCount, ENG.rutWindow),
    (ENG.shortestInterval, ENG.longestInterval),
    (ENG.fastLatency, ENG.slowLatency),
)


def check(outline: SourceNodes, faults: Faults) -> None:
    plans = {plan.term: plan for plan in outline.of_kind(PLAN)}
    for node in outline.nodes.values():
        for link in (ENG.mayPromise, ENG.contradicts, ENG.reportsOn):
            for value in node.values(link):
                shown, plan = node.source.show(value), plans.get(value)
                if plan is None:
                    hint = did_you_mean(shown, map(node.source.show, plans))
                    faults.add(node.place(), f"eng:{local_name(link)} names {shown}, which is not a bdi:Plan{hint}")
                elif link == ENG.mayPromise and not _keys(outline, plan) <= _keys(outline, node):
                    fault = f"eng:mayPromise names {shown}, whose goal has eng:forEach variables that this one's lacks"
                    faults.add(node.place(), fault)
                elif link == ENG.reportsOn:
                    _check_wording(outline, node, plan, faults)
        if node.kind == CONTRADICTION and not (ENG.contradicts in node.said or ENG.contradictsWaiting in node.said):
            faults.add(node.place(), "it contradicts nothing. Name a plan with eng:contradicts")
    for agent in outline.of_kind(AGENT):
        for pair in _IN_ORDER:
            lower, upper = (_number(term, next(iter(agent.values(term)), None)) for term in pair)
            if lower > upper:
                names = [f"eng:{local_name(term)}" for term in pair]
                faults.add(agent.place(), f"{names[0]} ({lower:g}) is more than {names[1]} ({upper:g})")


def _variables(node: Node, *properties: Term) -> set[str]:
    texts = (text_of(value) for name in properties for value in node.values(name))
    return {f"?{name}" for text in texts for name in re.findall(r"[?$](\w+)", text)}


def _keys(outline: SourceNodes, plan: Node) -> set[str]:
    """Return the eng:forEach variables of a plan's goal."""
    goals = (outline.nodes[goal] for goal in plan.values(BDI.addresses) if goal in outline.nodes)
    return {name for goal in goals for name in _variables(goal, ENG.forEach)}


def _check_wording(outline: SourceNodes, form: Node, plan: Node, faults: Faults) -> None:
    known = _keys(outline, plan) | _variables(form, ENG.details) | _variables(plan, ENG.context)
    known.update(*(_variables(task, ENG.waitFor, ENG.requires, ENG["assert"]) for task in plan.tasks))
    for name in sorted(set(PLACEHOLDER.findall(" ".join(map(text_of, form.values(ENG.wording))))) - known):
        fault = f"eng:wording uses {name}, which neither {form.source.show(plan.term)} nor eng:details binds"
        faults.add(form.place(), fault + did_you_mean(name, known))


def _number(setting: Term, given: Term | None) -> float:
    """Return a setting as a number. The default stands in for a missing value, or a wrong one (reported elsewhere)."""
    value = value_of(canonical(given), UTC) if given and is_literal(given) else None
    if isinstance(value, Duration):
        return value.months * _SECONDS_IN_A_MONTH + value.delta.total_seconds()
    if not isinstance(value, int | float | Decimal):
        return float(_SETTINGS[setting].default)  # type: ignore[arg-type]
    return float(value)


def build(nodes: Nodes, agent: Term) -> Controller:
    settings: dict[str, Any] = {}
    for term, setting in _SETTINGS.items():
        number = _number(term, nodes.one(agent, term))
        settings[setting.name] = int(number) if PROPERTIES[term].value is Value.WHOLE_NUMBER else number
    contradictions = tuple(
        Contradiction(
            nodes.named(rule)[2],
            tuple(sorted(map(text_of, nodes.values(rule, ENG.phrase)))),
            frozenset([*nodes.values(rule, ENG.contradicts), *[None] * nodes.flag(rule, ENG.contradictsWaiting)]),
        )
        for rule in sorted(nodes.having(RDF.type, CONTRADICTION))
    )
    letters: dict[Term, list[LetterForm]] = {}
    for iri in sorted(nodes.having(RDF.type, LETTER_FORM)):
        details, folder = nodes.parsed(Pattern, iri, ENG.details), nodes.text(iri, ENG.letterFolder) or "letters"
        form = LetterForm(iri, nodes.text(iri, ENG.wording) or "", details, nodes.text(iri, ENG.letterStyle), folder)
        for plan in nodes.values(iri, ENG.reportsOn):
            letters.setdefault(plan, []).append(form)
    goals, plans = nodes.having(RDF.type, GOAL), nodes.having(RDF.type, PLAN)
    return Controller(
        **settings,
        contradictions=contradictions,
        speaking=frozenset(goal for goal in goals if nodes.flag(goal, ENG.speaks)),
        conversations={goal: found for goal in goals if (found := nodes.parsed(Pattern, goal, ENG.awaitsAnswer))},
        promises={plan: sorted(promised) for plan in plans if (promised := nodes.values(plan, ENG.mayPromise))},
        letters=letters,
    )
