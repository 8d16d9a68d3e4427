"""What is being explored or repaired, why a step was taken, and where a habit came from."""

import shlex
from datetime import datetime

from bdi_engine.attention.workspace import Workspace
from bdi_engine.definition.model import Plan
from bdi_engine.deliberation.cost import cost_of
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.explain.attention import workspace_steps
from bdi_engine.explain.commands import command, desire_argument
from bdi_engine.explain.cuts import left_out
from bdi_engine.explain.english import listed, quoted, sentence
from bdi_engine.explain.holds import RESERVED, Holds
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step
from bdi_engine.explain.world_view import WorldView
from bdi_engine.habits.library import Library
from bdi_engine.intentions.precedents import precedents_for
from bdi_engine.intentions.scope import inherited, non_task_answers, precondition, standing_like, version_of
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term, local_name
from bdi_engine.record.vocabulary import Status


def with_exploring(view: WorldView, desire: Desire, phrase: str, steps: list[Step]) -> tuple[str, list[Step]]:
    """Adjust what `Waiting` says of a desire, for a goal whose steps a model may choose one at a time."""
    frame, goal, wording = desire.frame, desire.goal, view.wording
    if desire.status.ended or any(step.kind == "word" for step in steps):
        return phrase, steps
    if frame is None:
        if phrase.endswith(RESERVED) and not any(step.kind == "held-plan" for step in steps):
            return phrase, _held_habit(view, desire)
        if (goal.plans and not desire.tried) or (desire.status is Status.UNDECIDED and _has_options(steps)):
            return phrase, steps
        if desire.status is Status.UNDECIDED:
            return _waits_for_a_model(desire, "choose its first step"), [
                *_habits_passed_over(view, desire),
                *_next_step_commands(view, desire),
            ]
        if phrase == "waits for a plan to apply":
            return "waits for one of its tasks to become possible", _first_tasks(view, desire)
        return phrase, steps
    plan, turn, episode = view.provenance.desires.plan_of(desire), frame.turn, frame.episode
    task = frame.task(plan)
    if desire.status is Status.UNDECIDED and turn and task:
        phrase, steps = (
            _waits_for_a_model(desire, f"fill in {wording.step(plan, task)}"),
            _next_step_commands(view, desire),
        )
    elif desire.status is Status.UNDECIDED and episode:
        phrase, steps = _waits_for_a_model(desire, "mend its plan" if episode.broken else "choose its next step"), []
        steps += [Step("obstacle", sentence(f"What went wrong: {episode.broken}"))] if episode.broken else []
        steps += _next_step_commands(view, desire)
    elif desire.status is Status.UNAPPROVED and task and any(step.kind == "command" for step in steps):
        phrase = f"waits for approval of {wording.step(plan, task)}"
        if turn and turn.evidence and "process" in turn.evidence:
            steps.insert(-2, step_choice(view.provenance, turn.evidence["process"], brief=True))
    elif turn and task and turn.not_before and not turn.has_begun:
        time = wording.time(datetime.fromisoformat(turn.not_before))
        phrase, steps = f"waits to try {wording.step(plan, task)} again, on {time}", []
    return phrase, [*_so_far(view, frame, plan), *steps]


def _has_options(steps: list[Step]) -> bool:
    return any(step.kind == "option" for step in steps)


def _waits_for_a_model(desire: Desire, job: str) -> str:
    if desire.waited_on:
        return "waits for the world to change, as the model chose to wait"
    return f"waits for a model to {job}"


def _next_step_commands(view: WorldView, desire: Desire) -> list[Step]:
    """Suggest the `bdi decide` commands by which a person can choose the next step."""
    desires, frame, name = view.provenance.desires, desire.frame, desire_argument(view.provenance.record, desire)
    definition = desires.versions[version_of(desires, desire)]
    goal, known = definition.goals[desire.goal.iri], frame.bindings if frame else desire.bindings
    names = []
    for task in goal.learning.tasks if goal.learning and not (frame and frame.turn) else ():
        pattern, values = precondition(task), inherited(definition, goal, task, {}, known)
        stands = frame and not task.repeats and standing_like(definition, task, desires.plan_of(desire), frame)
        if not (task.opens or stands) and (pattern is None or pattern.solve(view.evaluation, values).solutions):
            names.append(task.name)
    commands = [command("decide", name, shlex.quote(word)) for word in (*names, *non_task_answers(desire))]
    return [Step("note", "Run with --model, or choose in its place:", commands)]


def _so_far(view: WorldView, frame: IntentionFrame, plan: Plan) -> list[Step]:
    if not (frame.episode and frame.completed):
        return []
    done = [plan.tasks[done.step] for done in frame.completed]
    how = "Explored" if frame.episode.is_draft else f"Done by {view.wording.title(plan)}"
    text = sentence(f"{how} so far: {listed(quoted(task.label) for task in done)}")
    return [Step("exploration", text, [], plan.iri, {"steps": [task.uses or task.iri for task in done]})]


def _first_tasks(view: WorldView, desire: Desire) -> list[Step]:
    steps = []
    for task in desire.goal.learning.tasks if desire.goal.learning else ():
        lead, pattern = f"The task {view.wording.title(task)}", precondition(task)
        if pattern and not pattern.solve(view.evaluation, desire.bindings).solutions:
            steps.append(view.no_match(f"{lead} cannot begin", pattern, desire.bindings))
        else:
            steps.append(Step("note", f"{lead} needs a value that another task must return first, or the next run."))
    return steps


def _held_habit(view: WorldView, desire: Desire) -> list[Step]:
    desires = view.provenance.desires
    habits = (one for one in Library(desires.record).of(desire.goal.iri).values() if one.is_trusted(desire.goal))
    plans = (desires.versions.plan(habit.version, habit.goal, habit.iri) for habit in habits)
    return next(filter(None, (Holds(view).of_habit(desire, plan) for plan in plans)), [])


def _habits_passed_over(view: WorldView, desire: Desire) -> list[Step]:
    desires, steps = view.provenance.desires, []
    habits = Library(desires.record).of(desire.goal.iri).values()
    precedents = precedents_for(desires, desire) if habits else None
    for habit in habits:
        lead = f"The habit {local_name(habit.iri)}"
        if habit.written:
            continue
        if habit.has_lapsed(desire.goal):
            steps.append(Step("passed-over", f"{lead} has lapsed, for the goal or its tasks have changed."))
        elif habit.iri in desire.tried:
            steps.append(Step("passed-over", sentence(f"{lead} was tried, and {desire.tried[habit.iri]}")))
        elif not habit.is_trusted(desire.goal):
            steps.append(Step("passed-over", f"{lead} is not trusted: its reliability is {habit.reliability:.2f}."))
        elif (
            not (context := desires.versions.plan(habit.version, habit.goal, habit.iri).context)
            .solve(view.evaluation, desire.bindings)
            .solutions
        ):
            steps.append(view.no_match(f"{lead} does not apply", context, desire.bindings))
            steps[-1].kind = "passed-over"
        elif difference := precedents and precedents.difference(habit.moves[0]):
            figures = f" ({difference.figures})" if difference.figures else ""
            steps.append(Step("passed-over", f"{lead} does not serve: {printable(difference.reason)}{figures}."))
        elif names := listed(name[1:] for name in habit.open_variables):
            steps.append(Step("passed-over", f"{lead} applies, but only a model can give its {names}."))
    return steps[-5:] + left_out(len(steps) - 5, "older habit")


def step_choice(provenance: Provenance, process: Term, *, brief: bool = False) -> Step:
    """Explain a model's choice of one step, or of its values."""
    choice, wording = provenance.journal.choices[process], provenance.wording
    decider, reason, chosen = choice.decider or "", choice.reason, choice.step
    asked, values = contents(choice.exploring), contents(choice.arguments)
    outlooks = {task: outlook for task, outlook in asked["outlooks"] if outlook}
    given = f"gave {wording.values(values)}" if values else ""
    did = listed(filter(None, ("chose this step" if outlooks else "", given))) or "left its values to the action"
    steps = [Step("quotation", f"It said: {quoted(reason)}", facts={"reason": reason})] if reason else []
    if not brief:
        for task, outlook in sorted(outlooks.items(), key=lambda item: item[0] != chosen):
            lead = "Looking ahead" if task == chosen else f"Passed over: {quoted(wording.name(task))}. Looking ahead"
            steps.append(Step("note" if task == chosen else "passed-over", f"{lead}: {outlook}.", [], task))
        if choice.cites:
            workspace = Workspace.from_json(contents(choice.workspace))
            seen = workspace_steps(provenance, workspace, choice.cites, scores=False)
            steps.append(Step("workspace", "What it was shown:", seen))
    cost = cost_of(provenance.record, process)
    facts = {
        "by": "model",
        "decider": decider,
        "temperature": asked["temperature"],
        "calls": cost.calls,
        "tokens": cost.tokens,
    }
    return Step("choice", sentence(f"The model {quoted(decider)} {did}"), steps, process, facts)


def plan_choice(provenance: Provenance, process: Term, plan: Plan, evidence: Json) -> Step:
    """Explain why an intention had a habit, an explored plan or a repaired one."""
    by = provenance.journal.choices[process].decided_by
    steps = [Step("note", "It went on from the steps that the plan before it had done.")] if "mends" in evidence else []
    if by == "habit":
        text = f"by habit, with no model to choose. Its reliability was {evidence['reliability']:.2f}"
        steps += origin(provenance, plan.iri)
    elif "mends" in evidence:
        text = f"a {by} mended the plan that had failed, one step at a time"
    else:
        text = f"no plan or trusted habit applied, so a {by} chose one step at a time"
        for habit in evidence.get("habits", ()):
            said = f"The habit {local_name(habit['plan'])} did not serve: {printable(habit['reason'])}."
            steps.append(Step("passed-over", said, [], habit["plan"]))
    return Step("choice", f"Why this plan: {text}.", steps, process, {"by": by, "decider": None})


def origin(provenance: Provenance, plan: Term) -> list[Step]:
    """Name the episode that a learned or explored plan came from, and queue that episode to be explained."""
    journal = provenance.journal
    planning = next(journal.planned.where(plan=plan)).process
    process, made = journal.processes[planning], journal.plannings[planning]
    desire, episode, mended, when = process.trigger, made.episode, made.mends, provenance.wording.time(process.at)
    assert desire
    provenance.causes[desire] = None
    how = "learned" if episode else "begun"
    text = f"{local_name(plan)} was {how} on {when}, in the episode of {provenance.aim(desire)}"
    text += f", as a change to {quoted(provenance.wording.name(mended))}" if mended else ""
    return [Step("habit", sentence(text), [], planning, {"cause": desire, "episode": episode, "plan": plan})]
