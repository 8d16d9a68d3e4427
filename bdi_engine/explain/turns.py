"""Why an agent said what it did in a conversation."""

from bdi_engine.attention.workspace import Workspace
from bdi_engine.explain.attention import workspace_steps
from bdi_engine.explain.english import counted, quoted
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.steps import Step, cut
from bdi_engine.rdf.terms import Term, local_name, text_of
from bdi_engine.record.vocabulary import ENG


def turn_story(provenance: Provenance, turn: Term) -> list[Step]:
    """Explain a turn: what was said, what the model was shown, and which checks it passed."""
    record, wording = provenance.record, provenance.wording
    names = ("turnNumber", "conversationMode", "topic", "role", "said", "stance", "reason", "changeOfMind", "decider")
    facts = {name: record.text(turn, ENG[name]) or "" for name in names}
    speaker = provenance.desires.versions[record.get(turn, ENG.definition)].speaker
    steps = [Step("turn", f"It said: {quoted(facts['said'])}")]
    if facts["stance"]:
        steps.append(Step("note", f"Its position: {facts['stance']}."))
    for name, opening in (("reason", "Its reason"), ("changeOfMind", "Why its position changed")):
        steps += [Step("note", f"{opening}: {quoted(facts[name])}")] if facts[name] else []
    if earlier := record.graph.value(turn, ENG.repliesTo):
        text = f"It replied to {local_name(earlier)} in the store of the speaker before it."
        steps.append(Step("note", text, facts={"replies_to": text_of(earlier)}))
    steps.append(Step("note", f"The model {facts['decider']} spoke, with the persona {quoted(speaker.persona or '')}"))
    if workspace := record.data(turn, ENG.workspace):
        cites = record.graph.objects(turn, ENG.cites)
        steps.append(
            Step(
                "heading",
                "What it was shown:",
                workspace_steps(provenance, Workspace.from_json(workspace), cites, scores=True),
            )
        )
    else:
        steps.append(cut("what it was shown has been erased"))
    *refused, checks = record.data(turn, ENG.turnChecks)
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
        f"On {wording.time(record.time(turn))}, {speaker.name} gave the {facts['role']} as turn {facts['turnNumber']} "
        f"of a conversation ({facts['conversationMode']}) on {quoted(facts['topic'])}."
    )
    return [Step("turn", text, steps, turn, facts)]
