"""Several approvers, named approvers, many approvals at once, and a call in doubt that is made again."""

from decimal import Decimal
from typing import TypedDict

import pytest

from bdi_engine import Agent, DefinitionError, InputError, action
from tests.acting.office import BASICS, Office, plan
from tests.cli.calling import AT_NOW, bdi, refused
from tests.stories import NOW, tell, values, write_agent

PAY, AMOUNT = 'eng:call "pay"', 'eng:context "?x :amount ?amount" ;'
BY_LIMIT = 'eng:approver "?p :login ?approver ; :limit ?limit FILTER(?limit >= ?amount)" ;'
STAFF = ':Ana :login "ana" ; :limit 1000 . :Bo :login "bo" ; :limit 1000 . :Cy :login "cy" ; :limit 50 .'


class Item(TypedDict):
    x: str


def bill(amount=100, name=":a"):
    return f"{name} :state :Open ; :amount {amount} ."


def waiting(folder, plans, world=None):
    office = Office(folder, plans)
    office.load(STAFF, source="staff")
    office.run(world or bill())
    return office


@pytest.mark.parametrize(
    "plans",
    [plan(":Pay", PAY, more=f"{AMOUNT} eng:approvals 2 ;"), plan(":Pay", f"{PAY} ; eng:approvals 2", more=AMOUNT)],
    ids=["plan", "task"],
)
def test_two_approvals_take_two_people(tmp_path, plans):
    office = waiting(tmp_path, plans)
    assert "It needs another person" in str(office.say("approve", "a", by="Ana Ruiz"))
    for spelling in ("Ana Ruiz", " ana  RUIZ "):
        with pytest.raises(InputError, match=r"already\. It needs another person"):
            office.say("approve", "a", by=spelling)
    status = str(office.say("status"))
    office.run()
    assert office.calls == []
    assert "needs approval" in status
    assert "Ana Ruiz approved" in status
    assert "It needs 1 more approval" in status
    office.say("approve", "a", by="Bo")
    office.run()
    assert office.calls == ["pay a"]
    story = str(office.say("explain", "a"))
    assert (story.count("Ana Ruiz approved"), story.count("Bo approved")) == (1, 1)


def test_a_change_voids_the_first_approval_and_one_rejection_is_enough(tmp_path):
    office = waiting(tmp_path, plan(":Pay", PAY, more=f"{AMOUNT} eng:approvals 2 ;"))
    office.say("approve", "a", by="ana")
    office.run(bill(900))
    office.say("approve", "a", by="bo")
    office.run()
    assert [(one.approved_by, one.needed) for one in office.say("approvals")] == [(["bo"], 1)]
    office.say("reject", "a", by="cy")
    office.run()
    assert (office.calls, office.statuses()) == ([], ["pending"])


def test_only_those_whom_the_pattern_names_for_this_case_may_answer(tmp_path):
    office = waiting(tmp_path, plan(":Pay", PAY, more=AMOUNT + BY_LIMIT), bill() + bill(20, ":b"))
    for verb in ("approve", "reject"):
        with pytest.raises(InputError, match=r"cy may not approve or reject .* Only these may: ana, bo"):
            office.say(verb, "a", by="cy")
    assert [one.things for one in office.say("approvals", by="cy")] == [[":b"]]
    office.say("approve", "b", by="Cy")
    office.run()
    assert office.calls == ["pay b"]


def test_an_approver_who_has_left_before_the_agent_acts_does_not_count(tmp_path):
    office = waiting(tmp_path, plan(":Pay", PAY, more=f"{AMOUNT} eng:approvals 2 ; {BY_LIMIT}"))
    office.say("approve", "a", by="ana")
    office.say("approve", "a", by="bo")
    office.run(':Bo :login "bo" ; :limit 1000 .', source="staff")
    assert office.calls == []
    assert "from: nobody. That is too few" in str(office.say("status"))
    office.load(':Bo :login "bo" ; :limit 1000 . :Di :login :di ; :limit 500 .', source="staff")
    office.say("approve", "a", by="di")
    office.run()
    assert office.calls == ["pay a"]


def test_a_first_approval_survives_a_backup_and_an_erasure_takes_its_values(tmp_path):
    office = waiting(tmp_path, plan(":Pay", PAY, more=f"{AMOUNT} eng:approvals 2 ; {BY_LIMIT}"), bill(-987654321))
    office.say("approve", "a", by="ana")
    office.say("export", tmp_path / "backup.trig", what="all")
    with Agent(now=NOW) as copy:
        copy.restore(tmp_path / "backup.trig")
        assert [(one.approved_by, one.approvers) for one in copy.approvals()] == [(["ana"], ["bo", "cy"])]
    office.say("forget", "world", erase=True)
    office.run()
    assert "-987654321" not in office.say("export", what="all")


def test_a_stricter_agent_file_holds_back_what_one_person_has_approved(tmp_path):
    office = waiting(tmp_path, plan(":Pay", PAY, more=f"{AMOUNT} eng:needsApproval true ;"))
    office.say("approve", "a", by="ana")
    office.rewrite(plan(":Pay", PAY, more=f"{AMOUNT} eng:approvals 2 ;"))
    office.run()
    assert office.calls == []
    office.say("approve", "a", by="bo")
    office.run()
    assert office.calls == ["pay a"]


@pytest.mark.parametrize("on_the_plan", [True, False])
def test_a_call_that_is_asked_about_again_needs_the_same_people(tmp_path, on_the_plan):
    rule = f"eng:approvals 2 ; {BY_LIMIT}"
    tasks = (f'{rule * (not on_the_plan)} eng:call "book"', f'eng:waitFor "?x :ready true" ; {PAY}')
    office = waiting(tmp_path, plan(":Pay", *tasks, more=AMOUNT + rule * on_the_plan))
    office.say("approve", "a", by="ana")
    office.say("approve", "a", by="bo")
    office.run()
    office.run(bill(900) + ":a :ready true .")
    assert office.calls == ["book a"]
    assert [(one.needed, one.approvers) for one in office.say("approvals")] == [(2, ["ana", "bo"])]


def test_a_task_with_its_own_approver_does_not_need_the_plans_again(tmp_path):
    task = f"""{PAY} ; eng:approver 'VALUES ?approver {{ "treasurer" }}'"""
    office = waiting(tmp_path, plan(":Pay", task, more=AMOUNT + BY_LIMIT))
    for name in ("ana", "treasurer"):
        office.say("approve", "a", by=name)
        office.run()
    assert office.calls == ["pay a"]


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        ("eng:approvals 0 ;", "a number from 1 to 100"),
        ('eng:approvals "2" ;', "a whole number"),
        ("eng:approvals 2 ; eng:needsApproval false ;", "eng:needsApproval is false"),
        ('eng:approver "?x :owner ?who" ;', r"must bind \?approver"),
        ('eng:approver "?approver :signsFor ?amuont" ;', r"did you mean \?amount"),
        ('eng:approver "?approver :limit ?l FILTER(?l > ?sum)" ;', r"\?sum, which nothing binds"),
    ],
)
def test_faults_in_the_agent_file(tmp_path, more, fault):
    with pytest.raises(DefinitionError, match=fault):
        Office(tmp_path, plan(":Pay", PAY, more=AMOUNT + more)).open()


def three_bills(folder):
    context = 'eng:context "?x :amount ?amount ; :in ?currency" ; eng:needsApproval true ;'
    world = f':a :in "EUR" . :b :in "EUR" . :c :in "USD" . {bill(1000)} {bill(20, ":b")} {bill(5, ":c")}'
    return waiting(folder, plan(":Pay", PAY, more=context), world), world


def test_many_are_totalled_by_currency_and_each_is_bound_to_its_fingerprint(tmp_path):
    office, world = three_bills(tmp_path)
    shown = office.say("approvals")
    assert [(total.unit, total.sum) for total in shown.totals] == [("EUR", Decimal(1020)), ("USD", Decimal(5))]
    assert office.say("approvals", limit=2).has_more
    office.run(world.replace("amount 20", "amount 2000"))
    result = office.say("approve_many", [*shown, *shown][:4], by="ana")
    assert result.message == "2 approved, in all amount = 1,000 EUR (pay); amount = 5 USD (pay). 1 refused."
    assert "something else than you were shown" in result.refused[0].error
    office.run()
    assert sorted(office.calls) == ["pay a", "pay c"]


def test_the_command_shows_the_total_and_approves_only_when_told(tmp_path):
    office, _ = three_bills(tmp_path)
    where = ("--store", tmp_path / "store", *AT_NOW)
    asked = bdi("approve", "--all", "--goal", "Handle", *where, expect=2)
    assert "3 to approve, in all amount = 1,020 EUR (pay); amount = 5 USD (pay)." in asked.out
    assert len(office.say("approvals")) == 3
    assert "did you mean Handle" in refused("approve", "--all", "--goal", "Handel", *where)
    assert "for each THING" in refused("approve", "a", "b", "--fingerprint", "f", *where)
    exactly = asked.err.split("bdi approve ")[1].split()
    assert "1 approved" in bdi("approve", *exactly[:5], "wrong", *where, expect=1).out
    assert "2 approved" in bdi("approve", "--all", "--yes", *where).out
    office.run()
    assert len(office.calls) == 3


def test_a_call_that_did_not_happen_is_made_again_with_its_key_and_its_approvals(tmp_path):
    office = waiting(tmp_path, plan(":Pay", 'eng:call "book"', f"{PAY} ; eng:approvals 2", more=AMOUNT))
    office.say("approve", "a", by="ana")
    office.say("approve", "a", by="bo")
    office.fail(pay=["break", "break"])
    where = ("--store", tmp_path / "store", *AT_NOW)
    for _ in range(2):
        office.run()
        assert office.statuses() == ["in-doubt"]
        assert "did not happen" in refused("resolve", "a", "--done", "--again", *where)
        bdi("resolve", "a", "--not-done", "--again", *where)
        assert "--not-done --again" in refused("resolve", "a", "--not-done", *where)
    office.run()
    assert (office.calls, office.statuses()) == (["book a", "pay a", "pay a", "pay a"], ["achieved"])
    assert len({key for name, _, key in office.log if name == "pay"}) == 1


def test_a_whole_batch_is_made_again(tmp_path):
    sent = []
    batched = "from typing import TypedDict\n@action(batch=10)\ndef pay(items: list[TypedDict('I', {'x': str})]): ..."

    @action(batch=10)
    def pay(items: list[Item]):
        sent.append(len(items))
        if len(sent) == 1:
            raise ConnectionError

    with Agent(write_agent(tmp_path, BASICS + plan(":Pay", PAY), batched), now=NOW, actions={"pay": pay}) as agent:
        tell(agent, bill() + bill(name=":b"))
        agent.run()
        (key,) = set(values(agent, "[] eng:idempotencyKey ?x"))
        agent.resolve(key, done=False, again=True)
        assert (agent.run().totals["achieved"], sent) == (2, [2, 2])


def test_a_call_is_not_made_again_once_nobody_wants_it(tmp_path):
    office = Office(tmp_path, plan(":Pay", PAY))
    office.fail(pay=["break"])
    office.run(bill())
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        agent.resolve("a", done=False, again=True)
    office.run(":a :state :Cancelled .")
    assert (office.calls, office.statuses()) == (["pay a"], ["dropped"])
