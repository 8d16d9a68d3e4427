"""`bdi serve` (HTTP, SPARQL and the explorer) and, in `mcp/`, `bdi mcp`.

A server is four kinds of process. The agent's process writes to the store: see `live/host.py`. The front process
(`front.py`) speaks HTTP: `app.py` assembles the routes of `reads.py`, `writes.py`, `sparql.py` and `explorer/`. Reader
processes (`bdi_engine.live`) run the functions of `answers.py`, and a projector keeps the RDF up for them.
`front_process.py` and `owner.py` are the two ends of the pipe between the first two. In a user's own app those two are
one process, and `mounted.py` joins them.
"""
