"""After an erase, no file of the store holds the source's values, whichever part of the engine had kept them."""

import pytest

from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
from tests.stories import NOW, make_agent, tell, values

SECRETS = ("zeldaquux", "7654321", "8675309", "8675308", "inv-secret", "oddvalue")
WORLD = """:acct :balance 8675309 .
    :inv-secret-1 :status :Open ; :amount 7654321 ; :payee "ZeldaQuux" ; :note "zeldaquux's claim" ."""
GOAL = """:status a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
    :Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" ; eng:achieved "?i :status :Paid" .
    :Plan a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( :Transfer ) ; eng:context '''?i :amount ?a ; :payee ?p .
        :acct :balance ?b FILTER NOT EXISTS { ?i :held true } BIND(?b - ?a AS ?rest)''' .
    :Transfer a bdi:Task ; eng:call "pay" ; eng:assert "?i :status :Paid . :acct :balance ?rest" .
"""
ACTIONS = "@action\ndef pay(p: str, a: int): ...\n@action\ndef hang(p: str): raise TimeoutError"
APPROVAL = GOAL + ":Plan eng:needsApproval true ."
HOLD = GOAL + ':Hold a eng:Rule ; eng:when "?i :risk ?r FILTER(?r > 5)" ; eng:then "?i :held true" .'
HABIT = (
    GOAL.split(":Plan")[0]
    + """:Pay eng:mayUse :Mark ; eng:guidance "Pay what is owed." .
    :Mark a bdi:Task ; eng:requires "?i :amount ?a" ; eng:assert "?i :status :Paid" ."""
)
BLANK = WORLD.replace(":inv-secret-1", '[] :number "inv-secret-1" ;')


def reload(agent, world=WORLD):
    tell(agent, world.replace("8675309", "8675308"))
    agent.run()


def shown_paid(agent):
    reload(agent, WORLD.replace("Open", "Paid"))


def approve(agent):
    agent.approve("inv-secret-1")
    agent.run()


def overtake(agent):
    reload(agent)
    agent.resolve("inv-secret-1", done=True)
    agent.run()


STORIES = {
    "a payment that no load has followed": (GOAL, WORLD, lambda agent: None),
    "an adjusted amount": (GOAL, WORLD, reload),
    "a payment that the source has shown": (GOAL, WORLD, shown_paid),
    "a payment that was in doubt": (GOAL.replace('"pay"', '"hang"'), WORLD, overtake),
    "an approval that is awaited": (APPROVAL, WORLD, lambda agent: agent.status()),
    "an approval that was acted on": (APPROVAL, WORLD, approve),
    "a rejection": (APPROVAL, WORLD, lambda agent: (agent.reject("inv-secret-1"), agent.run())),
    "an unknown conclusion": (HOLD, WORLD + ':inv-secret-1 :risk "oddvalue" .', reload),
    "an ambiguous context": (GOAL, WORLD + ':inv-secret-1 :payee "oddvalue" .', reload),
    "a habit's cases": (HABIT, WORLD, reload),
    "a followed blank node": (GOAL, BLANK, lambda agent: reload(agent, BLANK)),
    "a blank node with a key": (
        GOAL + ":Bill owl:hasKey ( :number ) .",
        BLANK.replace("[]", "[] a :Bill ;"),
        lambda agent: reload(agent, BLANK.replace("[]", "[] a :Bill ; :extra 1 ;")),
    ),
}


@pytest.mark.parametrize(("definition", "world", "go_on"), STORIES.values(), ids=STORIES)
def test_nothing_of_the_source_is_left(tmp_path, definition, world, go_on):
    store, model = tmp_path / "store", ScriptedModel(lambda prompt: prompt.choices[0])
    with make_agent(tmp_path, definition, ACTIONS, store=store, model=model) as agent:
        tell(agent, world)
        agent.run()
        go_on(agent)
    with (tmp_path / "agent.ttl").open("a") as file:
        file.write(":Agent rdfs:label 'a later version' .")
    with Agent(tmp_path / "agent.ttl", store=store, now=NOW) as agent:
        agent.run()
        assert "zeldaquux" in agent.export(what="all").lower()
        agent.forget("world", erase=True)
        assert agent.validate().record_ok
        left = agent.export(what="all").lower()
    left += "".join(
        file.read_bytes().decode("latin-1").lower() for file in tmp_path.glob("store*/**/*") if file.is_file()
    )
    assert [secret for secret in SECRETS if secret in left] == []


@pytest.mark.filterwarnings("ignore::bdi_engine.BadValueWarning")
def test_a_hold_stays_unknown_though_its_rule_computed_a_number_that_is_erased(tmp_path):
    rule = """:Hold a eng:Rule ; eng:then "?i :held true" ;
        eng:when "?i :amount ?a ; :limit ?most BIND(?a * 2 AS ?twice) FILTER(?twice > ?most)" ."""
    with make_agent(tmp_path, GOAL + rule, ACTIONS, store=tmp_path / "store") as agent:
        tell(agent, ':acct :balance 900 . :inv :status :Open ; :amount 100 ; :payee "Ann" ; :limit "9,00" .')
        tell(agent, ":parcel :weight 200 .", "other")
        assert agent.run().calls == []
        agent.forget("other", erase=True)
        assert agent.run().calls == []
        assert values(agent, ":inv :status ?x") == ["Open"]
