"""Turns back the clock of a backup whose store was given a future time by mistake."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime

from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import json_literal, json_of, time_of, time_text
from bdi_engine.record.vocabulary import BDI, ENG, GRAPHS, RECORD

# A backslash before the closing quote marks a literal that is quoted from the data.
_TIME = re.compile(r'\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|\+00:00)(?!\\+"\^\^)')


def rewound(quads: Callable[[], Iterator[Quad]], now: datetime) -> Iterator[Quad]:
    """Yield a backup's quads, with the record's times between now and its last write changed to now.

    The record's order and the sources' data stay as they are. `quads` is called twice.
    """
    times, clock = set(), now
    for _, predicate, value, graph in quads():
        if graph == RECORD and predicate in (BDI.time, ENG.effectiveAt, ENG.validFrom, ENG.validUntil, ENG.since):
            times.add(time_of(value))
        elif graph in (GRAPHS.index, GRAPHS.journal) and predicate == ENG.header:
            clock = datetime.fromisoformat(json_of(value)["clock"])
    skipped = {text for time in (*times, clock) if now < time <= clock for text in (time_text(time), time.isoformat())}

    def move(found: re.Match[str]) -> str:
        return found[0] if found[0] not in skipped else time_text(now) if found[0][-1] == "Z" else now.isoformat()

    for subject, predicate, value, graph in quads():
        if graph in (GRAPHS.index, GRAPHS.journal) and predicate == ENG.header:
            header = json_of(value)
            # As after a change of the agent file, the next run looks at the whole world and sets its timers anew.
            # `rewound` is the last world state whose time may differ from the one in a remote store's push mark.
            value = json_literal({**header, "background": "", "rewound": header["counts"].get("state", 0)})
        if graph in (RECORD, GRAPHS.index, GRAPHS.journal) and predicate != ENG.isFor:
            subject, value = _TIME.sub(move, subject), _TIME.sub(move, value)
        yield subject, predicate, value, graph
