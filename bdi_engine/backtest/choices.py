"""Stands in for a model, with the answers that it gave to the same questions. No model is asked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from bdi_engine.attention.workspace import Workspace
from bdi_engine.backtest.work import Things, Work
from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.definition.topics.learning import STOP, WAIT
from bdi_engine.deliberation.choice import REJECTED
from bdi_engine.deliberation.model import Consultation, Model, Prompt, Reply
from bdi_engine.deliberation.model_requests import Job, ModelRequest, ModelRequests
from bdi_engine.deliberation.question import Answer, Question
from bdi_engine.desires.desire import Desire
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ChoiceRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status


class _Choice(NamedTuple):
    """A model's recorded answer."""

    desire: Term
    at: datetime
    question: tuple[str, frozenset[Term]] | None  # the guidance, and the plans or tasks on offer. None if not known.
    said: dict[str, Any]  # a decision as the record has it or, of a step, its `step`, `outcome`, `values` and `then`
    reason: str
    cites: Iterable[Term]


class RecordedModel:
    """The recorded answers that have not been used. As a `Model` it only has a name."""

    at_once = 1  # so no answer is out of date when it comes

    def __init__(self, old: Work, new: Work) -> None:
        self._old, self._new, self.name = old, new, "the recorded model"
        self._definitions = PastDefinitions(old.mind.record)
        self.unused: dict[Things, list[_Choice]] = defaultdict(list)
        for choice in self._choices():
            self.unused[old.things(choice.desire)].append(choice)

    def reply(self, prompt: Prompt) -> Reply:
        raise AssertionError("A backtest sends no prompt.")

    def due_for(self, desire: Desire) -> list[_Choice]:
        """Return the answers that a desire may have now: those given by now, and those to a question yet to arise."""
        now, desires = self._new.mind.record.now, self._old.journal.desires
        choices = self.unused.get(self._new.things(desire.iri), ())
        return [one for one in choices if one.at <= now or desires[one.desire].start > now]

    def answer(self, desire: Desire, request: ModelRequest) -> object:
        """Return the first recorded answer to a request's question, or None."""
        is_plan = isinstance(getattr(request.context, "seen", None), Question)
        asked = request.context.seen if is_plan else request.context.question
        if is_plan:
            offered, guidance = {option.plan: option for option in asked.options}, asked.guidance
        else:
            offered, guidance = {offer.task.iri: offer for offer in asked.offers}, asked.goal.guidance or ""
        for choice in self.due_for(desire):
            chosen = choice.said.get("plan" if is_plan else "step", "")
            if choice.question in (None, (guidance, frozenset(offered))) and (chosen is None or chosen in offered):
                self.unused[self._new.things(desire.iri)].remove(choice)
                build = _plan_answer if is_plan else _step_answer
                return build(choice, offered.get(chosen), self._cited(choice, asked.workspace))
        return None

    def _cited(self, choice: _Choice, workspace: Workspace) -> list[Term]:
        """Return the beliefs of a new workspace that say what an old answer cited."""
        cited = {statement for belief in choice.cites for statement in self._old.journal.said.read(belief)}
        return [belief for belief in workspace.beliefs if not cited.isdisjoint(self._new.journal.said.read(belief))]

    def _choices(self) -> Iterator[_Choice]:
        journal, desires = self._old.journal, self._old.mind.desires
        for row in sorted(journal.choices.where(decided_by="model"), key=lambda row: number_of(row.process)):
            if row.workspace and (choice := self._recorded(row)):
                self.name = row.decider or self.name
                yield choice
        for desire in map(desires.get, desires.with_status(Status.UNAPPROVED)):  # recorded only once it is approved
            if (held := desire.choice) and held.get("by") == "model" and not held["decision"].get("cached"):
                at, said = datetime.fromisoformat(held["workspace"]["at"]), held["decision"]
                yield _Choice(desire.iri, at, _question(said), said, held["reason"], held["cites"])

    def _recorded(self, row: ChoiceRow) -> _Choice | None:
        journal = self._old.journal
        process = journal.processes[row.process]
        assert row.workspace
        assert process.trigger
        at = datetime.fromisoformat(row.workspace.read().get("at") or process.at.isoformat())
        choice = _Choice(process.trigger, at, None, {}, row.reason or "", row.cites)
        if row.exploring and (row.step or row.outcome in (WAIT, STOP)):
            asked, version = row.exploring.read(), self._definitions.latest_use(at)
            goal = self._old.mind.versions[version].goals.get(journal.desires[choice.desire].goal) if version else None
            question = (goal and goal.guidance) or "", frozenset(task for task, _ in asked["outlooks"])
            said = {"step": row.step, "outcome": row.outcome, "then": asked.get("then")}
            return choice._replace(question=question, said=said | {"values": row.arguments and row.arguments.read()})
        if row.decision and not (said := row.decision.read()).get("cached"):
            return choice._replace(question=_question(said), said=said)
        if row.outcome == REJECTED:  # then only the rejection says which plan it was
            answers = journal.answers.where(desire=choice.desire)
            plans = [one.plan for one in answers if one.verb == "reject" and one.at == process.at]
            return choice._replace(said={"plan": plans[0]}) if plans else None
        return None


class RecordedRequests(ModelRequests):
    """Lets only those desires ask that the record has an answer for. The others stay undecided."""

    def __init__(self, model: RecordedModel, on_answer: Callable[[], object]) -> None:
        super().__init__(model.name, self._model, on_answer)
        self._recorded = model

    def has_turn(self, desire: Desire) -> bool:
        return bool(self._recorded.due_for(desire)) and super().has_turn(desire)

    def send(self, desire: Desire, request: ModelRequest, job: Job[Any]) -> None:
        if answer := self._recorded.answer(desire, request):
            super().send(desire, request, lambda _: Consultation(answer))
        else:
            self.granted.remove(desire.iri)

    def _model(self) -> Model:
        return self._recorded


def _question(decision: dict[str, Any]) -> tuple[str, frozenset[Term]] | None:
    asked = decision.get("asked")
    return (asked["guidance"], frozenset(option["plan"] for option in asked["options"])) if asked else None


def _plan_answer(choice: _Choice, option: Any, cites: list[Term]) -> Answer:
    said, answer = choice.said, Answer(option, choice.reason, tuple(cites))
    promises = tuple(promise["plan"] for promise in said.get("promises", ()))
    return replace(answer, confidence=said.get("stated"), speech=said.get("speech") or "", promises=promises)


def _step_answer(choice: _Choice, offer: Any, cites: list[Term]) -> object:
    from bdi_engine.deliberation.exploring_answers import StepAnswer  # pydantic is slow to import

    said = choice.said
    return StepAnswer(
        offer.task.name if offer else said["outcome"], choice.reason, cites, said["values"] or {}, said["then"]
    )
