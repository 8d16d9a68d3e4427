"""A store of format 1, opened or restored from its backup, goes on where it stopped and repeats no call.

`make_stores.py` tells what each site has been through.
"""

import json
import re

import pytest

from bdi_engine import InputError
from bdi_engine.rdf.terms import text_of
from bdi_engine.testing import ScriptedModel
from tests.stories import statuses, values
from tests.upgrade.make_stores import ACCOUNTS, MEMO, NOTE, PATIENT, SECRET, clerk, tell

DUE = ["label newer", "pack decided", "pay approved", "pay outdated Here", "pay porter", "pay retried", "pay unseen"]
DUE += ["sync mirror"]


def calls_of(site, agent, turtle=None, source="news"):
    """Load, run, and return the calls that this made."""
    before = len(site.log)
    if turtle:
        tell(agent, turtle, source, append=source == "news")
    agent.run()
    return sorted(call for call, _ in site.log[before:])


def keys_of(site, call):
    return [key for made, key in site.log if made == call]


def status_of(agent, thing):
    return statuses(agent, thing)[-1]


# The office


def test_the_first_run_does_what_was_due_and_waiting_desires_wake_on_their_own_change(site):
    office = site("office")
    with office.open() as agent:
        assert calls_of(office, agent) == DUE
        assert calls_of(office, agent, ":nobody :ready true .  :Paris :open true .  :paused :ready false .") == []
        assert calls_of(office, agent, ":paused :ready true .") == ["ship paused"]  # as the plan read when it began
        assert calls_of(office, agent, ":legacy :ready true .") == ["label legacy"]  # its goal has left the file
        assert calls_of(office, agent, ":Rome :open true .") == ["ship trip", "sign trip"]
        assert calls_of(office, agent, ":returning :returned true .") == ["sign returning", "unbook returning"]
        assert calls_of(office, agent, ":hall :swept true .") == ["book hall", "ship hall", "unbook hall"]
        assert calls_of(office, agent, ":torn :amount 9 .  :odd :amount 3 .") == ["pay odd", "pay torn"]
        assert calls_of(office, agent, ":wish :granted true .  :piano :weight 300 .") == ["pack piano"]
        assert calls_of(office, agent, ":tank :level :Full .", "gauge") == []
        assert calls_of(office, agent, ":tank :level :Low .", "gauge") == ["pack tank"]
        assert [status_of(agent, thing) for thing in (":wish", ":returning")] == ["achieved", "failed"]

    repeated = keys_of(office, "sync mirror")
    assert len(repeated) > 3
    assert len(set(repeated)) == 1
    others = [key for call, key in office.log if call != "sync mirror"]
    assert len(set(others)) == len(others)


def test_timers_fire_each_at_its_time(site):
    office = site("office")
    expected = {
        "2026-05-18T08:59:00Z": DUE,
        "2026-05-18T09:00:00Z": ["pay future"],  # a belief begins
        "2026-05-19T09:59:00Z": [],
        "2026-05-19T10:01:00Z": ["ship reminder"],  # a goal looks at the clock
        "2026-05-21T08:59:00Z": [],
        "2026-05-21T09:00:00Z": ["unbook passing"],  # a belief ends
        "2026-05-22T08:59:00Z": [],
        "2026-05-22T09:00:00Z": ["unbook paused", "unbook slow"],  # waits time out
    }
    made = {}
    with office.open() as agent:
        for agent.now in expected:
            made[f"{agent.now:%FT%TZ}"] = calls_of(office, agent)
        assert made == expected
        assert calls_of(office, agent, ':shop :openUntil "2026-06-01T00:00:00Z"^^xsd:dateTime .') == ["sign shop"]


def test_answers_given_before_hold_and_open_ones_can_be_given(site):
    office = site("office")
    with office.open() as agent:
        new_argument = ':outdated :street "Elsewhere" .'
        assert calls_of(office, agent, new_argument) == [call for call in DUE if call != "pay outdated Here"]
        waiting = {":outdated": "unapproved", ":waiting": "unapproved", ":rejected": "pending"}
        assert {thing: status_of(agent, thing) for thing in waiting} == waiting
        assert 'Kim approved the plan "Large"' in str(agent.explain("approved"))
        assert "No hurry." in str(agent.explain("decided"))

        agent.approve("waiting")
        agent.approve("export")
        agent.decide("undecided", "ByAir")
        agent.retry("failed")
        assert calls_of(office, agent) == ["pay failed", "pay waiting", "ship export", "ship undecided"]

        for thing in ("doubted", "cook", "stuck"):
            agent.resolve(thing, done=True)
        agent.resolve("interrupted", done=False)
        assert calls_of(office, agent) == []
        assert values(agent, ":till :cash ?x") == [12]
        ended = {":doubted": "achieved", ":interrupted": "failed", ":stuck": "failed"}
        assert {thing: status_of(agent, thing) for thing in ended} == ended


def test_a_call_in_doubt_holds_its_amount(site):
    office = site("office")
    with office.open() as agent:
        calls_of(office, agent)
        [held] = [row for row in agent.mind.journal.reservations if row.kind == "difference"]
        assert (held.subject, text_of(held.value)) == ("<https://example.org/till>", "-5")


@pytest.mark.parametrize(
    ("thing", "change"),
    [("outdated", ":outdated :amount 4000 ."), ("approved", ':approved :street "Elsewhere" .')],
    ids=["changed amount", "argument that was unknown"],
)
def test_an_old_approval_does_not_cover_what_comes_at_the_same_instant(site, thing, change):
    office = site("office")
    with office.open() as agent:
        assert calls_of(office, agent, change) == [call for call in DUE if not call.startswith(f"pay {thing}")]
        assert status_of(agent, f":{thing}") == "unapproved"


def test_the_same_data_in_other_words_repeats_no_call(old, tmp_path):
    office = old.site("office", tmp_path)
    again = """:paid :state :Open ; :amount 2.5 .  :late :state :Open .  :anvil :weight 50 .
        :diary :day "2026-05-15T08:00:00Z"^^xsd:dateTime ."""
    with office.open() as agent:
        assert calls_of(office, agent, again) == DUE
        assert values(agent, "VALUES ?thing { :paid :late } ?thing :state ?x") == ["Paid", "Paid"]
        assert agent.validate().record_ok


def test_the_past_has_the_background_of_its_time_or_is_refused(old, tmp_path):
    with old.site("office", tmp_path).open() as agent:
        assert values(agent, ":Firm :rate ?x", at="2026-05-16T12:00:00Z") == [1.75]
        if old.version == "0.1.0":
            with pytest.raises(InputError, match="did not keep the background"):
                values(agent, ":Firm :rate ?x", at="2026-05-15T12:00:00Z")
        else:
            assert values(agent, ":Firm :rate ?x", at="2026-05-15T12:00:00Z") == [1.5]


@pytest.mark.parametrize("old", ["0.2.0"], indirect=True)
def test_a_fingerprint_that_was_shown_before_is_still_good(old, tmp_path):
    office = old.site("office", tmp_path)
    [fingerprint] = set(re.findall(r"approve waiting --fingerprint (\w+)", old.answer("office/store", "status.json")))
    with office.open() as agent:
        agent.approve("waiting", fingerprint=fingerprint)
        assert calls_of(office, agent) == sorted([*DUE, "pay waiting"])


def test_a_backup_without_its_call_log_makes_no_new_call_until_it_is_resumed(old, tmp_path):
    office = old.restored_site("office", tmp_path)
    (office.folder / "store.calls").unlink(missing_ok=True)
    with office.open() as agent:
        assert set(calls_of(office, agent)) <= {"sync mirror"}  # which is safe to repeat
        agent.resume()
        agent.run()
    assert office.new_calls == DUE


# The desk


def test_habits_are_followed_letters_written_and_commitments_kept_with_no_model(site):
    desk = site("desk")
    (desk.folder / "refusals").unlink()
    (sent,) = (desk.folder / "letters").iterdir()
    sent.unlink()
    with desk.open() as agent:
        made = calls_of(desk, agent, ':parcel3 a :Parcel ; :street "New Row" .  :card3 a :Card ; :street "Old Row" .')
        assert made == ["label card3 Old Row", "label parcel3 New Row", "pack card3", "pack parcel3"]
        assert status_of(agent, ":gift2") == "undecided"  # its habit was forgotten

        assert "Open commitments" in str(agent.status())
        assert calls_of(desk, agent, ":fair :funded true .") == ["pay fair"]
        assert "Open commitments" not in str(agent.status())
    assert [letter.read_text() for letter in (desk.folder / "refusals").iterdir()] == ["We refuse unfair.\n"]
    assert not sent.exists()


def test_open_questions_are_put_to_a_model_with_what_the_store_had_learned(site):
    desk = site("desk")
    desk.model = model = ScriptedModel(clerk)
    with desk.open() as agent:
        assert calls_of(desk, agent) == ["book applicant", "pack gift2", "pack gift3"]
        assert status_of(agent, ":asked") == "achieved"

        model.prompts.clear()
        assert calls_of(desk, agent, ":again :state :Disputed ; :of :Acme .") == []
        (prompt,) = model.prompts
        assert MEMO in prompt.text  # the one unusual thing among Acme's many
        assert prompt.text.count(" old") < 10
        assert re.search(r"Accept.* fair\b", prompt.text)  # a like decision


@pytest.mark.parametrize("old", ["0.2.0"], indirect=True)
def test_a_habit_under_guidance_serves_the_cases_that_the_model_had_judged(old, tmp_path):
    desk = old.site("desk", tmp_path)
    with desk.open() as agent:
        assert calls_of(desk, agent, ":form3 a :Form ; :sum 100 .  :form4 a :Form ; :sum 9000 .") == ["sign form3"]
        assert status_of(agent, ":form4") == "undecided"


def test_judgements_a_reading_and_a_turn_are_remembered(old, tmp_path):
    desk = old.site("desk", tmp_path)
    desk.model = ScriptedModel()
    with desk.open() as agent:
        replay = ScriptedModel(lambda prompt: "Refuse")
        agent.replay(replay, thing="fair")
        assert [MEMO in prompt.text for prompt in replay.prompts] == [True]
        assert "Acme has many claims." in str(agent.explain("turn-1"))
        assert "number is 555-0199" in str(agent.history("Acme"))
        assert "already accepted" in str(agent.read(text=NOTE, source="copy"))
    assert desk.model.prompts == []


# The books


def test_files_in_a_moved_folder_hold_the_same_things_and_a_new_goal_is_taken_up(old, site):
    books = site("books")
    with books.open() as agent:
        boxes = values(agent, "?x a :Box")
        agent.load(books.folder / ("boxes.ttl" if old.version == "0.1.0" else "crates.ttl"))
        assert calls_of(books, agent) == ["book euro"]
        assert values(agent, "?x a :Box") == boxes
        assert len(boxes) == 2


def test_a_stale_report_does_not_bring_the_money_back(site):
    books = site("books")
    with books.open() as agent:
        assert calls_of(books, agent, ACCOUNTS.replace("1000.00", "999.00"), "accounts") == ["book euro"]
        assert values(agent, ":account :balance ?x") == [99]
        assert values(agent, ":rent :state ?x") == ["Paid"]


def test_what_was_erased_pruned_or_forgotten_stays_so(site):
    books = site("books")
    with books.open() as agent:
        agent.run()
        assert SECRET not in agent.export(what="all")
        assert values(agent, ":rumour :says ?x") == []
        assert values(agent, ":rumour :says ?x", at="2026-05-16T12:00:00Z") == ["Sold"]
        with pytest.raises(InputError, match="pruned"):
            values(agent, ":sensor :level ?x", at="2026-05-15T09:30:00Z")
    assert not any(SECRET.encode() in file.read_bytes() for file in books.folder.rglob("*") if file.is_file())

    with books.open() as agent:
        assert calls_of(books, agent, PATIENT, "clinic") == []
        assert values(agent, ":patient :state ?x") == ["Welcomed"]


def test_a_source_of_the_old_store_can_be_erased_from_disk(old, tmp_path):
    desk = old.site("desk", tmp_path)
    with desk.open() as agent:
        assert MEMO in agent.export(what="all")
        agent.forget("ledger", erase=True)
        assert MEMO not in agent.export(what="all")
    assert not any(MEMO.encode() in file.read_bytes() for file in desk.folder.rglob("*") if file.is_file())


def test_it_is_known_which_effects_were_pushed(old, tmp_path):
    with old.site("books", tmp_path).open() as agent:
        with pytest.raises(InputError, match="push"):
            agent.forget("accounts", erase=True)  # the rent was paid after the last push
        agent.forget("wards", erase=True)
        assert "East Wing" not in agent.export(what="all")


# The village


def give(society, name, turtle):
    with society.agent(name) as member:
        tell(member, turtle, "world", append=True)


def is_held(agent):
    return "held" in [section["kind"] for section in json.loads(agent.status().render("json"))["steps"]]


def test_each_message_is_delivered_once_and_a_promise_is_kept(site):
    village = site("village")
    society = village.society()
    society.run()
    with society.agent("Buyer") as buyer:
        if is_held(buyer):
            buyer.resume()
        assert values(buyer, "?x :state :Delivered") == ["ink", "paper"]
    with society.agent("Seller") as seller:
        assert "Open commitments" in str(seller.status())

    give(society, "Seller", ":toner :ready true .")
    society.run()
    assert [call for call in village.new_calls if call != "pay dues"] == ["pay paper", "pay toner", "ship toner"]
    with society.agent("Seller") as seller:
        assert "Open commitments" not in str(seller.status())
        sent = values(seller, "?x a eng:SentMessage")
    with society.agent("Buyer") as buyer:
        assert len(values(buyer, "?x a eng:ReceivedMessage")) == len(sent) == 12


def test_calls_that_a_member_had_lost_are_not_made_again(site):
    village = site("village")
    give(society := village.society(), "Seller", ":box2 a :Box .  :box4 a :Box .")
    society.run()
    assert [call for call in village.new_calls if call.startswith("pack")] == ["pack box4"]
    with society.agent("Seller") as seller:
        assert [status_of(seller, thing) for thing in (":box1", ":box2")] == ["in-doubt", "in-doubt"]


@pytest.mark.parametrize("old", ["0.2.0"], indirect=True)
def test_a_store_that_waited_to_be_resumed_still_does(old, site):
    village = site("village")
    (society := village.society()).run()
    assert village.new_calls == []
    with society.agent("Buyer") as buyer:
        buyer.resume()
    society.run()
    assert village.new_calls == ["pay dues", "pay paper"]
