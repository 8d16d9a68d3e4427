"""Believe a text's statements for real, and see what that does. Whoever calls decides whether it is committed."""

from dataclasses import dataclass

from bdi_engine.beliefs.loading import Loaded, LoadOptions
from bdi_engine.comprehension.axioms import added_contradictions, look_alike
from bdi_engine.comprehension.mentions import Mentions
from bdi_engine.comprehension.reading import Claim, Outlook
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.mind import Mind
from bdi_engine.progress import no_progress
from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.files import Content, Document
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.terms import canonical, is_iri


@dataclass(frozen=True)
class Trial:
    """The result of loading a text's claims: what changed, and the axioms and guardrails that it broke."""

    loaded: Loaded
    outlook: Outlook
    faults: list[str]


def try_out(mind: Mind, source: str, digest: str, claims: list[Claim]) -> Trial:
    """Load the claims, and report what that replaced and what followed.

    It is a real load, so nothing shown can differ from what happens.
    """
    beliefs, world, prefixes = mind.beliefs, mind.beliefs.world, mind.record.prefixes()
    statements = [claim.statement for claim in claims]
    stored = {(s, p, canonical(o)): (s, p, o) for s, p, o in statements}
    mentions = Mentions(mind.record)
    things = dict.fromkeys(term for statement in statements for term in statement[::2] if is_iri(term))
    new = [thing for thing in things if thing in {s for s, _, _ in statements} and not mentions.is_known(thing)]
    forms = {old: beliefs.as_given(old) for s, p, _ in stored for old in world.match(s, p, None)}
    sources = {old: held.state.source for old in forms if (held := beliefs.support(old))}

    content = Content(source, digest, lambda: Document(statements))
    (loaded,), changes = beliefs.load({source: [content]}, LoadOptions(), no_progress)
    delta = Delta(changes)
    if mind.desires.wait_index.any:
        mind.triggers.note_between_runs(delta)
    added, removed = set(delta.triples(added=True)), set(delta.triples(added=False))
    before = Overlay(world, removed, added)

    faults = added_contradictions(before, world, added, prefixes)
    if definition := mind.versions.current:
        violations = guardrails_of(definition).added_violations(
            EvaluationContext(before, beliefs.record.now, beliefs.zone),
            [beliefs.as_given(s) for s in added],
            removed,
            lambda s: forms.get(s) or beliefs.as_given(s),
        )
        faults += [violation.message for violation in violations]
    outlook = Outlook(
        new_things=tuple(new),
        known=tuple(given for statement, given in stored.items() if statement in world and statement not in added),
        stale=tuple(given for statement, given in stored.items() if statement not in world),
        ends=tuple((*forms.get(old, old), sources.get(old, "")) for old in sorted(removed)),
        follows=tuple(sorted(added - stored.keys())),
        look_alikes=tuple((thing, other) for thing in new if (other := look_alike(world, thing))),
    )
    return Trial(loaded, outlook, faults)
