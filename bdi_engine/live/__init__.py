"""What the HTTP server, the MCP server and the commands beside them have in common.

`readers.py` schedules reads on the worker processes of `workers.py`, which run `answering.py`, while `projector.py`
keeps the RDF up. `visiting.py` is the agent that every command opens, whether or not its store is served.
"""
