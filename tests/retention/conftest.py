import shutil

import pytest

from bdi_engine import Agent
from tests.stories import EXAMPLES, NOW


@pytest.fixture
def clerk(tmp_path, monkeypatch):
    """The payables example on disk, after it has paid INV-42."""
    shutil.copytree(EXAMPLES / "payables", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    with Agent("agent.ttl", store=".bdi", now=NOW) as agent:
        agent.load("world.ttl")
        agent.run()
        yield agent
