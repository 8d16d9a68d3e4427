"""What `status` adds about the watched files that a server refused."""

from pathlib import Path

from bdi_engine.explain.cuts import first_sorted
from bdi_engine.explain.status import Overview
from bdi_engine.explain.trace import Step
from bdi_engine.journal.sharing import refusals_of


def with_refused_files(overview: Overview, store: Path | None, limit: int) -> Overview:
    """Add to the overview of the store in this folder."""
    if store and (refusals := refusals_of(store)):
        refused = Step("not-loaded", "Watched files that are not loaded:", first_sorted(refusals, limit, _entry))
        overview.steps = [refused, *(step for step in overview.steps if step.kind != "note")]
    return overview


def _entry(reason: str) -> Step:
    first, *rest = reason.splitlines()
    return Step("note", first, [Step("note", line.strip()) for line in rest])
