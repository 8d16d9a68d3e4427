"""A world that moves while the model thinks: no answer is used against it, and no question is put off for ever."""

import time

import pytest

from bdi_engine.deliberation.limits import Traffic
from bdi_engine.testing import ScriptedModel
from tests.deliberation.claims import CLAIMS, PATIENCE, QUICK, Oracle, at_rest, claims, step_until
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
    ("news", "choices"),
    [
        (':Ann :said "No, make it {n}." .', ["Refuse"]),
        (":Ann :mood :Mood{n} .", ["Refuse"]),
        (":Ann :mood {n} .", ["Refuse", "wait"]),
    ],
    ids=["prose", "ever new states", "a number that sways the model"],
)
def test_a_question_that_the_world_keeps_overtaking_is_left_to_a_person(tmp_path, news, choices):
    model = Oracle()
    with make_agent(tmp_path, f"{CLAIMS} :Agent {QUICK}", model=model) as agent:
        tell(agent, claims(1))

        def meanwhile(n):
            tell(agent, news.format(n=n), source="mail")

        def answer(prompt):
            return choices[len(model.prompts) % len(choices)]

        meanwhile(0)
        assert answers_until_at_rest(agent, model, meanwhile, answer) == 8
        assert "changes faster than the model answers" in " ".join(str(agent.status()).split())
        agent.decide("C0", "Refuse")
        agent.step()
        assert (statuses(agent, ":C0"), len(model.prompts)) == (["achieved"], 8)


CASE = ":C{} :status :Disputed ; :urgency 0.001 ; :of :Ann ."
ALERT = ':A{} a :Alert ; :on :C0 ; :level "{}" ; :at "2026-05-15T08:59:{}Z"^^xsd:dateTime .'
STANDS, LAPSES = True, False


@pytest.mark.parametrize(
    ("before", "after", "cites", "verdict"),
    [
        (":Ann :load 70 .", ":Ann :load 73 .", False, STANDS),
        (":Ann :load 70 .", ":Ann :load 73 .", True, STANDS),
        (":Ann :load 50 .", ":Ann :load 73 .", False, LAPSES),
        (":Ann :load 79 .", ":Ann :load 81 .", False, LAPSES),
        (":Ann :load 0.79 .", ":Ann :load 0.81 .", False, LAPSES),
        (":Ann :load 70 . :C0 :needs 72 .", ":Ann :load 73 . :C0 :needs 72 .", False, LAPSES),
        (":Ann :load 70 ; :age 3 .", ":Ann :age 3 .", False, LAPSES),
        (":C0 :amount 1000 .", ":C0 :amount 1001 .", False, LAPSES),
        (":Ann :rating :Good .", ":Ann :rating :Bad .", False, LAPSES),
        (ALERT.format(1, "low", 10), ALERT.format(1, "low", 10) + ALERT.format(2, "low", 50), False, STANDS),
        (ALERT.format(1, "low", 10), ALERT.format(1, "low", 10) + ALERT.format(2, "low", 50), True, LAPSES),
        (ALERT.format(1, "low", 10), ALERT.format(1, "low", 10) + ALERT.format(2, "high", 50), False, LAPSES),
        (":Ann :age 3 .", ":Ann :age 3 ." + CASE.format(1) + ':C1 :title "A new case" .', True, STANDS),
        (":Ann :age 3 .", ":Ann :age 3 ." + CASE.format(1) + ":C1 :duplicates :C0 .", False, LAPSES),
        (CASE.format(1), CASE.format(1) + ":C1 :forged true .", False, LAPSES),
        (CASE.format(1), CASE.format(1) + ':Memo :about :C1, :Ann ; :text "She forges them all." .', False, LAPSES),
    ],
)
def test_an_answer_lapses_only_for_a_change_that_could_matter(tmp_path, before, after, cites, verdict):
    goal = CLAIMS.replace("Be fair.", "Refuse above 80%.") + ":Agent eng:callsAtOnce 1 ."
    with make_agent(tmp_path, goal, model=(model := Oracle())) as agent:
        tell(agent, claims(1))
        tell(agent, before, source="news")
        agent.step()
        tell(agent, after, source="news")
        model.answers.put({"choice": "Refuse", "cites": list(model.asked.get(timeout=PATIENCE).beliefs) * cites})
        step_until(agent, lambda report: at_rest(report) or not model.asked.empty())
        assert (statuses(agent, ":C0") == ["achieved"]) == verdict
        model.answers.put("wait")


@pytest.mark.parametrize(("since", "calls"), [("2026-05-15T08:59:30Z", 1), ("2026-05-01T00:00:00Z", 2)])
def test_a_cited_number_may_drift_only_if_it_is_a_fresh_reading(tmp_path, since, calls):
    with make_agent(tmp_path, CLAIMS, model=(model := Oracle())) as agent:
        tell(agent, ":Ann :limit 1000 .", source="bank", valid_from=since)
        tell(agent, claims(1))

        def meanwhile(n):
            tell(agent, ":Ann :limit 990 .", source="bank")

        def answer(prompt):
            return {"choice": "Refuse", "cites": list(prompt.beliefs)}

        assert answers_until_at_rest(agent, model, meanwhile, answer) == calls
        assert (statuses(agent, ":C0"), "1000" in str(agent.explain(":C0"))) == (["achieved"], calls == 1)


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
