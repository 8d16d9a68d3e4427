"""A question about another time reads only what it touches, and answers as the whole world of that time would."""

import os
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.beliefs.belief import prevailing
from bdi_engine.beliefs.belief_base import BeliefBase, all_belief_iris
from bdi_engine.beliefs.inference.closure import consequences
from bdi_engine.beliefs.inference.draft import Triples
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.beliefs.inference.truth_maintenance import rules_at, theory_of
from bdi_engine.query_stores import QueryStores
from bdi_engine.rdf.terms import OWL, RDF
from bdi_engine.record.excerpt import Excerpt
from tests.beliefs.test_against_model import History, time
from tests.stories import make_agent, tell, values

pytestmark = pytest.mark.filterwarnings("ignore::bdi_engine.errors.BadValueWarning")

SEEDS = range(int(os.environ.get("BDI_TEST_SEEDS", "3")))
EPOCH = datetime(2026, 5, 1, tzinfo=UTC)


def whole_world(mind, at, known_at):
    """Work out the world of a time from every belief. The agent file must not have changed."""
    record, supports = mind.record, {statement: [] for statement in mind.record.background.match(None, None, None)}
    for iri in all_belief_iris(record):
        belief, process = mind.beliefs.belief_base.read(iri, known_at), record.journal.beliefs[iri].process
        if belief.state.origin != "inference" and not (known_at and record.journal.processes[process].at > known_at):
            for statement in filter(lambda s: belief.valid(s, at), belief.statements):
                supports.setdefault(statement, []).append(belief)
    rivals = defaultdict(list)
    for s, p, o in supports:
        if (p, RDF.type, OWL.FunctionalProperty) in supports:
            rivals[s, p].append(o)
    for slot, found in rivals.items():
        winners = prevailing((value, belief) for value in found for belief in supports[(*slot, value)])
        for value in set(found) - set(winners or found):
            del supports[(*slot, value)]
    theory = theory_of(record, Schema(Triples(), ()), rules_at(record, None))
    return supports, set(consequences(supports, theory, at, UTC))


def check_against_every_belief(agent, dice, first, last):
    mind = agent._mind
    with mind.reading():
        for _ in range(12):
            at, known_at = time(dice.randint(1, last + 6)), dice.choice([None, time(dice.randint(first, last))])
            given, derived = whole_world(mind, at, known_at)
            world, expected = mind.beliefs.world_at(at, known_at), sorted({*given, *derived})
            for statement in dice.sample(expected, min(len(expected), 12)):
                pattern = [term if dice.random() < 0.6 else None for term in statement]
                fitting = [s for s in expected if all(a in (None, b) for a, b in zip(pattern, s, strict=True))]
                assert sorted(world.match(*pattern)) == fitting, (pattern, at, known_at)
            whole = world.whole()
            assert sorted(whole) == expected
            for statement, beliefs in given.items():
                assert [belief.iri for belief in whole[statement]] == [belief.iri for belief in beliefs]
                ranks = [max((belief.rank for belief in some), default=None) for some in (world[statement], beliefs)]
                assert ranks[0] == ranks[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_patterns_find_what_reading_every_belief_finds(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("bdi_engine.journal.time_index._FEW", seed % 3)
    history, dice = History(tmp_path, seed, on_disk=seed % 4 == 0), random.Random(seed)

    def live(steps, *, acts):
        for _ in range(steps):
            history.move_on()
            if acts and dice.random() < 0.25:
                history.act()
            else:
                history.load(history.random_command(any_time=True, overrule=True, most_files=2))

    live(24, acts=True)
    check_against_every_belief(history.agent, dice, 12, history.clock)
    history.agent.export(tmp_path / "backup.trig", what="all")
    with Agent(now=time(history.clock)) as copy:
        copy.restore(tmp_path / "backup.trig")
        check_against_every_belief(copy, dice, 12, history.clock)
    history.agent.forget(history.agent.sources()[-1].name, erase=True)
    check_against_every_belief(history.agent, dice, 12, history.clock)
    history.options["store"] = None  # so that it is not opened again
    with history.agent._mind.rehearsal():
        live(5, acts=False)
        check_against_every_belief(history.agent, dice, 12, history.clock)
    history.agent.close()


THEORIES = [
    "",
    ":A rdfs:subClassOf :B . :p rdfs:subPropertyOf :q . :a :p :Goal .",
    """:Big a eng:Rule ; eng:when "?s :n ?v FILTER(?v > 1)" ; eng:then "?s a :B" .
       :Lone a eng:Rule ; eng:when "?s a :A FILTER NOT EXISTS { ?s :p ?o }" ; eng:then "?s :q :d" .""",
    """:Loops a eng:Rule ; eng:when ":a :p :b" ; eng:then ":q a owl:TransitiveProperty" .""",
]
GOAL = """:n a owl:FunctionalProperty .
    :Goal a bdi:Goal ; rdfs:label "goal" ; eng:forEach "?s" ; eng:when "?s :p :b" ; eng:achieved "?s :seen true" .
    :Plan a bdi:Plan ; bdi:addresses :Goal ; eng:tasks ( [ eng:assert "?s :seen true" ] ) ."""
THINGS = [":a", ":b", ":c", ":d"]
VARIABLES = ["?x", "?y", "?z"]
PROPERTIES = [":p", ":q", ":p", ":q", ":n", "a", "?w", "eng:about", "rdfs:label", "bdi:isPartOf", "bdi:isAddressedBy"]
PATHS = [":p/:q", "^:p", ":p|:n", ":p+", ":q*", ":p?", "(:p/^:q)+", "!:p", "a/rdfs:subClassOf*", ":p/:n"]


def random_statement(dice):
    things, numbers = dice.choice(THINGS), dice.choice(["1", "1.50", "1.5", "2.50", '"x"'])
    said = [f":p {things}", f":q {things}", f":n {numbers}", f"a :{dice.choice('AB')}", f":q [ :n {numbers} ]"]
    return f"{dice.choice(THINGS)} {dice.choice([*said * 6, f'bdi:hasPart {things}', ':q :Goal'])} ."


def random_group(dice, depth=2):
    def part():
        if depth and dice.random() < 0.4:
            first, second = random_group(dice, depth - 1), random_group(dice, depth - 1)
            keyword = dice.choice(["OPTIONAL", "OPTIONAL", "MINUS", "FILTER NOT EXISTS", "FILTER EXISTS", ""])
            others = [f"{first} UNION {second}", f"{{ SELECT DISTINCT ?x {first} }}", "VALUES ?y { :a :c }"]
            return dice.choice([f"{keyword} {first}"] * 5 + others)
        subject, value = (dice.choice(VARIABLES if dice.random() < 0.75 else [*THINGS, ":B"]) for _ in "so")
        return f"{subject} {dice.choice(PATHS if dice.random() < 0.2 else PROPERTIES)} {value} ."

    return f"{{ {' '.join(part() for _ in range(dice.randint(1, 3)))} }}"


def random_query(dice):
    heads = [*["SELECT *"] * 4, "SELECT DISTINCT ?y", "ASK", "CONSTRUCT { ?x :n ?y }", "DESCRIBE ?x :a"]
    return f"{dice.choice(heads)} {random_group(dice)}"


def outcome(agent, query, **options):
    try:
        results = agent.query(query, **options)
    except InputError as error:
        return str(error)
    return results.boolean, sorted(map(repr, results.terms)), results.warning


def outcome_from_a_whole_copy(agent, query, **options):
    class Everything(Excerpt):
        def __init__(self, world, query, elsewhere, narrows):
            elsewhere(None, None, None)
            self.statements = dict.fromkeys(world.match(None, None, None))

    def unknown_for(self, query):
        return self._mind.beliefs.inference.unknown if self._past is None else self._past.unknown

    with patch("bdi_engine.query_stores.Excerpt", Everything), patch.object(QueryStores, "unknown_for", unknown_for):
        return outcome(agent, query, **options)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_excerpt_answers_as_the_whole_world_does(tmp_path, seed):
    dice, answered = random.Random(seed), 0
    with make_agent(tmp_path, GOAL + THEORIES[seed % 4], now=time(10)) as agent:
        for hour in range(10, 16):
            agent.now = time(hour)
            statements = " ".join(random_statement(dice) for _ in range(9))
            tell(agent, statements, dice.choice("xyz"), valid_until=time(17) if hour == 15 else None)
            agent.run()
        check_against_every_belief(agent, dice, 10, 15)
        with agent._mind.rehearsal():
            agent.now = time(18)  # the last load has expired, and that is not committed
            for _ in range(60):
                query, hour = random_query(dice), time(dice.randint(11, 16))
                when = dice.choice([{}, {"at": hour}, {"known_at": hour}])
                options = {"scope": dice.choice(["all", "world"]), **when}
                answer = outcome(agent, query, **options)
                assert answer == outcome_from_a_whole_copy(agent, query, **options), (query, options)
                answered += bool(answer[0] is True or answer[1])
    assert answered > 10


def work_of(agent, ask):
    """Return how many beliefs a question reads, and how many hundreds of SQLite's instructions it takes."""
    steps, connection = [], agent._mind.journal.database._connection
    connection.set_progress_handler(lambda: steps.append(1), 100)
    with patch.object(BeliefBase, "read", autospec=True, side_effect=BeliefBase.read) as read:
        ask()
    connection.set_progress_handler(None, 100)
    return read.call_count, len(steps)


def check_that_work_is_flat(small, large):
    for (few_beliefs, few_steps), (beliefs, steps) in zip(small, large, strict=True):
        assert beliefs <= few_beliefs + 2
        assert steps <= few_steps * 1.3 + 10


SENSOR = """:level a owl:FunctionalProperty . :Gauge rdfs:subClassOf :Device .
    :Drain a bdi:Goal ; eng:forEach "?s" ; eng:when "?s :level ?v FILTER(?v < 0)" ; eng:achieved "?s :level 0" .
    :How a bdi:Plan ; bdi:addresses :Drain ; eng:tasks ( [ eng:assert "?s :level 0" ] ) ."""


@pytest.mark.parametrize("how", ["replaced", "appended", "from many sources", "loaded late"])
def test_a_sensor_with_a_long_history_costs_no_more(tmp_path, how):
    def work(changes):
        with make_agent(tmp_path, SENSOR, now=EPOCH + timedelta(days=how == "loaded late")) as agent:
            for number in range(changes):
                start = EPOCH + timedelta(minutes=number)
                if how != "loaded late":
                    agent.now = start
                source = f"gauge{number if how == 'from many sources' else ''}"
                tell(agent, f":tank :level {number} .", source, append=how == "appended", valid_from=start)
            middle, end = EPOCH + timedelta(minutes=changes // 2), agent.now

            def ask(pattern, **when):
                assert values(agent, pattern, **when) == [changes // 2]

            known = {"at": middle, "known_at": end} if how == "loaded late" else {"known_at": middle}
            return [
                work_of(agent, lambda: ask(":tank :level ?x", at=middle)),
                work_of(agent, lambda: ask("?s :level ?x", **known)),
                work_of(agent, lambda: ask(":tank ?p ?x FILTER(?p = :level)", at=middle)),
                work_of(agent, lambda: agent.why_not("tank", at=known.get("known_at"))),
            ]

    check_that_work_is_flat(work(40), work(200))


def test_one_invoice_among_many_costs_no_more(tmp_path):
    def work(count):
        with make_agent(tmp_path, SENSOR, now=time(1)) as agent:
            invoices = (f':i{n} a :Invoice ; :number "N{n}" ; :vendor :v{n} . :v{n} :iban {n} .' for n in range(count))
            tell(agent, " ".join(invoices))
            tell(agent, ":v7 :iban 70 .", "notice", valid_until=time(2))

            def ask(expected, **when):
                assert values(agent, '?i a :Invoice ; :number "N7" ; :vendor/:iban ?x', **when) == expected

            with agent._mind.rehearsal():
                agent.now = time(3)
                return [
                    work_of(agent, lambda: ask([7, 70], at=time(1))),
                    work_of(agent, lambda: ask([7])),
                    work_of(agent, lambda: agent.why_not("i7", at=time(1))),
                ]

    check_that_work_is_flat(work(100), work(1000))


def test_history_reads_only_the_latest_beliefs(tmp_path):
    with make_agent(tmp_path, SENSOR, store=tmp_path / "store") as agent:
        for number in range(120):
            tell(agent, f":tank :level {number} ; :holds :water .")
    with Agent(store=tmp_path / "store", now=agent.now) as agent:
        assert work_of(agent, lambda: agent.history("tank", limit=3))[0] <= 4
        text = str(agent.history("tank", limit=3))
        assert "117 older beliefs" in text
        assert [f"level {number}" in text for number in (116, 117, 119)] == [False, True, True]


def test_a_query_of_the_record_copies_nothing_for_changes_that_it_cannot_see(tmp_path):
    with make_agent(tmp_path, SENSOR, now=time(1)) as agent:
        tell(agent, ":tank :level -1 .")
        agent.run()
        tell(agent, ":tank :note 1 .", "notice", valid_until=time(2))
        with agent._mind.rehearsal():
            agent.now = time(3)
            assert values(agent, "?d a bdi:Desire ; eng:about/:note ?x") == []
            with patch.object(QueryStores, "_copy", side_effect=AssertionError):
                assert values(agent, "?d a bdi:Desire ; eng:about/:level ?x") == [0]


@pytest.mark.parametrize("lateness", [0, 3], ids=["on time", "late"])
def test_a_reading_was_expected_to_last_until_the_next_one_came(lateness, tmp_path):
    agent = make_agent(tmp_path, ":level a owl:FunctionalProperty .", now=EPOCH)
    for number in range(20):
        agent.now = EPOCH + timedelta(minutes=10 * number + lateness)
        tell(agent, f":Tank :level {number} .", source="sensor", valid_from=EPOCH + timedelta(minutes=10 * number))
    for number in range(20):
        known_at = EPOCH + timedelta(minutes=10 * number + 9)
        for at in (known_at, known_at + timedelta(hours=1), known_at + timedelta(days=9)):
            assert values(agent, ":Tank :level ?x", at=at, known_at=known_at) == [number]
