"""Removes useless steps from a trace: those without which a simulated replay still meets the goal."""

from collections.abc import Collection, Iterable, Sequence

from bdi_engine.definition.model import Definition, Goal
from bdi_engine.habits.expecting import verdicts_in
from bdi_engine.habits.trace import Reads, TracedStep
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.terms import Term, Triple


class Thinning:
    """Replays a trace's declared effects with some steps left out. `end` is what the goal's `achieved` matched."""

    def __init__(
        self, definition: Definition, goal: Goal, functional: Collection[Term], trace: list[TracedStep], end: Reads
    ) -> None:
        self._definition, self._goal, self._functional, self._trace, self._end = (
            definition,
            goal,
            functional,
            trace,
            end,
        )
        self._reads = [*(done.reads for done in trace), end]
        actions = {done.action for done in trace}
        # What another intention or a subgoal brought about is no doing of these steps.
        self._at_start = {s for r in self._reads for s in (*r.old, *(s for s in r.made if r.made[s] not in actions))}

    def useful(self, needed: Collection[TracedStep]) -> list[TracedStep]:
        """Return the steps to keep, `needed` among them.

        Single steps are tried first, from the last, then longer stretches.
        """
        kept, fixed = self._trace, {*needed, *self._unaccountable()}
        for length in range(1, len(kept)):
            for first in reversed(range(len(kept) - length + 1)):
                stretch, rest = kept[first : first + length], kept[:first] + kept[first + length :]
                if len(stretch) == length and rest and fixed.isdisjoint(stretch) and self._meets_the_goal(rest):
                    kept = rest
        return kept

    def _unaccountable(self) -> Iterable[TracedStep]:
        """The steps that may matter in a way that declared effects do not show."""
        for place, done in enumerate(self._trace):
            task, later = done.task, self._trace[place + 1 :]
            acts, written = bool(task.call or task.send), task.writes
            stands = acts and not task.may_remain
            asked = any(not copy["sure"] for step in later for copy in step.move.get("copies", {}).values())
            if (
                task.subgoal
                or task.wait_for
                or task.needs_approval
                or self._goal.guidance
                or (stands and not written)
                or (task.call and not (written or done.results))  # all that it can do is refuse
                or verdicts_in(done.results)
                or (acts and any(step.task.wait_for for step in later))
                or (acts and any(reads.news for reads in self._reads[place + 1 :]))
                or (asked and acts)  # a model may need to see what it returned
                or (written and any(step.task.subgoal for step in later))
                or self._matters_by_absence(written, later)
            ):
                yield done

    def _matters_by_absence(self, written: set[Term], later: Sequence[TracedStep]) -> bool:
        """Return whether a later pattern or guardrail may depend on the absence of what a step writes.

        Evidence lists only statements that were there, so a replay would not show that.
        """
        rules = self._definition.rules
        patterns: list[Pattern | None] = [self._goal.achieved, *(rule.when for rule in rules)]
        patterns += (pattern for step in later for pattern in (step.task.requires, step.task.wait_for))
        watched = {name for pattern in patterns if pattern for name, positive in pattern.predicates if not positive}
        if later:
            watched.update(value for _, _, value in self._definition.shapes)
        if any(atom.predicate in watched for rule in rules for atom in rule.then.atoms):
            watched.update(name for rule in rules for name, _ in rule.when.predicates)
        anything = None in watched or any(name[0] == "?" for name in written)
        return bool(written and watched) and (anything or not written.isdisjoint(watched))

    def _meets_the_goal(self, steps: list[TracedStep]) -> bool:
        world, results, actual = set(self._at_start), dict[str, Term](), dict[str, Term]()
        for done in self._trace:
            if done in steps:
                if not self._holds(done.reads, world) or any(results.get(n) != actual[n] for n in done.inherited):
                    return False
                world, results = self._after(done, world), results | done.results
            actual |= done.results
        return self._holds(self._end, world)

    def _holds(self, reads: Reads, world: set[Triple]) -> bool:
        return world.issuperset(reads.old) and world.issuperset(reads.made)

    def _after(self, done: TracedStep, world: set[Triple]) -> set[Triple]:
        task = done.task
        added = {s for reads in self._reads for s, action in reads.made.items() if action == done.action}
        added.update(task.asserts.fill(done.bindings) if task.asserts else ())
        gone = set(task.retracts.fill(done.bindings) if task.retracts else ())
        replaced = {(s, p) for s, p, _ in added if p in self._functional}
        return {statement for statement in world - gone if statement[:2] not in replaced} | added
