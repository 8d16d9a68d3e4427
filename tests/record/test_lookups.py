"""A plain look-up goes to Oxigraph unparsed. A comment at its end sends the same query the long way."""

import random

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.record import querying
from tests.stories import EXAMPLES, NOW

WORLD = """@prefix ex: <https://example.org/payables#> . @prefix : <https://example.org/payables#> .
ex:INV-42 ex:copies 3 ; ex:note "a b" . ex:INV-43 ex:copies "many" ; ex:weight 1.50 . ex:INV-44 ex:copies 7 ."""
SUBJECTS = ["?i", "?j", "ex:INV-42", ":INV-43", "<https://example.org/payables#INV-44>", "ex:Settle"]
SAYINGS = [
    *("a ex:Invoice", "a bdi:Goal", "ex:amount ?v", "ex:copies ?v", "ex:weight ?w", "ex:supplier ?j", "ex:status ?w"),
    *('ex:note "a b"', "ex:blocked true", "rdfs:label ?v", "eng:about ?j", "bdi:hasBelief ?v", "ex:due ?v"),
]
ENDINGS = ["", " .", " FILTER(?v > 3)", " FILTER (?v != 3.0)", " OPTIONAL { ?i ex:copies ?w }", " optional{?i a ?w}"]


def test_both_ways_give_the_same_answers(monkeypatch):
    short_ways, look_up = [], querying.look_up
    monkeypatch.setattr(querying, "look_up", lambda *given: short_ways.append(given) or look_up(*given))
    dice, answered = random.Random(5), 0
    with Agent(EXAMPLES / "payables/agent.ttl", now=NOW) as agent:
        agent.load(EXAMPLES / "payables/world.ttl")
        agent.load(text=WORLD, source="more")
        agent.run()
        for _ in range(400):
            parts = [
                f"{dice.choice(SUBJECTS[:2] if dice.random() < 0.6 else SUBJECTS)} "
                + " ; ".join(dice.sample(SAYINGS, dice.choice([1, 1, 2])))
                for _ in range(dice.choice([1, 1, 2]))
            ]
            head = dice.choice(["SELECT ?i ?v", "select distinct ?w ?j WHERE", "SELECT ?v ?w"])
            query = f"{head} {{ {' . '.join(parts)}{dice.choice(ENDINGS)} }}"
            short, long = agent.query(query), agent.query(f"{query} #")
            assert short.variables == long.variables
            assert sorted(map(repr, short.terms)) == sorted(map(repr, long.terms)), query
            answered += bool(short)
    assert len(short_ways) > 40
    assert answered > 40


def test_a_faulty_look_up_gets_the_usual_message():
    with Agent(now=NOW) as agent:
        agent.load(text=WORLD, source="more")
        with pytest.raises(InputError, match="the prefix ez: is not declared"):
            agent.query("SELECT ?v { ex:INV-42 ez:copies ?v }")
        with pytest.raises(InputError, match="is not a full IRI"):
            agent.query("SELECT ?v { <invoice> ex:copies ?v }")
