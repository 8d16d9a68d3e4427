"""How a table finds its mapping and its source, and how explanations cite it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bdi_engine import Agent
from tests.cli.calling import AT_NOW, bdi, payments, refused, rows, stored
from tests.server.serving import eventually, served
from tests.stories import NOW, PREFIXES, write_agent
from tests.tables.ledger import COLUMNS, CSV, EX, SAID, mapping, world, write
from tests.tables.test_formats import CELLS, RECORDS, workbook

AMOUNTS = f"SELECT ?s ?o {{ ?s <{EX}amount> ?o }}"
TABLES = """
:Invoices a eng:Table ; eng:mapping <invoices.json> ; eng:files "inv*.csv" .
[] a eng:Table ; eng:mapping <bank.json> ; eng:files "bank/*.json" .
"""


def clerk():
    write("invoices.json", mapping())
    write("bank.json", mapping([{"name": "id"}], url="bank"))
    return write_agent(Path(), TABLES)


def test_tomorrows_export_replaces_todays_and_nothing_is_paid_twice():
    bdi("new", ".")
    head = "Invoice;Supplier;Amount;Due;Status\nINV-50;Acme;99,50;14.05.2026;Open\n"
    write("monday.csv", head + "INV-51;Acme;5,00;14.07.2026;Open")
    bdi("run", "agent.ttl", "world.ttl", "monday.csv", "--map", "invoices.json", *AT_NOW)
    again = bdi("run", "agent.ttl", write("tuesday.csv", head), "--map", "invoices.json", *AT_NOW)
    assert "invoices.csv: 0 new statements, 5 ended" in again.err
    assert payments() == ["INV-50", "INV-42"]
    assert "has amount 99.50 (monday.csv, row 2)" in bdi("explain", "INV-50", *AT_NOW).out
    assert "would destroy it" in refused("export", "-o", "tuesday.csv", "--format", "turtle", *AT_NOW)


def test_one_command_loads_several_kinds():
    write("world.json", {"@id": EX + "w", EX + "amount": 1})
    write("other.csv-metadata.json", mapping(url="other"))
    files = [
        write("INV-May.csv", CSV),
        write("bank/1.json", [{"id": "b"}]),
        write("other.csv", CSV.replace("A-", "O-")),
    ]
    report = bdi("run", clerk(), *files, "world.json").err
    assert all(f"{source}: " in report for source in ("invoices", "bank", "other", "world.json"))
    assert [thing for thing, _ in rows(AMOUNTS)] == ["A-1", "A-2", "O-1", "O-2", "w"]
    assert bdi("load", write("inv2.csv", CSV)).out == "invoices: no news\n"
    assert "bdi map lone.csv > lone.csv-metadata.json" in refused("load", write("lone.csv", CSV))
    assert "this is a mapping" in refused("load", "invoices.json")
    assert "has no statements" in refused("load", write("inv3.csv", CSV.splitlines()[0]))
    before = stored()
    assert "disagrees" in refused("load", "inv2.csv", write("inv4.csv", CSV.replace("90", "91")))
    assert stored() == before
    Path("bank.json").unlink()
    assert "eng:mapping names bank.json, and there is no such file" in refused("run", "agent.ttl")


def test_a_group_describes_the_files_of_a_folder_or_the_sheets_of_a_workbook():
    write("csv-metadata.json", {"tables": [mapping(url="a.csv"), mapping([{"name": "id"}], url="b.csv")]})
    assert bdi("load", write("a.csv", CSV), write("b.csv", "id\nb")).out.split("\n")[1] == "b.csv: 1 new statement"
    with Agent(now=NOW) as agent:
        book = workbook(May=CELLS[:2], June=[["June"], CELLS[0], CELLS[2]])
        agent.load(book, map={"tables": [mapping(dialect={"sheet": sheet}) for sheet in ("May", "June")]})
        assert world(agent) == SAID
        assert "(book.xlsx, sheet May, row 2)" in str(agent.explain("A-1"))
        assert "(book.xlsx, sheet June, row 3)" in str(agent.explain("A-2"))


def test_a_document_is_not_empty_because_one_of_its_tables_is():
    account = mapping([{"name": "id"}, {"name": "balance"}])
    debits = mapping([{"name": "id"}], dialect={"records": "debits"})
    with Agent(now=NOW) as agent:
        for listed in ([{"id": "d"}], [], None):
            statement = write("s.json", {"id": "a", "balance": "9", "debits": listed})
            agent.load(statement, map={"tables": [account, debits]})
            assert {subject for subject, _, _ in world(agent)} == ({"a", "d"} if listed else {"a"})


def test_each_statement_is_cited_by_its_own_row():
    goal = """:G a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :amount ?n FILTER(?n = 2.5)" .
        :P a bdi:Plan ; bdi:addresses :G ; eng:tasks ( [ eng:assert "?x :seen true" ] ) ."""
    how = mapping([{"name": "id"}, COLUMNS[2]], primaryKey=["id", "amount"])
    with Agent(write_agent(Path(), goal), now=NOW) as agent:
        agent.load(write("a.csv", "id,amount\nx,9\n\nx,1"), write("b.csv", "id,amount\nx,2.50\nx,0"), map=how)
        assert "(a.csv, rows 2 and 4; b.csv, rows 2 and 3)" in str(agent.explain("x"))
        agent.run()
        assert "has amount 2.50 (b.csv, row 2)" in str(agent.explain("x"))


def test_rows_without_a_name_and_relative_iris_survive_a_reload_and_a_move(monkeypatch):
    write("one/t.csv", "n,m\n1,a\n2,b\n")
    write("one/t.csv-metadata.json", {"url": "t.csv", "tableSchema": {"columns": [{"name": "n"}, {"name": "m"}]}})
    bdi("load", "one/t.csv", "--store", "one/.bdi")
    shutil.move("one", "two")
    monkeypatch.chdir("two")
    assert bdi("load", write("t.csv", "m;n\nc;3\nb;2\na;1")).out == "t.csv: 2 new statements\n"
    assert rows("SELECT ?rows { ?belief eng:rows ?rows }") == [("2",), ("2",), ("3",)]


def test_citations_are_in_a_backup_and_gone_after_erasing():
    bdi("load", workbook(Confidential=CELLS), "--map", write("m.json", mapping()))
    bdi("export", "--what", "all", "-o", "backup.trig")
    bdi("restore", "backup.trig", "--store", "copy")
    trace = bdi("explain", "A-2", "--store", "copy", "--format", "json").out
    assert '"Confidential"' in trace
    assert "(book.xlsx, sheet Confidential, row 3)" in trace
    bdi("forget", "invoices", "--erase")
    kept = b"".join(file.read_bytes() for file in Path(".bdi").rglob("*") if file.is_file())
    assert [word for word in (b"Confidential", b"book.xlsx", b"A-2") if word in kept] == []


def test_loading_rdf_imports_nothing_for_tables():
    script = "import sys; from bdi_engine.cli import main; main(['load', 'a.ttl']); print(*sys.modules)"
    write("a.ttl", PREFIXES + ":a :b 1 .")
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "1 new statement" in printed
    assert "bdi_engine.tables" not in printed


def test_watched_tables_of_two_mappings_with_one_url_do_not_replace_each_other():
    agent = clerk()
    write("bank.json", mapping([{"name": "id"}]))
    write("in/inv-a.csv", CSV)
    write("in/bank/1.json", [{"id": "b"}])
    with served(agent, "--now", NOW, "--watch", "in", "--settle", "0.1") as server:
        assert server.values("?x :amount|:id []") == ["A-1", "A-2", "b"]
        write("in/bank/2.json", [{"id": "c"}])
        eventually(lambda: server.values("?x :amount|:id []") == ["A-1", "A-2", "c"])


def test_a_server_watches_tables_and_takes_them_by_post():
    os.utime(write("in/inv-z.csv", CSV.replace("A-", "Old-")), (1, 1))
    write("in/inv-a.csv", CSV)
    write("in/payments.csv", "not for,the agent")
    write("in/side.csv", "id,n\ns,1")
    write("in/side.csv-metadata.json", mapping([{"name": "id"}, {"name": "m"}], url="side"))
    with served(clerk(), "--now", NOW, "--watch", "in", "--settle", "0.1") as server:
        eventually(lambda: server.values("?x :amount []") == ["A-1", "A-2"])
        eventually(lambda: 'no column "m"' in server.log)
        write("in/side.csv-metadata.json", mapping([{"name": "id"}, {"name": "n"}], url="side"))
        write("in/inv-b.csv", CSV.replace("A-2", "A-3"))
        eventually(lambda: server.values("?x :amount|:n []") == ["A-1", "A-3", "s"])
        assert "payments.csv" not in server.log
        assert "metadata" not in server.log

        def post(body, kind, **options):
            return server.http.post("/api/load", params=options, content=body, headers={"Content-Type": kind})

        assert post(CSV, "text/csv", map="invoices.json").json()["source"] == "invoices"
        hook = json.dumps(RECORDS[0] | {"Invoice": "H"})
        assert post(hook, "application/json", map="invoices", source="hook", append=True).json()["begun"] == 3
        assert server.values("?x :amount []") == ["A-1", "A-2", "H"]
        for options in ({}, {"map": "in/side.csv-metadata.json"}):
            answer = post(CSV, "text/csv", **options)
            assert (answer.status_code, "one of the server's mappings" in answer.text) == (400, True)
        answer = post(CSV.replace("90", "x"), "text/csv", map="invoices")
        assert (answer.status_code, "row 3" in answer.text) == (400, True)
        assert "source=NAME" in post(PREFIXES, "text/turtle").text
