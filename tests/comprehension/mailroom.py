"""The example mailroom, and what a good model reads in its e-mail."""

from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
from tests.stories import EXAMPLES, NOW

FOLDER = EXAMPLES / "mailroom"
AGENT, SUPPLIERS, MAIL = (FOLDER / name for name in ("agent.ttl", "suppliers.ttl", "invoice.eml"))


def says(*rows):
    return {"statements": [dict(zip(("subject", "property", "value", "passage"), row, strict=True)) for row in rows]}


def invoice(name="INV-50"):
    return [
        (name, "a", "ex:Invoice", "Invoice INV-50"),
        (name, "ex:supplier", "ex:Acme", "From: Acme Paper"),
        (name, "ex:amount", "1250.00", "comes to EUR 1,250.00"),
        (name, "ex:due", "2026-05-29", "is due on 29 May 2026"),
    ]


PHONE = ("ex:Acme", "ex:phone", "555-0199", "Our new phone number is 555-0199")
GOOD = says(*invoice(), PHONE)


def mailroom(*answers, **options):
    model = ScriptedModel(*answers, name="reader")
    agent = Agent(AGENT, now=NOW, model=model, **options)
    agent.load(SUPPLIERS, source="suppliers")
    return agent, model


def tell(agent, turtle, source="more"):
    prefixes = "".join(f"@prefix {name}: <{base}> .\n" for name, base in agent.prefixes.items())
    agent.load(text=prefixes + turtle, source=source)


def values(agent, pattern):
    return sorted(str(row.x).rpartition("#")[2] for row in agent.query(f"SELECT ?x {{ {pattern} }}"))


def everything(agent):
    return sorted(agent.export(what="all", format="nquads").splitlines())
