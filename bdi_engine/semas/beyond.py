"""The parts of an agent that rules cannot express, such as tasks, approvals and guardrails.

An exported rule lists them in a conditional, which no other reader can satisfy and `from_semas` checks. So rules that
have lost their comments cannot make an agent that pays without its approval or its guardrails.
"""

from collections.abc import Iterable

from bdi_engine.definition.model import AgentFile
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.vocabulary import ENG

BEYOND = "beyond_rules"


def properties_by_node(triples: Iterable[Triple]) -> dict[Term, list[Term]]:
    """Return the eng: properties that each subject has."""
    found: dict[Term, list[Term]] = {}
    for subject, predicate in dict.fromkeys(triple[:2] for triple in triples if triple[1] in ENG):
        found.setdefault(subject, []).append(predicate)
    return found


def shared_parts(file: AgentFile) -> list[str]:
    """Name the parts that the agent has which bear on every plan: guardrails, inference and background."""
    parts = {"guardrails": file.definition.shapes, "inference": file.definition.rules, "background": file.background}
    return [name for name, part in parts.items() if part]
