"""The views and indexes of large worlds change what a decision costs, and nothing else."""

import os
import random
import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from bdi_engine import Agent
from tests.stories import NOW, make_agent, tell, values, write_agent

FUNCTIONAL = "".join(f":{name} a owl:FunctionalProperty . " for name in ("state", "amount", "balance", "limit", "of"))
OPEN = "?x :state :Open"
SPENT = "{ SELECT (SUM(?b) AS ?spent) { ?i :state :Paid ; :amount ?b } }"
SPENT_OF = "{ SELECT ?s (SUM(?b) AS ?spent) { ?i :state :Paid ; :of ?s ; :amount ?b } GROUP BY ?s }"
COVERED = "?x :amount ?a ; :of ?s . ?s :balance ?b BIND(?b - ?a AS ?rest) FILTER(?rest >= 0)"
DEBIT = '[ eng:assert "?x :state :Paid . ?s :balance ?rest" ]'


def goal(when, context="", tasks='[ eng:assert "?x :state :Paid" ]', plan=""):
    condition = f'eng:context """{context} """ ;' if context else ""
    return f"""{FUNCTIONAL} :Goal a bdi:Goal ; eng:forEach "?x" ; eng:when \"""{when} \""" ; eng:repeats true .
        :Plan a bdi:Plan ; bdi:addresses :Goal ; {condition} {plan} eng:tasks ( {tasks} ) . """


AGENTS = {
    "balance": goal(OPEN, COVERED, DEBIT),
    "balance and approval": goal(OPEN, COVERED, DEBIT, "eng:needsApproval true ;"),
    "balance and limit": goal(OPEN, "?x :amount ?a ; :of ?s . ?s :balance ?b . :s0 :limit ?l FILTER(?a * 2 < ?b + ?l)"),
    "two tests": goal(OPEN, "?x :amount ?a . :s1 :balance ?b FILTER(?a > ?b / 2 && ?a < ?b) ?x :of :s1"),
    "budget": goal(OPEN, f"?x :amount ?a {SPENT} :s0 :limit ?l FILTER(?spent + ?a <= 3 * ?l + 9)"),
    "budget with a fallback": goal(OPEN, f"?x :amount ?a {SPENT} FILTER(COALESCE(?spent, 0) + ?a <= 60)"),
    "limit, then a rule's total": goal(OPEN, "?x :amount ?a . :s0 :limit ?l ; :spent ?t FILTER(?t + ?a < 3 * ?l)")
    + f':Rule a eng:Rule ; eng:when """{SPENT}""" ; eng:then ":s0 :spent ?spent" .',
    "budget and approval": goal(
        OPEN, f"?x :amount ?a {SPENT} FILTER(?spent + ?a <= 60)", plan="eng:needsApproval true ;"
    ),
    "budget of each": goal(OPEN, f"?x :amount ?a ; :of ?s {SPENT_OF} FILTER(?a < 40 - ?spent)")
    + ":old0 :of :s0 . :old1 :of :s1 . :old0 :state :Paid ; :amount 1 . :old1 :state :Paid ; :amount 20 .",
    "above average": goal(
        f"{OPEN} ; :amount ?a {{ SELECT (AVG(?b) AS ?m) {{ ?i :amount ?b }} }} FILTER(?a > ?m)", "?x :of :s2"
    ),
    "over a limit in time": goal(
        f"{OPEN} ; :amount ?a ; :of ?s . ?s :limit ?l FILTER(?a > ?l) FILTER(3 * MINUTES(NOW()) > ?a)", "?x :of :s2"
    ),
    "waits for a balance": goal(
        OPEN, "?x :amount ?a", '[ eng:waitFor ":s0 :balance ?b FILTER(?b > 2 * ?a)" ; eng:assert "?x :state :Paid" ]'
    ),
    "total by a rule": goal(OPEN, "?x :amount ?a ; :of ?s OPTIONAL { ?s :spent ?t } FILTER(COALESCE(?t, 0) + ?a < 30)")
    + f':Rule a eng:Rule ; eng:when """{SPENT_OF}""" ; eng:then "?s :spent ?spent" .',
    "best of many": goal(
        OPEN,
        "?o :amount ?price FILTER NOT EXISTS { ?other :took ?o }",
        '[ eng:assert "?x :state :Paid ; :took ?o" ]',
        'eng:orderBy "?price" ; eng:needsApproval true ;',
    ),
    "guardrail": goal(OPEN)
    + """:Shape a sh:NodeShape ; sh:targetSubjectsOf :limit ; sh:sparql [ sh:select '''SELECT $this {
        $this :limit ?l { SELECT $this (SUM(?b) AS ?spent) { ?i :state :Paid ; :of $this ; :amount ?b } GROUP BY $this }
        FILTER(?spent > 2 * ?l) }''' ] .""",
}


def story(agents, seed):
    """Changes a world at random, and yields all that can be seen of the decisions after each run."""
    draw = random.Random(seed)
    for step in range(25):
        agents.now = datetime.fromisoformat(NOW).astimezone(UTC) + timedelta(minutes=step)
        if step == 15:
            agents.edit({"FILTER(?a ": "FILTER(?a + 3 ", "?b - ?a": "?b - ?a - 3", "SUM(?b)": "SUM(?b + 1)"})
        for _ in range(draw.randrange(1, 3) if step else 10):
            thing, owner, number = f":i{draw.randrange(14)}", f":s{draw.randrange(3)}", draw.randrange(1, 25)
            news = [f"{thing} :state :Open ; :amount {number} ; :of {owner} .", f"{thing} :state :Cancelled ."]
            news += [f"{owner} :balance {number} .", f"{owner} :limit {number} .", f'{thing} :amount "n/a" .']
            tell(agents.next(), draw.choices(news, [4 if step else 20, 1, 4, 2, agents.bad_values])[0], append=True)
        problems = (agent := agents.next()).run().problems
        rows = agent.report()
        yield (
            sorted((row["thing"], row["status"]) for row in rows),
            sorted(agent.export(format="ntriples").splitlines()),
            sorted(problems),
        )
        if (waiting := sorted(row["thing"] for row in rows if row["status"] == "unapproved")) and draw.random() < 0.4:
            agent.approve(draw.choice(waiting), by="Kim")


class OneAgent:
    """Hands out the agent for each operation of a story: always the same one."""

    def __init__(self, folder, turtle, seed):
        self.folder, self.turtle, self.draw, self.now = folder, turtle, random.Random(seed), NOW
        self.bad_values = self.draw.choice([0, 0.5])
        folder.mkdir()
        self.start()

    def start(self):
        self.agent = self.open()

    def open(self):
        return make_agent(self.folder, self.turtle, store=self.folder / "store", now=self.now)

    def next(self):
        self.agent.now = self.now
        return self.agent

    def edit(self, replacements):
        for old, new in replacements.items():
            self.turtle = self.turtle.replace(old, new)
        self.close()
        self.start()

    def close(self):
        self.agent.close()


class Reopened(OneAgent):
    def next(self):
        self.agent.close()
        self.agent = self.open()
        return self.agent


class Disturbed(OneAgent):
    """Between the operations, it does things that must leave no trace in the decisions."""

    def next(self):
        agent = super().next()
        self.draw.choice([self.dry_run, self.rehearse, self.restore, self.erase, self.prune, *[str] * 5])(agent)
        return self.agent

    def dry_run(self, agent):
        agent.run(dry_run=True)

    def rehearse(self, agent):
        with agent.rehearsal():
            tell(agent, ":s0 :balance 99 ; :limit 0 . :s1 :balance 0 . :i3 :amount 2 .", append=True)
            agent.run()

    def restore(self, agent):
        agent.export(backup := self.folder / "backup.trig", what="all")
        agent.close()
        shutil.rmtree(self.folder / "store")
        self.agent = self.open()
        self.agent.restore(backup)

    def erase(self, agent):
        # An erasure follows pending changes, and so forms desires early. It also drops approvals that it cannot check.
        if not (agent.mind.beliefs.pending_changes.any or any(agent.mind.journal.desire_states.where(has_answer=True))):
            tell(agent, ":stranger :secret 12345 .", "secret")
            agent.forget("secret", erase=True)

    def prune(self, agent):
        agent.prune(agent.now)


class TakingTurns(OneAgent):
    """Two agents stay open on one store, as a server's and a command's do, and have its lock in turns."""

    def start(self):
        super().start()
        self.agent.sources()
        self.agent.mind.writer_lock.release()
        self.pair = [self.agent, other := self.open()]
        self.agent = other

    def next(self):
        self.agent.mind.writer_lock.release()
        self.agent = self.draw.choice(self.pair)
        assert self.agent.mind.writer_lock.acquire()
        return super().next()

    def close(self):
        for agent in self.pair:
            agent.close()


@pytest.mark.parametrize("number", range(int(os.environ.get("BDI_TEST_SEEDS", "1"))))
@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_decides_the_same_with_views_and_indexes_as_without(name, number, tmp_path, request):
    seed = number + list(AGENTS).index(name)
    kind = [OneAgent, Reopened, TakingTurns, Disturbed][seed % 4]
    with closing(OneAgent(tmp_path / "plain", AGENTS[name], seed)) as agents:
        expected = list(story(agents, seed))
    request.getfixturevalue("everything_is_large")
    with closing(kind(tmp_path / "indexed", AGENTS[name], seed)) as agents:
        for seen, plain in zip(story(agents, seed), expected, strict=True):
            assert seen == plain
    assert expected[0][0] != expected[-1][0] or any(problems for _, _, problems in expected)


def paid(numbers, owner=":s0"):
    return " ".join(f":old{number} :state :Paid ; :of {owner} ; :amount 1{number:03}.50 ." for number in numbers)


BUDGETS = {
    "context": goal(
        OPEN, f"?x :of ?s {SPENT_OF} FILTER(?spent < 1e9)", '[ eng:assert "?x :state :Paid ; :after ?spent" ]'
    ),
    "rule": goal(OPEN, "?x :of/:spent ?spent", '[ eng:assert "?x :state :Paid ; :after ?spent" ]')
    + f':Rule a eng:Rule ; eng:when """{SPENT_OF}""" ; eng:then "?s :spent ?spent" .',
}


@pytest.fixture(params=BUDGETS)
def books(request, tmp_path):
    """An agent that has paid :a after 100 old invoices, and :b after one of them was withdrawn and another came."""
    with make_agent(tmp_path, BUDGETS[request.param], store=tmp_path / "store") as agent:
        tell(agent, paid(range(1, 100)), "ledger")
        tell(agent, paid([0]), "first")
        tell(agent, ":a :state :Open ; :of :s0 ; :amount 1 .", "a")
        agent.run()
        agent.now = "2026-05-16T09:00:00Z"
        agent.forget("first")
        tell(agent, paid([100]), "second")
        tell(agent, ":b :state :Open ; :of :s0 ; :amount 1 .", "b")
        agent.run()
        agent.now = "2026-05-18T09:00:00Z"
        yield agent


def within(step):
    return [step, *(each for inner in step.steps for each in within(inner))]


def counted(agent, thing):
    """The old invoices whose amounts a decision's explanation holds, by way of the derived belief if there is one."""
    steps = within(agent.explain(thing).steps[0])
    steps += [each for step in steps if step.facts.get("rule") for each in within(agent.explain(step.node).steps[0])]
    said = {tuple(one) for step in steps for one in step.facts.get("statements", ())}
    return sorted(int(s.partition("/old")[2][:-1]) for s, p, _ in said if "/old" in s and p.endswith("/amount>"))


def test_each_decision_keeps_the_members_that_it_counted(books):
    assert counted(books, ":a") == list(range(100))
    assert counted(books, ":b") == list(range(1, 101))
    assert '"104999.00"' not in books.export(format="ntriples")
    assert '"105000.00"' in books.export(format="ntriples")


def test_the_members_survive_pruning_and_a_backup(books, tmp_path):
    tell(books, ":junk :amount 1 .", "junk", valid_from="2026-05-15T00:00:00Z")
    tell(books, ":junk :amount 2 .", "junk", valid_from="2026-05-16T00:00:00Z")
    assert books.prune(books.now).dropped
    books.export(tmp_path / "backup.trig", what="all")
    with Agent(store=tmp_path / "copy", now=books.now) as copy:
        copy.restore(tmp_path / "backup.trig")
        assert counted(copy, ":a") == list(range(100))
        assert counted(copy, ":b") == list(range(1, 101))


def test_erasing_a_member_takes_it_from_the_decisions_that_counted_it_and_from_no_other(books, tmp_path):
    before = [step.text for step in within(books.explain(":b").steps[0])]
    books.forget("first", erase=True)
    assert [step.text for step in within(books.explain(":b").steps[0])] == before
    assert 0 not in counted(books, ":a")
    assert "105000" not in str(books.explain(":a")).partition("after")[0]
    assert not any(b"old0>" in file.read_bytes() for file in (tmp_path / "store").rglob("*") if file.is_file())


def test_a_conflict_in_any_member_holds_the_decision_back(books):
    tell(books, ":old1 :state :Paid , :Disputed . :c :state :Open ; :of :s0 ; :amount 1 .", "c")
    books.run()
    assert values(books, OPEN) == ["c"]
    tell(books, ":old1 :state :Paid . :c :state :Open ; :of :s0 ; :amount 1 .", "c")
    books.run()
    assert values(books, OPEN) == []


@pytest.mark.parametrize("reopened", [False, True])
def test_a_member_is_cited_by_the_source_that_says_it_now(books, tmp_path, reopened):
    if reopened:
        books.close()
        books = Agent(tmp_path / "agent.ttl", store=tmp_path / "store", now="2026-05-18T09:00:00Z")
    with books:
        tell(books, paid([100]), "third")
        books.forget("second")
        tell(books, ":c :state :Open ; :of :s0 ; :amount 1 .", "c")
        books.run()
        books.forget("second", erase=True)
        assert counted(books, ":c") == list(range(1, 101))
        assert 100 not in counted(books, ":b")


@pytest.mark.parametrize(("swapped", "expected"), [(None, ["run"]), (3, []), (50, []), (99, [])])
def test_an_approval_covers_every_member_that_concerns_its_thing(tmp_path, swapped, expected):
    payees = "{ SELECT ?x (COUNT(?p) AS ?n) { ?x :payee ?p } GROUP BY ?x } FILTER(?n < 500)"
    with make_agent(tmp_path, goal(OPEN, payees, plan="eng:needsApproval true ;")) as agent:
        tell(agent, ":run :state :Open . " + " ".join(f":run :payee :p{n:02} ." for n in range(100)))
        agent.run()
        agent.approve(":run", by="Kim")
        changed = (f":run :payee :p{n:02}{'b' * (n == swapped)} ." for n in range(100))
        tell(agent, ":run :state :Open . " + " ".join(changed))
        agent.run()
        assert values(agent, "?x :state :Paid") == expected


@pytest.mark.parametrize("limit", [10**2, 5 * 10**7, 10**12, 10**17])
def test_a_small_change_crosses_a_threshold_that_is_a_difference_of_large_numbers(tmp_path, limit):
    context = "?x :amount ?a . :bank :balance ?b ; :limit ?l FILTER(?a <= ?b + ?l) BIND(?b - ?a AS ?rest)"
    with make_agent(tmp_path, goal(OPEN, context, '[ eng:assert "?x :state :Paid . :bank :balance ?rest" ]')) as agent:
        tell(agent, f":bank :limit {limit}.00 . :near :state :Open ; :amount {limit}.70 .")
        tell(agent, " ".join(f":far{n} :state :Open ; :amount {2 * limit + n} ." for n in range(40)), "far")
        for balance in ("0.00", "0.10", "0.20", "0.70"):
            tell(agent, f":bank :balance {balance} .", "bank")
            agent.run()
            assert values(agent, "?x :state :Paid") == ["near"] * (balance == "0.70")


@pytest.mark.parametrize(
    ("amounts", "total"),
    [
        (["1000"] * 20 + ["10.25"] * 80, '"20820.00"'),
        (["1000"] * 20 + ["10.00"] * 80, '"20800.00"'),
        (["0.1e0"] * 10, '"1"'),
        (["0.1e0"] * 100, '"10"'),
    ],
)
def test_a_sum_is_worked_out_and_written_alike_in_a_group_of_any_size(tmp_path, amounts, total):
    with make_agent(tmp_path, goal(OPEN, SPENT, '[ eng:assert "?x :state :Done ; :after ?spent" ]')) as agent:
        ledger = (f":old{n} :state :Paid ; :amount {amount} ." for n, amount in enumerate(amounts))
        tell(agent, ":a :state :Open . " + " ".join(ledger))
        agent.run()
        assert f"/after> {total}^^" in agent.export(format="ntriples")


def test_the_reason_for_waiting_is_that_of_the_row_that_got_furthest(tmp_path):
    latest = "?o :of ?s ; :number ?n FILTER NOT EXISTS { ?p :of ?s ; :number ?m FILTER(?m > ?n) }"
    with make_agent(tmp_path, goal(OPEN, f"?x :of ?s . {latest} ?o :amount ?price FILTER(?price > 12)")) as agent:
        tell(agent, " ".join(f":o{n} :of :s ; :number {n} ; :amount {20 if n == 100 else 5} ." for n in range(200)))
        for n in range(4):
            tell(agent, f":i{n} :state :Open ; :of :s .", f"order{n}")
            agent.run()
        assert [row["reason"] for row in agent.report()] == ["Price is at most 12 (price = 5)."] * 4


def test_the_thresholds_of_things_that_have_gone_go_too(tmp_path):
    turtle, counts = goal("?x :amount ?a . :s0 :limit ?l FILTER(?a > ?l)"), []
    with Agent(write_agent(tmp_path, turtle), store=tmp_path / "store", now=NOW) as agent:
        tell(agent, "".join(f":other{n} :is {n} ." for n in range(1200)), source="rest")
        for day in range(1, 5):
            agent.now = f"2026-06-0{day}"
            tell(agent, "".join(f":day{day}-{n} :amount {n} ." for n in range(100)), source="erp")
            for limit in (1000, 1001):
                agent.run()
                tell(agent, f":s0 :limit {limit} .", source="limit")
            agent.run()
            counts.append(len(list(agent.mind.journal.thresholds)))
        assert counts == [counts[0]] * 4 != [0] * 4
        agent.prune("2026-06-04")
        assert "day2-5" not in agent.export(what="all", format="nquads")
