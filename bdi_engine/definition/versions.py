"""The versions of the definition that a store has run under."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property

from bdi_engine.definition.made_plans import read_plan
from bdi_engine.definition.model import Definition, Goal, Plan
from bdi_engine.definition.reading import restore_definition
from bdi_engine.errors import InputError
from bdi_engine.journal.schema import GoalRow, PlannedRow, PlanningRow, VersionRow
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import RDF, Term
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG

_MOST_KEPT = 1000


class Versions:
    """Installs a definition in a store, finds earlier ones by their nodes, and follows renamed and split goals."""

    def __init__(self, record: Record) -> None:
        self._record, self._goals = record, record.journal.goals
        self._definitions: dict[Term, Definition] = {}
        self._made: dict[tuple[Term, Term, Term | None], Plan] = {}
        self.new_parts: list[tuple[Term, Term]] = []  # that the last install split off, each with its origin

    @property
    def current_node(self) -> Term | None:
        return self._record.header.get("definition")

    @property
    def current(self) -> Definition | None:
        return self[node] if (node := self.current_node) else None

    def __getitem__(self, node: Term) -> Definition:
        if node not in self._definitions:
            self._definitions[node] = self._keyed(restore_definition(self._record.journal.versions[node].text))
        return self._definitions[node]

    def plan(self, version: Term, goal: Term, plan: Term) -> Plan:
        """A written plan, or one that the agent made, with its tasks as that version has them."""
        if not self._record.owns(plan):
            return self[version].plan(goal, plan)
        graph = self._record.definition
        if (key := (version, plan, graph.value(plan, BDI.endsWith))) not in self._made:
            if len(self._made) > _MOST_KEPT:
                self._made.clear()
            self._made[key] = read_plan(graph, plan, self[version].goals[goal])
        return self._made[key]

    def check_owner(self, definition: Definition) -> None:
        """Raise InputError if the store belongs to another agent."""
        owner = self._record.header.get("agent")
        if owner not in (None, definition.agent) and (definition.agent, ENG.formerly, owner) not in definition.triples:
            old, new = (shorten(agent, definition.prefixes) for agent in (owner, definition.agent))
            raise InputError(
                f"The store belongs to the agent {old}, not to {new}. Give each agent a store of its own. If it was "
                f"only renamed, a new store would do its work again, so add to its file: {new} eng:formerly {old} ."
            )

    def names_of(self, goal: Term) -> list[Term]:
        """Return every IRI that a goal has had in this store, oldest first."""
        return list(row.names) if (row := self._goals.get(goal)) and row.names else [goal]

    def name_now(self, goal: Term) -> Term:
        """Return the latest IRI of a goal that may have been renamed."""
        return row.latest if (row := self._goals.get(goal)) else goal

    @cached_property
    def has_parts(self) -> bool:
        """Whether any goal was ever split."""
        return any(row.origins for row in self._goals)

    def origins_of(self, goal: Term) -> list[Term]:
        """Return the goals that a goal was split off from, directly or not, by their latest IRIs."""
        found = [goal]
        for each in found:
            rows = filter(None, map(self._goals.get, self.names_of(each)))
            found += sorted({self.name_now(origin) for row in rows for origin in row.origins} - {*found})
        return found[1:]

    def install(self, definition: Definition, file_name: str) -> bool:
        """Make a definition the current one. Returns whether it was not already."""
        record = self._record
        node = record.node(f"definition-{definition.version}")
        self.new_parts = []
        if node != self.current_node:
            self._definitions.clear()
            for goal in definition.goals.values():
                if goal.iri not in self._goals:
                    self._goals.put(GoalRow(goal.iri, goal.for_each, latest=goal.iri))
                self._note_renaming(goal, definition)
                self._check_for_each(goal, goal.iri)
                self._goals.update(goal.iri, key_order=self._key_order(goal))
        self._definitions[node] = self._keyed(definition)
        record.set_agent_prefixes(definition.prefixes)
        if node == self.current_node:
            return False
        self._adopt(definition.agent)
        if node not in record.journal.versions:
            record.journal.versions.put(VersionRow(node, file_name, record.now, definition.stored))
            if plans := [plan.iri for goal in definition.goals.values() for plan in goal.plans]:
                process = record.new_process("planning", f"The author wrote these plans in {file_name}.")
                record.journal.plannings.put(PlanningRow(process, node))
                for plan in plans:
                    record.journal.planned.put(PlannedRow(process, plan))
        # Nodes that this version drops stay, and every node keeps its class, for old decisions refer to them.
        for subject in {subject for subject, _, _ in definition.triples}:
            for old in list(record.definition.match(subject, None, None)):
                if old[1] != RDF.type:
                    record.definition.remove(old)
        for triple in definition.triples:
            record.definition.add(triple)
        record.header["definition"] = node
        return True

    def _note_renaming(self, goal: Goal, definition: Definition) -> None:
        """Give a goal the earlier IRIs, and so the desires, of the goals that its eng:formerly names.

        Going back to an old IRI needs no eng:formerly. If the former goal still exists, this one was split off from it.
        """
        goals = self._goals
        if (latest := self.name_now(goal.iri)) != goal.iri and latest in definition.goals:
            new, other = (shorten(iri, definition.prefixes) for iri in (goal.iri, latest))
            raise InputError(
                f"The goals {new} and {other} are one goal in this store, since eng:formerly made them so. "
                f"Keep one, or give {new} an IRI that no goal has had."
            )
        for old in sorted({self.name_now(name) for name in (goal.iri, *goal.formerly)} - {goal.iri}):
            if old in self.origins_of(goal.iri) or old not in goals:
                continue  # it is noted already, or this store never had it
            self._check_for_each(goal, old)
            if old in definition.goals:
                goals.update(goal.iri, origins=(*goals[goal.iri].origins, old))
                self.new_parts.append((goal.iri, old))
                self.has_parts = True
            else:
                names = tuple(dict.fromkeys([*self.names_of(old), *self.names_of(goal.iri)]))
                for name in names:
                    goals.update(name, latest=goal.iri, names=names if name == goal.iri else ())
            if not any(self._record.journal.desires.where(goal=goal.iri)):
                goals.update(goal.iri, key_order=goals[old].key_order)

    def _key_order(self, goal: Goal) -> tuple[str, ...]:
        """Return a goal's variables in the order in which this store keys its desires.

        Desires are known by their values, so renaming or reordering the variables must not move those.
        """
        earlier = row.key_order if (row := self._goals.get(goal.iri)) else ()
        if len(earlier) != len(goal.for_each):
            return goal.for_each
        new_names = (name for name in goal.for_each if name not in earlier)
        return tuple(name if name in goal.for_each else next(new_names) for name in earlier)

    def _keyed(self, definition: Definition) -> Definition:
        """Give a definition's goals this store's key order and start of schedule, and find them by later IRIs too."""
        goals, schedules = dict(definition.goals), self._record.header.get("schedules", {})
        for written, goal in definition.goals.items():
            if (latest := self.name_now(written)) != written:
                goal = goals[written] = replace(goal, iri=latest)
            if (order := self._key_order(goal)) != goal.for_each:
                goal = goals[written] = replace(goal, key_order=order)
            if goal.schedule and (begun := schedules.get(latest)) and begun["cron"] == goal.schedule.cron:
                when = goal.schedule.starting(datetime.fromisoformat(begun["start"]))
                goal = goals[written] = replace(goal, when=when)
            for name in self.names_of(latest) if latest != written else ():
                goals.setdefault(name, goal)
        return definition if goals == definition.goals else replace(definition, goals=goals)

    def _check_for_each(self, goal: Goal, known_as: Term) -> None:
        """Refuse a goal that is for other variables than before, unless they were only renamed."""
        journal, earlier = self._record.journal, self._goals[known_as].key_order
        left_out = set(earlier).difference(goal.for_each)
        if len(earlier) != len(goal.for_each) or (goal.when and left_out & goal.when.variables):
            desires = journal.desires.where(goal=known_as)
            if any(any(journal.intentions.where(desire=desire.iri)) for desire in desires):
                was, now = (" ".join(names) or "nothing" for names in (earlier, goal.for_each))
                raise InputError(
                    f"The goal {shorten(known_as, self._record.prefixes())} has acted for each {was}, and is now for "
                    f"each {now}, so what it has done could not be told from what it has not. "
                    "Put eng:forEach back, or give the goal a new IRI, name the old one with eng:distinctFrom, and let "
                    "its eng:when leave out what has been done."
                )

    def _adopt(self, agent: Term) -> None:
        """Assign to this agent what was recorded before any agent file was given, or under a former name."""
        record, former = self._record, self._record.agent
        if former != agent:
            record.journal.renew_projection()
            for triple in list(record.definition.match(former, None, None)):
                record.definition.remove(triple)
            record.header["agent"] = agent
