"""What reaches the one who decides, and what does not."""

import json

from bdi_engine.attention.workspace import Workspace
from bdi_engine.rdf.terms import local_name
from bdi_engine.testing import ScriptedModel
from tests.deliberation.payables import NOTE, clerk, tell, values

MEMO = "Acme bills some deliveries twice."


def waiting():
    return ScriptedModel(lambda prompt: "wait")


def invoices(numbers, status="ex:Paid"):
    return "".join(f"ex:Old-{n} a ex:Invoice ; ex:supplier ex:Acme ; ex:amount {n} ; ex:status {status} .\n" for n in numbers)


def recorded_workspaces(agent):
    return [Workspace.from_json(json.loads(text)) for text in values(agent, "[] eng:workspace ?x")]


def test_the_prompt_holds_the_workspace_and_nothing_else_of_the_world(service):
    with clerk("small", more='ex:Acme ex:pin "in the background" .') as agent:
        tell(agent, "far", 'ex:Delivery-7 ex:driver ex:Ann . ex:Ann ex:doctor ex:Bo . ex:Bo ex:notes "three links" .')
        agent.run()
        [workspace] = recorded_workspaces(agent)
        shown = "\n".join(workspace.lines(agent.prefixes))
    [prompt] = service.prompts
    assert NOTE in shown
    assert shown in prompt
    assert "ex:" not in prompt.replace(shown, "").replace("ex:INV-46", "")
    assert (len(workspace.slots), len(workspace.runners_up) > 0) == (6, True)
    losers = [f"[{local_name(one.belief)}]" for one in workspace.runners_up if one.belief not in workspace.beliefs]
    for hidden in ("three links", "in the background", "balance", *losers):
        assert hidden not in json.dumps(service.requests)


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
    assert 'ex:Policy ex:text "Be kind."' in model.prompts[0].text
    assert "ex:Account ex:balance 750" in model.prompts[0].text


def test_one_memo_wins_over_a_suppliers_invoices_for_the_eighth_dispute_as_for_the_first():
    sizes = []
    for count in (300, 3000):
        model = waiting()
        with clerk(model) as agent:
            tell(agent, "mail", f'ex:Memo ex:concerns ex:Acme ; ex:text "{MEMO}" .')
            tell(agent, "ledger", invoices(range(7), "ex:Disputed") + invoices(range(7, count)))
            agent.run()
        assert [MEMO in prompt.text for prompt in model.prompts] == [True] * 8
        assert "too many statements to read of the form ... ex:supplier ex:Acme" in model.prompts[0].text
        sizes.append(max(len(prompt.text) for prompt in model.prompts))
    assert sizes[1] < 1.05 * sizes[0]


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
    with clerk(model) as agent:
        tell(agent, "mail", f'ex:Memo ex:concerns ex:Acme ; ex:text "{MEMO}" .')
        for batch in range(8):
            tell(agent, f"ledger-{batch}", invoices(range(8 * batch, 8 * batch + 8)))
            agent.run()
        thresholds = {workspace.threshold for workspace in recorded_workspaces(agent)}
    assert all(NOTE in prompt.text and MEMO in prompt.text for prompt in model.prompts)
    assert {0.3, 0.35, 0.4} <= thresholds
