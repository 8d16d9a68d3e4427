"""The example agents give their known results."""

import codecs
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bdi_engine import Agent
from benchmarks.invoices import Job
from tests.cli.calling import AT_NOW, CLERK, WORLD, balance, bdi, desires, payments, rows
from tests.deliberation.service import Service, chooses
from tests.needs import shared
from tests.stories import EXAMPLES

FIRST_RUN = {"INV-42": "achieved", "INV-43": "pending", "INV-44": "pending", "INV-46": "undecided"}


@pytest.fixture
def service(monkeypatch):
    service = Service()
    monkeypatch.setenv("OPENAI_BASE_URL", service.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield service
    service.close()


def open_invoices(due_times):
    terms = "a ex:Invoice ; ex:supplier ex:S ; ex:amount 1 ; ex:status ex:Open"
    lines = [f'ex:{name} {terms} ; ex:due "{due.isoformat()}"^^xsd:dateTime .' for name, due in due_times.items()]
    prefixes = [line for line in WORLD.read_text(encoding="utf-8").splitlines() if line.startswith("@prefix")]
    return "\n".join([*prefixes, "ex:Account ex:balance 1000 .", *lines])


def test_payables_pays_one_invoice_once_and_asks_no_model(service):
    for _ in range(2):
        bdi("run", CLERK, WORLD, *AT_NOW)
        assert (desires(), payments(), balance()) == (FIRST_RUN, ["INV-42"], 750)
    assert service.requests == []
    bdi("validate")


def test_payables_with_a_model_that_reads_the_delivery_note(service):
    service.responses = [lambda prompt: chooses("AcceptCharge" if "All twelve boxes" in prompt else "wait")]
    bdi("run", CLERK, WORLD, "--model", "reader", *AT_NOW)
    assert (payments(), balance()) == (["INV-42", "INV-46"], 630)


def test_payables_with_a_model_that_answers_outside_its_options(service, monkeypatch):
    service.responses = [chooses("PayByTransfer")]
    monkeypatch.setenv("BDI_MODEL", "wayward")
    bdi("run", CLERK, WORLD, *AT_NOW, expect=1)
    assert (desires(), payments(), balance()) == (FIRST_RUN, ["INV-42"], 750)


def test_payables_pays_three_days_ahead_on_every_day_of_a_leap_year():
    days = [datetime(2028, 1, 1, 9, tzinfo=UTC) + timedelta(days=n) for n in range(366)]
    due_times = {f"day-{n}": day + timedelta(days=3) for n, day in enumerate(days)}
    with Agent(CLERK, now=days[0]) as agent:
        agent.load(text=open_invoices(due_times), source="erp")
        for n, day in enumerate(days):
            agent.now = day
            assert [call.arguments["invoice"].rpartition("#")[2] for call in agent.run().calls] == [f"day-{n}"]
    assert payments() == list(due_times)


def test_payables_on_the_real_clock():
    limit = datetime.now(UTC) + timedelta(days=3)
    due_times = {"soon": limit - timedelta(hours=1), "later": limit + timedelta(hours=1)}
    bdi("run", CLERK, "-", "--source", "erp", "--store", ".bdi", stdin=open_invoices(due_times).encode())
    assert (payments(), desires()) == (["soon"], {"soon": "achieved"})


@pytest.mark.parametrize(
    ("folder", "save"),
    [
        ("notepad", lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()),
        ("classic-mac", lambda text: text.replace("\n", "\r").encode()),
        ("powershell", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
        ("Mes données #1 (50% [été])", str.encode),
    ],
)
def test_payables_as_people_save_it(folder, save):
    Path(folder).mkdir()
    names = {"agent.ttl": "Agent à moi.TTL", "world.ttl": "état du monde.ttl", "actions.py": "actions.py"}
    for original, name in names.items():
        text = (CLERK.parent / original).read_text(encoding="utf-8")
        is_python_in_utf16 = (folder, original) == ("powershell", "actions.py")  # which Python itself cannot read
        Path(folder, name).write_bytes(text.encode() if is_python_in_utf16 else save(text))
    bdi("run", Path(folder, names["agent.ttl"]), Path(folder, names["world.ttl"]), *AT_NOW)
    assert (desires(), payments(), balance()) == (FIRST_RUN, ["INV-42"], 750)
    assert names["world.ttl"] in bdi("explain", "INV-42").out


def test_many_invoices_that_compete_for_one_balance():
    job = Job(2_000)
    job.write(Path())
    bdi("run", "agent.ttl", "world.ttl", *AT_NOW)
    assert [name for (name,) in rows("SELECT ?invoice { ?invoice ex:status ex:Paid }")] == job.paid
    assert balance() == job.closing


def test_the_samples_beside_the_agents():
    for name in ("building", "humidity"):
        bdi("run", EXAMPLES / name / "agent.ttl", EXAMPLES / name / "sample.ttl", "--store", name)
    jobs = rows("SELECT ?vav ?job { [] fm:equipment ?vav ; fm:job ?job }", "--store", "building")
    assert jobs == [("Terminal-2", "Fit"), ("Terminal-3", "Survey")]
    assert rows("SELECT ?day { [] home:day ?day }", "--store", "humidity") == [("2026-05-13",)]


def test_building_orders_work_for_eleven_terminals_and_explains_each():
    bdi("run", EXAMPLES / "building" / "agent.ttl", shared("data/soda_brick.ttl"), *AT_NOW)
    assert len(rows("SELECT ?order { ?order a fm:WorkOrder }")) == 11
    orders = rows("SELECT ?vav ?ahu { [] fm:equipment ?vav ; fm:shutDown ?ahu . ?ahu brick:feeds ?vav }")
    assert len(orders) == 11
    for terminal, air_handler in orders:
        explanation = bdi("explain", terminal).out
        assert air_handler in explanation
        assert "soda_brick.ttl" in explanation


def test_humidity_advises_airing_on_ten_days():
    bdi("run", EXAMPLES / "humidity" / "agent.ttl", shared("data/Toilet_Humidity.ttl"), *AT_NOW)
    days = [day for (day,) in rows("SELECT ?day { [] a home:AiringAdvice ; home:day ?day }")]
    assert (len(days), len(set(days)), days[0], days[-1]) == (10, 10, "2017-05-13", "2017-05-30")
