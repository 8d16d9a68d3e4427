"""The answer of `bdi why-not`: for each goal and plan that could concern a thing, each part that fails."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.definition.model import Definition, Goal
from bdi_engine.desires.desire import DEFAULT_URGENCY, Desire, Key, bindings_for, key_in
from bdi_engine.desires.desires import Desires, may_recur
from bdi_engine.explain.commands import command, desire_argument
from bdi_engine.explain.cuts import left_out
from bdi_engine.explain.decisions import Decisions
from bdi_engine.explain.english import listed, quoted, sentence
from bdi_engine.explain.executions import is_retried
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step
from bdi_engine.explain.trace import Trace
from bdi_engine.explain.verdicts import verdicts
from bdi_engine.explain.world_view import WorldView
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import DesireRow, IntentionRow
from bdi_engine.rdf.patterns.schedules import SCHEDULED
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.sparql.tree import Atom, is_variable, walk
from bdi_engine.rdf.terms import RDF, Term, canonical, time_text
from bdi_engine.record.vocabulary import Status

_MOST_KEYS = 10  # for one goal


def why_not(desires: Desires, thing: Term, at: datetime | None) -> Trace:
    """Say why nothing was done about a thing, now or as of the time `at`."""
    view = WorldView(Provenance(desires), at, thorough=True)
    wording, definition = view.wording, _definition(desires, at)
    title = f"Why not, for {wording.full_name(thing)}, on {wording.time(view.evaluation.now)}"
    if definition is None:
        steps = [
            Step(
                "note",
                f"No agent file {view.tense('has', 'had')} been given, so there {view.tense('is', 'was')} no goal.",
            )
        ]
    else:
        steps = _WhyNot(view, thing).answer(definition)
    return Trace(title, steps, {"thing": thing, "at": time_text(view.evaluation.now)})


def _definition(desires: Desires, at: datetime | None) -> Definition | None:
    node = PastDefinitions(desires.record).definition(at) if at else desires.versions.current_node
    return desires.versions[node] if node else None


class _WhyNot:
    def __init__(self, view: WorldView, thing: Term) -> None:
        self._view, self._thing, self._wording = view, thing, view.wording
        self._desires, self._record = view.provenance.desires, view.provenance.record
        self._journal, self._decisions = view.provenance.journal, Decisions(view)

    def answer(self, definition: Definition) -> list[Step]:
        steps, unconcerned = [], []
        for goal in definition.goals.values():
            found = self._goal(goal)
            steps += found
            if not found:
                unconcerned.append(self._wording.title(goal))
        periodic = {goal.iri for goal in definition.goals.values() if goal.schedule}  # whose present state comes first
        steps.sort(key=lambda step: step.kind in ("obstacle", "cut") and step.facts.get("goal") not in periodic)
        view, thing = self._view, self._thing
        if not steps:
            world = view.evaluation.world
            known = any(world.match(thing, None, None)) or any(world.match(None, None, thing))
            why = (
                f"No goal {view.tense('is', 'was')} about such a thing."
                if known
                else f"The agent {view.tense('believes', 'believed')} nothing about it."
            )
            steps.append(Step("note", why))
        elif unconcerned:
            steps.append(Step("unconcerned", sentence(f"Goals that do not concern it: {listed(unconcerned)}")))
        return steps

    def _goal(self, goal: Goal) -> list[Step]:
        evaluation, keys, misses = self._view.evaluation, dict.fromkeys(self._keys_of_desires(goal)), []
        for seed in self._seeds(goal):
            if (key := key_in(goal, seed)) is not None and len(seed) == len(key):
                keys[key] = None
            elif goal.when:
                found = goal.when.solve(evaluation, seed=seed)
                rows = [*(solution.bindings for solution in found.solutions), *(row for row, _ in found.doubts)]
                keys |= dict.fromkeys(sorted({key for row in rows if (key := key_in(goal, row)) is not None}))
                if not rows:
                    misses.append(self._view.no_match(self._unwanted(self._wording.title(goal)), goal.when, seed=seed))
            elif not keys:
                misses.append(self._only_a_subgoal(self._wording.title(goal)))
        if is_periodic := bool(goal.schedule and SCHEDULED in goal.for_each):  # the latest occurrence matters most
            keys = dict.fromkeys(sorted(keys, key=lambda key: bindings_for(goal, key)[SCHEDULED], reverse=True))
        steps = [self._key(goal, key) for key in islice(keys, _MOST_KEYS)]
        steps = misses + steps if is_periodic else steps or misses
        for step in steps:
            step.facts["goal"] = goal.iri
        return steps + left_out(len(keys) - _MOST_KEYS, "more case", f" of {self._wording.title(goal)}")

    def _keys_of_desires(self, goal: Goal) -> Iterator[Key]:
        """Yield the keys of a goal's desires that are for the thing, or that it names. Open ones come first."""
        journal, thing = self._journal, self._thing
        rows = (
            [journal.desires[thing]]
            if thing in journal.desires
            else self._rows(goal, None if self._names(goal) else thing)
        )
        desires = [self._desires.get(row.iri) for row in rows if self._had_formed(row, goal)]
        for desire in sorted(desires, key=lambda desire: (desire.status.ended, desire.key)):
            if len(desire.key) == len(goal.for_each):
                yield desire.key

    def _rows(self, goal: Goal, thing: Term | None) -> Iterable[DesireRow]:
        """Return the desires for a thing or, with none, those of a goal."""
        desires = self._journal.desires
        if thing is None:
            return desires.where(goal=goal.iri)
        return (desires[link.desire] for link in self._journal.desire_things.where(thing=thing))

    def _had_formed(self, desire: DesireRow, goal: Goal) -> bool:
        return desire.goal == goal.iri and desire.start <= self._view.evaluation.now

    def _names(self, goal: Goal) -> bool:
        return self._thing in (goal.iri, *(plan.iri for plan in goal.plans))

    def _seeds(self, goal: Goal) -> list[Bindings]:
        """Bind the thing to each variable of a goal that it could stand for, preferring those of eng:forEach."""
        if self._names(goal):
            return [{}]
        patterns = [goal.when] if goal.when else [goal.achieved, *(plan.context for plan in goal.plans)]
        atoms = [node for pattern in patterns if pattern for node in walk(pattern.tree) if isinstance(node, Atom)]
        ends = dict.fromkeys(slot for atom in atoms for slot in (atom.subject, atom.value))
        own = [name for name in goal.for_each if self._fits(name, atoms)]
        others = [name for name in ends if name[0] == "?" and goal.when and self._fits(name, atoms)]
        if not (own or others or goal.for_each) and self._thing in ends:
            return [{}]
        return [{name: self._thing} for name in own or others[:1]]

    def _fits(self, variable: str, atoms: list[Atom]) -> bool:
        """Whether the thing has any property that the patterns ask of the variable. A wrong class does not count."""
        world, thing = self._view.evaluation.world, self._thing
        for atom in atoms:
            if isinstance(atom.predicate, str) and not is_variable(atom.predicate):
                kind = atom.value if atom.predicate == RDF.type and not is_variable(atom.value) else None
                if atom.subject == variable and any(world.match(thing, atom.predicate, kind)):
                    return True
                if atom.value == variable and any(world.match(None, atom.predicate, thing)):
                    return True
            elif variable in (atom.subject, atom.value) and any(world.match(thing, None, None)):
                return True
        return False

    def _unwanted(self, aim: str) -> str:
        return f"The goal {aim} {self._view.tense('is', 'was')} not wanted"

    def _only_a_subgoal(self, aim: str) -> Step:
        return Step(
            "obstacle",
            f"The goal {aim} is only taken up when another plan needs it, and none {self._view.tense('does', 'did')}.",
        )

    def _desire(self, goal: Goal, key: Key) -> Term | None:
        """Return the last desire for this key that had formed by the view's time."""
        if self._view.is_present:
            return self._desires.latest_iri(goal, key)
        rows = (row for row in self._rows(goal, key[0] if key else None) if self._had_formed(row, goal))
        formed = [(row.start, len(row.iri), row.iri) for row in rows if tuple(row.evidence.read()["key"]) == key]
        return max(formed)[2] if formed else None

    def _key(self, goal: Goal, key: Key) -> Step:
        view, iri = self._view, self._desire(goal, key)
        aim, bindings = self._wording.aim(goal, key), bindings_for(goal, key)
        end = self._journal.desires[iri].end if iri else None
        if iri and (end is None or end > view.evaluation.now):
            return self._open_then(goal, key, iri) if view.is_past else self._open(goal, key, iri)
        before, lead = [self._decisions.headline(iri)] if iri else [], f"The goal {aim} {view.tense('is', 'was')}"
        latest = goal.schedule and goal.schedule.occurrence_at(view.evaluation.now, view.evaluation.zone)
        if before and goal.schedule and bindings.get(SCHEDULED, latest) != latest:
            return before[0]
        met = goal.achieved.solve(view.evaluation, bindings) if goal.achieved else None
        if goal.achieved and met and met.solutions and not view.data_problems(met):
            step = (
                before[0]
                if before and before[0].facts["status"] == Status.ACHIEVED
                else Step("met", f"{lead} met already.")
            )
            step.steps = view.match(goal.achieved, met.solutions, bindings)
            return step
        wanted = goal.when.solve(view.evaluation, seed=bindings) if goal.when else None
        if unsure := [step for found in (wanted, met) if found for step in view.data_problems(found)]:
            step = Step("unsure", f"The goal {aim} {view.tense('cannot', 'could not')} be judged.", unsure)
        elif not (goal.when and wanted):
            step = self._only_a_subgoal(aim)
        elif not wanted.solutions:
            step = view.no_match(self._unwanted(aim), goal.when, seed=bindings)
            plans = verdicts(view, goal, bindings) if goal.plans and not goal.learning and not before else []
            if plans and all(plan.kind == "obstacle" for plan in plans):
                step.steps.append(Step("heading", "Even if it were wanted, no plan would apply:", plans))
        elif iri and (held := self._held_back(iri)):
            step = Step("held-back", f"{lead} wanted, but held back: {held[0]}.", held[1])
        else:
            text = f"{lead} wanted, but no run {view.tense('has', 'had')} taken it up yet."
            step = Step("unnoticed", text, verdicts(view, goal, bindings, self._unformed(goal, key)))
        for earlier in before:
            earlier.text = earlier.text.replace(f"The goal {aim}", "The last time, it", 1)
        step.steps[:0] = before
        return step

    def _unformed(self, goal: Goal, key: Key) -> Desire:
        """Return the desire that a run would form. If its urgency is not fixed, it yields to no place that is kept."""
        urgency = math.inf if goal.urgency or goal.deadline else DEFAULT_URGENCY
        return Desire(self._desires.index.first(goal.iri, key), goal, key, Status.PENDING, urgency)

    def _open(self, goal: Goal, key: Key, iri: Term) -> Step:
        step, view = self._decisions.headline(iri), self._view
        if not view.is_present and not self._desires.get(iri).frame:
            step.steps = verdicts(view, goal, bindings_for(goal, key), self._desires.get(iri))
        return step

    def _open_then(self, goal: Goal, key: Key, iri: Term) -> Step:
        view, journal, now = self._view, self._journal, self._view.evaluation.now
        since = self._wording.time(journal.desires[iri].start)
        text = f"The goal {self._wording.aim(goal, key)} had been wanted since {since}"
        for intention in journal.intentions.where(desire=iri):
            if intention.start <= now and (intention.end is None or now < intention.end):
                text += f", and {view.provenance.intention_name(intention.iri)} was under way."
                return Step("desire", text, self._waited_for(intention), iri)
        found = goal.when.solve(view.evaluation, seed=bindings_for(goal, key)) if goal.when else None
        steps = (found and view.data_problems(found)) or verdicts(view, goal, bindings_for(goal, key))
        applying = [plan for plan in goal.plans if any(s.kind == "option" and s.node == plan.iri for s in steps)]
        if applying and goal.guidance:
            text += ", and choosing a plan took a judgement"
        if any(plan.needs_approval for plan in applying[: None if goal.guidance else 1]):
            text += ", and its plan needed approval"
        words = sorted((row.iri for row in journal.answers.where(desire=iri) if row.at <= now), key=number_of)
        steps += [*map(view.provenance.person_answer, words[-5:]), *left_out(len(words) - 5, "earlier answer")]
        return Step("desire", f"{text}.", steps, iri)

    def _waited_for(self, intention: IntentionRow) -> list[Step]:
        """Say what an intention was waiting for at the view's time."""
        view, now, plan = self._view, self._view.evaluation.now, self._view.provenance.plan_of(intention.iri)
        values, tasks, place = intention.evidence.read()["values"], [task.iri for task in plan.tasks], 0
        for action in (row for row in view.provenance.actions_of(intention.iri)[1] if row.start <= now):
            if action.outcome in ("started", "in-doubt") or action.end > now:
                text = f"Its call to {quoted(action.called or '')} had no known outcome."
                return [Step("doubt", text, [], action.iri)]
            if action.outcome == "failed" and action.key and is_retried(self._journal, action):
                continue
            for evidence in contents(action.evidence) or ():
                values |= evidence.get("values", {})
            values = {name: canonical(term) for name, term in (contents(action.results) or {}).items()} | values
            goes_on = action.outcome == "done" and action.task in tasks[place:]
            place = tasks.index(action.task, place) + 1 if goes_on else len(tasks)
        for task in plan.tasks[place : place + 1]:
            lead = f"It was waiting at {self._wording.step(plan, task)}"
            if task.wait_for and not task.wait_for.solve(view.evaluation, values).solutions:
                return [view.no_match(lead, task.wait_for, values)]
            if task.subgoal:
                return [Step("obstacle", f"{lead}, for the subgoal {quoted(self._wording.name(task.subgoal))}.")]
        return []

    def _held_back(self, iri: Term) -> tuple[str, list[Step]] | None:
        desire = self._desires.get(iri)
        present = self._view.is_present
        if (desire.lapsed and may_recur(desire) and present) or desire.retry:
            return None
        failed = desire.status is Status.FAILED and present
        retry = [command("retry", desire_argument(self._record, desire))] if failed else []
        if may_recur(desire):
            again = "it is only taken up again once it has stopped being wanted and is wanted anew"
            return None if desire.status is Status.DROPPED else (again, retry)
        if desire.status is Status.ACHIEVED:
            return "it was achieved before, and the goal does not repeat", []
        return "a call from the last try stands, and would be made twice", retry
