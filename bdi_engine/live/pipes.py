"""Messages between our own processes, over pipes that nobody else holds."""

import os
import pickle
import signal
import sys
from typing import IO, Any

HEAD = 8  # bytes that give the length
CATCHING_UP, CAUGHT_UP = "catching up", "caught up"  # what a worker says around work that is not its read's own


def command(module: str) -> list[str]:
    """Return the command line that runs a module. -P keeps a user's own `json.py` off the import path."""
    return [sys.executable, "-P", "-m", module]


def framed(message: object) -> bytes:
    """Pickle a message, with its length in front."""
    data = pickle.dumps(message)
    return len(data).to_bytes(HEAD) + data


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(framed(message))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    size = int.from_bytes(pipe.read(HEAD))
    if not size or len(data := pipe.read(size)) < size:
        raise EOFError
    return pickle.loads(data)


def to_parent() -> tuple[IO[bytes], IO[bytes]]:
    """Take standard input and output for messages. From now on only their end, not a signal, stops this process."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return incoming, outgoing
