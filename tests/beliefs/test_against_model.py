"""Random histories, through the public API, held against the model."""

import os
import random
from datetime import UTC, datetime, timedelta

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from tests.beliefs.model import FOREVER, Effect, Load, Model
from tests.stories import PREFIXES, tell, write_agent

SEEDS = range(int(os.environ.get("BDI_TEST_SEEDS", "4")))
EPOCH = datetime(2026, 5, 1, tzinfo=UTC)
EX = "https://example.org/"
# :f is functional, and each value of :has is a blank node.
STATEMENTS = [
    (s, p, n) for s, p, most in (("a", "f", 3), ("a", "p", 2), ("a", "has", 1), ("b", "f", 2)) for n in range(most)
]
AGENT = """
    :f a owl:FunctionalProperty .
    :Obey a bdi:Goal ; eng:forEach "?order" ; eng:when "?order :of ?s" .
    :Set a bdi:Plan ; bdi:addresses :Obey ; eng:context "?order :of ?s ; :on ?p ; :set ?v" ;
        eng:tasks ( [ eng:assert "?s ?p ?v" ] ) .
    :Drop a bdi:Plan ; bdi:addresses :Obey ; eng:context "?order :of ?s ; :on ?p ; :drop ?v" ;
        eng:tasks ( [ eng:retract "?s ?p ?v" ] ) .
"""


def time(hour):
    return None if hour in (None, FOREVER) else EPOCH + timedelta(hours=hour)


def hour(moment):
    return FOREVER if moment is None else (moment - EPOCH) // timedelta(hours=1)


class History:
    """Tells the same story to an agent and to the model."""

    def __init__(self, folder, seed, on_disk=False):
        self.rng, self.model, self.clock, self.folder = random.Random(seed), Model(), 10, folder
        self.options = {"agent_file": write_agent(folder, AGENT), "store": folder / "store" if on_disk else None}
        self.agent = Agent(**self.options, now=time(self.clock))
        self.order = 0

    def move_on(self):
        self.clock += self.rng.choice((0, 1, 1, 2))
        self.order += 1
        if self.options["store"] and self.rng.random() < 0.3:
            self.agent.close()
            self.agent = Agent(**self.options)
        self.agent.now = time(self.clock)

    def random_command(self, *, any_time, overrule=False, most_files=1):
        rng = self.rng
        start = self.clock + (rng.randint(-8, 4) if any_time and rng.random() < 0.6 else 0)
        until = start + rng.randint(1, 5) if rng.random() < 0.25 else FOREVER
        flags = rng.random() < 0.35, overrule and rng.random() < 0.15 and start >= self.clock
        loads = []
        for source in rng.sample("xyz"[: 2 + overrule], rng.randint(1, most_files) if rng.random() < 0.4 else 1):
            earlier = [e.statements for e in self.model.events if isinstance(e, Load)]
            said = {s: "0" * (s[1] != "has" and rng.random() < 0.1) for s in STATEMENTS if rng.random() < 0.35}
            said = rng.choice(earlier[-3:]) if earlier and rng.random() < 0.35 else said
            loads.append(Load(self.order, self.clock, source, said, start, until, *flags))
        return loads

    def load(self, loads):
        for load in loads:
            lines = [
                f":{s} :has [ :n {n} ] ." if p == "has" else f":{s} :{p} {zeros}{n} ."
                for (s, p, n), zeros in load.statements.items()
            ]
            lines += [f":{load.source} :line {n} ." for n in range(9)]  # so that it is neither empty nor a copy
            (self.folder / f"{load.source}.ttl").write_text(PREFIXES + "\n".join(lines))
        self.agent.load(
            *(self.folder / f"{load.source}.ttl" for load in loads),
            append=loads[0].append,
            overrule=loads[0].overrule,
            valid_from=time(loads[0].start),
            valid_until=time(loads[0].until),
        )
        self.model.events += loads

    def act(self):
        s, p, n = statement = self.rng.choice([each for each in STATEMENTS if each[1] != "has"])
        sets = self.rng.random() < 0.6
        tell(self.agent, f":order{self.order} :of :{s} ; :on :{p} ; :{'set' if sets else 'drop'} {n} .", "orders")
        assert self.agent.run().ok
        self.model.events.append(Effect(self.order, self.clock, *(({}, {statement}) if sets else ({statement}, {}))))

    def world(self, at=None, known_at=None):
        pattern = "{ ?s ?p ?n FILTER(?p IN (:f, :p)) } UNION { ?s ?p [ :n ?n ] }"
        rows = self.agent.query(f"SELECT * {{ {pattern} }}", scope="world", at=time(at), known_at=time(known_at))
        found = [(row.s.removeprefix(EX), row.p.removeprefix(EX), row.n) for row in rows]
        assert len(found) == len(set(found))
        return set(found)

    def beliefs(self):
        """Each belief and part: its statements, its start, its end, and what it is a part of."""
        rows = self.agent.query(
            """SELECT * { ?b a bdi:Belief ; bdi:hasValidity ?i . ?i bdi:hasStartTime/bdi:time ?start .
                OPTIONAL { ?i bdi:hasEndTime/bdi:time ?end } OPTIONAL { ?whole bdi:hasPart ?b }
                GRAPH ?b { ?s ?p ?n } FILTER(?p IN (:f, :p)) }"""
        )
        found = {}
        for row in rows:
            entry = found.setdefault(row.b, (set(), hour(row.start), hour(row.end), row.whole))
            entry[0].add((row.s.removeprefix(EX), row.p.removeprefix(EX), row.n))
        return found

    def check_the_whole_past(self):
        beliefs = self.beliefs()
        for at in range(1, self.clock + 10):
            assert self.world(at) == self.model.world(at), f"at {at}"
            by_the_record = set()
            for iri, (statements, start, end, whole) in beliefs.items():
                ended = {s for part, _, over, of in beliefs.values() if of == iri and over <= at for s in part}
                by_the_record |= statements - ended if start <= at < end and not whole else set()
            assert by_the_record == {s.statement for s in self.model.supports(at) if s.statement[1] != "has"}, at
        for _ in range(8):
            at, known_at = self.rng.randint(1, self.clock + 5), self.rng.randint(10, self.clock)
            assert self.world(at, known_at) == self.model.world(at, known_at), f"at {at}, known at {known_at}"

    def check_the_record(self):
        assert self.agent.validate().record_ok
        self.agent.close()


@pytest.mark.parametrize("seed", SEEDS)
def test_loads_in_any_order_give_the_timeline_of_their_validity(tmp_path, seed):
    history = History(tmp_path, seed, on_disk=seed % 4 == 0)
    for _ in range(16):
        history.move_on()
        assert history.world() == history.model.world(history.clock)
        history.load(history.random_command(any_time=True))
        assert history.world() == history.model.world(history.clock)
    history.check_the_whole_past()
    for at in range(1, history.clock + 10, 3):
        exported = ox.parse(history.agent.export(format="ntriples", at=time(at)), ox.RdfFormat.N_TRIPLES)
        spelt = {
            (quad.subject.value.removeprefix(EX), quad.predicate.value[-1], quad.object.value) for quad in exported
        }
        latest = {s.statement: s.spelling for s in sorted(history.model.supports(at), key=lambda s: s.rank)}
        assert spelt >= {(s, p, f"{latest[s, p, n]}{n}") for s, p, n in history.model.world(at) if p != "has"}
    history.check_the_record()


@pytest.mark.parametrize("seed", SEEDS)
def test_effects_echoes_and_conflicts(tmp_path, seed):
    history = History(tmp_path, seed, on_disk=seed % 4 == 0)
    for _ in range(24):
        history.move_on()
        if history.rng.random() < 0.35:
            history.act()
        else:
            history.load(history.random_command(any_time=False, overrule=True, most_files=2))
        assert history.world() == history.model.world(history.clock)
    history.check_the_whole_past()
    history.check_the_record()


@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_happens_what_was_believed_never_changes(tmp_path, seed, monkeypatch):
    """Late files beside effects are judged as they arrive, so no replay gives their timeline."""
    monkeypatch.setattr("bdi_engine.beliefs.live_index._FEW", 2)
    history, worlds, said = History(tmp_path, seed, on_disk=seed % 4 == 0), {}, {}
    for _ in range(20):
        history.move_on()
        chance = history.rng.random()
        if chance < 0.25:
            history.act()
        elif chance < 0.32 and (sources := history.agent.sources()):
            history.agent.forget(history.rng.choice(sources).name)
        else:
            history.load(history.random_command(any_time=True, overrule=True, most_files=2))
        worlds[history.clock] = history.world()
        assert worlds[history.clock] == history.world(at=history.clock)
        assert all(said.setdefault(iri, belief[0]) == belief[0] for iri, belief in history.beliefs().items())
    assert {clock: history.world(known_at=clock) for clock in worlds} == worlds
    horizon = history.rng.randint(10, history.clock)
    questions = [(at, known) for at in range(horizon, history.clock + 8, 2) for known in (None, horizon)]
    answers = [history.world(*question) for question in questions]
    history.agent.prune(time(horizon))
    assert [history.world(*question) for question in questions] == answers
    history.agent.forget(history.rng.choice(history.agent.sources()).name, erase=True)
    assert history.world() == history.world(at=history.clock)
    history.check_the_record()
