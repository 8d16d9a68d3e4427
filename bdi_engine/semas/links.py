"""Rules as the goals and plans that they link."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from bdi_engine.rdf.terms import RDF, Term, Triple, integer, literal, text_of
from bdi_engine.record.vocabulary import BDI, ENG
from bdi_engine.semas.beyond import BEYOND
from bdi_engine.semas.conditions import Conditions, UntranslatableError, joined
from bdi_engine.semas.spelling import pattern_variable, spelt, with_variables
from bdi_engine.semas.syntax import GENERATE, Phrase, Rule

_LINE = "\n        "


@dataclass
class _Goal:
    """A goal, gathered from the rules that mention it."""

    first: Phrase  # its first mention, which names its variables
    variables: list[str]
    whens: list[list[str]] = field(default_factory=list)
    plans: list["_Plan"] = field(default_factory=list)


@dataclass
class _Plan:
    """A plan, with one context for each rule that commits to it."""

    iri: Term
    name: Term  # in the rules, which may use it for several plans
    arguments: tuple[str, ...]
    contexts: list[list[str]] = field(default_factory=list)


class Links:
    """Gathers goals and plans from rules, and gives them as the statements of an agent file."""

    def __init__(self, conditions: Conditions, beside: dict[Term, list[Term]]) -> None:
        """`beside` has the eng: properties that Turtle gives each node."""
        self._conditions, self._beside = conditions, beside
        self._goals: dict[Term, _Goal] = {}
        self._plans: set[Term] = set()
        self.beyond: list[tuple[Phrase, list[Term]]] = []  # each part that a rule needs, and the nodes that may have it
        self.notes: list[str] = []

    def add(self, rule: Rule, action: Phrase) -> None:
        """Add one action of a rule's tail: a goal's eng:when, or a plan with its context."""
        conditions = [phrase for phrase in rule.conditions if phrase.name != BEYOND]
        nodes = (self._generate if action.name == GENERATE else self._commit)(conditions, action.arguments[1])
        self.beyond += [(part, nodes) for p in rule.conditions if p.name == BEYOND for part in p.arguments]

    def statements(self) -> Iterator[Triple]:
        for iri, goal in self._goals.items():
            beside = self._beside.get(iri, [])
            yield iri, RDF.type, BDI.Goal
            if goal.variables and ENG.forEach not in beside:
                yield iri, ENG.forEach, literal(" ".join(goal.variables))
            if goal.whens:
                yield iri, ENG.when, _either(goal.whens)
            if not goal.plans and ENG.mayUse not in beside:
                self.notes.append(f"No rule commits to anything for {goal.first}, so that desire will stay pending.")
                never = f"{iri[:-1]}-no-plan>"
                goal.plans.append(_Plan(never, never, (), [["FILTER(false)"]]))
            plans = goal.plans
            ranked = any(ENG.priority in self._beside.get(plan.iri, ()) for plan in plans)
            in_order = ranked or plans == sorted(plans, key=lambda plan: text_of(plan.iri))
            for rank, plan in enumerate(plans):
                yield from ((plan.iri, RDF.type, BDI.Plan), (plan.iri, BDI.addresses, iri))
                if not in_order:
                    yield plan.iri, ENG.priority, integer(len(plans) - rank)
                if all(plan.contexts):
                    yield plan.iri, ENG.context, _either(plan.contexts)
                if ENG.tasks not in self._beside.get(plan.iri, ()):
                    yield from self._commitment(plan, goal)

    def _generate(self, phrases: list[Phrase], wanted: Phrase) -> list[Term]:
        iri, goal = self._goal(wanted)
        renamed, others = self._renaming(goal, wanted)
        parts = [with_variables(part, renamed) for part in self._conditions.in_order(phrases, ())]
        goal.whens.append([*parts, *(f"BIND({value} AS {variable})" for variable, value in others)])
        return [iri]

    def _commit(self, phrases: list[Phrase], intended: Phrase) -> list[Term]:
        conditions, desires = self._conditions, [phrase for phrase in phrases if phrase.name == "desire"]
        if not desires or len(desires[0].arguments) != 2 or conditions.iri(desires[0].arguments[0]) != conditions.agent:
            raise UntranslatableError(intended, "is committed to for no desire. Put desire(AGENT, GOAL) in the HEAD")
        iri, goal = self._goal(wanted := desires[0].arguments[1])
        renamed, others = self._renaming(goal, wanted)
        context = conditions.in_order([phrase for phrase in phrases if phrase is not desires[0]], wanted.arguments)
        parts = [with_variables(part, renamed) for part in context]
        name = conditions.iri(intended)
        arguments = tuple(with_variables(conditions.slot(argument), renamed) for argument in intended.arguments)
        tests = [f"FILTER(sameTerm({variable}, {value}))" for variable, value in others]
        self._plan(goal, intended, name, arguments).contexts.append([*tests, *parts])
        return [iri, name]

    def _plan(self, goal: _Goal, intended: Phrase, name: Term, arguments: tuple[str, ...]) -> _Plan:
        """Return the plan for a rule. It joins an earlier one only if it would not overtake the rules between them."""
        beside = self._beside.get(name, ())
        for plan in goal.plans:
            if (plan.name, plan.arguments) == (name, arguments):
                if plan is goal.plans[-1] or ENG.priority in beside:
                    return plan
                if beside:
                    why = "has one set of tasks, so one place in the order. Put its rules together, or set eng:priority"
                    raise UntranslatableError(intended, why)
        if beside and (name in self._plans or any(slot[0] != "?" for slot in arguments)):
            why = "has one set of tasks, which serve one desire and see only variables. Give each use its own name"
            raise UntranslatableError(intended, why)
        iri, number = name, 1
        while iri in self._plans:
            iri = f"{name[:-1]}-{(number := number + 1)}>"
        self._plans.add(iri)
        goal.plans.append(_Plan(iri, name, arguments))
        return goal.plans[-1]

    def _goal(self, wanted: Phrase) -> tuple[Term, _Goal]:
        iri, variables = self._conditions.iri(wanted), []
        for position, argument in enumerate(wanted.arguments, 1):
            variable = pattern_variable(argument.variable or "_")
            variables.append(variable if variable[0] == "?" and variable not in variables else f"?thing{position}")
        goal = self._goals.setdefault(iri, _Goal(wanted, variables))
        if len(goal.variables) != len(variables):
            raise UntranslatableError(wanted, f"has another number of arguments than in {goal.first.place}")
        return iri, goal

    def _renaming(self, goal: _Goal, wanted: Phrase) -> tuple["_Renaming", list[tuple[str, str]]]:
        """Map a rule's variables to the goal's. Also list the goal's variables that it gives a value or a repeat."""
        names, others = _Renaming({variable: f"{variable}_other" for variable in goal.variables}), []
        seen = set()
        for variable, argument in zip(goal.variables, wanted.arguments, strict=True):
            slot = self._conditions.slot(argument)
            if argument.variable and slot not in seen:
                names[slot] = variable
                seen.add(slot)
            else:
                others.append((variable, names(slot)))
        return names, others

    def _commitment(self, plan: _Plan, goal: _Goal) -> Iterator[Triple]:
        """Yield the one task of a plan that has none given, which only asserts that the agent is committed."""
        conditions, things = self._conditions, plan.arguments or goal.variables
        terms = (conditions.agent, plan.name, *map(conditions.named, ("committed_to", "by", "for")))
        agent, name, committed_to, by, for_ = (spelt(term, conditions.prefixes) for term in terms)
        said = f"{agent} {committed_to} {name}"
        if things:
            said = f"[] {committed_to} {name} ; {by} {agent} ; {for_} {', '.join(things)}"
        if plan.contexts != [["FILTER(false)"]]:
            self.notes.append(f"Rules do not say what {name} does, so its one task asserts: {said}")
        cell, task = f"_:tasks{plan.iri}", f"_:task{plan.iri}"
        yield from ((plan.iri, ENG.tasks, cell), (cell, RDF.first, task), (cell, RDF.rest, RDF.nil))
        yield task, ENG["assert"], literal(said)


class _Renaming(dict[str, str]):
    """A mapping of variables that leaves the others as they are when it is called."""

    def __call__(self, variable: str) -> str:
        return self.get(variable, variable)


def _either(alternatives: list[list[str]]) -> Term:
    if len(alternatives) > 1:
        return literal(_LINE + f"{_LINE}UNION ".join(f"{{ {joined(parts, ' ')} }}" for parts in alternatives))
    return literal(_LINE * (len(alternatives[0]) > 1) + joined(alternatives[0], _LINE))
