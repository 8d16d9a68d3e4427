"""The namespaces, graphs and statuses of the record."""

from enum import StrEnum

from bdi_engine.rdf.names import STANDARD_PREFIXES
from bdi_engine.rdf.terms import Namespace

BDI = Namespace("https://w3id.org/fossr/ontology/bdi/")
ENG = Namespace("urn:bdi-engine:")
OWN_NODES = "<urn:bdi:"  # what each store's own namespace begins with

BUILT_IN_PREFIXES = {"bdi": BDI.base_iri, "eng": ENG.base_iri, **STANDARD_PREFIXES}

# The current world is the projection's default graph, and each belief is a graph named by its IRI. These are the rest.
GRAPHS = Namespace("urn:bdi-engine:graph:")
RECORD = GRAPHS.record
DEFINITION = GRAPHS.definition  # the agent, its goals, plans, tasks and rules
ONTOLOGY = GRAPHS.ontology
BACKGROUND = GRAPHS.background  # what else the agent file says; the world repeats it


class Status(StrEnum):
    """The status of a desire. `term` is its stored literal, and `ended` says whether it is over."""

    PENDING = "pending"
    UNDECIDED = "undecided"
    UNAPPROVED = "unapproved"
    ACTIVE = "active"
    IN_DOUBT = "in-doubt"
    UNCONFIRMED = "unconfirmed"
    ACHIEVED = "achieved"
    FAILED = "failed"
    DROPPED = "dropped"

    def __init__(self, word: str) -> None:
        self.term = f'"{word}"'
        self.ended = word in ("achieved", "failed", "dropped")
