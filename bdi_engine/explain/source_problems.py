"""What `status` says of the sources that could not be loaded, or have gone quiet."""

from collections.abc import Iterator
from datetime import datetime

from bdi_engine.beliefs.cadence import quiet_sources
from bdi_engine.explain.calls import seconds_in_words
from bdi_engine.explain.cuts import first_sorted
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.steps import Step
from bdi_engine.journal.failed_loads import FailedLoad, failed_loads
from bdi_engine.journal.schema import CadenceRow
from bdi_engine.journal.sharing import refusals_of
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import time_text


def source_sections(provenance: Provenance, limit: int) -> Iterator[Step]:
    record, time = provenance.record, provenance.wording.time
    refusals, failures = (refusals_of(record.folder), failed_loads(record.folder)) if record.folder else ([], [])

    def failed(failure: FailedLoad) -> Step:
        text = f"{printable(failure.source)} could not be loaded on {time(datetime.fromisoformat(failure.at))}."
        facts = {"source": failure.source, "at": failure.at}
        return Step(
            "source-problem", f"{text} What it said before is still believed.", [_note(failure.reason)], None, facts
        )

    def quiet(row: CadenceRow) -> Step:
        last = datetime.fromtimestamp(row.pauses[-1][0], record.now.tzinfo)
        pause = seconds_in_words(round(row.pauses[0][1] / 60) * 60 or 60)
        text = f"{printable(row.source)} was last loaded on {time(last)}. Its longest pause had been {pause}."
        return Step("source-problem", text, facts={"source": row.source, "at": time_text(last)})

    failing = {failure.source for failure in failures}
    silent = (row for row in quiet_sources(record.journal, record.now) if row.source not in failing)
    yield Step("not-loaded", "Watched files that are not loaded:", first_sorted(refusals, limit, _note))
    yield Step("failed-loads", "Sources whose last load failed:", first_sorted(failures, limit, failed))
    yield Step("quiet-sources", "Sources that have gone quiet:", first_sorted(silent, limit, quiet))


def _note(reason: str) -> Step:
    first, *rest = reason.splitlines() or [""]
    return Step("note", first, [Step("note", line.strip()) for line in rest])
