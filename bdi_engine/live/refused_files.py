"""The watched files that could not be loaded. Each is listed in the status until that is mended."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from bdi_engine.agent import Agent
from bdi_engine.beliefs.loading import Loaded, LoadOptions
from bdi_engine.errors import BdiError
from bdi_engine.rdf.files import Content
from bdi_engine.rdf.names import printable
from bdi_engine.spans import span
from bdi_engine.tables.finding import Mappings

Sources: TypeAlias = dict[str, list[Content]]


def read_file(agent: Agent, file: Path, mappings: Mappings) -> Sources:
    return agent._read_inputs([file], known=mappings)


def load_read(agent: Agent, sources: Sources) -> list[Loaded]:
    """Load what `read_file` returned."""
    with span("load") as loading, agent.mind.writing():
        return agent._load_sources(sources, LoadOptions(), loading)


class RefusedFiles:
    """The reason why each refused file was refused."""

    def __init__(self) -> None:
        self._reasons: dict[Path, str] = {}

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(reason for file, reason in sorted(self._reasons.items()) if os.path.exists(file)))

    def add(self, files: Iterable[Path], error: BdiError) -> None:
        self._reasons |= dict.fromkeys(files, str(error))

    def discard(self, files: Iterable[Path]) -> None:
        for file in files:
            self._reasons.pop(file, None)

    def check_again(self, agent: Agent, mappings: Mappings) -> None:
        """Try each file in a dry run, and drop those that are dealt with. Loading one could undo a `bdi forget`."""
        for file in list(self._reasons):
            try:
                with agent.rehearsal():
                    loaded = load_read(agent, read_file(agent, file, mappings))
            except BdiError as error:
                self.add([file], error)
                continue
            if any(each.begun or each.ended for each in loaded):
                self._reasons[file] = f"{printable(str(file))} is no longer refused. Save it again, or use `bdi load`."
            else:
                del self._reasons[file]
