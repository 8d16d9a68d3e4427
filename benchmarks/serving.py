"""50 clients query `bdi serve` while it loads and acts: python -m benchmarks.serving [--invoices N] [--seconds S]

Nine queries in ten look up an invoice. The tenth asks for the latest batch and its first and last invoices, which
shows half a commit, and a batch that was acknowledged before the query was sent but cannot be seen.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote, urlsplit

from benchmarks.invoices import CLERK, HEAD, NOW, Bill, Job

CLIENTS, GOAL = 50, 300
LATEST = "SELECT ?n ?first ?last { ex:Feed ex:latest ?n ; ex:first/ex:batch ?first ; ex:last/ex:batch ?last }"
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
OPTIONS = ("--port=0", "--store=.bdi", f"--now={NOW}", "--time-limit=120")
FEED = "".join(f"ex:{name} a owl:FunctionalProperty .\n" for name in ("latest", "first", "last"))


class Connection:
    """HTTP by hand, since a client library would take more of the machine than the server does."""

    def __init__(self, port, token):
        self._port, self._token = port, token

    async def __aenter__(self):
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *exception):
        self._writer.close()

    async def call(self, method, target, body=b""):
        sent = f"Authorization: Bearer {self._token}\r\n" + "Content-Type: text/turtle\r\n" * (method == "POST")
        head = f"{method} {target} HTTP/1.1\r\nHost: localhost\r\n{sent}Content-Length: {len(body)}\r\n\r\n"
        self._writer.write(head.encode() + body)
        answer = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        size = int(answer.partition(b"content-length:")[2].split()[0])
        return int(answer.split()[1]), json.loads(await self._reader.readexactly(size))

    async def rows(self, query):
        status, answer = await self.call("GET", f"/sparql?query={quote(query)}")
        rows = answer["results"]["bindings"] if status == 200 else []
        return [tuple(cell["value"].rpartition("#")[2] for cell in row.values()) for row in rows]

    async def post(self, target, text=""):
        status, answer = await self.call("POST", target, text.encode())
        assert status == 200, answer


class Trial:
    def __init__(self, port, token, job):
        self.connect, self._job = lambda: Connection(port, token), job
        self._sent = self._acknowledged = 0

    async def load_batch(self, connection, size):
        """Half of its invoices are due, so the agent has work to do."""
        number = self._sent = self._sent + 1
        bills = [Bill(f"B{number}-{n}", 0, 1, n % 2 == 0) for n in range(size)]
        first, last = f"ex:{bills[0].name}", f"ex:{bills[-1].name}"
        text = "".join(bill.turtle() for bill in bills) + f"{first} ex:batch {number} . {last} ex:batch {number} ."
        text += f"ex:Feed ex:latest {number} ; ex:first {first} ; ex:last {last} ."
        await connection.post("/api/load?source=feed&append=true", HEAD + text)
        self._acknowledged = number

    async def measure(self, title, seconds, batch=0, runaways=0):
        waits, wrong, before, began = [], 0, self._sent, time.perf_counter()

        async def load():
            async with self.connect() as connection:
                while time.perf_counter() - began < seconds:
                    await (self.load_batch(connection, batch) if batch else asyncio.sleep(0.1))

        async def ask(dice):
            nonlocal wrong
            async with self.connect() as connection:
                while not loading.done():
                    asked = time.perf_counter()
                    right = await self._answers_rightly(connection, dice)
                    wrong += not right
                    waits.append(time.perf_counter() - asked)

        async def run_away(number):
            """Each is new to the server, which would know a repeat at once."""
            while True:
                async with self.connect() as connection:
                    await connection.rows(RUNAWAY.replace("?n", f"?n{number}"))

        loading = asyncio.create_task(load())
        running = [asyncio.create_task(run_away(number)) for number in range(runaways)]
        await asyncio.gather(loading, *(ask(random.Random(seed)) for seed in range(CLIENTS)))
        rate = len(waits) / (time.perf_counter() - began)
        for task in running:
            task.cancel()
        waits.sort()
        times = (f"{1000 * waits[int(share * (len(waits) - 1))]:,.0f} ms" for share in (0.5, 0.99, 1))
        print(f"| {title} | {self._sent - before} | {len(waits):,} | {rate:,.0f} | {' | '.join(times)} | {wrong} |")
        return wrong

    async def _answers_rightly(self, connection, dice):
        if dice.random() < 0.1:
            least, rows = self._acknowledged, await connection.rows(LATEST)
            return len(rows) == 1 and len(set(rows[0])) == 1 and least <= int(rows[0][0]) <= self._sent
        bill = dice.choice(self._job.bills)
        rows = await connection.rows(f"SELECT ?sum ?to {{ ex:{bill.name} ex:amount ?sum ; ex:supplier ?to }}")
        return rows == [(str(bill.amount), f"S{bill.supplier}")]


async def trials(trial, world, size, seconds):
    async with trial.connect() as connection:
        await connection.post("/api/load?source=world", world)
        await trial.load_batch(connection, 2)
        await connection.post("/api/run")
    print(f"{CLIENTS} clients, {size:,} invoices at the start, {os.cpu_count()} cores. The goal is {GOAL} a second.\n")
    print("| Meanwhile | Loads | Queries | A second | Median | 99% | Longest | Wrong |\n" + "|---" * 8 + "|")
    return sum(
        [
            await trial.measure("nothing", seconds),
            await trial.measure("loads of 100 invoices, back to back", seconds, batch=100),
            await trial.measure(f"loads of {size:,} invoices, back to back", seconds, batch=size),
            await trial.measure("10 different runaway queries", seconds, runaways=10),
        ]
    )


@contextlib.contextmanager
def served(folder):
    """Run `bdi serve` on the folder's agent file. Yields its process id, port and token."""
    command, token = [sys.executable, "-m", "bdi_engine", "serve", "agent.ttl", *OPTIONS], secrets.token_hex()
    env = {name: value for name, value in os.environ.items() if not name.startswith("BDI_")} | {"BDI_TOKEN": token}
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.pid, urlsplit(server.stdout.readline().split()[-1]).port, token
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--invoices", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=15)
    options = parser.parse_args()
    job = Job(options.invoices, ample=True)
    with tempfile.TemporaryDirectory() as folder:
        world = (job.write(Path(folder)) / "world.ttl").read_text(encoding="utf-8")
        Path(folder, "agent.ttl").write_text(HEAD + CLERK + FEED, encoding="utf-8")
        with served(folder) as (_, port, token):
            wrong = asyncio.run(trials(Trial(port, token, job), world, options.invoices, options.seconds))
    sys.exit(f"{wrong} answers were wrong." if wrong else 0)


if __name__ == "__main__":
    main()
