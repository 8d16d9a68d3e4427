"""A store that was restored, copied or rewritten repeats no call, and gives no key to two calls."""

import os
import shutil
import subprocess
import sys

import pytest

from bdi_engine import Agent, InputError, StoreError
from tests.acting.office import Office, plan

TWICE = ":Handle eng:repeats true ." + plan(":P", 'eng:call "sync"', 'eng:call "sync"')


def handle(office, *things):
    for thing in things:
        office.run(f"{thing} :state :Open .")
        office.run(f"{thing} :state :Closed .")


def test_a_restored_store_gives_each_call_the_key_that_it_had_in_whatever_order(tmp_path):
    office = Office(tmp_path, TWICE)
    handle(office, ":a")
    office.say("export", tmp_path / "all.trig", what="all")
    handle(office, ":a", ":b", ":b")
    shutil.rmtree(tmp_path / "store")
    assert "call log" in str(office.say("restore", tmp_path / "all.trig"))
    handle(office, ":b", ":b", ":a")
    assert len({key for _, _, key in office.log}) == 8
    assert sorted(office.log[2:8]) == sorted(office.log[8:])


def test_no_key_comes_again_after_erasing_or_pruning_or_in_another_store(tmp_path):
    office = Office(tmp_path, TWICE)
    handle(office, ":a")
    office.load(":Zoe :children 2 .", source="private")
    office.say("forget", "private", erase=True)
    office.say("prune", office.now)
    handle(office, ":a")
    shutil.rmtree(tmp_path / "store")
    with pytest.raises(InputError, match="delete that file"):
        handle(office, ":a")
    (tmp_path / "store.calls").unlink()
    handle(office, ":a")
    assert len({key for _, _, key in office.log}) == 6


PAYING = plan(":P", 'eng:call "pay" ; eng:assert "?x :state :Paid"', more='eng:context "?x :amount ?amount" ;')
SYNCING = PAYING.replace('"pay"', '"sync"')
A, B = ":a :state :Open ; :amount 5 .", ":b :state :Open ; :amount 6 ."


def keep(office, way):
    """Returns what puts the store back as it is now."""
    store, kept = office.folder / "store", office.folder / "kept"
    office.say("export", "all.trig", what="all") if way == "backup" else shutil.copytree(store, kept)

    def put_back():
        shutil.rmtree(store)
        office.say("restore", "all.trig") if way == "backup" else shutil.copytree(kept, store)

    return put_back


@pytest.mark.parametrize("way", ["backup", "copy"])
def test_a_call_that_the_store_missed_is_left_in_doubt_and_new_ones_are_made(tmp_path, way):
    office = Office(tmp_path, PAYING)
    office.run()
    put_back = keep(office, way)
    office.run(A)
    put_back()
    office.load(A + B)
    with office.open() as agent:
        assert [call.arguments["x"][-1] for call in agent.run(dry_run=True).calls] == ["b"]
    lost, doubt = office.run().problems
    assert ("no record of 1 call" in lost, "before the store was restored" in doubt) == (True, True)
    assert office.log[0][2] in str(office.say("status"))
    office.say("resolve", "a", done=True)
    assert office.run().ok
    assert (office.calls, office.values("?x :state :Paid")) == (["pay a", "pay b"], ["a", "b"])


def test_an_idempotent_call_with_other_arguments_gets_no_lost_key_and_is_not_made(tmp_path):
    office = Office(tmp_path, SYNCING)
    office.run()
    put_back = keep(office, "copy")
    office.run(A)
    put_back()
    assert office.log[0][2] in office.run(A.replace("5", "50")).problems[1]
    office.run()
    assert office.calls == ["sync a"]


def test_a_key_that_was_refused_is_not_used_again_since_a_retry_may_have_succeeded(tmp_path):
    office = Office(tmp_path, SYNCING)
    office.run()
    put_back = keep(office, "copy")
    office.fail(sync=["refuse"])
    office.run(A)
    office.say("retry", "a")
    office.run()
    put_back()
    office.run(A)
    assert (office.calls, office.statuses()) == (["sync a", "sync a"], ["in-doubt"])


@pytest.mark.parametrize("way", ["backup", "copy"])
def test_without_its_call_log_a_restored_store_lists_its_calls_and_waits(tmp_path, way):
    later = plan(":P", 'eng:waitFor "?x :amount ?amount" ; eng:call "pay" ; eng:assert "?x :state :Paid"')
    office = Office(tmp_path, later)
    office.run(":a :state :Open .")
    put_back = keep(office, way)
    office.run(A)
    put_back()
    (tmp_path / "store.calls").unlink()
    for _ in range(2):
        assert "bdi resume" in office.run(A + B).problems[0]
    status = office.say("status")
    assert (status.commands, office.calls) == (["bdi resume"], ["pay a"])
    assert all(f'It would call "pay" with x = {call}' in str(status) for call in ("a, amount = 5", "b, amount = 6"))
    office.say("resume", "a", by="Kim")
    office.run()
    assert (office.calls, office.statuses()) == (["pay a", "pay b"], ["in-doubt"])
    assert office.values('?word eng:verb "resume" ; eng:concerns/eng:about :b ; eng:decider ?x') == ["Kim"]


def test_a_backup_that_is_restored_beside_its_original_learns_from_the_same_log(tmp_path):
    office = Office(tmp_path, PAYING)
    office.run()
    office.say("export", "all.trig", what="all")
    office.run(A)
    with Agent(office.file, store=tmp_path / "copy", now=office.now) as agent:
        agent.restore("all.trig")
        agent.load(text=f"@prefix : <https://example.org/> . {A} {B}", source="world")
        assert len(agent.run().problems) == 2
    assert office.calls == ["pay a", "pay b"]


def test_a_store_that_was_only_moved_or_lost_its_log_goes_on(tmp_path):
    office = Office(tmp_path / "old", PAYING)
    office.run(A)
    (tmp_path / "old/store.calls").unlink()
    office.folder = (tmp_path / "old").rename(tmp_path / "new")
    office.rewrite(PAYING)
    assert office.run(A + B).ok
    assert office.calls == ["pay a", "pay b"]


@pytest.mark.parametrize("loss", ["journal.sqlite", "journal.*"])
def test_a_store_that_has_lost_its_data_is_refused(tmp_path, loss):
    office = Office(tmp_path, PAYING)
    office.load(A)
    for path in list((tmp_path / "store").glob(loss)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(StoreError, match="has lost its data"):
        office.run(A)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot sync a folder")
def test_the_way_to_a_new_store_is_on_disk_before_anything_can_be_called(tmp_path, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: (synced.add(os.fstat(descriptor).st_ino), fsync(descriptor)))
    with Agent(store=tmp_path / "new/store"):
        assert {(tmp_path / way).stat().st_ino for way in ("", "new", "new/store")} <= synced


def test_the_backup_of_a_store_that_waits_to_be_resumed_waits_too(tmp_path):
    office = Office(tmp_path, PAYING)
    office.run()
    keep(office, "backup")()
    (tmp_path / "store.calls").unlink()
    office.run(A)
    keep(office, "backup")()
    assert "bdi resume" in office.run(A + B).problems[0]
    assert office.calls == []
    office.say("resume")
    office.run()
    assert office.calls == ["pay a", "pay b"]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut in half": lambda data: data[: len(data) // 2],
    "without its last page": lambda data: data[:-4096],
    "with another beginning": lambda data: b"x" * 100 + data[100:],
    "zeroed in the middle": lambda data: data[:40960] + bytes(len(data) - 81920) + data[-40960:],
}


@pytest.mark.parametrize("has_log", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_journal_is_refused(tmp_path, damage, has_log):
    office, journal = Office(tmp_path, PAYING), tmp_path / "store/journal.sqlite"
    office.run(A)
    journal.write_bytes(DAMAGE[damage](journal.read_bytes()))
    if not has_log:
        (tmp_path / "store.calls").unlink()
    with pytest.raises(StoreError, match="restore a backup"):
        office.run(A)
    assert office.calls == ["pay a"]


@pytest.mark.parametrize("was_new", [False, True])
def test_a_journal_that_lost_its_write_ahead_log_repeats_no_call(tmp_path, was_new):
    office = Office(tmp_path, PAYING)
    if not was_new:
        office.load(A)
    script = (
        "import os, sys; from bdi_engine import Agent; agent = Agent(sys.argv[1], store=sys.argv[2], now=sys.argv[3])"
    )
    script += "; agent.load(text=sys.argv[4], source='world'); agent.run(); os._exit(0)"
    world = f"@prefix : <https://example.org/> . {A}"
    subprocess.run([sys.executable, "-c", script, office.file, tmp_path / "store", office.now, world], check=True)
    (tmp_path / "store/journal.sqlite-wal").unlink()
    if was_new:
        with pytest.raises(StoreError, match="not taken for new"):
            office.run(A)
    else:
        office.run(A)
        assert office.statuses() == ["in-doubt"]
    assert office.calls == ["pay a"]
