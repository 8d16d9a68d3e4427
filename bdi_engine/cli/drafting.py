"""`map`: draft a mapping for a table."""

from pathlib import Path
from typing import Annotated

import typer

from bdi_engine.cli.options import Database, Sql, option
from bdi_engine.cli.streams import note, say, standard_input
from bdi_engine.errors import InputError
from bdi_engine.rdf.files import file_bytes
from bdi_engine.rdf.formats import format_of, table_format_of
from bdi_engine.rdf.names import printable

_NAMESPACE = "https://example.org/data#"


def map(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A CSV, TSV, Excel, JSON or JSON Lines file.", show_default=False),
    ] = None,
    namespace: Annotated[
        str, option(metavar="IRI", help="The start of each IRI: that of your agent file's prefix.")
    ] = _NAMESPACE,
    sheet: Annotated[str | None, option(metavar="NAME", help="The sheet of a workbook.")] = None,
    records: Annotated[
        str | None, option(metavar="KEYS", help="The records in a JSON document, as in data.items.")
    ] = None,
    database: Database = None,
    sql: Sql = None,
) -> None:
    """Draft a mapping that turns a table into statements.

    It is printed as CSV on the Web metadata, for you to edit. Saved as FILE-metadata.json, it is found by itself.
    """
    from bdi_engine.tables.databases import Query, read_query
    from bdi_engine.tables.drafting import draft_for_file, draft_for_query
    from bdi_engine.tables.loading import refuse_database_url
    from bdi_engine.tables.mapping import Dialect

    if (file is None) == (database is None and sql is None):
        raise InputError("Give one table: a FILE, or --database URL with --sql QUERY.")
    if file is None:
        draft = draft_for_query(read_query(query := Query(database or "", sql or "")), query.sql, namespace)
    elif format_of(file) and not table_format_of(file):
        raise InputError(f"{printable(str(file))} is named like an RDF file, which needs no mapping.")
    else:
        refuse_database_url(file)
        data, name = (standard_input(), "table") if file == Path("-") else (file_bytes(file), str(file))
        draft = draft_for_file(data, name, table_format_of(file), Dialect(sheet=sheet, records=records), namespace)
    say(draft)
    for remark in draft.notes:
        note(printable(remark))
    if namespace == _NAMESPACE:
        note(f"Its IRIs start with {namespace}. To match your agent file, give --namespace, and use its names.")
