"""The arguments and options that several commands share."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from bdi_engine.errors import InputError


def as_text(given: str) -> str:
    """Decode an argument as UTF-8, even where the locale is ASCII."""
    try:
        return given.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise typer.BadParameter("it is not UTF-8 text.") from None


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, parser=as_text, show_default=False)


def option(*names: str, metavar: str, help: str, envvar: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, envvar=envvar, parser=as_text)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def seconds(help: str) -> Any:
    return typer.Option(metavar="SECONDS", help=help, parser=_as_seconds)


def _as_seconds(given: str) -> float:
    with suppress(ValueError):
        if 0 < float(given) <= 86400:
            return float(given)
    raise typer.BadParameter("give a number above 0, and no more than 86400.")


Thing = Annotated[str, argument("THING", "A local name such as INV-42, a prefixed name, or an IRI.")]
Store = Annotated[
    Path | None,
    typer.Option(metavar="DIR", envvar="BDI_STORE", help="The agent's data. Default: the nearest .bdi, here or above."),
]
Now = Annotated[str | None, option(metavar="TIME", help="Fix the agent's clock at this ISO date, or date and time.")]
Timezone = Annotated[
    str | None,
    option(metavar="ZONE", envvar="BDI_TZ", help="The agent's time zone. Default: that of its last run, or UTC."),
]
At = Annotated[str | None, option(metavar="TIME", help="Use what was true at this time.")]
KnownAt = Annotated[str | None, option(metavar="TIME", help="Use what the agent believed at this time.")]
InputFormat = Annotated[
    str | None,
    option(
        metavar="FORMAT",
        help="turtle, trig, ntriples, nquads, rdfxml, jsonld, or a table's: csv, json, xlsx. Default: by extension.",
    ),
]
Map = Annotated[
    Path | None, typer.Option("--map", metavar="FILE", help="The mapping for tables. `bdi map` drafts one.")
]
Database = Annotated[
    str | None,
    option(metavar="URL", help="The database for --sql, such as sqlite:///erp.db or postgresql://user@host/name."),
]
Sql = Annotated[str | None, option("--sql", metavar="QUERY", help="A query whose result is the table.")]
Contexts = Annotated[
    list[str] | None, typer.Option("--context", metavar="URL=FILE", help="A local copy of a JSON-LD context.")
]
Model = Annotated[
    str | None,
    option(metavar="NAME", envvar="BDI_MODEL", help="The model, at OPENAI_BASE_URL, that chooses among plans."),
]
LiveAgentFile = Annotated[
    Path | None, typer.Argument(metavar="AGENT", help="The agent file. Without one, it only loads data and answers.")
]
TimeLimit = Annotated[float, seconds("The longest that a read may take, or a write may wait to start.")]
MemoryLimit = Annotated[
    int, typer.Option(metavar="MB", min=256, max=10**7, help="The most memory for the process that answers a read.")
]
SizeLimit = Annotated[int, typer.Option(metavar="MB", min=1, max=1024, help="The largest load or answer.")]
WebhookUrl = Annotated[
    str | None, option(metavar="URL", envvar="BDI_WEBHOOK", help="Post what newly waits for a person to this address.")
]
OwlRl = Annotated[bool, flag("--owl-rl", "Apply all of OWL 2 RL first. Slow on large data.")]
TextOrJson = Annotated[
    Literal["text", "json"], typer.Option("--format", case_sensitive=False, help="The output format.")
]


def settings(given: list[str] | None) -> dict[str, str]:
    """Parse each `--set NAME=VALUE` into a dictionary."""
    found: dict[str, str] = {}
    for setting in given or ():
        name, equals, value = setting.removeprefix("?").partition("=")
        if not (name and equals):
            raise InputError(f"--set takes NAME=VALUE, not {setting}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"--set gives {name} two values.")
    return found


def context_copies(given: list[str] | None) -> dict[str, Path]:
    """Parse each `--context URL=FILE` into a dictionary. The URL may hold an equals sign of its own."""
    found = {}
    for setting in given or ():
        address, _, file = setting.rpartition("=")
        if not (address and file):
            raise InputError(f"--context takes URL=FILE, not {setting}.")
        found[as_text(address)] = Path(file)
    return found


def from_here(path: Path) -> str:
    """Return a path as the user would type it: relative, if it is under the working directory."""
    path = Path(os.path.abspath(path))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
