"""The list of commands, and how each way of ending becomes an exit code."""

import atexit
import errno
import gc
import os
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from bdi_engine.changes import change_count
from bdi_engine.cli.plain_values import PlainValuesCommand, with_plain_values
from bdi_engine.cli.streams import BrokeOffError, Exit, note, say, use_utf8
from bdi_engine.definition.action_runner import has_hung_calls
from bdi_engine.definition.importing import has_imported_files
from bdi_engine.errors import BdiError, RecordError
from bdi_engine.garbage import reduced_gc

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SECONDS_TO_EXIT = 2
# Every command's module and function, under its heading in `bdi --help`. The function's docstring is the help.
_GROUPS: dict[str, tuple[str, ...]] = {
    "Everyday": ("starting.demo", "starting.new", "running.run", "running.load", "querying.status"),
    "Answering the agent": (
        "answering.approve",
        "answering.reject",
        "answering.decide",
        "answering.retry",
        "answering.resolve",
        "answering.release",
    ),
    "Asking the agent": (
        "querying.explain",
        "querying.why_not",
        "querying.history",
        "reporting.report",
        "querying.query",
        "querying.questions",
        "backtesting.backtest",
    ),
    "Data": (
        "drafting.map",
        "retention.export",
        "validating.validate",
        "retention.sources",
        "retention.forget",
        "retention.prune",
        "retention.restore",
        "answering.resume",
    ),
    "Serving and sharing": (
        "serving.serve",
        "serving.token",
        "mcp.mcp",
        "remote.push",
        "semas.to_semas",
        "semas.from_semas",
    ),
    "Models and habits": ("comprehending.read", "comprehending.accept", "replaying.replay", "habits.habits"),
    "Several agents": ("society.society", "conversing.converse"),
}


def _name(place: str) -> str:
    return place.partition(".")[2].replace("_", "-")


def _function(place: str) -> Callable[..., Exit | None]:
    """Import a command. Importing them all would slow each start."""
    module, _, name = place.partition(".")
    command: Callable[..., Exit | None] = getattr(import_module(f"bdi_engine.cli.{module}"), name)
    return command


def _summary(place: str) -> str:
    return (_function(place).__doc__ or "").partition("\n")[0]


_COMMANDS = {_name(place): place for places in _GROUPS.values() for place in places}


class _GroupedHelp(TyperGroup):
    """Lists the commands under headings, which Typer itself does only in its boxed Rich layout."""

    def get_params(self, ctx: Any) -> list[Any]:
        return with_plain_values(super().get_params(ctx), self.callback)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _COMMANDS))  # so that the summaries line up across headings
        for heading, commands in _GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl([(_name(command).ljust(width), _summary(command)) for command in commands])


@reduced_gc()
def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, by default that of `sys.argv`, and return its exit code."""
    use_utf8()
    if arguments is None:
        atexit.register(_skip_last_collection)
    first = next(iter(sys.argv[1:] if arguments is None else arguments), "")
    if first.startswith("--") and first not in ("--help", "--version"):
        note(f"Error: options follow the command. Write: bdi COMMAND {first} ...")
        return Exit.REFUSED
    app = typer.Typer(
        cls=_GroupedHelp,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_bdi)
    for name in [first] if first in _COMMANDS else _COMMANDS:  # reading every command's options would slow each start
        app.command(name, cls=PlainValuesCommand)(_exiting(_function(_COMMANDS[name])))
    code: int = Exit.AT_REST
    try:
        app(arguments, prog_name="bdi")
    except SystemExit as end:
        code = int(end.code or 0)
    if arguments is None and has_hung_calls():  # Python would wait for any threads that those have started
        (timer := threading.Timer(_SECONDS_TO_EXIT, os._exit, [code])).daemon = True
        timer.start()
    return code


def _skip_last_collection() -> None:
    """Leave the memory to the operating system, since freeing a large world object by object takes a tenth of a run.

    Action files may hold objects that must be finalised, such as a file with unwritten lines.
    """
    if not has_imported_files():
        gc.freeze()


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"bdi-engine {version('bdi-engine')}")
        raise typer.Exit


def _bdi(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """A BDI agent engine over RDF: triples in, explained decisions, triples out.

    New here? Try `bdi demo`. Options follow the command, and `bdi COMMAND --help` lists them.
    """


def _exiting(command: Callable[..., Exit | None]) -> Callable[..., None]:
    """Wrap a command so that its result, or its exception, becomes the exit code."""

    @wraps(command)
    def exiting(**options: object) -> None:
        changes = change_count()
        try:
            code = command(**options) or Exit.AT_REST
        except BrokenPipeError:
            code = Exit.PIPE_CLOSED
        except KeyboardInterrupt:
            note("Interrupted. What was saved before stays, and `bdi status` shows any call that is left in doubt.")
            code = Exit.INTERRUPTED
        except Exception as error:
            code = _failure(error, has_changed=change_count() != changes)
        raise typer.Exit(code)

    return exiting


def _failure(error: Exception, *, has_changed: bool) -> Exit:
    """Report an error and return its exit code: REFUSED only for bad input that came before any change."""
    is_full = any(isinstance(cause, OSError) and cause.errno in _NO_ROOM for cause in (error, error.__context__))
    if isinstance(error, BdiError) or is_full:
        note(f"Error: {error}")
    else:
        note("".join(traceback.format_exception(error)).rstrip())
    if has_changed:
        note("It broke off. What was saved before stays, and `bdi status` shows any call that is left in doubt.")
    is_refusal = isinstance(error, BdiError) and not isinstance(error, RecordError | BrokeOffError)
    return Exit.REFUSED if is_refusal and not (has_changed or is_full) else Exit.BROKE_OFF
