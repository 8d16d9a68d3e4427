"""One Oxigraph store that follows the journal, on disk or in memory.

It has three parts: the world, the record, and the graphs of single beliefs. Each is caught up when it is first needed.
A *watermark* in the store says which commit each part shows. A part is marked as unfinished before anything is written,
and gets its commit last. A store with a part that is unfinished, or does not fit the journal, is made anew.
"""

import math
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import pyoxigraph as ox

from bdi_engine.journal.columns import Json
from bdi_engine.journal.folder import OWNER_ONLY
from bdi_engine.journal.journal import Journal, Revision
from bdi_engine.progress import Progress
from bdi_engine.rdf.oxigraph import OxigraphStore, graph_in, oxigraph_name, parsed
from bdi_engine.rdf.terms import literal, text_of
from bdi_engine.record.ontology import ontology_version
from bdi_engine.record.projecting import project_beliefs, project_record, project_world
from bdi_engine.record.vocabulary import GRAPHS

Part: TypeAlias = Literal["world", "record", "beliefs"]

PARTS: tuple[Part, ...] = ("world", "record", "beliefs")
WATERMARK = GRAPHS.watermark  # the name of its graph, and the subject and property of its one statement

_UNFINISHED = Revision(0, 1)  # no commit


class ProjectedStore(OxigraphStore):
    """The store in a folder, which is emptied if it is damaged. Raises OSError and RuntimeError, as Oxigraph does."""

    def __init__(self, folder: Path | None, *, is_kept: bool = True) -> None:
        self._is_kept = is_kept  # one that is never opened again needs no watermark
        if folder:
            folder.mkdir(OWNER_ONLY, exist_ok=True)
        super().__init__(folder)
        self.shown: dict[Part, Revision] = {}
        with suppress(OSError, RuntimeError):
            self.shown = _watermark(self.store)
            return
        self.clear()  # only now, for the error's traceback would keep the store open

    def backlog(self, journal: Journal, part: Part) -> float:
        """Return how much a part has to catch up. That is endless if it must start anew."""
        shown = self.shown.get(part)
        return journal.backlog(shown) if shown and journal.follows(shown) else math.inf

    def shows(self, journal: Journal, parts: Collection[Part]) -> bool:
        """Return whether these parts show the journal's latest commit."""
        return all(self.shown.get(part) == journal.revision for part in parts)

    def fits(self, journal: Journal, parts: Collection[Part]) -> bool:
        """Return whether these parts can be caught up, without starting anew."""
        revisions = {self.shown[part] for part in parts if part in self.shown}
        return all(map(journal.follows, revisions - {journal.revision}))

    def start_anew(self) -> None:
        self.shown = dict.fromkeys(PARTS, _UNFINISHED)  # in case the next line fails
        self.clear()
        self.shown = {}

    def catch_up(self, journal: Journal, parts: Collection[Part], progress: Progress) -> None:
        """Bring parts that fit the journal to its latest commit."""
        project = {"world": project_world, "record": project_record, "beliefs": project_beliefs}
        for part in parts:
            if (since := self.shown.get(part)) != journal.revision:
                self._mark(part, _UNFINISHED)
                project[part](self, journal, since, progress)
                self._mark(part, journal.revision)

    def _mark(self, part: Part, revision: Revision) -> None:
        self.shown[part] = revision
        if self._is_kept:
            mark = literal(Json.of([ontology_version(), self.shown]))
            self.store.remove_graph(oxigraph_name(WATERMARK))
            self.store.extend(parsed([(WATERMARK, WATERMARK, mark, WATERMARK)]))


def _watermark(store: ox.Store) -> dict[Part, Revision]:
    """Return the commit that each part shows. All are unfinished if the store does not say, or has another ontology."""
    if mark := graph_in(store, WATERMARK).value(WATERMARK, WATERMARK):
        version, shown = Json[tuple[str, dict[Part, list[int]]]](text_of(mark)).read()
        if version == ontology_version():  # before its first commit, one journal cannot be told from another
            return {part: Revision(number, token) if number else _UNFINISHED for part, (number, token) in shown.items()}
    return dict.fromkeys(PARTS, _UNFINISHED) if next(iter(store), None) else {}
