"""What one small change costs for each kind of pattern, in a world of N things and in one of 10 N.

A scenario is a function of N, marked with `@scenario`. Every plan's effect is `?x :status :Done`, so the answer that is
checked is the set of things that are done. Times are CPU times of a load and a run, with the store on disk.
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from bdi_engine import Agent
from benchmarks.table import span

NAMESPACE = "https://example.org/patterns#"
PREFIXES = f"""@prefix : <{NAMESPACE}> . @prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
AGENT = ":Clerk a bdi:Agent ." + "".join(f":{p} a owl:FunctionalProperty .\n" for p in ("status", "amount", "level"))
START = datetime(2026, 5, 15, tzinfo=UTC)
CHANGES = 15  # a minute apart, the first a minute after START
OPEN = "?x a :Invoice ; :status :Open"


@dataclass
class Scenario:
    agent: str
    world: str
    change: Callable[[int], str]  # the statements that the k-th change adds; none if only time passes
    done: set[str]  # the local names of the things that are done after the last change
    replaces: bool = False  # each change takes the place of the one before


SCENARIOS: dict[str, Callable[[int], Scenario]] = {}


def scenario(make: Callable[[int], Scenario]) -> Callable[[int], Scenario]:
    SCENARIOS[make.__name__.replace("_", "-")] = make
    return make


def goal(when: str, context: str = "", *, effect: str = "", plan: str = "", task: str = "") -> str:
    """Return a goal for each ?x, and its plan. `effect` is asserted too, and `plan` and `task` are more Turtle."""
    condition = f'eng:context """{context} """ ;' if context else ""
    return f''':Goal a bdi:Goal ; eng:forEach "?x" ; eng:when """{when} """ .
        :Plan a bdi:Plan ; bdi:addresses :Goal ; {condition} {plan}
            eng:tasks ( [ {task} eng:assert "?x :status :Done . {effect}" ] ) .\n'''


def rule(when: str, then: str) -> str:
    return f':Rule a eng:Rule ; eng:when """{when} """ ; eng:then "{then}" .\n'


def each(count: int, line: Callable[[int], str]) -> str:
    return "".join(f"{line(k)}\n" for k in range(count))


def names(prefix: str, numbers: Iterable[int]) -> set[str]:
    return {f"{prefix}{number}" for number in numbers}


def minute(number: float) -> str:
    return f'"{(START + timedelta(minutes=number)).isoformat()}"^^xsd:dateTime'


def invoice(k: int, status: str = "Open", amount: object = 10) -> str:
    return f":i{k} a :Invoice ; :status :{status} ; :amount {amount} ; :supplier :s{k % 5} ."


@scenario
def plain(n: int) -> Scenario:
    """Pay every open invoice. The others are read against this one."""
    return Scenario(goal(OPEN), each(n, invoice), lambda k: invoice(n + k), names("i", range(n + CHANGES)))


@scenario
def total_in_goal(n: int) -> Scenario:
    """Act when a supplier's total passes a limit, which only the last change brings about."""
    when = "{ SELECT ?x (SUM(?a) AS ?total) { ?i :supplier ?x ; :amount ?a } GROUP BY ?x }"
    limit = 10 * len(range(0, n, 5)) + 10 * CHANGES
    world = each(n, lambda k: invoice(k, "Filed"))
    return Scenario(goal(f"{when} FILTER(?total >= {limit})"), world, lambda k: invoice(5 * (n + k)), {"s0"})


@scenario
def above_average(n: int) -> Scenario:
    """Act on each amount that is far above the average of all."""
    when = "?x :amount ?a { SELECT (AVG(?b) AS ?mean) { ?i :amount ?b } } FILTER(?a > 3 * ?mean)"
    world = each(n, lambda k: invoice(k, "Filed", 10 + k % 7))
    done = names("i", range(n, n + CHANGES, 2))
    return Scenario(goal(when), world, lambda k: invoice(n + k, amount=12 if k % 2 else 70), done)


@scenario
def budget(n: int) -> Scenario:
    """Pay while the sum of all that was paid stays within a budget, which the last invoice would break."""
    spent = "{ SELECT (SUM(?b) AS ?spent) { ?i :status :Done ; :amount ?b } }"
    agent = goal(OPEN, f"?x :amount ?a {spent} FILTER(?spent + ?a < {10 * (n + CHANGES)})")
    return Scenario(agent, each(n, invoice), lambda k: invoice(n + k), names("i", range(n + CHANGES - 1)))


@scenario
def total_in_rule(n: int) -> Scenario:
    """A rule sums what is owed to each supplier, and each payment changes that."""
    owed = "{ SELECT ?s (SUM(?a) AS ?total) { ?i :supplier ?s ; :amount ?a ; :status :Open } GROUP BY ?s }"
    agent = goal(OPEN, "?x :supplier/:owed ?owed FILTER(?owed >= 10)") + rule(owed, "?s :owed ?total")
    return Scenario(agent, each(n, invoice), lambda k: invoice(n + k), names("i", range(n + CHANGES)))


@scenario
def sliding_window(n: int) -> Scenario:
    """Act on a sensor with five alarms in five minutes. Only one of two sensors has them so often."""
    recent = '?r :of ?x ; :at ?t FILTER(?t > NOW() - "PT5M"^^xsd:dayTimeDuration)'
    when = f"{{ SELECT ?x (COUNT(?r) AS ?count) {{ {recent} }} GROUP BY ?x }} FILTER(?count >= 5)"
    world = each(n, lambda k: f":r{k} :of :s{k % 2} ; :at {minute(-10 - k)} .")

    def change(k: int) -> str:
        return "".join(f":q{k}-{s} :of :s{s} ; :at {minute(k + 1)} . " for s in range(1 + k % 2))

    return Scenario(goal(when), world, change, {"s0"})


@scenario
def cheapest_offer(n: int) -> Scenario:
    """Give each invoice the cheapest offer that is not taken. The offers run out before the last."""
    free = "?o :price ?price FILTER NOT EXISTS { ?other :took ?o }"
    agent = goal(OPEN, free, effect="?x :took ?o", plan='eng:orderBy "?price" ;')
    world = each(2 * n, lambda k: f":o{k} :price {k} .") + each(n, invoice)
    world += each(n - CHANGES + 1, lambda k: f":Rival :took :o{2 * k} .")
    return Scenario(agent, world, lambda k: invoice(n + k), names("i", range(n + CHANGES - 1)))


@scenario
def latest_reading(n: int) -> Scenario:
    """Act on a sensor whose latest reading is high. The other sensor's high readings are all older."""
    when = "?r :of ?x ; :at ?t ; :value ?v FILTER NOT EXISTS { ?q :of ?x ; :at ?u FILTER(?u > ?t) } FILTER(?v > 99)"
    world = each(n, lambda k: f":r{k} :of :s{k % 2} ; :at {minute(-k)} ; :value {100 if k > 1 else 1} .")

    def change(k: int) -> str:
        return f":q{k} :of :s0 ; :at {minute(k + 1)} ; :value {100 if k == CHANGES - 1 else 1} ."

    return Scenario(goal(when), world, change, {"s0"})


@scenario
def latest_by_max(n: int) -> Scenario:
    latest = "{ SELECT ?x (MAX(?u) AS ?t) { ?q :of ?x ; :at ?u } GROUP BY ?x }"
    when = f"{latest} ?r :of ?x ; :at ?t ; :value ?v FILTER(?v > 99)"
    return replace(latest_reading(n), agent=goal(when))


@scenario
def latest_by_limit(n: int) -> Scenario:
    """Act on the sensor that has the latest of all readings, if that is high."""
    when = "{ SELECT ?x ?v { ?r :of ?x ; :at ?t ; :value ?v } ORDER BY DESC(?t) LIMIT 1 } FILTER(?v > 99)"
    return replace(latest_reading(n), agent=goal(when))


def rising(n: int, agent: str) -> Scenario:
    """Many large invoices wait on a level, which at the last change rises enough for the one small one."""
    world = each(n, lambda k: invoice(k, amount=1000 + k if k else 100)) + ":Account :level 1 ."
    return Scenario(agent, world, lambda k: f":Account :level {100 if k == CHANGES - 1 else k + 2} .", {"i0"})


@scenario
def shared_balance(n: int) -> Scenario:
    return rising(n, goal(OPEN, "?x :amount ?a . :Account :level ?b BIND(?b - ?a AS ?rest) FILTER(?rest >= 0)"))


@scenario
def shared_limit_in_goal(n: int) -> Scenario:
    return rising(n, goal(f"{OPEN} ; :amount ?a . :Account :level ?b FILTER(?a <= ?b)"))


@scenario
def tasks_that_wait(n: int) -> Scenario:
    return rising(n, goal(OPEN, "?x :amount ?a", task='eng:waitFor ":Account :level ?b FILTER(?a <= ?b)" ;'))


@scenario
def unapproved(n: int) -> Scenario:
    """Every invoice waits for approval and has its amount reserved, while the balance moves."""
    context = "?x :amount ?a . :Account :level ?b FILTER(?a <= ?b) BIND(?b - ?a AS ?rest)"
    agent = goal(OPEN, context, effect=":Account :level ?rest", plan="eng:needsApproval true ;")
    return Scenario(
        agent, each(n, invoice) + f":Account :level {20 * n} .", lambda k: f":Account :level {19 * n - k} .", set()
    )


@scenario
def one_more_unapproved(n: int) -> Scenario:
    """Another invoice joins the many that have their amounts reserved."""
    return replace(unapproved(n), change=lambda k: invoice(n + k))


@scenario
def budget_spent(n: int) -> Scenario:
    """Large invoices wait for a budget that has no room for them, while small ones are paid."""
    spent = "{ SELECT (SUM(?b) AS ?spent) { ?i :status :Done ; :amount ?b } }"
    agent = goal(OPEN, f"?x :amount ?a {spent} FILTER(?spent + ?a <= 500)")
    world = each(n, lambda k: invoice(k, amount=1000))
    return Scenario(agent, world, lambda k: invoice(n + k), names("i", range(n, n + CHANGES)))


def referenced(n: int, agent: str) -> Scenario:
    """Payments come in for some of many invoices, which they name by a text."""
    world = each(n, lambda k: f'{invoice(k)} :i{k} :number "R{k}" . :p{k} :reference "other {k}" .')
    return Scenario(agent, world, lambda k: f':q{k} :reference "R{k}" .', names("i", range(CHANGES)))


@scenario
def join_by_filter(n: int) -> Scenario:
    return referenced(n, goal(f"{OPEN} ; :number ?a . ?p :reference ?b FILTER(LCASE(?a) = LCASE(?b))"))


@scenario
def join_by_filter_in_exists(n: int) -> Scenario:
    return referenced(n, goal(f"{OPEN} ; :number ?a FILTER EXISTS {{ ?p :reference ?b FILTER(?a = ?b) }}"))


@scenario
def join_by_filter_in_context(n: int) -> Scenario:
    return referenced(n, goal(OPEN, "?x :number ?a . ?p :reference ?b FILTER(?a = ?b)"))


@scenario
def join_on_two_properties(n: int) -> Scenario:
    """Find an invoice that came twice: from the same one of five suppliers, with the same number."""
    when = f"{OPEN} ; :supplier ?s ; :number ?a . ?y :supplier ?s ; :number ?a FILTER(?x != ?y)"
    world = each(n, lambda k: f"{invoice(k, 'Filed')} :i{k} :number {k} .")
    done = names("i", range(n, n + CHANGES))
    return Scenario(goal(when), world, lambda k: f"{invoice(n + k)} :i{n + k} :number {(n + k) % 5} .", done)


@scenario
def computed_key(n: int) -> Scenario:
    agent = goal(f'?row :number ?no BIND(IRI(CONCAT("{NAMESPACE}i", ?no)) AS ?x)', "?x :checked true")
    world = each(n, lambda k: f':row{k} :number "{k}" .')
    return Scenario(agent, world, lambda k: f":i{k} :checked true .", names("i", range(CHANGES)))


@scenario
def date_as_text(n: int) -> Scenario:
    agent = goal("?x :due ?d FILTER(?d <= SUBSTR(STR(NOW()), 1, 10))")
    world = each(n, lambda k: f':i{k} :due "2027-01-01" .')
    return Scenario(agent, world, lambda k: f':j{k} :due "2026-05-15" .', names("j", range(CHANGES)))


@scenario
def sparql_guardrail(n: int) -> Scenario:
    query = "SELECT $this { $this :status :Done ; :supplier/:blocked true }"
    agent = goal(OPEN) + f':Shape a sh:NodeShape ; sh:targetClass :Invoice ; sh:sparql [ sh:select "{query}" ] .'
    done = names("i", (k for k in range(n, n + CHANGES) if k % 5))
    return Scenario(
        agent, each(n, lambda k: invoice(k, "Filed")) + ":s0 :blocked true .", lambda k: invoice(n + k), done
    )


@scenario
def total_in_guardrail(n: int) -> Scenario:
    total = "{ SELECT (SUM(?a) AS ?total) { ?i :status :Done ; :amount ?a } }"
    query = f"SELECT $this {{ {total} FILTER(?total >= {10 * (n + CHANGES)}) }}"
    agent = goal(OPEN) + f':Shape a sh:NodeShape ; sh:targetNode :Budget ; sh:sparql [ sh:select "{query}" ] .'
    return Scenario(agent, each(n, invoice), lambda k: invoice(n + k), names("i", range(n + CHANGES - 1)))


@scenario
def bad_values(n: int) -> Scenario:
    world = each(n, lambda k: invoice(k, amount='"n/a"'))
    done = names("i", range(n, n + CHANGES))
    return Scenario(goal(f"{OPEN} ; :amount ?a FILTER(?a > 5)"), world, lambda k: invoice(n + k), done)


@scenario
def bad_values_in_context(n: int) -> Scenario:
    return replace(bad_values(n), agent=goal(OPEN, "?x :amount ?a FILTER(?a > 5)"))


@scenario
def support_replaced(n: int) -> Scenario:
    """A whole grid is live by a rule, and is fed now from one source and now from another."""
    agent = goal(f":n{n} :live true ; :name ?x") + rule("?a :live true ; :feeds ?b", "?b :live true")
    world = f":g :live true . :h :live true . :n{n} :name :Last ." + each(n, lambda k: f":n{k // 4} :feeds :n{k + 1} .")
    return Scenario(agent, world, lambda k: f":{'gh'[k % 2]} :feeds :n0 .", {"Last"}, replaces=True)


def measure(case: Scenario, *, reopens: bool) -> tuple[float, list[float]]:
    """Return the seconds of the first load and run, and those of each change. Fails if the answer is wrong.

    With `reopens`, each load and each run opens and closes the agent, as a command does.
    """
    gc.collect()  # or a change might pay for the garbage of earlier scenarios
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        (file := Path(folder, "agent.ttl")).write_text(PREFIXES + AGENT + case.agent)
        opened = partial(Agent, file, store=Path(folder, "store"))
        kept = None if reopens else stack.enter_context(opened(now=START))

        def agent_at(now: datetime) -> AbstractContextManager[Agent]:
            if kept is None:
                return opened(now=now)
            kept.now = now
            return nullcontext(kept)

        def cost(text: str, source: str, now: datetime, *, append: bool) -> float:
            began = time.process_time()
            if text or not append:
                with agent_at(now) as agent:
                    agent.load(text=PREFIXES + text, source=source, append=append)
            with agent_at(now) as agent:
                agent.run()
            return time.process_time() - began

        first = cost(case.world, "world", START, append=False)
        times = [START + timedelta(minutes=k + 1) for k in range(CHANGES)]
        costs = [cost(case.change(k), "news", now, append=not case.replaces) for k, now in enumerate(times)]
        with agent_at(times[-1]) as agent:
            rows = agent.query(f"SELECT ?x {{ ?x <{NAMESPACE}status> <{NAMESPACE}Done> }}", scope="world")
            done = {str(row["x"]).removeprefix(NAMESPACE) for row in rows}
    if done != case.done:
        raise SystemExit(
            f"Wrong answer. Missing: {sorted(case.done - done)[:5]}. Extra: {sorted(done - case.done)[:5]}."
        )
    return first, costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(SCENARIOS)}")
    parser.add_argument("--size", type=int, default=300, metavar="N")
    options = parser.parse_args()
    if unknown := set(options.names) - SCENARIOS.keys():
        parser.error(f"there is no scenario {', '.join(sorted(unknown))}")
    small, large = options.size, 10 * options.size
    sizes = f"{small:,} | {large:,} | Ratio"
    print(f"| Pattern | Kept open: {sizes} | Reopened: {sizes} | Slowest | First run: {small:,} | {large:,} |")
    print(f"{'|---' * 10}|")
    for name in options.names or SCENARIOS:
        cells = []
        for reopens in (False, True):
            cases = (SCENARIOS[name](size) for size in (small, large))
            (first, costs), (large_first, large_costs) = (measure(case, reopens=reopens) for case in cases)
            cells += [span(median(costs)), span(median(large_costs)), f"{median(large_costs) / median(costs):.1f}"]
        cells += map(span, (max(large_costs), first, large_first))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
