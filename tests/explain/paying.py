"""An agent that pays bills from one account, through a bank whose answers a test holds back."""

import threading

from bdi_engine import ActionFailed, Agent
from tests.stories import NOW, tell, write_agent

DEBIT = ":Account :balance ?balance BIND(?balance - ?amount AS ?rest)"
COVERED = f"{DEBIT} FILTER(?balance >= ?amount)"


def paying(context=COVERED, effect=":Account :balance ?rest", plan="", before="", task=""):
    return f"""
    :balance a owl:FunctionalProperty . :status a owl:FunctionalProperty . :last a owl:FunctionalProperty .
    :Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :status :Open ; :rank ?rank" ; eng:urgency "?rank" .
    :Transfer a bdi:Plan ; bdi:addresses :Pay ; {plan} eng:context "?bill :amount ?amount . {context}" ;
        eng:tasks ( {before} [ {task} eng:call "pay" ; eng:assert "?bill :status :Paid . {effect}" ] ) .
    """


def bills(*amounts):
    """B1, B2 and so on, each less urgent than the one before, and a balance of 1000."""
    numbered = enumerate(amounts, 1)
    each = (f":B{n} :status :Open ; :amount {amount} ; :rank {1 - n / 10_000:.4f} ." for n, amount in numbered)
    return f":Account :balance 1000 . {' '.join(each)}"


class Bank:
    def __init__(self, folder):
        self.folder, self.answer, self.refusals, self.agents = folder, threading.Event(), 0, []

    def agent(self, turtle, world, policy="concurrency=8", **options):
        """An agent that has done all it can without an answer."""

        def pay(bill: str, amount: int):
            self.answer.wait()
            if self.refusals:
                self.refusals -= 1
                raise ActionFailed("busy")
            return {"receipt": "R-1"}

        actions = f"@action({policy})\ndef pay(bill: str, amount: int): return {{'receipt': ''}}"
        file = write_agent(self.folder, turtle, actions)
        self.agents.append(agent := Agent(file, store=self.folder / ".bdi", now=NOW, actions={"pay": pay}, **options))
        tell(agent, world)
        self.report = agent.run() if "model" in options else agent.step(patience=0)
        return agent
