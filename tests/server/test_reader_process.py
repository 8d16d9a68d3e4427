"""A reader's process whose asker is gone ends without blaming the engine."""

import pickle
import socket
import subprocess
import sys
from operator import methodcaller
from pathlib import Path

from bdi_engine import Agent
from bdi_engine.live import pipes
from bdi_engine.live.limits import Limits
from tests.needs import missing
from tests.server.serving import eventually


def test_a_reader_that_cannot_report_its_progress_ends_quietly():
    """A server cannot be made to die at that very moment, so the test is the asker."""
    if sys.platform != "linux":
        missing("needs Linux, where writing to a socket that is shut for reading fails")
    with Agent(store="store") as agent:
        agent.load(text="<urn:a> <urn:b> <urn:c> .", source="world")
        clock = agent.mind.clock
    (orders, its_orders), (asker, reader) = socket.socketpair(), socket.socketpair()
    command = pipes.command("bdi_engine.live.answering")
    with subprocess.Popen(command, stdin=its_orders, stderr=subprocess.PIPE, text=True) as template:
        with orders, its_orders, asker, asker.makefile("rb") as answers:
            with reader:
                socket.send_fds(orders, [b"."], [reader.fileno()])
            asker.sendall(pipes.framed((Path("store").resolve(), clock, Limits())))
            process = Path(f"/proc/{pipes.receive(answers)}")
            asker.shutdown(socket.SHUT_RD)
            asker.sendall(pipes.framed([pickle.dumps((methodcaller("query", "ASK { ?s ?p ?o }"), (), {}, 0))]))
            eventually(lambda: not process.exists())
        assert template.stderr.read() == ""
