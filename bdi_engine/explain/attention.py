"""Describe a workspace: the beliefs that a model or a person is shown for a decision, and how they were picked."""

from collections.abc import Collection, Iterator
from dataclasses import asdict
from typing import Any

from bdi_engine.attention.gate import Score
from bdi_engine.attention.workspace import Contender, Excerpt, Finding, Workspace
from bdi_engine.beliefs.support_lookup import HUGE
from bdi_engine.explain.english import counted, quoted
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.steps import Step, cut
from bdi_engine.rdf.terms import Term

_RECALLED = {"commitment": "an open commitment", "result": "an action's result", "episode": "a similar episode"}


def workspace_steps(
    provenance: Provenance, workspace: Workspace, cites: Collection[Term] = (), *, scores: bool
) -> list[Step]:
    """List a workspace's statements by source. With `scores`, add the attention scores and the runners-up."""
    sources: dict[str, Step] = {}
    winners = {winner.belief: winner.score for winner in workspace.winners}
    for excerpts in (workspace.matched, workspace.slots, workspace.links):
        for excerpt in excerpts:
            belief, cited = (
                provenance.belief_base.belief(excerpt.belief) if excerpt.belief else None,
                excerpt.belief in cites,
            )
            origin = provenance.origin(belief, follow=cited) if belief else Step("source", "From the agent itself:")
            said, remarks = provenance.statements_step(excerpt.statements, belief), ["cited"] * cited
            said.facts["cited"] = cited
            if excerpts is workspace.slots and (score := winners.get(excerpt.belief or "")):
                said.facts |= _facts(score, workspace)
                remarks += [_score(score)] * scores
            said.text += f" [{', '.join(remarks)}]" if remarks else ""
            said.steps += _shortening(excerpt, workspace)
            sources.setdefault(origin.text, origin).steps.append(said)
    steps = list(sources.values())
    if workspace.matched_left_out:
        steps.append(cut(f"{counted(workspace.matched_left_out, 'more matching statement')}, not shown"))
    for one in workspace.recalled:
        score = winners[one.node]
        text = f"Recalled, as {_RECALLED[one.kind]}: {one.line(provenance.wording.name)}."
        steps.append(Step("recalled", text + f" [{_score(score)}]" * scores, [], one.node, _facts(score, workspace)))
    for group in workspace.groups:
        steps.append(Step("group", f"In short: {group.text(provenance.wording)}"))
    for found in workspace.findings:
        steps.append(finding_step(provenance, found, cites))
    if scores and (workspace.winners or workspace.runners_up):
        text = (
            f"Of {counted(workspace.candidates, 'related belief')}, the {len(workspace.slots)} with the best scores "
            f"for urgency, relevance and novelty got in. The threshold was {workspace.threshold:.2f}."
        )
        near = [_runner_up(provenance, contender, workspace) for contender in workspace.runners_up]
        steps.append(Step("score", text, near, None, {"threshold": workspace.threshold}))
    elif unseen := workspace.candidates - len(workspace.slots):
        steps.append(cut(f"{counted(unseen, 'more related belief')}, not shown"))
    if workspace.budget:
        steps.append(cut(f"it was shortened to fit {workspace.budget:,} tokens"))
    if workspace.cut:
        steps.append(cut("some related beliefs were too many to look through"))
    return steps or [Step("note", "Nothing is believed about it.")]


def finding_step(provenance: Provenance, found: Finding, cites: Collection[Term] = ()) -> Step:
    """Tell what came of looking closer."""
    steps = []
    for excerpt in found.excerpts:
        belief = provenance.belief_base.belief(excerpt.belief) if excerpt.belief else None
        said = provenance.statements_step(excerpt.statements, belief)
        said.facts["cited"] = excerpt.belief in cites
        said.text += " [cited]" * said.facts["cited"]
        said.steps += [cut("and more statements, not shown")] * bool(excerpt.left_out)
        steps.append(said)
    return Step("look", f"Looked {found.text(provenance.wording)}{':' if steps else '.'}", steps)


def _shortening(excerpt: Excerpt, workspace: Workspace) -> Iterator[Step]:
    if excerpt.left_out:
        more = counted(excerpt.left_out, "more statement") if excerpt.left_out < HUGE else "many more statements"
        yield cut(f"and {more}, not shown")
    if excerpt.alike:
        yield cut(f"and the same of {counted(len(excerpt.alike), 'other thing')}")
    if excerpt.summary is not None:
        text = f"Shown only as the model {quoted(workspace.summariser or '')} summarised it: {quoted(excerpt.summary)}"
        yield Step("quotation", text, [], excerpt.belief, {"summary": excerpt.summary, "by": workspace.summariser})


def _runner_up(provenance: Provenance, contender: Contender, workspace: Workspace) -> Step:
    score = contender.score
    what = _RECALLED.get(contender.kind) or f"a belief about {provenance.wording.name(contender.about)}"
    fate = "there was no room left" if score.activation >= workspace.threshold else "its score was too low"
    return Step(
        "runner-up",
        f"Not shown: {what}, because {fate}. [{_score(score)}]",
        [],
        contender.belief,
        _facts(score, workspace),
    )


def _score(score: Score) -> str:
    parts = f"urgency {score.urgency:.2f}, relevance {score.relevance:.2f}, novelty {score.novelty:.2f}"
    return f"score {score.activation:.2f}: {parts}"


def _facts(score: Score, workspace: Workspace) -> dict[str, Any]:
    return {"score": asdict(score), "threshold": workspace.threshold}
