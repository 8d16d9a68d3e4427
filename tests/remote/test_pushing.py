"""Effects go back to a remote store once each, and what others changed there stands."""

import random
from contextlib import closing, nullcontext
from pathlib import Path

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from bdi_engine.errors import InputError
from bdi_engine.remote.endpoint import EndpointError
from tests.cli.calling import AT_NOW, bdi, refused, stored
from tests.remote.servers import EVERYTHING, Oxigraph, capping, reply, with_rows
from tests.server.serving import eventually, served
from tests.stories import NOW, make_agent, tell, values, write_agent

CLERK = """
:status a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
:Pay a bdi:Goal ; eng:forEach "?invoice" ; eng:when "?invoice :status :Open" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ;
    eng:context "?invoice :amount ?amount . :Account :balance ?balance BIND(?balance - ?amount AS ?rest)" ;
    eng:tasks ( [ eng:retract "?invoice :flag :Due" ;
                  eng:assert "?invoice :status :Paid ; :paidBy :Agent . :Account :balance ?rest" ] ) .
"""


def invoice(name, amount=100):
    return f":{name} :status :Open ; :amount {amount} ; :flag :Due ."


def books(remote, name="a", inside="{}"):
    patterns = (f":{name} :status ?x", f":{name} :flag ?x", f":{name} :paidBy ?x", ":Account :balance ?x")
    return [value for pattern in patterns for value in remote.values(inside.replace("{}", pattern))]


UNPAID, PAID = ["Open", "Due", "1000"], ["Paid", "Agent", "900"]


@pytest.fixture
def clerk(remote, proxy, tmp_path):
    """It has loaded the books through the proxy and paid invoice a, and has pushed nothing."""
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    with make_agent(tmp_path, CLERK) as agent:
        agent.load_from(proxy.url, EVERYTHING, source="erp")
        agent.run()
        proxy.requests.clear()
        yield agent


def pay(clerk, name):
    tell(clerk, invoice(name), source=name)
    clerk.run()


def test_assertions_retractions_and_replaced_values_arrive(clerk, remote, proxy):
    report = clerk.push(proxy.url)
    assert (books(remote), report.ok, len(report.deleted), len(report.inserted)) == (PAID, True, 3, 3)
    proxy.requests.clear()
    assert str(clerk.push(proxy.url)).endswith("nothing new to push.")
    assert proxy.requests == []


def test_a_push_costs_what_is_new_and_a_dry_run_foretells_it(clerk, remote, proxy):
    remote.insert(" ".join(invoice(f"n{n}", 1) for n in range(50)))
    clerk.load_from(proxy.url, EVERYTHING, source="erp")
    clerk.run()
    foretold = clerk.push(proxy.url, dry_run=True)
    assert (books(remote), proxy.updates) == (UNPAID, [])
    assert "  - :Account :balance 1000\n  + :Account :balance 850\n" in str(foretold)
    done = clerk.push(proxy.url)
    assert (set(done.deleted), set(done.inserted)) == (set(foretold.deleted), set(foretold.inserted))
    assert (len(remote.values("?x :status :Paid")), done.tasks, len(proxy.updates) > 1) == (51, 51, True)
    proxy.requests.clear()
    pay(clerk, "b")
    assert clerk.push(proxy.url).tasks == 1
    assert not any("/n1" in (request.update or request.query) for request in proxy.requests)
    assert books(remote, "b") == ["Paid", "Agent", "750"]


@pytest.mark.parametrize("arrives", [True, False])
def test_after_a_lost_reply_nothing_is_applied_twice(clerk, remote, proxy, arrives):
    def dying(request):
        if not proxy.updates or (request.update and arrives):
            answer = request.forward()
        return None if proxy.updates else answer

    proxy.fault = dying
    with pytest.raises(EndpointError, match="Push again"):
        clerk.push(proxy.url)
    proxy.fault, late = None, proxy.updates[0]
    assert clerk.push(proxy.url).tasks == (not arrives)
    assert books(remote) == PAID
    # Someone puts everything back, and then the first update turns up once more.
    remote.update("CLEAR DEFAULT")
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    late.forward()
    clerk.push(proxy.url)
    assert books(remote) == UNPAID


def test_a_reversal_between_a_crash_and_the_next_push_stands(clerk, remote, proxy):
    proxy.fault = lambda request: None if len(proxy.updates) > (request.update is not None) else request.forward()
    with pytest.raises(EndpointError):
        clerk.push(proxy.url)
    assert books(remote) == PAID
    remote.replace(":a :status", ":Open")
    remote.update("DELETE DATA { :a :paidBy :Agent }")
    proxy.fault = None
    clerk.push(proxy.url)
    assert books(remote) == ["Open", "900"]


def test_a_reply_is_not_taken_for_proof(clerk, remote, proxy):
    proxy.fault = lambda request: reply(b"<html>Sign in</html>") if request.update else request.forward()
    with pytest.raises(EndpointError, match="did not apply it"):
        clerk.push(proxy.url)
    proxy.fault = lambda request: request.forward() and reply(b"", 504) if request.update else request.forward()
    assert (clerk.push(proxy.url).tasks, books(remote)) == (1, PAID)


@pytest.mark.parametrize("moment", ["before", "between reading and writing"])
@pytest.mark.parametrize(
    ("change", "expected", "left_out"),
    [
        ("DELETE DATA { :Account :balance 1000 }; INSERT DATA { :Account :balance 5 }", ["Paid", "Agent", "5"], 1),
        ("INSERT DATA { :a :status :Held }", ["Held", "Open", "Agent", "900"], 1),
        ("DELETE DATA { :a :status :Open }", ["Agent", "900"], 1),
        ("DELETE WHERE { :a ?p ?o }", ["900"], 2),
        ("DELETE DATA { :a :flag :Due }; INSERT DATA { :a :flag :Big }", ["Paid", "Big", "Agent", "900"], 0),
    ],
)
def test_what_others_changed_stands(clerk, remote, proxy, moment, change, expected, left_out):
    def meddling(request):
        if len(proxy.requests) == 1 if moment == "before" else proxy.updates == [request]:
            remote.update(change)
        return request.forward()

    proxy.fault = meddling
    report = clerk.push(proxy.url)
    assert (books(remote), len(report.left_out), report.ok) == (expected, left_out, not left_out)


def test_a_value_that_others_changed_and_changed_back_is_still_debited(clerk, remote, proxy):
    for balance in (5, 1000):
        remote.replace(":Account :balance", balance)
        clerk.load_from(proxy.url, EVERYTHING, source="erp")
    clerk.push(proxy.url)
    assert (books(remote), values(clerk, ":Account :balance ?x")) == (PAID, [900])


def test_the_effects_can_be_made_to_win(clerk, remote, proxy):
    remote.replace(":Account :balance", 5)
    assert "(- 1000, + 900): someone else has changed it there (it has 5)." in str(clerk.push(proxy.url))
    assert not clerk.push(proxy.url, again=True).ok
    assert (clerk.push(proxy.url, again=True, overrule=True).ok, books(remote)) == (True, PAID)


def test_loading_what_was_pushed_does_not_bring_an_old_balance_back(clerk, remote, proxy):
    clerk.push(proxy.url)
    pay(clerk, "b")
    assert (
        clerk.load_from(proxy.url, "CONSTRUCT { ?s ?p ?o } { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }").begun == 1
    )
    assert values(clerk, ":Account :balance ?x") == [800]
    assert (clerk.push(proxy.url).ok, books(remote, "b")) == (True, ["Paid", "Agent", "800"])
    remote.replace(":Account :balance", 900)
    clerk.load_from(proxy.url, EVERYTHING, source="erp")
    assert values(clerk, ":Account :balance ?x") == [900]


def test_an_answer_that_a_payment_and_a_push_overtook_is_no_news(clerk, remote, proxy):
    clerk.push(proxy.url)

    def slow(request):
        answer, proxy.fault = request.forward(), None
        pay(clerk, "b")
        clerk.push(proxy.url)
        return answer

    proxy.fault = slow
    clerk.load_from(proxy.url, EVERYTHING, source="erp")
    assert values(clerk, ":Account :balance ?x") == [800]


@pytest.mark.parametrize("seed", range(6))
def test_the_books_agree_after_any_order_of_loads_runs_pushes_and_faults(clerk, remote, proxy, seed):
    chance, invoices = random.Random(seed), 1

    def flaky(request):
        answer = with_rows(request, lambda rows: rows[:25]) if chance.random() > 0.1 else None
        return answer if chance.random() > 0.1 else None

    proxy.fault = flaky
    for step in range(40):
        try:
            match chance.choice(["invoice", "load", "run", "push"]):
                case "invoice":
                    remote.insert(invoice(f"n{step}"))
                    invoices += 1
                case "load":
                    clerk.load_from(proxy.url, EVERYTHING, source="erp")
                case "run":
                    clerk.run()
                case "push":
                    assert clerk.push(proxy.url).ok
        except EndpointError:
            pass
        assert values(clerk, ":Account :balance ?x") == [1000 - 100 * len(values(clerk, "?x :status :Paid"))]
    proxy.fault = None
    clerk.load_from(proxy.url, EVERYTHING, source="erp")
    clerk.run()
    assert clerk.push(proxy.url).ok
    assert remote.values("?invoice :status ?x") == ["Paid"] * invoices
    assert remote.values(":Account :balance ?x") == [str(1000 - 100 * invoices)]


def test_an_empty_store_or_a_graph_of_its_own_gets_the_effects_alone(clerk, remote, proxy, tmp_path):
    proxy.fault = capping(2)
    assert clerk.push(proxy.url, graph=":results").ok
    assert (books(remote), books(remote, inside="GRAPH :results { {} }")) == (UNPAID, PAID)
    remote.update("DROP ALL")
    with make_agent(tmp_path, CLERK) as from_files:
        tell(from_files, f"{invoice('a')} :Account :balance 1000 .")
        from_files.run()
        assert (from_files.push(remote.url).ok, books(remote)) == (True, PAID)


def test_data_in_a_named_graph_is_written_there(remote, tmp_path):
    with closing(Oxigraph("--union-default-graph")) as union, make_agent(tmp_path, CLERK) as agent:
        union.insert(f"GRAPH :erp {{ {invoice('a')} :Account :balance 1000 }}")
        agent.load_from(union.url, EVERYTHING)
        agent.run()
        with pytest.raises(InputError, match=r"<https://example\.org/erp>.*--graph"):
            agent.push(union.url)
        assert (agent.push(union.url, graph="https://example.org/erp").ok, books(union)) == (True, PAID)
        assert agent.load_from(union.url, EVERYTHING).begun == 0


def test_text_stays_text_and_literals_go_as_they_were_given(remote, proxy, tmp_path):
    texts = ['" } ; DROP ALL #', "a\\u0022 } \\\\U00000022", "line\r\n# SELECT\ttab\\", "&update=x+%20 é😀\x01", ""]
    copier = """:Copy a bdi:Goal ; eng:forEach "?v" ; eng:when ":in :says ?v" .
        :Do a bdi:Plan ; bdi:addresses :Copy ; eng:context ":in :says ?v" ;
            eng:tasks ( [ eng:retract ":in :says ?v" ; eng:assert "[] :said ?v . :out :costs 1.50, 'chat'@fr" ] ) ."""
    remote.insert(":in :says " + ", ".join(str(ox.Literal(text)) for text in texts) + ", 2.5e0 . :other :is :here")
    with make_agent(tmp_path, copier) as agent:
        agent.load_from(proxy.url, EVERYTHING)
        agent.run()
        assert agent.push(proxy.url).ok
        assert agent.load_from(proxy.url, EVERYTHING).begun == 0
    assert remote.values("?new :said ?x FILTER(isIRI(?new))") == sorted([*texts, "2.5"])
    assert (remote.values(":in :says ?x"), remote.values(":other :is ?x")) == ([], ["here"])
    assert '"1.50"^^' in proxy.updates[0].update
    assert "\\u0022" not in proxy.updates[0].update


def test_a_store_that_keeps_a_literals_spelling_has_that_spelling_deleted(clerk, proxy):
    def padded(request):
        answer = request.forward()
        return reply(answer.body.replace(b'"value":"1000"', b'"value":"01000"'), answer.status)

    proxy.fault = padded
    assert clerk.push(proxy.url).ok
    assert '/balance> "01000"^^' in proxy.updates[0].update.partition("DELETE")[2].partition("INSERT")[0]


def test_changes_to_blank_nodes_are_named_and_not_paid_twice(remote, tmp_path):
    remote.insert("[] :status :Open ; :amount 100 . :Account :balance 1000 .")
    with make_agent(tmp_path, CLERK) as agent:
        for _ in range(2):
            agent.load_from(remote.url, EVERYTHING)
            agent.run()
            reasons = [left.reason for left in agent.push(remote.url, again=True).left_out]
            assert ["blank node" in reason for reason in reasons] == [True, True]
    assert remote.values("?s :status|:balance ?x") == ["900", "Open"]


def test_a_remote_store_that_lost_its_mark_is_not_sent_old_effects_unasked(clerk, remote, proxy):
    clerk.push(proxy.url)
    remote.update("DROP ALL")
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    pay(clerk, "b")
    assert ("--again" in str(clerk.push(proxy.url)), books(remote)) == (True, UNPAID)
    assert (clerk.push(proxy.url, again=True).ok, books(remote)) == (True, ["Paid", "Agent", "800"])


def test_a_backup_remembers_pushes_and_an_older_one_is_noticed(clerk, remote, proxy, tmp_path):
    clerk.push(proxy.url)
    clerk.export("backup.trig", what="all")
    pay(clerk, "b")
    clerk.push(proxy.url)
    with Agent(tmp_path / "agent.ttl", now="2026-05-16") as restored:
        restored.restore("backup.trig")
        assert restored.push(proxy.url).tasks == 0
        pay(restored, "c")
        with pytest.raises(InputError, match="older backup"):
            restored.push(proxy.url)


def test_pruning_keeps_what_is_yet_to_be_pushed_and_erasing_leaves_no_quotation(clerk, remote, proxy):
    for day in (16, 17):
        clerk.now = f"2026-05-{day}"
        clerk.load_from(proxy.url, EVERYTHING, source="erp")
    clerk.prune("2026-05-17")
    assert (clerk.push(proxy.url).ok, books(remote)) == (True, PAID)
    pay(clerk, "private")
    clerk.push(proxy.url)
    clerk.forget("private", erase=True)
    assert "example.org/private" not in clerk.export(what="all", format="nquads")
    pay(clerk, "c")
    assert (clerk.push(proxy.url).ok, books(remote, "c")) == (True, ["Paid", "Agent", "700"])


def test_the_commands(remote, proxy, monkeypatch):
    monkeypatch.setenv("BDI_ENDPOINT_TOKEN", "s3cret")
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    bdi("load", "--endpoint", proxy.url, "--query", EVERYTHING, *AT_NOW)
    bdi("run", write_agent(Path(), CLERK), *AT_NOW)
    push, before = ("push", "--endpoint", proxy.url.replace("/query", "/update"), "--now", NOW), stored()
    assert "would push the effects of 1 task" in bdi(*push, "--dry-run").out
    assert "not an IRI" in refused(*push, "--graph", "a> } ; DROP ALL")
    assert (stored(), proxy.updates) == (before, [])
    proxy.fault = lambda request: reply(b"", 403) if request.update else request.forward()
    assert "refused access" in bdi(*push, expect=2).err
    proxy.fault = lambda request: reply(b"", 502) if request.update else request.forward()
    assert "Push again" in bdi(*push, expect=3).err
    proxy.fault = None
    remote.replace(":Account :balance", 5)
    assert "Left out:" in bdi(*push, expect=1).out
    assert "nothing new" in bdi(*push).out
    assert {request.headers["Authorization"] for request in proxy.requests} == {"Bearer s3cret"}
    assert "s3cret" not in "".join(stored())
    bdi("validate")


def test_a_task_that_only_retracts_is_pushed_after_its_history_was_pruned(remote, tmp_path):
    tidier = """:Tidy a bdi:Goal ; eng:when ":a :flag :Due" .
        :Do a bdi:Plan ; bdi:addresses :Tidy ; eng:tasks ( [ eng:retract ":a :flag :Due" ] ) ."""
    remote.insert(invoice("a"))
    with make_agent(tmp_path, tidier) as agent:
        tell(agent, invoice("a"))
        agent.run()
        tell(agent, "")
        agent.now = "2026-06-01"
        agent.prune("2026-05-31")
        assert (agent.push(remote.url).ok, books(remote)) == (True, ["Open"])


def test_the_commands_work_beside_a_live_agent(remote):
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    with served(write_agent(Path(), CLERK), *AT_NOW) as server:
        bdi("load", "--endpoint", remote.url, "--query", EVERYTHING)
        eventually(lambda: server.values(":a :status ?x") == ["Paid"])
        bdi("push", "--endpoint", remote.url)
        assert (books(remote), "nothing new" in bdi("push", "--endpoint", remote.url).out) == (PAID, True)


def test_the_same_change_by_someone_else_is_named_since_both_spent_the_money(clerk, remote, proxy):
    pay(clerk, "b")
    remote.replace(":Account :balance", 900)
    report = clerk.push(proxy.url)
    assert (report.ok, len(report.left_out)) == (False, 1)
    assert "(- 1000, + 900): someone else has set the same value there" in str(report)
    assert clerk.push(proxy.url, again=True).ok


@pytest.mark.parametrize("arrives", [True, False])
def test_what_a_push_that_broke_off_left_out_is_not_forgotten(clerk, remote, proxy, arrives):
    remote.replace(":Account :balance", 5)
    proxy.fault = lambda request: None if len(proxy.updates) > (arrives and bool(request.update)) else request.forward()
    with pytest.raises(EndpointError, match="Push again"):
        clerk.push(proxy.url)
    proxy.fault = None
    report = clerk.push(proxy.url)
    assert (report.ok, "--again --dry-run" in str(report), len(report.left_out)) == (False, arrives, not arrives)
    assert clerk.push(proxy.url).ok
    assert "(it has 5)" in str(clerk.push(proxy.url, again=True, dry_run=True))


@pytest.mark.parametrize(("refuses", "later"), [(True, 900), (False, 800)])
def test_a_graph_that_is_no_longer_pushed_to_does_not_hide_what_others_write(clerk, remote, proxy, refuses, later):
    proxy.fault = lambda request: reply(b"", 404) if request.update and refuses else request.forward()
    with pytest.raises(EndpointError, match="--update-endpoint") if refuses else nullcontext():
        clerk.push(proxy.url, graph=":trial")
    proxy.fault = None
    pay(clerk, "b")
    pay(clerk, "c")
    clerk.push(proxy.url, graph="default")
    remote.replace(":Account :balance", later)
    clerk.load_from(proxy.url, EVERYTHING, source="erp")
    assert values(clerk, ":Account :balance ?x") == [later]
