"""An agent that keeps running: in a user's service, under the HTTP or MCP server, and beside commands.

`host.py` is its main loop, and `agent.py` its face for asyncio. `readers.py` schedules reads on the worker processes of
`workers.py`, which run `answering.py`, while `projector.py` keeps the RDF up. `visiting.py` is the agent that every
command opens, whether or not its store is served; it speaks by `link.py` with `commands.py`.
"""
