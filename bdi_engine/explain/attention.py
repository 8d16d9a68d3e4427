"""What the one who decides is shown, and how it was picked."""

from collections.abc import Collection
from dataclasses import asdict

from bdi_engine.attention.workspace import Contender, Workspace
from bdi_engine.explain.english import counted
from bdi_engine.explain.grounds import Grounds
from bdi_engine.explain.trace import Step, cut
from bdi_engine.rdf.terms import Term


def shown(grounds: Grounds, workspace: Workspace, cites: Collection[Term] = (), *, scores: bool) -> list[Step]:
    """Every statement of a workspace. With `scores`, also what ignited and what nearly did."""
    sources: dict[str, Step] = {}
    winners = {winner.belief: winner.score for winner in workspace.winners}
    for excerpts, competed in ((workspace.matched, False), (workspace.slots, scores)):
        for excerpt in excerpts:
            belief, cited = grounds.ledger.belief(excerpt.belief) if excerpt.belief else None, excerpt.belief in cites
            origin = grounds.origin(belief, follow=cited) if belief else Step("source", "From the agent itself:")
            said, remarks = grounds.said(excerpt.statements, belief), ["cited"] * cited
            said.facts["cited"] = cited
            if competed and (score := winners.get(excerpt.belief or "")):
                said.facts["score"] = asdict(score)
                remarks.append(f"score {score.activation:.2f}")
            said.text += f" [{', '.join(remarks)}]" if remarks else ""
            if excerpt.left_out:
                said.steps.append(cut(f"and {counted(excerpt.left_out, 'more statement')}, not shown"))
            sources.setdefault(origin.text, origin).steps.append(said)
    steps = list(sources.values())
    if workspace.matched_left_out:
        steps.append(cut(f"{counted(workspace.matched_left_out, 'more matching statement')}, not shown"))
    if scores and workspace.candidates:
        text = (
            f"Of {counted(workspace.candidates, 'related belief')}, the {len(workspace.winners)} with the best scores "
            f"for urgency, relevance and novelty got in. The threshold was {workspace.threshold:.2f}."
        )
        near = [_runner_up(grounds, contender, workspace.threshold) for contender in workspace.runners_up]
        steps.append(Step("score", text, near, None, {"threshold": workspace.threshold}))
    elif unseen := workspace.candidates - len(workspace.slots):
        steps.append(cut(f"{counted(unseen, 'more related belief')}, not shown"))
    if workspace.cut or workspace.crowded:
        steps.append(cut("some related beliefs were too many to look through"))
    return steps or [Step("note", "Nothing is believed about it.")]


def _runner_up(grounds: Grounds, contender: Contender, threshold: float) -> Step:
    score, about = contender.score, grounds.wording.name(contender.about)
    fate = "but there was no room left" if score.activation >= threshold else "which was too low"
    text = f"Not shown: a belief about {about} scored {score.activation:.2f}, {fate}."
    return Step("runner-up", text, [], contender.belief, {"score": asdict(score)})
