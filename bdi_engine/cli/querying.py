"""The commands that ask about a store, and never change it."""

import re
import shlex
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import typer

from bdi_engine.cli.options import At, KnownAt, Now, Store, TextOrJson, Thing, Timezone, argument, option, settings
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import Exit, data_output, note, say, standard_input
from bdi_engine.cli.tables import show_table
from bdi_engine.errors import BadValueWarning, InputError
from bdi_engine.explain.trace import Trace
from bdi_engine.rdf.formats import FORMATS, format_named
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.plain_text import plain_text, read_plain_text
from bdi_engine.rdf.results import RESULT_FORMATS, Results
from bdi_engine.rdf.terms import Term
from bdi_engine.record import questions as competency

_RECORD_NODE = re.compile(r"<urn:bdi:[0-9a-f]+:([\w-]+)>")


def status(
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="How many of each kind to list.")] = 20,
    format: TextOrJson = "text",
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Show what is waiting, why, and the command to move it on."""
    with open_existing(store, now, timezone, read_only=True) as agent:
        answer = agent.status(limit=limit)
    _show(answer, format, store, now, timezone)


def explain(
    thing: Thing,
    format: Annotated[
        Literal["text", "json", "turtle", "mermaid", "html"],
        typer.Option(case_sensitive=False, help="The output format."),
    ] = "text",
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Explain what the agent did about a thing, and why.

    The answer goes from the action, back through the choice of plan, to the sources of the data.
    """
    with open_existing(store, now, timezone, read_only=True) as agent:
        answer = agent.explain(thing)
    _show(answer, format, store, now, timezone)


def why_not(
    thing: Thing,
    at: At = None,
    format: TextOrJson = "text",
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Explain why the agent did not act on a thing.

    For each goal and plan that could concern it, the answer names every obstacle, and what would have to change.
    """
    with open_existing(store, now, timezone, read_only=True) as agent:
        answer = agent.why_not(thing, at=at)
    _show(answer, format, store, now, timezone)


def history(
    thing: Thing,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many of the latest beliefs to list.")] = 100,
    format: TextOrJson = "text",
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> None:
    """Show how the beliefs about a thing changed over time."""
    with open_existing(store, now, timezone, read_only=True) as agent:
        answer = agent.history(thing, limit=limit)
    _show(answer, format, store, now, timezone)


def query(
    sparql: Annotated[str | None, argument("SPARQL", "A SELECT, ASK, CONSTRUCT or DESCRIBE query.")] = None,
    file: Annotated[
        Path | None, typer.Option("--file", "-f", metavar="FILE", help="A file with the query; - is standard input.")
    ] = None,
    question: Annotated[str | None, option(metavar="NAME", help="Run a query that `bdi questions` lists.")] = None,
    fixed: Annotated[
        list[str] | None, option("--set", metavar="VAR=THING", help="Give a variable of --question a value.")
    ] = None,
    format: Annotated[
        str | None,
        option("--format", metavar="FORMAT", help="table, json, csv, tsv or an RDF format. Default: table or turtle."),
    ] = None,
    scope: Annotated[
        Literal["all", "world", "record"],
        typer.Option(help="What to query: the world (your data), the record (its reasons), or both."),
    ] = "all",
    at: At = None,
    known_at: KnownAt = None,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Run a SPARQL query on the agent's data and its record."""
    if sum(given is not None for given in (sparql, file, question)) != 1:
        raise InputError("Give one query: as SPARQL in quotes, with -f FILE, or with --question NAME.")
    if fixed and question is None:
        raise InputError("--set is for --question. In a query of your own, write the value or use VALUES.")
    if question is not None and (at or known_at or scope != "all"):
        raise InputError("--at, --known-at and --scope are not for --question. The record holds all times.")
    if sparql and re.fullmatch(r"\S+\.(rq|sparql)", sparql):
        raise InputError(f"{sparql} is not SPARQL. To run the query in that file, write -f before its name.")
    chosen, text = format and _result_format(format), _query_in(file) if file else sparql or ""
    with (
        Progress("") as progress,
        open_existing(store, now, timezone, read_only=True, progress=progress) as agent,
        warnings.catch_warnings(action="ignore", category=BadValueWarning),
    ):
        if question is None:
            results = agent.query(text, scope=scope, at=at, known_at=known_at)
        else:
            results = agent.ask(question, **_parameters(question, fixed))
        prefixes = agent.prefixes
    chosen = chosen or ("table" if results.triples is None else "turtle")
    if chosen == "table":
        _show_results(results, prefixes)
    else:
        with data_output() as stream:
            results.write(chosen, stream, prefixes)
    if results.warning:
        note(results.warning)
    return Exit.PROBLEMS if results.warning else Exit.AT_REST


def questions() -> None:
    """List the ready-made queries for `bdi query --question`.

    They are the competency questions of the BDI ontology.
    """
    rows = [(str(q.number), q.name, q.wording, ", ".join(q.parameters)) for q in competency.questions().values()]
    show_table(("#", "name", "question", "--set"), rows)


def _show(answer: Trace, format: str, store: Path | None, now: str | None, timezone: str | None) -> None:
    """Print an answer. Commands that it suggests get this command's options, so that they can be pasted."""
    given = {"--store": store, "--now": now, "--timezone": timezone}
    options = {name: f" {name} {shlex.quote(printable(str(value)))}" for name, value in given.items() if value}
    for step in (step for step in answer.walk() if step.kind == "command"):
        step.text += "".join(text for name, text in options.items() if name[2:] not in step.facts)
    text = answer.render(format)
    if format == "text":
        say(text)
    else:
        with data_output() as stream:
            stream.write(text.rstrip("\n").encode() + b"\n")


def _result_format(name: str) -> str:
    if name.lower() in ("table", *RESULT_FORMATS):
        return name.lower()
    try:
        return format_named(name)
    except InputError:
        raise InputError(
            f"{name} is not a format. Choose from: {', '.join(('table', *RESULT_FORMATS, *FORMATS))}."
        ) from None


def _query_in(file: Path) -> str:
    return plain_text(standard_input(), "Standard input") if file == Path("-") else read_plain_text(file)


def _parameters(question: str, fixed: list[str] | None) -> dict[str, str]:
    found, parameters = competency.find_question(question), settings(fixed)
    if unknown := parameters.keys() - found.parameters:
        raise InputError(f"The question {found.name} has no {min(unknown)} to set, only {', '.join(found.parameters)}.")
    return parameters


def _show_results(results: Results, prefixes: Mapping[str, str]) -> None:
    def cell(term: Term | None) -> str:
        node = _RECORD_NODE.fullmatch(term or "")
        return node[1] if node else shorten(term, prefixes) if term else ""

    if results.form == "ASK":
        say("true" if results.boolean else "false")
        return
    show_table(results.variables, [[cell(term) for term in row] for row in results.terms])
    if not results:
        note("No rows.")
