"""What `@action(concurrency=, timeout=, retries=, rate=)` and the dispatcher promise."""

import asyncio
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from bdi_engine import ActionFailed, Agent, DefinitionError, InputError, action
from tests.acting.office import plan
from tests.acting.switchboard import BASICS, PATIENCE, until
from tests.stories import NOW, statuses, tell, values, write_agent

PAY = plan(":P", 'eng:call "pay" ; eng:assert "?x :state :Paid"')
TWO_CALLS = plan(":P", 'eng:call "book" ; eng:undo [ eng:call "unbook" ]', 'eng:call "pay"')
PAGE = ':Alarm a bdi:Goal ; eng:forEach "?x" ; eng:urgency 1 ; eng:when "?x :pageAt ?t FILTER(NOW() >= ?t)" . ' + plan(
    ":Page", 'eng:call "page"', goal=":Alarm"
)


def opened(*names):
    return " ".join(f":{name} :state :Open ; :amount 10 ." for name in names)


def clerk(folder, code, turtle=PAY, **options):
    return Agent(write_agent(folder, BASICS + turtle, code), **{"store": folder / "store", "now": NOW, **options})


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.calls.FIRST_RETRY_SECONDS", 0.001)
    monkeypatch.setattr("bdi_engine.intentions.calls.BACKOFF_SECONDS", (0, 0))


# Concurrency


def test_so_many_run_at_once_and_the_most_urgent_gets_the_next_room(board):
    desk = board(PAY, concurrency=2)
    tell(desk.agent, opened(*"abcd"))
    assert desk.step() == ["pay a", "pay b"]
    assert (desk.status("a"), desk.status("c"), desk.report.calling, desk.report.ok) == ("active", "pending", 4, True)
    tell(desk.agent, f"{opened('z')} :z :urgency 0.9 .", source="more")
    assert desk.step() == []
    assert [desk.end(f"pay {name}") for name in "bazcd"] == [["pay z"], ["pay c"], ["pay d"], [], []]
    assert (values(desk.agent, "?x :state :Paid"), desk.report.calling) == ([*"abcdz"], 0)


def test_actions_without_concurrency_take_turns_in_order_beside_the_others(board):
    other = ':Probe a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Host" . ' + plan(
        ":Q", 'eng:call "ping"', goal=":Probe"
    )
    desk = board(TWO_CALLS + other, {"book": {}, "unbook": {}, "pay": {}, "ping": {"concurrency": 5}})
    tell(desk.agent, f"{opened('a', 'b')} :h a :Host .")
    assert desk.step() == ["book a", "ping h"]
    assert [desk.end(call) for call in ("book a", "pay a", "book b")] == [["pay a"], ["book b"], ["pay b"]]


def test_a_more_urgent_desire_gets_in_between_two_calls(board):
    desk = board(TWO_CALLS, ("book", "unbook", "pay"))
    tell(desk.agent, opened("a"))
    desk.step()
    tell(desk.agent, f"{opened('z')} :z :urgency 0.9 .", source="more")
    assert [desk.end(call) for call in ("book a", "book z", "pay z")] == [["book z"], ["pay z"], ["pay a"]]


@pytest.mark.parametrize("tasks", [(), ('eng:waitFor "?x :amount ?any"',)])
def test_values_are_taken_when_the_call_can_start(board, tasks):
    desk = board(plan(":P", *tasks, 'eng:call "pay"', more='eng:context "?x :amount ?amount" ;'))
    tell(desk.agent, opened("a", "b"))
    desk.step()
    tell(desk.agent, f"{opened('a')} :b :state :Open ; :amount 7 .")
    assert (desk.step(), desk.end("pay a"), desk.arguments["pay b"]["amount"]) == ([], ["pay b"], 7)


def test_a_queue_outlasts_a_restart_and_the_calls_under_way_are_in_doubt(board):
    desk = board(PAY, concurrency=2)
    tell(desk.agent, opened(*"abc"))
    desk.step()
    desk.close()
    with Agent(store=desk.folder / "store", now=NOW, read_only=True) as reader:
        assert statuses(reader, ":a") == ["in-doubt"]
    desk.reopen()
    assert desk.step() == ["pay c"]


def test_a_dry_run_beside_calls_under_way_shows_those_that_wait(board):
    desk = board(PAY)
    tell(desk.agent, opened("a", "b"))
    desk.step()
    assert [call.arguments["x"][-1] for call in desk.agent.run(dry_run=True).calls] == ["b"]
    assert desk.end("pay a") == ["pay b"]


def test_a_reader_does_not_take_a_call_under_way_for_abandoned(board):
    desk = board(PAY)
    tell(desk.agent, opened("a"))
    desk.step()
    with Agent(store=desk.folder / "store", now=NOW, read_only=True) as reader:
        assert statuses(reader, ":a") == ["active"]


def test_a_cancellation_during_a_call_undoes_it_and_makes_no_more(board):
    desk = board(TWO_CALLS, ("book", "unbook", "pay"))
    tell(desk.agent, opened("a"))
    desk.step()
    tell(desk.agent, ":a :state :Cancelled .")
    assert (desk.step(), desk.end("book a"), desk.end("unbook a"), desk.status("a")) == (
        [],
        ["unbook a"],
        [],
        "dropped",
    )


@pytest.mark.parametrize("last", ['eng:assert "?x :state :Paid"', 'eng:waitFor "?x :state :Paid"'])
def test_news_of_a_calls_success_may_come_before_it_returns(board, last):
    desk = board(plan(":P", 'eng:call "pay" ; eng:undo [ eng:call "refund" ]', last), ("pay", "refund"))
    tell(desk.agent, opened("a"))
    desk.step()
    tell(desk.agent, ":a :state :Paid .")
    assert (desk.step(), desk.end("pay a"), desk.status("a")) == ([], [], "achieved")


@pytest.mark.parametrize("keyword", ["", "async "])
def test_a_run_makes_them_all_at_once(tmp_path, keyword):
    meet = "await asyncio.to_thread(MEETING.wait)" if keyword else "MEETING.wait()"
    code = f"""import asyncio, threading
MEETING = threading.Barrier(4, timeout={PATIENCE})
@action(concurrency=4)
{keyword}def pay(x): {meet}"""
    with clerk(tmp_path, code) as agent:
        tell(agent, opened(*"abcdefgh"))
        assert agent.run().ok
        assert len(values(agent, "?x :state :Paid")) == 8


def test_every_call_is_committed_before_it_starts(tmp_path):
    @action(concurrency=8)
    def pay(idempotency_key):
        with Agent(store=tmp_path / "store", now=NOW, read_only=True) as reader:
            assert idempotency_key in values(reader, "[] eng:idempotencyKey ?x")
        assert idempotency_key in (tmp_path / "store.calls").read_text()

    with clerk(tmp_path, None, actions={"pay": pay}) as agent:
        tell(agent, opened(*"abc"))
        assert agent.run().problems == []


# Threads

DATABASE = """
import sqlite3, threading, bank
OWN = sqlite3.connect(":memory:")
@action(timeout=2)
def pay(x):
    if x.endswith("hung"):
        threading.Event().wait()
    OWN.execute("SELECT 1"), bank.SHARED.execute("SELECT 1")
"""


def test_actions_run_on_the_thread_that_imported_them_also_after_one_has_hung(tmp_path):
    (tmp_path / "bank.py").write_text('import sqlite3\nSHARED = sqlite3.connect(":memory:")')
    for names in (["a"], ["b", "hung", "later"], ["lasthung"], ["z"]):
        with clerk(tmp_path, DATABASE) as agent:
            tell(agent, opened(*names), source=names[0])
            agent.run()
            paid = values(agent, "?x :state :Paid")
    assert paid == ["a", "b", "later", "z"]


def test_an_action_file_may_import_the_module_that_opens_its_agent(tmp_path):
    write_agent(tmp_path, BASICS + PAY, "from app import NAME\n@action\ndef pay(x): ...")
    (tmp_path / "app.py").write_text('from bdi_engine import Agent\nNAME = 1\nAgent("agent.ttl")')
    subprocess.run([sys.executable, "-c", "import app"], check=True, timeout=PATIENCE)


@pytest.mark.parametrize("options", ["", "(concurrency=2)"])
def test_async_actions_share_a_loop_and_work_inside_another(tmp_path, options):
    code = f"import asyncio\n@action{options}\nasync def pay(x): return {{'loop': id(asyncio.get_running_loop())}}"

    async def notebook():
        with clerk(tmp_path, code, plan(":P", 'eng:call "pay" ; eng:assert "?x :ranOn ?loop"')) as agent:
            tell(agent, opened("a", "b"))
            agent.run()
            return values(agent, "[] :ranOn ?x")

    first, second = asyncio.run(notebook())
    assert first == second


@pytest.mark.parametrize("options", ["", "(concurrency=2)"])
@pytest.mark.parametrize("body", ["sys.exit(1)", "await asyncio.gather(leave())", "raise asyncio.CancelledError"])
def test_an_exit_or_a_cancellation_is_doubt(tmp_path, options, body):
    code = f"""import asyncio, sys
async def leave(): sys.exit(1)
@action{options}
async def pay(x):
    if x.endswith("a"): {body}"""
    with clerk(tmp_path, code) as agent:
        tell(agent, opened("a", "b"))
        agent.run()
        assert (statuses(agent, ":a"), statuses(agent, ":b")) == (["in-doubt"], ["achieved"])


# Time limits


@pytest.mark.parametrize("concurrency", [None, 1])
@pytest.mark.parametrize(
    ("answer", "status"), [(None, "achieved"), (ActionFailed(), "failed"), (OSError(), "in-doubt")]
)
def test_past_its_limit_a_call_is_in_doubt_until_a_late_result(board, concurrency, answer, status):
    desk = board(PAY, concurrency=concurrency, timeout=0.05)
    tell(desk.agent, opened("a", "b"))
    desk.step_until(lambda: "pay b" in desk.calls)
    assert desk.status("a") == "in-doubt"
    assert "did not return within its time limit of 0.05 s" in str(desk.agent.status())
    desk.end("pay a", answer)
    assert (desk.status("a"), desk.calls) == (status, ["pay a", "pay b"])


def test_a_late_result_that_belies_a_person_is_a_problem(board):
    desk = board(PAY, timeout=0.05)
    tell(desk.agent, opened("a"))
    desk.step_until(lambda: desk.status("a") == "in-doubt")
    desk.agent.resolve("a", done=False)
    desk.step()
    desk.end("pay a")
    assert "pay returned after a person had said that the call did not happen" in desk.report.problems[0]


def test_an_idempotent_call_is_repeated_past_its_limit_and_any_attempt_settles_it(board, short_pauses):
    desk = board(PAY, timeout=0.05, idempotent=True, concurrency=1)
    tell(desk.agent, opened("a"))
    desk.step_until(lambda: desk.status("a") == "in-doubt")
    until(lambda: len(desk.calls) == 3)
    desk.end("pay a")
    assert (desk.status("a"), len(set(desk.keys))) == ("achieved", 1)


@pytest.mark.parametrize("options", ["", ", concurrency=2"])
@pytest.mark.parametrize(
    "function",
    [
        "def pay(x): time.sleep(999)",
        "async def pay(x): await asyncio.to_thread(time.sleep, 999)",
        "def pay(x): ThreadPoolExecutor().submit(time.sleep, 999).result()",
    ],
)
def test_a_hung_call_does_not_keep_the_command_from_ending(tmp_path, options, function):
    file = write_agent(
        tmp_path,
        f"{BASICS} {PAY} {opened('a')}",
        f"import asyncio, time\nfrom concurrent.futures import *\n@action(timeout=0.1{options})\n{function}",
    )
    done = subprocess.run(
        [sys.executable, "-m", "bdi_engine", "run", file], capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, "did not return within" in done.stdout + done.stderr) == (1, True)


def test_sigterm_lets_the_call_under_way_end_and_begins_no_other(tmp_path):
    code = """import os, signal, sys, time
@action
def pay(x):
    os.kill(os.getpid(), signal.SIGTERM)
    while not open("said").read():
        time.sleep(0.01)"""
    command = [sys.executable, "-m", "bdi_engine", "run", write_agent(tmp_path, BASICS + PAY + opened("a", "b"), code)]
    with open("said", "w") as said:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=said, text=True, timeout=PATIENCE)
    assert "1 achieved and 1 pending" in done.stdout


# Retries and rates


@pytest.mark.parametrize(("refusals", "status"), [(3, "achieved"), (4, "failed")])
def test_a_refused_call_is_retried_with_the_same_key(tmp_path, short_pauses, refusals, status):
    pay = Mock(side_effect=[*[ActionFailed("busy")] * refusals, None])
    with clerk(tmp_path, "@action(retries=3)\ndef pay(x, idempotency_key): ...", actions={"pay": pay}) as agent:
        tell(agent, opened("a"))
        agent.run()
        assert (statuses(agent, ":a"), pay.call_count) == ([status], 4)
        assert len({call.kwargs["idempotency_key"] for call in pay.call_args_list}) == 1


def test_the_pauses_grow_and_are_kept_across_restarts(board, monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.calls.FIRST_RETRY_SECONDS", 100)
    monkeypatch.setattr("time.time", lambda real=time.time: real() + ahead)
    desk, ahead = board(PAY, retries=2), 0
    tell(desk.agent, opened("a"))
    desk.step()
    for pause in (100, 200):
        desk.end("pay a", ActionFailed())
        desk.reopen()
        ahead += pause - 30
        assert desk.step() == []
        ahead += 30
        assert desk.step() == ["pay a"]
    desk.end("pay a", ActionFailed())
    assert desk.status("a") == "failed"


def test_a_retry_reads_afresh(board, monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.calls.FIRST_RETRY_SECONDS", 0)
    desk = board(plan(":P", 'eng:requires "?x :amount ?amount" ; eng:call "pay"'), retries=1)
    tell(desk.agent, opened("a"))
    desk.step()
    tell(desk.agent, ":a :state :Open ; :amount 7 .")
    desk.end("pay a", ActionFailed())
    assert (desk.arguments["pay a"]["amount"], len(set(desk.keys))) == (7, 2)


def test_a_store_restored_between_two_tries_does_not_make_the_second_again(board, tmp_path, monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.calls.FIRST_RETRY_SECONDS", 100)
    monkeypatch.setattr("time.time", lambda real=time.time: real() + ahead)
    desk, ahead = board(PAY, retries=1), 0
    tell(desk.agent, opened("a"))
    desk.step()
    desk.end("pay a", ActionFailed())
    desk.agent.export("backup.nq", what="all")
    ahead = 100
    desk.step()
    desk.end("pay a")
    desk.close()
    (tmp_path / "store").rename("lost")
    with Agent(store=tmp_path / "store", now=NOW) as empty:
        empty.restore("backup.nq")
    desk.reopen()
    assert (desk.step(), desk.status("a")) == ([], "in-doubt")


def test_a_rate_holds_across_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda real=time.time: real() + ahead)
    made = []
    for ahead in (0, 1800, 3601, 7300):  # noqa: B007
        with clerk(tmp_path, '@action(rate="2/h", concurrency=9)\ndef pay(x): ...') as agent:
            tell(agent, opened(*"abcde"))
            made.append(len(agent.run().calls))
    assert made == [2, 0, 2, 1]


@pytest.mark.parametrize(("rate", "more"), [("3/h", 1), ("1/h", 0)])
def test_a_changed_rate_counts_the_calls_already_made(tmp_path, rate, more):
    made = []
    for each in ("2/h", rate):
        with clerk(tmp_path, f'@action(rate="{each}")\ndef pay(x): ...') as agent:
            tell(agent, opened(*"abcde"))
            made.append(len(agent.run().calls))
    assert made == [2, more]


def test_a_run_waits_for_its_rate(tmp_path):
    began = []
    with clerk(tmp_path, None, actions={"pay": action(rate="1/0.05s")(lambda: began.append(time.time()))}) as agent:
        tell(agent, opened(*"abcd"))
        start = time.time()
        assert agent.run().ok
    assert [moment - start >= 0.05 * number for number, moment in enumerate(began)] == [True] * 4


@pytest.mark.parametrize(
    "options",
    [
        *({"concurrency": value} for value in (0, True, "4", 1.5)),
        *({"timeout": value} for value in (0, None, "30", float("inf"), float("nan"))),
        *({"retries": value} for value in (-1, True)),
        *({"rate": value} for value in (10, "10", "0/s", "1/0s", "10/ms", "10/week")),
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(TypeError, match=f"^{next(iter(options))} must be"):
        action(**options)


# The clock


def test_what_falls_due_during_a_run_is_served_in_it(tmp_path):
    paged = threading.Event()
    actions = {"page": lambda: paged.set(), "pay": action(concurrency=2)(lambda: {"heard": paged.wait(PATIENCE)})}
    turtle = PAGE + plan(":P", 'eng:call "pay" ; eng:assert "?x :heard ?heard"')
    with clerk(tmp_path, None, turtle, now=None, actions=actions) as agent:
        due = datetime.now(UTC) + timedelta(seconds=0.5)
        tell(agent, f'{opened("a")} :fire :pageAt "{due.isoformat()}"^^xsd:dateTime .')
        assert agent.run().ok
        assert values(agent, ":a :heard ?x") == [True]


def test_a_step_says_when_the_next_timer_is_due(tmp_path):
    turtle = PAGE + PAY + ':Agent eng:baseInterval "PT9H"^^xsd:duration ; eng:longestInterval "PT9H"^^xsd:duration .'
    with clerk(tmp_path, None, turtle, now=None, actions={"page": lambda: None, "pay": lambda: None}) as agent:
        tell(agent, f':fire :pageAt "{(datetime.now(UTC) + timedelta(hours=1)).isoformat()}"^^xsd:dateTime .')
        assert 3000 < agent.step().next_in <= 3600


# Replacing actions


def test_a_replacement_gets_the_arguments_that_it_takes_as_the_action_would(tmp_path):
    code, seen = "from decimal import Decimal\n@action\ndef pay(x: str, amount: Decimal): raise OSError", []
    turtle = plan(":P", 'eng:call "pay"', more='eng:context "?x :amount ?amount" ;')
    fake = {"pay": lambda amount, idempotency_key: seen.append((repr(amount), len(idempotency_key)))}
    with clerk(tmp_path, code, turtle, actions=fake) as agent:
        tell(agent, opened("a"))
        assert (agent.run().ok, seen) == (True, [("Decimal('10')", 36)])


@pytest.mark.parametrize(
    ("actions", "told"), [({"pays": print}, "no such action.*pay"), ({"pay": lambda iban: None}, "needs iban")]
)
def test_a_replacement_that_does_not_fit_is_refused(tmp_path, actions, told):
    with pytest.raises(DefinitionError, match=told):
        clerk(tmp_path, "@action\ndef pay(x): ...", actions=actions)
    with pytest.raises(InputError, match="agent file"):
        Agent(actions=actions)
