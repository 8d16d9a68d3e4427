"""Notes of failed loads, one file for each source. They are not in the journal, which a refusal leaves alone."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from bdi_engine.errors import StoreError
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.sharing import replace_json
from bdi_engine.rdf.names import is_utf8
from bdi_engine.rdf.terms import time_text

_FOLDER = "failed-loads"


class FailedLoad(NamedTuple):
    source: str
    at: str  # ISO 8601
    reason: str


def note_failed_loads(store: Path, journal: Journal, sources: Iterable[str], time: datetime, reason: str) -> None:
    """Note a failed load for each of these sources that the store has, and has not forgotten."""
    with suppress(OSError, StoreError):  # the load's own error matters more
        known = journal.committed().sources
        for name in filter(is_utf8, sources):
            if (source := known.get(name)) and not source.forgotten:
                (store / _FOLDER).mkdir(0o700, exist_ok=True)
                replace_json(_file(store, name), FailedLoad(name, time_text(time), reason)).close()


def clear_failed_load(store: Path, source: str) -> None:
    with suppress(OSError):
        _file(store, source).unlink()


def clear_failed_loads(store: Path) -> None:
    shutil.rmtree(store / _FOLDER, ignore_errors=True)


def failed_loads(store: Path) -> list[FailedLoad]:
    found = []
    for file in (store / _FOLDER).glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            found.append(FailedLoad(*json.loads(file.read_bytes())))
    return sorted(found)


def _file(store: Path, source: str) -> Path:
    return store / _FOLDER / f"{sha256(source.encode(errors='replace')).hexdigest()[:20]}.json"
