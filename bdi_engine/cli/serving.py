"""`serve` and `token`: run the HTTP server, and print its credentials."""

import os
import re
import secrets
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.options import (
    LiveAgentFile,
    Map,
    MemoryLimit,
    Model,
    Now,
    SizeLimit,
    Store,
    TimeLimit,
    Timezone,
    flag,
    from_here,
    option,
    seconds,
)
from bdi_engine.cli.running import stopping_on_interrupt
from bdi_engine.cli.stores import announcing, check_usual_store, find_store, note_skipped_imports
from bdi_engine.cli.streams import BrokeOffError, note, prints_as_messages, say
from bdi_engine.errors import InputError, StoreError, need_extra
from bdi_engine.journal.sharing import Address, announce_server, last_server_of, remove_server_files, server_of
from bdi_engine.live.limits import Limits
from bdi_engine.live.link import Link


def serve(
    agent_file: LiveAgentFile = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port. 0 picks a free one.")] = 7878,
    host: Annotated[str, option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    open_reads: Annotated[bool, flag("--open-reads", "Let whoever reaches the port read without the token.")] = False,
    watch: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Load this file or folder whenever it changes.")
    ] = None,
    mapping: Map = None,
    settle: Annotated[float, seconds("How long a watched file must stay unchanged before it is loaded.")] = 1,
    tick: Annotated[float, seconds("The longest that the agent sleeps between checks for work.")] = 1,
    model: Model = None,
    time_limit: TimeLimit = Limits.seconds,
    memory_limit: MemoryLimit = Limits.memory,
    size_limit: SizeLimit = Limits.size,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Keep the agent running, with a web page, HTTP API and SPARQL."""
    need_extra("serve", "fastapi", "uvicorn")
    from bdi_engine.server.front_process import FrontProcess
    from bdi_engine.server.host import Host
    from bdi_engine.server.hosted import HostedAgent
    from bdi_engine.server.settings import Settings
    from bdi_engine.server.watching import Watch

    check_usual_store(store, now, agent_file)
    folder, exists = find_store(store, agent_file)
    folder, limits, places = folder.absolute(), Limits(time_limit, memory_limit, size_limit), _checked(watch or [])
    if not host.strip():
        raise InputError("--host is empty. To listen on every address, give 0.0.0.0.")
    name = agent_file.name if agent_file else None
    settings = Settings(folder, name, host.strip(), port, limits, _token(), open_reads)
    if server := server_of(folder):
        raise StoreError(f"The store {from_here(folder)} is already served at {server.url}.")
    if mapping:
        from bdi_engine.tables.mapping import read_mapping

        read_mapping(mapping := mapping.absolute(), folder)  # so that a fault in it is reported now
    open_agent = partial(
        HostedAgent, agent_file, store=folder, mapping=mapping, now=now, timezone=timezone, model=model
    )
    with ExitStack() as front_stack, ExitStack() as stack:
        with announcing(folder, exists), prints_as_messages():
            live = stack.enter_context(closing(Host(open_agent, tick, note)))
            for place in places:
                if not (place.is_dir() or live.agent.is_loadable(place)):
                    raise InputError(
                        f"{place} has neither an RDF file's extension nor a mapping (--map), so it cannot be watched."
                    )
            front = front_stack.enter_context(closing(FrontProcess(live, settings)))
            url, link_port, key, sign_in = front.bound()
            stack.enter_context(stopping_on_interrupt(live.stop, "SIGTERM", "SIGHUP"))
            live.agent.begin()
            note_skipped_imports(live.agent)
            clock = live.agent.clock
            zone, held = str(clock.zone).removeprefix("UTC") or "UTC", clock.held.isoformat() if clock.held else None
            stack.enter_context(announce_server(folder, Address(url, link_port, key, zone, held)))
            stack.callback(remove_server_files, folder)
            front.open()
            if places:
                Watch(live, places, [folder, *_own_files(agent_file)], settle).start()
        say(f"Serving {agent_file or from_here(folder)} at {url}")
        # A terminal is read by the user, and a log by anyone.
        link_text = sign_in if sys.stderr.isatty() else "`bdi token --link` prints a link that signs you in"
        access = "open to all who reach it" if open_reads else "with the password that `bdi token` prints"
        note(f"Explorer: {link_text}\nSPARQL:   {url}/sparql ({access})\nCtrl-C stops it.")
        with prints_as_messages():
            live.run_forever()
    if front.died:
        raise BrokeOffError("The process that speaks HTTP has ended, so the agent has stopped too.")
    note("Stopped.")


def token(
    link: Annotated[bool, flag("--link", "Print a link that signs a browser in to the explorer, once.")] = False,
    store: Store = None,
) -> None:
    """Print the running server's access token."""
    folder, _ = find_store(store)
    if not (server := Link.to(last_server_of(folder))):
        raise StoreError(f"No server has the store {from_here(folder)}. Start one with `bdi serve`.")
    with closing(server):
        what = "link" if link else "token"
        say(server.ask(what)[what])


def _token() -> str:
    """Return BDI_TOKEN or a new token. The variable is unset, so that no program that an action starts inherits it."""
    given = os.environ.pop("BDI_TOKEN", "").strip()
    if given and not re.fullmatch("[!-~]{16,}", given):
        raise InputError("BDI_TOKEN must be at least 16 ASCII characters, with no spaces. Unset it to have one made.")
    return given or secrets.token_urlsafe(32)


def _checked(places: list[Path]) -> list[Path]:
    for place in places:
        if not os.path.exists(place):
            raise InputError(f"{place} does not exist, and cannot be watched.")
    return places


def _own_files(agent_file: Path | None) -> list[Path]:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.sources import Sources

    return [source.path for source in Sources(agent_file, Faults()).files] if agent_file else []
