"""An agent on a store that a server may have."""

from typing import Any

from bdi_engine.agent import Agent, PathLike


class VisitingAgent(Agent):
    """INTERIM."""

    def __init__(
        self, agent_file: PathLike | None = None, *, store: PathLike, hold: bool = False, **options: Any
    ) -> None:
        super().__init__(agent_file, store=store, **options)
