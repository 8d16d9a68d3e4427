"""Reading needs no lock: it works beside any writer."""

import threading
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError, StoreError
from bdi_engine.cli import progress
from bdi_engine.journal.sharing import FairLock
from bdi_engine.record import projected_store
from tests.cli.calling import AT_NOW, bdi, desires, finish, refused, start, stored
from tests.server.office import calls, office
from tests.server.serving import eventually
from tests.stories import NOW, PREFIXES, tell, values

UNDER_WAY = "for B has a call under way"
READS = [
    ("status",),
    ("explain", "A"),
    ("why-not", "B"),
    ("history", "A"),
    ("sources",),
    ("habits",),
    ("query", "SELECT * { ?d a bdi:Desire }"),
    ("query", "SELECT * { ?b :status ?s }", "--at", NOW),
    ("export",),
    ("export", "--what", "all"),
    ("validate",),
    ("run", "agent.ttl", "more.ttl", "--dry-run"),
]


@pytest.mark.parametrize("killed", [False, True])
def test_every_read_works_during_a_run_whose_call_is_not_yet_a_doubt(killed):
    Path("world.ttl").write_text(f"{PREFIXES} :A :status :Open . :B :status :Open .")
    Path("more.ttl").write_text(f"{PREFIXES} :C :status :Open .")
    Path("hold-B").touch()
    with start("run", office(), "world.ttl", *AT_NOW) as run:
        try:
            eventually(lambda: "B" in calls())
            before = stored()
            for command in READS:
                assert bdi(*command, *AT_NOW, expect=None).code in (0, 1), command
            assert UNDER_WAY in (status := bdi("status", *AT_NOW).out)
            assert "doubt" not in status
            assert "in use" in refused("resolve", "B", "--not-done", *AT_NOW)
            assert stored() == before
        finally:
            (run.kill if killed else Path("hold-B").unlink)()
            finish(run)
    assert UNDER_WAY not in bdi("status", *AT_NOW).out
    assert desires(*AT_NOW) == {"A": "achieved", "B": "in-doubt" if killed else "achieved"}


def test_a_read_only_agent_follows_the_writer_and_writes_nothing():
    with pytest.raises(StoreError, match="no store"):
        Agent(store=".bdi", read_only=True)
    with pytest.raises(InputError, match="needs a store"):
        Agent(read_only=True)
    assert not Path(".bdi").exists()
    with Agent(store=".bdi", now=NOW) as writer, Agent(office(), store=".bdi", now=NOW, read_only=True) as reader:
        for bill in "AB":
            tell(writer, f":{bill} :status :Open .")
            assert values(reader, "?x :status :Open") == values(reader, "?x :status :Open") == [bill]
        before = stored()
        assert "Would call" in str(reader.run(dry_run=True))
        for write in (reader.run, lambda: tell(reader, ":a :b :c ."), lambda: reader.forget("world", erase=True)):
            with pytest.raises(StoreError, match="reading only"):
                write()
        assert (stored(), calls()) == (before, [])


def test_asking_whether_there_is_a_writer_never_keeps_one_out():
    over, probe, writer = threading.Event(), FairLock(Path("w.lock")), FairLock(Path("w.lock"))

    def keep_asking():
        while not over.wait(0.0001):
            probe.is_taken  # noqa: B018

    (asking := threading.Thread(target=keep_asking)).start()
    try:
        for _ in range(300):
            assert writer.acquire()
            writer.release()
    finally:
        over.set()
        asking.join()


def test_the_holder_of_a_fair_lock_cannot_pass_one_who_waits():
    holder, other, order = FairLock(Path("w.lock")), FairLock(Path("w.lock")), []
    holder.acquire()
    threading.Thread(target=lambda: (other.acquire(120), order.append("other"), other.release())).start()
    eventually(lambda: holder.is_wanted)
    holder.release()
    assert holder.acquire(120)
    assert order == ["other"]


def test_a_command_shows_progress_while_it_catches_the_projection_up(monkeypatch):
    bdi("load", "-", "--source", "erp", stdin=b"<a:a> <a:b> 1 .")
    shown, project = [], projected_store.project_world
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(progress, "note", shown.append)
    monkeypatch.setattr(projected_store, "project_world", lambda *given: (project(*given), eventually(lambda: shown)))
    bdi("query", "ASK { ?s ?p 1 }", "--scope", "world")
    assert shown == ["Writing the world as RDF ..."]
