"""A message takes effect once and in order, whatever happens to its sender and its receiver."""

import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.society import Society
from benchmarks.society import market as traders
from tests.needs import ROOT, missing
from tests.society.village import GULLIBLE, believed, found, give, once, status, village
from tests.stories import NOW

# Each message makes a new thing, so one that took effect twice would be counted twice.
TICKETS = once('eng:to :Bob ; eng:tell "[] :ticketFor ?thing . :Desk :latest ?thing"')
DESK = f"{GULLIBLE} :latest a owl:FunctionalProperty ."

KILL_AT_EVERY_WRITE = """
import itertools, os, signal
from pathlib import Path
from bdi_engine.journal.journal import Journal
from bdi_engine.society import Society
from benchmarks.society.market import NOW, Market

def in_child(work):
    if not (child := os.fork()):
        work()
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

def run_until_killed():
    commits, commit = itertools.count(1), Journal.commit
    def committing(*arguments, **options):
        commit(*arguments, **options)
        if next(commits) == point:
            os.kill(os.getpid(), signal.SIGKILL)
    Journal.commit = committing
    society.run()

for point in itertools.count(1):
    market = Market(Path(str(point)), traders=2, trades=1, calls=True)
    society = Society(market.file, now=NOW)
    ending = in_child(run_until_killed)
    assert ending in (0, -signal.SIGKILL)
    assert in_child(lambda: market.finish(society)) == 0, point
    if ending == 0:
        break
print(point)
"""


def test_a_kill_after_any_commit_loses_no_message_and_repeats_no_call(monkeypatch):
    if sys.platform == "win32":
        missing("needs fork and SIGKILL")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    done = subprocess.run([sys.executable, "-c", KILL_AT_EVERY_WRITE], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 12


def restore(name, backup):
    shutil.rmtree(f"stores/{name}")
    with Agent(store=f"stores/{name}", now=NOW) as member:
        member.restore(backup)


def back_up(society, name):
    with society.agent(name) as member:
        member.export(f"{name}.trig", what="all")
    return f"{name}.trig"


def test_a_restored_sender_repeats_nothing_and_its_new_messages_still_count():
    society = found(Ann=TICKETS, Bob=DESK)
    give(society, "Ann", ":J1 a :Job .")
    with society.agent("Ann") as ann:
        ann.run()
    give(society, "Ann", ":J3 a :Job .")
    backup = back_up(society, "Ann")  # J1 is in its outbox, and J3 is still to be decided
    give(society, "Ann", ":J4 a :Job .")
    society.run()

    restore("Ann", backup)
    give(society, "Ann", ":J2 a :Job .")
    report = society.run()
    assert believed(society, "Bob", "?ticket :ticketFor ?x") == ["J1", "J2", "J3", "J4"]
    assert believed(society, "Bob", ":Desk :latest ?x") == ["J2"]
    assert report.ok
    assert "2 messages had arrived before, and had no second effect." in report.notes


def test_a_restored_supplier_that_bills_again_in_other_words_is_not_paid_twice():
    bill = 'eng:to :Clerk ; eng:tell "[] :bills ?thing ; :dated ?now" ; eng:request "?thing a :Paid" ; eng:as "?m"'
    supplier = once(bill, 'eng:waitFor "?m eng:reply ?r" ; eng:assert "?thing :got ?r"', context="BIND(NOW() AS ?now)")
    clerk = once('eng:call "pay"', when="?thing :bills ?job ; :dated ?date", each="?thing ?date")
    society = found(
        actions={"Clerk": "@action\ndef pay():\n    pass"},
        Acme=supplier,
        Clerk=f'{GULLIBLE} :All eng:takesRequest "?job a :Paid" . {clerk}',
    )
    give(society, "Acme", ":J1 a :Job .")
    backup = back_up(society, "Acme")
    assert society.run().members["Clerk"].calls == 1
    restore("Clerk", back_up(society, "Clerk"))  # what stops a repeat is in a backup too
    restore("Acme", backup)

    society = village(now="2031-01-01T00:00:00Z")
    report = society.run()
    assert report.members["Clerk"].calls == 0
    problem, gap = report.problems
    assert gap.startswith("Acme no longer has messages")  # the first reply
    assert problem.startswith("Acme decided again on something that it had told Clerk, and said otherwise.")
    assert "Its sender had decided on this before" in status(society, "Clerk")
    assert believed(society, "Acme", ":J1 :got ?x") == ["taken"]

    give(society, "Acme", ":J2 a :Job .")
    report = society.run()
    assert (report.ok, report.members["Clerk"].calls) == (True, 1)


def test_a_goal_that_repeats_is_heard_each_time_even_if_a_restored_sender_takes_things_in_another_order():
    society = found(Ann=TICKETS + ":Do eng:repeats true .", Bob=DESK)

    def want(*jobs):
        for job in jobs:
            for turtle in (f"{job} a :Job .", f"{job} a :Rest ."):
                give(society, "Ann", turtle, source="jobs", append=False)
                assert society.run().ok

    want(":J1", ":J2")
    backup = back_up(society, "Ann")
    want(":J1", ":J2")
    restore("Ann", backup)
    want(":J2", ":J1", ":J1")
    assert believed(society, "Bob", "?ticket :ticketFor ?x") == ["J1", "J1", "J1", "J2", "J2"]


def test_a_restored_asker_gets_its_answer_again():
    ask = 'eng:to :Bob ; eng:ask "?thing :price ?p" ; eng:as "?q"'
    society = found(
        Ann=GULLIBLE + once(ask, 'eng:waitFor "?q eng:reply ?r" ; eng:assert "?thing a :Known"'),
        Bob=':Pen :price 2 . [] a eng:Channel ; eng:from :Ann ; eng:answers "?s :price ?o" .',
    )
    give(society, "Ann", ":Pen a :Job .")
    backup = back_up(society, "Ann")
    society.run()
    restore("Ann", backup)
    society.run()
    assert believed(society, "Ann", ":Pen a :Known ; :price ?x") == [2]


def test_a_restored_receiver_is_told_that_it_has_lost_messages():
    society = found(Ann=TICKETS, Bob=DESK)
    society.run()
    backup = back_up(society, "Bob")
    give(society, "Ann", ":J1 a :Job .")
    society.run()
    restore("Bob", backup)
    give(society, "Ann", ":J2 a :Job .")
    (problem,) = society.run().problems
    assert problem.startswith("Bob no longer has messages that it once acknowledged from Ann.")


BANK = """
@action{}
def pay(thing, idempotency_key):
    with open("paid", "a") as book:
        print(thing[-2:], idempotency_key, file=book)
    return {{"receipt": idempotency_key}}
"""


def paid():
    return [line.split() for line in Path("paid").read_text().splitlines()]


def clerk_that_paid_after_its_backup(kind=""):
    pay = once('eng:call "pay" ; eng:assert "?thing a :Paid"')
    society = found(actions={"Clerk": BANK.format(kind)}, Clerk=pay)
    give(society, "Clerk", ":J1 a :Job .")
    society.run()
    give(society, "Clerk", ":J3 a :Job .", source="jobs")
    back_up(society, "Clerk")
    shutil.copytree("stores/Clerk", "copy")
    assert society.run().ok
    shutil.rmtree("stores/Clerk")
    return society


@pytest.mark.parametrize("by_copy", [False, True])
def test_a_member_restored_from_before_its_payment_asks_a_person_and_does_not_pay_again(by_copy):
    society = clerk_that_paid_after_its_backup()
    shutil.copytree("copy", "stores/Clerk")
    if not by_copy:
        restore("Clerk", "Clerk.trig")
    give(society, "Clerk", ":J2 a :Job .")
    lost, doubt = society.run().problems
    assert lost.startswith("Clerk: The store has no record of 1 call that it made")
    assert "J3" in doubt
    assert "before the store was restored" in doubt
    with society.agent("Clerk") as clerk:
        clerk.resolve("J3", done=True)
    assert society.run().ok
    assert [thing for thing, _ in paid()] == ["J1", "J3", "J2"]
    assert believed(society, "Clerk", "?x a :Paid") == ["J1", "J2", "J3"]


def test_a_restored_member_repeats_an_idempotent_call_with_its_key():
    society = clerk_that_paid_after_its_backup("(idempotent=True)")
    shutil.copytree("copy", "stores/Clerk")
    (lost,) = society.run().problems
    assert "no record of 1 call" in lost
    _, before, again = paid()
    assert before == again
    with society.agent("Clerk") as clerk:
        clerk.forget("jobs", erase=True)
    assert society.run().ok


def test_a_member_that_made_calls_does_not_start_again_with_a_new_store_until_a_person_says():
    society = clerk_that_paid_after_its_backup()
    (problem,) = society.run().problems
    assert "is not the one that made the calls in" in problem
    assert not Path("stores/Clerk").exists()
    with pytest.raises(InputError, match="is not the one that made the calls"):
        give(society, "Clerk", ":J1 a :Job .")
    Path("stores/Clerk.calls").unlink()
    give(society, "Clerk", ":J1 a :Job .")
    assert society.run().members["Clerk"].calls == 1


def test_erasing_a_source_that_says_the_number_one_does_not_make_a_new_message_a_repeat():
    society = found(Ann=TICKETS + ":Do eng:repeats true .", Bob=DESK)
    for _ in range(2):
        for turtle in (":J1 a :Job .", ":J1 a :Rest ."):
            give(society, "Ann", turtle, source="jobs", append=False)
            assert society.run().ok
        give(society, "Ann", ":Zoe :children 1 .", source="private")
        with society.agent("Ann") as ann:
            ann.forget("private", erase=True)
    assert believed(society, "Bob", "?ticket :ticketFor ?x") == ["J1", "J1"]


def test_an_unknown_or_failing_recipient_harms_no_one_and_gets_its_mail_later_in_order():
    sender = once(
        'eng:to "?to" ; eng:tell ":Desk :latest ?thing"', when="?thing a :Job . ?to a :Friend", each="?thing ?to"
    )
    society = found(Ann=sender, Bob=DESK, Cy=DESK)
    give(society, "Ann", ":J1 a :Job . :J2 a :Job . :Bob a :Friend . :Cy a :Friend . :Di a :Friend . :Ed a :Friend .")
    with society.agent("Bob"):
        report = society.run()
    assert believed(society, "Cy", ":Desk :latest ?x") == ["J2"]
    assert (report.delivered, report.undelivered) == (2, 6)
    assert "Bob could not take its turn" in report.problems[0]
    assert "in use by another program" in report.problems[0]
    assert report.problems[1].startswith(":Di is not a member. Waiting for it: 2 messages from Ann.")
    assert status(society, "Ann").count("It waits in the outbox") == 6

    society = found(Ann=sender, Bob=DESK, Cy=DESK, Di=DESK)
    assert society.run(discard_unknown=True).ok
    assert believed(society, "Bob", ":Desk :latest ?x") == believed(society, "Di", ":Desk :latest ?x") == ["J2"]
    assert believed(society, "Ann", "?m eng:recipient :Ed ; eng:delivery ?x") == ["discarded"] * 2


def echo(to, copies=1):
    balls = ", ".join(["[]"] * copies)
    return GULLIBLE + once(f'eng:to :{to} ; eng:tell ":Game :ball {balls}"', when=":Game :ball ?thing")


def test_agents_that_answer_each_other_for_ever_are_stopped_by_name():
    society = found("; eng:maxTurns 5", Ann=TICKETS, Bob=DESK, Ping=echo("Pong"), Pong=echo("Ping"))
    give(society, "Ping", ":Game :ball :First .")
    give(society, "Ann", ":J1 a :Job .")
    report = society.run()
    (problem,) = report.problems
    assert "keep answering each other, and were stopped: Ping and Pong." in problem
    assert (report.members["Pong"].received, report.undelivered) == (5, 1)
    assert believed(society, "Bob", ":Desk :latest ?x") == ["J1"]


def test_messages_that_multiply_are_stopped_long_before_the_turns_run_out(monkeypatch):
    monkeypatch.setattr("bdi_engine.society.rounds._FEW_MESSAGES", 1)
    society = found(Ping=echo("Pong", copies=2), Pong=echo("Ping", copies=2))
    give(society, "Ping", ":Game :ball :First .")
    report = society.run()
    assert "Ping and Pong" in report.problems[0]
    assert report.rounds < 12


def test_a_long_chain_is_no_loop():
    names = [f"N{number}" for number in range(6)]
    chain = {name: echo(following) for name, following in itertools.pairwise(names)}
    society = found("; eng:maxTurns 1", **chain, N5=GULLIBLE)
    give(society, "N0", ":Game :ball :First .")
    report = society.run()
    assert (report.ok, report.delivered) == (True, 5)


def test_a_run_that_is_stopped_goes_on_in_the_next():
    found(Ann=TICKETS, Bob=DESK)
    society = village(progress=lambda doing, done, total: done == total and society.stop())
    give(society, "Ann", ":J1 a :Job .")
    report = society.run()
    assert (report.stopped, report.undelivered) == (True, 1)
    assert village().run().delivered == 1


def test_an_interrupted_action_leaves_its_call_in_doubt_and_the_stores_free():
    pay = "@action\ndef pay():\n    raise KeyboardInterrupt"
    society = found(actions={"Ann": pay}, Ann=once('eng:call "pay"'), Bob=DESK)
    give(society, "Ann", ":J1 a :Job .")
    with pytest.raises(KeyboardInterrupt):
        society.run()
    assert society.run().members["Ann"].open == {"in-doubt": 1}


def test_actions_are_called_on_the_thread_that_imported_them():
    actions = "import sqlite3\nbook = sqlite3.connect(':memory:')\n@action\ndef pay():\n    book.execute('select 1')"
    society = found(actions={"Ann": actions}, Ann=once('eng:call "pay"'))
    give(society, "Ann", ":J1 a :Job .")
    assert society.run().members["Ann"].ended == {"achieved": 1}


@pytest.mark.parametrize("memory", [0, 15])
def test_stores_that_began_as_copies_and_were_closed_between_turns_are_ordinary_ones(memory):
    market = traders.Market(Path("market"), traders=6, trades=2)
    Path("market/society.ttl").write_text(
        market.file.read_text() + ":Odd eng:agentFile <trader.ttl> ; eng:loads <odd.ttl> ."
    )
    Path("market/odd.ttl").write_text("not Turtle")
    society = Society(market.file, now=traders.NOW, memory=memory)
    assert society.run().delivered == 24
    assert not Path("market/stores/Odd").exists()
    market.check(society)
    ontology = "SELECT * { ?property rdfs:domain ?class }"
    with society.agent("T0") as trader, Agent("market/trader.ttl", store="plain", now=NOW) as plain:
        assert "It waits in the outbox" not in str(trader.status())
        assert len(list(trader.query(ontology))) == len(list(plain.query(ontology))) > 100


def test_more_members_than_open_files_allow(monkeypatch):
    if sys.platform == "win32":
        missing("needs a limit on open files")
    script = """if True:
        import pathlib, benchmarks.society.trading as trading
        trading.trade(pathlib.Path("market"), 6, 1, memory=500, open_files=100)"""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert len(list(Path("market/stores").iterdir())) == 6
