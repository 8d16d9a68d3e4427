"""Find and open the store that a command works on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bdi_engine.agent import Agent
from bdi_engine.cli.options import from_here
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.streams import note
from bdi_engine.errors import InputError, StoreError
from bdi_engine.intentions.call_log import has_made_calls
from bdi_engine.journal.folder import format_of, holds_store
from bdi_engine.live.visiting import VisitingAgent
from bdi_engine.rdf.terms import time_text
from bdi_engine.record.clock import Clock
from bdi_engine.store_access import upgrade

_NAME = ".bdi"


def find_store(given: Path | None, agent_file: Path | None = None) -> tuple[Path, bool]:
    """Return the store's folder, and whether a store is there already."""
    try:
        here = Path.cwd()
    except OSError:
        raise InputError("The working directory no longer exists. Change to another.") from None
    places = [here, *here.parents, *([agent_file.absolute().parent] if agent_file else [])]
    folder = given or next((place / _NAME for place in places if os.path.isdir(place / _NAME)), here / _NAME)
    try:
        return folder, holds_store(folder)
    except OSError as error:
        raise StoreError(f"The store {folder} cannot be opened: {error.strerror}.") from None


def check_usual_store(given: Path | None, now: str | None, agent_file: Path | None, *, is_new: bool = False) -> None:
    """Refuse to run an agent file, on the real clock, with another store than the one that it has made calls with.

    Unless that store is the default one beside the agent file, a small file there says where it is. `is_new`
    says that this command has just made the store.
    """
    if now or not agent_file or not os.path.isfile(agent_file):
        return
    (found, exists), agent_file = find_store(given, agent_file), agent_file.resolve()
    found, home = found.resolve(), agent_file.parent
    pointer = agent_file.with_name(f".{agent_file.name}.store")
    try:
        usual = (home / (os.fsdecode(pointer.read_bytes()) if pointer.exists() else _NAME)).resolve()
        # Trust --store, unless that store is new and the same path leads to one from the agent file's folder.
        meant = usual if not given else found if exists and not is_new else (home / given).resolve()
        # One beside the agent file counts without a call log, since it may be older than any.
        if meant != found and (has_made_calls(meant) or (meant.parent == home and holds_store(meant))):
            raise StoreError(
                f"{agent_file.name} runs with the store {meant}, but this command would use {found}, and might "
                f"make its calls again. Give --store {meant} to go on, or --store {found} for a separate agent."
            )
        if usual != found and (not given or (found.is_relative_to(home) and not has_made_calls(usual))):
            pointer.write_bytes(os.fsencode(os.path.relpath(found, home)))
    except OSError as error:
        if not given:
            raise StoreError(f"{pointer} cannot note which store is used: {error.strerror}. Give --store.") from None


@contextmanager
def open_agent(
    given: Path | None, now: str | None, timezone: str | None, agent_file: Path | None = None, **options: Any
) -> Iterator[Agent]:
    """Open the agent, and make its store if there is none. `options` are those of `VisitingAgent`."""
    folder, exists = find_store(given, agent_file)
    with announcing(folder, exists), _opened(folder, now, timezone, agent_file, options) as agent:
        yield agent


def open_existing(
    given: Path | None, now: str | None, timezone: str | None, agent_file: Path | None = None, **options: Any
) -> Agent:
    """Open the agent, or raise StoreError if it has no store."""
    return _opened(existing_store(given, agent_file), now, timezone, agent_file, options)


def existing_store(given: Path | None, agent_file: Path | None = None) -> Path:
    """Return the store's folder, or raise StoreError if there is none."""
    folder, exists = find_store(given, agent_file)
    if exists:
        return folder
    if given:
        inside, _ = find_store(given / _NAME)
        hint = f" (did you mean {inside}?)" if os.path.isdir(inside) else ""
        raise StoreError(f"There is no store at {given}{hint}. `bdi run` or `bdi load` makes one.")
    raise StoreError(
        f"There is no store ({_NAME}) in this folder or above it. "
        "Name one with --store, or make one with `bdi run` or `bdi load`."
    )


@contextmanager
def announcing(folder: Path, existed: bool) -> Iterator[None]:
    """Say so if a store has been made by the end of the block."""
    try:
        yield
    finally:
        if not existed and holds_store(folder):
            note(f"Made a new store in {from_here(folder)}")


def note_skipped_imports(agent: Agent) -> None:
    for address in agent.skipped_imports:
        note(f"Skipped the import of {address}: nothing is fetched. Import a local copy to use it.")


def _opened(
    folder: Path, now: str | None, timezone: str | None, agent_file: Path | None, options: dict[str, Any]
) -> Agent:
    asked = Clock(timezone, now)  # a mistake in them is refused before a store is upgraded
    was = format_of(folder) if holds_store(folder) else None
    with Progress("Upgrading the store") as progress:
        upgrade(folder.absolute(), lambda doing, *counts: progress(f"Upgrading the store. {doing}", *counts))
    if was and was != format_of(folder):
        note(f"Upgraded the store in {from_here(folder)} to format {format_of(folder)}. Older versions cannot open it.")
    agent = VisitingAgent(agent_file, store=folder, now=now, timezone=timezone, **options)
    used = agent.clock
    asked = asked.defaulting_to(used.zone)
    if asked.held not in (None, used.held) or str(asked.zone) != str(used.zone):
        note(f"The store is served, so the server's clock is used: {time_text(used.now())}, in the zone {used.zone}.")
    return agent
