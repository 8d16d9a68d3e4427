"""A project that is copied or put back whole, and a command that finds another store than the usual one."""

import shutil
from pathlib import Path

import pytest

from tests.acting.office import Office, plan
from tests.cli.calling import bdi
from tests.stories import PREFIXES

AGENT = plan(":A", 'eng:call "pay"')
ONE, TWO = ":a :state :Open .", ":a :state :Open . :b :state :Open ."


@pytest.fixture
def office(tmp_path):
    (tmp_path / "live").mkdir()
    return Office(tmp_path / "live", AGENT)


def test_a_store_that_is_put_back_with_its_log_waits(tmp_path, office):
    office.run(ONE)
    shutil.copytree(office.folder, tmp_path / "old")
    office.run(TWO)
    shutil.rmtree(office.folder)
    shutil.copytree(tmp_path / "old", office.folder)
    assert not office.run(TWO).ok
    assert office.calls == ["pay a"]
    office.say("resume", "b")
    office.run(TWO + ":c :state :Open .")
    assert (office.calls, office.statuses(":b")) == (["pay a", "pay c"], ["in-doubt"])


def test_a_copy_of_the_project_learns_what_the_original_has_done_since(tmp_path, office):
    office.run(ONE)
    shutil.copytree(office.folder, tmp_path / "copy")
    office.run(TWO)
    office.folder, office.file = tmp_path / "copy", tmp_path / "copy" / Path(office.file).name
    office.run(TWO + ":c :state :Open .")
    assert (office.calls, office.statuses(":b")) == (["pay a", "pay c"], ["in-doubt"])


@pytest.mark.parametrize(("folder", "options"), [("live", []), (".", ["--store", "books"])])
def test_a_forgotten_or_misplaced_store_option_is_refused(tmp_path, monkeypatch, office, folder, options):
    (world := office.folder / "world.ttl").write_text(PREFIXES + ONE)
    command = ["run", str(office.file), str(world)]
    monkeypatch.chdir(office.folder)
    bdi(*command, "--store", "books")
    monkeypatch.chdir(tmp_path / folder)
    assert "might make its calls again" in bdi(*command, *options, expect=2).err
    bdi(*command, "--store", str(office.folder / "books"))
    assert office.calls == ["pay a"]
    bdi(*command, "--store", str(tmp_path / "separate"))
    assert office.calls == ["pay a", "pay a"]
