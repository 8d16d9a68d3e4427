"""The incident response example under uvicorn, killed and started again: python -m benchmarks.incidents

Alerts are sent on a schedule, whether or not earlier ones have been answered, and again until they are accepted. New
services keep failing, so pages fall due all the time. Every fourth incident is acknowledged. One diagnostic hangs.
"""

import argparse
import asyncio
import json
import math
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from statistics import median

from bdi_engine import Agent
from benchmarks.measures import EXAMPLES, expect

ACKNOWLEDGE_AFTER, NEW_SERVICE_EVERY, KILL_AT = 10, 10, 0.6  # seconds; alerts; of the time for which alerts are sent
SYMPTOMS = ("errors", "latency", "memory")


class App:
    """The example's app, in a process of its own."""

    def __init__(self, folder):
        self.folder, self.megabytes, self.cpu_seconds = folder, 0, 0
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    async def start(self):
        options = ["--app-dir", EXAMPLES / "incident_response", "--port", str(self.port), "--log-level", "warning"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("BDI_")}
        command = [sys.executable, "-m", "uvicorn", "app:app", *options]
        self.process = subprocess.Popen(command, cwd=self.folder, env=env)
        await self.post("/alerts", expected=(422,))

    async def end(self, how):
        """Return the seconds that it took to end."""
        about, began = Path(f"/proc/{self.process.pid}"), time.time()
        kilobytes = int(re.search(r"VmHWM:\s*(\d+)", (about / "status").read_text())[1])
        self.megabytes = max(self.megabytes, kilobytes / 1024)
        self.cpu_seconds += sum(map(int, (about / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
        how()
        await asyncio.to_thread(self.process.wait)
        return time.time() - began

    async def post(self, target, body=b"", expected=(204,)):
        """HTTP by hand, since a client library would take more of the machine than the server does."""
        head = f"POST {target} HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        while True:
            with suppress(OSError):
                reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
                writer.write(head.encode() + body)
                answer = await reader.read()
                writer.close()
                if answer:
                    return expect(int(answer.split()[1]) in expected, f"{target} gave {answer}")
            await asyncio.sleep(0.1)


class Trial:
    def __init__(self, app, rate, seconds):
        self.app, self.rate, self.seconds = app, rate, seconds
        self.alerts = []  # when each was sent, and accepted

    async def run(self):
        await self.app.start()
        self.began = time.time()
        await asyncio.gather(self.crash(), *map(self.send, range(self.rate * self.seconds)))
        await asyncio.sleep(2)
        self.ended = time.time()
        self.stopping = await self.app.end(self.app.process.terminate)

    async def crash(self):
        await asyncio.sleep(KILL_AT * self.seconds)
        self.killed = time.time()
        await self.app.end(self.app.process.kill)
        await self.app.start()
        self.up = time.time()

    async def send(self, number):
        dice, at = random.Random(number), self.began + number / self.rate
        newest, place = divmod(number, NEW_SERVICE_EVERY)
        service = f"s{dice.randint(0, newest) if place else newest}"
        await asyncio.sleep(at - time.time())
        alert = {"id": str(number), "service": service, "symptom": dice.choice(SYMPTOMS) if number else "frozen"}
        await self.app.post("/alerts", json.dumps(alert | {"at": datetime.fromtimestamp(at, UTC).isoformat()}).encode())
        self.alerts.append((at, time.time()))
        if not place and newest % 4 == 3:  # 404 if another alert has overtaken this one, and names the incident
            await asyncio.sleep(min(ACKNOWLEDGE_AFTER, max(self.began + self.seconds - time.time(), 1)))
            await self.app.post(f"/incidents/{number}/acknowledged?by=Ada", expected=(204, 404))

    def report(self):
        with Agent(store=self.app.folder / ".bdi") as agent:
            incidents = agent.query(
                "SELECT ?id ?service ?due ?by { ?id ops:affects ?service ; ops:pageAt ?due "
                "OPTIONAL { ?id ops:acknowledgedBy ?by } }"
            )
            filed = agent.query("SELECT ?alert { ?alert ops:partOf ?incident }")
        expect(len(filed) == len(self.alerts), "not every alert is in one incident")
        expect(len(incidents) == len({row.service for row in incidents}), "a service has two incidents")
        due = {row.id: row.due.timestamp() for row in incidents if not row.by}
        pages = self.log("pages.log")
        sent = {incident: float(at) for at, incident, *_ in reversed(pages)}
        expect(all(sent[id] >= due.get(id, math.inf) - 0.001 for id in sent), "a page was early or not wanted")
        expect(all(id in sent for id, at in due.items() if at < self.ended - 2), "a page was not sent")
        expect(len({key for *_, key in pages}) == len(sent), "an incident was paged under two keys")

        before = [at - due[id] for id, at in sent.items() if at < self.killed]
        across = [max(at - self.up, 0) for id, at in sent.items() if at >= self.killed and due[id] < self.up]
        after = [at - due[id] for id, at in sent.items() if due[id] >= self.up]

        def latency(first, last):
            return spread([accepted - at for at, accepted in self.alerts if first <= at and accepted < last])

        runs = ([], [])
        for at, what, *_ in self.log("diagnostics.log"):
            runs[float(at) > self.killed + 0.1].append(1 if what == "began" else -1)
        repeats = sum(count - 1 for count in Counter(incident for _, incident, *_ in pages).values())
        rate = len(self.alerts) / (self.alerts[-1][1] - self.began)
        return {
            "Alerts accepted": f"{len(self.alerts):,}, {rate:.1f} a second",
            "Time to accept one, before the kill": latency(0, self.killed),
            "Time to accept one, after the restart": latency(self.up, self.ended),
            "Incidents": f"{len(incidents)}, of which {len(incidents) - len(due)} acknowledged",
            "Pages": f"{len(sent)}, of which {repeats} repeated with the same key",
            "Page late by, before the kill": spread(before),
            "From the kill until the app answers": f"{self.up - self.killed:.1f} s",
            "Page due meanwhile, sent after that by": spread(across),
            "Page late by, after the restart": spread(after),
            "Most diagnostics at once, with those that hang": max(max(accumulate(run), default=0) for run in runs),
            "Peak memory": f"{self.app.megabytes:.0f} MB",
            "Processor": f"{self.app.cpu_seconds / (self.ended - self.began):.0%} of a core",
            "Stopping, with diagnostics under way": f"{self.stopping:.1f} s",
        }

    def log(self, name):
        return [line.split() for line in (self.app.folder / name).read_text(encoding="utf-8").splitlines()]


def spread(seconds):
    if not seconds:
        return "none"
    return f"median {1000 * median(seconds):,.0f} ms, worst {1000 * max(seconds):,.0f} ms, of {len(seconds):,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rate", type=int, default=50, help="alerts a second")
    parser.add_argument("--seconds", type=int, default=80)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(app := App(Path(folder)), options.rate, options.seconds)
        try:
            asyncio.run(trial.run())
        finally:
            app.process.kill()
        print("| Measure | Result |\n|---|---|")
        for name, figure in trial.report().items():
            print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
