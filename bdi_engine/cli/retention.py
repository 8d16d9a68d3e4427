"""The commands that export, restore and remove data."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from bdi_engine.cli.options import (
    At,
    KnownAt,
    Now,
    OwlRl,
    Store,
    Timezone,
    argument,
    flag,
    option,
)
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.stores import open_agent, open_existing
from bdi_engine.cli.streams import data_output, say
from bdi_engine.cli.tables import show_table
from bdi_engine.rdf.terms import time_text


def export(
    what: Annotated[
        Literal["world", "effects", "record", "all"],
        typer.Option(help="world: what it believes. effects: what it changed. record: its reasons. all: a backup."),
    ] = "world",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The file to write. Default: standard output.")
    ] = None,
    format: Annotated[
        str | None,
        option("--format", metavar="FORMAT", help="turtle, trig, ntriples, nquads, rdfxml or jsonld. Default: by -o."),
    ] = None,
    inferred: Annotated[bool, flag("--inferred", "Include inferred statements.")] = False,
    owl_rl: OwlRl = False,
    at: At = None,
    known_at: KnownAt = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Write the agent's data, its record or a backup as RDF."""
    with (
        Progress("") as progress,
        open_existing(store, now, timezone, read_only=True, progress=progress) as agent,
        data_output() as stream,
    ):
        target = stream if output in (None, Path("-")) else output
        agent.export(target, what=what, format=format, inferred=inferred, owl_rl=owl_rl, at=at, known_at=known_at)


def sources(store: Store = None, now: Now = None, timezone: Timezone = None) -> None:
    """List the files and other sources that have been loaded."""
    with open_existing(store, now, timezone, read_only=True) as agent:
        found = agent.sources()
    rows = [
        (
            s.name,
            str(s.loads),
            _brief(s.last_loaded),
            _brief(s.valid_from),
            "erased" if s.erased else "forgotten" * s.forgotten,
        )
        for s in found
    ]
    show_table(("source", "loads", "last loaded", "valid from", ""), rows)


def forget(
    source: Annotated[str, argument("SOURCE", "As `bdi sources` names it.")],
    erase: Annotated[bool, flag("--erase", "Also remove its statements from history and disk, for good.")] = False,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Stop believing what a source said."""
    with open_existing(store, now, timezone) as agent, Progress("Forgetting"):
        forgotten = agent.forget(source, erase=erase)
    say(forgotten)


def prune(
    before: Annotated[str, option(metavar="TIME", help="Remove what ended before this time.")],
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Remove old, ended beliefs that no decision depends on."""
    with open_existing(store, now, timezone) as agent, Progress("Pruning"):
        pruned = agent.prune(before)
    say(pruned)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Made by `bdi export --what all`.", show_default=False)],
    rewind: Annotated[bool, flag("--rewind", "Turn its clock back to now, after a --now given by mistake.")] = False,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Restore a backup into an empty store."""
    with open_agent(store, now, timezone) as agent, Progress("Restoring"):
        restored = agent.restore(file, rewind=rewind)
    say(restored)


def _brief(time: str) -> str:
    return time and time_text(datetime.fromisoformat(time).replace(microsecond=0))
