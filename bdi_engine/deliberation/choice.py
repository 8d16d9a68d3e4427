"""Who chooses among the applicable plans, and the record of that choice."""

from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

from bdi_engine.attention.workspace import Recollection, Workspace
from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.checks import checked
from bdi_engine.deliberation.commitments import Commitments
from bdi_engine.deliberation.cost import Cost, note_cost
from bdi_engine.deliberation.decision import decision_in, seal
from bdi_engine.deliberation.freshness import MOST_OVERTAKEN
from bdi_engine.deliberation.history import History
from bdi_engine.deliberation.judging import Judge, ModelResponse
from bdi_engine.deliberation.letters import draft_letters
from bdi_engine.deliberation.model_requests import ModelRequests
from bdi_engine.deliberation.question import Option, Question
from bdi_engine.deliberation.recalling import note_episode
from bdi_engine.deliberation.watching import watch
from bdi_engine.deliberation.workspace import attend
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Applicable, Options, covered_values
from bdi_engine.desires.passed_over import options_not_taken
from bdi_engine.journal.schema import ChoiceRow, Document
from bdi_engine.rdf.sparql.tree import Bind, Call, walk
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import digest

WAITED, UNSURE, OUTDATED = "wait", "an answer with too little confidence", "an answer that the world had overtaken"
LAPSED, REJECTED = "an answer that lapsed before it was acted on", "an answer that a person rejected"
LOOKED = "a request to look closer"
OUTRUN = "the world changes faster than the model answers"

_REASONS = {
    "priority": "Of the plans that applied, this one had the highest priority.",
    "model": "The goal takes judgement, and a model gave it.",
    "person": "A person gave the word.",
}
_COMMITMENTS_SHOWN = 5


def _option_digest(desire: Desire, option: Applicable) -> str:
    return digest(option.name, repr(sorted(covered_values(desire, option).items())))


def _left_to_a_person(why: str, desire: Desire, options: Options) -> str:
    """Return the `waited_on` value of a question that is left to a person.

    It ignores the beliefs, or each change would ask the model again until it happened to be sure.
    """
    return f"{why} {digest(desire.goal.guidance or '', *(option.name for option in options.applicable))}"


class Chooser:
    """Chooses among a desire's applicable plans, and records the choice. With no `requests` there is no model."""

    def __init__(self, desires: Desires, conditions: Conditions, requests: ModelRequests | None) -> None:
        self._desires, self._conditions, self._beliefs = desires, conditions, desires.beliefs
        self._record, self._commitments = desires.record, Commitments(desires.record)
        self._settings = desires.versions.current.controller if desires.versions.current else Controller()
        self.requests = requests

    def choose(self, desire: Desire, options: Options) -> Applicable | None:
        """Return the plan to take, or None if that takes a judgement that nobody has given yet."""
        if not desire.goal.guidance:
            desire.choice = None
            return options.applicable[0]
        if not self.standing_choice(desire, options):
            self.drop_choice(desire, options, LAPSED)
            desire.choice = self._ask(desire, options)
        return self.standing_choice(desire, options)

    def drop_choice(self, desire: Desire, options: Options, outcome: str) -> None:
        """Clear a desire's choice. A model's answer that was never acted on is recorded, with its reason and cost."""
        choice, desire.choice = desire.choice, None
        if choice and choice.get("by") == "model":
            self._record_round(desire, options, {n: v for n, v in choice.items() if n != "decision"}, outcome)

    def standing_choice(self, desire: Desire, options: Options) -> Applicable | None:
        """Return the option chosen earlier, unless its values, or what the judgement rested on, have changed."""
        choice, belief_base, now = desire.choice, self._beliefs.belief_base, self._record.now
        if not choice or choice["guidance"] != desire.goal.guidance:
            return None
        if "seen" in choice and not set(self.reports_on(desire)) <= set(choice["seen"]):
            return None
        for belief, statements in choice["cites"].items():
            for statement in map(tuple, statements):
                if not belief_base.belief(belief).valid(statement, now) or statement not in self._beliefs.world:
                    return None
        return next(
            (option for option in options.applicable if _option_digest(desire, option) == choice["option"]), None
        )

    def reports_on(self, desire: Desire) -> list[str]:
        """Return a digest of each loaded statement about a desire's things. A new one voids a person's choice."""
        statements = (one for thing in desire.key for one in self._beliefs.world.match(thing, None, None))
        supported = ((one, self._beliefs.support(one)) for one in statements)
        return sorted(digest(*one) for one, belief in supported if belief and belief.state.origin == "load")

    def question(self, desire: Desire, options: Options, *, with_reserve: bool = False) -> tuple[Question, Json]:
        """Return what the model or person is shown, and the desire's attention memory after showing it."""
        goal, evaluation = desire.goal, self._desires.evaluation
        wanted = self._conditions.wanted(goal, desire.key) or []
        solutions = [*wanted, *(option.solution for option in options.applicable)]
        shown = [found for pattern in goal.show for found in pattern.solve(evaluation, desire.bindings).solutions]
        # Those that an answer is checked against are always told. The others compete for a slot.
        plans, commitments = {plan.iri for plan in goal.plans}, self._commitments.about(desire.things)
        binding = [one for one in commitments if one.plan in plans][:_COMMITMENTS_SHOWN]
        others = [one for one in commitments if one not in binding][:_COMMITMENTS_SHOWN]
        workspace, memory = attend(
            self._desires,
            desire,
            matched=[statement for solution in solutions for statement in solution.listed],
            shown=[statement for solution in shown for statement in solution.statements],
            recollections=[
                Recollection("commitment", one.iri, "An open commitment, for", one.about, one.text) for one in others
            ],
            load=self.requests.load if self.requests else None,
            with_reserve=with_reserve,
        )
        offered, prefixes = list(map(self._offer, options.applicable)), self._record.prefixes()
        speaks = self._settings.uses_speech(goal.iri, plans) or bool(self.requests and self.requests.has_listeners())
        told = (self._history(desire).trends, binding, self._is_awaited(desire), speaks)
        return Question(goal.label, desire.things, goal.guidance or "", workspace, offered, prefixes, *told), memory

    def judgement(
        self, desire: Desire, option: Applicable | None, workspace: Workspace, cites: Iterable[Term], **said: str | None
    ) -> Json:
        """Return a judgement in the form of `Desire.choice`.

        `said` has who it is `by`, the `decider`, their `reason`, and a person's `word`.
        """
        held = {belief: self._beliefs.held(belief).statements for belief in cites}
        option_name, guidance = _option_digest(desire, option) if option else None, desire.goal.guidance
        return {**said, "option": option_name, "guidance": guidance, "cites": held, "workspace": workspace.to_json()}

    def record(self, desire: Desire, options: Options, taken: Applicable | None, choice: Json | None) -> Term:
        """Record the process that chose `taken`, or with None the deliberation that chose nothing. Return its node."""
        record = self._record
        by: Any = choice["by"] if choice else "priority"
        others = options_not_taken(self._desires, desire, options, taken)
        why = _REASONS[by] if taken else "A model was asked, and no plan was taken up."
        process = record.new_process("intention" if taken else "deliberation", why, desire.iri)
        record.journal.choices.put(ChoiceRow(process, by, options=Document.of(others) if others else None))
        if choice:
            self._record_judgement(desire, process, taken, choice)
        return process

    def concluded(self, desire: Desire, frame: IntentionFrame, *, finished: bool) -> None:
        """Follow up an intention that has ended. If it finished, settle and make commitments, and draft letters."""
        desires, record = self._desires, self._record
        desires.log.alert |= not finished and not desire.ending
        letters = desires.versions[frame.version].controller.letters
        if not (desire.goal.guidance or letters or self._commitments.count):
            return
        process = record.journal.intentions[frame.intention].process
        if decision := decision_in(record, process):
            record.events.note_outcome(process)
        if not finished:
            if decision:
                self._history(desire).note_failure()
            return
        self._commitments.keep(frame.plan, desire.things)
        if desire.goal.guidance:
            self._history(desire).note_progress()
        promised = {one.plan for one in self._commitments.about(desire.things)} if decision else ()
        for promise in decision.get("promises", ()):
            if promise["plan"] not in promised:
                self._commitments.make(promise["text"], desire.things, process, plan=promise["plan"])
        draft_letters(desires, desire, frame, letters.get(frame.plan, ()))

    def _record_judgement(self, desire: Desire, process: Term, taken: Applicable | None, choice: Json) -> None:
        """Add to a recorded choice who made it, why, on what grounds and at what cost."""
        said = {"decider": choice.get("decider"), "reason": choice.get("reason"), "answer": choice.get("word")}
        if "workspace" in choice:
            seen = tuple(dict.fromkeys(Workspace.from_json(choice["workspace"]).beliefs))
            said |= {"workspace": Document.of(choice["workspace"]), "reasons_upon": seen, "cites": (*choice["cites"],)}
        self._record.journal.choices.update(process, **{name: value for name, value in said.items() if value})
        if "cost" in choice:
            note_cost(self._record, process, Cost(*choice["cost"]))
        if "decision" in choice or (taken and "workspace" in choice):
            self._record_decision(desire, process, taken, choice)

    def _record_decision(self, desire: Desire, process: Term, taken: Applicable | None, choice: Json) -> None:
        carried = [one.iri for one in self._commitments.about(desire.things, _COMMITMENTS_SHOWN)]
        decision = {"priority": desire.urgency, "plan": taken and taken.plan.iri, **choice.get("decision", {})}
        version = self._desires.version_of(desire) or self._desires.versions.current_node
        decision |= {"things": desire.things, "carried": carried, "urgency": desire.urgency, "version": version}
        decision["seal"] = seal(choice.get("workspace"), decision)
        self._record.journal.choices.update(process, decision=Document.of(decision))
        self._history(desire).note(process, taken.plan.iri if taken else None, choice.get("cache"))
        if taken:
            note_episode(self._desires, desire)
        elif decision["plan"]:
            return  # it is no decision until a person has made it
        self._record.header["decision"] = process
        self._record.events.note_decision(process)
        if not taken:
            self._record.events.note_outcome(process)

    def _ask(self, desire: Desire, options: Options) -> Json | None:
        """Move a desire's question to the model one step on. Return a choice once there is one to act on."""
        requests, history = self.requests, self._history(desire)
        if desire.waited_on:
            if desire.waited_on in {_left_to_a_person(why, desire, options) for why in (UNSURE, OUTRUN)}:
                return None
            question = self.question(desire, options)[0]
            if question.fingerprint == desire.waited_on:
                watch(self._desires, desire, question.workspace)
                return None
            desire.waited_on = None
        if not requests:
            return None
        if not (requests.arrived(desire) or requests.has_turn(desire)):
            if desire.iri in requests.backlog and self._is_awaited(desire):
                requests.awaited.add(desire.iri)
            return None
        with_reserve = requests.embedder is not None and not requests.arrived(desire)
        question, memory = self.question(desire, options, with_reserve=with_reserve)
        response = Judge(self._desires, requests).poll(desire, question, history)
        if response is None:
            return None
        choice: Json = {"by": "model", "decider": requests.name, "cost": astuple(response.cost)}
        if response.has_looked:
            self._record_round(desire, options, choice, LOOKED)
            return None
        if response.outdated:  # what it saw and said may since have been erased, and bears on nothing
            self._record_round(desire, options, choice, OUTDATED)
            if response.outdated >= MOST_OVERTAKEN:
                del requests.backlog[desire.iri]
                desire.waited_on = _left_to_a_person(OUTRUN, desire, options)
                self._record.events.note("desire", desire.iri, desire.status)  # it now waits for a person
                self._desires.log.model_faults[desire] = f"{OUTRUN.capitalize()}, so a person must decide."
            return None
        return self._check_answer(desire, options, question, memory, response, choice)

    def _check_answer(
        self, desire: Desire, options: Options, now: Question, memory: Json, response: ModelResponse, choice: Json
    ) -> Json | None:
        """Check a model's answer. Return it as a choice if it can be acted on, else record or postpone it."""
        answer, faults, requests = response.answer, self._desires.log.model_faults, self.requests
        assert requests
        plan = answer.choice.plan if answer and answer.choice else None
        option = next((option for option in options.applicable if option.plan.iri == plan), None)
        cites, reason = (answer.cites, answer.reason) if answer else ((), None)
        choice |= self.judgement(desire, option, response.question.workspace, cites, reason=reason)
        if answer is None:
            del requests.sent[desire.iri]
            faults[desire] = response.faults[-1]
            self._record_round(desire, options, choice, f"no usable answer: {faults[desire]}")
            return None
        faults.pop(desire, None)
        decision = checked(self._settings, now, answer, {plan.iri for plan in desire.goal.plans}, desire.urgency)
        decision |= {
            "sent_back": len(response.faults),
            "cached": response.cached_from,
            "asked": response.question.to_json(),
        }
        is_sure = decision["confidence"] >= self._settings.confidence_floor
        if is_sure and decision.get("yielded") and response.request and not response.request.postponed:
            requests.postpone(response.request, decision["priority"])
            return None
        desire.memory, requests.confidence = memory, decision["confidence"]
        choice |= {"decision": decision, "cache": response.to_cache}
        requests.sent.pop(desire.iri, None)
        if option and is_sure:
            return choice
        self._record_round(desire, options, choice, UNSURE if option else WAITED)
        desire.waited_on = _left_to_a_person(UNSURE, desire, options) if option else now.fingerprint
        if option:
            self._record.events.note("desire", desire.iri, desire.status)  # it now waits for a person
        else:
            watch(self._desires, desire, now.workspace)
        return None

    def _record_round(self, desire: Desire, options: Options, choice: Json, outcome: str) -> None:
        self._record.journal.choices.update(self.record(desire, options, None, choice), outcome=outcome)

    def _offer(self, option: Applicable) -> Option:
        plan, promised = option.plan, self._settings.promises.get(option.plan.iri, ())
        labels = {p.iri: p.label for goal in self._desires.goals.values() for p in goal.plans if p.iri in promised}
        # A bare NOW() or UUID() tells nothing, and would make every answer late and every question new.
        binds = (node for node in walk(plan.context.tree) if isinstance(node, Bind))
        idle = {bind.variable for bind in binds if isinstance(bind.expression, Call) and not bind.expression.arguments}
        values = {name: term for name, term in option.solution.named.items() if name not in idle}
        return Option(plan.iri, plan.name, plan.label, plan.comment, values, labels)

    def _is_awaited(self, desire: Desire) -> bool:
        pattern = self._settings.conversations.get(desire.goal.iri)
        if pattern and pattern.solve(self._desires.evaluation, desire.bindings).solutions:
            return True
        return bool(self._commitments.answers_awaited) and any(c.answer for c in self._commitments.about(desire.things))

    def _history(self, desire: Desire) -> History:
        return History(self._record, desire, self._settings)
