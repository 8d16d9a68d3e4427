"""`Agent.live()`, inside a user's asyncio program."""

import asyncio
import inspect
import threading
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bdi_engine import Agent, BdiError, InputError, StoreError
from bdi_engine.deliberation.model import ModelUnreachableError
from bdi_engine.interpreter import Interpreter
from bdi_engine.live.host import Host
from bdi_engine.testing import ScriptedModel
from tests.cli.calling import bdi, desires, finish, start
from tests.live.asyncs import in_a_loop, until
from tests.server.office import calls, hold, let_go, office
from tests.server.serving import left_behind
from tests.stories import NOW, PREFIXES, short, write_agent

PAYING = """
:Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill a :Bill" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :paid true" ] ) .
"""
either_way = pytest.mark.parametrize("store", [None, ".bdi"])


@asynccontextmanager
async def paying(pay, policy="", **options):
    file = write_agent(Path(), PAYING, f"@action({policy})\ndef pay(bill: str): pass")
    async with Agent(file, actions={"pay": pay}, **options).live() as agent:
        yield agent


async def tell(agent, turtle):
    return await agent.load(text=PREFIXES + turtle, source="hook", append=True)


async def values(agent, pattern):
    return sorted(short(row.x) for row in await agent.query(f"SELECT ?x {{ {pattern} }}"))


@either_way
@in_a_loop
async def test_many_tasks_load_and_idle_covers_all_that_each_has_loaded(store):
    paid = []

    async def client(number):
        await tell(agent, f":B{number} a :Bill .")
        await agent.idle()
        assert await values(agent, f":B{number} :paid ?x") == [True]

    async with paying(lambda bill: paid.append(short(bill)), "concurrency=8", store=store) as agent:
        await asyncio.gather(*map(client, range(40)))
        assert "achieved" in str(await agent.explain("B7"))
        assert (await agent.export()).count("paid") == 40
    assert sorted(paid) == sorted(f"B{number}" for number in range(40))
    with pytest.raises(BdiError, match="has stopped"):
        await agent.status()
    with pytest.raises(BdiError, match="has stopped"):
        await agent.idle()


@either_way
@in_a_loop
async def test_nothing_waits_for_a_call_but_idle_and_run_and_a_faulty_load_harms_nobody(store):
    hold("A")
    async with Agent(office(), store=store, now=NOW).live() as agent:
        await tell(agent, ":A :status :Open . :B :status :Open ; :large true .")
        await until(calls)
        idle, running, given_up = (asyncio.create_task(verb()) for verb in (agent.idle, agent.run, agent.idle))
        broken, misspelt, good = await asyncio.gather(
            tell(agent, ":C :status"), agent.load(txt=""), tell(agent, ":D :status :Open ."), return_exceptions=True
        )
        assert (type(broken), type(misspelt), good[0].begun) == (InputError, TypeError, 1)
        given_up.cancel()
        assert (await agent.run(dry_run=True)).dry_run
        assert (calls(), idle.done(), running.done()) == (["A"], False, False)
        let_go("A")
        await idle
        report = await running
        assert {each.things[0]: each.status for each in report.desires if each.plan == "Transfer"} == {
            ":A": "achieved",
            ":D": "achieved",
        }
        assert (report.ok, str(report).count("A: "), "A: achieved, by the plan" in str(report)) == (True, 1, True)
        await agent.approve("B", by="Ada")
        await agent.idle()
        assert calls() == ["A", "D", "B"]


@pytest.mark.parametrize("policy", ["", "concurrency=2"])
@pytest.mark.parametrize("is_async", [False, True])
@in_a_loop
async def test_an_action_hands_work_to_its_own_agent(policy, is_async):
    async def pay(bill: str):
        if short(bill) == "First":
            await tell(agent, ":Second a :Bill .")

    def pay_plainly(bill: str):
        asyncio.run(pay(bill))

    async with paying(pay if is_async else pay_plainly, policy) as agent:
        await tell(agent, ":First a :Bill .")
        await agent.idle()
        assert await values(agent, "?x :paid true") == ["First", "Second"]


@in_a_loop
async def test_leaving_records_a_call_that_returns_and_leaves_a_hung_one_in_doubt():
    begun, returning, never = [], threading.Event(), threading.Event()

    def pay(bill: str):
        begun.append(bill)
        (never if short(bill) == "Hung" else returning).wait()

    async with paying(pay, "concurrency=2", store=".bdi") as agent:
        await tell(agent, ":Hung a :Bill . :Slow a :Bill .")
        await until(lambda: len(begun) == 2)
        await tell(agent, ":Third a :Bill .")
        idle, running = asyncio.create_task(agent.idle()), asyncio.create_task(agent.run())
        await until(lambda: len(desires()) == 3)
        asyncio.get_running_loop().call_soon(returning.set)  # which is once the block is being left
    with pytest.raises(BdiError, match="has stopped"):
        await idle
    assert (await running).stopped
    assert (desires(), left_behind()) == ({"Hung": "in-doubt", "Slow": "achieved", "Third": "pending"}, [])
    never.set()


@in_a_loop
async def test_a_fault_in_the_engine_is_raised_by_idle_and_the_agent_goes_on(monkeypatch, caplog):
    async with paying(lambda bill: None) as agent:
        with monkeypatch.context() as patch:
            patch.setattr(Interpreter, "_finish", lambda *_: 1 / 0)
            for verb in (agent.idle, agent.run):
                with pytest.raises(BdiError, match="engine failed with ZeroDivisionError"):
                    await verb()
        assert "Traceback" in caplog.text
        await tell(agent, ":A a :Bill .")
        await agent.idle()
        assert await values(agent, "?x :paid true") == ["A"]


@in_a_loop
async def test_if_the_agent_cannot_go_on_nobody_is_left_waiting():
    returning = threading.Event()

    def pay(bill: str):
        returning.wait()
        raise KeyboardInterrupt

    async def story():
        async with paying(pay, store=".bdi") as agent:
            await tell(agent, ":A a :Bill .")
            returning.set()
            with pytest.raises(BdiError, match="has stopped"):
                await agent.idle()

    with pytest.raises(BdiError, match="stopped early, with KeyboardInterrupt"):
        await story()
    assert desires() == {"A": "in-doubt"}


@in_a_loop
async def test_commands_work_on_its_store_with_its_clock():
    hold("A")
    async with Agent(office(), store=".bdi", now=NOW).live() as agent:
        await tell(agent, ":B :status :Open ; :large true .")
        await agent.idle()
        await tell(agent, ":A :status :Open .")
        await until(calls)
        assert "To approve" in finish(start("status")).out  # which blocks this event loop, and no more
        assert finish(start("approve", "B")).code == 0
        assert bdi("token").out.strip() == agent.token
        assert "not known" in finish(start("token", "--link")).err
        with pytest.raises(StoreError, match="in use"):
            Agent(store=".bdi")
        let_go("A")
        await agent.idle()
        assert calls() == ["A", "B"]

        await tell(agent, ':Door :opensAt "2026-06-01T00:00:00Z"^^xsd:dateTime .')
        agent.now = "2026-06-01"
        await agent.idle()
        assert await values(agent, ":Door :status ?x") == ["Unlocked"]
        bdi("forget", "hook", "--erase")
        assert await values(agent, ":Door :opensAt ?x") == []
    with Agent(store=".bdi", now="2026-06-01") as again:
        assert again.validate().ok


@in_a_loop
async def test_it_acts_unasked_when_a_time_comes():
    heard = threading.Event()
    turtle = PAYING.replace("?bill a :Bill", "?bill :due ?due FILTER(?due <= NOW())")
    file = write_agent(Path(), turtle, "@action\ndef pay(bill: str): pass")
    async with Agent(file, actions={"pay": lambda bill: heard.set()}).live() as agent:
        await tell(agent, f':A :due "{(datetime.now(UTC) + timedelta(seconds=0.3)).isoformat()}"^^xsd:dateTime .')
        await until(heard.is_set)
        await agent.idle()
        assert await values(agent, "?x :paid true") == ["A"]


@in_a_loop
async def test_news_during_every_call_does_not_hide_that_two_goals_undo_each_other():
    turtle = """
        :Light a bdi:Goal ; eng:repeats true ; eng:when ":Lamp :on false" ; eng:achieved ":Lamp :on true" .
        :Dim a bdi:Goal ; eng:repeats true ; eng:when ":Lamp :on true" ; eng:achieved ":Lamp :on false" .
        :Up a bdi:Plan ; bdi:addresses :Light ; eng:tasks ( [ eng:call "flip" ; eng:assert ":Lamp :on true" ] ) .
        :Down a bdi:Plan ; bdi:addresses :Dim ; eng:tasks ( [ eng:call "flip" ; eng:assert ":Lamp :on false" ] ) .
        :on a owl:FunctionalProperty ."""
    flips = []

    async def flip():
        flips.append(await tell(agent, ":Clock :ticks true ."))

    async with Agent(write_agent(Path(), turtle, "@action\ndef flip(): pass"), actions={"flip": flip}).live() as agent:
        await agent.load(text=f"{PREFIXES} :Lamp :on false .", source="lamp")
        assert "never come to rest" in str(await agent.run())
        assert len(flips) < 10


@in_a_loop
async def test_idle_waits_for_a_model_unless_it_is_down():
    def down(prompt):
        raise ModelUnreachableError("It is down.")

    for answer, status in [({"choice": "Refuse"}, "Refused"), (down, "Disputed")]:
        async with Agent(office(), model=ScriptedModel(answer)).live() as agent:
            await tell(agent, ":B :status :Disputed .")
            await agent.idle()
            assert await values(agent, ":B :status ?x") == [status]


@in_a_loop
async def test_what_cannot_be_live_says_so():
    live = Agent(store=".bdi", now=NOW).live()
    with pytest.raises(InputError, match="not live yet"):
        await live.status()
    async with live:
        await tell(live, ":a :b :c .")
        await live.idle()
        with pytest.raises(InputError, match="only perceives"):
            await live.run()
        assert await live.apply(lambda agent: agent.prefixes[""]) == "https://example.org/"
    with pytest.raises(InputError, match="only once"):
        await live.__aenter__()
    with pytest.raises(InputError, match="reading only"):
        Agent(store=".bdi", read_only=True).live()
    with pytest.raises(InputError, match="16 ASCII"):
        Agent(store=".bdi").live(token="")
    with pytest.raises(InputError, match="cannot go back"):
        await Agent(store=".bdi", now="2020-01-01").live().__aenter__()
    assert "hook" in bdi("sources").out


def test_it_has_every_verb_of_the_agent():
    with Agent() as agent:
        live = agent.live()
        verbs = {name for name, _ in inspect.getmembers(Agent, inspect.isfunction) if not name.startswith("_")}
        awaitable = {name for name in verbs if inspect.iscoroutinefunction(getattr(live, name, None))}
        assert verbs - awaitable == {"close", "live", "rehearsal", "step", "stop"}
        assert inspect.signature(live.load) == inspect.signature(agent.load)


@in_a_loop
async def test_a_burst_of_verbs_does_not_keep_it_from_acting(monkeypatch):
    monkeypatch.setattr(Host, "_seconds_for_jobs", 0)
    entered, all_sent = threading.Event(), threading.Event()

    async with paying(lambda bill: None) as agent:
        gate = asyncio.ensure_future(agent.apply(lambda _: (entered.set(), all_sent.wait())))
        await until(entered.is_set)
        statuses = values(agent, "?desire eng:about :B1 ; eng:status ?x")
        burst = asyncio.gather(gate, tell(agent, ":B1 a :Bill ."), statuses)
        await asyncio.sleep(0)
        all_sent.set()
        assert (await burst)[-1] in (["active"], ["achieved"])
