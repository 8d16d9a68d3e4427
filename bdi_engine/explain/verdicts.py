"""Say whether each plan of a goal applies, and if not, why not."""

from collections.abc import Sequence

from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.desires.arguments import ambiguous_arguments
from bdi_engine.desires.bad_arguments import bad_arguments
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.options import ruled_out
from bdi_engine.explain import cuts
from bdi_engine.explain.english import capitalised, sentence
from bdi_engine.explain.holds import Holds
from bdi_engine.explain.steps import Step
from bdi_engine.explain.world_view import WorldView
from bdi_engine.intentions.retrying import REPEATS
from bdi_engine.rdf.patterns.pattern import Matches, Solution, by_text
from bdi_engine.rdf.patterns.ranking import ranking_of
from bdi_engine.rdf.patterns.scope import Bindings

_MOST_RIVALS = 5


def verdict(view: WorldView, plan: Plan, bindings: Bindings, desire: Desire | None = None) -> Step:
    """Say whether a plan applies, and if not, name the first part that fails."""
    lead, found = f"The plan {view.wording.title(plan)}", _solved(view, plan, bindings)
    gone, desires = [], view.provenance.desires
    if desire:
        tried = (why for name, why in desire.tried.items() if name.split()[0] == plan.iri)
        gone += [
            Step("failure", sentence(capitalised(why) if why == REPEATS else f"It was tried, and {why}"))
            for why in tried
        ]
        names = [name for name in desire.rejected if name.split()[0] == plan.iri]
        if names and view.is_present:
            names = [n for n in names if any(ruled_out(desires, desire, plan, one, [n]) for one in found.solutions)]
        gone += [view.provenance.person_answer(desire.rejected[name]) for name in names]
    bad = plan.order_by.sort(view.evaluation, found.solutions)[1] if plan.order_by and found.solutions else []
    bad += [
        value
        for one in found.solutions
        for value in bad_arguments(desires, plan.tasks, one, is_present=view.is_present)
    ]
    if gone and len(gone) >= (len(found.solutions) if plan.order_by else 1):
        step = Step("obstacle", f"{lead} is no longer an option.", gone)
    elif unsure := [*view.data_problems(found), *cuts.first(bad, 5, "more bad value", view.bad_value)]:
        step = Step(
            "unsure",
            f"{lead} {view.tense('cannot', 'could not')} be judged. {unsure[0].text}",
            unsure[0].steps + unsure[1:],
        )
    elif not plan.order_by and (rivals := ambiguity(view, plan.tasks, found.solutions)):
        advice = "Mend the data, or let eng:orderBy say which comes first."
        step = Step("unsure", f"{lead} {view.tense('is', 'was')} ambiguous. {rivals[0].text} {advice}", rivals[0].steps)
    elif found.solutions:
        may_be_held = view.is_present and desires.reservations.predicates
        free, holds = (
            Holds(view).of_plan(desire, plan, found.solutions) if desire and may_be_held else (found.solutions, [])
        )
        if holds:
            step = Step(
                "held-plan",
                f"{lead} needs what others hold. {holds[0].text}",
                holds[0].steps + holds[1:],
                facts=holds[0].facts,
            )
        else:
            step = Step(
                "option", f"{lead} {view.tense('applies', 'applied')}.", view.match(plan.context, free, bindings)
            )
        step.steps += gone
    else:
        step = view.no_match(f"{lead} {view.tense('does', 'did')} not apply", plan.context, bindings, found=found)
    step.node = plan.iri
    return step


def _solved(view: WorldView, plan: Plan, bindings: Bindings) -> Matches:
    """Solve a plan's context, unless it is ordered and is known to have no candidate."""
    ranking = plan.order_by and ranking_of(plan.context, plan.order_by, frozenset(bindings))
    found = ranking.leading(view.evaluation, bindings, 1) if ranking else None
    return found if found and found.is_sample else plan.context.solve(view.evaluation, bindings)


def ambiguity(view: WorldView, tasks: Sequence[Task], solutions: list[Solution]) -> list[Step]:
    """List the competing values, if the solutions would give these tasks different arguments."""
    if not (names := ambiguous_arguments(view.provenance.desires, tasks, solutions)):
        return []
    rivals = {view.wording.values({n: one.bindings.get(n) for n in names}): one for one in by_text(solutions)}
    first = list(rivals)[:_MOST_RIVALS]
    common = set.intersection(*(set(rivals[values].statements) for values in first))
    own = dict.fromkeys(s for values in first for s in rivals[values].statements if s not in common)
    more = f", or with {len(rivals) - len(first):,} more" * (len(rivals) > len(first))
    text = f"It could go on with {', or with '.join(first)}{more}."
    return [Step("ambiguity", text, view.provenance.sources(view.cite(own)), facts={"variables": names})]


def verdicts(view: WorldView, goal: Goal, bindings: Bindings, desire: Desire | None = None) -> list[Step]:
    """Return the verdict on each of a goal's plans."""
    return [verdict(view, plan, bindings, desire) for plan in goal.plans] or [Step("obstacle", "The goal has no plan.")]
