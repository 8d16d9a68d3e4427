"""Chooses the next step of a goal with eng:mayUse: by a trusted habit if there is one, or else by asking a model.

Nothing here acts. It only says which plan an intention has, and `IntentionExecutor` carries that out like any other.
"""

from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from bdi_engine.definition.made_plans import step_of, write_plan
from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.definition.topics.learning import AGAIN, CASE
from bdi_engine.deliberation.choice import Chooser
from bdi_engine.deliberation.exploring import NEXT
from bdi_engine.deliberation.freshness import last_change
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import EXPLORED, Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import evidence_of
from bdi_engine.desires.triggers import awaiting_step
from bdi_engine.habits.expecting import in_words, unexpected
from bdi_engine.habits.experience import cause_of
from bdi_engine.habits.library import Habit, Library, record_planning, uses_of
from bdi_engine.habits.trace import results_of
from bdi_engine.intentions.exploration_queue import ExplorationQueue
from bdi_engine.intentions.machine import Failure, Interruption, Pause
from bdi_engine.intentions.plan_repair import may_replace, was_done_early
from bdi_engine.intentions.precedents import precedents_for
from bdi_engine.intentions.read_set import reading
from bdi_engine.intentions.recording import begin_intention, end_intention
from bdi_engine.intentions.reserving import Reserver
from bdi_engine.intentions.scope import is_a_parents_call, standing_like, version_of
from bdi_engine.intentions.solutions import sure_solutions
from bdi_engine.intentions.step_requests import Decider, StepChoice, StepRequests
from bdi_engine.journal.schema import ChoiceRow, Episode, Move
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.terms import Term, is_blank
from bdi_engine.record.vocabulary import Status

STOPPED = "stopped"  # by a person, after which nothing is begun anew
_UNMET = "the habit finished without meeting the goal"
_MOST_PASSED_OVER = 5
_BY = {
    "habit": "A habit that has proved reliable applied.",
    "model": "A model chose the first of steps that are taken one at a time.",
    "person": "A person chose the first of steps that are taken one at a time.",
}
_GAVE_UP = {"model": "the model gave up", "person": "a person said to stop"}


class Explorer:
    """Begins, extends and repairs the plans of goals that may be explored."""

    def __init__(
        self,
        desires: Desires,
        conditions: Conditions,
        library: Library,
        exploration_queue: ExplorationQueue,
        step_requests: Callable[[Desire], StepRequests],
        reserver: Reserver,
        chooser: Chooser,
    ) -> None:
        self._desires, self._conditions, self._record = desires, conditions, desires.record
        self._library, self._exploration_queue = library, exploration_queue
        self._step_requests, self._reserver, self._chooser = step_requests, reserver, chooser

    def episode_of(self, desire: Desire, plan: Plan) -> Episode | Pause:
        """Return a new episode for a written plan, so that it can be repaired if it fails."""
        return self._episode(desire, [{"task": task.iri, "written": True} for task in plan.tasks], written=plan.iri)

    def _episode(self, desire: Desire, route: list[Move], **known: Term) -> Episode | Pause:
        assert desire.goal.learning
        cases = desire.goal.learning.cases
        if isinstance(found := self._solutions(desire, cases) if cases else [], Pause):
            return found
        case = sorted({solution.bindings[CASE] for solution in found if CASE in solution.bindings})
        start = last_change(self._desires)
        episode = Episode(start, route, case, known.get("habit"), known.get("written"), causes=_causes_so_far(desire))
        episode.teaches = not any(map(is_blank, case))
        return episode

    def begin(self, desire: Desire, marks: list[Term]) -> bool | Pause:
        """Give a desire an intention. False if no way is left. A pause has these marks among its own."""
        if (desire.standing and desire.tried) or STOPPED in desire.tried:
            return False
        begun = self._begin_by_habit(desire) or (EXPLORED not in desire.tried and self._begin_afresh(desire))
        return begun.also(*marks, self._exploration_queue.mark(desire)) if isinstance(begun, Pause) else begun

    def go_on(self, desire: Desire, frame: IntentionFrame, plan: Plan) -> bool | Interruption:
        """Decide how to go on between two steps, and return whether the intention has changed."""
        episode = frame.episode
        assert episode
        if not (episode.broken or self._record.owns(plan.iri)):
            return False
        definition = self._desires.versions[frame.version]
        goal = definition.goals[desire.goal.iri]
        if desire.choice and desire.choice.get("step") == AGAIN and episode.rest:
            desire.choice, episode.broken = None, None
            episode.ahead, episode.rest = (episode.rest if episode.is_draft else []), []
            return True
        met = self._conditions.achieved(desire.goal, desire.key)
        if episode.ahead and episode.ahead == episode.rest and met is None:
            return self._look_again(desire)
        if episode.ahead and episode.ahead == episode.rest and met:
            # The failed step is not needed. What follows it is run only if the step that mended it did its work.
            episode.ahead = episode.rest[1:] if may_replace(definition, goal, episode, plan.tasks[-1]) else []
        while episode.ahead and was_done_early(frame, plan, episode.ahead[0]):
            episode.ahead.pop(0)
        coming = [] if episode.broken else [*episode.route[frame.step :], *episode.ahead]
        if not any(move.get("written") for move in coming) and met != []:
            if met is None:
                return self._look_again(desire)
            frame.step, episode.broken = len(plan.tasks), None
            return False
        if coming and self._was_surprised(desire, frame, plan, coming):
            return True
        if not episode.broken and frame.step < len(plan.tasks):
            return False
        if coming:
            episode.rest = []
            self._extend(desire, frame, episode.ahead.pop(0))
        elif not (episode.broken or episode.is_draft):
            if self._exploration_queue.is_dry_run:  # had its calls been made, they might have met it
                return False
            self.note_failure(desire, frame, _UNMET)
        else:
            found = self._go_on_by_habit(desire, frame, goal) or self._go_on_by_model(desire, frame, goal, plan)
            return found.also(self._exploration_queue.mark(desire)) if isinstance(found, Pause) else found
        return True

    def note_failure(self, desire: Desire, frame: IntentionFrame, reason: str, *, is_at_fault: bool = True) -> None:
        """Mark the episode as broken. If it followed a habit that is at fault, lower that habit's reliability."""
        episode = frame.episode
        assert episode
        episode.broken = reason
        if episode.is_draft:
            return
        episode.broke_at = len(frame.completed)
        episode.causes.append(cause_of(reason, frame.bindings.values()))
        if self._record.owns(frame.plan) and (habit := self._library.latest(desire.goal.iri, frame.plan)):
            desire.tried[habit.iri] = reason
            if is_at_fault:
                habit.note(succeeded=False)
                habit.failures += 1
                self._library.save(habit)

    def objection(self, desire: Desire, move: Move) -> str | None:
        """Return why a habit may not take this step without asking the model, or None if it may."""
        precedents = None if move.get("written") else precedents_for(self._desires, desire)
        difference = precedents and precedents.difference(move)
        return difference.reason if difference else None

    def _was_surprised(self, desire: Desire, frame: IntentionFrame, plan: Plan, coming: list[Move]) -> bool:
        """Return whether the last call's results, or the case itself, are unlike those that the habit has met.

        If so, the next step is held back and the episode is marked as broken.
        """
        episode = frame.episode
        assert episode
        if episode.checked == len(frame.completed) or self._exploration_queue.is_dry_run:
            return False
        episode.checked, done = len(frame.completed), frame.completed[-1]
        results = results_of(self._record, done.action)
        goal = self._desires.versions[frame.version].goals[desire.goal.iri]
        name = step_of(goal, uses_of(coming)[0]).title
        if said := [in_words(one, results.get(one)) for one in unexpected(episode.route[done.step], results)]:
            reason = f"{plan.tasks[done.step].title} returned {', '.join(said)}, which the habit did not expect"
        elif objection := self.objection(desire, coming[0]):
            reason = f"the habit stopped before {name}, as {objection}"
        else:
            return False
        held = {"name": name, "task": "", "values": {}, "after": episode.checked}
        episode.failures.append({**held, "reason": f"it was not begun, for {reason}"})
        self.note_failure(desire, frame, reason, is_at_fault=not goal.guidance)
        episode.rest, episode.ahead = coming, []
        return True

    def _begin_by_habit(self, desire: Desire) -> bool | Pause:
        """Begin an intention with the first trusted habit that applies. Return whether there was one."""
        version = version_of(self._desires, desire)
        habits = self._trusted(desire, desire.goal)
        if habits and (precedents := precedents_for(self._desires, desire)):
            # A judgement of this very case goes before what was learned from others since it was asked for.
            habits = [] if self._step_requests(desire).is_asked else [h for h in habits if precedents.cover(h.moves[0])]
        for habit in habits:
            plan = self._desires.versions.plan(version, desire.goal.iri, habit.iri)
            if habit.written or not set(_causes_so_far(desire)) <= set(habit.causes):
                continue
            if not (solutions := self._solutions(desire, plan.context)):
                continue
            if isinstance(solutions, Pause):
                return solutions
            if any(is_a_parents_call(self._desires, desire, task) for task in plan.tasks):
                continue
            if not self._exploration_queue.has_model and habit.open_variables:
                continue  # it could only stop halfway
            if pause := self._reserver.wait_for_calls(desire, plan, plan.tasks, desire.bindings, []):
                return pause
            if isinstance(episode := self._episode(desire, list(habit.moves), habit=habit.iri), Pause):
                return episode
            evidence = {**evidence_of(self._desires.beliefs, solutions[:1]), "reliability": habit.reliability}
            self._take_up(desire, habit.iri, habit.iri, "habit", evidence, episode)
            assert desire.frame
            desire.frame.readings.append(reading(self._desires.beliefs, plan, plan.context, solutions[0]))
            return True
        return False

    def _begin_afresh(self, desire: Desire) -> bool | Pause:
        """Begin an intention with a first step that a model or a person chooses. Return whether one was chosen."""
        step_requests, episode = self._step_requests(desire), self._episode(desire, [])
        if isinstance(episode, Pause):
            return episode
        if isinstance(offers := step_requests.offers(usable := self._usable(step_requests, desire)), Pause):
            return offers
        if not offers:
            return not desire.tried and Pause(marks=[awaiting_step(desire.goal)])
        evidence: Json = {"values": desire.bindings, "statements": []}
        if step_requests.is_answered and (passed_over := self._passed_over(desire)):
            evidence["habits"] = passed_over
        if isinstance(choice := self._exploration_queue.ask(desire, step_requests, offers, usable, None), Pause):
            return choice
        if choice.task is None:
            desire.tried[EXPLORED] = _GAVE_UP[choice.by]
            return False
        episode.calls, episode.tokens, episode.is_draft = choice.cost.calls, choice.cost.tokens, True
        episode.route.append({"task": choice.task.iri})
        draft = self._draft(desire, episode.route, "", None)
        self._take_up(desire, draft, EXPLORED, choice.by, evidence, episode)
        self._apply_choice(desire, choice)
        return True

    def _passed_over(self, desire: Desire) -> list[Json]:
        """Return why the precedents ruled out each recent habit, for the record."""
        habits = [habit for habit in self._trusted(desire, desire.goal) if not habit.written][-_MOST_PASSED_OVER:]
        precedents = precedents_for(self._desires, desire) if habits else None
        differences = {habit.iri: precedents and precedents.difference(habit.moves[0]) for habit in habits}
        return [{"plan": iri, "reason": difference.reason} for iri, difference in differences.items() if difference]

    def _go_on_by_habit(self, desire: Desire, frame: IntentionFrame, goal: Goal) -> bool | Pause:
        """Switch to a habit that has the same first steps, and learned to get past a like failure.

        Return whether there was one.
        """
        episode, place = frame.episode, len(frame.completed)
        assert episode
        if episode.is_draft or not episode.causes:
            return False
        own = uses_of(episode.route)
        results = [results_of(self._record, done.action) for done in frame.completed]
        precedents = precedents_for(self._desires, desire)
        if precedents and self._step_requests(desire).is_asked:
            return False
        # Under guidance, precedents alone say which habit goes on from a step that was held back.
        is_held = precedents and episode.failures and not episode.failures[-1]["task"]
        for habit in self._trusted(desire, goal):
            uses = uses_of(habit.moves)
            if (habit.written, habit.case, uses[:place]) != (episode.written, episode.case, own[:place]):
                continue
            plan = self._desires.versions.plan(frame.version, goal.iri, habit.iri)
            if (
                (is_held or episode.causes[-1] in habit.causes)
                and uses[place:]
                and (not precedents or habit.moves[place].get("written") or precedents.cover(habit.moves[place]))
                and uses[place : place + 1] != own[place : place + 1]
                and not habit.has_lapsed(desire.goal)
                and not any(any(unexpected(move, said)) for move, said in zip(habit.moves, results, strict=False))
                and (offer := self._step_requests(desire).offer(plan.tasks[place]))
            ):
                if isinstance(offer, Pause):
                    return offer
                self._take_over(desire, frame, habit.iri, "habit", {"reliability": habit.reliability})
                episode.route, episode.habit, episode.rest, episode.broken = list(habit.moves), habit.iri, [], None
                return True
        return False

    def _go_on_by_model(self, desire: Desire, frame: IntentionFrame, goal: Goal, plan: Plan) -> bool | Interruption:
        """Add the step that a model or a person chooses, or give up."""
        episode, step_requests = frame.episode, self._step_requests(desire)
        assert episode
        assert goal.learning
        usable = [
            t
            for t in self._usable(step_requests, desire)
            if t.repeats or not standing_like(step_requests.definition, t, plan, frame)
        ]
        just_failed = {failure["task"] for failure in episode.failures if failure["after"] == len(frame.completed)}
        offers = step_requests.offers(t for t in usable if t.opens or desire.choice or t.iri not in just_failed)
        if isinstance(offers, Pause):
            return offers
        offers = [replace(o, may_replace=may_replace(step_requests.definition, goal, episode, o.task)) for o in offers]
        if episode.chosen >= goal.learning.most_steps:
            return self._give_up(frame, f"the goal was not met in {episode.chosen} steps")
        if not offers:
            return self._give_up(frame, "no task was left to go on with")
        rest = [step_of(goal, use).title for use in uses_of(episode.rest[1:])]
        choice = self._exploration_queue.ask(desire, step_requests, offers, usable, rest if episode.rest else None)
        if isinstance(choice, Pause):
            return choice
        if choice.task is None:
            desire.tried |= {STOPPED: _GAVE_UP[choice.by]} if choice.by == "person" else {}
            return self._give_up(frame, _GAVE_UP[choice.by])
        if not episode.is_draft:
            episode.route, episode.is_draft = [*episode.route[: len(frame.completed)], {"task": choice.task.iri}], True
            context = " ".join(map(sparql, plan.context.tree.elements)) if episode.written else ""
            self._take_over(desire, frame, self._draft(desire, episode.route, context, plan.iri), choice.by, {})
        else:
            self._extend(desire, frame, {"task": choice.task.iri})
        then = NEXT if episode.rest and episode.rest[0]["task"] == choice.task.iri else choice.then
        if (
            any(move["task"] == choice.task.iri for move in episode.rest[1:])
            and episode.rest[0]["task"] != choice.task.iri
        ):
            episode.early.append(frame.step)
        episode.ahead = list(episode.rest) if then == AGAIN else episode.rest[1:] if then == NEXT else []
        self._apply_choice(desire, choice)
        return True

    def _apply_choice(self, desire: Desire, choice: StepChoice) -> None:
        frame = desire.frame
        assert frame
        assert frame.episode
        frame.turn, frame.episode.broken = structs.replace(choice.turn, is_chosen=True), None
        frame.episode.chosen += 1

    def _give_up(self, frame: IntentionFrame, why: str) -> Failure:
        episode = frame.episode
        assert episode
        reason = f"{episode.broken}, and {why}" if episode.broken else why
        episode.broken, episode.ahead, episode.rest = None, [], []
        return Failure(reason)

    def _usable(self, step_requests: StepRequests, desire: Desire) -> list[Task]:
        """Return the eng:mayUse tasks that are still allowed, not rejected, and not a parent's to perform."""
        assert step_requests.goal.learning
        rejected = {option.split()[0] for option in desire.rejected}
        # An intention keeps its version of the agent file, but a model does not keep a task that was taken from it.
        allowed = {task.iri for task in desire.goal.learning.tasks} if desire.goal.learning else ()
        tasks = (
            t for t in step_requests.goal.learning.tasks if t.iri in allowed and (t.opens or t.iri not in rejected)
        )
        return [task for task in tasks if not is_a_parents_call(self._desires, desire, task)]

    def _trusted(self, desire: Desire, goal: Goal) -> list[Habit]:
        """Return the trusted habits not yet tried.

        The oldest is first, so an odd case's repair does not become the rule.
        """
        return [h for h in self._library.of(goal.iri).values() if h.iri not in desire.tried and h.is_trusted(goal)]

    def _draft(self, desire: Desire, route: list[Move], context: str, mended: Term | None) -> Term:
        """Record a plan that will grow by a step at a time, and return its IRI."""
        record, version = self._record, version_of(self._desires, desire)
        draft, why = record.new_node("repair" if mended else "exploration"), "Its steps were chosen one at a time."
        write_plan(record.definition, draft, desire.goal.iri, context, uses_of(route))
        record_planning(record, draft, why, desire.iri, version, episode=None, mends=mended)
        return draft

    def _extend(self, desire: Desire, frame: IntentionFrame, move: Move) -> None:
        assert frame.episode
        frame.step = len(route := frame.episode.route)
        route.append(move)
        write_plan(self._record.definition, frame.plan, desire.goal.iri, "", uses_of(route))

    def _take_up(self, desire: Desire, plan: Term, option: str, by: Decider, evidence: Json, episode: Episode) -> None:
        version = version_of(self._desires, desire)
        intention, execution = self._intend(desire, version, plan, by, evidence)
        desire.frame = IntentionFrame(version, plan, option, intention, execution, dict(desire.bindings), {}, [])
        desire.frame.episode = episode

    def _take_over(self, desire: Desire, frame: IntentionFrame, plan: Term, by: Decider, evidence: Json) -> None:
        """Replace the intention with one for another plan.

        The completed steps carry over, and stand or are undone with it.
        """
        assert frame.episode
        earlier = self._record.journal.intentions[frame.intention].evidence.read()
        evidence = {part: earlier[part] for part in ("values", "statements", "members") if part in earlier} | evidence
        end_intention(self._record, frame.intention, frame.execution, frame.episode.broken or _UNMET)
        self._chooser.concluded(desire, frame, finished=False)
        evidence["mends"], frame.plan, frame.step = frame.intention, plan, len(frame.completed)
        frame.intention, frame.execution = self._intend(desire, frame.version, plan, by, evidence)

    def _intend(self, desire: Desire, version: Term, iri: Term, by: Decider, evidence: Json) -> tuple[Term, Term]:
        plan = self._desires.log.plans[desire.iri] = self._desires.versions.plan(version, desire.goal.iri, iri)
        process = self._record.new_process("intention", _BY[by], desire.iri)
        self._record.journal.choices.put(ChoiceRow(process, by))
        desire.choice = desire.proposal = desire.waited_on = None
        self._desires.set_status(desire, Status.ACTIVE)
        return begin_intention(self._record, desire, plan, version, process, evidence)

    def _look_again(self, desire: Desire) -> Pause:
        self._conditions.look_again(desire.goal, desire.key)
        return Pause()

    def _solutions(self, desire: Desire, pattern: Pattern) -> list[Solution] | Pause:
        return sure_solutions(self._conditions, desire, pattern, desire.bindings)


def _causes_so_far(desire: Desire) -> list[str]:
    """Return the kind of a desire's last failure, if any.

    A habit starts after a failure only if it has met that kind.
    """
    return [cause_of(reason, desire.key) for reason in list(desire.tried.values())[-1:]]
