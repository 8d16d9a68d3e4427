"""Chooses the statements that `export` writes for the world or the agent's effects."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from bdi_engine.beliefs.belief import Belief, belief_to_cite
from bdi_engine.beliefs.belief_base import source_key
from bdi_engine.beliefs.beliefs import EFFECTS, Beliefs
from bdi_engine.beliefs.inference.recording import INFERENCE
from bdi_engine.rdf.terms import Triple

What: TypeAlias = Literal["world", "effects", "record", "all"]


def _chosen(supports: list[Belief], what: What, inferred: bool) -> Belief | None:
    """Return the belief that puts a statement in the export and gives its literal's form, if any."""
    origins = ("effect",) if what == "effects" else ("load", "effect", "inference") if inferred else ("load", "effect")
    return belief_to_cite(belief for belief in supports if belief.state.origin in origins)


def past_statements(world: dict[Triple, list[Belief]], what: What, inferred: bool) -> Iterator[Triple]:
    """Yield the statements to export from an earlier world, with literals as given."""
    for statement, supports in world.items():
        if belief := _chosen(supports, what, inferred):
            yield belief.as_given(statement)


def current_statements(beliefs: Beliefs, what: What, inferred: bool) -> Iterator[Triple]:
    """Yield the statements to export from the current world, with literals as given.

    For speed, only those that may be left out, or have another form, are looked up.
    """
    record, belief_base = beliefs.record, beliefs.belief_base

    def said_by(origin: Literal["effect", "inference"], source: str) -> set[Triple]:
        return {s for belief in belief_base.live_from(source_key(origin, source)) for s in belief.statements}

    if what == "effects":
        candidates = special = {statement for statement in said_by("effect", EFFECTS) if statement in record.world}
    else:
        candidates = set(record.world.match(None, None, None))
        special = set(record.background.match(None, None, None)) | said_by("inference", INFERENCE)
        special.update((row.subject, row.predicate, row.value) for row in record.journal.world_forms)
    for statement in candidates:
        if statement not in special:
            yield statement
        elif belief := _chosen(
            [b for b in belief_base.supports(statement) if b.valid(statement, record.now)], what, inferred
        ):
            yield belief.as_given(statement)
