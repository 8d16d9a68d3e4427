"""What the HTTP server, the MCP server and the commands beside them have in common.

`readers.py` schedules reads on the worker processes of `workers.py`, which run `answering.py`. `visiting.py` is the
agent that every command opens: it works whether or not a server has the store.
"""
