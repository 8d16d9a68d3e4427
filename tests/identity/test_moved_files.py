"""Relative IRIs stay what they were when the store first saw them."""

import shutil
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from tests.acting.office import Office, plan
from tests.stories import NOW, PREFIXES

PAY = plan(":Pay", 'eng:call "pay"', more='eng:context "FILTER NOT EXISTS { ?x :supplier ?s . ?s :blocked true }" ;')


def run(folder, files, store=".bdi", **options):
    """Write and load the files, and return all the calls made so far."""
    for name, turtle in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(PREFIXES + turtle)
    with Agent(folder / "agent.ttl", store=folder / store, now=NOW) as agent:
        agent.load(*(folder / name for name in files), **options)
        agent.run()
    return [line.split('"')[3] for line in (folder / "calls.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("store", [".bdi", "var/store"])
@pytest.mark.parametrize("place", ["new name é", "deeper/down/old"])
def test_a_moved_project_repeats_nothing_and_its_files_still_refer_to_each_other(tmp_path, store, place):
    Office(old := tmp_path / "old", PAY + "<suppliers.ttl#Shady> :blocked true .")
    files = {"in/a.ttl": "<#1> :state :Open . <two> :state :Open .", "suppliers.ttl": "<#Crooked> :blocked true ."}
    (old / "var").mkdir()
    assert run(old, files, store) == ["a.ttl#1", "two"]
    (new := tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    old.rename(new)
    more = "".join(f"<#{n}> :state :Open ; :supplier <../suppliers.ttl#{n}> ." for n in ("Crooked", "Shady", "Fair"))
    assert run(new, {"in/b.ttl": more}, store) == ["a.ttl#1", "two", "b.ttl#Fair"]
    assert run(new, files, store) == ["a.ttl#1", "two", "b.ttl#Fair"]


def test_things_of_the_agent_file_stay_the_same(tmp_path):
    context = 'eng:context "<#Account> :balance ?amount" ;'
    Office(old := tmp_path / "old", plan(":Pay", 'eng:call "pay"', more=context) + "<#Rent> :state :Open .")
    assert run(old, {"bank.ttl": "<agent.ttl#Account> :balance 5 ."}) == ["agent.ttl#Rent"]
    shutil.copytree(old, new := tmp_path / "new")
    assert run(new, {"more.ttl": ":b :state :Open ."}) == ["agent.ttl#Rent", "b"]


def test_a_source_keeps_its_iris_under_another_file_name(tmp_path):
    Office(tmp_path, PAY)
    said = "<#1> :state :Open . <#Crooked> :blocked true ."
    run(tmp_path, {"monday.ttl": said}, source="books")
    assert run(tmp_path, {"tuesday.ttl": said + "<#2> :state :Open ."}, source="books") == [
        "monday.ttl#1",
        "monday.ttl#2",
    ]
    assert len(run(tmp_path, {"more.ttl": ":c :state :Open ; :supplier <tuesday.ttl#Crooked> ."})) == 2


def test_other_files_and_additions_have_things_of_their_own(tmp_path):
    Office(tmp_path, PAY)
    for name, options in [("a", {}), ("b", {}), ("c", {"source": "a.ttl", "append": True})]:
        calls = run(tmp_path, {f"{name}.ttl": f"<#it> :state :Open ; :number {name!r} ."}, **options)
    assert calls == ["a.ttl#it", "b.ttl#it", "c.ttl#it"]


def test_a_backup_restored_elsewhere_knows_the_same_things(tmp_path):
    Office(old := tmp_path / "old", PAY)
    run(old, files := {"a.ttl": "<#1> :state :Open ."})
    with Agent(store=old / ".bdi", now=NOW) as agent:
        agent.export("backup.nq", what="all")
    shutil.copytree(old, new := tmp_path / "new", ignore=shutil.ignore_patterns(".bdi"))
    with Agent(store=new / ".bdi", now=NOW) as agent:
        agent.restore(Path("backup.nq"))
    assert run(new, files) == ["a.ttl#1"]


def test_a_renamed_file_keeps_its_iris_and_a_copy_is_questioned(tmp_path):
    Office(tmp_path, PAY)
    said = "<#1> :state :Open ; :amount 10 . <two> :state :Open ; :amount 20 ."
    run(tmp_path, {"a.ttl": said})
    with pytest.raises(InputError, match=r"mostly repeats the source a\.ttl"):
        run(tmp_path, {"in/b.ttl": said})
    (tmp_path / "a.ttl").unlink()
    assert run(tmp_path, {"in/b.ttl": said + "<#3> :state :Open ."}) == ["a.ttl#1", "two", "a.ttl#3"]


def test_an_absolute_iri_outside_the_project_does_not_move_with_it(tmp_path):
    Office(old := tmp_path / "archive" / "books", PAY)
    files = {"a.ttl": f"<#1> :state :Open . <{tmp_path.as_uri()}/scan.pdf> :state :Open ."}
    run(old, files)
    assert len(run(old.rename(tmp_path / "books"), files)) == 2
