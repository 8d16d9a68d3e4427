"""The answer of `bdi explain`: where a thing's trace begins, and which earlier decisions it goes on to."""

from collections.abc import Iterable, Iterator
from itertools import islice

from bdi_engine.beliefs.belief import Belief
from bdi_engine.desires.desires import Desires
from bdi_engine.explain.commands import command, thing_argument
from bdi_engine.explain.cuts import first, left_out
from bdi_engine.explain.decisions import Decisions
from bdi_engine.explain.documents import Document, is_bdi_node
from bdi_engine.explain.english import quoted
from bdi_engine.explain.history import belief_history
from bdi_engine.explain.messages import Messages
from bdi_engine.explain.provenance import Provenance, Row
from bdi_engine.explain.steps import Step
from bdi_engine.explain.trace import Explanation
from bdi_engine.explain.turns import turn_story
from bdi_engine.explain.world_view import WorldView
from bdi_engine.journal.node_names import is_part, number_of, whole_of
from bdi_engine.journal.schema import WorldStateRow
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import RDF, RDFS, Term, Triple, local_name
from bdi_engine.record.vocabulary import BDI, ENG

_MOST_STORIES = 5  # of the thing's own desires; more are only named
_MOST_NAMED = 20
_MOST_READ = 500  # statements or beliefs that are looked through; the others are only counted
_MOST_CAUSES = 3
_ORIGINS = ("effect", "load", None, "inference")
_TOWARDS_A_DESIRE = (BDI.isComponentOf, ENG.carriesOut, BDI.fulfills, ENG.concerns, ENG.isEffectOf, BDI.isTriggeredBy)
_SURROUNDINGS = (
    BDI.isGeneratedBy,
    BDI.isTriggeredBy,
    BDI.isJustifiedBy,
    BDI.hasValidity,
    BDI.atTime,
    BDI.hasStartTime,
    BDI.hasEndTime,
)
_BOOKKEEPING = (
    ENG.evidence,
    ENG.options,
    ENG.workspace,
    ENG.text,
    ENG.asGiven,
    ENG.repeated,
    ENG.derivation,
    ENG.message,
)


def explain(desires: Desires, thing: Term) -> Explanation:
    """Explain a thing in the world, a part of the agent file, or a node of the record."""
    return _Why(desires).explain(thing)


class _Why:
    def __init__(self, desires: Desires) -> None:
        self._provenance = Provenance(desires)
        self._view = WorldView(self._provenance)
        self._decisions = Decisions(self._view)
        self._record, self._journal = desires.record, desires.record.journal
        self._wording, self._belief_base = self._provenance.wording, desires.beliefs.belief_base

    def explain(self, thing: Term) -> Explanation:
        record, title = self._record, self._wording.full_name(thing)
        if record.owns(thing) and (kind := record.graph.value(thing, RDF.type)):
            title, steps = thing_argument(record, thing), self._record_node(thing, kind)
        elif record.definition.describe(thing) and not any(self._journal.desire_things.where(thing=thing)):
            steps = self._defined(thing)
        else:
            steps = self._thing(thing)
        steps += self._earlier_decisions()
        messages = Messages(self._provenance)
        for action in [step for outer in steps for step in outer.walk() if step.kind == "action" and step.node]:
            action.steps += messages.sent_by(str(action.node))
        steps += messages.elsewhere()
        _tell_derivations_once(steps, set())
        triples = list(self._excerpt(step.node for outer in steps for step in outer.walk() if step.node))
        now = self._wording.time(self._record.now)
        return Explanation(f"Explanation of {title}", steps, {"thing": thing}, triples, self._wording.prefixes, now)

    def _thing(self, thing: Term) -> list[Step]:
        record, provenance = self._record, self._provenance
        steps = self._stories(row.desire for row in self._journal.desire_things.where(thing=thing))
        if thing[0] == '"':
            return steps
        own, unread = _read(self._about(thing))
        # What the agent did to the thing goes first, so that a long list does not cut it off.
        rows = sorted(self._view.cite(own), key=lambda row: _ORIGINS.index(self._origin(row)))
        facts = (
            [Step("heading", "What is believed about it now:", provenance.sources(rows, unread=unread))] if rows else []
        )
        if is_bdi_node(record.world, thing):
            return [Document(record.world, self._wording).trace(thing), *steps, *facts]
        facts += self._taken_back(thing)
        if steps:
            return steps + facts
        found, unread = _read(record.world.match(None, None, thing))
        mentions = [row for row in self._view.cite(found) if not own or self._origin(row) == "effect"]
        if mentions:
            unread += len(found) - len(mentions)
            facts.append(Step("heading", "What mentions it:", provenance.sources(mentions, unread=unread)))
        name = thing_argument(record, thing)
        if not facts:
            facts.append(Step("note", "Nothing is believed about it now. For its past:", [command("history", name)]))
        if not provenance.causes and provenance.desires.goals:
            facts.append(Step("note", "No goal was taken up for it. For the reasons:", [command("why-not", name)]))
        return facts

    def _about(self, thing: Term) -> Iterator[Triple]:
        """What is believed of a thing, and of the blank nodes that hang from it."""
        subjects, seen = [thing], {thing}
        for subject in subjects:
            for statement in self._record.world.match(subject, None, None):
                yield statement
                if statement[2][0] == "_" and statement[2] not in seen:
                    seen.add(statement[2])
                    subjects.append(statement[2])

    def _origin(self, row: Row) -> str | None:
        return self._belief_base.belief(row[3]).state.origin if row[3] else None

    def _taken_back(self, thing: Term) -> list[Step]:
        """List the loaded statements that the agent's effects retracted, with nothing in their place."""
        world, belief_base, found = self._record.world, self._belief_base, []
        for belief in map(belief_base.belief, reversed(belief_base.live_about(thing))):
            if gone := [statement for statement in belief.overridden if not world.objects(*statement[:2])]:
                found.append((belief, gone))
        steps = first(found, _MOST_NAMED, "earlier report", lambda one: belief_history(self._provenance, *one))
        return [Step("heading", "What the agent took back:", steps)] if steps else []

    def _stories(self, iris: Iterable[Term]) -> list[Step]:
        """Explain some desires, open ones first and then the latest, and only name the rest."""
        journal, decisions = self._journal, self._decisions

        def order(iri: Term) -> tuple[object, ...]:
            desire = journal.desires[iri]
            last = max((number_of(row.iri) for row in journal.intentions.where(desire=iri)), default=0)
            return desire.end is None, desire.start, last, iri

        found = sorted(iris, key=order, reverse=True)
        steps = [decisions.story(iri) for iri in found[:_MOST_STORIES] if iri not in decisions.told]
        if rest := [iri for iri in found[_MOST_STORIES:] if iri not in decisions.told]:
            named = first(rest, _MOST_NAMED, "more desire", self._mention)
            steps.append(Step("heading", "Other desires, not told here:", named))
        return steps

    def _mention(self, desire: Term) -> Step:
        status = self._journal.desires[desire].status
        return Step("cut", f"{self._provenance.aim(desire)}, {status}: bdi explain {local_name(desire)}", [], desire)

    def _earlier_decisions(self) -> list[Step]:
        decisions, steps = self._decisions, list[Step]()
        while untold := [desire for desire in self._provenance.causes if desire not in decisions.told]:
            if len(steps) == _MOST_CAUSES:
                named = first(untold, _MOST_NAMED, "more decision", self._mention)
                return [*steps, Step("heading", "The trail goes on, and is cut here:", named)]
            steps.append(decisions.story(untold[0]))
            steps[-1].text = f"Behind that, t{steps[-1].text[1:]}"
        return steps

    def _defined(self, node: Term) -> list[Step]:
        """Explain a part of the agent file: the agent, or a goal, plan, task or rule."""
        journal, kind = self._journal, self._record.definition.value(node, RDF.type)
        performed_in = {journal.executions[row.execution].intention for row in journal.actions.where(task=node)}
        served = {row.iri for row in journal.desires.where(goal=node)}
        served.update(row.desire for row in journal.intentions.where(plan=node))
        served.update(journal.intentions[iri].desire for iri in performed_in)
        stories = self._stories(served)
        what = f"{self._wording.noun(kind or RDFS.Resource)} {quoted(self._wording.name(node))}"
        if self._record.owns(node):  # a habit, or a plan that was explored
            return [*self._decisions.plan_origin(node), *stories]
        step = Step("definition", f"The agent file defines the {what}.", [], node)
        if not stories and kind in (BDI.Goal, BDI.Plan):
            step.text += " It was never taken up. For the reasons:"
            step.steps.append(command("why-not", thing_argument(self._record, node)))
        return [step, *stories]

    def _record_node(self, node: Term, kind: Term) -> list[Step]:
        graph, journal = self._record.graph, self._journal
        if kind == BDI.Belief:
            return self._belief(self._belief_base.belief(whole_of(node)), node)
        if kind == ENG.Turn:
            return turn_story(self._provenance, node)
        messages = Messages(self._provenance)
        if kind == ENG.SentMessage:
            desire = messages.desire_behind(node)
            return [self._decisions.story(desire) if desire else messages.sent(node)]
        if kind == ENG.ReceivedMessage:
            self._provenance.message_origins.received[node] = None
            return [messages.arrival(node)]
        if kind == BDI.DesireProcess:
            rows = (*journal.desires.where(process=node), *journal.desires.where(ended_by=node))
            return self._stories({row.iri for row in rows})
        place: Term | None = node
        while place and place not in journal.desires:
            self._decisions.asked_for.add(place)
            place = next((value for link in _TOWARDS_A_DESIRE for value in graph.objects(place, link)), None)
        if place:
            return [self._decisions.story(place)]
        if state := journal.world_states.get(journal.processes[node].trigger if kind == BDI.BeliefProcess else node):
            return self._state(state)
        # The record links each node to its causes, and a search the other way would read whole tables.
        return [Document(graph, self._wording, forwards_only=True).trace(node)]

    def _belief(self, belief: Belief, node: Term) -> list[Step]:
        statements = sorted(self._journal.said.read(node) if is_part(node) else belief.statements)
        rows = [[*belief.as_given(statement), belief.iri] for statement in statements]
        steps = self._provenance.sources(rows, complete=True)
        if ended := [statement for statement in statements if statement in self._provenance.endings(belief)]:
            steps.append(Step("heading", "What has ended:", belief_history(self._provenance, belief, ended).steps))
        return steps

    def _state(self, state: WorldStateRow) -> list[Step]:
        iris = sorted(self._belief_base.generated_for(state.iri), key=number_of)
        beliefs = list(map(self._belief_base.belief, iris[:_MOST_NAMED]))
        steps = self._provenance.sources([[*b.as_given(s), b.iri] for b in beliefs for s in sorted(b.statements)])
        steps += left_out(len(iris) - _MOST_NAMED, "more belief")
        note = state.note or f"{printable(state.source)} brought no new belief."
        return steps or [Step("source", f"{self._wording.time(state.at)}: {note}", [], state.iri)]

    def _excerpt(self, nodes: Iterable[Term]) -> Iterator[Triple]:
        """What is stored of these nodes, and of their processes, times and justifications."""
        record, seen = self._record, dict.fromkeys(nodes)
        waiting = list(seen)
        for node in waiting:
            graph = (
                record.graph
                if record.owns(node)
                else record.definition
                if record.definition.describe(node)
                else record.world
            )
            for triple in graph.match(node, None, None):
                if triple[1] not in _BOOKKEEPING:
                    yield (node, ENG.about, triple[2]) if triple[1] == ENG.isFor else triple
                if triple[1] in _SURROUNDINGS and triple[2] not in seen:
                    seen[triple[2]] = None
                    waiting.append(triple[2])


def _read(statements: Iterator[Triple]) -> tuple[list[Triple], int]:
    """Return the first statements, and how many follow them."""
    return sorted(islice(statements, _MOST_READ)), sum(1 for _ in statements)


def _tell_derivations_once(steps: list[Step], told: set[tuple[Term | None, Triple]]) -> None:
    for step in steps:
        if "axiom" in step.facts:
            if (key := (step.node, step.facts["statements"][0])) in told:
                step.text, step.steps = f"{step.text.rpartition(' This follows')[0]} This follows as shown above.", []
            told.add(key)
        _tell_derivations_once(step.steps, told)
