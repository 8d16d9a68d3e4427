"""A habit as a written plan, to paste into the agent file."""

import re
from collections.abc import Iterator

from bdi_engine.definition.made_plans import Use, uses_in
from bdi_engine.definition.model import Definition, Goal, Plan
from bdi_engine.definition.topics.learning import WITH
from bdi_engine.habits.expecting import as_filters
from bdi_engine.habits.library import Habit
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.sparql.tokens import Tokens
from bdi_engine.rdf.terms import RDF, RDFS, XSD, Term, is_iri, literal, local_name, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, BUILT_IN_PREFIXES, ENG

TERM = re.compile(r'"(?:[^"\\]|\\.)*"(?:@[\w-]+|\^\^<[^<>\s]*>)?|<[^<>\s]*>')  # in a pattern that the engine printed


def turtle_of(record: Record, definition: Definition, habit: Habit, plan: Plan) -> str:
    """Return a habit as Turtle. `definition` is the version of the agent file that it was learned under."""
    return _Writer(definition).plan(habit, plan, uses_in(record.definition, habit.iri))


class _Writer:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._prefixes = {**BUILT_IN_PREFIXES, **definition.prefixes}
        self._used: set[str] = set()

    def plan(self, habit: Habit, plan: Plan, uses: list[Use]) -> str:
        goal, name = self._definition.goals[habit.goal], self._name
        written = next((other for other in goal.plans if other.iri == habit.written), None)
        assert goal.achieved
        notes = [f"{plan.name}. It ends when: {' '.join(goal.achieved.text.split())}"]
        notes += [f"It repairs {name(written.iri)}, and goes before it."] if written else []
        if goal.guidance:
            notes.append("The goal has guidance, so a written plan for it is chosen by judgement.")
            notes.append("The habit serves only cases like those judged. This plan has no such limit of its own.")
        said = [(BDI.addresses, name(goal.iri))]
        said += [(ENG.context, self._sparql(plan.context.text))] if plan.context.text else []
        if written:
            said += [(ENG.orderBy, self._sparql(written.order_by.text))] if written.order_by else []
            said.append((ENG.priority, repr(written.priority + 1).removesuffix(".0")))
        said += [(ENG.needsApproval, "true")] if self._definition.asks_a_person(goal) else []
        said += self._quorum(goal)
        steps = "".join(f"\n        {step}" for step in self._steps(habit, uses))
        said.append((ENG.tasks, f"({steps}\n    )"))
        head = f"{name(f'{goal.iri[:-1]}-{local_name(habit.iri)}>')} a {name(BDI.Plan)}"
        body = " ;\n    ".join([head, *(f"{name(predicate)} {value}" for predicate, value in said)])
        declared = [f"@prefix {prefix}: <{self._prefixes[prefix]}> ." for prefix in sorted(self._used)]
        return "\n".join([*declared, "", *(f"# {printable(note)}" for note in notes), f"{body} .", ""])

    def _quorum(self, goal: Goal) -> Iterator[tuple[Term, str]]:
        """Yield the strictest quorum of the plans that a habit stands in for."""
        quorums = [quorum for plan in self._definition.plans_within(goal) for quorum in plan.quorums]
        if quorum := max(quorums, key=lambda one: (one.approvals, bool(one.approver)), default=None):
            yield ENG.approvals, str(quorum.approvals)
            if quorum.approver:
                yield ENG.approver, self._sparql(quorum.approver.text)

    def _steps(self, habit: Habit, uses: list[Use]) -> Iterator[str]:
        for move, use in zip(habit.moves, uses, strict=True):
            yield self._step(use)
            if expected := as_filters(move):
                yield f"[ {self._name(ENG.requires)} {self._sparql(expected)} ]"

    def _step(self, use: Use) -> str:
        if use.written:
            return self._task(use.task)
        given = f" ; {self._name(WITH)} {self._sparql(use.given)}" if use.given else ""
        return f"[ {self._name(ENG.uses)} {self._name(use.task)}{given} ]"

    def _task(self, task: Term) -> str:
        """Return a task's name or, if the agent file gives it none, the task written out."""
        if not re.search(r"-task-\d+(-undo)?>$|-undo>$", task):
            return self._name(task)
        return f"[ {' ; '.join(self._properties(task))} ]"

    def _properties(self, task: Term) -> Iterator[str]:
        for subject, predicate, value in self._definition.triples:
            if subject == task and predicate not in (RDF.type, BDI.precedes):
                if predicate == ENG.undo:
                    yield f"{self._name(predicate)} {self._task(value)}"
                    continue
                if predicate not in (RDFS.label, RDFS.comment) and value[-1] == '"':
                    self._note_prefixes(text_of(value))
                yield f"{self._name(predicate)} {self._name(value) if is_iri(value) else value}"

    def _note_prefixes(self, text: str) -> None:
        tokens = Tokens(text, {}, None)
        while (token := tokens.take()).kind != "end":
            if token.kind == "name" and (prefix := token.text.partition(":")[0]) in self._prefixes:
                self._used.add(prefix)

    def _sparql(self, text: str) -> str:
        self._note_prefixes(text)
        lines = TERM.sub(lambda found: self._name(found[0]) if is_iri(found[0]) else _bare(found[0]), text).split("\n")
        if len(lines) == 1:
            return literal(lines[0])
        return '"""' + "".join(f"\n        {literal(line)[1:-1]}" for line in lines) + '\n    """'

    def _name(self, term: Term) -> str:
        short = shorten(term, self._prefixes)
        if short[0] == "<" or not short.isascii():
            return term
        self._used.add(short.partition(":")[0])
        return short


def _bare(term: Term) -> str:
    """A whole number or a truth value as people write it."""
    found = re.fullmatch(rf'"(\d+)"\^\^{XSD.integer}|"(true|false)"\^\^{XSD.boolean}', term)
    return found[1] or found[2] if found else term
