"""After any sequence of changes, the world is what a reasoner that starts from nothing makes of it."""

import json
import random
from datetime import UTC, datetime, timedelta

import owlrl
import pyoxigraph as ox
import pytest
import rdflib

from bdi_engine import Agent
from bdi_engine.errors import InputError
from tests.stories import PREFIXES, tell, write_agent

START = datetime(2026, 5, 15, tzinfo=UTC)
EX = "https://example.org/"
THINGS, CLASSES, PROPERTIES = [":a", ":b", ":c", ":d"], [":A", ":B", ":C", ":D"], [":p", ":q", ":r", ":s"]


def random_fact(rng):
    one, other = rng.choice(THINGS), rng.choice(THINGS)
    link = f"{one} {rng.choice(PROPERTIES)} {other} ."
    return rng.choice([link, link, link, f"{one} a {rng.choice(CLASSES)} .", f"{one} :n {rng.randrange(4)} ."])


def random_axiom(rng):
    (c, d), (p, q, r) = rng.choices(CLASSES, k=2), rng.choices(PROPERTIES, k=3)
    return rng.choice(
        [
            f"{c} rdfs:subClassOf {d} .",
            f"{c} rdfs:subClassOf {d} .",
            f"{c} owl:equivalentClass {d} .",
            f"{p} rdfs:subPropertyOf {q} .",
            f"{p} owl:equivalentProperty {q} .",
            f"{p} owl:inverseOf {q} .",
            f"{rng.choice([p, ':n'])} rdfs:domain {c} .",
            f"{rng.choice([p, ':n'])} rdfs:range {c} .",
            f"{p} a owl:SymmetricProperty .",
            f"{p} a owl:TransitiveProperty .",
            f"{p} owl:propertyChainAxiom ( {q} {r} ) .",
            f"{p} owl:propertyChainAxiom ( {q} [ owl:inverseOf {r} ] {q} ) .",
            f"{p} rdfs:subPropertyOf [ owl:inverseOf {q} ] .",
        ]
    )


def about_things(triples):
    things = {EX + name[1:] for name in THINGS}
    standard = "http://www.w3.org/2002/07/owl#"
    texts = ((str(s), str(p), str(o)) for s, p, o in triples)
    return {(s, p, o) for s, p, o in texts if s in things and p.startswith("http") and standard not in p + o}


def believed(agent, **when):
    return about_things(agent.query("SELECT ?s ?p ?o { ?s ?p ?o }", scope="world", **when))


def by_owlrl(lines):
    graph = rdflib.Graph().parse(data=PREFIXES + "\n".join(lines), format="turtle")
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return about_things(graph)


def check_reasons(agent):
    """Every derived statement that holds leads back, by beliefs that hold, to what was given."""
    record, beliefs = agent._mind.record, agent._mind.beliefs
    reasons = {}
    for row in agent.query("SELECT ?b ?why { ?b eng:derivation ?why }", scope="record"):
        belief = f"<{row.b}>"
        for entry in json.loads(row.why):
            statement = tuple(entry["statement"])
            if beliefs.belief_base.belief(belief).valid(statement, record.now):
                reasons[(*statement, belief)] = [tuple(premise) for premise in entry["premises"]]
    assert len({key[:3] for key in reasons}) == len(reasons)

    def follow(cited, way):
        assert cited not in way
        statement, belief = cited[:3], cited[3]
        assert statement in (beliefs.held(belief).statements if belief else record.background)
        for premise in reasons.pop(cited, ()):
            follow(premise, [*way, cited])

    while reasons:
        follow(next(iter(reasons)), [])


def changes(rng, invent, steps):
    """Each is a source, and all that it now says. Sources overlap, so a statement can outlive one of them."""
    pool, said = [invent() for _ in range(24)], {"one": [], "two": []}
    for _ in range(steps):
        source = rng.choice(list(said))
        said[source] = [line for line in said[source] if rng.random() < 0.7] + rng.sample(pool, rng.randrange(6))
        yield source, said[source], [line for lines in said.values() for line in lines]


@pytest.mark.parametrize("seed", range(5))
def test_axioms_agree_with_owlrl(seed, tmp_path):
    rng, on_disk = random.Random(seed), seed % 5 == 0
    background = [random_axiom(rng), random_axiom(rng), random_fact(rng)] if seed % 2 else []
    file = write_agent(tmp_path, "\n".join(background))
    agent = Agent(file, store=tmp_path / "store" if on_disk else None, now=START)
    history = {}
    for step, (source, lines, everything) in enumerate(
        changes(rng, lambda: rng.choice([random_fact, random_axiom])(rng), 10)
    ):
        agent.now = now = START + timedelta(days=step // 2)
        tell(agent, "\n".join(lines), source)
        if on_disk:
            agent.close()
            agent = Agent(store=tmp_path / "store", now=now)
        history[now] = by_owlrl(background + everything)
        assert believed(agent) == history[now]
        check_reasons(agent)
    for time, expected in history.items():
        assert believed(agent, at=time) == believed(agent, known_at=time) == expected
    agent.close()


# In layers. The first reads what is loaded, and each of the others may test for the absence of what came before.
LAYERS = [
    [
        ("?x :p ?y", "?x :reaches ?y"),
        ("?x :reaches ?y . ?y :reaches ?z", "?x :reaches ?z"),
        ("?x :q+ ?y . ?y a :A", "?x a :Near"),
        ("{ ?x :r [] } UNION { ?x a :B }", "?x a :Near"),
        ("?x a :Near ; :s ?y", "?y a :Near ; :p ?x"),
        ("?x :n ?n FILTER EXISTS { ?x :reaches/:n ?m FILTER(?m > ?n) }", "?x a :Low"),
    ],
    [
        ("?x :q ?y FILTER NOT EXISTS { ?x :reaches ?y }", "?x :apart ?y"),
        ("?x a :C MINUS { ?x a :Near }", "?x a :Far"),
        ("?x :apart ?y . ?y a :Far", "?x a :Far"),
        ("{ SELECT ?x (COUNT(?y) AS ?c) { ?x :reaches ?y } GROUP BY ?x }", "?x :count ?c"),
        ("{ SELECT (MAX(?n) AS ?most) { ?y :n ?n } } ?x :n ?most", "?x a :Top"),
        ("?x :n ?n OPTIONAL { ?x :r ?y . ?y :n ?m } BIND(?n + COALESCE(?m, 10) AS ?t)", "?x :total ?t"),
    ],
    [
        ("?x :n [] FILTER NOT EXISTS { ?x a :Remote }", "?x a :Close"),
        ("?x :s ?y FILTER NOT EXISTS { ?x :apart ?z FILTER NOT EXISTS { ?z a :Top } }", "?x :trusts ?y"),
        ("?x :count ?c FILTER(?c > 1) FILTER NOT EXISTS { ?x :total 10 }", ":a :picks ?x"),
    ],
]
# Loaded axioms that lead from a layer to itself or a later one.
AXIOMS = {
    ":Far rdfs:subClassOf :Remote .": ("?x a :Far", "?x a :Remote"),
    ":apart rdfs:range :Remote .": ("[] :apart ?x", "?x a :Remote"),
    ":Low rdfs:subClassOf :Near .": ("?x a :Low", "?x a :Near"),
    ":reaches a owl:SymmetricProperty .": ("?x :reaches ?y", "?y :reaches ?x"),
    ":r rdfs:subPropertyOf :p .": ("?x :r ?y", "?x :p ?y"),
}


def by_brute_force(lines, rules):
    store = ox.Store()
    store.load(PREFIXES + "\n".join(lines), ox.RdfFormat.TURTLE)
    axioms = [AXIOMS[line] for line in lines if line in AXIOMS]
    for layer in LAYERS:
        size = None
        while size != (size := len(store)):
            for when, then in (*axioms, *(rule for rule in layer if rule in rules)):
                store.update(f"PREFIX : <{EX}> INSERT {{ {then} }} WHERE {{ {when} }}")
    return about_things((quad.subject.value, quad.predicate.value, quad.object.value) for quad in store)


def write_rules(folder, rng):
    rules = [rule for layer in LAYERS for rule in layer if rng.random() < 0.8]
    names = rng.sample(range(20), len(rules))
    lines = (f':R{n} a eng:Rule ; eng:when "{w}" ; eng:then "{t}" .' for n, (w, t) in zip(names, rules, strict=True))
    return rules, write_agent(folder, "\n".join(lines))


@pytest.mark.parametrize("seed", range(6))
def test_rules_agree_with_evaluation_from_scratch(seed, tmp_path):
    rng, store = random.Random(seed), tmp_path / "store" if seed % 6 == 0 else None
    rules, file = write_rules(tmp_path, rng)
    agent, history = Agent(file, store=store, now=START), {}
    for step, (source, lines, everything) in enumerate(
        changes(rng, lambda: random_fact(rng) if rng.random() < 0.8 else rng.choice(list(AXIOMS)), 16)
    ):
        agent.now = now = START + timedelta(days=step // 2)
        if store and step:
            agent.close()
            rules, file = write_rules(tmp_path, rng) if step % 5 == 0 else (rules, None)
            agent = Agent(file, store=store, now=now)
        tell(agent, "\n".join(lines), source)
        history[now] = by_brute_force(everything, rules)
        assert believed(agent) == history[now]
        check_reasons(agent)
    for time, expected in history.items():
        assert believed(agent, known_at=time) == expected
    agent.close()


@pytest.mark.parametrize("seed", range(8))
def test_with_any_axioms_the_present_is_what_hindsight_finds_or_the_load_is_refused(seed, tmp_path):
    rng = random.Random(seed)
    agent = Agent(write_rules(tmp_path, rng)[1], now=START)
    meddling = [":p a owl:FunctionalProperty .", ":Far rdfs:subClassOf :B .", ":trusts rdfs:subPropertyOf :p ."]
    kinds = [random_fact] * 6 + [random_axiom] * 3 + [lambda rng: rng.choice(meddling)]
    for step, (source, lines, _) in enumerate(changes(rng, lambda: rng.choice(kinds)(rng), 14)):
        agent.now = now = START + timedelta(days=step)
        agent.run()
        before = believed(agent, at=now)
        try:
            tell(agent, "\n".join(lines), source, valid_until=rng.choice([None, now + timedelta(days=2)]))
        except InputError as error:
            assert "recursion through negation" in str(error)  # noqa: PT017
            assert believed(agent) == before
        assert believed(agent) == believed(agent, at=now)
        check_reasons(agent)
