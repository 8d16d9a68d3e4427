"""The webhook, the log and spans: they tell what happens, once, and quote no value."""

import asyncio
import json
import logging
import re
import subprocess
import sys

from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
from tests.acting.office import Office, plan
from tests.cli.calling import AT_NOW, bdi, refused
from tests.server.office import office as disputes
from tests.server.receiver import Receiver
from tests.server.serving import eventually
from tests.stories import NOW, PREFIXES, write_agent

SECRET = "DE89370400440532013000"
AGENT = """
:Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :iban ?iban" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:context "?bill :iban ?iban" ; eng:tasks ( [ eng:call "pay" ] ) .
:Check a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :limit ?limit FILTER(?limit > 5)" .
:Pass a bdi:Plan ; bdi:addresses :Check ; eng:tasks ( [ eng:assert "?bill :checked true" ] ) .
:Settle a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :disputed true" ; eng:guidance "Be fair." .
:Accept a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?bill :accepted true" ] ) .
"""
ACTIONS = """
import time
from opentelemetry import trace

@action(idempotent=IDEMPOTENT, timeout=TIMEOUT, concurrency=32)
def pay(bill: str, iban: str):
    trace.get_tracer("bank").start_span("request").end()
    if "Hung" in bill:
        time.sleep(3)
    if "Bounced" in bill:
        raise ActionFailed(f"{iban} is closed")
    if "Lost" in bill:
        raise ConnectionError(f"no answer for {iban}")
"""


def payer(folder, idempotent=False, timeout=60):
    return write_agent(folder, AGENT, ACTIONS.replace("IDEMPOTENT", str(idempotent)).replace("TIMEOUT", str(timeout)))


def bills(*names):
    return PREFIXES + "".join(f':{name} :iban "{SECRET}" .' for name in names)


def test_a_run_posts_each_new_wait_once_and_loses_none_to_an_outage(tmp_path):
    office = Office(
        tmp_path, plan(":Pay", 'eng:call "pay" ; eng:approvals 2', more='eng:context "?x :amount ?amount" ;')
    )
    with Receiver(500, 302) as receiver:

        def run(world=None, expect=0):
            if world:
                office.load(world)
            before = len(receiver.items)
            where = ("--store", tmp_path / "store", *AT_NOW)
            said = bdi("run", office.file, "--webhook", receiver.url, *where, expect=expect)
            assert "secret-path" not in said.out + said.err
            return [(*item["things"], item["status"], item.get("needed")) for item in receiver.items[before:]]

        assert run(":a :state :Open ; :amount 987654 .", expect=1) == run(expect=1) == []
        assert run() == [(":a", "unapproved", 2)]
        assert receiver.bodies[0]["text"] == "The agent needs a person: 1 to approve."
        assert run() == run(":a :state :Open ; :amount 987654 ; :note 1 .") == []
        assert run(":a :state :Open ; :amount 5 .") == [(":a", "unapproved", 2)]
        office.say("approve", "a", by="ana")
        assert run() == [(":a", "unapproved", 1)]
        office.say("approve", "a", by="bo")
        office.fail(pay=["break"])
        assert run(expect=1) == [(":a", "in-doubt", None)]
        office.say("resolve", "a", done=False)
        assert run(expect=1) == [(":a", "failed", None)]
        assert run() == []
        assert len({item["id"] for item in receiver.items}) == 5
        assert "987654" not in json.dumps(receiver.bodies)
    assert "secret" not in refused("run", office.file, "--webhook", "ftp://127.0.0.1/secret")


def test_a_live_agent_posts_a_decision_only_once_the_model_leaves_it_to_a_person():
    def answer(prompt):
        is_hard = re.search("Hard|Early", prompt.text)[0] == "Hard"
        return {"choice": "Refuse", "confidence": 0.01} if is_hard else "wait"

    async def live(receiver):
        async with Agent(disputes(), model=ScriptedModel(answer)).live(webhook=receiver.url) as agent:
            await agent.load(text=f"{PREFIXES} :Hard :status :Disputed . :Early :status :Disputed .", source="erp")
            await asyncio.to_thread(eventually, lambda: receiver.items)

    with Receiver() as receiver:
        asyncio.run(live(receiver))
    assert [(*item["things"], item["status"]) for item in receiver.items] == [(":Hard", "undecided")]


def test_the_log_tells_of_each_doubt_once_and_quotes_no_value(tmp_path, caplog):
    async def live():
        async with Agent(payer(tmp_path), now=NOW).live() as agent:
            for batch in (range(22), range(22, 24), range(24, 25)):
                await agent.load(text=bills(*(f"Lost{n}" for n in batch)), source="erp", append=True)
                await agent.idle()
            await agent.load(text=f'{bills("Bounced", "Good")} :Odd :limit "{SECRET}" .', source="erp", append=True)
            await agent.idle()

    caplog.set_level(logging.DEBUG, "bdi_engine")
    asyncio.run(live())
    warnings = [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]
    doubts = [f"Pay for :Lost{n}: the call to pay is in doubt (pay raised ConnectionError)." for n in range(25)]
    assert sorted(warnings) == sorted(
        [
            *doubts,
            "Pay for :Bounced: the call to pay failed (pay refused).",
            "Pay for :Bounced: failed.",
            "Problem: A value cannot be used (:Odd :limit). See `bdi status`.",
        ]
    )
    assert "Pay for :Good: achieved." in caplog.messages
    assert SECRET not in str([vars(record) for record in caplog.records])


def test_each_attempt_of_a_hung_idempotent_call_is_logged(tmp_path, caplog):
    with Agent(payer(tmp_path, idempotent=True, timeout=0.05), now=NOW) as agent:
        agent.load(text=bills("Hung"), source="erp")
        agent.run()
    assert [record.outcome for record in caplog.records] == ["repeated", "repeated", "in-doubt"]
    assert {record.cause for record in caplog.records} == {"pay did not return within its time limit of 0.05 s"}


TRACED = """
import json, sys
from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
assert "opentelemetry" not in sys.modules
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

(provider := TracerProvider()).add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
trace.set_tracer_provider(provider)
for file, world in json.load(sys.stdin).items():
    with Agent(file, model=ScriptedModel("Accept")) as agent:
        agent.load(text=world, source="erp")
        agent.run()
print(json.dumps([json.loads(span.to_json()) for span in exporter.get_finished_spans()]))
"""


def test_spans_of_loads_choices_and_calls(tmp_path):
    patient, hasty = payer(tmp_path / "patient"), payer(tmp_path / "hasty", timeout=0.05)
    world = json.dumps({str(patient): bills("Good", "Lost") + ":Good :disputed true .", str(hasty): bills("Hung")})
    out = subprocess.run([sys.executable, "-c", TRACED], input=world, capture_output=True, text=True, check=True).stdout
    assert SECRET not in out

    def named(name):
        return [span for span in json.loads(out) if span["name"] == name]

    assert named("load")[0]["attributes"] == {"bdi.sources": ["erp"], "bdi.begun": 3, "bdi.ended": 0}
    assert {span["attributes"].get("bdi.plan") for span in named("choose plan")} >= {"Transfer", "Accept"}
    assert named("ask model")[0]["attributes"]["gen_ai.request.model"] == "scripted"
    errors = sorted(span["attributes"].get("error.type", "") for span in named("call pay"))
    assert errors == ["", "ConnectionError", "timeout"]
    parents = [span["parent_id"] for span in named("request")[:2]]
    assert sorted(parents) == sorted(span["context"]["span_id"] for span in named("call pay")[:2])
