from bdi_engine import Agent
from tests.stories import EXAMPLES, NOW


def clerk(**options):
    """The payables example, loaded and not yet run."""
    agent = Agent(EXAMPLES / "payables/agent.ttl", now=NOW, **options)
    agent.load(text=(EXAMPLES / "payables/world.ttl").read_text(encoding="utf-8"), source="world.ttl")
    return agent
