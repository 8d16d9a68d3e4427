"""Whether memory, disk and time stay flat as an agent's history grows. Memory is read from /proc, so this needs Linux.

Every answer is checked, and the figures are printed as a Markdown table.
"""

import argparse
import asyncio
import contextlib
import random
import re
import tempfile
import time
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bdi_engine import Agent
from benchmarks.invoices import CLERK, HEAD, NOW, Bill
from benchmarks.measures import ACHIEVED, alone, bdi, count_achieved, expect, run_command, timed
from benchmarks.serving import Connection, served
from benchmarks.table import Row, beside, print_table, span

AMOUNT, OPENING = 10, 10**9
ACCOUNT = f"{HEAD}ex:Account ex:balance {OPENING} ."
PAID = "SELECT (COUNT(*) AS ?n) { ?bill ex:status ex:Paid }"
BALANCE = "SELECT ?funds { ex:Account ex:balance ?funds }"
SENSOR = """
ex:reading a owl:FunctionalProperty .
ex:Cool a bdi:Goal ; eng:forEach "?sensor" ; eng:when "?sensor ex:reading ?level FILTER(?level < 0)" .
ex:Note a bdi:Plan ; bdi:addresses ex:Cool ; eng:tasks ( [ eng:assert "?sensor ex:noted true" ] ) .
"""
SHARES = (10, 50, 100)
CLIENTS, PAUSE = 2, 0.05


def moment(second: float) -> str:
    return (datetime.fromisoformat(NOW) + timedelta(seconds=second)).isoformat()


def invoice(number: int) -> str:
    return HEAD + Bill(f"INV-{number:07}", 0, AMOUNT, True).turtle()


def reading(number: int) -> str:
    return f"ex:Sensor ex:reading {number} ."


def write_agent(folder: Path, more: str = "") -> Path:
    (folder / "agent.ttl").write_text(HEAD + CLERK + more, encoding="utf-8")
    return folder / "agent.ttl"


def right_answers(decisions: int) -> dict[str, int]:
    return {PAID: decisions, ACHIEVED: decisions, BALANCE: OPENING - AMOUNT * decisions}


def megabytes(process: int | str, file: str, field: str) -> float:
    """Nothing, if the process has ended."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if found := re.search(rf"^{field}:\s+(\d+) kB", Path(f"/proc/{process}/{file}").read_text(), re.MULTILINE):
            return int(found[1]) / 1024
    return 0


def family(process: int) -> Iterator[int]:
    """A process and its descendants."""
    yield process
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            with contextlib.suppress(FileNotFoundError):
                for child in children.read_text().split():
                    yield from family(int(child))


def bytes_of(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total


class Course:
    """The time of each of an agent's cycles, and its memory after each hundredth of them."""

    def __init__(self, size: int, gauges: dict[str, Callable[[], float]]) -> None:
        self.times, self._size, self._gauges = array("d"), size, gauges
        self._memory: dict[str, list[float]] = {name: [] for name in gauges}

    @contextlib.contextmanager
    def cycle(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.times.append(time.perf_counter() - started)
        for name, samples in self._memory.items():
            if missing := len(self.times) * 100 // self._size - len(samples):
                samples += [self._gauges[name]()] * missing

    def rows(self, title: str, store: Path) -> list[Row]:
        rows = [first_and_last(f"{title}: a cycle", self.times, self._size // 10)]
        for name, samples in self._memory.items():
            tenth, half, end = (samples[share - 1] for share in SHARES)
            earlier = f"at 10%: {tenth:,.0f} MB; at 50%: {half:,.0f} MB; highest sample: {max(samples):,.0f} MB"
            rows.append((f"{name}, at the end", f"{end:,.0f} MB", earlier, f"{end / tenth:.2f}"))
        journal = bytes_of([store / "journal.sqlite", store / "journal.sqlite-wal"]) / self._size / 1000
        whole = f"whole store: {bytes_of(store.rglob('*')) / self._size / 1000:,.2f} kB"
        return [*rows, ("journal, a decision", f"{journal:,.2f} kB" if journal else "none", whole, "")]


def first_and_last(name: str, times: Sequence[float], count: int) -> Row:
    return beside(f"{name}, last {count:,}", median(times[-count:]), f"first {count:,}", median(times[:count]))


def peak(name: str, process: int | str = "self") -> Row:
    return name, f"{megabytes(process, 'status', 'VmHWM'):,.0f} MB", "", ""


@contextlib.contextmanager
def open_clerk(folder: Path, more: str = "") -> Iterator[Agent]:
    with Agent(write_agent(folder, more), store=folder / ".bdi", now=NOW) as agent:
        agent.load(text=ACCOUNT, source="bank")
        yield agent


def cycle(agent: Agent, second: int, text: str, decisions: int) -> None:
    agent.now = moment(second)
    agent.load(text=text, source="feed", append=True)
    report = agent.step()
    expect(report.ok and len(report.desires) == decisions, f"cycle {second} should make {decisions} decisions")


def live(folder: Path, size: int) -> list[Row]:
    """Nothing is queried until all else is measured, so the projection plays no part before the last two rows."""
    course = Course(size, {"resident memory": partial(megabytes, "self", "status", "VmRSS")})
    with open_clerk(folder) as agent:
        for number in range(size):
            with course.cycle():
                cycle(agent, number, invoice(number), decisions=1)
        rows = [*course.rows(f"{size:,} decisions, one at a time", folder / ".bdi"), peak("peak resident memory")]

        def check() -> None:
            for query, right in right_answers(size).items():
                expect([tuple(row) for row in agent.query(query)] == [(right,)], f"{query} should give {right}")

        return [*rows, ("the first queries after that", span(timed(check)), "", ""), peak("peak with those queries")]


async def _decide_while_asked(connect: Callable[[], Connection], course: Course, size: int) -> list[float]:
    """The seconds that each query took. Half ask for the latest decision, which a stale projection would miss."""
    waits: list[float] = []

    async def decide() -> None:
        async with connect() as connection:
            await connection.post("/api/load?source=bank", ACCOUNT)
            for number in range(size):
                with course.cycle():
                    await connection.post("/api/load?source=feed&append=true", invoice(number))
                    await connection.post("/api/run")

    async def ask(dice: random.Random) -> None:
        while not course.times and not deciding.done():
            await asyncio.sleep(PAUSE)
        async with connect() as connection:
            while not deciding.done():
                bill = f"ex:INV-{dice.choice([len(course.times) - 1, dice.randrange(len(course.times))]):07}"
                query = f"SELECT ?a ?b {{ {bill} ex:status ?a . ?desire eng:about {bill} ; eng:status ?b }}"
                started = time.perf_counter()
                rows = await connection.rows(query)
                waits.append(time.perf_counter() - started)
                expect([sorted(row) for row in rows] == [["Paid", "achieved"]], f"{bill} was paid, not {rows}")
                await asyncio.sleep(PAUSE)

    deciding = asyncio.create_task(decide())
    await asyncio.gather(deciding, *(ask(random.Random(seed)) for seed in range(CLIENTS)))
    return waits


async def _check_served(connect: Callable[[], Connection], size: int) -> None:
    async with connect() as connection:
        for query, right in right_answers(size).items():
            expect(await connection.rows(query) == [(str(right),)], f"{query} should give {right}")


def server(folder: Path, size: int) -> list[Row]:
    write_agent(folder)
    with served(folder) as (process, port, token):
        connect, pss = partial(Connection, port, token), partial(megabytes, file="smaps_rollup", field="Pss")
        gauges = {
            "PSS of the agent's process": partial(pss, process),
            "PSS of all its processes": lambda: sum(map(pss, family(process))),
        }
        course = Course(size, gauges)
        waits = asyncio.run(_decide_while_asked(connect, course, size))
        expect(len(list(family(process))) > 1, "/proc should list the server's other processes")
        rows = course.rows(f"{size:,} decisions through `bdi serve`", folder / ".bdi")
        rows.append(peak("peak resident memory of the agent's process", process))
        asyncio.run(_check_served(connect, size))
    return [*rows, first_and_last(f"one of {len(waits):,} queries meanwhile", waits, max(1, len(waits) // 10))]


def _ask_about_the_past(agent: Agent, changes: int) -> dict[str, float]:
    """Each question is about another moment in the middle of the history, so no answer can come from a cache."""

    def query(second: int) -> None:
        rows = agent.query("SELECT ?level { ex:Sensor ex:reading ?level }", at=moment(second + 0.5))
        expect([row.level for row in rows] == [second], f"the reading was {second}")

    def history(_: int) -> None:
        expect(f"has reading {changes - 1}." in str(agent.history("Sensor")), "the history has the last reading")

    def why_not(second: int) -> None:
        said = str(agent.why_not("Sensor", at=moment(second + 0.5)))
        expect(re.search(rf"\b{second}\b", said.partition("\n")[2]), f"why-not should name the reading {second}")

    middle = changes // 2
    times = {"the first `at=` query": timed(partial(query, middle))}
    for name, ask in {"a later `at=` query": query, "`history`": history, "`why_not` with `at=`": why_not}.items():
        times[name] = median(timed(partial(ask, middle + later)) for later in range(1, 10))
    return times


def sensor(folder: Path, size: int) -> tuple[Sequence[float], dict[str, float]]:
    """The seconds for each change, and for questions afterwards: of the open agent, and then as whole commands."""
    with open_clerk(folder, SENSOR) as agent:
        changes = array("d", (timed(partial(cycle, agent, n, HEAD + reading(n), decisions=0)) for n in range(size)))
        times = _ask_about_the_past(agent, size)
    middle, query = size // 2, "SELECT ?level { ex:Sensor ex:reading ?level }"
    commands = {
        "`bdi query --at`": (["query", query, "--format", "csv", "--at", moment(middle)], f"level\n{middle}\n"),
        "`bdi history`": (["history", "Sensor"], f"has reading {size - 1}."),
        "`bdi why-not --at`": (["why-not", "Sensor", "--at", moment(middle)], f" {middle}"),
    }
    for name, (arguments, answer) in commands.items():
        times[name] = median(bdi(folder, *arguments, expecting=answer, now=moment(size)) for _ in range(3))
    return changes, times


def upkeep(folder: Path, size: int) -> dict[str, float]:
    """A reading comes with each invoice. No decision rests on it, so prune can drop all but the last."""
    with open_clerk(folder, SENSOR) as agent:
        for number in range(size):
            cycle(agent, number, invoice(number) + reading(number), decisions=1)
    now = moment(size)

    def back_up() -> float:
        return bdi(folder, "export", "--what", "all", "-o", "backup.nq", now=now)

    def validate() -> float:
        return bdi(folder, "validate", expecting="Nothing is wrong", now=now)

    times = {"`bdi export --what all`, never queried before": back_up()}
    times["`bdi validate` after that"] = validate()
    times["`bdi export --what all` again"] = back_up()
    times["`bdi prune`"], said = run_command(folder, "prune", "--before", now, now=now)
    expect(f"dropped: {size - 1}." in said.replace(",", ""), f"prune should drop {size - 1} readings: {said}")
    times["the first `bdi query` after prune"] = count_achieved(folder, size, now)

    restored = folder / "restored"
    restored.mkdir()
    bdi(restored, "restore", "../backup.nq", now=now)
    count_achieved(restored, size, now)
    return times


class Benchmarks:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def measure(self, measure: Callable[[Path, int], Any], size: int) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            return alone(measure, Path(folder), size)

    def live(self) -> Iterator[Row]:
        yield from self.measure(live, self.options.decisions)

    def server(self) -> Iterator[Row]:
        yield from self.measure(server, self.options.served or self.options.decisions)

    def sensor(self) -> Iterator[Row]:
        few, many = self.options.changes
        (_, small), (changes, large) = self.measure(sensor, few), self.measure(sensor, many)
        yield first_and_last(f"one sensor changed {many:,} times: a change", changes, few)
        for name, seconds in large.items():
            yield beside(f"{name} about it", seconds, f"with {few:,} changes", small[name])

    def upkeep(self) -> Iterator[Row]:
        first, smallest = self.options.stores[0], None
        for size in self.options.stores:
            times = self.measure(upkeep, size)
            for name, seconds in times.items():
                title = f"{size:,} decisions: {name}"
                yield (
                    beside(title, seconds, f"{first:,}", smallest[name]) if smallest else (title, span(seconds), "", "")
                )
            smallest = smallest or times


def main() -> None:
    def size(text: str) -> int:
        if int(text) < 20:
            raise argparse.ArgumentTypeError("the smallest size is 20")
        return int(text)

    parts = ["live", "server", "sensor", "upkeep"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.journal", description=__doc__)
    add = partial(parser.add_argument, type=size, metavar="N")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    add("--decisions", default=100_000, help="live: how many (default: 100,000)")
    add("--served", help="server: how many decisions (default: as --decisions)")
    add("--changes", nargs=2, default=[1_000, 100_000], help="sensor: the short and the long history (1,000 100,000)")
    add("--stores", nargs="+", default=[3_000, 30_000], help="upkeep: the decisions in each store (3,000 30,000)")
    options = parser.parse_args()
    benchmarks = Benchmarks(options)
    print_table(row for part in options.only for row in getattr(benchmarks, part)())


if __name__ == "__main__":
    main()
