"""The explorer: the page at `/` (in `static/`) and what it reads. Start with `routes.py`, the only user of FastAPI."""
