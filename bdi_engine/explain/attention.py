"""What the one who decides is shown, and how it was picked."""

from collections.abc import Collection

from bdi_engine.attention.workspace import Contender, Workspace
from bdi_engine.explain.english import counted
from bdi_engine.explain.grounds import Grounds
from bdi_engine.explain.trace import Step, cut
from bdi_engine.rdf.terms import Term


def shown(grounds: Grounds, workspace: Workspace, cites: Collection[Term] = (), *, scores: bool) -> list[Step]:
    """Every statement of a workspace. With `scores`, also what ignited and what nearly did."""
    steps: list[Step] = []
    winners = {winner.belief: winner for winner in workspace.winners}
    for excerpts, competed in ((workspace.matched, False), (workspace.slots, True)):
        for excerpt in excerpts:
            belief = grounds.ledger.belief(excerpt.belief) if excerpt.belief else None
            origin = grounds.origin(belief) if belief else Step("source", "From the agent itself:")
            if not steps or steps[-1].text != origin.text:
                steps.append(origin)
            said = grounds.said(excerpt.statements, belief)
            if excerpt.belief in cites:
                said.facts["cited"] = True
                said.text += " [the decision rests on this]"
            if scores and competed and excerpt.belief:
                said.facts["activation"] = winners[excerpt.belief].score.activation
                said.steps.append(Step("score", f"It caught attention with {_score(winners[excerpt.belief])}."))
            if excerpt.left_out:
                said.steps.append(cut(f"and {counted(excerpt.left_out, 'more statement')}, not shown"))
            steps[-1].steps.append(said)
    if workspace.matched_left_out:
        steps.append(cut(f"{counted(workspace.matched_left_out, 'more matching statement')}, not shown"))
    if scores and workspace.candidates:
        text = (
            f"Of {counted(workspace.candidates, 'related belief')}, {len(workspace.winners)} came through; "
            f"it took a score of {workspace.threshold:.2f}."
        )
        near = [_runner_up(grounds, contender, workspace.threshold) for contender in workspace.runners_up]
        steps.append(Step("score", text, near, None, {"threshold": workspace.threshold}))
    elif unseen := workspace.candidates - len(workspace.slots):
        steps.append(cut(f"{counted(unseen, 'more related belief')}, not shown"))
    if workspace.cut or workspace.crowded:
        steps.append(cut("some related beliefs were too many to look through"))
    return steps or [Step("note", "Nothing is believed about it.")]


def _score(contender: Contender) -> str:
    score = contender.score
    parts = f"urgency {score.urgency:.2f}, relevance {score.relevance:.2f}, novelty {score.novelty:.2f}"
    return f"a score of {score.activation:.2f} ({parts})"


def _runner_up(grounds: Grounds, contender: Contender, threshold: float) -> Step:
    fate = "there was no room left" if contender.score.activation >= threshold else "that was too low"
    text = f"Not shown: a belief about {grounds.wording.name(contender.about)} had {_score(contender)}, but {fate}."
    return Step("runner-up", text, [], contender.belief, {"activation": contender.score.activation})
