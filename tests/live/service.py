"""A user's FastAPI app with an agent in it, under a real uvicorn."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.needs import extra
from tests.server.office import office
from tests.server.serving import TOKEN, Server, eventually

INSIDE = """
@asynccontextmanager
async def lifespan(app):
    async with Agent("agent.ttl", store=".bdi").live({options}) as agent:
        app.mount("/ops/bdi", agent.asgi)
        yield

app = FastAPI(lifespan=lifespan)
"""
BEFORE = """
agent = Agent("agent.ttl", store=".bdi").live({options})

@asynccontextmanager
async def lifespan(app):
    async with agent:
        yield

app = FastAPI(lifespan=lifespan)
app.mount("/ops/bdi", agent.asgi)
"""
_IMPORTS = "from contextlib import asynccontextmanager\nfrom fastapi import FastAPI\nfrom bdi_engine import Agent\n"


@contextmanager
def service(app=INSIDE, options="", *arguments):
    extra("serve", "fastapi")
    office()
    Path("main.py").write_text(_IMPORTS + app.format(options=options))
    command = [sys.executable, "-m", "uvicorn", "main:app", "--port", "0", "--no-access-log", *arguments]
    log, env = Path("log").absolute(), {**os.environ, "BDI_TOKEN": TOKEN}
    with (
        log.open("w") as stream,
        subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=stream) as process,
    ):
        try:
            eventually(lambda: "running on" in log.read_text() or process.poll() is not None)
            server = Server(process, re.findall(r"running on (\S+)", log.read_text())[0] + "/ops/bdi", log)
            with server.http:
                yield server
            server.stop()
            assert "shutdown complete" in server.log
            assert "Traceback" not in server.log
        finally:
            process.kill()
            print(log.read_text())
