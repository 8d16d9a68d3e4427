"""Real processes, killed outright or out of disk space."""

import os
import random
import shutil
import subprocess
import sys
import tarfile
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bdi_engine import Agent
from tests.acting import bank
from tests.acting.killer import Killer, drop_projection
from tests.acting.office import Office
from tests.needs import ROOT
from tests.stories import NOW, tell, values
from tests.upgrade import story

KILLS = int(os.environ.get("BDI_TEST_KILLS", 12))
KILLS_A_PHASE = -(-KILLS // 4)  # paying, catching up, rebuilding and migrating share them
KILLS_IN_FLIGHT = int(os.environ.get("BDI_TEST_KILLS", 2))
KILLS_A_STORE = 4  # and then a new one, so that the checks do not grow slower


def open_bank(parent):
    folder = parent / "rich"
    bank.set_up(folder)
    with bank.open_clerk(folder) as agent:
        tell(agent, ":Bank :balance 1000000 .", source="bank")
    return folder


@pytest.fixture
def home(tmp_path):
    return open_bank(tmp_path)


@pytest.fixture
def killer():
    if not hasattr(os, "fork"):
        pytest.skip("needs fork, which this system lacks")
    with Killer(seed=os.environ.get("BDI_TEST_SEED", "0")) as killer:
        yield killer
    print(killer.tally)


def start_clerk(home, name, **options):
    command = [sys.executable, "-m", "tests.acting.bank", home, str(name)]
    clerk = subprocess.Popen(
        command, cwd=ROOT, env={**os.environ, "BANK_DELAY": "0.002"}, stdout=subprocess.PIPE, **options
    )
    assert clerk.stdout.readline().strip() == b"ready"
    return clerk


def check_that_each_bill_is_paid_once(home):
    with bank.open_clerk(home) as agent:
        bank.resolve_doubts(agent, home)
        agent.run()
        for name in values(agent, '?d eng:status "failed" ; eng:about ?x'):  # those resolved as not done
            agent.retry(name)
        assert agent.run().ok
        bills = values(agent, "?x :amount 7")
        assert bills
        assert bank.net_payments(home) == dict.fromkeys(bills, 7)
        assert sorted(name for kind, name, *_ in bank.books(home) if kind == "notify") == bills
        assert values(agent, "?x :settled true") == bills
        assert values(agent, ":Bank :balance ?x") == [1000000 - 7 * len(bills)]
        assert agent.validate().ok


def check_that_the_record_agrees_with_the_books(home):
    """Holds at any moment, also while a call is in doubt."""
    bank.net_payments(home)
    with bank.open_clerk(home) as agent:
        known = set(values(agent, "?action eng:idempotencyKey ?x"))
        made = set(values(agent, '?action eng:idempotencyKey ?x ; eng:outcome "done"'))
        assert made or not values(agent, "?x :settled true")
    assert made <= {key for *_, key in bank.books(home)} <= known


def exported(store, now):
    with Agent(store=store, now=now) as agent:
        return {what: sorted(agent.export(what=what, format="nquads").splitlines()) for what in ("world", "record")}


def check_that_the_rdf_equals_a_fresh_projection(store, now=None):
    rdf = exported(store, now)
    assert all(rdf.values())
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(store, Path(scratch, "store"))
        drop_projection(copy)
        assert rdf == exported(copy, now)
    return rdf


def format_1_office(folder):
    with tarfile.open(story.ARCHIVES[1]) as archive:
        archive.extractall(folder, filter="data")
    return Office(folder, story.AGENT)


@pytest.mark.parametrize("phase", ["paying", "catching_up", "rebuilding"])
def test_a_kill_while_paying_or_projecting_loses_nothing_and_repeats_nothing(killer, phase, tmp_path):
    for first in range(0, KILLS_A_PHASE, KILLS_A_STORE):
        home = open_bank(tmp_path / "bank")
        while killer.tally["inside"] < min(first + KILLS_A_STORE, KILLS_A_PHASE):
            if killer.kill_during(phase, home):
                check_that_the_rdf_equals_a_fresh_projection(home / "store")
                check_that_the_record_agrees_with_the_books(home)
        check_that_each_bill_is_paid_once(home)
        shutil.rmtree(home.parent)
    assert killer.tally["inside"] == KILLS_A_PHASE


def test_a_kill_with_32_calls_in_flight_loses_none_and_repeats_none(killer, tmp_path):
    in_flight = Counter()
    for first in range(0, KILLS_IN_FLIGHT, KILLS_A_STORE):
        home = open_bank(tmp_path / "bank")
        while killer.tally["inside"] < min(first + KILLS_A_STORE, KILLS_IN_FLIGHT):
            if killer.kill_during("paying_at_once", home):
                in_flight[len(keys := bank.calls_in_flight(home))] += 1
                with bank.open_clerk(home) as agent:
                    assert keys <= set(values(agent, '?action eng:outcome "in-doubt" ; eng:idempotencyKey ?x'))
                check_that_the_record_agrees_with_the_books(home)
        check_that_each_bill_is_paid_once(home)
        with bank.open_clerk(home) as agent, agent.mind.reading():
            assert not [*agent.mind.journal.reservations, *agent.mind.journal.drifts]
        shutil.rmtree(home.parent)
    print("Kills by the calls in flight at the bank:", sorted(in_flight.items()))
    assert in_flight.total() == KILLS_IN_FLIGHT
    assert min(in_flight) >= 32


def test_a_kill_while_a_format_1_store_is_first_opened_changes_nothing(killer, tmp_path):
    def go_on(office):
        rdf = check_that_the_rdf_equals_a_fresh_projection(office.folder / "store", NOW)
        office.run()
        assert office.calls == ["pay approved"]
        return rdf, office.log, office.values("?action eng:idempotencyKey ?x")

    folder = tmp_path / "office"
    undisturbed = go_on(format_1_office(folder))
    while killer.tally["inside"] < KILLS_A_PHASE:
        shutil.rmtree(folder)
        office = format_1_office(folder)
        if killer.kill_during("migrating", folder):
            assert go_on(office) == undisturbed


def test_no_call_is_made_twice_or_forgotten_however_often_the_process_is_killed(home):
    draw = random.Random(4)
    for round_number in range(min(KILLS, 200)):  # all on one store, and each with a start of Python
        entries = len(bank.books(home))
        with start_clerk(home, round_number) as clerk:
            # Most kills wait for work to begin, so that a slow machine is not only ever killed while starting.
            while round_number % 4 and len(bank.books(home)) == entries and clerk.poll() is None:
                time.sleep(0.005)
            time.sleep(draw.uniform(0, 0.2))
            assert clerk.poll() is None, "the clerk could not go on after the last kill"
            clerk.kill()
        check_that_the_record_agrees_with_the_books(home)
        if round_number % 10 == 0:
            with bank.open_clerk(home) as agent:
                assert agent.validate().ok
    check_that_each_bill_is_paid_once(home)


def test_a_large_load_that_is_killed_is_there_whole_or_not_at_all(tmp_path):
    size, draw = 6000, random.Random(2)
    for version in "ab":
        lines = (f'<urn:x:{n}> <urn:p> "{version}" ; <urn:q> {n} .\n' for n in range(size))
        (tmp_path / f"{version}.ttl").write_text("".join(lines))
    loop = """if True:
        import itertools, sys
        from bdi_engine import Agent
        agent = Agent(store="store")
        for version in itertools.cycle(sys.argv[1]):
            agent.load(f"{version}.ttl", source="erp")
            print(flush=True)"""
    for _ in range(KILLS // 4):
        with subprocess.Popen([sys.executable, "-c", loop, "ab"], cwd=tmp_path, stdout=subprocess.PIPE) as loader:
            assert loader.stdout.readline()
            time.sleep(draw.uniform(0, 1.5))
            loader.kill()
        with Agent(store=tmp_path / "store") as agent:
            [(_, count)] = agent.query("SELECT ?v (COUNT(*) AS ?n) { ?s <urn:p> ?v ; <urn:q> ?q } GROUP BY ?v")
            [(beliefs,)] = agent.query("SELECT (COUNT(*) AS ?n) { ?b a bdi:Belief }")
        assert (count, beliefs % size) == (size, 0)
        shutil.rmtree(tmp_path / "store")


def test_running_out_of_space_gives_a_clear_error_and_a_store_that_opens(home, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    resource = pytest.importorskip("resource", reason="needs a limit on file size, which this system lacks")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    with bank.open_clerk(home) as agent:  # so that it is the journal which meets the limit, and not the RDF
        bank.resolve_doubts(agent, home)
    with start_clerk(home, 0, stderr=subprocess.PIPE, preexec_fn=limit) as clerk:
        last_line = clerk.communicate()[1].decode().splitlines()[-1]
    assert "StoreError: The store " in last_line
    assert "could not be written" in last_line
    assert "Free some disk space" in last_line
    check_that_each_bill_is_paid_once(home)
