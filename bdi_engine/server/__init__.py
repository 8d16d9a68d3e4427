"""`bdi serve` (HTTP, SPARQL and the explorer) and, in `mcp/`, `bdi mcp`.

A server is three kinds of process. The agent's process owns the store: start with `host.py`. The front process
(`front.py`) speaks HTTP: `app.py` assembles the routes of `reads.py`, `writes.py`, `sparql.py` and `explorer/`. Reader
processes (`bdi_engine.live`) run the functions of `answers.py` on snapshots. `front_process.py` and `owner.py` are the
two ends of the pipe between the first two.
"""
