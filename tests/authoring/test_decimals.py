from pathlib import Path

import pytest

from bdi_engine import Agent

WORLD = ":bank :balance 1000.00 . :a :amount 250.00 ; :line :l, :m . :l :net 0.25 . :m :net 0.75 ."


def goal(expression, tasks='[ eng:call "pay" ; eng:assert ":bank :balance ?rest" ]'):
    return f""":balance a owl:FunctionalProperty .
        :Pay a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :amount ?any" .
        :Do a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( {tasks} ) ; eng:context '''?x :amount ?amount .
            :bank :balance ?balance {{ SELECT (SUM(?net) AS ?sum) {{ ?x :line/:net ?net }} }}
            BIND({expression} AS ?rest) FILTER(?rest - 0 >= 0)''' ."""


def balance(agent):
    return str(agent.query("SELECT ?balance { :bank :balance ?balance }")[0].balance)


@pytest.mark.parametrize(
    ("expression", "rest"),
    [
        ("?balance - ?amount", "750.00"),
        ("?amount * 0.025", "6.25"),
        ("?balance * 0.025", "25.00"),
        ("?amount / 16", "15.625"),
        ("ROUND(?amount / 4 * 100) / 100", "62.50"),
        ("IF(?amount > 1, ?sum, 0)", "1.00"),
        ("ROUND(?amount / 3)", "83"),
    ],
)
def test_a_calculated_amount_keeps_its_decimals(write, tell, expression, rest):
    given = []
    with Agent(write(goal(expression)), actions={"pay": lambda rest: given.append(str(rest))}) as agent:
        tell(agent, WORLD)
        agent.run()
        agent.export("world.nt")
        assert given == [rest] == [balance(agent)]
        assert f'/balance> "{rest}"^^' in Path("world.nt").read_text()
        assert f"{rest} (rest minus 0) is at least 0" in str(agent.explain(":a"))
        assert f"- {rest} (rest) is " in str(agent.explain(":a"))


def test_so_does_the_result_of_a_function(write, tell):
    python = "@function\ndef fee(amount: Decimal) -> Decimal: return amount / 100\n@action\ndef pay(): pass"
    with Agent(write(goal(":fee(?amount)"), python)) as agent:
        tell(agent, WORLD)
        agent.run()
        assert balance(agent) == "2.50"


def test_so_does_a_debit_from_a_balance_that_has_moved(write, tell):
    tasks = '[ eng:call "pay" ] [ eng:waitFor "?x :ok true" ; eng:assert ":bank :balance ?rest" ]'
    with Agent(write(goal("?balance - ?amount", tasks)), actions={"pay": lambda: None}) as agent:
        tell(agent, WORLD)
        agent.run()
        tell(agent, WORLD.replace("1000.00", "2000.00") + ":a :ok true .")
        agent.run()
        assert balance(agent) == "1750.00"


def test_so_does_a_debit_from_a_report_that_lags(write, tell):
    tasks = '[ eng:assert ":bank :balance ?rest . ?x :status :Paid" ]'
    with Agent(write(":status a owl:FunctionalProperty ." + goal("?balance - ?amount", tasks))) as agent:
        tell(agent, WORLD + ":a :status :Open .")
        agent.run()
        tell(agent, WORLD.replace("1000.00", "1200.00") + ":a :status :Open .")
        assert balance(agent) == "950.00"


def test_so_do_a_conclusion_a_proposal_and_a_test_that_failed(write, tell):
    rule = '[] a eng:Rule ; eng:when "?x :amount ?a BIND(?a * 2 AS ?b)" ; eng:then "?x :twice ?b" .'
    file = write(rule + goal("?balance - ?amount") + ":Do eng:needsApproval true .")
    with Agent(file, actions={"pay": lambda rest: None}) as agent:
        tell(agent, WORLD + ":b :amount 1250.00 .")
        agent.run()
        assert str(agent.query("SELECT ?b { :a :twice ?b }")[0].b) == "500.00"
        assert "-250.00 (rest minus 0) is less than 0" in str(agent.why_not(":b"))
        agent.approve(":a")
        agent.run()
        assert balance(agent) == "750.00"
