"""`serve` and `token`: run the HTTP server, and print its credentials."""

import gc
import os
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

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
    WebhookUrl,
    flag,
    from_here,
    option,
    seconds,
)
from bdi_engine.cli.running import checked_webhook, stopping_on_interrupt
from bdi_engine.cli.stores import announcing, check_usual_store, existing_store, find_store, note_skipped_imports
from bdi_engine.cli.streams import BrokeOffError, note, notes_as_log_lines, prints_as_messages, say
from bdi_engine.errors import InputError, StoreError, need_extra
from bdi_engine.journal.sharing import last_server_of, server_of
from bdi_engine.live.limits import Limits
from bdi_engine.live.link import Link
from bdi_engine.live.log_format import FORMAT_VARIABLE, LogFormat, LogLevel, logging_to_stderr
from bdi_engine.live.personal_tokens import PersonalTokens, Right

_YOUNG_OBJECTS = 700  # as Python has it


def serve(
    agent_file: LiveAgentFile = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port. 0 picks a free one.")] = 7878,
    host: Annotated[str, option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    open_reads: Annotated[bool, flag("--open-reads", "Let whoever reaches the port read without the token.")] = False,
    public_url: Annotated[str | None, option(metavar="URL", help="The address at which a proxy serves it.")] = None,
    webhook: WebhookUrl = None,
    log_format: Annotated[LogFormat, typer.Option(envvar=FORMAT_VARIABLE, help="Of the log's lines.")] = "text",
    log_level: Annotated[LogLevel, typer.Option(case_sensitive=False, help="The least that is logged.")] = "info",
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
    need_extra("serve", "fastapi", "uvicorn", "prometheus_client")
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
    settings = Settings(folder, name, host.strip(), port, limits, chosen_token(), open_reads, _public(public_url))
    hook, is_json = checked_webhook(webhook), log_format == "json"
    os.environ.pop("BDI_TOKEN", None)  # so that no program that an action starts inherits it
    if server := server_of(folder):
        raise StoreError(f"The store {from_here(folder)} is already served{server.url and f' at {server.url}'}.")
    if mapping:
        from bdi_engine.tables.mapping import read_mapping

        read_mapping(mapping := mapping.absolute(), folder)  # so that a fault in it is reported now
    os.environ[FORMAT_VARIABLE] = log_format
    with logging_to_stderr(log_format, log_level), ExitStack() as front_stack, ExitStack() as stack:
        if is_json:
            front_stack.enter_context(notes_as_log_lines())
        with announcing(folder, exists), prints_as_messages():
            agent = stack.enter_context(Agent(agent_file, store=folder, now=now, timezone=timezone, model=model))
            live = stack.enter_context(closing(Host(agent, tick, mapping, hook)))
            for place in places:
                if not (place.is_dir() or live.mappings.is_loadable(place)):
                    raise InputError(
                        f"{place} has neither an RDF file's extension nor a mapping (--map), so it cannot be watched."
                    )
            front = front_stack.enter_context(closing(FrontProcess(live, settings)))
            url, link_port, key, sign_in = front.bound()
            if hook:
                hook.page = settings.public_url or url
            stack.enter_context(stopping_on_interrupt(live.stop, "SIGTERM", "SIGHUP", quiet=is_json))
            live.share(url, link_port, key)
            note_skipped_imports(agent)
            front.open()
            if places:
                Watch(live, places, [folder, *_own_files(agent_file)], settle).start()
        say(f"Serving {agent_file or from_here(folder)} at {url}")
        # A terminal is read by the user, and a log by anyone.
        link_text = (
            sign_in if sys.stderr.isatty() and not is_json else "`bdi token --link` prints a link that signs you in"
        )
        access = "open to all who reach it" if open_reads else "with the password that `bdi token` prints"
        note(f"Explorer: {link_text}\nSPARQL:   {url}/sparql ({access})\nCtrl-C stops it.")
        gc.set_threshold(_YOUNG_OBJECTS)  # a command makes collection rare, and here garbage would reach 150 MB
        with prints_as_messages():
            live.run_forever()
        if front.died:
            raise BrokeOffError("The process that speaks HTTP has ended, so the agent has stopped too.")
        stack.close()
        note("Stopped.")


def token(
    holder: Annotated[
        str | None, option("--for", metavar="NAME", help="Make a lasting token for a person or a program.")
    ] = None,
    may: Annotated[Right | None, typer.Option(help="What that token may do. Default: approve.")] = None,
    revoke: Annotated[str | None, option(metavar="NAME", help="End this holder's token, at once.")] = None,
    listing: Annotated[bool, flag("--list", "List the holders of tokens.")] = False,
    link: Annotated[bool, flag("--link", "Print a link that signs a browser in to the explorer, once.")] = False,
    store: Store = None,
) -> None:
    """Print the running server's token, or make a personal one.

    A personal token may read, also approve and give the other answers, or administer, which includes loading data. The
    record names its holder.
    """
    if sum((holder is not None, revoke is not None, listing, link)) > 1:
        raise InputError("Give only one of --for, --revoke, --list and --link.")
    if may and holder is None:
        raise InputError("--may goes with --for NAME.")
    if holder is not None:
        made, has_replaced = PersonalTokens(existing_store(store)).make(holder, may or "approve")
        say(made)
        earlier = " Their earlier token no longer works." * has_replaced
        note(f"With this token, {holder} may {may or 'approve'}. It cannot be shown again.{earlier}")
    elif revoke is not None:
        PersonalTokens(existing_store(store)).revoke(revoke)
        say(f"The token of {revoke} no longer works.")
    elif listing:
        holders = PersonalTokens(existing_store(store)).holders().values()
        say("\n".join(sorted(f"{one.name} may {one.right}, since {one.made}" for one in holders)) or "Nobody has one.")
    else:
        _print_servers_token(find_store(store)[0], link)


def _print_servers_token(folder: Path, link: bool) -> None:
    if not (server := Link.to(address := last_server_of(folder))):
        raise StoreError(f"No server has the store {from_here(folder)}. Start one with `bdi serve`.")
    with closing(server):
        if link and not (address and address.url):
            raise InputError("The agent is in an app whose address is not known. Sign in with `bdi token` instead.")
        what = "link" if link else "token"
        say(server.ask(what)[what])


def _public(url: str | None) -> str:
    with suppress(ValueError):
        if not url or (
            (parts := urlsplit(url)).scheme in ("http", "https")
            and parts.hostname
            and not (parts.query or parts.fragment)
        ):
            return (url or "").rstrip("/")
    raise InputError("--public-url takes an address such as https://agent.example.com.")


def _checked(places: list[Path]) -> list[Path]:
    for place in places:
        if not os.path.exists(place):
            raise InputError(f"{place} does not exist, and cannot be watched.")
    return places


def _own_files(agent_file: Path | None) -> list[Path]:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.sources import Sources

    return [source.path for source in Sources(agent_file, Faults()).files] if agent_file else []
