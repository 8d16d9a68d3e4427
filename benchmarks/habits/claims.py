"""Model calls for a stream of varied expense claims under guidance, with habits and without.

python -m benchmarks.habits.claims [CLAIMS] [--seed N]
"""

import argparse
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bdi_engine import Agent
from bdi_engine.testing import Prompt, ScriptedModel

HEAD = """@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix eng: <urn:bdi-engine:> .
@prefix : <https://example.org/claims#> .
"""
AGENT = """:Office a bdi:Agent .
:Settle a bdi:Goal ; eng:forEach "?claim" ; eng:when "?claim a :Claim" ; eng:achieved "?claim :settled ?how" ;
    eng:guidance "Given a receipt, pay meals up to 80, hotels to 250 and travel to 500. Escalate anything odd." ;
    eng:mayUse :Register, :Pay, :Escalate .
:Register eng:requires "FILTER NOT EXISTS { ?claim :registered true }" ; eng:assert "?claim :registered true" .
:Pay eng:requires "?claim :registered true" ; eng:assert "?claim :settled :Paid" .
:Escalate eng:requires "?claim :registered true" ; eng:assert "?claim :settled :Escalated" .
"""
NAMESPACE, OUTCOMES = "https://example.org/claims#", {"Pay": "Paid", "Escalate": "Escalated"}
LIMITS = {"Meal": 80, "Hotel": 250, "Travel": 500}


class Claim(NamedTuple):
    kind: str
    amount: float
    has_receipt: bool
    is_odd: bool

    @property
    def step(self) -> str:
        return "Pay" if self.amount <= LIMITS[self.kind] and self.has_receipt and not self.is_odd else "Escalate"


def claims(count: int, seed: int) -> Iterator[Claim]:
    """One in seven is over its limit, one in twenty lacks a receipt, and one in a hundred has a note."""
    dice = random.Random(seed)
    for kind in dice.choices(list(LIMITS), k=count):
        amount = round(LIMITS[kind] * dice.lognormvariate(-0.75, 0.7), 2)
        yield Claim(kind, amount, dice.random() > 0.05, dice.random() < 0.01)


def settle(stream: Sequence[Claim], *, learns: bool) -> tuple[int, int]:
    """Return the model's calls, and how many claims were settled otherwise than it would have."""

    def answer(prompt: Prompt) -> str:
        number = int(re.findall(r"For: \S*?(\d+)", prompt.text)[0])
        return "Register" if "Register" in prompt.choices else stream[number].step

    with TemporaryDirectory() as folder:
        (file := Path(folder, "agent.ttl")).write_text(f"{HEAD}{AGENT}:Settle eng:learns {str(learns).lower()} .")
        calls = 0
        with Agent(file, now="2026-05-15", model=ScriptedModel(answer)) as agent:
            for number, (kind, amount, has_receipt, is_odd) in enumerate(stream):
                facts = f':amount {amount:.2f} ; :for :{kind} ; :receipt {str(has_receipt).lower()} ; :ref "R-{number}"'
                note = ' ; :note "The receipt looks altered."' * is_odd
                agent.load(text=f"{HEAD}:c{number} a :Claim ; {facts}{note} .", source="claims", append=True)
                calls += agent.run().cost.calls
            settled = {row.claim: row.how for row in agent.query("SELECT ?claim ?how { ?claim :settled ?how }")}
    due = ((f"{NAMESPACE}c{number}", NAMESPACE + OUTCOMES[claim.step]) for number, claim in enumerate(stream))
    return calls, sum(settled.get(claim) != how for claim, how in due)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", type=int, nargs="?", default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for learns in (True, False):
        made, otherwise = settle(list(claims(options.claims, options.seed)), learns=learns)
        print(f"{'With' if learns else 'Without'} habits: {made:,} model calls; {otherwise} settled otherwise.")
