"""Writes what was committed to the logger `bdi_engine`.

A line names goals, actions and things. It never has a value, nor an exception's message, which may quote one.
"""

import logging
import re
from logging import DEBUG, INFO, WARNING

from bdi_engine.beliefs.loading import Loaded
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import Term, is_iri, local_name
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import Status

logger = logging.getLogger("bdi_engine")

_MOST_DESIRES = 20  # of one commit at level INFO, since a load can bring many thousands
_CALLS = {
    "started": (DEBUG, "has started"),
    "done": (INFO, "is done"),
    "failed": (WARNING, "failed"),
    "in-doubt": (WARNING, "is in doubt"),
}
_LEVELS = {Status.FAILED: WARNING, Status.ACTIVE: DEBUG, Status.IN_DOUBT: DEBUG}  # a doubt has its call's line


def log_events(record: Record, after: int) -> None:
    """Log the events after this row of the event log."""
    if not (logger.hasHandlers() and logger.isEnabledFor(WARNING)):
        return
    journal, count = record.journal, 0
    for kind, node, detail, _, _ in record.events.after_row(after):
        if kind == "loaded" and logger.isEnabledFor(INFO):
            loaded = Loaded(journal.world_states[node].source, **detail)
            fields = {"event": kind, "source": loaded.source, "begun": loaded.begun, "ended": loaded.ended}
            logger.info("Loaded %s.", printable(str(loaded)), extra=fields)
        elif kind == "call":
            level, what = _CALLS[detail]
            log_call(record, node, level, what, detail, journal.actions[node].reason if level == WARNING else None)
        elif kind == "desire":
            if (level := _LEVELS.get(detail, INFO)) == INFO and (count := count + 1) > _MOST_DESIRES:
                level = DEBUG
            if logger.isEnabledFor(level):
                title, about = _about(record, node)
                logger.log(level, "%s: %s.", title, detail, extra={"event": kind, **about, "status": str(detail)})
    if count > _MOST_DESIRES and not logger.isEnabledFor(DEBUG):
        logger.info("More desires have moved: %s.", f"{count - _MOST_DESIRES:,}")


def log_call(record: Record, call: Term, level: int, what: str, outcome: str, reason: str | None) -> None:
    """Log news of a call. Its `reason` is cut where the engine's words end and the action's begin."""
    if logger.hasHandlers() and logger.isEnabledFor(level):
        journal = record.journal
        row = journal.actions[call]
        title, about = _about(record, journal.intentions[journal.executions[row.execution].intention].desire)
        cause = printable(re.split(":|, but ", reason)[0]) if reason else None
        fields = {"event": "call", **about, "action": row.called, "key": row.key, "outcome": outcome, "cause": cause}
        logger.log(
            level, "%s: the call to %s %s%s.", title, row.called, what, f" ({cause})" * bool(cause), extra=fields
        )


def _about(record: Record, iri: Term) -> tuple[str, dict[str, object]]:
    """Return a desire's name in words, and as fields. A desire may be for a text or a number, which is left out."""
    row, prefixes, name = record.journal.desires[iri], record.prefixes(), local_name(iri)
    goal, things = local_name(row.goal), [shorten(one, prefixes) for one in row.evidence.read()["key"] if is_iri(one)]
    title = f"{goal} for {', '.join(things)}" if things else f"{goal} ({name})"
    return printable(title), {"desire": name, "goal": goal, "things": things}
