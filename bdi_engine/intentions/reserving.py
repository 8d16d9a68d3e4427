"""Works out what a desire is going to change, reserves that, and holds back a task that would get in another's way."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from datetime import UTC
from functools import partial
from typing import Literal, TypeAlias

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.definition.differences import differences_of
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.availability import SIDES, Hold, hold_on_goal, place_of, stack_of, stage_between_calls, view_for
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Applicable
from bdi_engine.desires.reservations import ANY, Stage
from bdi_engine.desires.wait_index import HELD, QUEUED, changed, released
from bdi_engine.guardrails.effects import violations_of
from bdi_engine.guardrails.guardrails import Guardrails
from bdi_engine.intentions.effects import Difference, Effects, slot
from bdi_engine.intentions.machine import Event, Pause
from bdi_engine.intentions.properties_read import PropertiesRead
from bdi_engine.intentions.read_set import differences, note_differences, reading
from bdi_engine.journal.schema import Reading, ReservationRow, State
from bdi_engine.rdf.patterns.pattern import by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.slicing import sources_of
from bdi_engine.rdf.patterns.template import well_formed
from bdi_engine.rdf.patterns.values import operate
from bdi_engine.rdf.terms import Term, canonical
from bdi_engine.record.vocabulary import Status

Change: TypeAlias = tuple[Term, Term, Term, Literal["add", "remove", "set", "difference", "unknown"]]

_BRIEF = (State.QUEUED, State.CALLING, State.REPEATING)


def pause_for(desire: Desire, hold: Hold) -> Pause:
    """Return the pause of a desire that must yield to these reservations."""
    if line := hold.brief:
        return Pause(Event.QUEUED, [HELD], line=line, hold=hold)
    predicates = {predicate for _, predicate, _ in hold.lookups}
    # A desire with no intention is woken by its plans' contexts as well, which is more exact.
    return Pause(marks=[HELD, *map(released, predicates), *map(changed, predicates if desire.frame else ())], hold=hold)


class Reserver:
    """Keeps the reservations of paused desires. One that is being pursued needs none, since no other is."""

    def __init__(self, desires: Desires) -> None:
        self._desires, self._beliefs, self._reservations = desires, desires.beliefs, desires.reservations
        self._read = PropertiesRead(desires)

    def catch_up(self) -> list[Term]:
        """Work all reservations out again if the agent file is new. Return the desires that must be served for that."""
        desires, header = self._desires, self._desires.record.header
        if header.get("reserved_for") == header["definition"]:
            return []
        header["reserved_for"] = header["definition"]
        statuses = (Status.ACTIVE, Status.IN_DOUBT, Status.UNAPPROVED, Status.UNDECIDED)
        found = [iri for status in statuses if desires.count(status) for iri in desires.with_status(status)]
        for desire in map(desires.get, found):
            self.reserve(desire, Pause())
        return [iri for iri in found if not desires.get(iri).frame]

    def reserve(self, desire: Desire, pause: Pause) -> None:
        """Replace the reservations of a desire that has just paused, and of those that wait for it as a subgoal."""
        for member in (desire, *self._desires.ancestors(desire, only_open=True)):
            if desire in (stack := stack_of(self._desires, member)):
                self._reserve(stack, pause)

    def _reserve(self, stack: list[Desire], pause: Pause) -> None:
        """Replace the reservations of the first of a stack. It has come as far as its subgoals have."""
        desire, last, marks = stack[0], stack[-1], self._desires.wait_index.of(stack[-1].iri)
        is_soon = last.frame.state in _BRIEF if last.frame else QUEUED in marks
        if frame := desire.frame:
            plan = self._desires.plan_of(desire)
            stage = Stage.CALL if last.frame and last.frame.call else stage_between_calls(stack)
            tasks = frame.tasks_ahead(plan) if frame.task(plan) else ()
            is_seen = self._read.sees(tasks, is_soon or stage <= Stage.STANDING)
            changes = self._changes(desire, plan, tasks, frame.bindings, frame.readings) if is_seen else []
            # These hold up all who read the same, so they do not outlast a call or a line, unless it is in doubt.
            if is_soon or stage is Stage.CALL:
                unknown = self._unknown_changes(desire, tasks, frame, changes)
                changes += [change for change in unknown if is_soon or change[0] != ANY]
        else:
            # A subgoal is part of a plan that has started, and that may have counted on what it needs.
            stage = Stage.STARTED if desire.parents else Stage.PLACE
            changes = self._changes_of_any(desire, pause.options)
        # One that is held itself may stand in line behind those that would wait for it.
        is_brief = is_soon and HELD not in marks
        behind = self._yielded(desire, pause) if stage is Stage.STARTED and HELD in marks else ()
        place = place_of(desire)
        rows = [
            ReservationRow(desire.iri, s, p, o, kind, int(Stage.PLACE if p in behind else stage), *place, is_brief)
            for s, p, o, kind in changes
            if self._read.matters(p, stage <= Stage.STANDING or (is_soon and stage is not Stage.PLACE))
        ]
        self._reservations.replace(desire.iri, rows)

    def _yielded(self, desire: Desire, pause: Pause) -> set[Term]:
        """Return the properties that a held intention has never had, and for which it thus only keeps a place.

        If it ranked before those that it yields to, each would wait for the other.
        """
        had = {row.predicate: row.stage for row in self._reservations.of(desire.iri)}
        wanted = {*had, *(lookup[1] for lookup in (pause.hold.lookups if pause.hold else ()))}
        return {name for name in wanted if had.get(name, Stage.PLACE) == Stage.PLACE}

    def wait_for_calls(
        self, desire: Desire, plan: Plan, tasks: Sequence[Task], bindings: Bindings, readings: list[Reading]
    ) -> Pause | None:
        """Return a pause if these tasks would set a functional value that another's open call is to change.

        Differences do not get in each other's way, since their order does not matter.
        """
        functional, reserved = self._beliefs.current.functional, self._reservations.predicates
        if not (predicates := [name for name in reserved if name in functional]):
            return None
        view, lookups = view_for(self._desires, desire, predicates, Stage.CALL), []
        if any(any(view.rows((None, name, None))) for name in predicates):
            for s, p, o, kind in self._changes(desire, plan, tasks, bindings, readings):
                rows = (r for r in view.rows((s, p, None), but_differences=kind == "difference") if r.kind != "unknown")
                if any(row.kind != kind or (kind == "set" and row.value != o) for row in rows):
                    lookups.append((s, p, None))
        return pause_for(desire, Hold(view, lookups)) if lookups else None

    def wait_before_beginning(self, desire: Desire, option: Applicable) -> Pause | None:
        """Like `wait_for_calls`, for a plan that is about to begin. It also waits for calls that would end it."""
        if not self._reservations.predicates:
            return None
        if hold := hold_on_goal(self._desires, desire, option.plan.tasks):
            return pause_for(desire, hold)
        return self.wait_for_calls(desire, option.plan, option.plan.tasks, *self._start_of(option))

    def wait_for_guardrails(
        self, desire: Desire, effects: Effects, steps: dict[str, Difference], guardrails: Guardrails
    ) -> Pause | None:
        """Return a pause if these effects would break a guardrail with those of the calls that are open or stand."""
        view = view_for(self._desires, desire, self._reservations.predicates, Stage.STANDING)
        for side in SIDES:
            if side != "both" and len(view.sides) < 2:
                break
            added, removed = (other := view.other(side)).changes(view.cutoffs)
            if added or removed:
                own = effects.moved(steps, {place: sorted(other.objects(*place.split(" "))) for place in steps}, True)
                both = [*(one for one in added if slot(*one[:2]) not in steps), *own.asserts], [*removed, *own.retracts]
                places = {triple[:2] for triple in (*own.asserts, *own.retracts)}
                theirs = violations_of(self._beliefs, guardrails, added, removed)
                # A count that is too high already would hide that these effects raise it further.
                if set(violations_of(self._beliefs, guardrails, *both)).difference(
                    one for one in theirs if (one.focus, one.path) not in places
                ):
                    return pause_for(desire, Hold(view, view.met))
        return None

    def is_called_for(self, desire: Desire, place: str) -> bool:
        """Return whether another desire's open call is to add to a number or take from it."""
        subject, predicate = place.split(" ")
        ranked = self._reservations.find((subject, predicate, None))
        return bool(ranked and any(r.stage == Stage.CALL and r.desire != desire.iri for r in ranked.differences[:3]))

    def _start_of(self, option: Applicable) -> tuple[Bindings, list[Reading]]:
        return option.solution.named, [reading(self._beliefs, option.plan, option.plan.context, option.solution)]

    def _changes_of_any(self, desire: Desire, options: Sequence[Applicable]) -> list[Change]:
        """Return what a desire needs, whichever of these options it takes."""
        found: dict[object, Change] = {}
        for option in (option for option in options if self._read.sees(option.plan.tasks, False)):
            for change in self._changes(desire, option.plan, option.plan.tasks, *self._start_of(option)):
                step = amount(change[2]) if change[3] == "difference" else None
                key = (*change[:2], step < 0) if step else change
                if not step or key not in found or abs(step) > abs(amount(found[key][2]) or step):
                    found[key] = change
        return list(found.values())

    def _changes(
        self, desire: Desire, plan: Plan, tasks: Sequence[Task], bindings: Bindings, readings: list[Reading]
    ) -> list[Change]:
        """Return what these tasks will do to the world, as far as is known.

        What a call is yet to return stands as a node of the desire's own. Effects that need a value from a later
        pattern are left out, unless they are differences that can be worked out now.
        """
        frame, world, functional = desire.frame, self._beliefs.world, self._beliefs.current.functional
        readings, unread = deepcopy(readings) if len(tasks) > 1 else list(readings), set[str]()
        changes: dict[object, Change] = {}
        sums: dict[tuple[str, bool], list[Term]] = defaultdict(list)
        for task in tasks:
            bindings = self._with_differences(desire, plan, task, bindings, readings)
            unread.update(*(pattern.binds for pattern in (task.given, task.wait_for, task.requires) if pattern))
            steps = differences(self._beliefs, readings, plan, task, bindings)
            if task is not tasks[-1]:
                note_differences(readings, steps)
            for place, difference in steps.items():
                if step := amount(difference.step):
                    sums[place, step < 0].append(difference.step)
            for s, p, o in task.retracts.fill(bindings) if task.retracts else ():
                if slot(s, p) not in steps:
                    changes[s, p, canonical(o), "remove"] = (s, p, canonical(o), "remove")
            if not task.asserts:
                continue
            unknown = {name: _stand_in(desire, name) for name in task.asserts.reads - unread - bindings.keys()}
            for s, p, o in task.asserts.fill(bindings | unknown, lambda label: _stand_in(desire, label)):
                if slot(s, p) in steps or not well_formed((s, p, o)):
                    continue
                if p not in functional:
                    changes[s, p, canonical(o)] = (s, p, canonical(o), "add")
                # Until its call starts, a value that nobody knows yet does not hide the present one.
                elif o not in unknown.values() or _is_calling(frame) or not world.objects(s, p):
                    changes[s, p] = (s, p, canonical(o), "set")
        for (place, _), (total, *more) in sums.items():
            for each in more:
                total = operate("+", total, each, UTC)
            subject, predicate = place.split(" ")
            changes[place, total] = (subject, predicate, total, "difference")
        return list(changes.values())

    def _unknown_changes(
        self, desire: Desire, tasks: Sequence[Task], frame: IntentionFrame, known: list[Change]
    ) -> Iterator[Change]:
        """Yield what `_changes` cannot tell: effects that need a later pattern or subgoal, or a tested result."""
        functional, unread = self._beliefs.current.functional, set[str]()
        numbers = {change[:2] for change in known if change[3] == "difference"}

        def effects(task: Task, bindings: Bindings, unread: Collection[str] | None) -> Iterator[Change]:
            for atom in (atom for template in (task.asserts, task.retracts) if template for atom in template.atoms):
                parts = atom.subject, str(atom.predicate), atom.value
                s, p, o = (_stand_in(desire, x) if x[0] == "_" else bindings.get(x, x) for x in parts)
                is_tested = o[0] == "?" and self._read.tests(p)
                is_open = unread is None or ((s in unread or o in unread or is_tested) and (s, p) not in numbers)
                if p[0] != "?" and is_open:
                    value = ANY if o[0] == "?" or p in functional else canonical(o)
                    yield ANY if s[0] == "?" else s, p, value, "unknown"

        def within(task: Task, bindings: Bindings, above: tuple[Term, ...]) -> Iterator[Change]:
            if (goal := self._desires.goals.get(task.subgoal or "")) and goal.iri not in above:
                given = {name: bindings[name] for name in goal.for_each if name in bindings}
                steps = [step for plan in goal.plans for step in plan.tasks]
                for step in (*steps, *(goal.learning.tasks if goal.learning else ())):
                    yield from effects(step, given, None)
                    yield from within(step, given, (*above, goal.iri))

        for task in tasks:
            unread.update(*(pattern.binds for pattern in (task.given, task.wait_for, task.requires) if pattern))
            yield from effects(task, frame.bindings, unread)
            # The present subgoal reserves for itself, once it has an option.
            subgoal = self._desires.get(frame.subgoal) if task is tasks[0] and frame.subgoal else None
            if not (subgoal and (subgoal.frame or subgoal.status.ended or self._reservations.of(subgoal.iri))):
                yield from within(task, frame.bindings, ())

    def _with_differences(
        self, desire: Desire, plan: Plan, task: Task, bindings: Bindings, readings: list[Reading]
    ) -> Bindings:
        """Return bindings with what a task's patterns would give its differences now, and add their readings.

        A task that is to wait or call only if there is enough gets nothing while others leave too little.
        """
        needed = {
            name for atom, base in differences_of(plan, task).items() for name in (atom.subject, atom.value, base)
        }
        for pattern in filter(None, (task.given, task.wait_for, task.requires)):
            if names := (needed & pattern.binds) - bindings.keys():
                sliced = partial(sources_of, pattern, frozenset(names), frozenset(bindings))
                if task.call or pattern is task.wait_for:
                    left = view_for(self._desires, desire, self._reservations.predicates)
                    if not sliced(frozenset()).solve(self._desires.evaluation.over(left), bindings).solutions:
                        continue
                sources = sliced(pattern.variables)
                for found in by_text(sources.solve(self._desires.evaluation, bindings).solutions)[:1]:
                    readings.append(reading(self._beliefs, plan, sources, found, bindings))
                    bindings = bindings | found.named
        return bindings


def _is_calling(frame: IntentionFrame | None) -> bool:
    return bool(frame and frame.call)


def _stand_in(desire: Desire, name: str) -> Term:
    return f"{desire.iri[:-1]}/{name.lstrip('?').replace('_:', 'new-')}>"
