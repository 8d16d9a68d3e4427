"""Reads the result of an SQL query, through SQLAlchemy. Neither a name nor a message that it gives has a password."""

import math
import os
from dataclasses import dataclass, field
from typing import Any

from bdi_engine.errors import InputError, need_extra
from bdi_engine.tables.table import Table, limited, refusal, title_of


@dataclass(frozen=True)
class Query:
    """An input that is the result of SQL."""

    database: str = field(repr=False)
    sql: str
    timeout: float = 60

    def __post_init__(self) -> None:
        if not (self.database and self.sql.strip()):
            raise InputError("--database URL and --sql QUERY go together.")


def read_query(query: Query) -> Table:
    """Run a query in a transaction that is never committed, and that is read-only in SQLite and PostgreSQL."""
    need_extra("sql", "sqlalchemy")
    import sqlalchemy

    url, timeout = _parsed(query.database), query.timeout
    backend = url.get_backend_name()
    name = sqlalchemy.URL.create(backend, host=url.host, port=url.port, database=url.database).render_as_string()
    arguments: dict[str, Any] = {}
    preparations = []
    if backend == "sqlite":
        if "uri" not in url.query and not os.path.isfile(url.database or ""):  # connecting would make an empty one
            raise refusal(name, "there is no such file. A relative path follows three slashes, an absolute one four")
        arguments, preparations = {"timeout": timeout}, ["PRAGMA query_only = ON"]
    elif backend == "postgresql":
        arguments = {"connect_timeout": math.ceil(timeout)} if "psycopg" in url.drivername else {}
        preparations = ["SET TRANSACTION READ ONLY", f"SET LOCAL statement_timeout = {math.ceil(timeout * 1000)}"]
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=arguments)
        with engine.connect() as connection:
            for preparation in preparations:
                connection.exec_driver_sql(preparation)
            # Without parameters, a % or a colon in the query is only text.
            options = {"no_parameters": True, "stream_results": True}
            with connection.exec_driver_sql(query.sql, execution_options=options) as result:
                if not result.returns_rows:
                    raise refusal(name, "this SQL gives no rows. Give a query, such as SELECT")
                titles = list(map(title_of, result.keys()))
                return Table.of_rows(name, titles, dict(enumerate(limited(result, name, len(titles)), 1)))
    except ImportError as error:
        raise refusal(name, f"its driver is not installed ({error})") from None
    except (sqlalchemy.exc.SQLAlchemyError, ValueError, TypeError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        secrets = [
            url.password,
            *(v for key, values in url.normalized_query.items() for v in values if _is_secret(key)),
        ]
        for secret in filter(None, secrets):
            cause = cause.replace(secret, "***")
    raise refusal(name, cause.removesuffix("."))  # out here, it does not carry the driver's error along


def _is_secret(option: str) -> bool:
    return any(word in option.lower() for word in ("pass", "pwd", "secret", "token", "odbc"))


def _parsed(database: str) -> Any:
    import sqlalchemy

    try:
        url = sqlalchemy.make_url(database)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    # With a bare @ in it, part of a password would be taken for the host, and shown.
    if url is None or (
        url.password is not None and "@" in database.partition("://")[2].partition(":")[2].partition("@")[2]
    ):
        raise InputError(
            "The database's URL cannot be read. Write it as sqlite:///erp.db or postgresql://user:password@host/name, "
            "with %40 for an @ in the password."
        )
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url
