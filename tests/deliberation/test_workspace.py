"""What reaches the one who decides, and what does not."""

import json
import re

import pytest

from bdi_engine import Agent
from bdi_engine.attention.workspace import Workspace
from bdi_engine.errors import DefinitionError
from bdi_engine.journal.statements import Said
from bdi_engine.rdf.terms import XSD, local_name
from bdi_engine.testing import ScriptedModel
from benchmarks.needles.kinds import WITHIN_REACH
from benchmarks.needles.trial import Trial
from tests.deliberation.payables import NOTE, NOW, clerk, tell, values

PREFIXES = {"ex": "https://example.org/payables#"}
MEMO = "Acme bills some deliveries twice."


def waiting():
    return ScriptedModel(lambda prompt: "wait")


def invoices(numbers, status="ex:Paid"):
    return "".join(
        f"ex:Old-{n} a ex:Invoice ; ex:supplier ex:Acme ; ex:amount {n} ; ex:status {status} .\n" for n in numbers
    )


def recorded_workspaces(agent):
    return [Workspace.from_json(json.loads(text)) for text in values(agent, "[] eng:workspace ?x")]


def test_the_prompt_holds_the_workspace_and_nothing_else_of_the_world(service):
    with clerk("small", more='ex:Acme ex:pin "in the background" .') as agent:
        tell(agent, "far", "ex:Delivery-7 ex:driver ex:Ann . ex:Ann ex:doctor ex:Bo . ex:Bo ex:son ex:Cy .")
        tell(agent, "further", 'ex:Cy ex:notes "four links" .')
        agent.run()
        [workspace] = recorded_workspaces(agent)
        shown = "\n".join(workspace.lines(agent.prefixes))
    [prompt] = service.prompts
    assert NOTE in shown
    assert shown in prompt
    assert "ex:" not in prompt.replace(shown, "").replace("ex:INV-46", "")
    assert (len(workspace.slots), len(workspace.runners_up) > 0) == (7, True)
    for hidden in ("four links", "in the background", "balance"):
        assert hidden not in json.dumps(service.requests)


def test_runners_up_stay_out_of_the_prompt(service):
    with clerk("small") as agent:
        tell(agent, "mail", "".join(f'ex:Memo-{n} ex:concerns ex:Acme ; ex:text "Call {n}-{n}" .' for n in range(12)))
        agent.run()
        [workspace] = recorded_workspaces(agent)
    sent = json.dumps(service.requests)
    winners, losers = (
        [name.removeprefix("Memo-") for one in some if (name := local_name(one.about)).startswith("Memo-")]
        for some in (workspace.winners, workspace.runners_up)
    )
    assert {f"Call {n}-{n}" in sent for n in winners} == {True}
    assert {f"Call {n}-{n}" in sent or f"Memo-{n} " in sent for n in losers} == {False}


def test_a_person_decides_on_the_same_workspace_as_the_model():
    with clerk(waiting()) as agent:
        agent.run()
        assert NOTE in str(agent.status())
        agent.decide("INV-46", "RejectCharge")
        agent.run()
        models, persons = recorded_workspaces(agent)
    assert models == persons


def test_what_show_matches_is_there_however_far_away_even_from_the_background():
    model = waiting()
    more = """ex:SettleDispute eng:show "ex:Policy ex:text ?text", "ex:Account ex:balance ?balance" .
        ex:Policy ex:text "Be kind." ."""
    with clerk(model, more=more) as agent:
        agent.run()
    assert 'Policy has text "Be kind."' in model.prompts[0].text
    assert "Account has balance 750" in model.prompts[0].text


def test_one_memo_wins_over_a_suppliers_invoices_for_the_eighth_dispute_as_for_the_first():
    sizes = []
    for count in (300, 3000):
        model = waiting()
        with clerk(model) as agent:
            tell(agent, "mail", f'ex:Memo ex:concerns ex:Acme ; ex:text "{MEMO}" .')
            tell(agent, "ledger", invoices(range(7), "ex:Disputed") + invoices(range(7, count)))
            agent.run()
        assert [MEMO in prompt.text for prompt in model.prompts] == [True] * 8
        assert f"Group 1: {count + 3:,} things of the kind invoice" in model.prompts[0].text
        sizes.append(max(len(prompt.text) for prompt in model.prompts))
    assert sizes[1] < 1.05 * sizes[0]


RECORDS = """
ex:Acme ex:country ex:DE ; ex:bank ex:Bank ; ex:terms ex:Net30 ; ex:contact ex:Jo ; ex:carrier ex:Van .
ex:DE ex:vat 19 . ex:Bank ex:iban "DE1" . ex:Net30 ex:days 30 . ex:Jo ex:phone "1" . ex:Van ex:plate "X" .
"""


@pytest.mark.parametrize(
    ("needle", "sign"),
    [
        (f'ex:Memo a ex:Memo ; ex:supplier ex:Acme ; ex:text "{MEMO}" .', MEMO),
        ('ex:Memo a ex:Memo ; ex:supplier ex:Acme ; ex:text "Fraud!" .', "Fraud!"),
        (f'ex:Acme ex:note ex:Memo . ex:Memo ex:text "{MEMO}" .', MEMO),
        ("ex:Acme ex:insolvent true .", "is insolvent"),
    ],
)
def test_an_old_needle_wins_over_the_records_that_its_supplier_points_at(needle, sign):
    model = waiting()
    with clerk(model) as agent:
        tell(agent, "archive", needle)
        tell(agent, "ledger", invoices(range(100)) + RECORDS)
        agent.run()
    assert sign in model.prompts[0].text


@pytest.mark.parametrize("text", [MEMO, "这家供应商有时对同一批货物重复开票"])
def test_an_old_memo_wins_over_newer_records_that_are_as_near(text):
    model = waiting()
    with clerk(model) as agent:
        tell(agent, "archive", f'ex:Memo a ex:Memo ; ex:supplier ex:Acme ; ex:text "{text}" .')
        records = "".join(f"ex:Record-{n} ex:link{n} ex:Acme ; ex:number {n} ." for n in range(20))
        tell(agent, "ledger", invoices(range(100)) + records)
        agent.run()
    assert text in model.prompts[0].text


def test_a_small_suppliers_memo_is_found_though_the_invoice_is_in_many_other_small_groups():
    model = waiting()
    with clerk(model) as agent:
        tell(agent, "archive", f'ex:Memo a ex:Memo ; ex:supplier ex:Acme ; ex:text "{MEMO}" .')
        groups = "".join(
            f"ex:INV-46 ex:{group} ex:AA{group} . ex:{group}{n} a ex:Invoice ; ex:{group} ex:AA{group} ."
            for group in "abcde"
            for n in range(56)
        )
        tell(agent, "ledger", invoices(range(40)) + groups)
        agent.run()
    assert MEMO in model.prompts[0].text


def test_a_link_made_by_a_blank_node_brings_its_owners_belief():
    model = waiting()
    with clerk(model) as agent:
        tell(agent, "mail", f'ex:Memo ex:text "{MEMO}" ; ex:mentions [ ex:company ex:Acme ] .')
        agent.run()
    assert MEMO in model.prompts[0].text


def test_common_values_and_a_busy_invoice_leave_room_for_the_note_and_the_memo():
    model = waiting()
    with clerk(model) as agent:
        tell(agent, "mail", f'ex:Memo ex:concerns ex:Acme ; ex:text "{MEMO}" .')
        for n in range(10):
            users = "".join(f"ex:Old-{old} ex:code{n} ex:Code-{n} ." for old in range(20))
            tell(agent, f"codes-{n}", f'ex:INV-46 ex:code{n} ex:Code-{n} . ex:Code-{n} rdfs:label "{n}" . {users}')
        agent.run()
    assert NOTE in model.prompts[0].text
    assert MEMO in model.prompts[0].text


def test_the_deciding_beliefs_outlast_round_after_round_of_news_while_the_threshold_rises():
    model = waiting()
    with clerk(model, more="ex:Clerk eng:firstThreshold 0.15 .") as agent:
        tell(agent, "mail", f'ex:Memo ex:concerns ex:Acme ; ex:text "{MEMO}" .')
        for batch in range(8):
            calls = (f"ex:Call-{n} ex:with ex:Acme ; ex:minutes {n} ." for n in range(8 * batch, 8 * batch + 8))
            tell(agent, f"calls-{batch}", "".join(calls))
            agent.run()
        thresholds = {workspace.threshold for workspace in recorded_workspaces(agent)}
    assert all(NOTE in prompt.text and MEMO in prompt.text for prompt in model.prompts)
    assert {0.15, 0.2, 0.25} <= thresholds


@pytest.mark.parametrize("kind", WITHIN_REACH, ids=lambda kind: kind.title)
def test_each_kind_of_needle_reaches_the_prompt(haystack, kind):
    haystack.play(kind)
    assert haystack.results.found[kind.title] == [True] * kind.disputes


@pytest.fixture(scope="module")
def haystack(tmp_path_factory):
    trial = Trial(tmp_path_factory.mktemp("needles"), 1000, on_disk=False)
    with trial.agent:
        yield trial


def test_a_memo_that_only_its_supplier_points_at_comes_with_that_link():
    model = waiting()
    with clerk(model) as agent:
        listed = ", ".join(f"ex:Old-{n}" for n in range(600))
        tell(agent, "files", f'ex:Acme ex:file {listed}, ex:Memo . ex:Memo ex:text "{MEMO}" .')
        agent.run()
    assert MEMO in model.prompts[0].text
    assert "has file Memo" in model.prompts[0].text


def test_after_a_restart_a_huge_belief_gives_the_same_prompt_and_is_not_read_whole(tmp_path, monkeypatch):
    def fill(agent):
        listed = ", ".join(f"ex:Old-{n}" for n in range(1500))
        files = f'ex:Acme ex:file {listed}, ex:Memo ; ex:desk ex:Jo, ex:Kim ; ex:note [ ex:text "Ask Jo" ] .'
        files += f'ex:Memo ex:text "{MEMO}" .'
        tell(agent, "files", files + 'ex:Acme ex:remark "Withdrawn since" .')
        tell(agent, "files", files)
        tell(agent, "mail", "ex:Acme ex:desk ex:Jo ; ex:rating 2 .")

    warm, cold, read, sizes = waiting(), waiting(), Said.read, []
    with clerk(warm) as agent:
        fill(agent)
        agent.run()
    with clerk(store=tmp_path / "store") as agent:
        fill(agent)
    monkeypatch.setattr(Said, "read", lambda *arguments: sizes.append(len(found := read(*arguments))) or found)
    with Agent("agent.ttl", store=tmp_path / "store", now=NOW) as agent:
        agent.run()
    assert max(sizes) < 1000
    with Agent("agent.ttl", store=tmp_path / "store", now=NOW, model=cold) as agent:
        agent.run()
    assert len({re.sub('receipt ".*"', "", model.prompts[0].text) for model in (warm, cold)}) == 1
    assert all(part in cold.prompts[0].text for part in (MEMO, "has rating 2", "(cut: many more statements)"))
    assert "Withdrawn" not in cold.prompts[0].text


def test_a_rule_makes_an_outlying_amount_stand_out():
    model = waiting()
    rule = 'ex:Large a eng:Rule ; eng:when "?i ex:amount ?a FILTER(?a > 50000)" ; eng:then "?i a ex:Outsize" .'
    with clerk(model, more=rule) as agent:
        tell(agent, "ledger", invoices([*range(100), 9_000_000, *range(100, 200)]) + RECORDS)
        agent.run()
    assert "has amount 9000000" in model.prompts[0].text


def test_one_more_ordinary_invoice_reopens_no_question_and_an_odd_one_does():
    model = waiting()
    with clerk(model) as agent:
        tell(agent, "ledger", invoices(range(100)))
        agent.run()
        tell(agent, "ledger", invoices(range(101)))
        agent.run()
        assert len(model.prompts) == 1
        tell(agent, "audit", f'ex:Old-50 ex:finding "{MEMO}" .')
        agent.run()
    assert MEMO in model.prompts[1].text


def test_a_conflict_nearby_and_a_more_urgent_desire_come_first():
    model = waiting()
    more = """ex:Chase a bdi:Goal ; eng:forEach "?d" ; eng:when "?d a ex:Delivery" ; eng:urgency 0.9 .
        ex:Call a bdi:Plan ; bdi:addresses ex:Chase ; eng:context "?d ex:phone ?p" ;
            eng:tasks ( [ eng:assert "?d ex:called true" ] ) ."""
    with clerk(model, more=more) as agent:
        tell(agent, "bank", "ex:Acme ex:balance 1, 2 .")
        agent.run()
    urgent = "".join(line for line in model.prompts[0].text.splitlines() if "] Urgent: " in line)
    assert NOTE in urgent
    assert "has balance 1 and 2" in urgent
    assert "has amount 120" not in urgent


def test_of_many_past_episodes_five_compete_and_the_most_alike_is_first():
    model = ScriptedModel(lambda prompt: "RejectCharge")
    with clerk(model) as agent:
        agent.run()
        for n in range(8):
            tell(agent, f"other-{n}", f"ex:Other-{n} a ex:Invoice ; ex:supplier ex:S{n} ; ex:status ex:Disputed .")
            agent.run()
        tell(agent, "ledger", invoices([1], "ex:Disputed"))
        agent.run()
        [last] = [one for one in recorded_workspaces(agent) if "Old-1" in one.matched[0].statements[0][0]]
        assert "Recalled, as a similar episode: Earlier, a model chose" in str(agent.explain("Old-1"))
    assert "a model chose RejectCharge, and the goal is achieved for INV-46" in last.recalled[0].line(local_name)
    assert 0 < len(last.recalled) <= 3
    assert sum(one.kind == "episode" for one in (*last.winners, *last.runners_up)) <= 5


def test_a_result_of_another_goals_call_competes_until_its_source_is_erased():
    model = ScriptedModel(lambda prompt: "wait")
    with clerk(model) as agent:
        tell(
            agent,
            "extra",
            f"ex:New ex:amount 5 ; ex:supplier ex:Borealis ; ex:due '2026-05-15'^^{XSD.date} .",
        )
        tell(agent, "state", "ex:New a ex:Invoice ; ex:status ex:Open .")
        agent.run()
        [receipt] = values(agent, "ex:New ex:receipt ?x")
        tell(agent, "state", "ex:New a ex:Invoice ; ex:status ex:Disputed .")
        agent.run()
        assert f'the task "transfer" was done, and returned "{receipt}"' in model.prompts[-1].text
        agent.forget("extra", erase=True)
        assert {one.recalled for one in recorded_workspaces(agent)} == {()}
        assert "What it was shown" in str(agent.explain("New"))


def test_a_failed_task_is_urgent_news_for_the_next_choice():
    model = ScriptedModel("Query", "wait")
    more = """ex:Query a bdi:Plan ; bdi:addresses ex:SettleDispute ; eng:tasks ( ex:Phone ) .
        ex:Phone a bdi:Task ; eng:requires "?invoice ex:phone ?p" ; eng:assert "?invoice ex:asked true" ."""
    with clerk(model, more=more) as agent:
        agent.run()
    assert '- Urgent: On 15 May 2026 09:00 UTC the task "Phone" failed' in model.prompts[1].text


def test_the_agent_file_sets_the_gate_and_explain_shows_each_part_of_a_score():
    more = "ex:Clerk eng:workspaceSlots 2 ; eng:urgencyWeight 0 ; eng:relevanceWeight 0.5 ; eng:noveltyWeight 0 ."
    with clerk(waiting(), more=more + "ex:Clerk eng:firstThreshold 0.4 .") as agent:
        tell(agent, "mail", f'ex:Memo ex:concerns ex:Acme ; ex:text "{MEMO}" .')
        agent.run()
        told = " ".join(str(agent.explain("INV-46")).split())
    assert "[score 0.71: urgency 0.50, relevance 0.71, novelty 0.17]" in told
    assert "The threshold was 0.40" in told
    assert "a belief about Memo, because there was no room left. [score 0.48" in told
    assert "because its score was too low" in told


@pytest.mark.parametrize(
    ("setting", "fault"),
    [
        ("eng:workspaceSlots 1", "from 2 to 64"),
        ('eng:firstThreshold "high"', "takes a number"),
        ("eng:firstThreshold 0.9", r"eng:firstThreshold \(0.9\) cannot be above eng:highestThreshold \(0.6\)"),
        ("eng:urgencyWeight 0 ; eng:relevanceWeight 0 ; eng:noveltyWeight 0", "cannot all be 0"),
    ],
)
def test_settings_that_make_no_sense_are_refused(setting, fault):
    with pytest.raises(DefinitionError, match=fault):
        clerk(more=f"ex:Clerk {setting} .")
