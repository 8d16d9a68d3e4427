from collections.abc import Callable

from bdi_engine.cli.streams import Exit

COMMANDS: tuple[Callable[..., Exit | None], ...] = ()
