import contextlib

import pyoxigraph as ox
import pytest

from tests.needs import ROOT

PAYABLES = ROOT / "examples" / "payables"


@pytest.fixture(scope="session")
def payables(tmp_path_factory):
    """The store of a real run, in which a person also decides the disputed invoice."""
    from bdi_engine import Agent

    folder = tmp_path_factory.mktemp("payables")
    with contextlib.chdir(folder), Agent(PAYABLES / "agent.ttl", store="store", now="2026-05-15T09:00:00Z") as agent:
        agent.load(PAYABLES / "world.ttl")
        agent.run()
        agent.now = "2026-05-15T10:00:00Z"
        agent.decide("ex:INV-46", "ex:AcceptCharge", by="Ada", reason="The boxes came.")
        agent.run()
        with agent.mind.reading(as_rdf=True):
            (store := ox.Store()).extend(agent.mind.rdf("world", "record", "beliefs"))
    return store
