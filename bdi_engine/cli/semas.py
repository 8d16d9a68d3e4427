"""`to-semas` and `from-semas`."""

from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.options import option
from bdi_engine.cli.streams import data_output, note, standard_input
from bdi_engine.rdf.plain_text import plain_text

Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="The file to write. Default: standard output.")
]


def to_semas(
    agent_file: Annotated[Path, typer.Argument(metavar="AGENT", help="The agent file.", show_default=False)],
    output: Output = None,
) -> None:
    """Translate an agent file into SEMAS production rules."""
    from bdi_engine import semas

    translation = semas.to_semas(agent_file, _file(output))
    notes = [f"  {line}" for line in translation.notes]
    _show(translation.text, output, ["Not translated into rules, and kept beside them:", *notes] if notes else [])


def from_semas(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="Rules and meanings; a .ttl file adds tasks and more. - is standard input."
        ),
    ],
    agent: Annotated[str | None, option(metavar="NAME", help="Whose rules to read, if they are for several.")] = None,
    output: Output = None,
) -> None:
    """Translate SEMAS production rules into an agent file."""
    from bdi_engine import semas

    text = plain_text(standard_input(), "Standard input") if Path("-") in files else None
    translation = semas.from_semas(*filter(_file, dict.fromkeys(files)), text=text, output=_file(output), agent=agent)
    _show(translation.text, output, list(translation.notes))


def _file(path: Path | None) -> Path | None:
    return None if path == Path("-") else path


def _show(text: str, output: Path | None, notes: list[str]) -> None:
    if not _file(output):
        with data_output() as stream:
            stream.write(text.encode())
    for line in notes:
        note(line)
