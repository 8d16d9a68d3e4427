"""`demo` and `new`: a first look, and a first agent."""

import contextlib
import os
import shlex
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.querying import explain
from bdi_engine.cli.running import run
from bdi_engine.cli.streams import say
from bdi_engine.errors import InputError
from bdi_engine.shipped import SHIPPED

_STARTER = {
    "agent.ttl": "the goals and plans of a clerk who pays invoices",
    "world.ttl": "five invoices, three suppliers and an account",
    "actions.py": "the Python function that pays, by adding a line to payments.csv",
    "invoices.json": "a mapping, with which invoices load from a CSV file",
}
_DEMO_TIME = "2026-05-15T09:00:00Z"


def demo() -> None:
    """Run an example agent, and explain what it did.

    It runs in a temporary folder, and needs no server and no model.
    """
    say("A clerk with 1000.00 in the account looks at five invoices. This all happens in a temporary folder.")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        _write_starter(Path())
        # Called as functions, the commands ignore the user's BDI_ settings, and so their store and their model.
        store = Path(".bdi")
        say(f"\n$ bdi run agent.ttl world.ttl --now {_DEMO_TIME}")
        run(Path("agent.ttl"), [Path("world.ttl")], store=store, now=_DEMO_TIME)
        say("\n$ bdi explain INV-42")
        explain("INV-42", store=store, now=_DEMO_TIME)
    say("\nFor a copy of this agent to change: bdi new my-agent")


def new(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to write to. It is made if missing.", show_default=False)
    ],
) -> None:
    """Create a working example agent to start from."""
    if taken := [name for name in _STARTER if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already has {', '.join(taken)}, and nothing is overwritten. Name another folder.")
    try:
        _write_starter(folder)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"The folder {folder} cannot be written: {cause}.") from None
    place = f'"{folder}"' if os.name == "nt" else shlex.quote(str(folder))
    steps = ["bdi run agent.ttl world.ttl", "bdi explain INV-42", "bdi status"]
    lines = [f"Wrote an agent to {folder}:", *(f"  {name:<15}{purpose}" for name, purpose in _STARTER.items())]
    lines += ["", "Next:", *[f"  cd {place}"] * (folder != Path()), *(f"  {step}" for step in steps)]
    say("\n".join(lines))


def _write_starter(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in _STARTER:
        with (folder / name).open("xb") as file:
            file.write((SHIPPED / "examples" / "payables" / name).read_bytes())
