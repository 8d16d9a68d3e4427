"""The page at `/`, and what it reads. Only `routes` imports the web framework."""
