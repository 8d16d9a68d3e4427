"""What the HTTP server, the MCP server and the commands beside them have in common."""
