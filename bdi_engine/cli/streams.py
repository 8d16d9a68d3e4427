"""Output and exit codes. Results go to standard output and messages to standard error, control characters escaped."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from contextvars import ContextVar
from enum import IntEnum
from typing import BinaryIO, TextIO

from bdi_engine.errors import BdiError, InputError
from bdi_engine.rdf.files import read_stream
from bdi_engine.rdf.names import printable

_logged = ContextVar("logged", default=False)


class Exit(IntEnum):
    """The exit codes of `bdi`."""

    AT_REST = 0
    PROBLEMS = 1
    REFUSED = 2  # and nothing was changed
    BROKE_OFF = 3  # what was saved before stays
    INTERRUPTED = 130  # as a shell reports these two signals
    PIPE_CLOSED = 141


class BrokeOffError(BdiError):
    """A command failed when it may already have changed something."""


def use_utf8() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def say(result: object) -> None:
    """Print a result on standard output."""
    with writing_results():
        print(_escaped(str(result)).rstrip("\n"))


def note(message: object) -> None:
    """Print a message on standard error, or log it within `notes_as_log_lines`."""
    if _logged.get():
        logging.getLogger("bdi_engine").info("%s", message)
        return
    try:
        sys.stderr.write(_escaped(f"{message}\n"))  # in one piece, since progress comes from another thread
        sys.stderr.flush()
    except OSError:  # a message that nobody reads must not stop a run
        _discard(sys.stderr)


@contextmanager
def notes_as_log_lines() -> Iterator[None]:
    token = _logged.set(True)
    try:
        yield
    finally:
        _logged.reset(token)


@contextmanager
def data_output() -> Iterator[BinaryIO]:
    """Yield a stream for data on standard output: byte for byte, unless a terminal shows it."""
    with writing_results():
        if sys.stdout.isatty():
            yield (shown := io.BytesIO())
            say(shown.getvalue().decode().replace("\r\n", "\n"))
        else:
            yield sys.stdout.buffer


@contextmanager
def writing_results() -> Iterator[None]:
    """Flush standard output after the block, and turn a failed write into BrokeOffError."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise
        raise BrokeOffError(f"The result could not be written: {error.strerror or error}.") from None


@contextmanager
def prints_as_messages() -> Iterator[None]:
    """Send to standard error whatever actions, and the programs that they start, print within the block."""
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        with suppress(OSError):
            sys.stdout.flush()  # an action may have written to sys.__stdout__
        os.dup2(results, 1)
        os.close(results)


def standard_input() -> bytes:
    if sys.stdin is None:
        raise InputError("Standard input is closed.")
    return read_stream(sys.stdin.buffer, "Standard input")


def _escaped(text: str) -> str:
    return re.sub("[^\n\t]+", lambda line: printable(line[0]), text)


def _discard(stream: TextIO) -> None:
    """Point a broken stream at the null device, or Python would flush it again at exit and complain."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
