"""Small societies, written in place."""

from pathlib import Path

from bdi_engine.society import Society
from tests.stories import NOW, PREFIXES, tell, values, write_agent

RDF = "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n"
GULLIBLE = ':All a eng:Channel ; eng:from eng:Anyone ; eng:hears "?s ?p ?o" .'


def once(*tasks, when="?thing a :Job", each="?thing", name="Do", context="", more=""):
    """A goal with one plan of these tasks, each the inside of square brackets."""
    steps = " ".join(f"[ {task} ]" for task in tasks)
    return f'''
        :{name} a bdi:Goal ; eng:forEach "{each}" ; eng:when """{when}""" .
        :{name}It a bdi:Plan ; bdi:addresses :{name} ; eng:context """{context}""" ; eng:tasks ( {steps} ) {more} .'''


def found(head="", actions=None, **agents):
    """Each member gets a folder with its agent file."""
    for name, turtle in agents.items():
        write_agent(Path(name), RDF + turtle, (actions or {}).get(name))
    members = "".join(f":{name} eng:agentFile <{name}/agent.ttl> .\n" for name in agents)
    Path("society.ttl").write_text(f"{PREFIXES}:Village a eng:Society {head}.\n{members}", encoding="utf-8")
    return village()


def village(**options):
    return Society("society.ttl", **{"now": NOW, **options})


def give(society, name, turtle, **options):
    with society.agent(name) as member:
        tell(member, turtle, **{"append": True, **options})


def believed(society, name, pattern):
    with society.agent(name) as member:
        return values(member, pattern)


def status(society, name):
    with society.agent(name) as member:
        return str(member.status())
