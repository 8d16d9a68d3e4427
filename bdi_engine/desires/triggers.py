"""Finds the desires that a change can form, end or wake. The cost follows the size of the change, not of the world."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain, zip_longest
from typing import Any

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.model import Goal, Plan
from bdi_engine.desires.approval_checks import rejection_has_lapsed
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, Key, key_in
from bdi_engine.desires.desires import Desires, tracked
from bdi_engine.desires.number_changes import DesireWatch, GoalWatch
from bdi_engine.desires.reservations import lookups_of
from bdi_engine.desires.wait_index import CHANGE, HELD, LAPSE, QUEUED, TURN, changed, mark, proposed, released
from bdi_engine.journal.schema import WaitingTaskRow
from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.equality import has_datatype
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.terms import Term
from bdi_engine.record.timers import TimerQueue
from bdi_engine.record.vocabulary import Status


def stopped_in(plan: Plan, depth: int) -> str:
    """Return the mark of desires for which a plan's context matched `depth` steps. At full depth, it applied."""
    return mark("context", plan.iri, depth)


def awaiting_step(goal: Goal) -> str:
    """Return the mark of desires that wait for a change in which of their goal's eng:mayUse tasks can be taken."""
    return mark("step", goal.iri)


@lru_cache(maxsize=1024)
def _marks_of(plan: Plan) -> list[str]:
    """Return the marks of the desires that a plan's context concerns: by depth, and last of those that proposed it."""
    return [*(stopped_in(plan, depth) for depth in range(plan.context.length + 1)), proposed(plan.iri)]


class TriggerMatcher:
    """Matches changes of belief against the patterns of goals, plans and waiting tasks."""

    def __init__(self, desires: Desires, timers: TimerQueue) -> None:
        self._desires = desires
        self._wait_index = desires.wait_index
        self._journal = desires.record.journal
        self._waiting_tasks = {row.mark: row for row in self._journal.waiting_tasks}
        self._timers, self._doubts = timers, desires.standing_doubts
        self.conditions = Conditions(desires, timers)
        # Changes that may reopen a question that a model chose to wait on. None is a change of everything.
        self.changes_for_questions: list[Delta | None] = []

    def begin_run(self) -> None:
        """Queue the desires that earlier runs left, and follow the changes and timers that have come since."""
        self.conditions.in_a_run = True
        self.follow_timers(self._timers.take())
        self._wake(self._wait_index.holders(TURN))
        if self._wait_index.count(QUEUED) > len(members := self._desires.lines.members):
            self._wake(iri for iri in self._wait_index.holders(QUEUED) if iri not in members)
        self.notice()

    def follow_timers(self, due: list[list[Any]]) -> None:
        """Follow the pending changes, and then these timers."""
        self.notice()
        with self.conditions.sharing_timers(until=self._desires.record.now + timedelta.resolution):
            self._look_at(due)

    def _look_at(self, timers: list[list[Any]]) -> None:
        """Examine and wake what some timers are for."""
        for goal_iri, seeds in _grouped(timers).items():
            if goal := next((goal for goal in self._desires.watched_goals() if goal.iri == goal_iri), None):
                seeds += self._doubts.take(goal, seeds)
                self._consider(goal, seeds)
                self._wake(self._find(goal, goal.when, self._desires.evaluation, seeds, [tracked(goal)]), examine=True)

    def wake_from_lines(self) -> None:
        """Queue the first desire of the open lines, if it is more urgent than any in the queue."""
        desires = self._desires
        while (place := desires.lines.first()) and not ((first := desires.first) and first < place):
            desires.lines.leave(iri := place[-1])
            self._wake([iri])
            self.conditions.livelock.reset_turns(desires.get(iri))

    def notice(self, cause: Desire | None = None) -> None:
        """Follow all pending changes: form, end and wake desires. `cause` is the desire whose effects they are."""
        self.conditions.cause, self.conditions.last_formed = cause, None
        self._follow_pending_changes(cause)
        for change in self._desires.beliefs.inference.take_unknown_changes():
            self._follow(change)
            self._follow_pending_changes(cause)
        self.conditions.cause = None
        if self._desires.reservations.released:
            self._follow_releases()

    def _follow_releases(self) -> None:
        """Let those go on that waited for reservations which have ended."""
        reservations = self._desires.reservations
        while rows := reservations.released:
            reservations.released = []
            for row in rows:
                self._open_lines(row.subject, row.predicate, row.value)
            for predicate in {row.predicate for row in rows if not row.is_brief}:
                self._wake(held := list(self._wait_index.holders(released(predicate))))
                for desire in map(self._desires.get, held):
                    self.conditions.livelock.reset_turns(desire)

    def _open_lines(self, subject: Term, predicate: Term, value: Term) -> None:
        for lookup in lookups_of(subject, predicate, value):
            self._desires.lines.open(lookup)

    def _follow_pending_changes(self, cause: Desire | None) -> None:
        while self._desires.beliefs.pending_changes.any and (
            (delta := self._desires.beliefs.pending_changes.take()) is None or len(delta)
        ):
            if self._wait_index.count(CHANGE):
                self._journal.header["questions_stirred"] = True
                self.changes_for_questions.append(delta)
            if delta is None:
                self._examine_everything()
            else:
                self.conditions.livelock.follow(delta)
                self._follow(delta)
            # A new desire is itself a change to patterns over desires, and may set off more of them.
            self.conditions.cause = self.conditions.last_formed or cause

    def note_between_runs(self, delta: Delta) -> None:
        """Note what a change between runs means, where the next run could not tell from the net change alone.

        That is a `when` that was false only for a while, and which change it was that ended a paused intention.
        """
        self._note_hidden(delta)
        if len(unknown := self._desires.beliefs.inference.last_unknown_change):
            self._note_hidden(unknown)
        self._follow_releases()

    def _note_hidden(self, delta: Delta) -> None:
        both, conditions = self._old_and_new(delta), self.conditions
        conditions.change = delta
        for goal in self._desires.watched_goals():
            found: set[Term] = set()
            if goal.when and self._wait_index.count(tracked(goal)):
                watch = GoalWatch.of(self._desires, goal, both, delta)
                seeds = chain(watch.crossed(in_a_run=False), watch.all_seeds(gains=False))
                found |= self._find(goal, goal.when, both, seeds, [tracked(goal)])
            if goal.achieved:
                for gains in (False, True):
                    changed_seeds = goal.achieved.seeds(both, delta, gains=gains, given=frozenset(goal.for_each))
                    found |= self._find(goal, goal.achieved, both, changed_seeds, [tracked(goal)])
            affected = list(map(self._desires.get, sorted(found)))
            if goal.when and any(has_datatype(thing) for desire in affected for thing in desire.key):
                self._note_spellings(goal, goal.when, goal.when.seeds(both, delta, gains=True))
            for desire in affected:
                if desire.status in (Status.ACTIVE, Status.IN_DOUBT):
                    conditions.examine(desire.goal, desire.key)
                elif conditions.check_lapse(desire):
                    conditions.look_again(goal, desire.key)
        conditions.change = None

    def note_time_since(self, last_write: datetime) -> None:
        """Mark as lapsed the desires whose `when` the clock alone made false for a while.

        Call it before the world changes.
        """
        due, now = self._timers.next, self._desires.record.now
        if due is not None and due <= now and last_write < now:
            for desire in map(self._desires.get, sorted(self._wait_index.holders(LAPSE))):
                self.conditions.check_lapse_since(desire, max(due, last_write))

    def reconsider(self, ended: Desire) -> None:
        """Examine an ended desire's key again. Changes were ignored while it acted, so it may be wanted anew."""
        self.conditions.cause = ended
        self.conditions.examine(ended.goal, ended.key)
        self.notice(ended)

    def wake_holders(self, label: str) -> None:
        """Queue the desires that have this mark."""
        self._wake(self._wait_index.holders(label))

    def watch(self, desire: Desire, pattern: Pattern) -> tuple[str, list[Term]]:
        """Register a task's eng:waitFor, and return the mark and the values by which a change finds its desire."""
        frame = desire.frame
        assert frame
        given = sorted(pattern.variables.intersection(frame.bindings))
        step = frame.step if frame.undoing is None else frame.completed[frame.undoing].step
        is_undo = frame.undoing is not None
        label = mark(str([frame.version, desire.goal.iri, frame.plan, step, is_undo, given]))
        if label not in self._waiting_tasks:
            row = WaitingTaskRow(label, frame.version, desire.goal.iri, frame.plan, step, is_undo, tuple(given))
            self._journal.waiting_tasks.put(row)
            self._waiting_tasks[label] = row
        return label, [frame.bindings[name] for name in given]

    def _note_spellings(self, goal: Goal, when: Pattern, seeds: Iterable[Bindings]) -> None:
        """Note new spellings of wanted keys, so that a respelt key is not taken for one that is no longer wanted."""
        for seed in _distinct(seeds):
            for solution in when.solve(self._desires.evaluation, seed=seed).solutions:
                if (key := key_in(goal, solution.bindings)) and len(self._desires.spellings(goal, key)) > 1:
                    self.conditions.wanted(goal, key)

    def _examine_everything(self) -> None:
        """Examine every goal against the whole world, after a new agent file or a change too large to follow."""
        self._timers.clear()
        self._desires.thresholds.clear()
        self._doubts.clear()
        desires, conditions = self._desires, self.conditions
        known = {
            iri
            for status in Status
            if not status.ended and desires.count(status)
            for iri in desires.with_status(status)
        }
        known.update(iri for goal in desires.goals.values() for iri in self._wait_index.holders(tracked(goal)))
        with conditions.sharing_timers(until=NEVER):
            examined = {(g, key) for g in desires.goals.values() for key in self._consider(g, [{}], whole=True)}
        for desire in map(desires.get, sorted(known)):
            if not (desires.is_current(desire) or desire.status.ended or desire.frame or desire.parents):
                desires.end(desire, Status.DROPPED, "its goal is no longer in the agent file")
            elif (desire.goal, desire.key) not in examined:
                desires.keep_watching(desire)
                conditions.examine(desire.goal, desire.key)
        self._wake(known)

    def _old_and_new(self, delta: Delta) -> EvaluationContext:
        """Return a context that has the removed statements put back, so that patterns see both old and new."""
        evaluation, removed = self._desires.evaluation, delta.triples(added=False)
        return evaluation.over(Overlay(evaluation.world, removed)) if removed else evaluation

    def _follow(self, delta: Delta) -> None:
        both, predicates = self._old_and_new(delta), delta.predicates
        self.conditions.change = delta
        doubted = self._doubts.take_concerned(self._desires.goals.values(), both, delta)
        for goal in self._desires.watched_goals():
            self._follow_conditions(goal, both, delta, predicates)
            for plan in goal.plans:
                if plan.context.touched_by(predicates) and self._wait_index.any_of(_marks_of(plan)):
                    self._follow_context(goal, plan, both, delta)
                if self._wait_index.count(proposed(plan.iri)):
                    self._follow_proposals(goal, plan, both, delta)
            if goal.learning and self._wait_index.count(label := awaiting_step(goal)):
                for watched in goal.learning.watched:
                    seeds = watched.seeds(both, delta, gains=True, given=frozenset(goal.for_each))
                    self._wake(self._find(goal, watched, both, seeds, [label]))
        for predicate in predicates if self._wait_index.count(HELD) else ():
            self.wake_holders(changed(predicate))
            for statement in (*delta.triples(predicate, added=True), *delta.triples(predicate, added=False)):
                self._open_lines(*statement)
        for label, waiting in list(self._waiting_tasks.items()):
            if not self._wait_index.count(label):
                self._journal.waiting_tasks.delete(label)
                del self._waiting_tasks[label]
                continue
            task = self._desires.versions.plan(waiting.version, waiting.goal, waiting.plan).tasks[waiting.step]
            pattern = (task.undo if waiting.is_undo and task.undo else task).wait_for
            if pattern and pattern.touched_by(predicates):
                goal, given = self._desires.versions[waiting.version].goals[waiting.goal], frozenset(waiting.given)
                self._follow_task(DesireWatch(self._desires, goal, pattern, given, both, delta, [label]))
        self._look_at(doubted)
        self.conditions.change = None

    def _follow_conditions(self, goal: Goal, both: EvaluationContext, delta: Delta, predicates: Set[Term]) -> None:
        names = frozenset(goal.for_each)
        gained: list[Bindings] = []
        affected: set[Term] = set()
        watch, rows_before = None, self.conditions.rows_solved
        if goal.when and goal.when.touched_by(predicates):
            watch = GoalWatch.of(self._desires, goal, both, delta)
            gained += (*(crossed := watch.crossed(in_a_run=True)), *watch.all_seeds(gains=True))
            watch.note_lost(lost := list(watch.all_seeds(gains=False)))
            affected |= self._find(goal, goal.when, both, chain(crossed, lost), [tracked(goal)])
        if goal.achieved and goal.achieved.touched_by(predicates):
            lost = list(goal.achieved.seeds(both, delta, gains=False, given=names))
            gained += (part for seed in lost for part in goal.achieved.reach(both, seed, names))
            seeds = chain(lost, goal.achieved.seeds(both, delta, gains=True, given=names))
            affected |= self._find(goal, goal.achieved, both, seeds, [tracked(goal)])
        examined = self._consider(goal, gained) if gained else ()
        for desire in map(self._desires.get, sorted(affected)):
            if desire.key not in examined:
                self.conditions.examine(desire.goal, desire.key)
        if watch:
            watch.index_if_costly(self.conditions.rows_solved - rows_before)

    def _follow_task(self, watch: DesireWatch) -> None:
        def find() -> set[Term]:
            return self._find(None, watch.pattern, watch.both, watch.all_seeds(gains=True), watch.marks, watch.given)

        self._wake(watch.concerned(find))

    def _follow_context(self, goal: Goal, plan: Plan, both: EvaluationContext, delta: Delta) -> None:
        marks, key = _marks_of(plan), frozenset(goal.for_each)
        watch = DesireWatch(self._desires, goal, plan.context, key, both, delta, marks, plan, marks[-2:])
        self._wake(watch.concerned(lambda: self._find_by_context(watch)))

    def _find_by_context(self, watch: DesireWatch) -> set[Term]:
        goal, context, marks, key, both = watch.goal, watch.pattern, watch.marks, watch.given, watch.both
        woken = set[Term]()
        for site in context.sites_touched(watch.delta, key):
            depth = context.depth_of(site, goal.for_each)
            # More statements can help only those who got as far as this site; fewer matter only where it applied.
            for gains, labels in ((True, marks[depth:]), (False, marks[-2:])):
                if self._wait_index.any_of(labels):
                    woken |= self._find(goal, context, both, watch.seeds(site, gains=gains), labels)
            # Fewer also change the reason of those who stopped later. That is not worth waking all of them for.
            if self._wait_index.any_of(later := marks[depth + 1 : -2]):
                linked = (
                    part for seed in watch.seeds(site, gains=False) for part in context.reach(both, seed, key) if part
                )
                woken |= self._find(goal, None, both, linked, later)
        return woken

    def _follow_proposals(self, goal: Goal, plan: Plan, both: EvaluationContext, delta: Delta) -> None:
        """Wake the desires whose proposal may show something else now, in the plan itself or in a subgoal's."""
        definition, label = self._desires.versions.current, proposed(plan.iri)
        tasks = definition.tasks_within(plan.tasks) if definition and definition.goals.get(goal.iri) is goal else ()
        subgoals = dict.fromkeys(self._desires.goals[task.subgoal] for task in tasks if task.subgoal)
        for owner, each in ((goal, plan), *((subgoal, one) for subgoal in subgoals for one in subgoal.plans)):
            for read in filter(None, (each.context, *(p for t in each.tasks for p in (t.wait_for, t.requires)))):
                if set(owner.for_each) == set(goal.for_each):
                    for gains in () if read is plan.context else (True, False):  # `_follow_context` sees to that
                        seeds = read.seeds(both, delta, gains=gains, given=frozenset(goal.for_each))
                        self._wake(self._find(goal, read, both, seeds, [label]))
                elif self.conditions.cause is None and read.touched_by(delta.predicates):  # once a load, not an effect
                    self._wake(self._wait_index.holders(label))
                # A conclusion about the thing can stay as it is while what it follows from changes.
                for rule in definition.rules if definition and len(goal.for_each) == 1 else ():
                    for atom in (atom for atom in rule.then.atoms if read.touched_by({str(atom.predicate)})):
                        for seed in rule.when.seeds(both, delta, gains=True):
                            parts = rule.when.reach(both, seed, frozenset([atom.subject]))
                            things = [{goal.for_each[0]: part[atom.subject]} for part in parts if atom.subject in part]
                            self._wake(self._find(goal, None, both, things, [label]))

    def _consider(self, goal: Goal, seeds: Iterable[Bindings], *, whole: bool = False) -> set[Key]:
        """Examine every key for which `when` may have a new solution that agrees with a seed. Returns those keys."""
        if goal.when is None or self._desires.goals.get(goal.iri) is not goal:
            return set()
        exact: dict[Key, None] = {}
        found: dict[Key, dict[frozenset[tuple[str, Term]], Solution]] = defaultdict(dict)
        for seed in _distinct(seeds):
            if (key := key_in(goal, seed)) is not None and not whole:
                exact[key] = None
                continue
            for solution in self.conditions.solve(goal, goal.when, seed=seed).solutions:
                if (key := key_in(goal, solution.bindings)) is not None:
                    found[key][frozenset(solution.bindings.items())] = solution
        for key in sorted(exact.keys() | found.keys()):
            # An open desire's urgency is over all its solutions, and these may be only the new ones.
            partial = not whole and (
                key in exact or ((desire := self._desires.latest(goal, key)) and not desire.status.ended)
            )
            self.conditions.examine(goal, key, None if partial else list(found[key].values()))
        return exact.keys() | found.keys()

    def _find(
        self,
        goal: Goal | None,
        pattern: Pattern | None,
        both: EvaluationContext,
        seeds: Iterable[Bindings],
        labels: Sequence[str],
        names: frozenset[str] | None = None,
    ) -> set[Term]:
        """Return the desires with one of these marks that a seed can concern, and perhaps others.

        The search goes outwards from the seeds. Once that has taken more steps than there are desires with the marks,
        it is cheaper to return them all.
        """
        if not (total := sum(map(self._wait_index.count, labels))):
            return set()
        names = frozenset(goal.for_each) if goal else names or frozenset()
        found: set[Term] = set()
        seen: set[frozenset[tuple[str, Term]]] = set()
        for seed in seeds:
            for part in pattern.reach(both, seed, names) if pattern else [seed]:
                if (items := frozenset(part.items())) in seen:
                    continue
                key = key_in(goal, part) if goal else None
                if len(seen) > total or (key is None and not part):
                    return {iri for label in labels for iri in self._wait_index.holders(label)}
                seen.add(items)
                if goal and key is not None:
                    candidates = [iri] if (iri := self._desires.latest_iri(goal, key)) else []
                else:
                    candidates = _shortest([self._wait_index.holders_of_value(value) for value in part.values()])
                found.update([iri for iri in candidates if self._wait_index.has_any(iri, labels)])
        return found

    def _wake(self, iris: Iterable[Term], *, examine: bool = False) -> None:
        desires = self._desires
        for iri in sorted(iris):
            if desires.is_queued(iri) and not examine:
                continue
            desire = desires.get(iri)
            if desire.status is Status.FAILED and desire.rejected and rejection_has_lapsed(desires, desire):
                desire.lapsed = True
                desires.wait(desire, [TURN] if desire.retry else [])
                self.conditions.examine(desire.goal, desire.key)
            if examine or (desire.basis is None and not desire.status.ended):
                self.conditions.examine(desire.goal, desire.key)
            if (desire.retry or not desire.status.ended) and desire not in self.conditions.acting:
                desires.enqueue(desire)


def _grouped(timers: list[list[Any]]) -> dict[Term, list[Bindings]]:
    """Return the seeds of timers by goal. A timer is a goal, followed by its seeds."""
    seeds: dict[Term, list[Bindings]] = defaultdict(list)
    for goal, *own in timers:
        seeds[goal] += own
    return seeds


def _distinct(seeds: Iterable[Bindings]) -> Iterator[Bindings]:
    seen = set()
    for seed in seeds:
        if (items := frozenset(seed.items())) not in seen:
            seen.add(items)
            yield seed


def _shortest(lists: list[Iterator[Term]]) -> list[Term]:
    """Return the items of the shortest iterator, without reading the others to their end."""
    columns: list[list[Term]] = [[] for _ in lists]
    for row in zip_longest(*lists):
        if None in row:
            return columns[row.index(None)]
        for column, item in zip(columns, row, strict=True):
            column.append(item)
    return columns[0]
