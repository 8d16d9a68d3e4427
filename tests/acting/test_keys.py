"""An idempotency key names one call, also after the store was restored or rewritten."""

import os
import shutil
import sys

import pytest

from bdi_engine import Agent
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
    assert "may make it again" in str(office.say("restore", tmp_path / "all.trig"))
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
    handle(office, ":a")
    assert len({key for _, _, key in office.log}) == 6


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot sync a folder")
def test_the_way_to_a_new_store_is_on_disk_before_anything_can_be_called(tmp_path, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: (synced.add(os.fstat(descriptor).st_ino), fsync(descriptor)))
    with Agent(store=tmp_path / "new/store"):
        assert {(tmp_path / way).stat().st_ino for way in ("", "new", "new/store")} <= synced
