"""The checks that `validate` makes on the world: contradictions and broken guardrails."""

from dataclasses import dataclass, field

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.consistency import axioms_not_kept_up, contradictions
from bdi_engine.beliefs.owl_rl import closure
from bdi_engine.definition.model import Definition
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.record.validation import Finding, Validation
from bdi_engine.record.vocabulary import BUILT_IN_PREFIXES


@dataclass(frozen=True)
class Soundness(Validation):
    """The result of `validate`: findings on both the record and the world."""

    notes: list[str] = field(default_factory=list)  # remarks that do not fail the check
    record_ok: bool = True  # the engine's own part, whatever is wrong with the world

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *(f"Note: {note}" for note in self.notes)])


def soundness(record: Validation, beliefs: Beliefs, definition: Definition | None, *, owl_rl: bool) -> Soundness:
    """Add the findings on the world to those on the record."""
    world, prefixes = beliefs.world, {**record.prefixes, **BUILT_IN_PREFIXES}
    if owl_rl:
        found = closure(map(beliefs.as_given, world.match(None, None, None)), prefixes)[1]
    else:
        found = contradictions(world, prefixes)
    findings = []
    for thing, text in found:
        rest = text.removeprefix(f"{shorten(thing, prefixes)} ")
        findings.append(Finding(None if rest == text else thing, rest.removesuffix(".")))
    if definition and definition.shapes:
        evaluation = EvaluationContext(world, beliefs.record.now, beliefs.zone)
        violations = guardrails_of(definition).violations(evaluation, beliefs.as_given)
        findings += [Finding(v.focus, f"breaks a guardrail: {v.message.removesuffix('.')}") for v in violations]
    notes = [note for note in axioms_not_kept_up(world, prefixes) if not (owl_rl and "--owl-rl" in note)]
    findings[:0] = record.findings
    return Soundness(record.nodes_checked, findings, record.answers, record.prefixes, notes, record.ok)
