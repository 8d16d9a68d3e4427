"""`push`, and the options of `load` that read from a remote store."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from bdi_engine.cli.options import Now, Store, Timezone, flag, option
from bdi_engine.cli.progress import Progress
from bdi_engine.cli.stores import open_existing
from bdi_engine.cli.streams import BrokeOffError, Exit, note, say, standard_input
from bdi_engine.errors import InputError
from bdi_engine.rdf.plain_text import plain_text

FromEndpoint = Annotated[
    str | None, option("--endpoint", metavar="URL", help="Load from this SPARQL endpoint. FILE is then the query.")
]
Construct = Annotated[str | None, option("--query", metavar="SPARQL", help="A CONSTRUCT query, in place of FILE.")]
Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", help="How long one request to the endpoint or database may take.")
]


def query_to_load(endpoint: str | None, query: str | None, files: list[Path], how: dict[str, Any]) -> str | Path:
    """Check the options of `load --endpoint`, and return the query's text or its file."""
    if endpoint is None:
        raise InputError("--query is asked of an endpoint. Name it with --endpoint URL.")
    if len(files) + (query is not None) != 1:
        raise InputError("--endpoint takes one CONSTRUCT query: as a file, or with --query SPARQL.")
    if how.keys() & {"input_format", "contexts"}:
        raise InputError("--input-format and --context are for RDF files, and do not go with --endpoint.")
    if how.keys() & {"map", "database", "sql"}:
        raise InputError("--map, --database and --sql are for tables, and do not go with --endpoint.")
    if query is None and files[0] == Path("-"):
        return plain_text(standard_input(), "Standard input")
    if query is None and "{" in str(files[0]) and not os.path.exists(files[0]):
        raise InputError("A query's text goes after --query. Without that, it is taken for the name of a file.")
    return files[0] if query is None else query


def push(
    endpoint: Annotated[str, option("--endpoint", metavar="URL", help="The remote store's SPARQL endpoint.")],
    update_endpoint: Annotated[
        str | None, option(metavar="URL", help="The URL for updates. Default: the same, or /update beside /query.")
    ] = None,
    graph: Annotated[str | None, option(metavar="IRI", help="The graph to write to. Default: the default one.")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Show what would change there, and change nothing.")] = False,
    again: Annotated[bool, flag("--again", "Include the effects that were pushed before.")] = False,
    overrule: Annotated[bool, flag("--overrule", "Overwrite what others have changed there.")] = False,
    timeout: Timeout = 60,
    store: Store = None,
    now: Now = None,
    timezone: Timezone = None,
) -> Exit:
    """Send the agent's changes to a remote SPARQL store.

    The effects of its actions that have not been pushed yet are sent by SPARQL Update.
    """
    from bdi_engine.remote.endpoint import EndpointError
    from bdi_engine.remote.pushing import PushError

    with Progress("Pushing"), open_existing(store, now, timezone, read_only=dry_run) as agent:
        try:
            report = agent.push(
                endpoint,
                update_endpoint=update_endpoint,
                graph=graph,
                dry_run=dry_run,
                again=again,
                overrule=overrule,
                timeout=timeout,
            )
        except PushError as error:
            raise BrokeOffError(error) from None
        except (EndpointError, InputError) as error:  # the remote store is as it was, whatever the agent noted
            note(f"Error: {error}")
            return Exit.REFUSED
    say(report)
    return Exit.AT_REST if report.ok else Exit.PROBLEMS
