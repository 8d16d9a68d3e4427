"""Real Oxigraph and Virtuoso servers on loopback, and a proxy to put faults in front of them."""

import json
import shutil
import socket
import subprocess
import sysconfig
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlencode
from urllib.request import ProxyHandler, Request, build_opener

PREFIX = "PREFIX : <https://example.org/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
EVERYTHING = "CONSTRUCT WHERE { ?s ?p ?o }"

_open = build_opener(ProxyHandler({})).open


def _free_places(count):
    with ExitStack() as probes:
        bound = [probes.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{probe.getsockname()[1]}" for probe in bound]


class Oxigraph:
    def __init__(self, *options):
        [place] = _free_places(1)
        program = shutil.which("oxigraph", path=sysconfig.get_path("scripts"))
        self._process = subprocess.Popen([program, "serve", "--bind", place, *options], stderr=subprocess.DEVNULL)
        self.root, self.url = f"http://{place}", f"http://{place}/query"
        while self._process.poll() is None:
            with suppress(OSError):
                self.update("DROP ALL")
                return
            time.sleep(0.05)
        raise RuntimeError("Oxigraph did not start")

    def close(self):
        self._process.kill()
        self._process.wait()

    def update(self, text):
        headers = {"Content-Type": "application/sparql-update"}
        _open(Request(f"{self.root}/update", (PREFIX + text).encode(), headers), timeout=120).close()

    def insert(self, turtle):
        self.update(f"INSERT DATA {{ {turtle} }}")

    def replace(self, subject_and_property, value):
        self.update(f"DELETE WHERE {{ {subject_and_property} ?o }} ; INSERT DATA {{ {subject_and_property} {value} }}")

    def values(self, pattern):
        """The text of `?x` in each solution, with example IRIs as their local names."""
        headers = {"Content-Type": "application/sparql-query", "Accept": "application/sparql-results+json"}
        with _open(Request(self.url, f"{PREFIX}SELECT ?x {{ {pattern} }}".encode(), headers), timeout=120) as answer:
            rows = json.load(answer)["results"]["bindings"]
        return sorted(row["x"]["value"].removeprefix("https://example.org/") for row in rows)


class Virtuoso:
    """A new database in `folder`. Anyone may write at `url`; `url`-auth wants dba's password, dba, by Digest."""

    GRAPH = "https://example.org/books"
    MOST_ROWS = 500

    def __init__(self, folder):
        sql, http = _free_places(2)
        (folder / "virtuoso.ini").write_text(
            f"[Database]\nDatabaseFile=books.db\n[Parameters]\nServerPort={sql}\nDisableUnixSocket=1\nCaseMode=2\n"
            f"[HTTPServer]\nServerPort={http}\nServerThreads=4\n[SPARQL]\nResultSetMaxRows={self.MOST_ROWS}\n"
        )
        self.root, self.url = f"http://{http}", f"http://{http}/sparql"
        log = folder / "output.log"
        with log.open("w") as output:
            self._process = subprocess.Popen(["virtuoso-t", "-f"], cwd=folder, stdout=output, stderr=output)
        try:
            while "Server online at" not in log.read_text():
                assert self._process.poll() is None, log.read_text()
                time.sleep(0.05)
            grant = 'exec=grant SPARQL_UPDATE to "SPARQL"'
            subprocess.run(["isql-vt", sql, "dba", "dba", grant], check=True, capture_output=True)
        except BaseException:
            self.close()
            raise

    def close(self):
        self._process.kill()
        self._process.wait()

    def _post(self, **form):
        request = Request(self.url, urlencode(form).encode(), {"Accept": "application/sparql-results+json"})
        with _open(request, timeout=120) as answer:
            return answer.read()

    def update(self, text):
        """`GRAPH :books` is where the tests keep their data."""
        self._post(update=PREFIX + text)

    def insert(self, turtle):
        self.update(f"INSERT DATA {{ GRAPH :books {{ {turtle} }} }}")

    def values(self, pattern):
        answer = self._post(query=f"{PREFIX}SELECT (STR(?x) AS ?text) {{ GRAPH :books {{ {pattern} }} }}")
        rows = json.loads(answer)["results"]["bindings"]
        return sorted(row["text"]["value"].removeprefix("https://example.org/") for row in rows)


class Proxy:
    """`fault` gets each request, and returns the reply: by default `request.forward()`. None hangs up."""

    def __init__(self, root, path="/query"):
        self.requests, self.fault = [], None
        self.closing = threading.Event()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                form = {name: values[0] for name, values in parse_qs(body.decode()).items()}
                request = SimpleNamespace(
                    query=form.get("query"), update=form.get("update"), headers=self.headers, path=self.path
                )
                request.forward = lambda: _forward(root + self.path, body, self.headers)
                proxy.requests.append(request)
                if answer := proxy.fault(request) if proxy.fault else request.forward():
                    with suppress(OSError):
                        self.send_response(answer.status)
                        for name, value in answer.headers.items():
                            self.send_header(name, value)
                        self.end_headers()
                        for chunk in [answer.body] if isinstance(answer.body, bytes) else answer.body:
                            self.wfile.write(chunk)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{path}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def updates(self):
        return [request for request in self.requests if request.update]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


def reply(body=b"", status=200, headers=None):
    """With no Content-Length, so that nothing but its content shows whether it is whole."""
    return SimpleNamespace(body=body, status=status, headers=headers or {})


def with_rows(request, choose):
    """The real answer with other rows, as well-formed as before."""
    answer = request.forward()
    if request.update:
        return answer
    results = json.loads(answer.body)
    results["results"]["bindings"] = choose(results["results"]["bindings"])
    return reply(json.dumps(results).encode())


def capping(rows):
    return lambda request: with_rows(request, lambda found: found[:rows])


def _forward(url, body, headers):
    try:
        answer = _open(Request(url, body, {name: headers[name] for name in ("Accept", "Content-Type")}), timeout=120)
    except HTTPError as refusal:
        answer = refusal
    with answer:
        return reply(answer.read(), answer.status)
