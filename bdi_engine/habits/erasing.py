"""Removes from habits what only an erased source knew: a kind of case, a property or a result."""

from typing import Protocol

from bdi_engine.definition.topics.learning import WITH
from bdi_engine.habits.library import Library
from bdi_engine.habits.precedents import forget_precedents
from bdi_engine.habits.turtle import TERM
from bdi_engine.rdf.terms import Term, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG


class ErasedTerms(Protocol):
    """The terms that an erasure must leave nowhere."""

    def __contains__(self, term: Term) -> bool: ...


def erase_from_habits(record: Record, erased: ErasedTerms) -> None:
    """Forget all precedents and each habit that names an erased term, and remove such patterns from learned plans."""
    forget_precedents(record)  # they hold sums and digests, which cannot be traced to a source
    graph, library, spoiled = record.definition, Library(record), set[Term]()
    for node, predicate, pattern in [*graph.match(None, ENG.context, None), *graph.match(None, WITH, None)]:
        if record.owns(node) and any(term in erased for term in TERM.findall(text_of(pattern))):
            graph.remove((node, predicate, pattern))
            spoiled.update((node, *graph.subjects(BDI.hasComponent, node)))
    for habit in library.all():
        copies = [copy for move in habit.moves for copy in move.get("copies", {}).values()]
        links = (link.removeprefix("^") for copy in copies for source in copy["sources"] for link in source)
        verdicts = (term for move in habit.moves for seen in move.get("expects", {}).values() for term in seen)
        if habit.iri in spoiled or any(TERM.fullmatch(term) and term in erased for term in (*links, *verdicts)):
            library.forget(habit)
