"""Progress on standard error: a bar on a terminal, a line now and then elsewhere, and nothing for a quick command."""

import sys
import threading
from typing import Self

from bdi_engine.cli.streams import note
from bdi_engine.rdf.names import printable

QUIET_SECONDS = 1.0
_SECONDS_PER_FRAME = 0.2
_SECONDS_PER_LINE = 3.0


class Progress:
    """A progress callback that only stores the latest state. A thread shows it, even during one long step.

    Being told of nothing, as "", brings back its first text. While that is empty too, it shows nothing.
    """

    def __init__(self, doing: str) -> None:
        self._first, self._state = doing, (doing, 0, 0)
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._draw if sys.stderr.isatty() else self._log, daemon=True)

    def __call__(self, doing: str, done: int, total: int) -> None:
        self._state = (doing or self._first, done, total)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._thread.join()

    def _text(self) -> str:
        doing, done, total = self._state
        return printable(doing) + (f": {done:,} of {total:,}" if total > 1 else "")

    def _log(self) -> None:
        shown, seconds = "", QUIET_SECONDS
        while not self._over.wait(seconds):
            if (text := self._text()) not in (shown, ""):
                note(f"{text} ...")
                shown, seconds = text, _SECONDS_PER_LINE

    def _draw(self) -> None:
        while not self._over.wait(QUIET_SECONDS):
            if self._text():
                self._draw_bar()

    def _draw_bar(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as display:
            display.add_task(self._text(), total=None)
            (bar,) = display.tasks
            while not self._over.wait(_SECONDS_PER_FRAME) and self._text():
                _, done, total = self._state
                bar.total = total if total > 1 else None  # None makes the bar pulse
                display.update(bar.id, description=self._text(), completed=done, refresh=True)
