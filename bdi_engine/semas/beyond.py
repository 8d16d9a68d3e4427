"""What an agent has beyond its rules.

An exported rule lists it in a conditional, which no other reader can satisfy and `from_semas` checks. So rules that
have lost their comments cannot make an agent that pays without its approval or its guardrails.
"""

from collections.abc import Iterable

from bdi_engine.definition.model import AgentFile
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.vocabulary import ENG

BEYOND = "beyond_rules"


def properties_by_node(triples: Iterable[Triple]) -> dict[Term, list[Term]]:
    """The engine's own."""
    found: dict[Term, list[Term]] = {}
    for subject, predicate in dict.fromkeys(triple[:2] for triple in triples if triple[1] in ENG):
        found.setdefault(subject, []).append(predicate)
    return found


def shared_parts(file: AgentFile) -> list[str]:
    """Those that bear on every plan."""
    parts = {"guardrails": file.definition.shapes, "inference": file.definition.rules, "background": file.background}
    return [name for name, part in parts.items() if part]
