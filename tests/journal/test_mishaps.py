"""A Ctrl-C at a bad moment, files that change under an open store, and rehearsals that go wrong."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from bdi_engine import Agent, BdiError, InputError, StoreError
from bdi_engine.journal.database import Database
from tests.server.office import calls, office
from tests.stories import NOW, tell, values


def clerk(**options):
    return Agent(office(), store=".bdi", now=NOW, **options)


def interrupted(work, is_moment):
    """Raise KeyboardInterrupt at the first call or return that `is_moment` accepts. Keep it, as a notebook does."""

    def watch(frame, event, _):
        if is_moment(frame, event):
            raise KeyboardInterrupt

    sys.setprofile(watch)
    try:
        with pytest.raises(KeyboardInterrupt) as kept:
            work()
    finally:
        sys.setprofile(None)
    return kept


@pytest.mark.parametrize("moment", [("__enter__", "c_return"), ("__exit__", "call")])
def test_commits_last_after_a_ctrl_c_at_the_edge_of_a_transaction(moment):
    def is_edge(frame, event):
        return (frame.f_code.co_name, event) == moment and frame.f_back.f_code.co_qualname == "Journal.commit"

    with Agent(store=".bdi", now=NOW) as agent:
        tell(agent, ":A :is :Here .", "a")
        kept = interrupted(lambda: tell(agent, ":B :is :Here .", "b"), is_edge)
        tell(agent, ":C :is :Here .", "c")
        with Agent(store=".bdi", now=NOW, read_only=True) as reader:
            assert values(reader, "?x :is :Here") == ["A", "C"]
        del kept


def test_a_durable_commit_is_synced_after_a_ctrl_c_while_syncing_was_turned_off():
    database = Database(Path("file"), create=True)

    def commit(*, durable):
        with database.transaction(durable=durable):
            return database.run("PRAGMA synchronous")

    synced = commit(durable=True)
    interrupted(lambda: commit(durable=False), lambda frame, event: (frame.f_code.co_name, event) == ("run", "return"))
    assert commit(durable=True) == synced
    database.close()


def test_a_reader_does_not_answer_from_a_store_that_has_been_replaced():
    with clerk() as agent:
        tell(agent, ":A :is :Here .")
    with Agent(store=".bdi", now=NOW, read_only=True) as reader:
        assert values(reader, "?x :is :Here") == ["A"]
        shutil.rmtree(".bdi")
        with clerk() as agent:
            tell(agent, ":B :is :Here .")
        with pytest.raises(StoreError, match="Open it again"):
            values(reader, "?x :is :Here")


def test_a_writer_makes_no_call_from_a_store_that_has_been_replaced():
    with clerk() as agent:
        tell(agent, ":A :status :Open .")
        subprocess.run("cp -a .bdi copy && rm -r .bdi && mv copy .bdi", shell=True, check=True)
        with pytest.raises(StoreError, match="Open it again"):
            agent.run()
    assert calls() == []


def test_a_writer_does_not_commit_to_a_log_that_another_program_has_deleted():
    with clerk() as agent:
        tell(agent, ":A :is :Here .", "a")
        shutil.copytree(".bdi", "copy")  # closing a file ends all the process's POSIX locks on it
        subprocess.run([sys.executable, "-m", "bdi_engine", "sources"], check=True, capture_output=True)
        with pytest.raises(StoreError, match="Open it again"):
            tell(agent, ":B :is :Here .", "b")
    with clerk() as agent:
        assert values(agent, "?x :is :Here") == ["A"]


def test_a_rehearsal_inside_another_does_not_end_it():
    with clerk() as agent, agent.rehearsal():
        with suppress(InputError), agent.rehearsal():
            pass
        tell(agent, ":A :status :Open .")
        agent.run()
        assert values(agent, "?x :status :Paid") == ["A"]
    assert calls() == []


def test_a_rehearsal_cannot_begin_in_the_middle_of_an_operation():
    def rehearse(doing, done, total):
        if doing == "Saving":
            with pytest.raises(BdiError, match="its own agent"), agent.rehearsal():
                pass

    with clerk(progress=rehearse) as agent:
        tell(agent, ":A :is :Here .")
        assert values(agent, "?x :is :Here") == ["A"]


def test_a_rehearsal_does_not_go_on_without_what_an_error_has_undone():
    with clerk() as agent:
        with agent.rehearsal():
            tell(agent, ":A :is :Here .")
            with pytest.raises(InputError):
                agent.query("SELEC")
            with pytest.raises(InputError, match="Begin another"):
                values(agent, "?x :is :Here")
        with agent.rehearsal():
            assert values(agent, "?x :is :Here") == []


def test_a_store_whose_path_is_not_utf_8_is_refused_before_it_is_made():
    with pytest.raises(StoreError, match="not UTF-8"):
        Agent(office(), store="caf\udce9", now=NOW)
    assert not Path("caf\udce9").exists()


@pytest.mark.parametrize("option", ["by", "reason"])
def test_an_answer_with_a_lone_surrogate_is_refused(option):
    with clerk() as agent:
        tell(agent, ":A :status :Disputed .")
        agent.run()
        with pytest.raises(InputError, match="not UTF-8"):
            agent.decide("A", "Accept", **{option: "caf\udce9"})


def test_a_limit_may_be_any_size():
    with clerk() as agent:
        tell(agent, ":A :status :Disputed .")
        agent.run()
        assert str(agent.status(limit=10**30)) == str(agent.status())
