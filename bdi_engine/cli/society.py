"""`society`: run several agents that send each other messages."""

from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.changes import change_count
from bdi_engine.cli.options import Now, Timezone, flag, from_here, option
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.running import stopping_on_interrupt
from bdi_engine.cli.streams import Exit, note, prints_as_messages, say


def _count(help: str) -> object:
    return typer.Option(metavar="N", min=1, help=help, show_default=False)


def society(
    file: Annotated[Path, typer.Argument(metavar="SOCIETY", help="The society file.", show_default=False)],
    stores: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds the members' stores. Default: stores, beside SOCIETY.")
    ] = None,
    model: Annotated[
        str | None,
        option(metavar="NAME", envvar="BDI_MODEL", help="The model, at OPENAI_BASE_URL, that chooses among plans."),
    ] = None,
    calls_per_minute: Annotated[int | None, _count("The model's rate limit, shared by all members.")] = None,
    max_calls: Annotated[int | None, _count("The most calls to the model, by all members. Default: 10,000.")] = None,
    max_tokens: Annotated[int | None, _count("The most tokens, of all members. Default: 20,000,000.")] = None,
    ray: Annotated[bool, flag("--ray", "Spread the members over Ray actors on this machine.")] = False,
    ray_address: Annotated[str | None, option(metavar="ADDRESS", help="Use the Ray cluster at HOST:PORT.")] = None,
    workers: Annotated[int | None, _count("How many Ray actors host the members. Default: one for each CPU.")] = None,
    memory: Annotated[
        int | None, typer.Option(metavar="MB", min=0, help="Memory for open stores, in each process. Default: 500.")
    ] = None,
    discard_unknown: Annotated[
        bool, flag("--discard-unknown", "Discard messages to agents that are not members.")
    ] = False,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Run several agents and deliver their messages to each other.

    The society file names the agents. The command ends when no message is left.
    """
    from bdi_engine.society import Society
    from bdi_engine.society.model_gateway import Limits
    from bdi_engine.society.society import MEMORY

    with prints_as_messages(), Progress("Reading") as progress:
        members = Society(
            file,
            stores=stores,
            now=now,
            timezone=timezone,
            model=model,
            calls_per_minute=calls_per_minute,
            max_calls=max_calls or Limits.calls,
            max_tokens=max_tokens or Limits.tokens,
            memory=MEMORY if memory is None else memory,
            progress=progress,
        )
        existed, changes = members.stores.exists(), change_count()
        with stopping_on_interrupt(members.stop):
            report = members.run(ray=ray, ray_address=ray_address, workers=workers, discard_unknown=discard_unknown)
    if not existed and members.stores.exists():
        note(f"Made new stores in {from_here(members.stores)}")
    say(report)
    if len(report.sat_out) == len(report.members) and change_count() == changes:
        return Exit.REFUSED
    return Exit.INTERRUPTED if report.stopped else Exit.AT_REST if report.ok else Exit.PROBLEMS
