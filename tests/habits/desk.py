"""An order desk with no written plan. Its actions keep their books and troubles in the working directory."""

import re
from pathlib import Path

from bdi_engine.testing import ScriptedModel
from tests.stories import make_agent, tell

GOAL = """
:stage a owl:FunctionalProperty .
:Fulfil a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ; eng:achieved "?order :stage :Shipped" ;
    eng:mayUse :Peek, :Reserve, :Pay, :Sign, :Ship .
:Peek eng:call "peek" ; eng:mayRemain true .
:Sign eng:call "sign" ; eng:mayRemain true ; eng:assert "?order :signed true" .
:Reserve eng:requires "?order :inStock true FILTER NOT EXISTS { ?order :stage ?stage }" ; eng:call "reserve" ;
    eng:assert "?order :stage :Reserved" ; eng:undo [ eng:call "release" ; eng:retract "?order :stage :Reserved" ] .
:Pay eng:requires "?order :stage :Reserved" ; eng:open "?amount" ; eng:call "pay" ;
    eng:assert "?order :stage :Paid ; :paid ?amount" .
:Ship eng:requires "?order :stage :Paid" ; eng:call "ship" ; eng:assert "?order :stage :Shipped" .
"""

ACTIONS = """
import os
from decimal import Decimal
from pathlib import Path
from typing import Literal

def do(name, order, *more):
    order = order.rpartition("/")[2]
    troubles = Path("troubles").read_text().split() if Path("troubles").exists() else []
    books = Path("books").read_text() if Path("books").exists() else ""
    if f"refuse-{name}" in troubles or (f"unsigned-{name}" in troubles and f"sign {order}" not in books):
        with open("refusals", "a") as refusals:
            print(name, order, file=refusals)
        if "once" in troubles:
            Path("troubles").unlink()
        raise ActionFailed("not now")
    with open("books", "a") as lines:
        print(name, order, *more, file=lines)
    if f"doubt-{name}" in troubles:
        raise TimeoutError("no answer")
    if f"kill-{name}" in troubles:
        Path("troubles").unlink()
        os.kill(os.getpid(), 9)

@action
def peek(order: str):
    do("peek", order)
    return {"page": "There is nothing new to see."}
@action
def sign(order: str): do("sign", order)
@action
def reserve(order: str):
    do("reserve", order)
    return {"ticket": f"ticket-of-{order.rpartition('/')[2]}"}
@action
def release(order: str): do("release", order)
@action
def pay(order: str, amount: Decimal): do("pay", order, amount)
@action
def ship(order: str, ticket: str): do("ship", order, ticket)
@action
def label(order: str, text: str): do("label", order, text)
@action
def post(order: str, speed: Literal["slow", "fast"]): do("post", order, speed)
"""


def desk(folder, model=None, more="", goal=GOAL, **options):
    return make_agent(folder, goal + more, ACTIONS, model=model, **options)


def order(agent, name, facts=None):
    facts = f":amount {10 + int(name[1:])}" if facts is None else facts
    tell(agent, f":{name} a :Order ; :inStock true ; {facts} .", source=name)


def trouble(*words):
    Path("troubles").write_text(" ".join(words), encoding="utf-8")


def books(name="", file="books"):
    """The calls that took effect, for one order without its name."""
    lines = Path(file).read_text(encoding="utf-8").splitlines() if Path(file).exists() else []
    return [line.replace(f" {name}", "", 1) for line in lines if line.split()[1] == name] if name else lines


def shown(prompt, predicate):
    return re.findall(rf"{predicate} (.*)", prompt.text.partition("# Workspace")[2])[0].strip('"')


def sensible(prompt):
    if "FAILED" in prompt.text and "Sign" in prompt.choices and ":signed" not in prompt.text:
        return {"choice": "Sign", "then": "again", "reason": "It may want a signature."}
    choice = next((name for name in ("Reserve", "Pay", "Ship") if name in prompt.choices), "stop")
    arguments = {"amount": float(shown(prompt, ":amount"))} if choice == "Pay" else {}
    return {"choice": choice, "arguments": arguments, "reason": f"{choice} comes next."}


def clerk(*first):
    """A model that gives these answers, and then sensible ones."""
    return ScriptedModel(*first, sensible)


def pays(amount):
    return {"choice": "Pay", "arguments": {"amount": amount}}


def steps(agent):
    return [habit.steps for habit in agent.habits()]
