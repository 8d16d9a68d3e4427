"""Health, metrics, the log and the webhook of a server, which is deployed as the guide says."""

import json
import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.cli.calling import bdi
from tests.needs import ROOT, missing
from tests.server.office import calls, hold, let_go, office
from tests.server.receiver import Receiver
from tests.server.serving import PATIENCE, eventually, served
from tests.stories import PREFIXES

GUIDE = (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8")
NAME = "agent.example.com"


def metrics(client):
    from prometheus_client.parser import text_string_to_metric_families

    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


@contextmanager
def behind_caddy(server):
    """A client of the guide's proxy, on loopback and with a certificate of Caddy's own. No name is looked up."""
    caddy = shutil.which("caddy") or missing("needs caddy")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = re.search(r"```caddyfile\n(.*?)```", GUIDE, re.DOTALL)[1].replace("127.0.0.1:7878", server.url)
    options = ("admin off", "local_certs", "skip_install_trust", "auto_https disable_redirects", f"https_port {port}")
    Path("Caddyfile").write_text("\n".join(["{", *options, "}", site.replace("{\n", "{\nbind 127.0.0.1\n")]))
    env = {name: str(Path("caddy").absolute()) for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
    with subprocess.Popen([caddy, "run", "--config", "Caddyfile"], env=env) as process:
        try:
            eventually(lambda: process.poll() is not None or list(Path("caddy").rglob(f"{NAME}.crt")))
            trust = ssl.create_default_context(cafile=next(Path("caddy").rglob("root.crt")))
            hooks = {"request": [lambda request: request.extensions.update(sni_hostname=NAME)]}
            how = {"verify": trust, "event_hooks": hooks, "timeout": PATIENCE, "trust_env": False}
            with httpx.Client(base_url=f"https://127.0.0.1:{port}", headers={"Host": NAME}, **how) as client:
                eventually(lambda: _answers(client))
                yield client
        finally:
            process.kill()


def _answers(client):
    try:
        return client.get("/health")
    except httpx.TransportError:
        return None


def test_the_guides_service_works_behind_tls_and_is_backed_up_while_it_runs():
    office()
    Path("inbox").mkdir()
    arguments = shlex.split(re.search(r"ExecStart=\S+ serve (.*)", GUIDE)[1])
    with Receiver() as receiver, served(*arguments, env={"BDI_WEBHOOK": receiver.url}) as server:
        with behind_caddy(server) as client:
            assert client.get("/health").json() == {"status": "ok"}
            assert client.get("/metrics").status_code == 401
            assert bdi("token", "--link").out.startswith(f"https://{NAME}/#ticket=")
            client.headers["Origin"] = f"https://{NAME}"
            session = client.post("/api/session", json={"ticket": bdi("token", "--for", "Ana").out.strip()}).json()
            client.headers["Authorization"] = f"Bearer {session['token']}"
            with client.stream("GET", "/api/events") as stream:
                assert next(lines := stream.iter_lines()) == ": listening"
                server.tell(":A :status :Open ; :large true .")
                assert any("unapproved" in line for line in lines)
            (item,) = eventually(lambda: receiver.items)
            assert item["url"].startswith(f"https://{NAME}/?thing=")
            hold("A")
            client.post("/api/approve", json={"thing": item["desire"]}).raise_for_status()
            eventually(calls)

            found = metrics(client)
            assert (found["bdi_calls_under_way", "pay"], found["bdi_desires", "active"]) == (1, 1)
            assert 0 < found["bdi_oldest_call_seconds", "pay"] < found["bdi_source_age_seconds", "world"] < PATIENCE
            bdi("export", "--what", "all", "-o", "backup.trig.gz")
            let_go("A")
        Path("more.ttl").write_text(f"{PREFIXES} :Lost :status :Open . :B :status :Open ; :large true .")
        bdi("load", "more.ttl")
        server.http.post("/api/run")
        assert server.tell("not Turtle").status_code == 400
        found = metrics(server.http)
        assert [found["bdi_desires", status] for status in ("achieved", "unapproved", "pending")] == [1, 1, 0]
        assert (found["bdi_calls_in_doubt",], found["bdi_calls_under_way", "pay"], found["bdi_healthy",]) == (1, 0, 1)
        assert found["bdi_oldest_wait_seconds", "unapproved"] > found["bdi_oldest_wait_seconds", "pending"] == 0
        assert [n for key, n in found.items() if key[0] == "bdi_obstacles" and "needs approval" in key[2]] == [1]
        assert [found["bdi_source_problems", kind] for kind in ("refused", "failed", "quiet")] == [0, 1, 0]
        eventually(lambda: metrics(server.http)["bdi_projection_lag_seconds",] == 0)
        eventually(lambda: len(receiver.items) == 3)

        os.rename(".bdi/journal.sqlite", "lost")
        assert eventually(lambda: server.http.get("/health").json()["status"].replace("ok", "")) == "failing"
        assert server.http.get("/health").status_code == 503
        os.rename("lost", ".bdi/journal.sqlite")
        eventually(lambda: server.http.get("/health").status_code == 200)
        server.stop()
        printed = ("imported", "paying", "straight to")  # by the actions
        log = [json.loads(line) for line in server.log.splitlines() if not line.startswith(printed)]
    assert [line["source"] for line in log if line.get("event") == "loaded"] == ["world", "more.ttl"]
    assert [(line["things"], line["level"], line.get("cause")) for line in log if line.get("event") == "call"] == [
        ([":A"], "info", None),
        ([":Lost"], "warning", "pay raised TimeoutError"),
    ]
    assert receiver.url not in str(log)
    bdi("restore", "backup.trig.gz", "--store", "copy")
    assert "1 in-doubt" in bdi("status", "--store", "copy").out
