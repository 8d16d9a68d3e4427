"""Checks that every variable which is read can have been bound."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from bdi_engine.definition.faults import Faults
from bdi_engine.definition.model import APPROVER, Definition, Exploration, Goal, Plan, Task
from bdi_engine.definition.topics.learning import CASE
from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.own_functions import own_calls
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.schedules import SCHEDULED
from bdi_engine.rdf.sparql.tree import Atom, mentioned, walk
from bdi_engine.rdf.terms import RDF, Term


@dataclass(frozen=True)
class Signature:
    """What an action takes and gives, as variables."""

    needs: frozenset[str]
    gives: frozenset[str]  # those that its return annotation names
    gives_others: bool
    mentions: frozenset[str] = frozenset()  # those that its code spells, and so may well give
    takes: frozenset[str] = frozenset()  # needed or not
    faults: tuple[str, ...] = ()  # of its parameters, which matter only if a task calls it


_NO_CALL = Signature(frozenset(), frozenset(), False)


@dataclass(frozen=True)
class _Scope:
    """The variables that are bound at one point of a plan."""

    goal: Goal
    bound: frozenset[str]
    open: bool = False  # a call may have bound names that are not known here
    likely: frozenset[str] = frozenset()  # names that the actions' code mentions, so no typos

    def plus(self, names: Set[str]) -> "_Scope":
        return replace(self, bound=self.bound | names)


class VariableCheck:
    """Reports variables that are read but never bound. Without `signatures`, a call is taken to bind anything."""

    def __init__(
        self,
        definition: Definition,
        places: Mapping[Term, str],
        faults: Faults,
        signatures: Mapping[str, Signature] | None = None,
    ) -> None:
        self._definition = definition
        self._places = places
        self._faults = faults
        self._signatures = signatures or {}

    def run(self) -> None:
        for goal in self._definition.goals.values():
            self._goal(goal)
            for plan in goal.plans:
                self._plan(goal, plan)
            if goal.learning:
                self._usable(goal, goal.learning)
        for rule in self._definition.rules:
            self._read(rule.iri, "eng:when uses", rule.when.reads, rule.when.binds)
            self._read(rule.iri, "eng:then uses", rule.then.reads, rule.when.binds)

    def _goal(self, goal: Goal) -> None:
        scope = _Scope(goal, frozenset(goal.for_each))
        in_when = goal.when.binds if goal.when else scope.bound
        if goal.when:
            self._read(goal.iri, "eng:when uses", goal.when.reads, in_when)
            for name in goal.for_each:
                if name not in in_when:
                    hint = did_you_mean(name, in_when)
                    self._fault(goal.iri, f"eng:forEach names {name}, which eng:when does not bind{hint}")
                elif name not in goal.when.certain:
                    self._fault(goal.iri, f"eng:forEach names {name}, which eng:when does not bind in every solution")
        if goal.schedule and SCHEDULED in goal.schedule.computed:
            self._fault(goal.iri, f"eng:when binds {SCHEDULED}, which eng:schedule has given a value already")
        elif goal.schedule and not (goal.schedule.is_read or SCHEDULED in goal.for_each):
            advice = "Add it to eng:forEach to serve each thing at every occurrence, or test it in eng:when"
            self._fault(goal.iri, f"eng:schedule binds {SCHEDULED}, which nothing uses. {advice}")
        for part, formula in (("eng:urgency", goal.urgency), ("eng:deadline", goal.deadline)):
            if formula:
                self._read(goal.iri, f"{part} uses", formula.reads, in_when | scope.bound)
        for shown in goal.show:
            self._match(goal.iri, "eng:show", shown, scope)
        if goal.achieved:
            self._match(goal.iri, "eng:achieved", goal.achieved, scope)
            self._misspelt_for_each(goal.iri, "eng:achieved", goal.achieved, goal)
            self._achieved_for_all(goal, goal.achieved)

    def _plan(self, goal: Goal, plan: Plan) -> None:
        self._misspelt_for_each(plan.iri, "eng:context", plan.context, goal)
        scope = self._match(plan.iri, "eng:context", plan.context, _Scope(goal, frozenset(goal.for_each)))
        if plan.order_by:
            self._use(plan.iri, "eng:orderBy uses", plan.order_by.reads, scope)
        self._approver(plan, "", scope)
        for task in plan.tasks:
            if task.given:
                self._match(task.iri, "eng:with", task.given, scope)
                if task.given.binds.isdisjoint(task.opens):
                    self._fault(task.iri, "eng:with binds none of the variables in the eng:open of the task it uses")
            inner = self._task(task, plan, scope.plus(set(task.opens)) if task.uses else scope)
            if task.undo:
                self._task(task.undo, plan, inner)
            scope = self._after_call(task, scope) if task.uses else inner

    def _usable(self, goal: Goal, learning: Exploration) -> None:
        """Check a goal's eng:mayUse tasks. Any may come after any other, or after the steps of a written plan."""
        start = _Scope(goal, frozenset(goal.for_each))
        if learning.cases:
            self._match(goal.iri, "eng:cases", learning.cases, start)
            if CASE not in learning.cases.binds or CASE in goal.for_each:
                self._fault(goal.iri, f"eng:cases must bind {CASE}, whose value tells one kind of case from another")
        written = [task for plan in goal.plans for task in plan.tasks]
        patterns = [*(plan.context for plan in goal.plans), *(p for t in written for p in (t.wait_for, t.requires))]
        start = start.plus({name for pattern in patterns if pattern for name in pattern.binds})
        for task in learning.tasks:
            scope = start.plus(set(task.opens))
            for other in (*written, *learning.tasks):
                scope = scope if other is task else self._after_call(other, scope)
            inner = self._task(task, goal, scope)
            if task.undo:
                self._task(task.undo, goal, inner)
            for name in sorted(set(task.opens) & set(goal.for_each)):
                self._fault(task.iri, f"eng:open names {name}, which says what a desire of {goal.name} is for")
            if signature := self._signatures.get(task.call or "", None if task.call else _NO_CALL):
                subgoal = self._definition.goals[task.subgoal].for_each if task.subgoal else ()
                used = {*task.variables, *signature.takes, *subgoal}
                for name in sorted(set(task.opens) - used):
                    self._fault(task.iri, f"eng:open names {name}, which the task never uses{did_you_mean(name, used)}")

    def _after_call(self, task: Task, scope: _Scope) -> _Scope:
        if signature := self._signatures.get(task.call or ""):
            scope = replace(scope.plus(signature.gives), open=scope.open or signature.gives_others)
            return replace(scope, likely=scope.likely | signature.mentions)
        if task.send and task.send.name:
            return scope.plus({task.send.name})
        return replace(scope, open=True) if task.call else scope

    def _task(self, task: Task, owner: Plan | Goal, scope: _Scope) -> _Scope:
        # A named task may serve several plans, and be wrong in only one.
        where = f"{'in the plan' if isinstance(owner, Plan) else 'for the goal'} {printable(owner.name)}, "
        where = "" if task.iri.startswith(f"{owner.iri[:-1]}-task-") else where
        for part, pattern in (("eng:waitFor", task.wait_for), ("eng:requires", task.requires)):
            if pattern:
                self._misspelt_for_each(task.iri, where + part, pattern, scope.goal, scope.bound)
                scope = self._match(task.iri, where + part, pattern, scope)
        self._approver(task, where, scope)
        if task.subgoal == scope.goal.iri:
            self._fault(task.iri, f"{where}eng:subgoal names the plan's own goal, which would wait for itself")
        elif task.subgoal:
            subgoal = self._definition.goals[task.subgoal]
            self._use(task.iri, f"{where}the subgoal {printable(subgoal.name)} needs", subgoal.for_each, scope)
        if task.call and task.call in self._signatures:
            self._use(task.iri, f"{where}the action {task.call} needs", self._signatures[task.call].needs, scope)
            for fault in self._signatures[task.call].faults:
                self._fault(task.iri, f"{where}in the action {task.call}, {fault}")
        if task.send:
            self._use(task.iri, f"{where}its message uses", task.send.reads, scope)
            if task.send.name in scope.bound:
                self._fault(task.iri, f"{where}eng:as names {task.send.name}, which has a value already")
        scope = self._after_call(task, scope)
        for part, template in (("eng:retract", task.retracts), ("eng:assert", task.asserts)):
            if template:
                self._use(task.iri, f"{where}{part} uses", template.reads, scope)
        return scope

    def _approver(self, owner: Plan | Task, where: str, scope: _Scope) -> None:
        if not (pattern := owner.quorum and owner.quorum.approver):
            return
        part = f"{where}eng:approver"
        self._misspelt_for_each(owner.iri, part, pattern, scope.goal, scope.bound)
        self._match(owner.iri, part, pattern, scope)
        if APPROVER not in pattern.binds:
            self._fault(owner.iri, f"{part} must bind {APPROVER} to the names of those who may approve")
        for name in sorted(pattern.binds - scope.bound - {APPROVER}):
            if meant := [known for known in sorted(scope.bound - pattern.variables) if _is_typo(name, known)]:
                self._fault(owner.iri, f"{part} uses {name}, which matches anything (did you mean {meant[0]}?)")
        if any(own_calls(pattern.tree)):
            advice = "Call it in the context, or in a rule"
            self._fault(owner.iri, f"{part} calls a @function, and answers are checked without Python files. {advice}")

    def _match(self, node: Term, part: str, pattern: Pattern, scope: _Scope) -> _Scope:
        scope = scope.plus(pattern.binds)
        self._use(node, f"{part} uses", pattern.reads, scope)
        return scope

    def _use(self, node: Term, use: str, names: Iterable[str], scope: _Scope) -> None:
        if scope.open and not self._signatures:
            return  # judged once the actions are loaded
        for name in sorted(set(names) - scope.bound - scope.likely):
            if scope.goal.when and name in scope.goal.when.binds:
                advice = "Match it again in this plan" if node != scope.goal.iri else "Match it again here"
                self._fault(node, f"{use} {name}, which only eng:when binds. {advice}, or add it to eng:forEach")
            elif not scope.open:
                self._read(node, use, [name], scope.bound)
            elif meant := [known for known in sorted(scope.bound | scope.likely) if _is_typo(name, known)]:
                advice = "If an action returns it, name it in a TypedDict as the return annotation"
                self._fault(node, f"{use} {name}, which nothing binds (did you mean {meant[0]}?). {advice}")

    def _read(self, node: Term, use: str, names: Iterable[str], bound: Set[str]) -> None:
        for name in sorted(set(names) - bound):
            known = sorted(variable for variable in bound if variable[0] == "?")
            hint = did_you_mean(name, known) or (f". Bound here: {' '.join(known)}" if known else "")
            self._fault(node, f"{use} {name}, which nothing binds{hint}")

    def _misspelt_for_each(
        self, node: Term, part: str, pattern: Pattern, goal: Goal, bound: Set[str] = frozenset()
    ) -> None:
        """Report a near miss of an eng:forEach variable, which would match every thing and not the desire's own."""
        used = mentioned(pattern.tree)
        for meant in (name for name in goal.for_each if name not in used):
            for name in sorted(used - bound - pattern.reads - set(goal.for_each)):
                if _is_typo(name, meant) or (len(name) > 3 and meant.startswith(name)):
                    fault = f"{part} uses {name}, a new variable that matches anything (did you mean {meant}?)"
                    self._fault(node, fault)

    def _achieved_for_all(self, goal: Goal, achieved: Pattern) -> None:
        """Report an eng:achieved without the goal's variables, which would end every desire at once."""
        used = {name for name in mentioned(achieved.tree) if name[0] == "?"}
        if goal.for_each in ((), (SCHEDULED,)) or not goal.when or used & set(goal.for_each):
            return
        of_the_thing = {atom.predicate for atom in _atoms(goal.when) if atom.subject in goal.for_each} - {RDF.type}
        if used & goal.when.binds or any(a.subject in used and a.predicate in of_the_thing for a in _atoms(achieved)):
            names = " ".join(goal.for_each)
            self._fault(goal.iri, f"eng:achieved does not use {names}, so one match would end it for every thing")

    def _fault(self, node: Term, fault: str) -> None:
        self._faults.add(self._places.get(node, node), fault)


def _atoms(pattern: Pattern) -> list[Atom]:
    return [node for node in walk(pattern.tree) if isinstance(node, Atom)]


def _is_typo(name: str, known: str) -> bool:
    """Return whether two names differ by case or by one typo. ?rate and ?date, or ?row2 and ?row, do not."""
    one, other = (text[1:].lower().replace("_", "") for text in (name, known))
    if one == other:
        return True
    if min(len(one), len(other)) < 4 or one[0] != other[0] or one.rstrip("0123456789") == other.rstrip("0123456789"):
        return False
    kept = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    if len(one) == len(other) == 4:
        return sorted(one) == sorted(other)
    return kept >= max(len(one), len(other)) - 1
