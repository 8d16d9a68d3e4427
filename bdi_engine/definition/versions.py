"""The versions of the definition that a store has run under."""

from bdi_engine.definition.model import Definition
from bdi_engine.definition.reading import restore_definition
from bdi_engine.errors import InputError
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import RDF, Term, json_literal, literal, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG


class Versions:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._definitions: dict[Term, Definition] = {}

    @property
    def current_node(self) -> Term | None:
        return self._record.header.get("definition")

    @property
    def current(self) -> Definition | None:
        return self[node] if (node := self.current_node) else None

    def __getitem__(self, node: Term) -> Definition:
        if node not in self._definitions:
            self._definitions[node] = restore_definition(text_of(self._record.get(node, ENG.text)))
        return self._definitions[node]

    def check_owner(self, definition: Definition) -> None:
        owner = self._record.header.get("agent")
        if owner not in (None, definition.agent):
            names = [shorten(agent, definition.prefixes) for agent in (owner, definition.agent)]
            raise InputError(
                f"The store belongs to the agent {names[0]}, not to {names[1]}. Give each agent a store of its own."
            )

    def install(self, definition: Definition, file_name: str) -> bool:
        """Make a definition the current one. Returns whether it was not already."""
        record = self._record
        node = record.node(f"definition-{definition.version}")
        self._definitions[node] = definition
        record.index.replace(ENG.store, ENG.agentPrefixes, json_literal(definition.prefixes))
        if node == self.current_node:
            return False
        self._adopt(definition.agent)
        if not record.graph.describe(node):
            text, source = literal(definition.stored), literal(file_name)
            description = {ENG.text: (text,), ENG.source: (source,), BDI.atTime: (record.moment(),)}
            record.shared(f"definition-{definition.version}", ENG.Definition, {**description})
            if plans := tuple(plan.iri for goal in definition.goals.values() for plan in goal.plans):
                reason = f"The author wrote these plans in {file_name}."
                record.process(BDI.Planning, reason, {BDI.defines: plans, ENG.definition: (node,)})
        # Nodes that this version drops stay, and every node keeps its class, for old decisions refer to them.
        for subject in {subject for subject, _, _ in definition.triples}:
            for old in list(record.definition.match(subject, None, None)):
                if old[1] != RDF.type:
                    record.definition.remove(old)
        for triple in definition.triples:
            record.definition.add(triple)
        record.header["definition"] = node
        return True

    def _adopt(self, agent: Term) -> None:
        """What was perceived before any agent file was given now belongs to this agent."""
        record, nameless = self._record, self._record.agent
        if nameless != agent:
            for predicate in (BDI.isPerceivedBy, BDI.isProcessedBy):
                for node in list(record.graph.subjects(predicate, nameless)):
                    record.graph.replace(node, predicate, agent)
            record.definition.remove((nameless, RDF.type, BDI.Agent))
            record.header["agent"] = agent
