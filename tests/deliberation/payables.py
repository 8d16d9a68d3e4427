"""The payables example, and short ways to ask how it stands."""

from bdi_engine import Agent
from tests.needs import ROOT

EXAMPLE = ROOT / "examples" / "payables"
NOW = "2026-05-15T09:00:00Z"
NOTE = "All twelve boxes arrived intact and were signed for."
PREFIXES = "@prefix ex: <https://example.org/payables#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"


def clerk(model=None, *, more="", store=None):
    """The example agent with its world loaded. `more` is added to its agent file."""
    with open("agent.ttl", "w", encoding="utf-8") as file:
        file.write(f"{(EXAMPLE / 'agent.ttl').read_text(encoding='utf-8')}\n{more}")
    with open("actions.py", "wb") as file:
        file.write((EXAMPLE / "actions.py").read_bytes())
    agent = Agent("agent.ttl", store=store, now=NOW, model=model)
    agent.load(EXAMPLE / "world.ttl")
    return agent


def tell(agent, source, turtle):
    agent.load(text=PREFIXES + turtle, source=source)


def values(agent, pattern):
    """The values of ?x, as text."""
    return [str(row["text"]) for row in agent.query(f"SELECT (STR(?x) AS ?text) {{ {pattern} }} ORDER BY ?text")]


def balance(agent):
    [text] = values(agent, "ex:Account ex:balance ?x")
    return float(text)


def dispute(agent, invoice="ex:INV-46"):
    [status] = values(agent, f"[] eng:goal ex:SettleDispute ; eng:about {invoice} ; eng:status ?x")
    return status
