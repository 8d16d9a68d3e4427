"""`bdi mcp`: the agent as tools of the Model Context Protocol. Start with `tools.py`."""
