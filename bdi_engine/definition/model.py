"""What an agent file defines, after it has been checked."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from bdi_engine.definition.topics.learning import Learning
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.schedules import ScheduledPattern

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from datetime import tzinfo
    from pathlib import Path

    from bdi_engine.definition.topics.attention import Attention
    from bdi_engine.definition.topics.controller import Controller
    from bdi_engine.definition.topics.messaging import Messaging, Sending
    from bdi_engine.definition.topics.speaker import Speaker
    from bdi_engine.rdf.patterns.pattern import Formula, Ordering
    from bdi_engine.rdf.patterns.template import Template
    from bdi_engine.rdf.patterns.values import Duration
    from bdi_engine.rdf.terms import Term, Triple

APPROVER = "?approver"


class Quorum(NamedTuple):
    """How many different people must approve, and the pattern that binds `APPROVER` to those who may."""

    approvals: int
    approver: Pattern | None


@dataclass(frozen=True, eq=False)
class Named:
    """The IRI, name, label and comment that every goal, plan, task and rule has."""

    iri: Term
    name: str  # the local name
    label: str  # rdfs:label, else the local name
    comment: str | None


@dataclass(frozen=True, eq=False)
class Task(Named):
    """One step of a plan. It may wait, test a condition, call an action, pursue a subgoal or send a message."""

    wait_for: Pattern | None
    timeout: Duration | None
    requires: Pattern | None
    subgoal: Term | None
    call: str | None
    retracts: Template | None
    asserts: Template | None
    undo: Task | None
    may_remain: bool
    send: Sending | None = None
    needs_approval: bool = False
    opens: tuple[str, ...] = ()  # the variables that a model may fill
    repeats: bool = False  # a model may call its action again, with other arguments
    uses: Term | None = None  # the task that this step runs, in a scope of its own
    given: Pattern | None = None  # binds the open variables of such a step
    quorum: Quorum | None = None  # unless any one person's approval will do

    @property
    def title(self) -> str:
        """The name shown to a model. An inline task's name is only a number, so its action's name is added."""
        return f"{self.name} ({self.call})" if self.call and "-task-" in self.name else self.name

    @property
    def variables(self) -> set[str]:
        """The variables in its patterns, its effects and its message."""
        patterns = (pattern.variables for pattern in (self.wait_for, self.requires) if pattern)
        return set[str]().union(*patterns, *(part.reads for part in (self.retracts, self.asserts, self.send) if part))

    @property
    def only_writes(self) -> bool:
        """Whether it neither acts nor waits, so that it follows the task before at once."""
        return not (self.call or self.wait_for or self.subgoal or self.send or self.needs_approval)

    @property
    def writes(self) -> set[Term]:
        """The properties in its effects. A variable among them stands for any."""
        return {str(atom.predicate) for part in (self.asserts, self.retracts) if part for atom in part.atoms}

    @property
    def normal_form(self) -> list[object]:
        """A value by which to compare what two tasks do, whatever their names and layout."""
        patterns = [pattern and pattern.normal_form for pattern in (self.wait_for, self.requires)]
        templates = [template and template.atoms for template in (self.retracts, self.asserts)]
        undo, message = self.undo and self.undo.normal_form, self.send and self.send.normal_form
        # Stored approvals and habits hold digests of this, so any change to it makes them lapse.
        rare = (message, self.opens, self.needs_approval, self.repeats, self.given and self.given.normal_form)
        return [patterns, templates, self.timeout, self.subgoal, self.call, self.may_remain, undo, *filter(None, rare)]


@dataclass(frozen=True, eq=False)
class Plan(Named):
    """A way to achieve a goal: tasks to run in order, if its context holds."""

    goal: Term
    context: Pattern  # the empty pattern if the file gives none
    order_by: Ordering | None
    priority: float
    tasks: tuple[Task, ...]
    needs_approval: bool
    quorum: Quorum | None = None  # unless any one person's approval will do

    @property
    def quorums(self) -> list[Quorum]:
        """Its own, and those of its tasks."""
        return list(filter(None, (self.quorum, *(task.quorum for task in self.tasks))))

    @property
    def tasks_and_undos(self) -> list[Task]:
        return [task for step in self.tasks for task in (step, step.undo) if task]

    @property
    def normal_form(self) -> str:
        """A text by which to compare what two plans do, whatever their names and layout."""
        tasks = (task.normal_form for task in self.tasks)
        return repr([self.context.normal_form, self.order_by and self.order_by.text, *tasks])


@dataclass(frozen=True, eq=False)
class Exploration(Learning):
    """The tasks that a goal names with eng:mayUse, together with its settings for learning."""

    tasks: tuple[Task, ...]  # by name
    for_each: tuple[str, ...]

    @cached_property
    def watched(self) -> list[Pattern]:
        """The patterns whose new matches may give a waiting desire a step to take."""
        own = (Pattern(f"{name} ?any_property ?any_value", {}) for name in self.for_each)
        return [pattern for pattern in (*(task.requires for task in self.tasks), self.cases, *own) if pattern]


@dataclass(frozen=True, eq=False)
class Goal(Named):
    """What the agent may want. Each binding of `for_each` for which `when` holds makes one desire."""

    for_each: tuple[str, ...]  # with their question marks
    when: Pattern | None
    achieved: Pattern | None
    urgency: Formula | None
    deadline: Formula | None
    repeats: bool
    guidance: str | None
    show: tuple[Pattern, ...]
    show_only: bool
    plans: tuple[Plan, ...]  # highest priority first, ties by IRI
    learning: Exploration | None = None  # if it has eng:mayUse
    key_order: tuple[str, ...] = ()  # of for_each in a store's desires, if the agent file has since reordered it
    formerly: tuple[Term, ...] = ()  # the IRIs that it had in earlier versions
    distinct_from: tuple[Term, ...] = ()  # gone goals whose work it may do again

    @cached_property
    def schedule(self) -> ScheduledPattern | None:
        """Its `when`, if it has an eng:schedule."""
        return self.when if isinstance(self.when, ScheduledPattern) else None


@dataclass(frozen=True, eq=False)
class Rule(Named):
    """An inference rule: `then` is concluded for each solution of `when`."""

    when: Pattern
    then: Template


@dataclass(frozen=True, eq=False)
class Definition:
    """One version of everything that an agent file defines."""

    agent: Term
    version: str  # a digest of what the files say, not of how they are laid out
    goals: dict[Term, Goal]
    rules: tuple[Rule, ...]
    prefixes: dict[str, str]
    triples: tuple[Triple, ...]  # the agent, goals, plans, tasks and rules, as queries show them
    shapes: tuple[Triple, ...]  # guardrails
    stored: str  # JSON from which `restore_definition` rebuilds all of the above, without the files
    attention: Attention
    controller: Controller
    messaging: Messaging
    speaker: Speaker

    def plan(self, goal: Term, plan: Term) -> Plan:
        """Find a written plan by IRI, first in this goal and then in the others, since goals may have been merged."""
        for found in self.goals[goal].plans:
            if found.iri == plan:
                return found
        return next(found for each in self.goals.values() for found in each.plans if found.iri == plan)

    def tasks_within(
        self, tasks: Iterable[Task], *, but_harmless: bool = False, but_chosen: bool = False
    ) -> list[Task]:
        """Return these tasks and all that their subgoals could run.

        `but_harmless` skips tasks with eng:mayRemain. `but_chosen` skips those that only eng:mayUse offers.
        """
        found, waiting, goals = [], list(tasks), set()
        for task in waiting:
            if but_harmless and task.may_remain:
                continue
            found.append(task)
            if task.subgoal and task.subgoal not in goals:
                goals.add(task.subgoal)
                goal = self.goals[task.subgoal]
                waiting += (step for plan in goal.plans for step in plan.tasks)
                waiting += goal.learning.tasks if goal.learning and not but_chosen else ()
        return found

    def plans_within(self, goal: Goal) -> list[Plan]:
        """Return a goal's written plans, and those of all the subgoals that they could pursue."""
        tasks = self.tasks_within(task for plan in goal.plans for task in plan.tasks)
        return [*goal.plans, *(plan for task in tasks if task.subgoal for plan in self.goals[task.subgoal].plans)]

    def asks_a_person(self, goal: Goal) -> bool:
        """Whether one of its written plans needs approval: as a whole, for a step, or within a subgoal."""
        tasks = self.tasks_within(task for plan in goal.plans for task in plan.tasks)
        return any(plan.needs_approval for plan in self.plans_within(goal)) or any(t.needs_approval for t in tasks)


class FunctionCall(NamedTuple):
    """A pattern's call of a `@function`."""

    place: str
    part: str  # such as "eng:when"
    name: str
    arguments: int


@dataclass(frozen=True)
class NamedMapping:
    """An eng:Table: the file of a mapping, and patterns for the names of the files that it is for."""

    mapping: Path
    files: tuple[str, ...]


@dataclass(frozen=True)
class AgentFile:
    """A definition as read from disk, with the parts that the store does not keep in it."""

    definition: Definition
    background: tuple[Triple, ...]
    action_files: tuple[Path, ...]
    skipped_imports: tuple[str, ...]
    places: dict[Term, str] = field(default_factory=dict)  # how an error names each node: "agent.ttl: ex:Pay"
    actions: frozenset[str] | None = None  # their names, once the Python files have been imported
    path: Path | None = None
    mappings: tuple[NamedMapping, ...] = ()
    function_calls: tuple[FunctionCall, ...] = ()
    functions: Mapping[str, Callable[[tuple[Term, ...], tzinfo], Term | None]] | None = None  # once imported
    code: str | None = None  # a digest of those files, if they have functions
