"""SQL results, from real SQLite and a real PostgreSQL on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.calling import bdi, refused
from tests.needs import extra, missing
from tests.tables.ledger import SAID, mapping, refusal, said, write

PASSWORD, IN_URL = "s3cret@horse", "s3cret%40horse"
SETUP = """CREATE TABLE bills (invoice TEXT, supplier TEXT, amount NUMERIC(20, 2), due DATE);
    INSERT INTO bills VALUES ('A-1', 'Müller', 1250.50, '2026-05-16'), ('A-2', '007', 90, '2026-06-01')"""
QUERY = "SELECT * FROM bills WHERE invoice LIKE 'A%' AND supplier <> ':name' ORDER BY invoice;"


@pytest.fixture
def sqlite():
    extra("sql", "sqlalchemy")
    with closing(sqlite3.connect("erp.db")) as database:
        database.executescript(SETUP)
    return "sqlite:///erp.db"


@pytest.fixture
def postgresql():
    extra("sql", "psycopg")
    import psycopg

    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    programs = Path(initdb or missing("needs PostgreSQL: apt-get install postgresql")).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as reserved:
        # A bound port is given to nobody else, and the server can still listen on it.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        run(
            "initdb",
            "-U",
            "clerk",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "--no-sync",
            "--no-locale",
            "-E",
            "UTF8",
        )
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "-l", "log", "-o", options, "-t", "300", "start")
        try:
            with psycopg.connect(url := f"postgresql://clerk:{IN_URL}@127.0.0.1:{port}/postgres") as connection:
                connection.execute(SETUP)
            yield url
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def check_queries(url):
    assert said(database=url, sql=QUERY) == SAID
    assert "nowhere" in refusal(database=url, sql="SELECT * FROM nowhere")
    assert 'no column "due"' in refusal(database=url, sql="SELECT invoice, supplier, amount FROM bills WHERE 1 = 0")
    for sql in ("DELETE FROM bills RETURNING *", "DROP TABLE bills", "SELECT 1; COMMIT; DELETE FROM bills; COMMIT"):
        refusal(database=url, sql=sql)
    write("m.json", bdi("map", "--database", url, "--sql", QUERY).out)
    assert bdi("load", "--database", url, "--sql", QUERY, "--map", "m.json").out == "bills: 10 new statements\n"


def test_sqlite(sqlite):
    check_queries(sqlite)
    assert "(sqlite:///erp.db, row 2)" in bdi("explain", "A-2").out
    assert "no such file" in refusal(database="sqlite:///typo.db", sql=QUERY)
    assert not Path("typo.db").exists()
    assert "go together" in refused("load", "--database", sqlite)
    assert "without a mapping" in refused("load", "--database", sqlite, "--sql", QUERY)


def test_beside_a_query_a_file_keeps_its_own_mapping(sqlite):
    write("own.csv-metadata.json", mapping([{"name": "id"}], url="own"))
    assert said(write("own.csv", "id\nx"), database=sqlite, sql=QUERY) == SAID | {("x", "id", "x")}


def test_postgresql_and_its_password(postgresql):
    check_queries(postgresql)
    exact = "SELECT 'B' AS invoice, NULL AS supplier, 12345678901234567.89 AS amount, NULL AS due"
    assert said(database=postgresql, sql=exact) == {("B", "amount", "12345678901234567.89")}
    assert "timeout" in refusal(database=postgresql, sql="SELECT pg_sleep(600)", timeout=2)

    how = ("--sql", QUERY, "--map", write("m.json", mapping()))
    as_option = postgresql.replace(f":{IN_URL}", "") + f"?password={IN_URL}"
    printed = [
        bdi("load", "--database", as_option, *how).out,
        bdi("explain", "https://example.org/A-1").out,
        refused("load", "--database", postgresql.replace("horse", "wrong"), *how),
        refused("load", "--database", postgresql.replace(IN_URL, PASSWORD), *how),
        refused("load", "--database", postgresql.replace("postgresql:", "nosuch:"), *how),
        refused("load", postgresql),
        refused("map", postgresql),
        bdi("export", "--what", "all").out,
    ]
    assert "(postgresql://127.0.0.1:" in printed[1]
    assert "authentication failed" in printed[2]
    kept = b"".join(file.read_bytes() for file in Path(".bdi").rglob("*") if file.is_file())
    assert [word for word in ("s3cret", "horse") if word in "".join(printed) or word.encode() in kept] == []
