"""The processes that answer reads, one at a time, and can be killed in the middle of one.

Each is forked from a template that has imported the engine, since starting Python takes longer than many reads do.
"""

import gc
import importlib
import logging
import math
import os
import pickle
import resource
import signal
import socket
import sys
import time
import warnings
from collections import deque
from contextlib import closing, suppress

from bdi_engine.errors import BadValueWarning, BdiError
from bdi_engine.live.following import Follower
from bdi_engine.live.limits import MEGABYTE, Limits
from bdi_engine.live.log_format import logging_to_stderr
from bdi_engine.live.pipes import CATCHING_UP, CAUGHT_UP, framed, receive
from bdi_engine.live.projector import keep_projection_up

_GRACE = 5  # seconds past the time limit
_NICENESS = 10  # deciding comes before answering and projecting, which cost more as the store grows
_LONG = 0.02  # seconds; far less than the quickest lane allows, whose reads then go to another process


def _run_fork_server(modules: list[str]) -> None:
    """Fork for each connection that is handed over on standard input. Only the end of that, not a signal, stops it."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    os.setpgid(0, 0)  # it ends by killing its group
    os.nice(_NICENESS)
    for module in modules:
        importlib.import_module(module)
    warnings.simplefilter("ignore", BadValueWarning)  # the answer carries it to the one who asked
    gc.freeze()  # or each fork would copy all these pages in its first collection
    orders = socket.socket(fileno=0)
    while connections := socket.recv_fds(orders, 1, 1)[1]:
        with socket.socket(fileno=connections[0]) as connection:
            if not os.fork():
                orders.close()
                with suppress(EOFError, ConnectionError, MemoryError):
                    _attend(connection)
                os._exit(0)
    os.killpg(0, signal.SIGKILL)  # a runaway must not outlive a server that was killed


def _attend(connection: socket.socket) -> None:
    """Answer batches of reads on a connection until it closes, or be the projector if it gives no limits."""
    incoming = connection.makefile("rb")
    folder, clock, limits = receive(incoming)
    connection.sendall(framed(os.getpid()))
    if limits is None:
        return keep_projection_up(folder, connection)
    _bound_memory(limits)

    def report(doing: str, done: int, total: int) -> None:
        connection.sendall(framed(CATCHING_UP if doing else CAUGHT_UP))

    with closing(Follower(folder, clock, report)) as follower:
        while True:
            requests, goes_on = deque(receive(incoming)), True
            signal.alarm(math.ceil(limits.seconds) + _GRACE)  # in case the process that would kill it has died
            follower.is_checked = False  # once will do, for all these reads were asked before now
            while goes_on:
                began = time.monotonic()
                answer = _answer(follower, requests.popleft(), limits)
                goes_on = bool(requests) and time.monotonic() - began < _LONG
                connection.sendall(framed((goes_on, answer)))
                del answer
            signal.alarm(0)


def _answer(follower: Follower, request: bytes, limits: Limits) -> bytes:
    try:
        function, arguments, options, awaited = pickle.loads(request)
        if len(answer := pickle.dumps(function(follower.reader(awaited), *arguments, **options))) > limits.bytes:
            raise limits.answer_too_large()
        return answer
    except BdiError as error:
        return pickle.dumps(error)
    except (MemoryError, ConnectionError):  # these end the process; the second says that the asker is gone
        raise
    except Exception as error:
        logging.getLogger("bdi_engine").exception("The engine failed.")
        return pickle.dumps(BdiError(f"The engine failed with {type(error).__name__}. Its messages have the details."))


def _bound_memory(limits: Limits) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # it is lower already, or the system has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (limits.memory * MEGABYTE,) * 2)


if __name__ == "__main__":
    with logging_to_stderr():
        _run_fork_server(sys.argv[1:])
