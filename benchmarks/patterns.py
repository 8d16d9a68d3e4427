"""What one small change costs for each kind of pattern, in a world of N things and in one of 10 N.

A scenario is a function of N, marked with `@scenario`. Every plan's effect is `?x :status :Done`, so the answer that is
checked is the set of things that are done. Times are CPU times of a load and a run, with the store on disk.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from bdi_engine import Agent
from benchmarks.table import span

NAMESPACE = "https://example.org/patterns#"
PREFIXES = f"""@prefix : <{NAMESPACE}> . @prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
AGENT = ":Clerk a bdi:Agent . :status a owl:FunctionalProperty . :amount a owl:FunctionalProperty .\n"
START = datetime(2026, 5, 15, tzinfo=UTC)
CHANGES = 9  # a minute apart, the first a minute after START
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


def goal(when: str, context: str = "", *, effect: str = "", plan: str = "") -> str:
    """Return a goal for each ?x, and its plan. `effect` is asserted too, and `plan` is more Turtle about the plan."""
    condition = f'eng:context """{context} """ ;' if context else ""
    return f''':Goal a bdi:Goal ; eng:forEach "?x" ; eng:when """{when} """ .
        :Plan a bdi:Plan ; bdi:addresses :Goal ; {condition} {plan}
            eng:tasks ( [ eng:assert "?x :status :Done . {effect}" ] ) .\n'''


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


def measure(case: Scenario) -> tuple[float, float]:
    """Return the seconds of the first load and run, and the median of a change. Fails if the answer is wrong."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "agent.ttl")).write_text(PREFIXES + AGENT + case.agent)
        with Agent(file, store=Path(folder, "store"), now=START) as agent:

            def cost(text: str, source: str, *, append: bool) -> float:
                began = time.process_time()
                if text or not append:
                    agent.load(text=PREFIXES + text, source=source, append=append)
                agent.run()
                return time.process_time() - began

            first, costs = cost(case.world, "world", append=False), []
            for k in range(CHANGES):
                agent.now = START + timedelta(minutes=k + 1)
                costs.append(cost(case.change(k), "news", append=not case.replaces))
            rows = agent.query(f"SELECT ?x {{ ?x <{NAMESPACE}status> <{NAMESPACE}Done> }}", scope="world")
            done = {str(row["x"]).removeprefix(NAMESPACE) for row in rows}
    if done != case.done:
        raise SystemExit(
            f"Wrong answer. Missing: {sorted(case.done - done)[:5]}. Extra: {sorted(done - case.done)[:5]}."
        )
    return first, median(costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(SCENARIOS)}")
    parser.add_argument("--size", type=int, default=300, metavar="N")
    options = parser.parse_args()
    if unknown := set(options.names) - SCENARIOS.keys():
        parser.error(f"there is no scenario {', '.join(sorted(unknown))}")
    small, large = options.size, 10 * options.size
    print(f"| Pattern | A change among {small:,} | among {large:,} | Ratio | First run of {small:,} | of {large:,} |")
    print("|---|---|---|---|---|---|")
    for name in options.names or SCENARIOS:
        (first, change), (large_first, large_change) = (measure(SCENARIOS[name](size)) for size in (small, large))
        cells = span(change), span(large_change), f"{large_change / change:.1f}", span(first), span(large_first)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
