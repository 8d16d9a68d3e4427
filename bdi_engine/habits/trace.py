"""The completed steps of an episode, with what each read and where that came from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.members import with_members
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import IntentionFrame
from bdi_engine.habits.copying import narrowed
from bdi_engine.journal.schema import Move
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import Record


@dataclass
class Reads:
    """Statements that were matched. A derived one is there by its premises too."""

    old: set[Triple] = field(default_factory=set)  # they held before the episode
    made: dict[Triple, Term] = field(default_factory=dict)  # by these actions
    news: bool = False  # something came from outside meanwhile


@dataclass(eq=False)
class TracedStep:
    """A completed step, with what it read and returned."""

    move: Move
    task: Task
    action: Term
    bindings: Bindings
    inherited: set[str]  # the results of earlier steps that it took
    results: Bindings
    reads: Reads


def results_of(record: Record, action: Term) -> Bindings:
    """Return what an action's call returned, by variable."""
    results = record.journal.actions[action].results
    return results.read() if results else {}


def trace_of(beliefs: Beliefs, frame: IntentionFrame, plan: Plan) -> list[TracedStep]:
    episode, trace = frame.episode, list[TracedStep]()
    assert episode
    before: Bindings = {}
    for done in frame.completed:
        move, task, outcome = episode.route[done.step].copy(), plan.tasks[done.step], done.outcome or {}
        if outcome.get("copies") and not move.get("written"):
            move["copies"] = narrowed(move.get("copies", {}), outcome["copies"])
        roots = {source[0] for copy in move.get("copies", {}).values() for source in copy["sources"]}
        inherited = before.keys() & ((done.bindings.keys() - set(task.opens)) | roots)
        evidence = beliefs.record.journal.actions[done.action].evidence
        rows = (
            row
            for part in (evidence.read() if evidence else ())
            for row in with_members(beliefs.record.journal, part)["statements"]
        )
        results = {name: outcome["bindings"][name] for name in outcome["results"]}
        reads = reads_in(beliefs, rows, episode.start)
        trace.append(TracedStep(move, task, done.action, done.bindings, inherited, results, reads))
        before = before | results
    return trace


def reads_in(beliefs: Beliefs, rows: Iterable[Sequence[Any]], start: int) -> Reads:
    """Sort statements by where they came from. Each row is a statement and its belief; `start` is the episode's."""
    reads, waiting, seen = Reads(), list(rows), set[tuple[Triple, Term | None]]()
    for subject, predicate, value, held_by in waiting:
        statement = (subject, predicate, canonical(value))
        if (statement, held_by) in seen:
            continue
        seen.add((statement, held_by))
        state = beliefs.belief_base.belief(held_by).state if held_by else None
        if state is None or state.sequence <= start:
            reads.old.add(statement)
        elif state.origin == "inference":
            waiting += _premises(beliefs, held_by, statement)
        elif action := beliefs.record.journal.world_states[state.iri].effect_of:
            reads.made[statement] = action
        else:
            reads.news = True
    return reads


def _premises(beliefs: Beliefs, belief: Term, statement: Triple) -> Iterator[Sequence[Any]]:
    derivation = beliefs.record.journal.beliefs[belief].derivation
    for entry in derivation.read() if derivation else ():
        if tuple(entry["statement"]) == statement:
            yield from with_members(beliefs.record.journal, entry, "premises")["premises"]
