"""Real processes, killed outright or out of disk space."""

import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from bdi_engine import Agent
from tests.acting import bank
from tests.needs import ROOT
from tests.stories import tell, values

KILLS = int(os.environ.get("BDI_TEST_KILLS", 12))


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "rich"
    bank.set_up(folder)
    with bank.open_clerk(folder) as agent:
        tell(agent, ":Bank :balance 1000000 .", source="bank")
    return folder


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


def test_no_call_is_made_twice_or_forgotten_however_often_the_process_is_killed(home):
    draw = random.Random(4)
    for round_number in range(KILLS):
        entries = len(bank.books(home))
        with start_clerk(home, round_number) as clerk:
            # Most kills wait for work to begin, so that a slow machine is not only ever killed while starting.
            while round_number % 4 and len(bank.books(home)) == entries and clerk.poll() is None:
                time.sleep(0.005)
            time.sleep(draw.uniform(0, 0.2))
            assert clerk.poll() is None, "the clerk could not go on after the last kill"
            clerk.kill()
        with bank.open_clerk(home) as agent:
            known = set(values(agent, "?action eng:idempotencyKey ?x"))
            assert {key for *_, key in bank.books(home)} <= known
            assert round_number % 10 or agent.validate().ok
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


def test_running_out_of_space_gives_a_clear_error_and_a_store_that_opens(home):
    resource = pytest.importorskip("resource", reason="needs a limit on file size, which this system lacks")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    with start_clerk(home, 0, stderr=subprocess.PIPE, preexec_fn=limit) as clerk:
        last_line = clerk.communicate()[1].decode().splitlines()[-1]
    assert "StoreError: The store could not be written" in last_line
    check_that_each_bill_is_paid_once(home)
