"""Events and listeners go on from a cursor, with no gap and no repeat."""

import json
import queue
import shutil
import threading
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.testing import ScriptedModel
from tests.cli.calling import start
from tests.deliberation.claims import CLAIMS, PATIENCE, claims
from tests.server.office import calls, office
from tests.server.serving import eventually, files_with
from tests.stories import NOW, make_agent, tell

LATER = "2026-06-01T00:00:00Z"
PAID = {"pay": lambda bill: {"receipt": "R-1"}}


def told(events):
    return [(event.kind, event.data.get("status") or event.data.get("outcome")) for event in events]


def judge(folder, turtle="", **options):
    return make_agent(folder, CLAIMS + turtle, model=ScriptedModel(lambda prompt: "Refuse"), **options)


def test_a_load_a_desire_and_its_call_are_told_as_they_were_at_each_commit(tmp_path):
    with Agent(office(tmp_path), store=tmp_path / "store", now=NOW, actions=PAID) as agent:
        tell(agent, ":A :status :Open .")
        agent.run(dry_run=True)
        (loaded,) = agent.events()
        assert (loaded.at, loaded.data["message"]) == (NOW, "world: 1 new statement")
        agent.run()
        events = agent.events(after=loaded.cursor)
        assert told(events) == [("call", "started"), ("desire", "active"), ("call", "done"), ("desire", "achieved")]
        call, active, _, achieved = (event.data for event in events)
        assert (active["things"], active["plan"], active["outcome"]) == ([":A"], "Transfer", None)
        assert achieved["outcome"] == "its plan finished"
        assert (call["desire"], call["action"]) == (active["desire"], "pay")
        assert call["arguments"] == {"bill": "https://example.org/A"}
        assert (agent.cursor(), agent.events(after="now")) == (events[-1].cursor, [])


def test_a_reader_beside_the_writer_pages_through_a_large_commit(tmp_path):
    with Agent(office(tmp_path), store=tmp_path / "store", now=NOW) as agent:
        cursor = agent.cursor()
        with Agent(store=tmp_path / "store", now=NOW, read_only=True) as reader:
            tell(agent, "".join(f':D{n} :opensAt "{NOW}"^^xsd:dateTime .' for n in range(600)))
            agent.run()
            paged = []
            while page := reader.events(after=cursor, limit=64):
                paged, cursor = paged + page, page[-1].cursor
            assert paged == agent.events()
            assert sorted(event.data["things"] for event in paged[1:]) == sorted([f":D{n}"] for n in range(600))
            with pytest.raises(InputError, match="read-only"):
                reader.listen(print, after=cursor)


def test_a_killed_run_has_told_all_that_it_committed():
    agent = office()
    Path("bills.ttl").write_text("@prefix : <https://example.org/> . :A :status :Open . :B :status :Open .")
    Path("hold-B").touch()
    with start("run", agent, "bills.ttl", "--now", NOW) as process:
        eventually(lambda: "B" in calls())
        with Agent(store=".bdi", now=NOW, read_only=True) as reader:
            before = reader.events()
        process.kill()
    assert (told(before).count(("call", "started")), told(before).count(("desire", "achieved"))) == (2, 1)
    with Agent(store=".bdi", now=NOW) as again:
        assert again.events()[: len(before)] == before
        assert told(again.events(after=before[-1].cursor)) == [("call", "in-doubt"), ("desire", "in-doubt")]


@pytest.mark.parametrize("kind", ["speech", "skill", "other"])
def test_a_listener_gets_what_it_missed_and_goes_on_however_slow_it_is(tmp_path, kind):
    first, heard, go_on = queue.Queue(), queue.Queue(), threading.Event()
    with judge(tmp_path, store=tmp_path / "store") as agent:
        agent.listen(first.put, kind, after="now")
        tell(agent, claims(3))
        agent.run()
        saved = first.get(timeout=PATIENCE)
    with judge(tmp_path, store=tmp_path / "store") as agent:
        agent.listen(lambda decision: go_on.wait(PATIENCE) and heard.put(decision), kind, after=saved.cursor)
        tell(agent, claims(5))
        agent.run()
        go_on.set()
        decisions = [saved, *(heard.get(timeout=PATIENCE) for _ in range(4))]
        events = [event for event in agent.events() if event.kind == ("outcome" if kind == "speech" else "decision")]
    assert [decision.things[0][-2:] for decision in decisions] == ["C2", "C1", "C0", "C4", "C3"]
    assert [decision.cursor for decision in decisions] == [event.cursor for event in events]
    assert heard.empty()


def test_a_decision_is_told_again_as_it_was_made_and_then_with_its_outcome(tmp_path):
    slow = ':Refund a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:waitFor "?claim :bank ?said" ] ) .'
    with make_agent(tmp_path, CLAIMS + slow, model=ScriptedModel("Refund")) as agent:
        tell(agent, claims(1))
        agent.run()
        before = agent.events()
        tell(agent, ':C0 :bank "yes" .', source="bank")
        agent.run()
        assert agent.events()[: len(before)] == before
        decided = [event for event in agent.events() if event.kind in ("decision", "outcome")]
        assert told(decided) == [("decision", None), ("outcome", "finished")]


def test_events_outlast_the_renaming_of_their_goal(tmp_path):
    with judge(tmp_path, store=tmp_path / "store") as agent:
        tell(agent, claims(1))
        agent.run()
        before = agent.events()
    renamed = CLAIMS.replace(":Settle", ":Close").replace(":Refuse", ":Decline") + ":Close eng:formerly :Settle ."
    with make_agent(tmp_path, renamed, store=tmp_path / "store") as agent:
        agent.run()
        assert told(agent.events()) == told(before)
        assert agent.events()[-1].data["plan"] == before[-1].data["plan"] == "Refuse"


def test_a_cursor_of_another_store_or_beyond_a_backup_is_refused(tmp_path):
    with Agent(store=tmp_path / "store", now=NOW) as agent, Agent(now=NOW) as other:
        tell(agent, ":a :b 1 .")
        agent.export(tmp_path / "backup.trig", what="all")
        tell(agent, ":a :b 2 .")
        kept, lost = agent.events()
        tell(other, ":a :b 1 .")
        with pytest.raises(InputError, match="another store"):
            other.events(after=kept.cursor)
        with pytest.raises(InputError, match="another store"):
            other.listen(print, after=kept.cursor)
        for nonsense in ("", "7", 7, f"{kept.cursor}-1"):
            with pytest.raises(InputError, match="not a cursor"):
                agent.events(after=nonsense)
    shutil.rmtree(tmp_path / "store")
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        agent.restore(tmp_path / "backup.trig")
        assert agent.events() == [kept]
        for news in range(3):  # also once it has as many events again, and more
            with pytest.raises(InputError, match="earlier backup"):
                agent.events(after=lost.cursor)
            assert len(agent.events(after=kept.cursor)) == news
            tell(agent, f":a :c {news} .")


def test_after_a_prune_only_a_cursor_that_missed_something_is_refused(tmp_path):
    heard = queue.Queue()
    with judge(tmp_path) as agent:
        cursors = [agent.cursor()]
        agent.listen(heard.put, after="start")
        for number in range(3):
            tell(agent, f":a :b {number} .")
        cursors += [event.cursor for event in agent.events()]
        agent.now = LATER
        assert agent.prune(LATER).dropped
        tell(agent, claims(1), source="claims")
        agent.run()
        assert agent.events(after=cursors.pop()) == agent.events()
        assert agent.events()[0].data["source"] == "claims"
        for cursor in cursors:
            with pytest.raises(InputError, match="pruned"):
                agent.events(after=cursor)
        assert heard.get(timeout=PATIENCE).choice == "Refuse"


def test_an_erasure_leaves_the_events_without_the_values(tmp_path):
    model = ScriptedModel({"choice": "Accept", "reason": "Zebediah is right.", "speech": "Yes, Zebediah."})
    with Agent(office(tmp_path), store=tmp_path / "store", now=NOW, model=model, actions=PAID) as agent:
        tell(agent, ":Zebediah :status :Disputed .", source="private")
        agent.run()
        before = agent.events()
        assert {event.kind for event in before if "Zebediah" in json.dumps(event.data)} == {
            *("desire", "call", "decision", "outcome")
        }
        agent.forget("private", erase=True)
        after = agent.events()
        assert [event.cursor for event in after] == [event.cursor for event in before]
        assert "Zebediah" not in repr(after)
    assert not files_with(b"Zebediah", tmp_path / "store")
