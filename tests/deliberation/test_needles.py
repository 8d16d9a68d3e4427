"""Shapes that real worlds have, each with one belief that must reach the prompt past the same clutter."""

import random
from datetime import date, timedelta

import pytest

from bdi_engine.testing import ScriptedModel
from benchmarks.needles import causes
from benchmarks.needles.across_trades import last_prompt
from benchmarks.needles.builder import World
from tests.stories import make_agent, tell

AGENT = """:Approve a bdi:Goal ; eng:forEach "?job" ; eng:when "?job :status :New" ;
    eng:guidance "Approve the job unless there is an allergy, a sanction or a clash." .
:Go a bdi:Plan ; bdi:addresses :Approve ; eng:tasks ( [ eng:assert "?job :done true" ] ) .
"""
CASE = """:job a :Job ; :status :New ; :client :ann ; :reference "RX-77120" ; :fee 412 ; :on "2026-06-03"^^xsd:date ;
    :uses :aspirin . :ann a :Client ; :born 1960 . :aspirin a :Drug ; :batch "L4471" .
"""
DICE = random.Random(1)
WORDS = ["".join(DICE.choices("bdfgklmnprtvz", k=3)) + "o" + DICE.choice("bdfgk") for _ in range(900)]


def prose(number):
    return f'"{" ".join(random.Random(number).choices(WORDS, k=10))}"'


def routine(number):
    return f'"{("Called about the next visit", "Asked for a new receipt", "Moved the visit to Monday")[number % 3]}"'


def day(offset):
    return f'"{date(2026, 5, 15) + timedelta(offset)}"^^xsd:date'


def many(count, form, odd=None):
    """Return so many of a form, with the `odd` one early among them."""
    rows = [form(number) for number in range(count)]
    rows[count // 4] = odd or rows[count // 4]
    return " ".join(rows)


CLUTTER = (
    many(8, lambda n: f":ann :record{n} :rec{n} . :rec{n} :code {n} .")
    + many(3, lambda n: f":job :paper{n} :doc{n} . :doc{n} :text {prose(1000 + n)} .")
    + many(30, lambda n: f":mail{n} a :Mail ; :to :ann ; :text {routine(n)} .")
    + many(80, lambda n: f":old{n} a :Job ; :status :Closed ; :client :ann ; :fee {300 + 3 * n} ; :on {day(-n)} .")
)
SHAPES = {
    "a word of the guidance, in one of many varied notes without a class": (
        many(300, lambda n: f":n{n} :about :ann ; :text {prose(n)} .", ':n :about :ann ; :text "Allergic, needle" .')
        + many(100, lambda n: f':far{n} :about :bo{n} ; :text "No allergy is known" .')
    ),
    "odd wording among the many values of one property": many(
        200, lambda n: f':ann :note {routine(n)[:-1]} {n}" .', ':ann :note "Collapsed twice beside a needle" .'
    ),
    "odd wording among a few dozen values": many(
        60, lambda n: f':ann :note {routine(n)[:-1]} {n}" .', ':ann :note "Collapsed twice beside a needle" .'
    ),
    "an outlier among blank nodes": many(
        200, lambda n: f":ann :pulse [ :rate {60 + n % 20} ; :by :n{n} ] .", ":ann :pulse [ :rate 190 ; :by :needle ] ."
    ),
    "a notice on the product of one of many lines": (
        many(100, lambda n: f":job :line :l{n} . :l{n} a :Line ; :product :p{n} . :p{n} a :Product ; :kg {n} .")
        + ":needle a :Recall ; :concerns :p30 ."
    ),
    "one failed inspection, where each of many visits has one": many(
        200,
        lambda n: f":v{n} a :Visit ; :of :ann . :i{n} a :Inspection ; :visit :v{n} ; :result :Passed .",
        ":v a :Visit ; :of :ann . :needle a :Inspection ; :visit :v ; :result :Failed .",
    ),
    "a complaint about one of many other cases": ":needle :against :old40 ; :severity 4 .",
    "another case with the same reference": (
        many(200, lambda n: f':j{n} a :Job ; :client :ann ; :status :Closed ; :reference "RX-{n}" .')
        + ':needle a :Job ; :client :ann ; :status :Closed ; :reference "RX-77120" .'
    ),
    "another case on the same day": (
        many(200, lambda n: f":j{n} a :Job ; :status :Closed ; :client :ann ; :fee 350 ; :on {day(20 + n)} .")
        + f":needle a :Job ; :status :Closed ; :client :ann ; :fee 350 ; :on {day(19)} ."
    ),
    "a text with no link that names the batch": (
        many(100, lambda n: f":b{n} a :Bulletin ; :text {prose(n)} .")
        + ':needle a :Bulletin ; :text "Batch L4471 was stored too warm." .'
    ),
    "a relation between what this and another case use": (
        many(20, lambda n: f":old{n} :uses :d{n} . :d{n} a :Drug ; :batch {n} .") + ":d7 :needleWith :aspirin ."
    ),
    "the one date that has passed, three links away": many(
        40,
        lambda n: f":job :part :p{n} . :p{n} :maker :m{n} . :c{n} :holder :m{n} ; :until {day(2 + 9 * n)} .",
        f":job :part :p . :p :maker :m . :needle :holder :m ; :until {day(-2)} .",
    ),
    "a period that holds the case's day": many(
        30,
        lambda n: f":leave{n} a :Leave ; :who :ann ; :from {day(40 * n - 600)} ; :to {day(40 * n - 595)} .",
        f":needle a :Leave ; :who :ann ; :from {day(15)} ; :to {day(24)} .",
    ),
    "a rule for the case's class": ':needle :appliesTo :Job ; :text "None may begin before the audit has ended." .',
    "a value that the guidance names, and that is not rare": many(
        300,
        lambda n: f":e{n} :of :ann ; :is :Visit ." if n % 10 or n > 250 else f":needle{n} :of :ann ; :is :Sanction .",
    ),
    "a flag that the guidance names, on one record of many": ":ann :owner :needle . :needle :sanctioned true .",
    "a flag that others of its class lack": (
        many(40, lambda n: f":f{n} a :Firm ; :staff {n} .") + ":ann :owner :needle . :needle a :Firm ; :wound_up true ."
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_deciding_belief_reaches_the_prompt(tmp_path, shape):
    model = ScriptedModel("Go")
    with make_agent(tmp_path, AGENT, model=model) as agent:
        tell(agent, SHAPES[shape], "archive")
        tell(agent, CLUTTER + CASE)
        agent.run()
    assert any("needle" in line for line in model.prompts[0].text.splitlines() if line.startswith("["))


@pytest.mark.parametrize("world", causes.WORLDS, ids=lambda world: world.name)
def test_a_belief_that_decides_only_beside_another_wins_a_slot(world):
    assert world.reached("\n".join(line for line in last_prompt(world).splitlines() if line.startswith("[")))


@pytest.mark.parametrize(
    ("sign", "prompt", "is_reached"),
    [
        ("2026-05-02", "[2] It is due 2 May 2026.", True),
        ("2026-05-02", "[2] It is due 12 May 2026.", False),
        ("2026-05-02", "- Group 1: due: 2 May 2026 to 9 May 2026.", False),
        ("SentBack", "[2] It has status Sent back.", True),
        ("OnHold", '[2] It has text "Was put on hold".', False),
    ],
)
def test_the_benchmark_knows_a_belief_in_the_words_of_the_prompt(sign, prompt, is_reached):
    loads = (("notes", 'ex:n ex:text "Was put on hold" .'),)
    assert World("any", "", loads, "job", "Go", "status", 1, (sign,)).reached(prompt) == is_reached
