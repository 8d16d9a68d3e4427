import json
import re
from html.parser import HTMLParser

import pyoxigraph as ox
import pytest

from bdi_engine import InputError
from tests.explain.reading import goal
from tests.stories import make_agent, tell

HOSTILE = r"\u001B[2J\u009B\u202E\n\"] --> x[<script>alert(1)</script>`%%{init}%%"


def test_users_text_stays_text(tmp_path):
    actions = "@action\ndef go(note: str): raise ActionFailed(note)"
    turtle = goal("?x :note ?note", "?x :note ?note", '[ eng:call "go" ]', f'rdfs:label "{HOSTILE}"')
    agent = make_agent(tmp_path, turtle, actions)
    tell(agent, f':a rdfs:label "{HOSTILE}" ; :note "{HOSTILE}" .', source="<i>")
    report = agent.run()
    agent.retry("a", by="\x1b[2J", reason="\r")
    explanation = agent.explain("a")
    answers = [explanation, agent.why_not("a"), agent.status(), agent.history("a")]
    for text in [str(report), *(answer.render(name) for answer in answers for name in answer.formats)]:
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", text)

    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed("".join([explanation.render("html"), *(answer._repr_html_() for answer in answers)]))
    assert "details" in tags
    assert tags.isdisjoint({"script", "i"})
    box, arrow = r'n\d+\["([^"<>`%\[\]]|<br/>)*"\](:::\w+)?', r"n\d+ -\.?-> n\d+"
    for line in explanation.render("mermaid").splitlines()[1:]:
        assert re.fullmatch(rf"  ({box}|{arrow}|classDef .*)", line)
    quads = ox.parse(explanation.render("turtle"), ox.RdfFormat.TURTLE)
    assert json.loads(f'"{HOSTILE}"') in {quad.object.value for quad in quads}


def test_json_and_turtle_carry_the_facts(clerk):
    explanation = clerk.explain("INV-42")
    clerk.close()
    desire = json.loads(explanation.render("json"))["steps"][0]
    call = desire["steps"][0]["steps"][0]["steps"][0]
    assert (desire["status"], call["name"], call["arguments"]["amount"][:8]) == ("achieved", "transfer", '"250.00"')
    store = ox.Store()
    store.load(explanation.render("turtle"), ox.RdfFormat.TURTLE)
    assert store.query("""PREFIX bdi: <https://w3id.org/fossr/ontology/bdi/> PREFIX eng: <urn:bdi-engine:>
        ASK { ?action eng:called "transfer" ; bdi:isComponentOf/eng:carriesOut/bdi:fulfills/bdi:isMotivatedBy
              /bdi:isGeneratedBy/bdi:isTriggeredBy/eng:source "world.ttl" }""")


def test_an_unknown_format_is_refused(clerk):
    with pytest.raises(InputError, match="Choose from: text, json"):
        clerk.status().render("html")
