"""A seeded company: invoices, a bank, exports that report what the agent has paid, and a person who answers."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from bdi_engine import ActionFailed, Agent, InputError
from tests.stories import short, tell, write_agent

DAYS = 8
ACTIONS = "@action\ndef transfer(invoice: str, amount: int) -> dict[str, str]: raise AssertionError('an action ran')"


class Policy(NamedTuple):
    days_ahead: int = 1
    limit: int = 1000
    approval_from: int = 1000
    checks_blocks: bool = True
    discount: int = 0

    def write(self, folder):
        context = f"""?invoice :supplier ?supplier ; :amount ?gross . FILTER(?gross <= {self.limit})
            {"FILTER NOT EXISTS { ?supplier :blocked true }" * self.checks_blocks}
            BIND(?gross - {self.discount} AS ?amount)
            :Account :balance ?balance FILTER(?amount <= ?balance) BIND(?balance - ?amount AS ?rest)"""
        turtle = f'''
            :status a owl:FunctionalProperty . :amount a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
            :Pay a bdi:Goal ; eng:forEach "?invoice" ; eng:achieved "?invoice :status :Paid" ; eng:deadline "?due" ;
                eng:when """?invoice :status :Open ; :due ?due
                    FILTER(?due <= NOW() + "P{self.days_ahead}D"^^xsd:dayTimeDuration)""" .
            :Small a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( :Transfer ) ;
                eng:context """{context} FILTER(?gross < {self.approval_from})""" .
            :Large a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( :Transfer ) ; eng:needsApproval true ;
                eng:context """{context} FILTER(?gross >= {self.approval_from})""" .
            :Transfer a bdi:Task ; eng:call "transfer" ;
                eng:assert "?invoice :status :Paid ; :receipt ?receipt . :Account :balance ?rest" .'''
        return write_agent(Path(folder), turtle, ACTIONS)

    @classmethod
    def drawn(cls, pick):
        choices = (0, 1, 3), (60, 1000, 1000), (50, 80, 1000), (True, True, False), (0, 0, 0, 1)
        return cls(*map(pick.choice, choices))


def noon(day):
    return datetime(2026, 5, 1, 12, tzinfo=UTC) + timedelta(days=day)


class Company:
    """`export` says how a payment shows: as the status Paid, by leaving the list, or never.

    The bank and the person improvise in the first run. In a later one they do the same wherever they are asked the
    same, and otherwise the bank pays and the person is silent. That is what a backtest says that it assumes.
    """

    def __init__(self, seed):
        pick = self.pick = random.Random(seed)
        self.export, self.lag = pick.choice(["status", "status", "list", "never"]), pick.randint(1, 2)
        self.invoices = {
            f"i{n}": (pick.randrange(DAYS - 3), pick.randrange(1, DAYS + 1), pick.randrange(10, 100), f"s{n % 3}")
            for n in range(10)
        }
        self.blocked = [pick.random() < 0.4 for _ in range(DAYS)]
        self.deposits = [200, *(pick.choice([0, 0, 90]) for _ in range(DAYS - 1))]
        self.faults, self.answers, self.is_first = {}, [], True

    def run(self, agent_file, store=None):
        """Take an agent through the days. Return it, with the day and the amount of each call by invoice."""
        self.paid, self.calls, self._unused = {}, {}, list(self.answers)
        agent = Agent(agent_file, store=store, now=noon(0), actions={"transfer": self._transfer})
        for self.day in range(DAYS):
            agent.now = noon(self.day)
            tell(agent, ":s0 :blocked true ." if self.blocked[self.day] else ":s0 :blocked false .", "suppliers")
            tell(agent, self._accounts(), "accounts")
            self._run(agent)
            agent.now = noon(self.day) + timedelta(hours=4)
            if self.is_first:
                self._improvise(agent)
            self._answer(agent)
            self._run(agent)
        self.is_first = False
        return agent, self.calls

    def _accounts(self):
        seen = {name for name, (day, _) in self.paid.items() if self.export != "never" and day + self.lag <= self.day}
        balance = sum(self.deposits[: self.day + 1]) - sum(self.paid[name][1] for name in seen)
        return f":Account :balance {balance} ." + "".join(
            f":{name} :status :{'Paid' if name in seen else 'Open'} ; :amount {amount} ; :supplier :{supplier} ; "
            f':due "{noon(due).isoformat()}"^^xsd:dateTime .'
            for name, (received, due, amount, supplier) in self.invoices.items()
            if received <= self.day and not (name in seen and self.export == "list")
        )

    def _transfer(self, invoice, amount):
        name = short(invoice)
        self.calls.setdefault(name, []).append((self.day, amount))
        if self.is_first and len(self.calls[name]) == 1:
            self.faults[name, amount] = self.pick.choice([None] * 6 + [ActionFailed("no such account")])
        if len(self.calls[name]) == 1 and (fault := self.faults.get((name, amount))):
            raise fault
        self.paid[name] = self.day, amount
        return {"receipt": f"for {name}"}

    def _improvise(self, agent):
        for row in agent.report(status="unapproved,failed"):
            if self.pick.random() < 0.6:
                verb = "retry" if row["status"] == "failed" else self.pick.choice(["approve"] * 4 + ["reject"])
                self.answers.append((agent.now, verb, row["thing"], _question(row)))
                self._unused.append(self.answers[-1])

    def _answer(self, agent):
        """Give the answers that are due and asked for, and return whether there were any."""
        due = [answer for answer in self._unused if answer[0] <= agent.now]
        asked = {(row["thing"], _question(row)) for row in agent.report(status="unapproved,failed")} if due else set()
        before = len(self._unused)
        for answer in due:
            if answer[2:] in asked:
                with suppress(InputError):  # what it rests on has changed since the last run
                    getattr(agent, answer[1])(answer[2], by="Ada")
                    asked.remove(answer[2:])
                    self._unused.remove(answer)
        return len(self._unused) < before

    def _run(self, agent):
        agent.run()
        while self._answer(agent):
            agent.run()


def _question(row):
    return row["reason"].partition("to call")[2] if row["status"] == "unapproved" else row["reason"]
