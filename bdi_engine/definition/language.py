"""The agent language: the kinds of node, their properties, and the value that each takes."""

from difflib import get_close_matches
from functools import cache

import pyoxigraph as ox

from bdi_engine.definition.grammar import AGENT, GOAL, PLAN, RULE, TABLE, TASK, Property, Value
from bdi_engine.definition.topics import TOPICS
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term, local_name
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES, ENG
from bdi_engine.shipped import SHIPPED

KINDS = (AGENT, GOAL, PLAN, TASK, RULE, TABLE, *(kind for topic in TOPICS for kind in topic.KINDS))
PROPERTIES = {
    ENG.actions: Property((AGENT,), Value.FILE, many=True),
    ENG.shapes: Property((AGENT,), Value.FILE, many=True),
    ENG.mapping: Property((TABLE,), Value.FILE, needed=True),
    ENG.files: Property((TABLE,), Value.TEXT, many=True),
    ENG.forEach: Property((GOAL,), Value.VARIABLES),
    ENG.when: Property((GOAL, RULE), Value.PATTERN),
    ENG.schedule: Property((GOAL,), Value.SCHEDULE),
    ENG.achieved: Property((GOAL,), Value.PATTERN),
    ENG.urgency: Property((GOAL,), Value.URGENCY),
    ENG.deadline: Property((GOAL,), Value.DEADLINE),
    ENG.repeats: Property((GOAL, TASK), Value.FLAG),
    ENG.guidance: Property((GOAL,), Value.TEXT),
    ENG.show: Property((GOAL,), Value.PATTERN, many=True),
    ENG.showOnly: Property((GOAL,), Value.FLAG),
    ENG.mayUse: Property((GOAL,), Value.NODE, many=True),
    ENG.formerly: Property((GOAL, AGENT), Value.NODE, many=True),
    ENG.distinctFrom: Property((GOAL,), Value.NODE, many=True),
    BDI.addresses: Property((PLAN,), Value.NODE),
    ENG.context: Property((PLAN,), Value.PATTERN),
    ENG.orderBy: Property((PLAN,), Value.ORDERING),
    ENG.priority: Property((PLAN,), Value.NUMBER),
    ENG.tasks: Property((PLAN,), Value.LIST),
    ENG.needsApproval: Property((PLAN, TASK), Value.FLAG),
    ENG.approvals: Property((PLAN, TASK), Value.WHOLE_NUMBER, bounds=(1, 100)),
    ENG.approver: Property((PLAN, TASK), Value.PATTERN),
    ENG.waitFor: Property((TASK,), Value.PATTERN),
    ENG.timeout: Property((TASK,), Value.DURATION),
    ENG.requires: Property((TASK,), Value.PATTERN),
    ENG.subgoal: Property((TASK,), Value.NODE),
    ENG.call: Property((TASK,), Value.TEXT),
    ENG.retract: Property((TASK,), Value.TEMPLATE),
    ENG["assert"]: Property((TASK,), Value.TEMPLATE),
    ENG.undo: Property((TASK,), Value.NODE),
    ENG.mayRemain: Property((TASK,), Value.FLAG),
    ENG.then: Property((RULE,), Value.TEMPLATE),
    **{term: spec for topic in TOPICS for term, spec in topic.PROPERTIES.items()},
}

SPARQL_VALUES = (Value.PATTERN, Value.TEMPLATE, Value.ORDERING, Value.URGENCY, Value.DEADLINE)
# All that patterns see of the record. No loaded file can speak for these.
DESIRE_PROPERTIES = (ENG.goal, ENG.about, ENG.status, ENG.since)


def name_of(term: Term) -> str:
    return shorten(term, BUILT_IN_PREFIXES)


def is_ours(term: Term) -> bool:
    """Return whether a term is in the eng: or bdi: namespace."""
    return term in ENG or term in BDI


def is_known(term: Term) -> bool:
    """Whether an eng: or bdi: term exists, in the agent language or in the record."""
    return term in PROPERTIES or term in KINDS or term in DESIRE_PROPERTIES or term in _ontology_terms()


def unknown(term: Term, expected: tuple[Term, ...] = (*PROPERTIES, *KINDS)) -> str:
    """Return the fault message for an eng: or bdi: term that does not exist, with the nearest that does."""
    wrong = name_of(term)
    for candidates in (expected, sorted(_ontology_terms())):
        by_name = {local_name(candidate).lower(): name_of(candidate) for candidate in candidates}
        if close := get_close_matches(local_name(term).lower(), by_name, n=1, cutoff=0.7):
            return f"{wrong} is not a known term (did you mean {by_name[close[0]]}?)"
    return f"{wrong} is not a known term"


@cache
def _ontology_terms() -> frozenset[Term]:
    files = (SHIPPED / "ontology").glob("*.ttl")
    return frozenset(filter(is_ours, (str(quad.subject) for file in files for quad in ox.parse(path=file))))
