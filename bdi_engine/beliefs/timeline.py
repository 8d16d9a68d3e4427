"""When one source reports one statement, given its loads in the order of their validity."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from bdi_engine.beliefs.belief import State
from bdi_engine.rdf.terms import Term


class Stance(Enum):
    """What one load says of one statement."""

    SILENT = "an appended load does not speak of it"
    SAYS = "it is in the load"
    SAYS_ANEW = "it is in the load, and counts from there even if it was reported before"
    DENIES = "a whole file lacks it, or the load gives its functional property another value"


class Load(NamedTuple):
    """One load of a source, and the time for which it is valid."""

    state: State
    start: datetime
    until: datetime


class Stretch(NamedTuple):
    """An unbroken interval in which a source reports a statement."""

    state: State  # the load that began it
    start: datetime
    end: datetime
    form: Term | None = None  # of its literal, if that is not the store's


def stretches(running: Stretch | None, loads: Iterable[tuple[Load, Stance, Term | None]]) -> list[Stretch]:
    """Return the intervals in which a statement is reported. `running` is the one that is open at the first load."""
    finished = []
    for load, stance, form in loads:
        if running and stance is Stance.SAYS and form != running.form:
            stance = Stance.SAYS_ANEW
        if running and (running.end <= load.start or stance in (Stance.DENIES, Stance.SAYS_ANEW)):
            finished.append(running._replace(end=min(running.end, load.start)))
            running = None
        if stance in (Stance.SAYS, Stance.SAYS_ANEW):
            running = running._replace(end=load.until) if running else Stretch(*load, form)
    return [stretch for stretch in (*finished, running) if stretch and stretch.start < stretch.end]
