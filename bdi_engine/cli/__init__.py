"""The `bdi` command: parse the arguments, call `Agent`, show the result.

Start with `app.py`, which lists every command and so shows which module has it. `options.py` has the shared options,
`stores.py` finds and opens the store, and `streams.py` has the output functions and the exit codes.
"""

from bdi_engine.cli.app import main

__all__ = ["main"]
