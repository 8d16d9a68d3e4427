"""What `status` adds about other programs: a call that may still be under way, and the files that a server refused."""

from bdi_engine.explain.cuts import first_sorted
from bdi_engine.explain.status import Overview
from bdi_engine.explain.trace import Step
from bdi_engine.journal.sharing import refusals_of
from bdi_engine.mind import Mind
from bdi_engine.record.vocabulary import Status

_UNDER_WAY = (
    "Another program is running on this store. A call is listed here from when it is made until it returns, so these "
    "may still be under way. Resolve one only if it stays."
)


def with_other_programs(overview: Overview, mind: Mind, limit: int) -> Overview:
    """Add to an overview that has just been read."""
    for section in (step for step in overview.steps if step.kind == Status.IN_DOUBT):
        # In this order: a writer that has ended since the overview was read has committed what its call returned.
        if mind.writer_lock and (mind.writer_lock.is_taken or mind.is_outdated):
            section.steps.insert(0, Step("note", _UNDER_WAY))
    if mind.folder and (refusals := refusals_of(mind.folder)):
        refused = Step("not-loaded", "Watched files that are not loaded:", first_sorted(refusals, limit, _entry))
        overview.steps = [refused, *(step for step in overview.steps if step.kind != "note")]
    return overview


def _entry(reason: str) -> Step:
    first, *rest = reason.splitlines()
    return Step("note", first, [Step("note", line.strip()) for line in rest])
