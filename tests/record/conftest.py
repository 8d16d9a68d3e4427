import contextlib

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from tests.needs import ROOT

PAYABLES = ROOT / "examples" / "payables"


@pytest.fixture(scope="session")
def payables_folder(tmp_path_factory):
    """The store of a real run, in which a person also decides the disputed invoice."""
    folder = tmp_path_factory.mktemp("payables")
    with contextlib.chdir(folder), Agent(PAYABLES / "agent.ttl", store="store", now="2026-05-15T09:00:00Z") as agent:
        agent.load(PAYABLES / "world.ttl")
        agent.run()
        agent.now = "2026-05-15T10:00:00Z"
        agent.decide("ex:INV-46", "ex:AcceptCharge", by="Ada", reason="The boxes came.")
        agent.run()
    return folder / "store"


@pytest.fixture(scope="session")
def payables(payables_folder):
    """That store as RDF."""
    with Agent(store=payables_folder, now="2026-05-15T10:00:00Z") as agent, agent.mind.reading(as_rdf=True):
        (store := ox.Store()).extend(agent.mind.rdf("world", "record", "beliefs"))
    return store
