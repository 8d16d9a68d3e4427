"""Each command reaches its verb with its options, and shows the result."""

import json
import os
import shlex
import time
from pathlib import Path

import pyoxigraph as ox
import pytest

from bdi_engine.cli import progress
from tests.cli.calling import AT_NOW, CLERK, WORLD, balance, bdi, desires, exported, payments, refused, rows, stored
from tests.stories import PREFIXES, write_agent

SHIPPING = """
:Ship a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" .
:Send a bdi:Plan ; bdi:addresses :Ship ; eng:needsApproval %s ;
    eng:tasks ( [ eng:call "send" ; eng:assert "?order :parcel ?parcel ; :by ?carrier" ] ) .
:o1 a :Order .
"""


@pytest.fixture
def paid():
    bdi("run", CLERK, WORLD, *AT_NOW)


def shipper(body, approval="false"):
    return write_agent(Path(), SHIPPING % approval, f"@action\ndef send(order):\n    {body}")


def load_text(turtle, *options):
    return bdi("load", "-", "--source", "erp", *options, stdin=(PREFIXES + turtle).encode())


def test_the_demo_repeats_itself_and_touches_nothing_of_the_users(monkeypatch):
    for name, value in {"BDI_STORE": str(Path("mine").absolute()), "BDI_MODEL": "no-key", "BDI_TZ": "Nowhere"}.items():
        monkeypatch.setenv(name, value)
    for _ in range(2):
        shown = bdi("demo").out
        assert "Pay by bank transfer" in shown.partition("$ bdi explain INV-42")[2]
    assert os.listdir() == []


def test_new_says_what_to_type_and_that_works_on_the_real_clock(monkeypatch):
    change, *steps = map(shlex.split, bdi("new", "my agents/première").out.partition("Next:\n")[2].splitlines())
    monkeypatch.chdir(change[1])
    for _, *arguments in steps:
        assert "INV-4" in bdi(*arguments).out
    assert payments() == ["INV-42", "INV-45"]


def test_new_overwrites_nothing():
    Path("world.ttl").write_text("mine")
    assert "world.ttl" in refused("new", ".")
    assert "is a file" in refused("new", "world.ttl")
    assert (os.listdir(), Path("world.ttl").read_text()) == (["world.ttl"], "mine")


def test_version_and_help():
    assert bdi("--version").out.startswith("bdi-engine 0.")
    assert "why-not" in bdi("--help").out
    assert "Did you mean" in refused("explian")
    assert "follow the command" in refused("--store", "x", "status")


def test_help_groups_the_commands_with_the_everyday_ones_first():
    _, *groups = (group.splitlines() for group in bdi("--help").out.partition("Options:")[2].split("\n\n"))
    assert [groups[0][0], *(line.split()[0] for line in groups[0][1:])] == [
        "Everyday:",
        *("demo", "new", "run", "load", "status"),
    ]
    assert len(groups) == 7
    assert [line for group in groups for line in group if line.startswith("   ")] == []  # no summary is wrapped


def test_load_options_and_questions_about_the_past():
    load_text(":a :p 1 .", "--valid-from", "2026-05-01", *AT_NOW)
    load_text(":a :p 2 .", "--append", "--valid-until", "2026-05-20", *AT_NOW)
    ask = "SELECT ?v { :a :p ?v }"
    assert rows(ask, *AT_NOW) == [("1",), ("2",)]
    assert rows(ask, "--at", "2026-05-02") == rows(ask, "--now", "2026-05-21") == [("1",)]
    assert rows(ask, "--known-at", "2026-05-02") == exported("--known-at", "2026-05-02") == []
    assert len(exported("--at", "2026-05-16")) == 2
    assert "erp" in bdi("history", "a").out


def test_the_time_zone_comes_from_the_environment_unless_given(paid, monkeypatch):
    monkeypatch.setenv("BDI_TZ", "+09:00")
    ask = "SELECT (HOURS(NOW()) AS ?hour) {}"
    assert (rows(ask, *AT_NOW), rows(ask, *AT_NOW, "--timezone", "Europe/Rome")) == ([("18",)], [("11",)])


def test_overrule_lets_the_file_win(paid):
    bdi("load", WORLD, *AT_NOW)
    assert balance() == 750
    bdi("load", WORLD, "--overrule", *AT_NOW)
    assert balance() == 1000


def test_a_query_comes_as_an_argument_a_file_or_standard_input(paid):
    sparql = "SELECT ?invoice ?from { ?invoice ex:status ex:Paid ; ex:supplier ?from }"
    Path("q.rq").write_text(sparql, encoding="utf-8-sig")
    table = "invoice    from\nex:INV-42  ex:Acme\n"
    assert bdi("query", sparql).out == bdi("query", "-f", "q.rq").out == table
    assert bdi("query", "-f", "-", stdin=sparql.encode()).out == table
    assert bdi("query", sparql, "--format", "TSV").out.startswith("?invoice\t?from\n<https:")
    assert bdi("query", "ASK { [] a bdi:Desire }", "--scope", "world").out == "false\n"
    assert "ex:Crooked ex:blocked true" in bdi("query", "CONSTRUCT WHERE { ?s ex:blocked ?o }").out


def test_named_questions(paid):
    assert "tasks-of-plan" in bdi("questions").out
    answer = bdi("query", "--question", "tasks-of-plan", "--set", "plan=PayByTransfer").out
    assert "ex:Transfer" in answer
    assert "AcceptCharge" not in answer


def test_a_table_names_record_nodes_as_other_commands_take_them(paid):
    _, name = bdi("query", "SELECT ?i { ?i a bdi:Intention }").out.split()
    assert name == "intention-1"
    assert "Pay by bank transfer" in bdi("explain", name).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("query", "Give one query"),
        ("query ASK{} -f q.rq", "Give one query"),
        ("query q.rq", "-f"),
        ("query -f gone.rq", "gone.rq"),
        ("query ASK{} --format excel", "csv"),
        ("query ASK{} --format turtle", "CONSTRUCT"),
        ("query ASK{} --set a=b", "--question"),
        ("query --question cq7 --at 2026-01-01", "--at"),
        ("query --question cq7 --set question=x", "only intention"),
        ("query --question cq7 --set intention", "NAME=VALUE"),
        ("explain INV-42 --format pdf", "mermaid"),
        ("explain \udcff", "UTF-8"),
        ("export --what everything", "effects"),
        ("resolve INV-42", "--not-done"),
        ("resolve INV-42 --done --not-done", "--not-done"),
        ("validate --input-format turtle", "--input-format"),
    ],
)
def test_bad_usage_names_its_cause(paid, arguments, cause):
    assert cause in refused(*arguments.split())


def test_results_for_programs_parse(paid):
    for command in (["status"], ["explain", "INV-42"], ["why-not", "INV-43"], ["history", "Account"]):
        assert json.loads(bdi(*command, "--format", "json").out)
    assert list(ox.parse(bdi("explain", "INV-42", "--format", "turtle").out, ox.RdfFormat.TURTLE))
    assert "-->" in bdi("explain", "INV-42", "--format", "mermaid").out
    assert "<html" in bdi("explain", "INV-42", "--format", "html").out


def test_users_text_is_never_markup_and_never_moves_the_cursor(monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    load_text(r':a :p "[bold]x[/nothing] :smile: \u001B[2J\u009B\r" ; rdfs:label "\u001B[2J" .')
    ask = ["query", "SELECT ?v { :a :p ?v }"]
    for terminal in (True, False):
        assert r"[bold]x[/nothing] :smile: \x1b[2J\x9b\r" in bdi(*ask, terminal=terminal).out
    for command in ([*ask, "--format", "csv"], ["export"], ["explain", "a"], ["history", "a"]):
        assert not {"\x1b", "\x9b", "\r"} & set(bdi(*command, terminal=True).out)
    assert "\x1b" not in refused("query", "-f", "\x1b[2J.rq")
    assert "\x1b[2J" in bdi(*ask, "--format", "csv").out  # a program gets the data itself


def test_a_long_row_is_one_line_unless_a_terminal_shows_it():
    load_text(f':a :p "{"word " * 100}" .')
    ask = ["query", "SELECT ?v { :a :p ?v }"]
    assert len(bdi(*ask).out.splitlines()) == 2 < len(bdi(*ask, terminal=True).out.splitlines())


@pytest.mark.parametrize("terminal", [True, False])
def test_a_slow_step_is_shown_while_it_lasts(terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    shown = ""
    with progress.Progress("Starting") as report:
        report("Reading [/x].ttl", 1000, 2000)
        for _ in range(3000):
            if "Reading [/x].ttl: 1,000 of 2,000" in (shown := shown + capsys.readouterr().err):
                return
            time.sleep(0.01)
    pytest.fail(f"Only this was shown: {shown!r}")


def test_a_decision_is_recorded_with_who_and_why_and_the_next_run_acts(paid):
    bdi("decide", "INV-46", "AcceptCharge", "--by", "Zoë", "--reason", "signed for", *AT_NOW)
    assert balance() == 750
    bdi("run", CLERK, *AT_NOW)
    assert balance() == 630
    assert rows("SELECT ?who ?why { [] a eng:Word ; eng:decider ?who ; eng:reason ?why }") == [("Zoë", "signed for")]


@pytest.mark.parametrize(("word", "status"), [("approve", "achieved"), ("reject", "pending")])
def test_approve_and_reject(word, status):
    agent = shipper("return {'parcel': 1, 'carrier': 'post'}", approval="true")
    bdi("run", agent)
    assert desires() == {"o1": "unapproved"}
    bdi(word, "o1")
    bdi("run", agent)
    assert desires() == {"o1": status}


def test_a_failure_exits_1_and_retry_tries_again():
    assert "closed today" in bdi("run", shipper("raise ActionFailed('closed today')"), expect=1).out
    bdi("retry", "o1")
    bdi("run", shipper("return {'parcel': 1, 'carrier': 'post'}"))
    assert rows("SELECT ?carrier { :o1 :by ?carrier }") == [("post",)]


def test_a_call_in_doubt_exits_1_until_it_is_resolved():
    agent = shipper("raise TimeoutError")
    bdi("run", agent, expect=1)
    bdi("run", agent, expect=1)
    bdi("resolve", "o1", "--done", "--set", "parcel=P=17", "--set", "carrier=:Post")
    bdi("run", agent)
    assert bdi("query", 'ASK { :o1 :parcel "P=17" ; :by ":Post" }').out == "true\n"


def test_a_backup_restores_an_agent_that_repeats_nothing(paid):
    assert bdi("export", "--what", "all", "-o", "backup.trig.gz").out == ""
    assert "new store in copy" in bdi("restore", "backup.trig.gz", "--store", "copy", *AT_NOW).err
    bdi("run", CLERK, WORLD, "--store", "copy", *AT_NOW)
    assert (payments(), balance("--store", "copy")) == (["INV-42"], 750)


@pytest.mark.parametrize("removal", [["forget", "erp", "--erase"], ["prune", "--before", "2026-06-01"]])
def test_what_is_forgotten_stays_in_history_until_it_is_erased_or_pruned(removal):
    load_text(':a :p "secret" .', *AT_NOW)
    bdi("forget", "erp", "--now", "2026-05-16")
    assert exported() == []
    assert "forgotten" in bdi("sources").out
    assert "secret" in "".join(stored())
    bdi(*removal)
    assert "secret" not in "".join(stored())


def test_validate_passes_a_real_record_and_fails_a_broken_one(paid):
    assert "Nothing is wrong" in bdi("validate").out
    record = bdi("export", "--what", "record", "--format", "ntriples").out
    Path("record.nt").write_text(record, encoding="utf-8")
    bdi("validate", "record.nt")
    broken = "".join(line for line in record.splitlines(keepends=True) if "/specifies>" not in line)
    assert "intention-1" in bdi("validate", "-", "--input-format", "nt", stdin=broken.encode(), expect=1).out


def test_validate_checks_an_agent_file_and_runs_none_of_its_code():
    agent = write_agent(Path(), SHIPPING % "true", "raise SystemExit")
    assert "Nothing is wrong" in bdi("validate", agent).out
    assert "--dry-run" in refused("validate", agent, WORLD)
    write_agent(Path(), SHIPPING.replace("eng:when", "eng:wen") % "true")
    assert "did you mean eng:when" in bdi("validate", agent, expect=1).out


def test_owl_rl_draws_what_is_not_kept_up():
    load_text(":a owl:sameAs :b ; a :Pump . :b a :Room . :Pump owl:disjointWith :Room .")
    assert len(exported("--owl-rl")) > len(exported("--inferred"))
    assert "owl:sameAs" in bdi("validate").out
    assert "disjoint" in bdi("validate", "--owl-rl", expect=1).out


def test_a_suggested_command_can_be_pasted_with_the_store_and_clock_that_status_was_given():
    options = ["--store", "my store", *AT_NOW]
    bdi("run", CLERK, WORLD, *options)
    [line] = [line for line in bdi("status", *options).out.splitlines() if "AcceptCharge" in line]
    assert bdi(*shlex.split(line)[2:]).code == 0
    assert "INV-46: achieved" in bdi("run", CLERK, *options).out


def test_an_export_is_never_passed_off_as_a_table():
    bdi("load", WORLD)
    assert "bdi query" in bdi("export", "-o", "world.csv", expect=2).err
    assert not Path("world.csv").exists()
