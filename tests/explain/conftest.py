import shutil

import pytest

from bdi_engine import Agent
from tests.explain.paying import Bank
from tests.stories import EXAMPLES, NOW


@pytest.fixture
def clerk(tmp_path, monkeypatch):
    """The payables example after its first run."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "payables/world.ttl", tmp_path)
    with Agent(EXAMPLES / "payables/agent.ttl", store=".bdi", now=NOW, timezone="Europe/Rome") as agent:
        agent.load("world.ttl")
        agent.run()
        yield agent


@pytest.fixture
def bank(tmp_path):
    yield (bank := Bank(tmp_path))
    bank.answer.set()
    for agent in bank.agents:
        agent.close()
