"""The process that speaks HTTP. It ends when the agent's process closes its pipe, or dies."""

import asyncio
import os
import secrets
import socket
from contextlib import AbstractContextManager, nullcontext, suppress
from ipaddress import ip_address
from typing import IO
from urllib.parse import urlsplit

import uvicorn

from bdi_engine.errors import InputError
from bdi_engine.live import pipes
from bdi_engine.live.commands import Commands
from bdi_engine.live.link import LOOPBACK
from bdi_engine.live.log_format import logging_to_stderr
from bdi_engine.live.tokens import Tokens
from bdi_engine.rdf.names import printable
from bdi_engine.server.access import Served
from bdi_engine.server.app import build_app, readers_for
from bdi_engine.server.connections import closing_after
from bdi_engine.server.listeners import Listeners
from bdi_engine.server.owner import PipedOwner
from bdi_engine.server.settings import Settings

_LONGEST_HEAD = 256 << 10  # bytes, for a query may be in the address


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Leave signals alone: a service manager signals every process, and this must outlast the agent's."""
        return nullcontext()


async def _serve(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    settings: Settings = pipes.receive(incoming)
    try:
        http = _listening(settings.host, settings.port)
    except InputError as error:
        pipes.send(outgoing, error)
        return
    address, port = ip_address(http.getsockname()[0]), http.getsockname()[1]
    name = "localhost" if address.is_unspecified else f"[{settings.host}]" if ":" in settings.host else settings.host
    url, key, tokens = f"http://{name}:{port}", secrets.token_hex(32), Tokens(settings.token, settings.folder)
    page, readers = settings.public_url or url, readers_for(settings)
    hosts = [settings.host, urlsplit(page).hostname or settings.host] if address.is_loopback else None
    links, listeners = _listening(LOOPBACK, 0), Listeners(readers)
    try:
        await readers.warm_up()
        pipes.send(outgoing, (url, links.getsockname()[1], key, tokens.link(page)))
        pipes.receive(incoming)
        await readers.start_projector()
        owner = PipedOwner(incoming, outgoing, listeners.tell)
        served = Served(settings, url, hosts, owner, readers, listeners, tokens)
        commands = await Commands(key, tokens, page, lambda: owner.call(None, "catch_up")).serve(links)
        server = _Server(_configuration(served))
        serving = asyncio.create_task(server.serve([http]))
        await asyncio.wait([serving, asyncio.create_task(owner.gone.wait())], return_when=asyncio.FIRST_COMPLETED)
        commands.close()
        listeners.close()
        server.should_exit = True
        await serving
    finally:
        await readers.close()


def _configuration(served: Served) -> uvicorn.Config:
    return uvicorn.Config(
        build_app(served),
        lifespan="off",
        ws="none",
        http=closing_after(served.settings.limits.seconds),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
        h11_max_incomplete_event_size=_LONGEST_HEAD,
    )


def _listening(host: str, port: int) -> socket.socket:
    try:
        made = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(printable(f"Cannot listen on {host}, port {port}: {cause}. See --host and --port.")) from None
    # Only for a socket that names its protocol does asyncio send small answers without delay.
    return socket.socket(made.family, made.type, socket.IPPROTO_TCP, made.detach())


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError), logging_to_stderr():
        asyncio.run(_serve(*pipes.to_parent()))
    os._exit(0)  # a thread may still be reading the pipe
