"""The upgrade of a format 1 store happens whole or not at all, whatever the old version or a crash left behind."""

import json
import shutil
import subprocess
import sys
import tarfile

import pyoxigraph as ox
import pytest

from bdi_engine import Agent, StoreError
from bdi_engine.journal.folder import stamp_of
from bdi_engine.record import importing
from tests.acting.office import Office
from tests.cli.calling import bdi
from tests.stories import NOW, tell, values
from tests.upgrade.story import AGENT, ARCHIVES

INDEX, NOTES, RECORD = (ox.NamedNode(f"urn:bdi-engine:graph:{name}") for name in ("index", "journal", "record"))
HEADER = ox.NamedNode("urn:bdi-engine:header")

# Dies at once when a function is called: before it, or with "after" when it has returned.
DYING = """
import os, sys
from pkgutil import resolve_name
from bdi_engine import Agent

store, owner, name, when = sys.argv[1:]
function = getattr(resolve_name(owner), name)
setattr(resolve_name(owner), name, lambda *given: (when == "after" and function(*given), os._exit(9)))
Agent(store=store)
"""


@pytest.fixture
def office(tmp_path):
    with tarfile.open(ARCHIVES[1]) as archive:
        archive.extractall(tmp_path, filter="data")
    return Office(tmp_path, AGENT)


@pytest.fixture
def store(office):
    return office.folder / "store"


def old_quads(store):
    return set(ox.Store(store / "oxigraph"))


def change_header(store, **changes):
    data = ox.Store(store / "oxigraph")
    (quad,) = data.quads_for_pattern(None, HEADER, None, INDEX)
    data.remove(quad)
    data.add(ox.Quad(quad.subject, HEADER, ox.Literal(json.dumps(json.loads(quad.object.value) | changes)), INDEX))


def files(store):
    return {path.name for path in store.iterdir() if path.suffix != ".lock"} - {"rdf"}


def assert_it_goes_on(office):
    office.run()
    assert office.calls == ["pay approved"]
    assert files(office.folder / "store") == {"format", "journal.sqlite", "stamp"}


@pytest.mark.parametrize(
    ("owner", "name", "when", "version"),
    [
        ("bdi_engine.format1.store", "create_journal", "after", "1"),
        ("bdi_engine.journal.journal:Journal", "commit", "after", "1"),
        ("bdi_engine.format1.store", "write_format", "before", "1"),
        ("bdi_engine.format1.store", "write_format", "after", "4"),
    ],
)
def test_a_kill_leaves_the_old_store_or_the_new(office, store, owner, name, when, version):
    before = old_quads(store)
    assert subprocess.run([sys.executable, "-c", DYING, store, owner, name, when], check=False).returncode == 9
    assert ((store / "format").read_text().strip(), old_quads(store)) == (version, before)
    assert_it_goes_on(office)


def test_old_data_that_was_half_deleted_goes_but_not_if_the_journal_is_lost(office, store, tmp_path):
    kept = shutil.copytree(store / "oxigraph", tmp_path / "kept")
    office.say("status")
    shutil.copytree(kept, store / "oxigraph", ignore=shutil.ignore_patterns("CURRENT"))
    (store / "journal.sqlite").rename(tmp_path / "journal")
    with pytest.raises(StoreError, match="has lost its data"):
        office.run()
    assert (store / "oxigraph").is_dir()
    (tmp_path / "journal").rename(store / "journal.sqlite")
    assert_it_goes_on(office)


def test_what_crashes_of_the_old_version_left_is_dealt_with(office, store):
    old, gone = ox.Store(store / "oxigraph"), ox.Quad(*map(ox.NamedNode, ("urn:half", "urn:was", "urn:removed")))
    old.extend([gone, ox.Quad(NOTES, NOTES, ox.Literal(f"{gone} .\n"), NOTES)])
    del old
    (store / "oxigraph").rename(store / "oxigraph-2")
    for unfinished in ("oxigraph", "oxigraph-3", "oxigraph-2/snapshots"):
        (store / unfinished).mkdir()
    leftovers = {"current": "oxigraph-2\n", "current.part": "oxigraph-3\n", "server.json": "{}", "snapshot.json": "[]"}
    for name, text in leftovers.items():
        (store / name).write_text(text)
    assert "urn:half" not in office.say("export", what="all")
    assert_it_goes_on(office)


def test_it_is_refused_while_the_old_version_has_the_store(office, store):
    old = ox.Store(store / "oxigraph")
    with pytest.raises(StoreError, match="in use by another program"):
        office.run()
    assert files(store) == {"format", "oxigraph"}
    del old
    assert_it_goes_on(office)


@pytest.mark.parametrize(("version", "has_data"), [("1\n", True), ("", True), ("", False)])
def test_an_empty_or_half_made_store_is_a_new_one(tmp_path, version, has_data):
    (store := tmp_path / "store").joinpath("oxigraph").mkdir(parents=True)
    (store / "format").write_text(version)
    if has_data:
        ox.Store(store / "oxigraph")
    with Agent(store=store, now=NOW) as agent:
        tell(agent, ":a :p 1 .")
    with Agent(store=store, now=NOW) as agent:
        assert values(agent, ":a :p ?x") == [1]
    assert files(store) == {"format", "journal.sqlite", "stamp"}


def test_a_store_whose_format_never_reached_the_disk_keeps_its_data(office, store):
    (store / "format").write_text("")
    assert_it_goes_on(office)


@pytest.mark.parametrize("lost", ["oxigraph/CURRENT", "oxigraph/MANIFEST*"])
def test_a_damaged_store_is_not_taken_for_new(office, store, lost):
    for file in store.glob(lost):
        file.unlink()
    with pytest.raises(StoreError, match=r"lost its data|could not be upgraded"):
        office.run()
    assert (files(store), office.calls) == ({"format", "oxigraph"}, [])


def assert_it_is_refused(office, store, reason):
    before = old_quads(store)
    with pytest.raises(StoreError, match=f"could not be upgraded.* as it was.*{reason}"):
        office.run()
    assert (files(store), (store / "format").read_text(), old_quads(store)) == ({"format", "oxigraph"}, "1\n", before)


def test_a_statement_that_no_row_can_hold_stops_the_upgrade(office, store):
    old = ox.Store(store / "oxigraph")
    desire = next(old.quads_for_pattern(None, ox.NamedNode("urn:bdi-engine:goal"), None, RECORD)).subject
    old.add(ox.Quad(desire, ox.NamedNode("urn:colour"), ox.Literal("red"), RECORD))
    del old
    assert_it_is_refused(office, store, "cannot have <urn:colour>")


def test_a_new_record_that_differs_from_the_old_stops_the_upgrade(office, store, monkeypatch):
    rows_of = importing.rows_of
    monkeypatch.setattr(importing, "rows_of", lambda *given: (row for row in rows_of(*given) if row[0] != "answers"))
    assert_it_is_refused(office, store, "would differ from the old, as in .*word-1")


@pytest.mark.parametrize("old", ["0.2.0"], indirect=True)
@pytest.mark.parametrize("is_copy", [False, True])
def test_a_store_is_a_copy_after_the_upgrade_only_if_it_was_one_before(old, tmp_path, is_copy):
    office = old.site("office", tmp_path)
    (office.folder / "store.calls").unlink()  # without which a copy makes no call
    if not is_copy:  # make it the store that the old version last ran
        change_header(office.folder / "store", place=stamp_of(office.folder / "store/format"))
    with office.open() as agent:
        agent.run()
    assert ("pay approved" in office.new_calls) != is_copy


@pytest.mark.parametrize("zone", ["CEST", "tzlocal()", "UTC-03:30"])
def test_a_store_is_upgraded_whatever_its_time_zone_was_called(office, store, zone):
    change_header(store, zone=zone)
    assert_it_goes_on(office)


def test_a_command_says_once_that_it_has_upgraded_the_store(store):
    said = [bdi("sources", "--store", store).err for _ in range(2)]
    assert ["Upgraded the store" in text for text in said] == [True, False]


def test_progress_is_reported(store):
    told = []
    Agent(store=store, progress=lambda doing, done, total: told.append((doing, total))).close()
    assert any("record" in doing and total > 50 for doing, total in told)
