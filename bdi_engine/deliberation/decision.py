"""One decision, as its listeners get it. It is read from the record, so it never says more than was committed."""

import json
from dataclasses import dataclass, field

from bdi_engine.deliberation.question import WAIT
from bdi_engine.desires.desire import Json
from bdi_engine.rdf.terms import Term, local_name, text_of, time_text
from bdi_engine.record.record import Record, digest

FINISHED = "finished"


@dataclass(frozen=True)
class Decision:
    """A choice and what came of it, as a listener gets it."""

    node: str  # its process in the record. IRIs and values are plain strings.
    at: str
    desire: str
    goal: str
    things: tuple[str, ...]
    choice: str  # a plan's local name, or "wait"
    decided_by: str  # "model", "person" or "habit"
    reason: str
    summary: str  # of the situation
    action: str | None  # the plan
    values: dict[str, str]  # that it runs with
    priority: float
    speech: str  # what is to be said; empty if nothing is
    constraints: tuple[str, ...]  # on how it is said
    commitments: tuple[str, ...]  # those that it makes, and the open ones that it carries forward
    confidence: float  # after the checks
    failed_checks: tuple[str, ...]
    outcome: str | None  # "finished", or why the plan stopped. None for "wait", and while the plan is under way.
    binding: float = 1  # how strongly it binds the listener that gets it
    cursor: str | None = field(default=None, compare=False)  # of the event that told of it

    def overrides(self, own_confidence: float) -> bool:
        """Whether a listener should follow it against a view of its own, held with this confidence."""
        return self.binding * self.confidence >= own_confidence


def decision_in(record: Record, process: Term) -> Json:
    """Return the eng:decision of a process that chose. It is empty if the choice took no judgement."""
    choice = record.journal.choices.get(process)
    return choice.decision.read() if choice and choice.decision else {}


def decision_at(record: Record, process: Term, *, with_outcome: bool = True) -> Decision:
    """Read from the record the decision that a process made. Without its outcome, it is as while its plan ran."""
    journal, said = record.journal, decision_in(record, process)
    row, choice = journal.processes[process], journal.choices[process]
    assert row.trigger
    intention = next(journal.intentions.where(process=process), None)
    plan, outcome = (intention.plan, intention.outcome if with_outcome else None) if intention else (None, None)
    values = intention.evidence.read()["values"] if intention else {}
    stopped = outcome not in (None, FINISHED)
    carried = [journal.commitments[iri].text for iri in said.get("carried", ())]
    return Decision(
        node=text_of(process),
        at=time_text(row.at),
        desire=text_of(row.trigger),
        goal=text_of(journal.desires[row.trigger].goal),
        things=tuple(map(text_of, said["things"])),
        choice=local_name(plan) if plan else WAIT,
        decided_by=choice.decided_by,
        reason=choice.reason or "",
        summary=said.get("summary", ""),
        action=plan and text_of(plan),
        values={name.lstrip("?"): text_of(value) for name, value in values.items()},
        priority=said["priority"],
        speech="" if stopped or said.get("silenced") else said.get("speech", ""),
        constraints=tuple(said.get("constraints", ())),
        commitments=(*(() if stopped else (promise["text"] for promise in said.get("promises", ()))), *carried),
        confidence=said.get("confidence", 1.0),
        failed_checks=tuple(check["text"] for check in said.get("checks", ())),
        outcome=outcome,
    )


def seal(workspace: object, decision: Json) -> str:
    """Return a digest of all that a question said of the world, by which a later erasure is detected."""
    return digest(json.dumps([workspace, decision["things"], decision.get("asked")], sort_keys=True))


def is_intact(record: Record, process: Term) -> bool:
    """Return whether nothing has been erased from a recorded decision's question."""
    decision, workspace = decision_in(record, process), record.journal.choices[process].workspace
    return bool(decision["seal"] == seal(workspace.read() if workspace else None, decision))
