"""Asks a model for a desire's next step: builds the offers and the question, and records the answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from bdi_engine.attention import bounds
from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Definition, Goal, Task
from bdi_engine.definition.topics.learning import WAIT
from bdi_engine.deliberation.cost import Cost, note_cost
from bdi_engine.deliberation.differences import is_prose
from bdi_engine.deliberation.exploring import Offer, StepQuestion, Taken
from bdi_engine.deliberation.freshness import last_change
from bdi_engine.deliberation.model import Consultation, Model, PromptTooLongError, consult
from bdi_engine.deliberation.model_requests import ModelRequest, ModelRequests
from bdi_engine.deliberation.watching import watch
from bdi_engine.deliberation.workspace import TOO_MUCH_TO_SHOW, gather, topic_of
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import EXPLORED, Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import cited
from bdi_engine.desires.triggers import awaiting_step
from bdi_engine.desires.wait_index import CHANGE, JUDGEMENT
from bdi_engine.habits.copying import observed, sources_of
from bdi_engine.habits.experience import error_rate, similar_episodes
from bdi_engine.habits.precedents import Precedents
from bdi_engine.habits.trace import results_of
from bdi_engine.intentions.lookahead import Lookahead
from bdi_engine.intentions.machine import Event, Pause
from bdi_engine.intentions.outcomes import storable_text
from bdi_engine.intentions.precedents import MOST_ALTERNATIVES, precedents_for
from bdi_engine.intentions.scope import inherited, parameters_of, precondition, version_of
from bdi_engine.intentions.solutions import sure_solutions
from bdi_engine.journal.schema import ChoiceRow, Document, Turn
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.sparql.tree import Atom, walk
from bdi_engine.rdf.terms import Term, Triple, canonical, is_iri
from bdi_engine.record.record import digest

if TYPE_CHECKING:
    from bdi_engine.attention.workspace import Workspace
    from bdi_engine.deliberation.exploring_answers import StepAnswer

Decider: TypeAlias = Literal["habit", "model", "person"]

_MOST_OUTDATED = 2
_MOST_OWN = 100  # statements about one of the desire's things
_LONGEST_OWN = 3000  # characters in the values of all those


class StepChoice(NamedTuple):
    """The step that a model or a person chose."""

    task: Task | None  # None: give up
    turn: Turn
    then: str | None
    cost: Cost
    by: Decider = "model"


@dataclass
class _Sent:
    """What is kept of a question while the model answers it."""

    question: StepQuestion  # as the model saw it
    firm: str  # a digest of all that bears on it, but for what is only shown
    change: int  # the number of the world's last change
    tries: int  # how many answers in a row were outdated when they arrived
    precedents: Precedents | None  # to add the answer to, for the case as it stood then


class StepRequests:
    """Asks for the steps of one desire, under the version of the agent file that governs it."""

    def __init__(
        self,
        desires: Desires,
        conditions: Conditions,
        actions: Mapping[str, Action],
        requests: ModelRequests | None,
        desire: Desire,
    ) -> None:
        self._desires, self._conditions, self._beliefs = desires, conditions, desires.beliefs
        self._actions, self._requests, self._desire = actions, requests, desire
        frame = desire.frame
        self.definition: Definition = desires.versions[version_of(desires, desire)]
        self.goal: Goal = self.definition.goals[desire.goal.iri]
        self.known = frame.bindings if frame else desire.bindings
        self.is_waiting = False  # for an answer that is to come
        self._matched: list[Triple] = []

    @property
    def is_answered(self) -> bool:
        """Whether a person or a model has given an answer that has not been acted on."""
        return bool(self._desire.choice or (self._requests and self._requests.arrived(self._desire)))

    @property
    def is_asked(self) -> bool:
        return self.is_answered or bool(self._requests and self._desire.iri in self._requests.sent)

    def offers(self, tasks: Iterable[Task]) -> list[Offer] | Pause:
        """Return those of these tasks that can be taken now. It pauses if that cannot be told."""
        found = []
        for offer in filter(None, map(self.offer, tasks)):
            if isinstance(offer, Pause):
                return offer
            found.append(offer)
        return found

    def offer(self, task: Task, given: Bindings | None = None) -> Offer | Pause | None:
        """Return a task as an offer, or None if it cannot be taken now. It pauses if that cannot be told.

        With `given` values, the task has been chosen already, and is always offered.
        """
        values = inherited(self.definition, self.goal, task, self._actions, self.known) | (given or {})
        solutions, action = [], self._actions.get(task.call or "")
        if pattern := precondition(task):
            if isinstance(found := sure_solutions(self._conditions, self._desire, pattern, values), Pause):
                return found
            solutions = found[: MOST_ALTERNATIVES if task.opens else 1]
            values = solutions[0].named if solutions else values
        subgoal = self.definition.goals[task.subgoal].for_each if task.subgoal else ()
        needs = {*(action.signature.needs if action else ()), *subgoal, *(task.send.reads if task.send else ())}
        needs -= {*values, *task.opens, *(name for p in (task.wait_for, task.requires) if p for name in p.binds)}
        if given is None and (needs or (pattern and not solutions)):
            return None
        self._matched += (statement for solution in solutions for statement in solution.statements)
        alternatives = {
            name: list(dict.fromkeys(found.bindings[name] for found in solutions if name in found.bindings))
            for name in task.opens
        }
        settled = {
            name: term
            for name, term in values.items()
            if name in parameters_of(task, self._actions) and name not in (*task.opens, *self.goal.for_each)
            if all(found.bindings.get(name) == term for found in solutions)
        }
        return Offer(
            task, settled, {name: action.parameter(name) if action else None for name in task.opens}, alternatives
        )

    def ask(
        self, offers: list[Offer], usable: Sequence[Task] = (), rest: Sequence[str] | None = None
    ) -> StepChoice | Pause:
        """Return the choice among the offers. It pauses until a person or a model has made it.

        With `usable` tasks that may follow, each offer says how near it comes to the goal.
        """
        desire, requests = self._desire, self._requests
        if word := self._persons_choice(offers):
            if usable and (precedents := precedents_for(self._desires, desire)):
                precedents.add(desire.iri, word.task.iri if word.task else None, {}, word.by)
            return word
        if requests is None:
            return self.hold(JUDGEMENT, *[CHANGE] * bool(desire.waited_on))
        if not (desire.waited_on or requests.arrived(desire) or requests.has_turn(desire)):
            return self._await_answer(requests)
        matched, shown, own = self._relevant_statements()
        offered = [(offer.task.iri, offer.task.opens) for offer in offers]
        # The steps of other desires nearby must not outdate an answer. What it rests on is checked by itself.
        news = sorted({(s, p, o if is_prose(o) else "") for s, p, o in (*shown, *own)})  # only prose counts by value
        firm = digest(repr([sorted(set(matched)), offered, list(self.taken()), self.goal.guidance, news]))
        fingerprint = digest(firm, repr(sorted({*shown, *own})))
        if arrived := requests.arrived(desire):
            if self._still_stands(arrived, firm, fingerprint):
                consultation = requests.ask(desire, arrived.fingerprint, partial(_consult, arrived.context))
                assert consultation
                return self._accept_answer(consultation, arrived.context, fingerprint, requests.name)
            requests.discard(desire)
            return self._await_answer(requests)
        # What is shown is outside the workspace's budget, and could not be cut for a model with a small context.
        has_room = sum(len(value) for _, _, value in own) <= _LONGEST_OWN and bounds.holds(bounds.SHOWN, {*shown, *own})
        (shown if has_room else matched).extend(own)
        question = self._question(offers, usable, rest, matched, shown)
        if digest(fingerprint, question.workspace.fingerprint) == desire.waited_on:
            return self._await_change(question)
        desire.waited_on = None
        if requests.has_turn(desire):
            before = requests.outdated.pop(desire.iri, None)
            tries = before.tries + 1 if isinstance(before, _Sent) else 0
            precedents = precedents_for(self._desires, desire) if usable else None
            sent = _Sent(question, firm, last_change(self._desires), tries, precedents)
            requests.send(desire, ModelRequest(requests.place_of(desire), fingerprint, sent), partial(_consult, sent))
        return self._await_answer(requests)

    def _still_stands(self, arrived: ModelRequest, firm: str, fingerprint: str) -> bool:
        """Return whether an answer may be used, given what has changed since its question was sent."""
        sent, sources = arrived.context, () if arrived.own_work else self._beliefs.sources.all()
        if not isinstance(sent, _Sent) or any(s.was_erased and s.forgotten_at > sent.change for s in sources):
            return False
        # A reading that moves faster than the model answers must not put off the step for ever.
        return arrived.fingerprint == fingerprint or (sent.firm == firm and sent.tries >= _MOST_OUTDATED)

    def _persons_choice(self, offers: list[Offer]) -> StepChoice | None:
        choice, self._desire.choice = self._desire.choice, None
        if not (choice and "step" in choice):
            return None
        task = next((offer.task for offer in offers if offer.task.iri == choice["step"]), None)
        if choice["step"] and not task:
            self._desires.log.warnings.append((self._desire, "the step that a person chose cannot be taken now"))
            return None
        evidence = {"part": "with", "word": choice["word"], "statements": []}
        return StepChoice(task, Turn(self.known, evidence=evidence), None, Cost(), "person")

    def hold(self, *marks: Term) -> Pause:
        """Return the pause of a desire that awaits a choice, with these marks."""
        return Pause(Event.ASKED, [awaiting_step(self._desire.goal), *marks])

    def taken(self) -> Iterator[Taken]:
        """Yield the intention's steps so far in their order, done or failed."""
        frame, tried = self._desire.frame, self._desire.tried
        if tried and (frame is None or frame.option == EXPLORED):
            yield Taken("An earlier attempt", failure=list(tried.values())[-1])
        if frame is None:
            return
        plan = self._desires.plan_of(self._desire)
        for place in range(len(frame.completed) + 1):
            for failure in frame.episode.failures if frame.episode else ():
                if failure["after"] == place:
                    yield Taken(failure["name"], failure["values"], failure=failure["reason"])
            for done in frame.completed[place : place + 1]:
                task, results = plan.tasks[done.step], results_of(self._desires.record, done.action)
                values = {name: done.bindings[name] for name in task.opens if name in done.bindings}
                yield Taken(task.title, values, results, was_undone=done.undo_tried and not done.standing)

    def _await_answer(self, requests: ModelRequests) -> Pause:
        self.is_waiting = self._desire.iri in requests.sent or self._desire.iri in requests.backlog
        return self.hold(JUDGEMENT)

    def _await_change(self, question: StepQuestion) -> Pause:
        watch(self._desires, self._desire, question.workspace)
        return self.hold(CHANGE)

    def _relevant_statements(self) -> tuple[list[Triple], list[Triple], list[Triple]]:
        """What the goal and the offers matched, what eng:show did, and what is said of the desire's things."""
        desire, evaluation = self._desire, self._desires.evaluation
        wanted = self._conditions.wanted(desire.goal, desire.key) or []
        shown = [found for pattern in self.goal.show for found in pattern.solve(evaluation, desire.bindings).solutions]
        # Each step makes a belief about the thing, and those must not crowd out what was known of it before.
        things = () if self.goal.show_only else desire.things
        own = [s for thing in things for s in islice(self._beliefs.world.match(thing, None, None), _MOST_OWN)]
        matched = [*(statement for solution in wanted for statement in solution.statements), *self._matched]
        return matched, [statement for solution in shown for statement in solution.statements], own

    def _question(
        self,
        offers: list[Offer],
        usable: Sequence[Task],
        rest: Sequence[str] | None,
        matched: list[Triple],
        shown: list[Triple],
    ) -> StepQuestion:
        desire, goal, evaluation, record = self._desire, self.goal, self._desires.evaluation, self._desires.record
        if usable:
            lookahead = Lookahead(self._desires, self.definition, goal, self._actions, self.known)
            outlooks = lookahead.outlooks([offer.task for offer in offers], usable)
            offers = [replace(offer, outlook=outlooks[offer.task.iri]) for offer in offers]
        workspace, _ = gather(
            self._beliefs,
            things=desire.things,
            matched=matched,
            shown=shown,
            topic=topic_of(self._desires, desire, matched),
            is_closed=goal.show_only,
            urgency=desire.urgency,
            now=evaluation.now,
            memory=None,
            verbatim=True,
            settings=self.definition.attention,
        )
        # A long value is shown cut, and is then no statement of the world.
        seen = {
            statement: belief for statement, belief in _shown(workspace).items() if statement in self._beliefs.world
        }
        taken, learning = list(self.taken()), goal.learning
        episode = desire.frame.episode if desire.frame else None
        chosen, is_troubled = (episode.chosen, episode.broken or episode.failures) if episode else (0, False)
        steps = [(step.name, not step.failure) for step in taken]
        episodes = similar_episodes(record, goal.iri, steps) if is_troubled and not goal.show_only else []
        steps_left = max(learning.most_steps - chosen, 1) if learning else 1
        temperature = round(learning.temperature * (1 + error_rate(record, goal.iri)), 3) if learning else 0
        return StepQuestion(
            goal, desire.things, workspace, seen, taken, offers, self.known, rest, episodes, steps_left, temperature,
            record.prefixes(), evaluation.zone,
        )  # fmt: skip

    def _accept_answer(
        self, consultation: Consultation[StepAnswer], sent: _Sent, fingerprint: str, model: str
    ) -> StepChoice | Pause:
        """Record a model's answer, and return it as a choice. It pauses if it is unusable, or is to wait."""
        question = sent.question
        desire, answer, faults = self._desire, consultation.answer, self._desires.log.model_faults
        episode = desire.frame.episode if desire.frame else None
        if episode:
            episode.calls += consultation.cost.calls
            episode.tokens += consultation.cost.tokens
        if answer is None:
            faults[desire] = consultation.faults[-1]
            self._record(consultation, question, model, outcome=storable_text(f"no usable answer: {faults[desire]}"))
            return self.hold(JUDGEMENT)
        faults.pop(desire, None)
        offer = next((offer for offer in question.offers if offer.task.name == answer.choice), None)
        process = self._record(
            consultation,
            question,
            model,
            step=offer.task.iri if offer else None,
            outcome=None if offer else answer.choice,
            reason=storable_text(answer.reason) if answer.reason else None,
            cites=tuple(dict.fromkeys(answer.cites)),
            arguments=Document.of(answer.values) if answer.values else None,
        )
        turn = Turn(self.known, values=answer.values)
        copied = self._trace_copies(turn, offer, question) if offer else []
        if sent.precedents:
            sent.precedents.add(desire.iri, offer.task.iri if offer else None, turn.copies, "model")
        if answer.choice == WAIT:
            desire.waited_on = digest(fingerprint, question.workspace.fingerprint)
            return self._await_change(question)
        turn.evidence = {"part": "with", "process": process, "statements": cited(self._beliefs, dict.fromkeys(copied))}
        if offer and (offer.task.opens or not offer.task.wait_for):  # a wait is for things to change
            turn.rests_on = [
                [*statement, belief]
                for statement, belief in question.seen.items()
                if belief in answer.cites or statement in copied or statement[2] in answer.values.values()
            ]
        return StepChoice(offer.task if offer else None, turn, answer.then, consultation.cost)

    def _trace_copies(self, turn: Turn, offer: Offer, question: StepQuestion) -> list[Triple]:
        """Note where the model could have copied each value from, and return the statements that lead there."""
        patterns = (*self.goal.show, offer.task.requires)
        named = {n.subject for p in patterns if p for n in walk(p.tree) if isinstance(n, Atom) and is_iri(n.subject)}
        statements: list[Triple] = []
        for variable, parameter in offer.parameters.items():
            roots: Bindings = {
                name: term for name, term in self.known.items() if name == variable or name not in offer.parameters
            }
            value = turn.values.get(variable, "")
            trails = sources_of(
                value, roots | {thing: thing for thing in named - {value}}, question.seen, self._beliefs.world
            )
            few = len(offer.alternatives[variable]) > 1 or bool(parameter and "enum" in parameter.schema)
            turn.copies[variable] = observed(variable, value, [source for source, _ in trails], one_of_few=few)
            statements += (statement for _, along in trails for statement in along)
        return statements

    def _record(self, consultation: Consultation[StepAnswer], question: StepQuestion, model: str, **said: Any) -> Term:
        """Record that a model was asked for a step. `said` has the fields of the `ChoiceRow` that tell its answer."""
        record, workspace = self._desires.record, question.workspace
        asked = {"temperature": question.temperature, "outlooks": [[o.task.iri, o.outlook] for o in question.offers]}
        asked |= {"then": consultation.answer.then} if consultation.answer and consultation.answer.then else {}
        process = record.new_process("deliberation", "A model was asked for a step.", self._desire.iri)
        said |= {"workspace": Document.of(workspace.to_json()), "reasons_upon": tuple(workspace.beliefs)}
        record.journal.choices.put(ChoiceRow(process, "model", model, exploring=Document.of(asked), **said))
        note_cost(record, process, consultation.cost)
        return process


def _shown(workspace: Workspace) -> dict[Triple, Term | None]:
    parts = (*workspace.matched, *workspace.slots)
    return {(s, p, canonical(o)): part.belief for part in parts for s, p, o in part.statements}


def _consult(sent: _Sent, model: Model) -> Consultation[StepAnswer]:
    """Ask the model, with a smaller workspace each time that the prompt is too long."""
    from bdi_engine.deliberation.exploring_answers import read_step  # pydantic is slow to import

    if not sent.question.workspace.shows_all:
        return Consultation(faults=[TOO_MUCH_TO_SHOW])
    cost = Cost()
    while True:
        question = sent.question
        consultation = consult(model, question.prompt, partial(read_step, question=question))
        cost += consultation.cost
        if not (isinstance(consultation.error, PromptTooLongError) and (smaller := question.workspace.smaller())):
            return replace(consultation, cost=cost)
        seen = {statement: belief for statement, belief in _shown(smaller).items() if statement in question.seen}
        sent.question = replace(question, workspace=smaller, seen=seen)
