"""What the page reads, without a server."""

import random

import pytest

from bdi_engine import Agent
from bdi_engine.server.explorer import finding, views
from bdi_engine.server.explorer.timeline import timeline
from tests.explorer.office import clerk
from tests.stories import NOW, make_agent, tell, values


def search(agent, names, text):
    names.learn(finding.names_since(agent, names.reach))
    return [thing["short"] for thing in finding.found(agent, text, names.candidates(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("inv-42", ["ex:INV-42"]),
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
    assert search(agent, finding.Names(), text) == expected


def test_search_finds_things_of_the_past_and_things_only_mentioned():
    agent = Agent(now=NOW)
    tell(agent, ":gone :n 1 .")
    tell(agent, ":here :with :other .")
    assert [search(agent, finding.Names(), text) for text in ("gon", "othe")] == [[":gone"], [":other"]]


def test_search_reads_only_news_and_gives_nothing_erased():
    agent, names = Agent(now=NOW), finding.Names()
    tell(agent, "".join(f":item{number} :n 1 ." for number in range(300)), "stock")
    assert search(agent, names, "item1")[:2] == [":item1", ":item10"]
    tell(agent, ':item7 rdfs:label "Secret" . :late :with :onlyMentioned .', "private")
    assert len(finding.names_since(agent, names.reach).names) == 4
    assert [search(agent, names, text) for text in ("secret", "mentioned")] == [[":item7"], [":onlyMentioned"]]
    agent.forget("private", erase=True)
    assert [search(agent, names, text) for text in ("secret", "mentioned", "late")] == [[], [], []]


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
    for place, moment in enumerate(drawn["moments"]):
        for each in drawn["properties"]:
            held = {int(span["text"]) for span in each["spans"] if span["from"] <= place < span["to"]}
            assert sorted(held) == values(agent, f":tank :{each['name']} ?x", at=moment["at"])


def test_a_long_history_is_cut_but_keeps_all_that_held_in_the_time_shown():
    agent = Agent(now=NOW)
    tell(agent, ":tank :site :North .", "sites", valid_from="2026-01-01")
    tell(agent, ":tank :sealed true .", "seals", valid_from="2026-01-01", valid_until="2026-05-09")
    for day in range(1, 11):
        tell(agent, f":tank :level {day} .", "gauge", valid_from=f"2026-05-{day:02}")
    drawn = timeline(agent, "tank", 3)
    spans = [(span["text"], span["from"], span["to"]) for each in drawn["properties"] for span in each["spans"]]
    assert spans == [("8", 0, 1), ("9", 1, 2), ("10", 2, 3), ("true", 0, 1), ("North", 0, 3)]
    assert (drawn["older"], drawn["cut"]) == (7, False)


def test_the_passing_of_time_does_not_keep_a_person_from_deciding(tmp_path):
    plan = ':Go a bdi:Plan ; bdi:addresses :Judge ; eng:context "BIND(NOW() AS ?t)" ; eng:tasks ( :Note ) .'
    goal = ':Judge a bdi:Goal ; eng:when ":a :p 1" ; eng:guidance "Judge." . :Note a bdi:Task ; eng:assert ":a :q ?t" .'
    agent = make_agent(tmp_path, plan + goal)
    tell(agent, ":a :p 1 .")
    desire = agent.run().desires[0].desire
    before = views.standing(agent, desire)
    agent.now = "2026-05-15T09:00:05Z"
    after = views.standing(agent, desire)
    assert (after["gist"] == before["gist"], after["picture"] == before["picture"]) == (True, False)
