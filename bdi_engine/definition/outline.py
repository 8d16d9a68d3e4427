"""Which nodes of the files are the agent, goals, plans, tasks and rules, and how they hang together."""

from hashlib import sha256
from itertools import pairwise

from bdi_engine.definition.digest import unix_lines
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.grammar import AGENT, GOAL, PLAN, RULE, TABLE, TASK
from bdi_engine.definition.language import KINDS, PROPERTIES, is_ours, name_of
from bdi_engine.definition.source_nodes import Node, Source, SourceNodes
from bdi_engine.errors import DefinitionError, did_you_mean
from bdi_engine.rdf.terms import RDF, RDFS, Term, Triple, canonical, is_blank, is_literal, local_name, text_of
from bdi_engine.record.vocabulary import BDI, ENG

_DEFINING = {*PROPERTIES, RDFS.label, RDFS.comment}
_TASK_PROPERTIES = {term for term, spec in PROPERTIES.items() if spec.kinds == (TASK,)}


class Outline(SourceNodes):
    """Gives each node its kind, names the blank ones, links plans to their tasks, and reports faults of structure."""

    def __init__(self, sources: list[Source], faults: Faults) -> None:
        super().__init__()
        self._faults = faults
        self._root = sources[0]
        self.list_cells: set[Term] = set()
        defining = [source for source in sources if source.defines]
        for source in defining:
            for subject, predicate, value in source.triples:
                node = self._described.get(subject) or self._described.setdefault(subject, Node(subject, source))
                node.said.setdefault(predicate, {})[value] = source
        for source in (source for source in sources if not source.defines):
            for subject, predicate, value in source.triples:
                if subject in self._described:
                    self._described[subject].said.setdefault(predicate, {})[value] = source
        for node in self._described.values():
            self._classify(node)
        for plan in self.of_kind(PLAN):
            self._read_tasks(plan)
        for goal in self.of_kind(GOAL):
            self._read_named(goal, ENG.mayUse)
        for task in self.of_kind(TASK):
            self._read_named(task, ENG.uses)
        for task in self.of_kind(TASK):
            self._read_undo(task)
        self._classify_untyped()
        self.nodes = {term: node for term, node in self._described.items() if node.kind}
        self._check_agent()
        self._check_names()
        self._check_goals()

    def statements(self) -> dict[Triple, Source]:
        """The definition as queries show it, with the file in which each statement was made."""
        found: dict[Triple, Source] = {}
        # How files are read is no part of what the agent does, so a change to it makes no new version.
        for node in (node for node in self.nodes.values() if node.kind != TABLE):
            found[node.iri, RDF.type, str(node.kind)] = node.source
            for predicate, values in node.said.items():
                if predicate not in _DEFINING or predicate in (ENG.actions, ENG.shapes, ENG.tasks):
                    continue
                for value, source in values.items():
                    if value in self.nodes or not is_blank(value):
                        found[node.iri, predicate, self.rename(unix_lines(canonical(value)))] = source
            found |= dict.fromkeys(step_statements(node.iri, [task.iri for task in node.tasks]), node.source)
        return found

    def defines(self, subject: Term, predicate: Term, value: Term) -> bool:
        """Whether a statement of the files belongs to the definition."""
        if subject not in self.nodes:
            return subject in self.list_cells
        return predicate in _DEFINING or (predicate == RDF.type and value in KINDS)

    def rename(self, term: Term) -> Term:
        """Return the IRI that a blank node of the definition was given, or any other term unchanged."""
        return self.nodes[term].iri if term in self.nodes else term

    def _classify(self, node: Node) -> None:
        kinds = [kind for kind in KINDS if kind in node.said.get(RDF.type, ())]
        if not is_blank(node.term):
            node.iri = node.term
        if kinds:
            node.kind, node.source = kinds[0], node.said[RDF.type][kinds[0]]
        if len(kinds) > 1:
            self._faults.add(node.place(), f"it is both {' and '.join(map(name_of, kinds))}. Give each its own node")

    def _classify_untyped(self) -> None:
        """Report each node that lacks a type, and guess the type so that one mistake gives only one fault."""
        for node in self._described.values():
            used = [predicate for predicate in node.said if predicate in PROPERTIES]
            if node.kind or not used:
                continue
            node.kind = max(KINDS, key=lambda kind: sum(kind in PROPERTIES[predicate].kinds for predicate in used))
            node.source = next(iter(node.said[used[0]].values()))
            unused = ", and no plan lists it" if node.kind == TASK else ""
            self._faults.add(node.place(), f"it has {name_of(used[0])} but lacks `a {name_of(node.kind)}`{unused}")
            if node.kind == PLAN:
                self._read_tasks(node)

    def _read_tasks(self, plan: Node) -> None:
        heads = plan.values(ENG.tasks)
        items = self._items(heads[0]) if heads else []
        if items is None:
            self._faults.add(plan.place(), "eng:tasks takes a list in round brackets: eng:tasks ( ex:First ex:Second )")
        elif not items:
            self._faults.add(plan.place(), "it has no tasks. List at least one: eng:tasks ( ... )")
        for number, item in enumerate(items or (), 1):
            if task := self._task(plan, "eng:tasks", item, f"task-{number}", f"task {number}"):
                plan.tasks.append(task)

    def _items(self, cell: Term) -> list[Term] | None:
        items: dict[Term, Term] = {}
        while cell != RDF.nil:
            node = self._described.get(cell)
            if cell in items or not node or len(node.values(RDF.first)) != 1 or len(node.values(RDF.rest)) != 1:
                return None
            items[cell], cell = node.values(RDF.first)[0], node.values(RDF.rest)[0]
        self.list_cells.update(items)
        return list(items.values())

    def _read_named(self, owner: Node, link: Term) -> None:
        for number, value in enumerate(owner.values(link), 1):
            if self._task(owner, name_of(link), value, f"used-{number}", "a task") and is_blank(value):
                self._faults.add(owner.place(), f"{name_of(link)} takes tasks by name. Give this one an IRI")

    def _read_undo(self, task: Node) -> None:
        for value in task.values(ENG.undo):
            undo = self._task(task, "eng:undo", value, "undo", "the undo task")
            if undo and ENG.undo in undo.said:
                self._faults.add(undo.place(), "it undoes a task, so it cannot have an eng:undo of its own")

    def _task(self, owner: Node, link: str, term: Term, suffix: str, role: str) -> Node | None:
        node = self._described.get(term)
        shown = owner.source.show(term)
        if is_literal(term):
            fault = f"{link} has the value {shown} where a task belongs. To run an action, write [ eng:call {shown} ]"
        elif node and node.kind not in (None, TASK):
            hint = f". To pursue it, write [ eng:subgoal {shown} ]" if node.kind == GOAL else ""
            fault = f"{link} names {shown}, which is a {name_of(str(node.kind))} and not a task{hint}"
        elif not node or not any(is_ours(p) or p in (RDFS.label, RDFS.comment) for p in node.said):
            tasks = [n.term for n in self._described.values() if n.said.keys() & _TASK_PROPERTIES and n.iri == n.term]
            hint = "" if is_blank(term) else did_you_mean(shown, map(owner.source.show, tasks))
            fault = f"{link} names the task {shown}, which is never described{hint}"
        else:
            node.kind = TASK
            if not node.iri and owner.iri:
                node.iri = f"{owner.iri[:-1]}-{suffix}>"
                node.shown = f"{role} of {owner.shown or owner.source.show(owner.term)}"
            return node
        self._faults.add(owner.place(), fault)
        return None

    def _check_agent(self) -> None:
        agents = self.of_kind(AGENT)
        if not agents and any(value == ENG.Society for _, _, value in self._root.triples):
            raise DefinitionError(f"{self._root.name} is a society file, for `bdi society`. It has no agent.")
        if not agents:
            self._faults.add(self._root.name, "there is no agent. Add one: `ex:Me a bdi:Agent .`")
        elif len(agents) > 1:
            others = ", ".join(agent.place() for agent in agents[1:])
            self._faults.add(agents[0].place(), f"a definition has one bdi:Agent, and this has more ({others})")
        for rule in self.of_kind(RULE):
            if not rule.iri and agents:
                text = " ".join(text_of(value) for p in (ENG.when, ENG.then) for value in rule.values(p))
                rule.iri = f"{agents[0].term[:-1]}-rule-{sha256(''.join(text.split()).encode()).hexdigest()[:8]}>"
                rule.shown = " ".join(["the rule with eng:then", *map(rule.source.show, rule.values(ENG.then))])
        for node in self.nodes.values():
            if agents and not node.iri and node.kind not in (AGENT, GOAL, PLAN, TASK):
                said = sorted(f"{p} {unix_lines(v)}" for p in node.said for v in node.values(p) if not is_blank(v))
                kind, mark = local_name(str(node.kind)).lower(), sha256(" ".join(said).encode()).hexdigest()[:8]
                node.iri, node.shown = f"{agents[0].term[:-1]}-{kind}-{mark}>", f"an unnamed {name_of(str(node.kind))}"

    def _check_names(self) -> None:
        for node in self.nodes.values():
            kind = name_of(str(node.kind))
            if is_blank(node.term) and node.kind in (AGENT, GOAL, PLAN):
                self._faults.add(node.place(), f"a {kind} needs an IRI, by which the record can name it")
            elif is_blank(node.term) and node.kind == TASK and not node.iri and not self._is_used(node):
                self._faults.add(node.place(), "this task has no IRI and no plan lists it")
            elif is_blank(node.term) and node.iri in self._described:
                self._faults.add(node.place(), f"it would be named {node.source.show(node.iri)}, which is taken")
            elif node.term.startswith("<file:"):
                self._faults.add(
                    node.place(),
                    "this IRI is relative to the file, so moving the file would make it another "
                    f"{kind}. Use a prefix with a full address, such as <https://example.org/my-agent#>",
                )

    def _is_used(self, task: Node) -> bool:
        return any(task in node.tasks or task.term in node.values(ENG.undo) for node in self.nodes.values())

    def _check_goals(self) -> None:
        goals = self.of_kind(GOAL)
        plans: dict[Term, list[Node]] = {goal.term: [] for goal in goals}
        subgoals = set()
        for node in self.nodes.values():
            if node.kind == PLAN and BDI.addresses not in node.said:
                self._faults.add(node.place(), "it addresses no goal. Add bdi:addresses")
            for link in (BDI.addresses, ENG.subgoal):
                for goal in node.values(link):
                    if goal not in plans:
                        shown = node.source.show(goal)
                        hint = did_you_mean(shown, map(node.source.show, plans))
                        self._faults.add(node.place(), f"{name_of(link)} names {shown}, which is not a bdi:Goal{hint}")
                    elif link == ENG.subgoal:
                        subgoals.add(goal)
                    else:
                        plans[goal].append(node)
        for node in goals:
            if not plans[node.term] and ENG.mayUse not in node.said:
                self._faults.add(node.place(), "no plan addresses this goal")
            if ENG.when not in node.said and ENG.schedule not in node.said and node.term not in subgoals:
                self._faults.add(node.place(), "it has no eng:when and is no task's eng:subgoal, so it is never wanted")
            if ENG.guidance in node.said:
                self._check_options(plans[node.term])

    def _check_options(self, plans: list[Node]) -> None:
        taken = {"wait": "the choice to wait"}
        for plan in plans:
            name = local_name(plan.term)
            if name in taken:
                fault = f"options are chosen by local name, and {name} also names {taken[name]}. Rename the plan"
                self._faults.add(plan.place(), fault)
            taken[name] = plan.source.show(plan.term)


def step_statements(plan: Term, tasks: list[Term]) -> list[Triple]:
    """Return the statements that order a plan's tasks, both as an RDF list and in the BDI ontology's terms."""
    if not tasks:
        return []
    cells = [f"{plan[:-1]}-tasks-from-{number}>" for number in range(1, len(tasks) + 1)]
    found = [(plan, ENG.tasks, cells[0]), (plan, BDI.beginsWith, tasks[0]), (plan, BDI.endsWith, tasks[-1])]
    for cell, task, rest in zip(cells, tasks, [*cells[1:], RDF.nil], strict=True):
        found += [(cell, RDF.first, task), (cell, RDF.rest, rest), (plan, BDI.hasComponent, task)]
    return found + [(task, BDI.precedes, following) for task, following in pairwise(tasks)]
