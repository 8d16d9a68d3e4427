"""An agent on a store that a server may have."""

from contextlib import closing, suppress
from typing import Any

from bdi_engine.agent import Agent, PathLike
from bdi_engine.errors import StoreError
from bdi_engine.journal.sharing import refusals_of
from bdi_engine.live.link import Link


class VisitingAgent(Agent):
    """An agent that also works on a served store, with the server's clock.

    With `hold`, nobody else writes from its first write until it is closed.
    """

    def __init__(
        self, agent_file: PathLike | None = None, *, store: PathLike, hold: bool = False, **options: Any
    ) -> None:
        self._if_served = "hold" if hold else "visit"
        self._may_have_written = not options.get("read_only")
        super().__init__(agent_file, store=store, **options)

    def close(self) -> None:
        """Let others open the store. Wait for the server to check its refused files again, if it has any."""
        super().close()
        mind, has_written, self._may_have_written = self._mind, self._may_have_written, False
        address = mind.server if has_written else None
        with suppress(StoreError):
            if address and mind.folder and refusals_of(mind.folder) and (link := Link.to(address)):
                with closing(link):
                    link.ask("catch_up")
