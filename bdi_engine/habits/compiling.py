"""Learns from an episode that reached its goal: compiles a new habit, or reinforces the one that it followed."""

from dataclasses import replace

from bdi_engine.definition.made_plans import write_plan
from bdi_engine.definition.model import Goal, Plan
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import cited
from bdi_engine.habits.copying import narrowed
from bdi_engine.habits.expecting import expect_too, verdicts_in
from bdi_engine.habits.library import Habit, Library, fingerprint_of, record_planning, uses_of
from bdi_engine.habits.starting import start_condition
from bdi_engine.habits.thinning import Thinning
from bdi_engine.habits.trace import reads_in, results_of, trace_of
from bdi_engine.journal.schema import Episode, Move
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.terms import Term, text_of
from bdi_engine.record.vocabulary import ENG


class Compiler:
    """Learns from one intention. `goal` is as that intention's version of the agent file defines it."""

    def __init__(self, desires: Desires, library: Library, desire: Desire, goal: Goal) -> None:
        assert desire.frame
        assert desire.frame.episode
        self._desires, self._record, self._library = desires, desires.record, library
        self._desire, self._goal = desire, goal
        self._frame: IntentionFrame = desire.frame
        self._episode: Episode = desire.frame.episode
        self._followed = library.latest(goal.iri, self._episode.habit)

    def reinforce(self) -> bool:
        """Count a success for the habit that was followed, and return whether that makes it trusted again."""
        habit, episode = self._followed, self._episode
        if habit is None:
            return False
        was_trusted = habit.is_trusted(self._goal)
        habit.note(succeeded=True)
        habit.successes += 1
        habit.calls_saved += max(habit.calls - episode.calls, 0)
        habit.tokens_saved += max(habit.tokens - episode.tokens, 0)
        self._refine(habit)
        return habit.is_trusted(self._goal) and not was_trusted

    def _refine(self, habit: Habit) -> None:
        """Add this episode's results and value sources to a habit. If its steps change, a new habit replaces it."""
        before = uses_of(habit.moves)
        for done in self._frame.completed:
            move = habit.moves[done.step]
            expect_too(move, results_of(self._record, done.action))
            if done.outcome and done.outcome.get("copies") and not move.get("written"):
                move["copies"] = narrowed(move.get("copies", {}), done.outcome["copies"])
        if uses_of(habit.moves) == before:
            self._library.save(habit)
            return
        why = "A habit was refined, as it became clear where a model takes a value from."
        heir = self._define(habit.moves, self._context_of(habit), why, habit.iri)
        self._library.forget(habit, replaced_by=heir)
        self._library.save(replace(habit, iri=heir))

    def compile(self, plan: Plan, met: Solution) -> bool:
        """Store the episode's useful steps as a habit, or reinforce an equal one.

        Return whether a habit may now serve where none did before.
        """
        goal, episode, parent = self._goal, self._episode, self._followed
        beliefs, definition = self._desires.beliefs, self._desires.versions[self._frame.version]
        trace = trace_of(beliefs, self._frame, plan)
        end = reads_in(beliefs, cited(beliefs, met.statements), episode.start)
        # Keep the steps up to the failure, where a repair takes over, and its first new step, whose use may not show.
        needed = [] if episode.broke_at is None else trace[: episode.broke_at + 1]
        needed += (done for done in trace if done.move.get("written"))
        needed += (
            done
            for done in trace
            if episode.broke_at is not None and (done.task.call or done.task.send) and not done.task.may_remain
        )
        for failure in episode.failures:  # likewise, what came between a task's failure and its success
            since = trace[failure["after"] :]
            needed += since[: next((n for n, done in enumerate(since) if done.move["task"] == failure["task"]), 0)]
        steps = Thinning(definition, goal, beliefs.current.functional, trace, end).useful(needed)
        moves = [done.move for done in steps]
        for place, done in enumerate(steps):
            done.move.pop("expects", None)
            passed_on = {name for later in steps[place + 1 :] for name in later.inherited}
            # A written step's verdict is the author's to weigh, but it tells apart the failures that followed it.
            if place < (episode.broke_at or 0 if done.move.get("written") else len(steps) - 1):
                results = results_of(self._record, done.action)
                done.move["expects"] = verdicts_in(results, but=() if goal.guidance else passed_on)
        written = next((plan for plan in goal.plans if plan.iri == episode.written), None)
        if written:
            if [move["task"] for move in moves] == [task.iri for task in written.tasks]:
                return False
            own = [*map(sparql, written.context.tree.elements), start_condition(definition, goal, [], episode.case)]
            context = "\n".join(filter(None, own))
        else:
            context = start_condition(definition, goal, steps, episode.case)
        fingerprint = fingerprint_of(goal, episode.written)
        for habit in self._library.of(goal.iri).values():
            if (habit.fingerprint, uses_of(habit.moves), self._context_of(habit)) == (
                fingerprint,
                uses_of(moves),
                context,
            ):
                is_news = not (habit.is_trusted(goal) and set(episode.causes) <= set(habit.causes))
                habit.note(succeeded=True)
                habit.note_causes(episode.causes)
                for move, done in zip(habit.moves, steps, strict=True):
                    expect_too(move, done.results)
                self._library.save(habit)
                return habit.is_trusted(goal) and is_news
        mended = episode.habit or episode.written
        why = f"{'A repair' if mended else 'An exploration'} reached its goal, and was compiled into a habit."
        iri = self._define(moves, context, why, mended)
        calls, tokens = (
            max(episode.calls, parent.calls if parent else 0),
            max(episode.tokens, parent.tokens if parent else 0),
        )
        self._library.make_room(goal)
        habit = Habit(
            iri, goal.iri, self._frame.version, fingerprint, moves, episode.case, episode.written, calls, tokens
        )
        habit.note_causes(episode.causes)
        self._library.save(habit)
        return True

    def _context_of(self, habit: Habit) -> str:
        return text_of(self._record.definition.value(habit.iri, ENG.context) or '""')

    def _define(self, moves: list[Move], context: str, why: str, mended: Term | None) -> Term:
        record, frame = self._record, self._frame
        iri = record.new_node("habit")
        write_plan(record.definition, iri, self._goal.iri, context, uses_of(moves))
        record_planning(record, iri, why, self._desire.iri, frame.version, episode=frame.execution, mends=mended)
        return iri
