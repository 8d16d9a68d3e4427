"""`read` and `accept`: turn a text into beliefs, with a model's help."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.answering import By
from bdi_engine.cli.options import Now, Store, TextOrJson, Timezone, option
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import Exit, data_output, note, say, standard_input
from bdi_engine.errors import InputError
from bdi_engine.rdf.plain_text import plain_text


def read(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="Plain text, or an e-mail (.eml); - is standard input.", show_default=False
        ),
    ],
    model: Annotated[
        str | None, option(metavar="NAME", envvar="BDI_MODEL", help="The model, at OPENAI_BASE_URL, that reads it.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="READING", help="Save the result to this file for `bdi accept`; do not prompt."),
    ] = None,
    source: Annotated[str | None, option(metavar="NAME", help="The source's name. Default: the file's path.")] = None,
    same: Annotated[
        bool | None,
        typer.Option("--same/--another", help="Whether a numbered thing with a new owner or place is the known one."),
    ] = None,
    output_format: TextOrJson = "text",
    by: By = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Have a model turn a text into statements for you to accept.

    Nothing is believed until you accept it: at the prompt, or with --save and then `bdi accept`.
    """
    if save and (os.path.isdir(save) or not os.path.isdir(save.parent)):
        raise InputError(f"--save takes a file in a folder that exists, not {save}.")
    if save and save.resolve() == file.resolve():
        raise InputError("--save would overwrite the text. Name another file.")
    text = plain_text(standard_input(), "Standard input") if file == Path("-") else None
    with open_existing(store, now, timezone, read_only=True, model=model) as agent, Progress("Asking the model"):
        reading = agent.read(file if text is None else None, text=text, source=source, same=same)
    if save:  # also one that failed, or a script would go on to accept what an earlier command left there
        reading.save(save)
    if output_format == "json":
        with data_output() as stream:
            stream.write(f"{reading.to_json()}\n".encode())
    else:
        say(reading)
    if not reading.claims:
        return Exit.AT_REST if reading.ok else Exit.PROBLEMS
    if save:
        note(f"Nothing is believed yet. To accept this: bdi accept {shlex.quote(str(save))}")
    elif output_format == "json":
        note("Nothing is believed yet. To accept this, give it to `bdi accept` as a file.")
    elif text is not None or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        note(
            "Nothing is believed. To accept a reading, use a terminal, or --save READING and then `bdi accept READING`."
        )
    elif _agrees():
        with open_existing(store, now, timezone) as agent:  # others could use the store while the person read
            say(agent.accept(reading, by=by))
    else:
        note("Not accepted. Nothing was changed.")
    return Exit.AT_REST


def accept(
    file: Annotated[Path, typer.Argument(metavar="READING", help="What `bdi read --save` wrote.", show_default=False)],
    by: By = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Load the statements that `bdi read` saved.

    Exactly what was shown is believed. No model is asked.
    """
    from bdi_engine.comprehension.reading import Reading

    reading = Reading.open(file)
    with open_existing(store, now, timezone) as agent:
        loaded = agent.accept(reading, by=by)
    say(loaded)


def _agrees() -> bool:
    print("\nBelieve this? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
