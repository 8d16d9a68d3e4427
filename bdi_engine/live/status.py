"""The status of a served store, which also lists the watched files that its server could not load."""

from bdi_engine.explain.cuts import first_sorted
from bdi_engine.explain.status import Overview
from bdi_engine.explain.trace import Step
from bdi_engine.reader import Reader
from bdi_engine.sharing.snapshots import SnapshotStore


class ServedReader(Reader):
    """A reader whose status also lists the watched files that are not loaded."""

    def status(self, *, limit: int = 20) -> Overview:
        overview, store = super().status(limit=limit), self._mind.store
        if isinstance(store, SnapshotStore) and store.snapshot.refused:
            entries = first_sorted(store.snapshot.refused, limit, _entry)
            sections = [step for step in overview.steps if step.kind != "note"]
            overview.steps = [Step("not-loaded", "Watched files that are not loaded:", entries), *sections]
        return overview


def _entry(reason: str) -> Step:
    first, *rest = reason.splitlines()
    return Step("note", first, [Step("note", line.strip()) for line in rest])
