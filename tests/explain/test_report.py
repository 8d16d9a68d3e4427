"""`bdi report`, read back as a spreadsheet would."""

import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest

from bdi_engine import Agent, InputError
from tests.cli.calling import bdi
from tests.stories import make_agent, tell

ACTIONS = """
@action
def pay(bill: str, amount: int):
    if amount == 13:
        raise ActionFailed("unlucky,\\nvery")
    return {"receipt": f"R{amount}"}
"""
AGENT = """
:status a owl:FunctionalProperty .
:Pay a bdi:Goal ; rdfs:label "Pay bills" ; eng:forEach "?bill" ; eng:when "?bill :status :Open ; :due ?due" ;
    eng:deadline "?due" .
:Small a bdi:Plan ; bdi:addresses :Pay ; eng:context "?bill :amount ?amount FILTER(?amount < 50)" ; eng:tasks ( :T ) .
:Large a bdi:Plan ; bdi:addresses :Pay ; eng:needsApproval true ; eng:tasks ( :T ) ;
    eng:context "?bill :amount ?amount FILTER(?amount >= 50 && ?amount < 900)" .
:T a bdi:Task ; eng:call "pay" ; eng:assert "?bill :status :Paid ; :receipt ?receipt" .
:Settle a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :status :Disputed" ; eng:guidance "Be fair." .
:Accept a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?bill :status :Accepted" ] ) .
:Refuse a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?bill :status :Refused" ] ) .
:Close a bdi:Goal ; eng:when ":Books :status :Unclosed" .
:Shut a bdi:Plan ; bdi:addresses :Close ; eng:context ":Books :audited true" ; eng:tasks ( [ eng:assert ":a :b 1" ] ) .
"""
TEXTS = ["=1+1", "@SUM(A1)", "<r><t>x</t></r>", "00123", "http://example.org/", '_x0041_ "Énergie", 東京']


def bill(name, amount, day=20):
    return f':{name} :status :Open ; :amount {amount} ; :due "2026-06-{day}T00:00:00Z"^^xsd:dateTime .'


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("books")
    with make_agent(folder, AGENT, ACTIONS, store=folder / ".bdi", timezone="Europe/Rome") as agent:
        others = [bill("B10", 13), bill("B11", 950, 12), bill("B12", 70, 11), ":B13 :status :Disputed ."]
        first = [bill("B1", 10), ":Books :status :Unclosed .", *others]
        tell(agent, " ".join([*first, bill("B9", 60), bill("B14", 999)]))
        agent.run()
        agent.approve("B9", by="Too early")
        agent.now = "2026-05-16T23:30"
        tell(agent, " ".join([*first, bill("B9", 65), ':B1 rdfs:label "Büromöbel" .']))
        agent.run()
        agent.approve("B9", by="Zoë")
        agent.decide("B13", "Refuse", by="Ann")
        agent.run()
    return folder / ".bdi"


@pytest.fixture
def agent(store):
    with Agent(store=store, now="2026-05-18", timezone="Europe/Rome", read_only=True) as agent:
        yield agent


def test_a_row_says_who_decided_who_approved_and_what_was_called(agent):
    names = ("status", "reason", "plan", "decided_by", "approvers", "calls")
    rows = {row["thing"]: tuple(map(row.get, names)) for row in agent.report()}
    finished = "achieved", "Its plan finished."
    assert rows["B1"] == (*finished, "Small", "priority", "", "pay(bill=B1, amount=10) -> receipt=R10")
    assert rows["B9"] == (*finished, "Large", "priority", "Zoë", "pay(bill=B9, amount=65) -> receipt=R65")
    assert rows["B13"] == (*finished, "Refuse", "person: Ann", "", "")
    assert (rows["B10"][0], rows["B10"][5]) == ("failed", "pay(bill=B10, amount=13) [failed]")
    assert "unlucky" in rows["B10"][1]
    assert rows["B11"][1] == 'Amount is at least 900 (amount = 950), so the plan "Large" does not apply.'
    assert rows["B12"][1:3] == ('The plan "Large" needs approval, to call pay(bill=B12, amount=70).', "Large")
    assert rows["B14"][:2] == ("dropped", "It is no longer wanted: nothing said that B14 has status Open.")
    [row] = agent.report(name="B9")
    assert [row[name].isoformat() for name in ("formed", "ended")] == [
        "2026-05-15T11:00:00+02:00",
        "2026-05-16T23:30:00+02:00",
    ]
    assert "agent.ttl" in str(agent.explain(row["version"]))
    assert "B9" in str(agent.explain(row["desire"]))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"sort": "thing"}, "B1 B9 B10 B11 B12 B13 B14 -"),
        ({"sort": "-thing", "offset": 1, "limit": 2}, "B14 B13"),
        ({"sort": "deadline", "status": "open"}, "B12 B11 -"),
        ({"sort": "status", "goal": "pay BILLS", "limit": 3}, "B12 B10 B11"),
        ({"goal": ":Settle"}, "B13"),
        ({"status": ["failed", "dropped"]}, "B10 B14"),
        ({"obstacle": "APPROVAL"}, "B12"),
        ({"name": "möbel"}, "B1"),
        ({"name": "example"}, ""),
        ({"name": "%"}, ""),
        ({"since": "2026-05-16", "until": "2026-05-16", "sort": "thing"}, "B9 B13 B14"),
        ({"until": "2026-05-16T23:29", "status": "achieved"}, "B1"),
        ({"since": "2026-05-17"}, ""),
    ],
)
def test_it_filters_sorts_and_pages(agent, options, expected):
    assert [row["thing"] or "-" for row in agent.report(**options)] == expected.split()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--goal Setle", "did you mean Settle"),
        ("--status paid", "paid is not a status"),
        ("--from 2026-05-16 --to 2026-05-15", "ends before it begins"),
        ("--to soon", "soon is not a time"),
        ("--sort amount", "cannot be sorted by amount"),
        ("--held-up-by Nobody", "nothing called Nobody"),
        ("-o report.pdf", "does not end in .csv"),
        ("--format csv -o HOME/agent.ttl", "is the agent file"),
    ],
)
def test_a_mistake_is_refused(store, arguments, message):
    assert (
        message in bdi("report", "--store", store, *arguments.replace("HOME", str(store.parent)).split(), expect=2).err
    )


def test_every_format_has_the_same_rows(store, tmp_path):
    def report(*arguments, **options):
        return bdi("report", "--store", store, "--status", "achieved", "--status", "failed", *arguments, **options).out

    rows = json.loads(report("--format", "json"))
    assert list(rows[0])[:9] == [
        *("thing", "goal", "status", "reason", "plan", "decided_by", "approvers", "calls", "version")
    ]
    texts = [{name: cell or "" for name, cell in row.items()} for row in rows]
    assert list(csv.DictReader(io.StringIO(report("--format", "csv").removeprefix("\ufeff")))) == texts
    assert [line.split()[0] for line in report().splitlines()] == ["thing", *(row["thing"] for row in rows)]
    assert "version" not in report(terminal=True)
    report("-o", tmp_path / "report.xlsx")
    headings, *cells = openpyxl.load_workbook(tmp_path / "report.xlsx").active.values
    for row, written in zip(rows, cells, strict=True):
        for name, cell in zip(headings, written, strict=True):
            is_time = isinstance(cell, datetime)
            assert (cell.isoformat() + "+02:00" if is_time else cell) == (row[name] or None)
    assert "-o" in bdi("report", "--store", store, "--format", "xlsx", terminal=True, expect=2).err


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    with make_agent(tmp_path, AGENT, ACTIONS) as agent:
        tell(
            agent,
            " ".join(
                f"{bill(f'B{n}', 950)} :B{n} rdfs:label {json.dumps(t, ensure_ascii=False)} ."
                for n, t in enumerate(TEXTS)
            ),
        )
        agent.run()
        sheet = agent.report(sort="thing")
        with agent.rehearsal(), pytest.raises(InputError, match="rehearsal"):
            agent.report()
    for name in ("report.xlsx", "report.csv"):
        sheet.write(tmp_path / name)
    place = sheet.columns.index("label")
    cells = [row[place] for row in openpyxl.load_workbook(tmp_path / "report.xlsx").active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(text, "s", None) for text in TEXTS]
    content = (tmp_path / "report.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbfthing,")
    labels = [row["label"] for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))]
    assert labels == ["'=1+1", "'@SUM(A1)", *TEXTS[2:]]
    assert list(sheet.to_pandas()["label"]) == TEXTS
