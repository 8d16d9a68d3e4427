"""The `bdi` command: parse a request, call `Agent`, show the result."""

from bdi_engine.cli.app import main

__all__ = ["main"]
