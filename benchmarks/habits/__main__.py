"""python -m benchmarks.habits [--jobs N] [--latency SECONDS] [--model NAME --url URL [--guided]]"""

import argparse
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from bdi_engine import Agent
from bdi_engine.deliberation.chat import ChatModel
from benchmarks.habits.script import scripted_model
from benchmarks.habits.shop import Shop

HERE = Path(__file__).parent


@dataclass
class Job:
    calls: int
    tokens: int
    seconds: float
    is_right: bool  # the shop has the order as it was requested, under the number that the agent believes


def requests(count):
    draw = random.Random(1)
    for number in range(count):
        yield f"R-{number}", f"SKU-{draw.randrange(10**5):05}", draw.randrange(1, 10), f"{number + 1} Mill Lane"


def run_jobs(count, model, *, learns):
    """One after the other, on a store on disk. The checkout changes halfway. Returns the jobs and the habits."""
    shop, jobs = Shop(), []
    os.environ["SHOP_URL"] = shop.url
    try:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            shutil.copy(HERE / "actions.py", folder)
            turtle = (HERE / "agent.ttl").read_text(encoding="utf-8") + f"ex:Buy eng:learns {str(learns).lower()} .\n"
            (folder / "agent.ttl").write_text(turtle, encoding="utf-8")
            with Agent(folder / "agent.ttl", store=folder / "store", model=model) as agent:
                for place, request in enumerate(requests(count)):
                    shop.asks_for_terms = place >= count // 2
                    jobs.append(run_job(agent, shop, *request))
                ordered = Counter(address for _, address in shop.orders.values())
                assert max(ordered.values(), default=1) == 1, "something was ordered twice"
                return jobs, agent.habits()
    finally:
        shop.close()


def run_job(agent, shop, name, sku, quantity, street):
    turtle = f"""@prefix ex: <https://example.org/buying#> .
        ex:{name} a ex:Request ; ex:sku "{sku}" ; ex:quantity {quantity} ; ex:site ex:site-{name} .
        ex:site-{name} ex:street "{street}" ."""
    began = time.perf_counter()
    agent.load(text=turtle, source=name)
    cost = agent.run().cost
    seconds = time.perf_counter() - began
    numbers = [row.number for row in agent.query(f"SELECT ?number {{ ex:{name} ex:orderNumber ?number }}")]
    return Job(cost.calls, cost.tokens, seconds, [shop.orders[n] for n in numbers] == [({sku: quantity}, street)])


def break_even(exploring, habitual):
    """The first job from which on habits have always taken fewer calls in all."""
    saved = accumulate((one.calls - other.calls for one, other in zip(exploring, habitual, strict=True)), initial=0)
    behind = max(number for number, calls in enumerate(saved) if calls <= 0)
    return behind + 1 if behind < len(exploring) else None


def table(exploring, habitual):
    def row(name, measure, form=",.0f", *, ratio=True):
        one, other = measure(exploring), measure(habitual)
        return f"| {name} | {one:{form}} | {other:{form}} | {f'{one / other:.1f}' if ratio and other else ''} |"

    def milliseconds(jobs):
        return [job.seconds * 1000 for job in jobs]

    return [
        "| | Exploring each time | With habits | Ratio |",
        "|---|---|---|---|",
        row("Jobs done right", lambda jobs: sum(job.is_right for job in jobs), ratio=False),
        row("Jobs that asked the model", lambda jobs: sum(job.calls > 0 for job in jobs)),
        row("Model calls", lambda jobs: sum(job.calls for job in jobs)),
        row("Tokens", lambda jobs: sum(job.tokens for job in jobs)),
        row("Mean time for a job, ms", lambda jobs: statistics.mean(milliseconds(jobs))),
        row("Median, ms", lambda jobs: statistics.median(milliseconds(jobs))),
        row("Standard deviation, ms", lambda jobs: statistics.stdev(milliseconds(jobs)), ",.1f"),
        row("Interquartile range, ms", lambda jobs: _middle_half(milliseconds(jobs)), ",.1f"),
    ]


def _middle_half(values):
    low, _, high = statistics.quantiles(values, n=4)
    return high - low


def main():
    parser = argparse.ArgumentParser(description="Habits against exploring each time.")
    parser.add_argument("--jobs", type=int, default=100)
    parser.add_argument("--latency", type=float, default=0, help="seconds that the scripted model takes for a call")
    parser.add_argument("--model", help="a real model's name, in place of the script")
    parser.add_argument("--url", default="http://127.0.0.1:8080/v1", help="its Chat Completions service")
    parser.add_argument("--guided", action="store_true", help="count its time and tokens, but take the script's steps")
    given = parser.parse_args()
    if given.jobs < 4 or (given.guided and not given.model):
        parser.error("--jobs takes 4 or more, and --guided needs --model")
    real = given.model and ChatModel(given.model, given.url, timeout=600, max_tokens=200)
    is_scripted = given.guided or not real

    def model():
        return scripted_model(given.latency, real) if is_scripted else real

    habitual, habits = run_jobs(given.jobs, model(), learns=True)
    exploring, _ = run_jobs(given.jobs, model(), learns=False)
    asked = {number: job.calls for number, job in enumerate(habitual, 1) if job.calls}
    source = f"scripted, {given.latency:g} s a call, with 4 characters counted as a token"
    if real:
        source = f"{given.model}{', for time and tokens only; the steps are scripted' * given.guided}"
    print(f"{given.jobs} jobs; the checkout changes at job {given.jobs // 2 + 1}. Model: {source}.\n")
    print("\n".join(table(exploring, habitual)))
    print(f"\nHabits have taken fewer calls in all from job: {break_even(exploring, habitual) or 'none'}.")
    print(
        f"With habits, the model was asked in: {', '.join(f'job {n} (calls: {calls})' for n, calls in asked.items())}."
    )
    for habit in habits:
        print(
            f"{habit.name}: {', '.join(habit.steps)}; {habit.state}, done {habit.successes}, failed {habit.failures}."
        )
    if is_scripted:
        assert all(job.is_right for job in (*exploring, *habitual)), "a job went wrong"
        assert list(asked) == [1, given.jobs // 2 + 1], (
            "the model was asked for more than one exploration and one repair"
        )


if __name__ == "__main__":
    main()
