"""Why an agent said what it did in a conversation."""

from bdi_engine.attention.workspace import Workspace
from bdi_engine.explain.attention import workspace_steps
from bdi_engine.explain.english import counted, quoted
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step, cut
from bdi_engine.rdf.terms import Term, local_name, text_of


def turn_story(provenance: Provenance, turn: Term) -> list[Step]:
    """Explain a turn: what was said, what the model was shown, and which checks it passed."""
    row = provenance.journal.turns[turn]
    facts = {
        "turnNumber": str(row.number),
        "conversationMode": row.mode,
        "topic": row.topic,
        "role": row.role,
        "said": row.said,
        "stance": row.stance or "",
        "reason": row.reason or "",
        "changeOfMind": row.change_of_mind or "",
        "decider": row.decider,
    }
    speaker = provenance.desires.versions[row.version].speaker
    steps = [Step("turn", f"It said: {quoted(row.said)}")]
    if row.stance:
        steps.append(Step("note", f"Its position: {row.stance}."))
    for why, opening in ((row.reason, "Its reason"), (row.change_of_mind, "Why its position changed")):
        steps += [Step("note", f"{opening}: {quoted(why)}")] if why else []
    if earlier := row.replies_to:
        text = f"It replied to {local_name(earlier)} in the store of the speaker before it."
        steps.append(Step("note", text, facts={"replies_to": text_of(earlier)}))
    steps.append(Step("note", f"The model {row.decider} spoke, with the persona {quoted(speaker.persona or '')}"))
    if workspace := contents(row.workspace):
        seen = workspace_steps(provenance, Workspace.from_json(workspace), row.cites, scores=True)
        steps.append(Step("heading", "What it was shown:", seen))
    else:
        steps.append(cut("what it was shown has been erased"))
    *refused, checks = row.checks.read()
    for heading, verdicts in (*(("The first try was sent back", v) for v in refused), ("The checks", checks)):
        passed = sum(not verdict["fault"] for verdict in verdicts)
        told = [
            Step("check", f"{quoted(v['check'])} " + (f"failed: {v['fault']}" if v["fault"] else "passed."), facts=v)
            for v in verdicts
            if v["fault"] or verdicts is checks
        ]
        steps += [Step("heading", f"{heading}: {passed} of {counted(len(verdicts), 'check')} passed.", told)] * bool(
            told
        )
    text = (
        f"On {provenance.wording.time(row.at)}, {speaker.name} gave the {row.role} as turn {row.number} "
        f"of a conversation ({row.mode}) on {quoted(row.topic)}."
    )
    return [Step("turn", text, steps, turn, facts)]
