"""An agent whose calls a test can hold up, and see."""

from pathlib import Path

from tests.stories import write_agent

_AGENT = """
:status a owl:FunctionalProperty .
:Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :status :Open" ; eng:achieved "?bill :status :Paid" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:context "FILTER NOT EXISTS { ?bill :large true }" ;
    eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :status :Paid ; :receipt ?receipt" ] ) .
:SignedTransfer a bdi:Plan ; bdi:addresses :Pay ; eng:context "?bill :large true" ; eng:needsApproval true ;
    eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :status :Paid ; :receipt ?receipt" ] ) .

:Settle a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :status :Disputed" ; eng:guidance "Be fair." .
:Accept a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?bill :status :Open" ] ) .
:Refuse a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?bill :status :Refused" ] ) .

:Admit a bdi:Goal ; eng:forEach "?door" ; eng:when "?door :opensAt ?time FILTER(?time <= NOW())" .
:Unlock a bdi:Plan ; bdi:addresses :Admit ; eng:tasks ( [ eng:assert "?door :status :Unlocked" ] ) .
"""
_ACTIONS = """
import os, time
print("imported")

@action
def pay(bill: str):
    name = bill.rpartition("/")[2]
    with open("calls", "a") as calls:
        print(name, file=calls)
    print("paying", name, os.environ.get("BDI_TOKEN"))
    os.write(1, b"straight to the descriptor\\n")
    while os.path.exists(f"hold-{name}"):
        time.sleep(0.02)
    if name.startswith("Lost"):
        raise TimeoutError("no answer")
    if name.startswith("Bounced") and not os.path.exists("mended"):
        raise ActionFailed("bounced")
    return {"receipt": "R-1"}
"""
RUNAWAY = "SELECT (COUNT(*) AS ?x) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


def office(folder=Path()):
    return write_agent(folder, _AGENT, _ACTIONS)


def hold(*bills):
    """Keep the calls for these bills from returning, until `let_go`."""
    for bill in bills:
        Path(f"hold-{bill}").touch()


def let_go(bill):
    Path(f"hold-{bill}").unlink()


def calls():
    return Path("calls").read_text().split() if Path("calls").exists() else []
