"""A world that moves while the model thinks: no answer is used against it, and no question is put off for ever."""

import time

import pytest

from bdi_engine.deliberation.limits import Traffic
from bdi_engine.testing import ScriptedModel
from tests.deliberation.claims import CLAIMS, QUICK, Oracle, at_rest, claims, step_until
from tests.stories import make_agent, statuses, tell, values

METERED = """:Refund a bdi:Plan ; bdi:addresses :Settle ; eng:context ":Till :balance ?b" ;
    eng:tasks ( [ eng:assert "?claim :status :Refunded ; :tillWas ?b" ] ) ."""


def answers_until_at_rest(agent, model, meanwhile, answer=lambda prompt: "Refuse", most=12):
    """`meanwhile(n)` happens while the model thinks for the nth time."""
    for count in range(most):
        report = step_until(agent, lambda report: at_rest(report) or not model.asked.empty())
        if at_rest(report):
            return count
        meanwhile(count + 1)
        model.answers.put(answer(model.asked.get()))
    return most


@pytest.mark.parametrize(
    ("news", "append"),
    [(":Ann :mood {n} .", False), (":Reading{n} :on :C0 ; :value {n} .", True), (":Till :balance {n} .", False)],
    ids=["a reading", "a stream of new things", "an option's value"],
)
def test_what_never_stands_still_does_not_put_off_the_decision(tmp_path, news, append):
    model = Oracle()
    with make_agent(tmp_path, f"{CLAIMS} {METERED} :Agent {QUICK}", model=model) as agent:
        tell(agent, claims(1))
        tell(agent, f":Till :balance 0 . {news.format(n=0)}", source="sensor")

        def meanwhile(n):
            tell(agent, f":Till :balance {n * ('Till' in news)} . {news.format(n=n)}", source="sensor", append=append)

        assert answers_until_at_rest(agent, model, meanwhile, lambda prompt: "Refund") == 3
        assert values(agent, ":C0 :tillWas ?x") == [3 * ("Till" in news)]


@pytest.mark.parametrize(
    ("news", "cites"), [(':Ann :said "No, make it {n}." .', False), (":Ann :mood {n} .", True)], ids=["prose", "cited"]
)
def test_a_question_that_the_world_keeps_overtaking_is_left_to_a_person(tmp_path, news, cites):
    model = Oracle()
    with make_agent(tmp_path, f"{CLAIMS} :Agent {QUICK}", model=model) as agent:
        tell(agent, claims(1))

        def meanwhile(n):
            tell(agent, news.format(n=n), source="mail")

        def answer(prompt):
            return {"choice": "Refuse", "cites": list(prompt.beliefs) * cites}

        meanwhile(0)
        assert answers_until_at_rest(agent, model, meanwhile, answer) == 8
        assert "changes faster than the model answers" in " ".join(str(agent.status()).split())
        agent.decide("C0", "Refuse")
        agent.step()
        assert (statuses(agent, ":C0"), len(model.prompts)) == (["achieved"], 8)


def test_a_thing_of_another_kind_amid_a_stream_outdates_the_answer(tmp_path):
    model = Oracle()
    with make_agent(tmp_path, f"{CLAIMS} :Agent {QUICK}", model=model) as agent:
        tell(agent, claims(1))

        def meanwhile(n):
            news = f":N{n} a {':Alarm' if n == 3 else ':Reading'} ; :on :C0 ; :value {n} ."
            tell(agent, news * (n <= 3), source="sensor", append=True)

        assert answers_until_at_rest(agent, model, meanwhile) == 4
        assert "is an alarm" in model.prompts[-1].text


def test_the_settling_of_a_thing_that_is_linked_to_this_one_outdates_the_answer(tmp_path):
    pay = ':Pay a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?claim :status :Paid" ] ) .'
    model = ScriptedModel(lambda prompt: "Refuse" if "has status Paid" in prompt.text else "Pay")
    with make_agent(tmp_path, CLAIMS + pay, model=model) as agent:
        tell(agent, f"{claims(2)} :C0 :duplicates :C1 .")
        agent.run()
        assert values(agent, "?x :status :Paid") == ["C1"]


def test_a_plan_that_notes_the_time_takes_one_call_on_a_running_clock(tmp_path):
    stamp = """:Stamp a bdi:Plan ; bdi:addresses :Settle ; eng:context "BIND(NOW() AS ?at)" ;
        eng:tasks ( [ eng:assert "?claim :status :Closed ; :closedAt ?at" ] ) ."""
    model = ScriptedModel(lambda prompt: time.sleep(1.1) or "Stamp")  # the agent's clock moves by whole seconds
    with make_agent(tmp_path, CLAIMS + stamp, model=model, now=None) as agent:
        tell(agent, claims(1))
        assert (agent.run().cost.calls, statuses(agent, ":C0")) == (1, ["achieved"])


def test_a_change_of_load_outdates_no_answer(tmp_path):
    model, traffic = Oracle(), Traffic()
    settings = f":Agent eng:queueLoad 1 ; eng:summarises false ; {QUICK}"
    with make_agent(tmp_path, CLAIMS + settings, model=model, traffic=traffic) as agent:
        tell(agent, claims(1) + "".join(f':M{n} :on{n} :C0 ; :text "{f"word{n} " * 300}" .' for n in range(4)))

        def crowd(n):
            traffic.queue += 100
            agent.step()

        assert answers_until_at_rest(agent, model, crowd) == 1


def test_the_cache_does_not_repeat_a_choice_that_has_failed_since(tmp_path):
    goal = """:Mend a bdi:Goal ; eng:forEach "?pump" ; eng:when "?pump :is :Stuck" ; eng:repeats true ;
        eng:guidance "Restart it, unless that has failed." .
        :Restart a bdi:Plan ; bdi:addresses :Mend ; eng:tasks ( [ eng:call "restart" ] ) ."""
    model = ScriptedModel(lambda prompt: "wait" if "the goal is failed" in prompt.text else "Restart")
    with make_agent(tmp_path, goal, "@action\ndef restart(): raise ActionFailed('burnt out')", model=model) as agent:
        for state in ("Stuck", "Idle", "Stuck"):
            tell(agent, f":Pump :is :{state} .")
            report = agent.run()
        assert (report.cost.cached, report.cost.calls, report.calls) == (0, 1, [])
