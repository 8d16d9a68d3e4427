"""`bdi serve`: the agent lives in one process, HTTP is spoken in a second, and reads are answered in others."""
