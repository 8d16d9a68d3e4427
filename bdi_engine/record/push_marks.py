"""How far the agent's effects have been pushed, as its own store remembers it."""

from typing import NamedTuple

from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record

MARK = "<urn:bdi-engine:push:"  # begins the name of the mark that a push leaves in a remote store


class Pushed(NamedTuple):
    """The progress of pushes to one remote graph. Each field is the number of a world state."""

    done: int = 0  # the last effects that are known to have arrived
    tried: int = 0  # the last that may have
    seen: int = 0  # no effects lie between `done` and this
    untold: int = 0  # the first effects of which some were left out, until a report has said so


def pushed_to(record: Record, dataset: Term) -> dict[str, Pushed]:
    """Return the progress of pushes to a dataset, by graph. The default graph's key is the empty string."""
    return {graph: Pushed(*numbers) for graph, numbers in record.header.get("pushed", {}).get(dataset, {}).items()}


def pushed_up_to(record: Record) -> int | None:
    """The last world state that every destination has been sent, or None if the store has never pushed."""
    destinations = (
        pushed for dataset in record.header.get("pushed", {}) for pushed in pushed_to(record, dataset).values()
    )
    return min((pushed.seen for pushed in destinations if pushed.tried), default=None)


def remember(record: Record, dataset: Term, graph: Term | None, pushed: Pushed) -> None:
    """Note the progress of pushes to a graph, in the store's header."""
    record.header.setdefault("pushed", {}).setdefault(dataset, {})[graph or ""] = list(pushed)
