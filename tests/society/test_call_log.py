"""The file of a member's calls, after crashes, editors, upkeep and years of use."""

import shutil
import tracemalloc
from pathlib import Path
from uuid import uuid4

import pytest

from tests.society.test_delivery import BANK, paid
from tests.society.village import found, give, once
from tests.stories import NOW

LOG = Path("stores/Clerk.calls")
HARMS = {
    "torn last line": lambda data: data + b"3ea5c0fa-a60c-5497-86b1-695f",
    "torn first line": lambda data: data[:12],
    "zeros after a power cut": lambda data: data + bytes(37),
    "no last line break": lambda data: data.rstrip(),
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "BOM": lambda data: data.decode().encode("utf-8-sig"),
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "a remark": lambda data: b"# Keep this!\n" + data + "checked by Zoë\n".encode(),
}


@pytest.fixture
def society():
    society = found(actions={"Clerk": BANK.format("")}, Clerk=once('eng:call "pay" ; eng:assert "?thing a :Paid"'))
    assert pay(society, "J1").ok
    return society


def pay(society, *jobs):
    give(society, "Clerk", " ".join(f":{job} a :Job ." for job in jobs))
    return society.run()


def put_back(copy):
    shutil.rmtree("stores/Clerk")
    shutil.copytree(copy, "stores/Clerk")


def things_paid():
    return [thing for thing, _ in paid()]


@pytest.mark.parametrize("harm", HARMS)
def test_a_harmed_file_raises_no_false_alarm_and_still_guards(society, harm):
    shutil.copytree("stores/Clerk", "copy")
    LOG.write_bytes(HARMS[harm](LOG.read_bytes()))
    assert pay(society, "J2").ok
    put_back("copy")
    lost, doubt = pay(society, "J2").problems
    assert "no record of 1 call " in lost
    assert ("bdi resume" if harm == "torn first line" else "before the store was restored") in doubt
    assert things_paid() == ["J1", "J2"]


@pytest.mark.parametrize("harm", ["CRLF", "BOM", "UTF-16", "a remark"])
def test_the_keys_that_an_editor_saved_still_count(society, harm):
    shutil.copytree("stores/Clerk", "copy")
    pay(society, "J2")
    LOG.write_bytes(HARMS[harm](LOG.read_bytes()))
    put_back("copy")
    assert "no record of 1 call " in pay(society, "J2").problems[0]
    assert things_paid() == ["J1", "J2"]


def test_each_restore_is_reported_once_and_lost_calls_stay_guarded_through_upkeep(society):
    shutil.copytree("stores/Clerk", "older")
    pay(society, "J2")
    shutil.copytree("stores/Clerk", "newer")
    pay(society, "J3")
    for copy, lost in (("newer", "1 call "), ("older", "2 calls")):
        put_back(copy)
        (problem,) = society.run().problems
        assert f"no record of {lost}" in problem
        assert society.run().ok
    give(society, "Clerk", f':Zoe :children 1, 2 ; :saw "{paid()[1][1]}" .', source="private")
    with society.agent("Clerk") as clerk:
        clerk.forget("private", erase=True)
        clerk.prune(NOW)
    assert pay(society, "J4").ok
    assert len(pay(society, "J2", "J3").problems) == 2
    assert things_paid() == ["J1", "J2", "J3", "J4"]


def test_a_call_is_not_made_again_outside_the_society_either(society):
    shutil.copytree("stores/Clerk", "copy")
    pay(society, "J2", "J3")
    put_back("copy")
    give(society, "Clerk", ":J3 a :Job .")
    with society.agent("Clerk") as clerk:
        assert "no record of 2 calls" in clerk.run().problems[0]
    assert things_paid() == ["J1", "J2", "J3"]


def test_no_call_is_made_while_the_file_cannot_be_written(society):
    LOG.unlink()
    LOG.symlink_to("unplugged/Clerk.calls")
    assert "Clerk.calls cannot be used" in " ".join(pay(society, "J2", "J3").problems)
    assert things_paid() == ["J1"]
    LOG.unlink()
    assert society.run().ok
    assert things_paid() == ["J1", "J2", "J3"]


def test_a_long_file_is_not_read_again(society):
    with LOG.open("a") as log:
        log.writelines(f"{uuid4()}\n" for _ in range(300))
        log.write("\n" * 20_000_000)
    society.run()
    tracemalloc.start()
    report, (_, most) = pay(society, "J2"), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert report.ok
    assert most < 10_000_000
