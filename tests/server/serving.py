"""A real `bdi serve`, in the test's working directory."""

import json
import os
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import httpx

from tests.cli.calling import start
from tests.needs import extra
from tests.stories import PREFIXES, short

TOKEN = "a-token-for-these-tests"
PATIENCE = 120


def eventually(condition):
    """What the condition returns, once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, process, url, log):
        self.process, self.url, self.token, self._log = process, url, TOKEN, log
        self.http = httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=PATIENCE, trust_env=False
        )

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def tell(self, turtle, source="world", **options):
        params, headers = {"source": source, **options}, {"Content-Type": "text/turtle"}
        return self.http.post("/api/load", params=params, content=PREFIXES + turtle, headers=headers)

    def ask(self, query, **options):
        return self.http.post("/sparql", data={"query": f"PREFIX : <https://example.org/> {query}", **options})

    def values(self, pattern, **options):
        rows = self.ask(f"SELECT ?x {{ {pattern} }}", **options).raise_for_status().json()["results"]["bindings"]
        return sorted(short(row["x"]["value"]) for row in rows)

    @contextmanager
    def events(self):
        with self.http.stream("GET", "/api/events") as response:
            deadline = time.monotonic() + PATIENCE
            lines = takewhile(lambda _: time.monotonic() < deadline, response.iter_lines())
            assert next(lines) == ": listening"
            names = (line.removeprefix("event: ") for line in lines if line.startswith("event: "))
            yield ((name, json.loads(next(lines).removeprefix("data: "))) for name in names)

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)


@contextmanager
def served(*arguments, env=None, **options):
    extra("serve", "fastapi")
    arguments = [argument for argument in arguments if argument is not None]
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as stream:
        env = {"BDI_TOKEN": TOKEN, **(env or {})}
        with start("serve", "--port", "0", *arguments, env=env, stderr=stream, **options) as process:
            try:
                line = process.stdout.readline()
                assert " at http" in line, log.read_text(encoding="utf-8")
                server = Server(process, line.split()[-1], log)
                with server.http:
                    yield server
                server.stop()
                assert "Traceback" not in server.log, server.log
                assert TOKEN not in server.log
            finally:
                process.kill()
                print(log.read_text(encoding="utf-8"))


def left_behind():
    """The files in the store that only a running server or reader should have."""
    return [*Path(".bdi").glob("*.json*"), *Path(".bdi").glob("rdf/snapshots/*")]


def files_with(text, folder):
    """The files that hold a text. A server may remove one at any moment."""
    found = []
    for file in (Path(place, name) for place, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            found += [file] * (text in file.read_bytes())
    return found


def descendants(process):
    """The ids of a process's children, and of theirs. Only Linux lists them so."""
    children = [int(child) for child in _told(f"{process}/task/{process}/children").split()]
    return [each for child in children for each in (child, *descendants(child))]


def state_of(process):
    """R if it is running, Z if it has ended, and nothing once it is gone."""
    return _told(f"{process}/stat").rpartition(") ")[2][:1]


def _told(name):
    try:
        return Path("/proc", name).read_text()
    except OSError:
        return ""
