"""`run` and `load`, and stopping cleanly on Ctrl-C."""

import _thread
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bdi_engine.agent import Agent
from bdi_engine.cli.options import (
    Contexts,
    Database,
    InputFormat,
    Map,
    Model,
    Now,
    Sql,
    Store,
    Timezone,
    WebhookUrl,
    context_copies,
    flag,
    option,
)
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.remote import Construct, FromEndpoint, Timeout, query_to_load
from bdi_engine.cli.stores import check_usual_store, find_store, note_skipped_imports, open_agent
from bdi_engine.cli.streams import Exit, note, prints_as_messages, say, standard_input
from bdi_engine.errors import BdiError, InputError

if TYPE_CHECKING:
    from bdi_engine.live.webhook import Webhook

_FILES = typer.Argument(
    metavar="FILE", help="RDF files or tables, gzipped or not; - is standard input.", show_default=False
)
Source = Annotated[str | None, option(metavar="NAME", help="Load all files as this one source. Default: their paths.")]
Append = Annotated[bool, flag("--append", "Add to what the source said before; do not replace it.")]
Overrule = Annotated[bool, flag("--overrule", "Let the files override what the agent's actions changed.")]
Same = Annotated[bool | None, flag("--same/--another", "Whether a blank node is the same as the one it resembles.")]
ValidFrom = Annotated[str | None, option(metavar="TIME", help="When the statements became true. Default: now.")]
ValidUntil = Annotated[str | None, option(metavar="TIME", help="When they stop being true.")]


def run(
    agent_file: Annotated[Path, typer.Argument(metavar="AGENT", help="The agent file.", show_default=False)],
    files: Annotated[list[Path] | None, _FILES] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Show what would be decided; call and store nothing.")] = False,
    model: Model = None,
    webhook: WebhookUrl = None,
    source: Source = None,
    append: Append = False,
    overrule: Overrule = False,
    same: Same = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    input_format: InputFormat = None,
    contexts: Contexts = None,
    mapping: Map = None,
    database: Database = None,
    sql: Sql = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Load the files, then decide and act until nothing is left."""
    how = _how_to_load(
        source, append, overrule, same, valid_from, valid_until, input_format, contexts, mapping, database, sql
    )
    is_query = database is not None or sql is not None
    if how and not (files or is_query):
        name = next(iter(how)).replace("_", "-").removesuffix("s")
        raise InputError(f"--{name} says how to load files, and no file follows the agent file.")
    hook = checked_webhook(webhook)
    inputs = inputs_of(files or [])
    is_new = not find_store(store, agent_file)[1]
    with prints_as_messages(), Progress("Reading") as progress, ExitStack() as stack:
        agent = stack.enter_context(
            Agent(agent_file, now=now, timezone=timezone, model=model, progress=progress)
            if dry_run and is_new
            else open_agent(
                store, now, timezone, agent_file, hold=True, read_only=dry_run, model=model, progress=progress
            )
        )
        if dry_run:
            stack.enter_context(agent.rehearsal())
        else:
            check_usual_store(store, now, agent_file, is_new=is_new)
        note_skipped_imports(agent)
        for loaded in agent.load(*inputs, **how) if inputs or is_query else ():
            note(loaded)
        with stopping_on_interrupt(agent.stop, "SIGTERM", grace=5):
            report = agent.run()
        try:
            if hook and not dry_run:
                hook.deliver(agent)
        except BdiError as error:
            report.problems.append(f"{error} The next run tries again.")
    say(report)
    return Exit.INTERRUPTED if report.stopped else Exit.AT_REST if report.ok else Exit.PROBLEMS


def load(
    files: Annotated[list[Path] | None, _FILES] = None,
    endpoint: FromEndpoint = None,
    query: Construct = None,
    timeout: Timeout = 60,
    source: Source = None,
    append: Append = False,
    overrule: Overrule = False,
    same: Same = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    input_format: InputFormat = None,
    contexts: Contexts = None,
    mapping: Map = None,
    database: Database = None,
    sql: Sql = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Load RDF or tables, without acting.

    They come from files, a database or a SPARQL endpoint. The files load together or not at all. Loading a source
    again replaces what it said before, unless you give --append.
    """
    how = _how_to_load(
        source, append, overrule, same, valid_from, valid_until, input_format, contexts, mapping, database, sql
    )
    is_remote = endpoint is not None or query is not None
    if not (files or is_remote or database is not None or sql is not None):
        raise InputError(
            "There is nothing to load. Give a FILE, --database with --sql, or --endpoint with a CONSTRUCT query."
        )
    asked = query_to_load(endpoint, query, files or [], how) if is_remote else None
    inputs = [] if is_remote else inputs_of(files or [])
    with Progress("Reading") as progress, open_agent(store, now, timezone, progress=progress) as agent:
        if asked is None:
            loaded = agent.load(*inputs, timeout=timeout, **how)
        else:
            loaded = [agent.load_from(endpoint or "", asked, timeout=timeout, **how)]
    say("\n".join(map(str, loaded)))


def checked_webhook(url: str | None) -> "Webhook | None":
    if not url:
        return None
    from bdi_engine.live.webhook import Webhook

    os.environ.pop("BDI_WEBHOOK", None)  # it is a secret, which no program that an action starts should inherit
    return Webhook(url.strip())


def inputs_of(files: list[Path]) -> list[Path | bytes]:
    """Return the files, with `-` replaced by the bytes of standard input.

    Call this before opening the store, since the program that writes to the pipe may hold the store.
    """
    return [standard_input() if file == Path("-") else file for file in dict.fromkeys(files)]


def _how_to_load(
    source: str | None,
    append: bool,
    overrule: bool,
    same: bool | None,
    valid_from: str | None,
    valid_until: str | None,
    input_format: str | None,
    contexts: list[str] | None,
    mapping: Path | None,
    database: str | None,
    sql: str | None,
) -> dict[str, Any]:
    """Return the options that were given, as keyword arguments of `Agent.load`."""
    options = {
        "source": source,
        "append": append or None,
        "overrule": overrule or None,
        "same": same,
        "valid_from": valid_from,
        "valid_until": valid_until,
        "input_format": input_format,
        "contexts": context_copies(contexts) or None,
        "map": mapping,
        "database": database,
        "sql": sql,
    }
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def stopping_on_interrupt(
    stop_run: Callable[[], None], *other_signals: str, grace: float = 0, quiet: bool = False
) -> Iterator[None]:
    """Call `stop_run` on Ctrl-C or one of `other_signals`, within the block.

    The current intention can then finish, and leaves no call in doubt. A second Ctrl-C interrupts at once, and so
    does the end of any `grace`, in seconds, after another signal.
    """

    (give_up := threading.Timer(grace, _thread.interrupt_main)).daemon = True

    def stop(number: int, frame: object) -> None:
        if grace and number != signal.SIGINT and not give_up.ident:  # nobody is there to press Ctrl-C again
            give_up.start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop_run()
        with suppress(OSError):  # not through sys.stderr, which the signal may have caught in the middle of a write
            if not quiet:
                os.write(2, b"Stopping after the current intention. Press Ctrl-C again to stop at once.\n")

    before = {each: signal.getsignal(each) for each in signal.Signals if each.name in ("SIGINT", *other_signals)}
    for number, handler in before.items():
        if handler is not signal.SIG_IGN:  # a background job must go on ignoring it
            signal.signal(number, stop)
    try:
        yield
    finally:
        give_up.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)
