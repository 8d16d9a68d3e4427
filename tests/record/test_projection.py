"""The projection equals a fresh one whatever has happened to it, and whoever else has it open."""

import math
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError, StoreError
from bdi_engine.rdf import oxigraph, writing
from bdi_engine.record import graph, projected_store, projecting, projection, snapshots
from bdi_engine.record.projected_store import PARTS, WATERMARK
from bdi_engine.record.projection import FarBehindError, Projection
from tests.server.office import office
from tests.stories import NOW, tell, values

SHARED = Path(".bdi/rdf")


def quads_of(store):
    return {str(quad) for quad in store if str(quad.graph_name) != WATERMARK}


def assert_as_fresh(agent):
    with agent.mind.reading(as_rdf=True):
        kept = quads_of(agent.mind.rdf(*PARTS))
        assert kept == quads_of(Projection(None).caught_up(agent.mind.journal, *PARTS))


def clerk(**options):
    return Agent(office(), store=".bdi", now=NOW, **options)


def reader(**options):
    return Agent(store=".bdi", now=NOW, read_only=True, **options)


def pay(agent, *bills):
    tell(agent, " ".join(f":{bill} :status :Open ." for bill in bills), bills[0])
    agent.run()


def paid(agent):
    return values(agent, "[] a bdi:Desire ; eng:about ?x ; eng:status 'achieved' . ?x :status :Paid")


@pytest.fixture
def projected():
    with clerk() as agent:
        pay(agent, "A", "B")
        assert paid(agent) == ["A", "B"]


@pytest.fixture
def rebuilds(monkeypatch):
    """Counts how often the record is projected from its start."""
    found, project = [], projected_store.project_record

    def counting(target, journal, since, progress):
        found.extend([target.folder] * (since is None and target.folder is not None))
        project(target, journal, since, progress)

    monkeypatch.setattr(projected_store, "project_record", counting)
    return found


@pytest.mark.parametrize("seed", range(2))
def test_incremental_equals_fresh(seed, monkeypatch):
    monkeypatch.setattr(oxigraph, "_BULK", 150)
    monkeypatch.setattr(oxigraph, "_CHUNK", 400)
    monkeypatch.setattr(graph, "_BATCH", 5 + 20 * seed)
    monkeypatch.setattr(projecting, "_BATCH", 3)
    chance, agent, now = random.Random(seed), clerk(), datetime.fromisoformat(NOW)
    tell(agent, ":Lamp :on true .")
    with reader() as follower:
        for _ in range(40):
            agent.now = follower.now = (now := now + timedelta(seconds=chance.choice([0, 1, 3600])))
            source, draw = f"source-{chance.randrange(4)}", chance.random()
            if draw < 0.45:
                bills = [f":{chance.choice(['B', 'Bounced', 'Lost'])}{chance.randrange(9)}" for _ in range(3)]
                facts = [":status :Open", ":status :Disputed", ":large true", ":cost 1.50", ":part [ :cost 01 ]"]
                until = {"valid_until": now + timedelta(seconds=2)} if chance.random() < 0.2 else {}
                tell(agent, " ".join(f"{bill} {chance.choice(facts)} ." for bill in bills), source, same=False, **until)
            elif draw < 0.8:
                agent.run()
            elif draw < 0.9 and source in (known.name for known in agent.sources() if not known.forgotten):
                agent.forget(source, erase=chance.random() < 0.3)
            else:
                agent.close()
                agent = Agent("agent.ttl", store=".bdi", now=now)
            for each in (agent, follower):
                if (draw := chance.random()) < 0.3:
                    assert_as_fresh(each)
                elif draw < 0.6:  # so that the world is ahead of the record
                    assert values(each, "?x :on true", scope="world") == ["Lamp"]
        assert_as_fresh(follower)
    assert_as_fresh(agent)
    agent.close()


@pytest.mark.usefixtures("projected")
def test_it_is_kept_between_programs(rebuilds):
    with clerk() as agent:
        pay(agent, "C")
    with reader() as agent:
        assert paid(agent) == ["A", "B", "C"]
    assert rebuilds == []


def cut_the_tables():
    for table in SHARED.glob("*.sst"):
        table.write_bytes(table.read_bytes()[:100])


def damage_index(name):
    """Zero the statements in one of Oxigraph's indexes. The end of each table stays, so that it can be opened."""
    tables = [table for table in SHARED.glob("*.sst") if name.encode() in table.read_bytes()[-2000:]]
    assert tables
    for table in tables:
        data = table.read_bytes()
        table.write_bytes(bytes(length := max(50, len(data) - 5000)) + data[length:])


@pytest.mark.usefixtures("projected")
@pytest.mark.parametrize(
    "harm",
    [
        lambda: shutil.rmtree(SHARED),
        lambda: (SHARED / "CURRENT").unlink(),
        lambda: (SHARED / "CURRENT").write_text("nonsense"),
        lambda: next(SHARED.glob("MANIFEST*")).write_bytes(b"\xff" * 500),
        lambda: max(SHARED.glob("*.sst"), key=lambda table: table.stat().st_size).unlink(),
        cut_the_tables,
        lambda: damage_index("gspo"),  # in which the watermark is looked up
    ],
)
def test_one_that_is_deleted_or_damaged_is_rebuilt_and_kept(harm, rebuilds):
    harm()
    for _ in range(2):
        with reader() as agent:
            assert paid(agent) == ["A", "B"]
            assert_as_fresh(agent)
    assert len(rebuilds) == 1


@pytest.mark.usefixtures("projected")
def test_damage_that_only_a_query_meets_is_reported_once():
    damage_index("dspo")  # of the default graph; in any other, chance may put the watermark in the damaged block
    with clerk() as agent:
        with pytest.raises(StoreError, match="will be made anew"):
            agent.query("SELECT * { ?s ?p ?o }")
        assert paid(agent) == ["A", "B"]
        assert_as_fresh(agent)


@pytest.mark.usefixtures("projected")
def test_one_that_is_deleted_while_it_is_open_is_rebuilt():
    with clerk() as agent:
        assert paid(agent) == ["A", "B"]
        SHARED.rename("away")
        pay(agent, "C")
        assert paid(agent) == ["A", "B", "C"]
    assert (SHARED / "CURRENT").exists()


@pytest.mark.usefixtures("projected")
@pytest.mark.parametrize("killed_in", ["projected_store.project_record", "projecting._remove_from_record"])
def test_one_that_was_interrupted_is_rebuilt(killed_in, rebuilds):
    with clerk() as agent:
        pay(agent, "C")
    script = f"""if True:
        import os
        from bdi_engine.record import projected_store, projecting
        {killed_in} = lambda *_: os._exit(9)
        from bdi_engine import Agent
        Agent(store=".bdi", now="{NOW}", read_only=True).export(what="record")"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with reader() as agent:
        assert paid(agent) == ["A", "B", "C"]
        assert_as_fresh(agent)
    assert len(rebuilds) == 1


def test_snapshots_that_are_taken_in_the_middle_of_changes_are_right(monkeypatch):
    monkeypatch.setattr(projection, "_CATCH_UP_SECONDS", 0)
    monkeypatch.setattr(oxigraph, "_UNFLUSHED", 300)

    def write():
        for number in range(25):
            pay(agent, f"A{number}")
            assert len(paid(agent)) == number + 1

    with clerk() as agent, ThreadPoolExecutor() as pool:
        assert paid(agent) == []
        writing = pool.submit(write)
        while not writing.done():
            with reader() as other:
                assert_as_fresh(other)
        writing.result()
        assert_as_fresh(agent)


@pytest.mark.usefixtures("projected")
@pytest.mark.parametrize("goes_on", [False, True])
def test_one_that_is_ahead_of_a_journal_that_was_put_back_is_rebuilt(goes_on):
    shutil.copy(".bdi/journal.sqlite", "earlier")
    with clerk() as agent:
        tell(agent, ":Lamp :colour :Red .")
        assert_as_fresh(agent)
    shutil.copy("earlier", ".bdi/journal.sqlite")
    with clerk() as agent:
        if goes_on:  # to a commit with the same number
            tell(agent, ":Lamp :colour :Blue .")
        assert values(agent, ":Lamp :colour ?x") == ["Blue"] * goes_on
        assert_as_fresh(agent)


@pytest.mark.usefixtures("projected")
def test_beside_an_agent_that_has_it_open_a_reader_goes_on_from_a_snapshot(rebuilds):
    with clerk() as agent:
        pay(agent, "C")
        assert paid(agent) == ["A", "B", "C"]
        pay(agent, "D")
        with reader() as other:
            assert paid(other) == ["A", "B", "C", "D"]
            pay(agent, "E")
            assert paid(other) == paid(agent) == ["A", "B", "C", "D", "E"]
        assert_as_fresh(agent)
    assert rebuilds == list(SHARED.glob("snapshots/*")) == []


@pytest.mark.usefixtures("projected")
def test_an_idle_reader_keeps_nobody_from_erasing_and_none_of_its_files_stay(rebuilds):
    with reader() as other, clerk() as agent:
        with pytest.raises(InputError):
            other.query("SELECT")
        tell(agent, ":Ada :phone 'four four one' .", "phones")
        for _ in range(2):
            assert values(other, "?who :phone ?x") == ["four four one"]
        assert (paid(agent), rebuilds) == (["A", "B"], [])
        agent.forget("phones", erase=True)
        assert not SHARED.exists()
        assert values(other, "?who :phone ?x") == []


def test_catching_up_reports_its_progress():
    told = []
    with clerk() as agent:
        pay(agent, "A")
    with reader(progress=lambda doing, done, total: told.append(doing)) as agent:
        paid(agent)
    assert [doing for doing in told if doing] == ["Writing the world as RDF", "Writing the record as RDF"]


@pytest.mark.usefixtures("projected")
def test_the_graphs_of_beliefs_are_written_only_for_a_query_that_names_graphs():
    told = []
    with clerk(progress=lambda doing, done, total: told.append(doing)) as agent:
        pay(agent, "C")
        assert paid(agent) == ["A", "B", "C"]
        assert "Writing the beliefs as RDF" not in told
        assert values(agent, "GRAPH ?belief { ?x :status :Paid }") == ["A", "B", "C"]
        assert "Writing the beliefs as RDF" in told


@pytest.mark.usefixtures("projected")
def test_a_worker_leaves_a_large_backlog_to_the_projector_and_then_takes_a_new_snapshot(monkeypatch, rebuilds):
    monkeypatch.setattr(projection, "_FAR_BEHIND", 10)
    with clerk() as agent, reader() as worker:
        worker.mind.projection.only_snapshots, worker.mind.projection.awaited = True, math.inf
        pay(agent, "C")
        assert values(worker, "?x :status :Paid", scope="world") == ["A", "B", "C"]
        with pytest.raises(FarBehindError):
            paid(worker)
        assert paid(agent) == paid(worker) == ["A", "B", "C"]
    assert rebuilds == []


@pytest.mark.usefixtures("projected")
def test_a_worker_changes_a_worn_snapshot_only_once_the_shared_store_has_settled(monkeypatch):
    def snapshots_after(*bills):
        assert paid(worker) == paid(worker) == list(bills)
        return set(SHARED.glob("snapshots/*"))

    monkeypatch.setattr(projection, "_WORN", 0)
    monkeypatch.setattr(snapshots, "_SETTLED_SECONDS", math.inf)
    with reader() as worker:
        worker.mind.projection.only_snapshots, worker.mind.projection.awaited = True, math.inf
        first = snapshots_after("A", "B")
        with clerk() as agent:
            pay(agent, "C")
            assert paid(agent) == ["A", "B", "C"]
        assert snapshots_after("A", "B", "C") == first
        monkeypatch.setattr(snapshots, "_SETTLED_SECONDS", -1)
        assert snapshots_after("A", "B", "C") != first


@pytest.mark.parametrize("name", ["nquads", "trig"])
def test_a_backup_is_the_same_in_batches_of_any_size(name, monkeypatch):
    with clerk() as agent:
        for second, bill in enumerate("ABC"):
            agent.now = datetime.fromisoformat(NOW) + timedelta(seconds=second)
            pay(agent, bill)
        whole = agent.export(what="all", format="nquads")
        monkeypatch.setattr(graph, "_BATCH", 2)
        assert sorted(agent.export(what="all", format="nquads").splitlines()) == sorted(whole.splitlines())
        monkeypatch.setattr(graph, "_REMEMBERED_TIMES", 1)
        monkeypatch.setattr(writing, "_READ_AHEAD", 1)
        assert set(agent.export(what="all", format="nquads").splitlines()[:-1]) == set(whole.splitlines()[:-1])
        agent.export("backup", what="all", format=name)
    with Agent(store="other", now=agent.now) as restored:
        restored.restore("backup")
        assert paid(restored) == ["A", "B", "C"]
