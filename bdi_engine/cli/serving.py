"""`serve` and `token`: run the HTTP server, and print its credentials."""

import gc
import os
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.agent import Agent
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
from bdi_engine.journal.sharing import last_server_of, server_of
from bdi_engine.live.limits import Limits
from bdi_engine.live.link import Link

_YOUNG_OBJECTS = 700  # as Python has it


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
    timezone: Timezone = None,
) -> None:
    """Keep the agent running, with a web page, HTTP API and SPARQL."""
    need_extra("serve", "fastapi", "uvicorn")
    from bdi_engine.live.host import Host
    from bdi_engine.live.tokens import chosen_token
    from bdi_engine.server.front_process import FrontProcess
    from bdi_engine.server.settings import Settings
    from bdi_engine.server.watching import Watch

    check_usual_store(store, now, agent_file)
    folder, exists = find_store(store, agent_file)
    folder, limits, places = folder.absolute(), Limits(time_limit, memory_limit, size_limit), _checked(watch or [])
    if not host.strip():
        raise InputError("--host is empty. To listen on every address, give 0.0.0.0.")
    name = agent_file.name if agent_file else None
    settings = Settings(folder, name, host.strip(), port, limits, chosen_token(), open_reads)
    os.environ.pop("BDI_TOKEN", None)  # so that no program that an action starts inherits it
    if server := server_of(folder):
        raise StoreError(f"The store {from_here(folder)} is already served{server.url and f' at {server.url}'}.")
    if mapping:
        from bdi_engine.tables.mapping import read_mapping

        read_mapping(mapping := mapping.absolute(), folder)  # so that a fault in it is reported now
    with ExitStack() as front_stack, ExitStack() as stack:
        with announcing(folder, exists), prints_as_messages():
            agent = stack.enter_context(Agent(agent_file, store=folder, now=now, timezone=timezone, model=model))
            live = stack.enter_context(closing(Host(agent, note, note, tick, mapping)))
            for place in places:
                if not (place.is_dir() or live.mappings.is_loadable(place)):
                    raise InputError(
                        f"{place} has neither an RDF file's extension nor a mapping (--map), so it cannot be watched."
                    )
            front = front_stack.enter_context(closing(FrontProcess(live, settings)))
            url, link_port, key, sign_in = front.bound()
            stack.enter_context(stopping_on_interrupt(live.stop, "SIGTERM", "SIGHUP"))
            live.share(url, link_port, key)
            note_skipped_imports(agent)
            front.open()
            if places:
                Watch(live, places, [folder, *_own_files(agent_file)], settle).start()
        say(f"Serving {agent_file or from_here(folder)} at {url}")
        # A terminal is read by the user, and a log by anyone.
        link_text = sign_in if sys.stderr.isatty() else "`bdi token --link` prints a link that signs you in"
        access = "open to all who reach it" if open_reads else "with the password that `bdi token` prints"
        note(f"Explorer: {link_text}\nSPARQL:   {url}/sparql ({access})\nCtrl-C stops it.")
        gc.set_threshold(_YOUNG_OBJECTS)  # a command makes collection rare, and here garbage would reach 150 MB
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
    if not (server := Link.to(address := last_server_of(folder))):
        raise StoreError(f"No server has the store {from_here(folder)}. Start one with `bdi serve`.")
    with closing(server):
        if link and not (address and address.url):
            raise InputError("The agent is in an app whose address is not known. Sign in with `bdi token` instead.")
        what = "link" if link else "token"
        say(server.ask(what)[what])


def _checked(places: list[Path]) -> list[Path]:
    for place in places:
        if not os.path.exists(place):
            raise InputError(f"{place} does not exist, and cannot be watched.")
    return places


def _own_files(agent_file: Path | None) -> list[Path]:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.sources import Sources

    return [source.path for source in Sources(agent_file, Faults()).files] if agent_file else []
