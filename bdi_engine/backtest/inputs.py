"""The order in which a store got its input and ran, and the versions of the agent file that it had."""

from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import InputKind, InputRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.input_log import RUNS

LOADS: tuple[InputKind, ...] = ("load", "overrule", "forget")
LAST = NEVER - timedelta.resolution  # after every input

_SLACK = timedelta(minutes=1)


class Inputs:
    """A store's input log, with what can be told of the time before it began."""

    def __init__(self, journal: Journal) -> None:
        logged = list(journal.inputs.ordered("number"))
        self.rows = [*_before_the_log(journal, logged), *logged]
        self._starts = [row.at for row in self.rows if row.kind in ("run", "awake")]

    def is_same_time(self, old: datetime, new: datetime) -> bool:
        """Return whether two times count as one. A replayed call takes no time, so a stretch of work is one time."""
        began = self._starts[place - 1] if (place := bisect_right(self._starts, old)) else old
        return began - _SLACK <= new <= old + _SLACK

    def in_order(self) -> list[tuple[InputRow, bool, datetime]]:
        """Return each row, whether the agent had followed its timers until then, and when the next input came."""
        found, was_live, next_input = [], False, LAST
        for row in reversed(self.rows):
            was_live = row.kind != "run" if row.kind in RUNS else was_live
            found.append((row, was_live, next_input))
            next_input = next_input if row.kind in RUNS else row.at
        return found[::-1]


def _before_the_log(journal: Journal, logged: list[InputRow]) -> list[InputRow]:
    """Work out the inputs of a store of format 1, which kept no log. Only the runs that did something can be told."""
    last = logged[0].changes - (logged[0].kind in LOADS) if logged else journal.header["counts"].get("change", 0)
    if not last:
        return []
    states = sorted((row for row in journal.world_states if row.sequence <= last), key=lambda row: row.sequence)
    end, known = max(row.at for row in states), {row.node for row in logged}
    versions = list(journal.definition_changes.ordered("number"))
    unlogged = len(versions) - sum(row.kind == "version" for row in logged)
    answers = sorted((row for row in journal.answers if row.iri not in known), key=lambda row: number_of(row.iri))
    calls = sorted(row.start for row in journal.actions)
    runs = {*calls, *(row.at for row in journal.processes if row.kind == "desire")}
    runs = {at for at in runs if not logged or at <= end or at < logged[0].at}
    times, sequences = [row.at for row in states], [0, *(row.sequence for row in states)]

    def row(kind: InputKind, at: datetime, sequence: int = 0, node: Term | None = None) -> InputRow:
        return InputRow(0, kind, at, sequence or sequences[bisect_right(times, at)], bisect_left(calls, at), node)

    loads = {one.sequence: one for one in states if one.origin == "load"}
    rows = [
        *(row("version", one.since) for one in versions[:unlogged]),
        *(row("forget" if one.note else "load", one.at, one.sequence) for one in loads.values()),
        *(row("answer", one.at, node=one.iri) for one in answers),
        *(row("run", at) for at in runs),
    ]
    return sorted(rows, key=lambda one: one.at)
