"""A store that an earlier version really made opens whole, goes on where it stopped, and repeats no call."""

import shutil
import tarfile

import pytest

from tests.acting.office import Office
from tests.upgrade.story import AGENT, ARCHIVES, WORLD

STATUSES = {
    "approved": "achieved",
    "doubted": "in-doubt",
    "failed": "failed",
    "paid": "achieved",
    "paused": "active",
    "rejected": "pending",
    "waiting": "unapproved",
}


@pytest.fixture(params=ARCHIVES)
def office(request, tmp_path):
    with tarfile.open(ARCHIVES[request.param]) as archive:
        archive.extractall(tmp_path, filter="data")
    return Office(tmp_path, AGENT)


def test_only_what_was_approved_is_called_though_the_same_data_comes_in_other_words(office):
    office.run(WORLD.replace("10:00:00+02:00", "08:00:00Z"))
    assert office.calls == ["pay approved"]
    assert {thing: office.statuses(f":{thing}")[-1] for thing in STATUSES} == STATUSES
    assert "Kim approved" in str(office.say("explain", "approved"))


def test_all_that_was_open_goes_on(office):
    office.run()
    office.say("resolve", "doubted", done=True)
    office.say("retry", "failed")
    office.say("approve", "waiting")
    assert office.run(":paused :ready true .", source="yard").ok
    assert sorted(office.calls) == ["pay approved", "pay failed", "pay paused", "pay waiting"]
    assert office.values("?x :state :Open") == ["rejected"]


@pytest.mark.parametrize("office", [2, 3], indirect=True)
def test_an_upgrade_that_was_cut_off_before_its_last_step_is_finished(office):
    before = (office.folder / "store/format").read_text()
    office.say("status")
    (office.folder / "store/format").write_text(before)
    assert office.statuses(":paid") == ["achieved"]
    assert (office.folder / "store/format").read_text() == "4\n"


@pytest.mark.parametrize("office", [2, 3], indirect=True)
def test_a_backup_of_a_format_with_a_journal_is_restored(office):
    before = str(office.say("explain", "paid"))
    shutil.rmtree(office.folder / "store")
    office.say("restore", office.folder / "backup.trig")
    assert str(office.say("explain", "paid")) == before
