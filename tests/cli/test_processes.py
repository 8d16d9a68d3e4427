"""What only a real process shows: its streams, its locale, signals, and what it imports."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.calling import AT_NOW, CLERK, WORLD, bdi, desires, finish, start
from tests.stories import write_agent

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")

JOBS = """
:Do a bdi:Goal ; eng:forEach "?job" ; eng:when "?job a :Job" .
:Work a bdi:Plan ; bdi:addresses :Do ; eng:tasks ( [ eng:call "work" ] ) .
:a a :Job . :b a :Job .
"""
NOISY = """
import subprocess, sys
print("noise on import")
@action
def work():
    print("noise from Python")
    print("noise past the redirection", file=sys.__stdout__)
    subprocess.run([sys.executable, "-c", "print('noise from a child')"])
"""
WAITS_FOR_A_FILE = """
import os, time
@action
def work():
    print("working", flush=True)
    for _ in range(6000):
        if not os.path.exists("go"):
            time.sleep(0.01)
"""


def wait_for(process, words):
    assert any(words in line for line in process.stderr)


def test_what_actions_print_stays_out_of_the_results():
    outcome = finish(start("run", write_agent(Path(), JOBS, NOISY)))
    assert (outcome.code, outcome.err.count("noise"), outcome.out.count("noise")) == (0, 7, 0)
    assert "achieved" in outcome.out


def test_arguments_and_output_are_utf8_in_an_ascii_locale():
    bdi("load", WORLD)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
    outcome = finish(start("query", 'SELECT ?l { ?s rdfs:label ?l FILTER CONTAINS(?l, "É") }', env=ascii_only))
    assert outcome == (0, 'l\n"Boréalis Énergie"\n', "")


@posix
@pytest.mark.parametrize("command", [["export", "--what", "record"], ["sources"]])
def test_a_closed_pipe_ends_a_command_quietly(command):
    bdi("load", WORLD)
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*command, stdout=writer)
    os.close(writer)
    assert finish(process) == (141, None, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_result_that_cannot_be_written_is_an_error():
    bdi("load", WORLD)
    with open("/dev/full", "wb") as full:
        outcome = finish(start("export", stdout=full))
    assert outcome.code == 3
    assert "could not be written" in outcome.err


@posix
@pytest.mark.parametrize(("presses", "first_job"), [(1, "achieved"), (2, "in-doubt")])
def test_the_first_ctrl_c_lets_the_call_finish_and_the_second_does_not(presses, first_job):
    agent = write_agent(Path(), JOBS, WAITS_FOR_A_FILE)
    # Tests that run as a background job would hand down an ignored SIGINT.
    process = start("run", agent, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(process, "working")
    process.send_signal(signal.SIGINT)
    wait_for(process, "Ctrl-C again")
    if presses == 2:
        process.send_signal(signal.SIGINT)
        wait_for(process, "Interrupted")
    Path("go").touch()
    assert finish(process).code == 130
    assert desires() == {"a": first_job, "b": "pending"}


def test_reading_commands_import_none_of_the_slow_libraries():
    bdi("run", CLERK, WORLD, *AT_NOW)
    report = finish(start("explain", "INV-42", env={"PYTHONPROFILEIMPORTTIME": "1"})).err
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "pyoxigraph" in imported
    assert not imported & {"openai", "owlrl", "pyshacl", "rdflib", "rich"}


def test_a_run_imports_nothing_that_only_other_commands_need():
    script = "import sys; from bdi_engine.cli import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "run", CLERK, "--dry-run", *AT_NOW]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "bdi_engine.cli.running" in imported
    assert {"bdi_engine.cli.serving", "bdi_engine.record.querying"}.isdisjoint(imported)


def test_a_file_that_an_action_leaves_open_is_written_at_exit():
    actions = "class Log:\n    file = open('log', 'w')\n@action\ndef work():\n    Log.file.write('x')\n"
    assert finish(start("run", write_agent(Path(), JOBS, actions))).code == 0
    assert Path("log").read_text() == "xx"
