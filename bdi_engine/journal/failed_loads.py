"""Notes of failed loads, one file for each source. They are not in the journal, which a refusal leaves alone."""

import json
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from bdi_engine.errors import StoreError
from bdi_engine.journal.sharing import replace_json

_FOLDER = "failed-loads"


class FailedLoad(NamedTuple):
    source: str
    at: str  # ISO 8601
    reason: str


def note_failed_load(store: Path, failure: FailedLoad) -> None:
    with suppress(OSError, StoreError):  # the load's own error matters more
        (store / _FOLDER).mkdir(0o700, exist_ok=True)
        replace_json(_file(store, failure.source), failure).close()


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
