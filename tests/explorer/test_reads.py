"""What the page reads, without a server."""

import asyncio
import json
import random
import re
from datetime import UTC, datetime

import pytest

from bdi_engine import Agent
from bdi_engine.beliefs import naming
from bdi_engine.errors import InputError
from bdi_engine.explain.picture.markup import html_of
from bdi_engine.explain.wording import Wording
from bdi_engine.record.clock import Clock
from bdi_engine.record.questions import questions
from bdi_engine.server.explorer import answering, finding, querying, times, views
from bdi_engine.server.explorer.timeline import timeline
from tests.explain.purchasing import buyer, market
from tests.explain.reading import goal
from tests.explorer.office import ACTIONS, AGENT, SUPPLIERS, clerk, invoice
from tests.stories import NOW, make_agent, tell, values


def learning(agent, heard=None):
    async def read(coverage):
        news = finding.names_since(agent, coverage)
        if heard is not None:
            heard.append(news)
        return news

    return finding.NameSearch(read)


def search(agent, names, text):
    candidates, complete = asyncio.run(names.candidates(text, patience=None))
    assert complete
    return [thing["short"] for thing in finding.found(agent, text, candidates)["things"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("inv-42", ["ex:INV-42"]),
        ("Invoice 42", ["ex:INV-42"]),
        ("inv42", ["ex:INV-42"]),
        ("delivery 42", []),
        (" 43 ", ["ex:INV-43"]),
        ("ENERGIE boréalis", ["ex:Borealis"]),
        ("ex:Acm", ["ex:Acme"]),
        ("<https://example.org/payables#Acme>", ["ex:Acme"]),
        ("bank transfer", ["ex:PayByTransfer"]),
        ("transfer", ["ex:Transfer", "ex:PayByTransfer"]),
        ("intention-1", ["intention-1"]),
        ('no such" thing', []),
        ("", []),
    ],
)
def test_search_finds_by_any_part_of_a_name_or_label(text, expected):
    agent = clerk()
    agent.run()
    assert search(agent, learning(agent), text) == expected


def test_search_finds_things_of_the_past_and_things_only_mentioned():
    agent = Agent(now=NOW)
    tell(agent, ":gone :n 1 .")
    tell(agent, ":here :with :other .")
    assert [search(agent, learning(agent), text) for text in ("gon", "othe")] == [[":gone"], [":other"]]


def test_search_finds_a_labelled_blank_node_and_a_value_that_a_desire_is_for(tmp_path):
    agent = make_agent(tmp_path, goal(":garden :open ?x"))
    tell(agent, ':garden :open "2026-05-01"^^xsd:date . [] rdfs:label "North bed" .')
    agent.run()
    for text, name in (("north", "North bed"), ("2026-05-01", "1 May 2026")):
        (thing,) = finding.found(agent, text, asyncio.run(learning(agent).candidates(text, patience=None))[0])["things"]
        assert views.thing(agent, thing["iri"])["name"] == name


def test_search_reads_only_news_and_gives_nothing_erased():
    agent, heard = Agent(now=NOW), []
    names = learning(agent, heard)
    tell(agent, "".join(f":item{number} :n 1 ." for number in range(300)), "stock")
    assert search(agent, names, "item1")[:2] == [":item1", ":item10"]
    tell(agent, ':item7 rdfs:label "Secret" . :late :with :onlyMentioned .', "private")
    heard.clear()
    assert [search(agent, names, text) for text in ("secret", "mentioned")] == [[":item7"], [":onlyMentioned"]]
    assert [len(news.names) for news in heard] == [4, 0]
    agent.forget("private", erase=True)
    assert [search(agent, names, text) for text in ("secret", "mentioned", "late")] == [[], [], []]


def test_a_search_does_not_wait_for_the_names_and_finds_a_whole_name_without_them():
    agent = clerk()

    async def story():
        may_read = asyncio.Event()

        async def read(coverage):
            await may_read.wait()
            return finding.names_since(agent, coverage)

        names = finding.NameSearch(read)
        assert await names.candidates("inv-4", patience=0) == ([], False)
        assert [thing["short"] for thing in finding.found(agent, "inv-42", [])["things"]] == ["ex:INV-42"]
        may_read.set()
        candidates, complete = await names.candidates("inv-4", patience=None)
        assert (len(candidates), complete) == (5, True)

    asyncio.run(story())


def test_an_unknown_name_does_not_read_the_world(monkeypatch):
    agent = Agent(now=NOW)
    tell(agent, "".join(f":item{number} :a 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 ." for number in range(50)))
    tell(agent, "<https://example.com/sites/north/> :a 1 .", "sites")
    world, read = agent._mind.record.world, []
    match = world.match
    monkeypatch.setattr(naming, "_GLANCE", 0)
    monkeypatch.setattr(world, "match", lambda *terms: (read.append(triple) or triple for triple in match(*terms)))
    for name in ("https://example.org/nothing", ":nothing", "nothing", "20260515"):
        with pytest.raises(InputError, match="knows nothing called"):
            views.thing(agent, name)
    assert len(read) < 5
    assert views.thing(agent, "north")["iri"] == "https://example.com/sites/north/"


def test_a_glance_at_a_busy_thing_has_the_latest_beliefs_and_those_that_still_hold(monkeypatch):
    monkeypatch.setattr("bdi_engine.server.explorer.timeline._BUSY", 5)
    agent = Agent(now=NOW)
    tell(agent, ":tank :site :North . :pump :site :North .", "sites", valid_from="2026-01-01")
    for day in range(1, 11):
        tell(agent, f":tank :level {day} .", "gauge", valid_from=f"2026-05-{day:02}")
    glance, whole = timeline(agent, "tank", 3, glance=True), timeline(agent, "tank", 3)
    assert (glance["unfinished"], whole["unfinished"]) == (True, False)
    assert glance["properties"] == whole["properties"]
    assert timeline(agent, "pump", 3, glance=True) == timeline(agent, "pump", 3)


def test_an_approval_with_a_fingerprint_holds_only_for_the_calls_that_were_shown(tmp_path):
    agent = make_agent(tmp_path, AGENT, ACTIONS)
    tell(agent, SUPPLIERS + invoice("A1", 700))
    desire = agent.run().desires[0].desire
    shown = answering.standing(agent, desire)["buttons"][0]["fingerprint"]
    tell(agent, SUPPLIERS + invoice("A1", 7000))
    agent.run()
    with pytest.raises(InputError, match="something else"):
        agent.approve("A1", fingerprint=shown)
    assert not agent.run().calls
    agent.approve("A1", fingerprint=answering.standing(agent, desire)["buttons"][0]["fingerprint"])
    assert len(agent.run().calls) == 1


@pytest.mark.parametrize("seed", range(8))
def test_the_slider_agrees_with_queries_about_the_past(seed):
    dice, agent = random.Random(seed), Agent(now=NOW)
    tell(agent, ":level a owl:FunctionalProperty .", "schema")
    for _ in range(10):
        day = dice.randint(1, 20)
        until = f"2026-05-{day + dice.randint(1, 5):02}" if dice.random() < 0.3 else None
        text = f":tank :level {dice.randint(1, 4)} ; :tag {dice.randint(1, 3)} ."
        source, append = dice.choice("ab"), dice.random() < 0.4
        tell(agent, text, source, append=append, valid_from=f"2026-05-{day:02}", valid_until=until)
    drawn = timeline(agent, "tank", 7 if seed % 2 else 100)
    assert not drawn["cut"]
    assert len(drawn["moments"]) > 3
    assert all(moment["causes"] for moment in drawn["moments"])
    for at, place in {moment["at"]: place for place, moment in enumerate(drawn["moments"])}.items():
        for each in drawn["properties"]:
            held = {int(span["text"]) for span in each["spans"] if span["from"] <= place < span["to"]}
            assert sorted(held) == values(agent, f":tank :{each['name']} ?x", at=at)


def test_a_long_history_is_cut_but_keeps_all_that_held_in_the_time_shown():
    agent = Agent(now=NOW)
    tell(agent, ":tank :site :North .", "sites", valid_from="2026-01-01")
    tell(agent, ":tank :sealed true .", "seals", valid_from="2026-01-01", valid_until="2026-05-09")
    for day in range(1, 11):
        tell(agent, f":tank :level {day} .", "gauge", valid_from=f"2026-05-{day:02}")
    drawn = timeline(agent, "tank", 3)
    spans = [(span["text"], span["from"], span["to"]) for each in drawn["properties"] for span in each["spans"]]
    assert spans == [("8", 0, 2), ("9", 2, 3), ("10", 3, 4), ("true", 0, 1), ("North", 0, 4)]
    assert (drawn["older"], drawn["cut"]) == (7, False)


def test_the_passing_of_time_does_not_keep_a_person_from_deciding(tmp_path):
    plan = ':Go a bdi:Plan ; bdi:addresses :Judge ; eng:context "BIND(NOW() AS ?t)" ; eng:tasks ( :Note ) .'
    goal = ':Judge a bdi:Goal ; eng:when ":a :p 1" ; eng:guidance "Judge." . :Note a bdi:Task ; eng:assert ":a :q ?t" .'
    agent = make_agent(tmp_path, plan + goal)
    tell(agent, ":a :p 1 .")
    desire = agent.run().desires[0].desire
    before = answering.standing(agent, desire)
    agent.now = "2026-05-15T09:00:05Z"
    after = answering.standing(agent, desire)
    assert (after["buttons"] == before["buttons"], after["picture"] == before["picture"]) == (True, False)


def test_the_first_page_tells_what_hinders_and_which_plans_were_given_up(tmp_path):
    agent = buyer(tmp_path)
    tell(agent, market(cheap="refuses"))
    agent.run()
    latest = [html_of(item) for item in views.waiting(agent, 10)["latest"]]
    assert ["given up" in item for item in latest] == [False, False, False, True]
    (agent := clerk()).run()
    pending = html_of(views.waiting(agent, 10)["others"][0])
    assert re.search('<span class="gist">[^<]*Crooked Couriers is blocked.</span></summary>', pending)


def test_a_belief_links_to_the_other_things_that_it_names():
    agent = Agent(now=NOW)
    tell(agent, ':a :near :b, :b2, :unknown ; :note "b" . :b :n 1 . :b2 rdfs:label "b (west) $" .')
    links = re.findall('<a class="thing" href="[^"]*%2F(\\w+)">(.*?)</a>', html_of(views.trace(agent, "a")))
    assert sorted(links) == [("b", "b"), ("b2", "b (west) $")]


def test_a_sound_query_gets_no_hint_and_a_slip_in_any_place_gets_one():
    (agent := clerk()).run()

    def hints(query):
        return " ".join(json.loads(querying.answer(agent, query, "all", None, None))["warnings"])

    sound = ["SELECT * { ?i ex:amount ?amount1, ?amount2 }", "ASK { GRAPH ?g { ?s ex:blocked ?o } }"]
    assert [hints(query) for query in (*sound, *(each.text for each in questions().values()))] == [""] * 20
    for query, hint in {
        "ASK { ?i ex:status ex:Payd }": "did you mean ex:Paid?",
        "ASK { ?d a bdi:Desir }": "did you mean bdi:Desire?",
        "ASK { ?d eng:amount ?a }": "did you mean ex:amount?",
        "SELECT ?i { ?i ex:amount ?amount FILTER(?amout > 1) }": "did you mean ?amount?",
        "SELECT * { ?invoice ex:amount ?a . ?invoce ex:due ?d }": "?invoice stands only once, and looks like ?invoce",
    }.items():
        assert hint in hints(query)


@pytest.mark.parametrize("zone", ["UTC", "Europe/Rome", "+05:30", "America/Sao_Paulo"])
def test_a_time_as_the_page_shows_it_includes_what_happened_in_that_second(zone):
    agent = Agent(timezone=zone)
    for hour in (0, 1):  # in Rome, both are 02:30
        moment = datetime(2025, 10, 26, hour, 30, hour * 7, 250_000, UTC)
        shown = Wording(agent._mind.record, agent.clock.zone).time(moment)
        assert agent.clock.time(shown) == moment.replace(microsecond=0)
        assert times.meant(agent.clock, shown) == moment.replace(microsecond=999_999)
    for wrong in ("31 June 2026", "15 May 2026 25:00", "15 May 2026 09:00 PST"):
        with pytest.raises(InputError, match="is not a time"):
            Clock(zone).time(wrong)


def test_the_page_has_links_for_commands_and_does_not_speak_of_runs():
    (agent := clerk()).run()
    agent.decide("INV-46", "AcceptCharge", reason="It waits for the next run")
    page = "".join(map(html_of, [views.trace(agent, "INV-46"), views.trace(agent, "INV-45")]))
    assert ("is about to go on" in page, page.count("next run"), "bdi " in page) == (True, 2, False)
