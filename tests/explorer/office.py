from bdi_engine import Agent
from tests.stories import EXAMPLES, NOW


def clerk(**options):
    """The payables example, loaded and not yet run."""
    agent = Agent(EXAMPLES / "payables/agent.ttl", now=NOW, **options)
    agent.load(text=(EXAMPLES / "payables/world.ttl").read_text(encoding="utf-8"), source="world.ttl")
    return agent


ACTIONS = """
@action
def transfer(invoice: str, amount: int, line: str):
    if line == "down":
        raise TimeoutError("the bank did not reply")
    with open("paid.txt", "a") as paid:
        print(invoice.rpartition("/")[2], amount, file=paid)
    return {"receipt": "R-1042"}
"""
AGENT = """
:status a owl:FunctionalProperty . :amount a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
:Pay a bdi:Goal ; rdfs:label "Pay open invoices" ; eng:forEach "?invoice" ;
    eng:when "?invoice a :Invoice ; :status :Open" ; eng:achieved "?invoice :status :Paid" .
:Small a bdi:Plan ; rdfs:label "Pay at once" ; bdi:addresses :Pay ; eng:priority 1 ; eng:tasks ( :Transfer ) ;
    eng:context '''?invoice :amount ?amount ; :supplier/:line ?line FILTER(?amount < 500)''' .
:Large a bdi:Plan ; rdfs:label "Pay with approval" ; bdi:addresses :Pay ; eng:needsApproval true ;
    eng:tasks ( :Transfer ) ; eng:context "?invoice :amount ?amount ; :supplier/:line ?line FILTER(?amount >= 500)" .
:Transfer a bdi:Task ; eng:call "transfer" ; eng:assert "?invoice :status :Paid ; :receipt ?receipt" .
:Settle a bdi:Goal ; rdfs:label "Settle disputes" ; eng:forEach "?invoice" ; eng:when "?invoice :status :Disputed" ;
    eng:guidance "Accept the charge if the goods arrived intact." .
:AcceptCharge a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?invoice :status :Open" ] ) .
:RejectCharge a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?invoice :status :Rejected" ] ) .
"""
SUPPLIERS = """
:Acme rdfs:label "Acme Paper" ; :line "up" . :Borealis rdfs:label "Boréalis Énergie" ; :line "down" .
"""


def invoice(name, amount, status="Open", supplier="Acme"):
    return f":{name} a :Invoice ; :amount {amount} ; :status :{status} ; :supplier :{supplier} ."
