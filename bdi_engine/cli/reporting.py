"""The command `bdi report`."""

from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.options import Now, Store, Timezone, option
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import note
from bdi_engine.cli.tables import show_sheet
from bdi_engine.explain.sheet import SheetFormat

Format = Annotated[
    SheetFormat | None, typer.Option(case_sensitive=False, help="The output format. Default: by -o, or table.")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="The file to write. Default: standard output.")
]


def report(
    goal: Annotated[str | None, option("--goal", metavar="GOAL", help="Only this goal, by name or label.")] = None,
    status: Annotated[
        list[str] | None, option("--status", metavar="STATUS", help="Only these statuses, such as failed or open.")
    ] = None,
    obstacle: Annotated[str | None, option(metavar="TEXT", help="Only the obstacles with these words.")] = None,
    held_up_by: Annotated[str | None, option(metavar="THING", help="Only what this thing holds up.")] = None,
    name: Annotated[str | None, option(metavar="TEXT", help="Only things with this in their name or label.")] = None,
    since: Annotated[str | None, option("--from", metavar="TIME", help="Only what got its status from then.")] = None,
    until: Annotated[str | None, option("--to", metavar="TIME", help="And up to then. A date counts whole.")] = None,
    sort: Annotated[
        str, option(metavar="COLUMN", help="thing, goal, status, obstacle, formed, since or deadline. - reverses.")
    ] = "formed",
    format: Format = None,
    output: Output = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """List the desires, with their reasons, approvers and calls."""
    with open_existing(store, now, timezone, read_only=True) as agent:
        sheet = agent.report(
            goal=goal,
            status=status,
            obstacle=obstacle,
            held_up_by=held_up_by,
            name=name,
            since=since,
            until=until,
            sort=sort,
        )
        show_sheet(sheet, format, output, ("version", "formed", "ended", "deadline", "obstacle", "desire"))
    if not sheet:
        note("No rows.")
