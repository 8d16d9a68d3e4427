"""The measurements. Each checks its answer, and is meant to run in a process of its own."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import pyoxigraph

from bdi_engine import Agent
from benchmarks.invoices import HEAD, NOW, Bill, Job

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
ACHIEVED = 'SELECT (COUNT(*) AS ?n) { ?desire a bdi:Desire ; eng:status "achieved" }'
QUERIES = {
    "total of the open invoices": "SELECT (SUM(?a) AS ?n) { ?i ex:status ex:Open ; ex:amount ?a }",
    "invoices of blocked suppliers": "SELECT ?i ?a { ?s ex:blocked true . ?i ex:supplier ?s ; ex:amount ?a }",
    "largest ten": "SELECT ?i ?a { ?i a ex:Invoice ; ex:amount ?a FILTER(?a > 9000) } ORDER BY DESC(?a) ?i LIMIT 10",
    "one invoice": "SELECT ?s ?a { ex:THIS ex:supplier ?s ; ex:amount ?a }",
    "one invoice, comparing times": """SELECT ?a {
        ex:THIS ex:amount ?a ; ex:due ?due FILTER(?due > "2026-01-01T00:00:00Z"^^xsd:dateTime) }""",
    "one invoice, all that is said of it": "SELECT ?p ?o { ex:THIS ?p ?o }",
}


def alone(measure: Callable[..., Any], *arguments: object) -> Any:
    """In a new process, so that no measurement inherits another's caches or memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def expect(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"Wrong answer: {what}.")


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run_command(folder: Path, *arguments: str, now: str = NOW) -> tuple[float, str]:
    """Seconds for a whole command, start-up included, and what it said: standard output, then standard error."""
    command = [sys.executable, "-m", "bdi_engine", *arguments, "--store", ".bdi", "--now", now]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    seconds = time.perf_counter() - started
    expect(done.returncode == 0, f"bdi {arguments[0]} failed: {done.stdout[-500:]}{done.stderr[-2000:]}")
    return seconds, done.stdout + done.stderr


def bdi(folder: Path, *arguments: str, expecting: str = "", now: str = NOW) -> float:
    seconds, said = run_command(folder, *arguments, now=now)
    expect(expecting.lower() in said.lower(), f"bdi {arguments[0]} did not say {expecting}")
    return seconds


def count_achieved(folder: Path, expected: int, now: str = NOW) -> float:
    """Seconds for a `bdi query` of the record."""
    return bdi(folder, "query", ACHIEVED, "--format", "csv", expecting=f"n\n{expected}\n", now=now)


def peak_megabytes() -> float | None:
    """Of the commands that this process has run. Windows does not say."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def check(job: Job, agent: Agent) -> None:
    paid = [row.i.rpartition("#")[2] for row in agent.query("SELECT ?i { ?i ex:status ex:Paid }")]
    [(balance,)] = agent.query("SELECT ?b { ex:Account ex:balance ?b }")
    job.check(paid, balance)


class Run(NamedTuple):
    seconds: float
    megabytes: float | None
    first_query: float


def whole_run(folder: Path, size: int) -> Run:
    job = Job(size)
    seconds = bdi(job.write(folder), "run", "agent.ttl", "world.ttl")
    run = Run(seconds, peak_megabytes(), count_achieved(folder, len(job.paid)))
    with Agent(store=folder / ".bdi", now=NOW) as agent:
        check(job, agent)
    return run


def batched_run(folder: Path, size: int) -> tuple[float, float | None]:
    """Seconds and megabytes for `bdi run`, paying in batches of 500."""
    job = Job(size)
    seconds, megabytes = bdi(job.write(folder, batched=True), "run", "agent.ttl", "world.ttl"), peak_megabytes()
    sent = [line.split() for line in (folder / "bank.txt").read_text(encoding="utf-8").splitlines()]
    expect(
        sent == [job.paid[n : n + 500] for n in range(0, len(job.paid), 500)], "the batches are not as they should be"
    )
    with Agent(store=folder / ".bdi", now=NOW) as agent:
        check(job, agent)
    return seconds, megabytes


def run_in_memory(folder: Path, size: int) -> float:
    job = Job(size)
    job.write(folder)
    started = time.perf_counter()
    with Agent(folder / "agent.ttl", now=NOW) as agent:
        agent.load(folder / "world.ttl")
        agent.run()
        seconds = time.perf_counter() - started
        check(job, agent)
    return seconds


def one_more_invoice(folder: Path, size: int, on_disk: bool) -> float:
    """The median of 100, each loaded and paid by itself. A store on disk is opened anew first."""
    job = Job(size, ample=True)
    job.write(folder)
    agent = Agent(folder / "agent.ttl", store=folder / ".bdi" if on_disk else None, now=NOW)
    agent.load(folder / "world.ttl")
    agent.run()
    if on_disk:
        agent.close()
        agent = Agent(folder / "agent.ttl", store=folder / ".bdi", now=NOW)
    times = []
    with agent:
        for number in range(100):
            text = HEAD + Bill(f"NEW-{number:03}", 0, 10, True).turtle()
            started = time.perf_counter()
            agent.load(text=text, source="mail", append=True)
            agent.run()
            times.append(time.perf_counter() - started)
            job.paid.append(f"NEW-{number:03}")
            job.closing -= 10
        check(job, agent)
    return median(times)


def commands_at_rest(folder: Path, size: int) -> dict[str, float]:
    """On the store that `whole_run` left in the folder."""
    paid = Job(size).paid[-1]
    commands = {
        "explain": lambda: bdi(folder, "explain", paid, expecting="world.ttl"),
        "status": lambda: bdi(folder, "status", expecting="pending"),
        "run": lambda: bdi(folder, "run", "agent.ttl", "world.ttl", expecting="no news"),
    }
    return {name: median(command() for _ in range(3)) for name, command in commands.items()}


def queries(folder: Path) -> dict[str, tuple[float, float]]:
    """Ours and a plain store's, with every value read, on the store that `whole_run` left in the folder."""
    times = {}
    with Agent(store=folder / ".bdi", now=NOW) as agent:
        plain, prefixes = pyoxigraph.Store(folder / "plain"), agent.prefixes
        plain.bulk_load(agent.export(format="ntriples"), pyoxigraph.RdfFormat.N_TRIPLES)

        def ours(query: str) -> list[tuple[str | None, ...]]:
            return list(agent.query(query).terms)

        def theirs(query: str) -> list[tuple[str | None, ...]]:
            return [tuple(map(str, row)) for row in plain.query(query, prefixes=prefixes)]

        for name, form in QUERIES.items():
            numbers = range(999 if "THIS" in form else 9)
            asked = [form.replace("THIS", f"INV-{7 * number:07}") for number in numbers]
            pairs = [(timed(partial(ours, query)), timed(partial(theirs, query))) for query in asked]
            times[name] = median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)
            for query in set(asked):
                expect(ours(query) and sorted(ours(query)) == sorted(theirs(query)), f"the stores differ on '{name}'")
    return times


def loading(folder: Path, triples: int) -> dict[str, float]:
    Job(triples // 5).write(folder)
    plain = pyoxigraph.Store(folder / "plain")
    times = {"oxigraph": timed(lambda: plain.bulk_load(path=folder / "world.ttl"))}
    times["first"] = bdi(folder, "load", "world.ttl", expecting=f"{len(plain):,}")
    times["again"] = bdi(folder, "load", "world.ttl", expecting="no news")
    with (folder / "world.ttl").open("a", encoding="utf-8") as file:
        file.write("ex:Late a ex:Invoice .\n")
    times["parse"] = timed(lambda: sum(1 for _ in pyoxigraph.parse(path=folder / "world.ttl")))
    times["changed"] = bdi(folder, "load", "world.ttl", expecting="1 new statement")
    return times


def building_day(folder: Path, zones: int, hours: int) -> list[float]:
    """The median seconds for a minute's readings, in each hour. Each zone is warm for 20 minutes once a day."""
    folder.mkdir()
    head, minutes = "@prefix hvac: <https://example.org/hvac#> .", []
    starts = [zone * (hours * 60 - 21) // zones for zone in range(zones)]
    with contextlib.chdir(folder), Agent(EXAMPLES / "climate/agent.ttl", store=".bdi", now=NOW) as agent:
        settings = (f"hvac:Z{zone} hvac:setpoint 24 ; hvac:damper 30 ." for zone in range(zones))
        agent.load(text=head + "".join(settings), source="zones")
        for minute in range(hours * 60):
            agent.now = datetime.fromisoformat(NOW) + timedelta(minutes=minute)
            levels = (25 if 0 <= minute - start < 20 else 21 for start in starts)
            text = "".join(f"hvac:Z{z} hvac:temperature {t}.{(minute + z) % 9 + 1} ." for z, t in enumerate(levels))
            started = time.perf_counter()
            agent.load(text=head + text, source="sensors")
            expect(agent.run().ok, f"minute {minute} had a problem")
            minutes.append(time.perf_counter() - started)
        commands = Path("commands.log").read_text(encoding="utf-8").splitlines()
    wanted = [f"damper https://example.org/hvac#Z{zone} {to}" for zone in range(zones) for to in (100, 30)]
    expect(sorted(commands) == sorted(wanted), "each damper should open and close once")
    return [median(minutes[hour * 60 :][:60]) for hour in range(hours)]


def humidity(folder: Path, readings: Path) -> tuple[float, float | None]:
    folder.mkdir()
    seconds = bdi(folder, "run", os.fspath(EXAMPLES / "humidity/agent.ttl"), os.fspath(readings))
    with Agent(store=folder / ".bdi", now=NOW) as agent:
        expect(len(agent.query("SELECT ?day { [] home:day ?day }")) == 10, "there were 10 damp days")
    return seconds, peak_megabytes()


def inference(folder: Path, ontology: Path, building: Path) -> tuple[float, float]:
    """Brick with Soda Hall on disk, then the median for one more sensor."""
    sensors = "SELECT ?s { ?s a brick:Temperature_Sensor FILTER(CONTAINS(STR(?s), 'building_example')) }"
    with Agent(store=folder / ".bdi", now=NOW) as agent:
        seconds = timed(lambda: agent.load(ontology, building))
        expect(len(agent.query(sensors)) == 240, "Soda Hall has 240 temperature sensors")
        head = "".join(f"@prefix {name}: <{agent.prefixes[name]}> ." for name in ("brick", "soda_hall"))
        more = "soda_hall:new{0} a brick:Zone_Air_Temperature_Sensor ; brick:isPointOf soda_hall:vav_C180 ."
        times = [
            timed(lambda n=n: agent.load(text=head + more.format(n), source="new", append=True)) for n in range(21)
        ]
        expect(len(agent.query(sensors)) == 261, "21 sensors were added")
    return seconds, median(times)


def owlrl_closure(ontology: Path, building: Path) -> float:
    import owlrl
    import rdflib

    graph = rdflib.Graph().parse(ontology).parse(building)
    return timed(lambda: owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph))


def reasonable_closure(*files: Path) -> float:
    import reasonable

    def load_and_reason() -> None:
        reasoner = reasonable.PyReasoner()
        for file in files:
            reasoner.load_file(os.fspath(file))
        expect(reasoner.reason(), "reasonable concluded nothing")

    return timed(load_and_reason)
