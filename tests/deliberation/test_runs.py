"""A run with many questions: several at once, under caps, in order, and never on an outdated answer."""

import random
import re
import threading
import time

import pytest

from bdi_engine import Agent
from bdi_engine.deliberation.chat import ChatModel
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.model import ModelUnreachableError, PromptTooLongError
from bdi_engine.testing import Reply, ScriptedModel
from tests.deliberation.claims import CLAIMS, PATIENCE, claims
from tests.deliberation.payables import clerk, dispute
from tests.deliberation.service import chooses, fails
from tests.stories import NOW, make_agent, statuses, tell, values

REFUND = """:Refund a bdi:Plan ; bdi:addresses :Settle ;
    eng:context ":Till :balance ?b . FILTER(?b >= 100) BIND(?b - 100 AS ?rest)" ;
    eng:tasks ( [ eng:assert "?claim :status :Refunded . :Till :balance ?rest" ] ) ."""


def claim_in(prompt):
    return int(re.search(r"For: :C(\d+)", prompt.text)[1])


def test_four_questions_are_with_the_model_at_once_and_none_is_asked_twice(tmp_path):
    together, most, under_way = threading.Barrier(4), [0], set()

    def answer(prompt):
        under_way.add(claim := claim_in(prompt))
        most[0] = max(most[0], len(under_way))
        if claim >= 8:
            together.wait(PATIENCE)
        under_way.remove(claim)
        return "Refuse"

    with make_agent(tmp_path, CLAIMS, model=ScriptedModel(answer)) as agent:
        tell(agent, claims(12))
        report = agent.run()
        assert (len(values(agent, "?x :status :Refused")), report.cost.calls, most[0]) == (12, 12, 4)


def test_scarce_money_goes_by_urgency_whichever_answer_comes_first(tmp_path):
    def outcome(seed):
        def answer(prompt):
            time.sleep(random.Random(seed * 100 + claim_in(prompt)).random() / 100)
            return "Refund" if "Refund" in prompt.choices else "Refuse"

        with make_agent(tmp_path, CLAIMS + REFUND, model=ScriptedModel(answer)) as agent:
            tell(agent, f":Till :balance 300 . {claims(10)}")
            calls = agent.run().cost.calls
            return values(agent, "?x :status :Refunded"), values(agent, ":Till :balance ?x"), calls

    first, *others = map(outcome, range(4))
    assert (first[:2], others) == ((["C7", "C8", "C9"], [0]), [first] * 3)
    assert first[2] < 20


def test_an_answer_is_not_used_once_an_earlier_one_has_changed_what_it_saw(tmp_path):
    ban = """:Ban a bdi:Plan ; bdi:addresses :Settle ;
        eng:tasks ( [ eng:assert "?claim :status :Closed . :Ann :banned true" ] ) ."""
    model = ScriptedModel(lambda prompt: "Refuse" if "Ann is banned" in prompt.text else "Ban")
    with make_agent(tmp_path, CLAIMS + ban, model=model) as agent:
        tell(agent, claims(2))
        agent.run()
        assert (values(agent, "?x :status :Closed"), values(agent, "?x :status :Refused")) == (["C1"], ["C0"])
        assert "an answer that the world had overtaken" in str(agent.explain(":C0"))


def test_what_needs_no_model_is_done_and_saved_while_the_model_thinks_and_the_run_can_be_stopped():
    go_on = threading.Event()

    def answer(prompt):
        agent.stop()
        go_on.wait(PATIENCE)
        return "AcceptCharge"

    with clerk(ScriptedModel(answer), more="ex:SettleDispute eng:urgency 1 .") as agent:
        report = agent.run()
        go_on.set()
        assert (report.stopped, len(report.calls), dispute(agent)) == (True, 1, "undecided")


@pytest.mark.parametrize(
    ("cap", "words"), [("eng:callsPerRun 7", "eng:callsPerRun 7"), ("eng:tokensPerRun 7000", "the model's tokens")]
)
def test_a_cap_is_reported_and_the_next_run_goes_on(tmp_path, cap, words):
    model = ScriptedModel(lambda prompt: Reply('{"choice": "Refuse"}', 900, 100))
    with make_agent(tmp_path, f"{CLAIMS} :Agent {cap} .", model=model) as agent:
        tell(agent, claims(10))
        [problem] = agent.run().problems
        assert words in problem
        assert problem.endswith("Questions left for the next run: 3.")
        assert (values(agent, "?x :status :Disputed"), len(model.prompts)) == (["C0", "C1", "C2"], 7)
        assert agent.run().ok
        assert (values(agent, "?x :status :Disputed"), len(model.prompts)) == ([], 10)


def test_answers_that_are_sent_back_count_against_the_cap(tmp_path):
    model = ScriptedModel(lambda prompt: "Nonsense")
    with make_agent(tmp_path, f"{CLAIMS} :Agent eng:callsPerRun 29 .", model=model) as agent:
        tell(agent, claims(20))
        assert (agent.run().cost.calls, len(model.prompts)) == (29, 29)


def test_a_service_that_is_only_overloaded_is_asked_less_at_once(tmp_path):
    refused = set()

    def answer(prompt):
        if claim_in(prompt) == 2 and not refused:
            refused.add(2)
            raise ModelUnreachableError("Too many at once.")
        return "Refuse"

    with make_agent(tmp_path, CLAIMS, model=ScriptedModel(answer)) as agent:
        tell(agent, claims(4))
        assert agent.run().ok
        assert len(values(agent, "?x :status :Refused")) == 4


def test_a_question_too_long_for_the_model_is_cut_and_asked_again(tmp_path):
    def answer(prompt):
        if len(prompt.text) > 2000:
            raise PromptTooLongError("Too long.")
        return "Refuse"

    model = ScriptedModel(answer)
    with make_agent(tmp_path, CLAIMS, model=model) as agent:
        tell(agent, claims(1) + "".join(f':M{n} :on{n} :C0 ; :text "{f"word{n} " * 100}" .' for n in range(4)))
        assert agent.run().ok
        assert (statuses(agent, ":C0"), len(model.prompts) > 1) == (["achieved"], True)


def test_a_fault_in_a_users_own_model_reaches_the_caller(tmp_path):
    with make_agent(tmp_path, CLAIMS, model=ScriptedModel(lambda prompt: 1 / 0)) as agent:
        tell(agent, claims(1))
        with pytest.raises(ZeroDivisionError):
            agent.run()


def test_many_failing_options_are_no_restlessness(tmp_path):
    plans = "".join(
        f':Try{n} a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:requires ":No :such :Thing" ] ) .'
        for n in range(12)
    )
    with make_agent(tmp_path, CLAIMS + plans, model=ScriptedModel(lambda prompt: prompt.choices[-2])) as agent:
        tell(agent, claims(1))
        assert agent.run().ok
        assert statuses(agent, ":C0") == ["achieved"]


def test_an_identical_question_is_answered_from_the_cache_even_after_a_restart(tmp_path):
    model = ScriptedModel(lambda prompt: {"choice": "wait", "cites": list(prompt.beliefs), "confidence": 0.8})
    make_agent(tmp_path, CLAIMS).close()

    def calls_after(turtle, now=NOW, asked=model):
        with Agent(tmp_path / "agent.ttl", store="store", now=now, model=asked) as agent:
            tell(agent, turtle)
            cost = agent.run().cost
            return cost.calls, cost.cached

    one, twin = ":C0 :status :Disputed ; :urgency 1 ", ":C1 :status :Disputed ; :urgency 1 "
    assert calls_after(f"{one}; :note 1 .") == (1, 0)
    assert calls_after(f"{one}; :note 2 .") == (1, 0)
    assert calls_after(f"{one}; :note 1 .") == (0, 1)
    assert calls_after(f"{twin}; :note 1 .") == (1, 0)
    assert calls_after(f"{twin}; :note 2 .") == (1, 0)
    assert calls_after(f"{twin}; :note 1 .", asked=ScriptedModel("wait", name="other")) == (1, 0)
    assert calls_after(f"{twin}; :note 2 .", now="2026-05-15T10:00:01Z") == (1, 0)


def test_the_cost_is_in_the_record_in_status_and_in_a_backup(service):
    service.responses = [chooses("Nonsense"), chooses("AcceptCharge")]
    with clerk("small") as agent:
        assert "The model: 2 calls, 200 tokens in and 20 out" in agent.run().summary
        [row] = agent.query("SELECT * { [] eng:modelCalls ?calls ; eng:promptTokens ?tokens ; eng:latencyMs ?ms }")
        assert (row.calls, row.tokens) == (2, 200)
        assert "It took 2 calls, 200 tokens in and 20 out" in str(agent.explain("INV-46"))
        agent.export("backup.trig", what="all")
    with Agent(store="restored", now=NOW) as restored:
        restored.restore("backup.trig")
        assert "In all: 2 calls, 200 tokens in and 20 out" in str(restored.status())
        assert restored.latest_decision.choice == "AcceptCharge"


def test_a_change_has_only_the_waiting_questions_near_it_looked_at(tmp_path, monkeypatch):
    looked_at, question = set(), Chooser.question
    model = ScriptedModel(lambda prompt: "wait")
    with make_agent(tmp_path, f'{CLAIMS} :Settle eng:show ":Policy :text ?text" .', model=model) as agent:
        tell(agent, "".join(f":C{n} :status :Disputed ; :urgency 1 ; :of :P{n} ." for n in range(40)))
        agent.run()
        monkeypatch.setattr(
            Chooser, "question", lambda c, d, *a, **k: looked_at.update(d.things) or question(c, d, *a, **k)
        )
        tell(agent, ':Canteen :serves "soup" .', source="canteen")
        assert (agent.run().cost.calls, looked_at) == (0, set())
        tell(agent, ':Memo :about :P7 ; :text "Call me." .', source="mail")
        assert (agent.run().cost.calls, looked_at) == (1, {"<https://example.org/C7>"})
        tell(agent, ':Memo :about :P7 ; :text "Never mind." .', source="mail")
        assert agent.run().cost.calls == 1
        tell(agent, ':Policy :text "Be strict." .', source="board")
        assert agent.run().cost.calls == 40


def test_a_question_that_waits_is_not_asked_again_for_each_of_its_neighbours(tmp_path):
    model = ScriptedModel(lambda prompt: "wait" if claim_in(prompt) >= 6 else "Refuse")
    with make_agent(tmp_path, CLAIMS, model=model) as agent:
        tell(agent, claims(9))
        assert agent.run().cost.calls <= 9 + 3
        assert values(agent, "?x :status :Disputed") == ["C6", "C7", "C8"]


def test_a_change_seen_by_a_run_without_a_model_reopens_the_question_for_the_next_with_one(tmp_path):
    with make_agent(tmp_path, CLAIMS, model=ScriptedModel("wait"), store="store") as agent:
        tell(agent, claims(1))
        agent.run()
    with make_agent(tmp_path, CLAIMS, store="store") as agent:
        tell(agent, ':Memo :about :C0 ; :text "Forged." .', source="mail")
        agent.run()
    with make_agent(tmp_path, CLAIMS, model=ScriptedModel("Refuse"), store="store") as agent:
        agent.run()
        assert statuses(agent, ":C0") == ["achieved"]


@pytest.mark.parametrize("at_once", [1, 4])
@pytest.mark.parametrize(("failing", "left", "most"), [("C7", 1, 9), ("C", 8, 4)], ids=["one question", "all"])
def test_a_question_that_the_service_fails_on_holds_up_no_other(tmp_path, service, at_once, failing, left, most):
    service.responses = [lambda text: fails(500, "Crashed.") if f"For: :{failing}" in text else chooses("Refuse")]
    with make_agent(tmp_path, f"{CLAIMS} :Agent eng:callsAtOnce {at_once} .", model=ChatModel("m", retries=0)) as agent:
        tell(agent, claims(8))
        [problem] = agent.run().problems
        assert "Crashed." in problem
        assert (len(values(agent, "?x :status :Disputed")), len(service.requests) <= most) == (left, True)
