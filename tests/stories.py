"""The few words that behaviour tests are told in."""

from pathlib import Path

from bdi_engine import Agent

NOW = "2026-05-15T09:00:00Z"
EXAMPLES = Path(__file__).parent.parent / "examples"
PREFIXES = """\
@prefix : <https://example.org/> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def write_agent(folder, turtle, actions=None):
    """An agent file for `:Agent`. The actions' text can use `action` and `ActionFailed`."""
    folder.mkdir(parents=True, exist_ok=True)
    head = ":Agent a bdi:Agent .\n"
    if actions:
        (folder / "actions.py").write_text(f"from bdi_engine import ActionFailed, action\n{actions}", encoding="utf-8")
        head += ":Agent eng:actions <actions.py> .\n"
    (folder / "agent.ttl").write_text(PREFIXES + head + turtle, encoding="utf-8")
    return folder / "agent.ttl"


def make_agent(folder, turtle, actions=None, **options):
    return Agent(write_agent(folder, turtle, actions), **{"now": NOW, **options})


def tell(agent, turtle, source="world", **options):
    if not (turtle or options) and source in (known.name for known in agent.sources()):
        agent.forget(source)  # or it would be refused for being empty
    return agent.load(text=PREFIXES + turtle, source=source, **options)


def short(value):
    return value.removeprefix("https://example.org/") if isinstance(value, str) else value


def values(agent, pattern, **options):
    """What `?x` is in the solutions of a pattern, sorted, with example IRIs as their local names."""
    return sorted(short(row.x) for row in agent.query(f"SELECT ?x {{ {pattern} }}", **options))


def statuses(agent, thing):
    """Of every desire for a thing, in the order in which they formed."""
    rows = agent.query(f"SELECT ?d ?s {{ ?d a bdi:Desire ; eng:about {thing} ; eng:status ?s ; bdi:isGeneratedBy ?p }}")
    return [row.s for row in sorted(rows, key=lambda row: (len(row.d), row.d))]
