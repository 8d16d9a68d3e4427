"""`bdi mcp`: the agent's verbs as tools of the Model Context Protocol."""
