"""The commands that look after the data: copy it, check it, and let go of it."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bdi_engine.agent import Agent
from bdi_engine.beliefs.inputs import read_inputs
from bdi_engine.cli.options import (
    At,
    Contexts,
    InputFormat,
    KnownAt,
    Now,
    OwlRl,
    Store,
    Timezone,
    argument,
    context_copies,
    flag,
    option,
)
from bdi_engine.cli.running import inputs_of
from bdi_engine.cli.stores import announcing, find_store, open_existing
from bdi_engine.cli.streams import Exit, data_output, say
from bdi_engine.cli.tables import show_table
from bdi_engine.record.clock import Clock
from bdi_engine.record.validation import Validation, validate_triples


def export(
    what: Annotated[
        Literal["world", "effects", "record", "all"],
        typer.Option(help="effects: what the agent brought about. all: a backup for `restore`."),
    ] = "world",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    format: Annotated[
        str | None,
        option("--format", metavar="FORMAT", help="turtle, trig, ntriples, nquads, rdfxml or jsonld. Default: by -o."),
    ] = None,
    inferred: Annotated[bool, flag("--inferred", "Include derived statements.")] = False,
    owl_rl: OwlRl = False,
    at: At = None,
    known_at: KnownAt = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Write the world, the agent's effects, the record or a backup as RDF."""
    with open_existing(store, now, timezone) as agent, data_output() as stream:
        target = stream if output in (None, Path("-")) else output
        more = {"owl_rl": True} if owl_rl else {}
        agent.export(target, what=what, format=format, inferred=inferred, at=at, known_at=known_at, **more)


def validate(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="Check these in place of the store.")
    ] = None,
    owl_rl: OwlRl = False,
    input_format: InputFormat = None,
    contexts: Contexts = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> Exit:
    """Check shapes, competency questions and consistency."""
    if files:
        validation = _validate_files(files, input_format, context_copies(contexts), Clock(timezone, now))
    else:
        with open_existing(store, now, timezone) as agent:
            validation = agent.validate(**({"owl_rl": True} if owl_rl else {}))
    say(validation)
    return Exit.AT_REST if validation.ok else Exit.PROBLEMS


def sources(store: Store = None, now: Now = None, timezone: Timezone = "UTC") -> None:
    """List the sources that the agent has heard from."""
    with open_existing(store, now, timezone) as agent:
        found = agent.sources()
    rows = [(s.name, str(s.loads), s.last_loaded, s.valid_from, "forgotten" * s.forgotten) for s in found]
    show_table(("source", "loads", "last loaded", "valid from", ""), rows)


def forget(
    source: Annotated[str, argument("SOURCE", "As `bdi sources` names it.")],
    erase: Annotated[bool, flag("--erase", "Also remove its statements from history and disk, for good.")] = False,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Stop believing what a source says."""
    with open_existing(store, now, timezone) as agent:
        forgotten = agent.forget(source, erase=erase)
    say(forgotten)


def prune(
    before: Annotated[str, option(metavar="TIME", help="Remove what ended before this time.")],
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Remove old, ended beliefs that no decision rests on."""
    with open_existing(store, now, timezone) as agent:
        pruned = agent.prune(before)
    say(pruned)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `bdi export --what all`.", show_default=False)],
    store: Store = None,
    now: Now = None,
    timezone: Timezone = "UTC",
) -> None:
    """Rebuild an empty store from a backup."""
    folder, exists = find_store(store)
    with announcing(folder, exists), Agent(store=folder, now=now, timezone=timezone) as agent:
        restored = agent.restore(file)
    say(restored)


def _validate_files(files: list[Path], input_format: str | None, contexts: dict[str, Path], clock: Clock) -> Validation:
    inputs = inputs_of(files)
    source = "standard input" if Path("-") in files else None
    contents = read_inputs(inputs, Path.cwd(), None, source, input_format, contexts).values()
    documents = [content.document() for each in contents for content in each]
    prefixes = {name: base for document in reversed(documents) for name, base in document.prefixes.items()}
    return validate_triples((t for document in documents for t in document.triples), clock.now(), clock.zone, prefixes)
