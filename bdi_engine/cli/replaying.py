"""`replay`: test another model or prompt on past decisions."""

from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.options import Now, Store, TextOrJson, Timezone, argument, option
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import Exit, say
from bdi_engine.errors import InputError
from bdi_engine.rdf.plain_text import read_plain_text

_LONGEST_INSTRUCTIONS = 100_000  # bytes


def replay(
    thing: Annotated[str | None, argument("THING", "Only the decisions on this thing, or for this goal.")] = None,
    model: Annotated[
        str | None, option(metavar="NAME", envvar="BDI_MODEL", help="The model to ask, at OPENAI_BASE_URL.")
    ] = None,
    instructions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Replaces the engine's own instructions to the model.")
    ] = None,
    guidance: Annotated[str | None, option(metavar="TEXT", help="Replaces each goal's eng:guidance.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="How many of the latest decisions.")] = 100,
    format: TextOrJson = "text",
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Try past decisions on another model or prompt, and compare.

    The questions that were put to the model are asked again, and the answers that differ are shown.
    """
    if not model:
        raise InputError("Name the model to ask with --model.")
    text = _text_of(instructions) if instructions else None
    with (
        Progress("Reading") as progress,
        open_existing(store, now, timezone, read_only=True, progress=progress) as agent,
    ):
        answer = agent.replay(model, instructions=text, guidance=guidance, thing=thing, limit=limit)
    say(answer.render(format))
    return Exit.PROBLEMS if answer.totals["unanswered"] else Exit.AT_REST


def _text_of(file: Path) -> str:
    text = read_plain_text(file, _LONGEST_INSTRUCTIONS)
    return "\n".join(line.rstrip() for line in text.strip().splitlines())
