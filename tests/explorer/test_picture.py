"""The picture as HTML. How it looks and behaves in a browser is in test_page.py."""

import re
import runpy
from xml.etree import ElementTree

import pytest

from bdi_engine import Agent
from bdi_engine.explain.trace import Explanation, Step
from bdi_engine.testing import ScriptedModel
from tests.explain.purchasing import buyer, market
from tests.explain.reading import goal
from tests.explorer.office import clerk
from tests.stories import EXAMPLES, NOW, make_agent, tell


def body_of(explanation):
    return ElementTree.fromstring(re.search("<body>.*</body>", explanation.render("html"))[0])


def text_of(node):
    return "".join(node.itertext())


def boxes(node, name):
    return [box for box in node.iter("div") if name in box.get("class", "").split()]


def spine(node):
    return [text_of(box[0][0]) for box in boxes(node, "middle")]


def test_a_fallback_reads_forwards_with_what_was_passed_over_and_changed(tmp_path):
    agent = buyer(tmp_path)
    tell(agent, market(cheap="refuses"))
    agent.run()
    body = body_of(agent.explain("R1"))
    subgoals = [name for inset in boxes(body, "inset") for name in spine(inset)]
    assert subgoals == ["Desire", "Choice by priority", "Intention", "Step", "Outcome achieved"] * 2
    for inset in boxes(body, "inset"):
        inset.clear()
    first = ["Choice by priority", "Intention given up", "Step", "Step", "Call failed", "Undo"]
    assert spine(body) == ["Desire", *first, "Choice by priority", "Intention", "Step", "Step", "Call", "Now active"]
    assert [text_of(line) for line in boxes(body, "again")] == ["Then it chose again"]
    assert "R1 is a request and has state Open." in text_of(boxes(body, "left")[0])
    assert "It had been tried, and order refused: sold out." in text_of(boxes(body, "hue-passed")[1])
    assert "Office has budget 70 (before, budget was 100)." in text_of(boxes(body, "right")[1])


@pytest.mark.parametrize("thing", ["R1", "INV-43", "INV-46", "Account", "Acme", "AvoidLateFee", "long", "P-2"])
def test_no_sentence_of_the_trace_is_left_out(tmp_path, thing):
    if thing == "R1":
        agent = buyer(tmp_path)
        tell(agent, market(cheap="refuses", dear="hangs"))
    elif thing == "P-2":
        model = ScriptedModel(runpy.run_path(str(EXAMPLES / "habits/clerk.py"))["answer"])
        agent = Agent(EXAMPLES / "habits/agent.ttl", now=NOW, model=model)
        agent.load(EXAMPLES / "habits/parcels.ttl")
    elif thing == "long":
        agent = make_agent(tmp_path, goal("?x :n ?n", "?x :n ?n", '[ eng:assert "?x :saw [ :m ?n ]" ] ' * 30))
        tell(agent, ":long :n 1 .")
    else:
        agent = clerk(model=ScriptedModel("AcceptCharge"))
    agent.run()
    explanation = agent.explain(thing)
    drawn = text_of(body_of(explanation))
    # The boxes stand for these two headings, and bars for the scores.
    told = [step.text for step in explanation.walk() if step.text not in ("What was done:", "As a result:")]
    assert [text for text in told if re.sub(r" \[.*score .*\]$", "", text) not in drawn] == []


def test_a_step_of_an_unknown_kind_is_drawn_wherever_it_stands():
    agent = clerk()
    agent.run()
    explanation, added = agent.explain("INV-42"), []
    for step in list(explanation.walk()):
        added.append(f"Novelty {len(added)}.")
        inner = Step("x y", f"Inside {added[-1]}", facts={"value": '"broken', "list": [1, {"a": None}]})
        step.steps.append(Step('new"kind', added[-1], [inner]))
    drawn = text_of(body_of(explanation))
    assert [text for text in added if drawn.count(text) != 2] == []


def test_the_mailed_file_says_when_now_was():
    assert "As of 15 May 2026 09:00 UTC." in text_of(body_of(clerk().explain("INV-42")))


def test_a_long_list_folds():
    steps = [Step("heading", "Many:", [Step("note", f"Line {number}.") for number in range(30)])]
    (folded,) = body_of(Explanation("Long", steps)).iterfind(".//details[@class='fold']")
    assert text_of(folded).startswith("22 moreLine 8.")


def test_a_large_trace_opens_with_its_first_story_and_links_to_the_others():
    agent = clerk(model=ScriptedModel("AcceptCharge"))
    agent.run()
    explanation = agent.explain("INV-46")
    explanation.steps.append(Step("elsewhere", "Why another agent did so:", agent.explain("INV-43").steps))
    body = body_of(explanation)
    stories = body.findall(".//details[@class='story']")
    assert ["open" in story.attrib for story in stories] == [True, False, False, False]
    links = {link.get("href") for link in stories[0].iterfind(".//a[@class='cause']")}
    assert links == {f"#{story[1].get('id')}" for story in stories[1:3]}
