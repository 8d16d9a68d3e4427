"""A model's judgement on a desire: from the cache, or asked for and checked when it comes."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace

from bdi_engine.deliberation.cost import Cost, charge
from bdi_engine.deliberation.decision import decision_in, is_intact
from bdi_engine.deliberation.embedding import Embedder
from bdi_engine.deliberation.freshness import SentQuestion, last_change
from bdi_engine.deliberation.history import History
from bdi_engine.deliberation.looking import Look, look_at, with_findings
from bdi_engine.deliberation.model import Consultation, Model, ModelError, PromptTooLongError, consult
from bdi_engine.deliberation.model_requests import ModelRequest, ModelRequests
from bdi_engine.deliberation.prompt import INSTRUCTIONS, prompt_for
from bdi_engine.deliberation.question import Answer, Question
from bdi_engine.deliberation.recalling import settings_of
from bdi_engine.deliberation.similarity import most_similar, with_similar
from bdi_engine.deliberation.summary import summarise
from bdi_engine.deliberation.workspace import TOO_MUCH_TO_SHOW, digest
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires


@dataclass(frozen=True)
class ModelResponse:
    """The result of asking a model about a desire: an answer, or why there is none."""

    question: Question  # as the model saw it
    answer: Answer | None
    cost: Cost
    faults: tuple[str, ...] = ()  # of the answers that were sent back, and of the last if there is none
    outdated: int = 0  # how many answers in a row, with this one, were out of date
    has_looked: bool = False  # it asked to look closer, and will be asked again
    to_cache: Json | None = None
    cached_from: str | None = None
    request: ModelRequest | None = None


@dataclass
class _Context:
    """What is kept with a request until its answer comes."""

    asked: SentQuestion
    seen: Question  # after a summary or a cut, and with what was found
    looks: tuple[Look, ...] = ()


def answer_to(model: Model, question: Question, instructions: str = INSTRUCTIONS) -> Consultation[Answer]:
    """Ask a model a question, and wait for its checked answer."""
    from bdi_engine.deliberation.replies import read_answer  # pydantic is slow to import

    return consult(model, prompt_for(question, instructions), lambda text: read_answer(text, question))


def _judge(model: Model, embedder: Embedder | None, request: ModelRequest) -> Consultation[Answer]:
    """Summarise the workspace and ask the question, with less if it is too long. Runs on a thread of its own."""
    context: _Context = request.context
    question = context.seen
    found = question.workspace
    if not question.workspace.shows_all:
        return Consultation(faults=[TOO_MUCH_TO_SHOW])
    try:
        similar = most_similar(embedder, question) if embedder else []
    except ModelError as error:
        return Consultation(faults=[str(error)], error=error)
    request.compressing = bool(question.workspace.overflow)
    workspace, summary = summarise(model, question.workspace, question.prefixes, question.guidance)
    request.compressing, cost = False, summary.cost
    if summary.unreachable:
        return Consultation(faults=summary.faults, cost=cost, error=summary.error)
    while True:
        whole = replace(workspace, findings=found.findings, labels=found.labels, senders=found.senders)
        context.seen = replace(question, workspace=with_similar(whole, found.reserve, similar, question.prefixes))
        consultation = answer_to(model, context.seen)
        cost += consultation.cost
        if not (isinstance(consultation.error, PromptTooLongError) and (smaller := workspace.smaller())):
            return replace(consultation, cost=cost)
        workspace = smaller


class Judge:
    """Gets a desire's answer from the cache or from the model."""

    def __init__(self, desires: Desires, requests: ModelRequests) -> None:
        self._desires, self._requests = desires, requests

    def poll(self, desire: Desire, question: Question, history: History) -> ModelResponse | None:
        """Return the answer that has arrived or is cached, else send the question and return None.

        Call it only for a desire whose answer has arrived, or whose turn it is to ask.
        """
        requests = self._requests
        if request := requests.arrived(desire):
            return self._receive(desire, question, request)
        if cached := self._from_cache(desire, question, history):
            requests.granted.remove(desire.iri)
            return cached
        before = requests.outdated.pop(desire.iri, None)
        lapses, looks = (before.asked.lapses, before.looks) if isinstance(before, _Context) else ((), ())
        beliefs, workspace = self._desires.beliefs, with_findings(self._desires.beliefs, question.workspace, looks)
        may_look = bool(workspace.groups) and len(looks) < settings_of(self._desires).looks
        citable = (*workspace.beliefs, *(workspace.reserve.beliefs if workspace.reserve else ()))
        asked = SentQuestion(question, {iri: beliefs.held(iri) for iri in citable}, last_change(self._desires), lapses)
        context = _Context(asked, replace(question, workspace=workspace, may_look=may_look), looks)
        sent = ModelRequest(requests.place_of(desire), question.fingerprint, context)
        requests.send(desire, sent, lambda model: _judge(model, requests.embedder, sent))
        return None

    def _receive(self, desire: Desire, question: Question, request: ModelRequest) -> ModelResponse | None:
        requests, consultation, context = self._requests, request.consultation, request.context
        if not isinstance(context, _Context):  # it answers another kind of question
            requests.discard(desire)
            del requests.outdated[desire.iri]
            return None
        asked, answer = context.asked, consultation.answer
        if answer and answer.look:
            context.looks += (look_at(context.seen.workspace, question.prefixes, *answer.look),)
            request.own_work = False  # so that it is not taken for a clash with other questions
            requests.discard(desire)
            return ModelResponse(question, None, consultation.cost, has_looked=True)
        if later := asked.outdated(self._desires, desire, question, answer, own_work=request.own_work):
            context.asked = later
            requests.discard(desire)
            return ModelResponse(question, None, consultation.cost, outdated=len(later.lapses))
        response = ModelResponse(context.seen, answer, consultation.cost, tuple(consultation.faults), request=request)
        if answer is None:
            requests.give_up(desire, question.fingerprint)
            return response
        said = [digest(statement) for belief in answer.cites for statement in asked.held[belief].statements]
        return replace(response, to_cache={"key": self._key(desire, asked.question), "cites": said})

    def _from_cache(self, desire: Desire, question: Question, history: History) -> ModelResponse | None:
        """Return an earlier answer to the same question, if there is one.

        The beliefs may be new ones that say the same, so what was cited is found again by what it says.
        """
        record, beliefs = self._desires.record, self._desires.beliefs
        kept = history.answer_to(self._key(desire, question))
        if not (kept and is_intact(record, kept.process)):
            return None
        by_content = {
            digest(s): belief for belief in question.workspace.beliefs for s in beliefs.held(belief).statements
        }
        if not by_content.keys() >= set(kept.cites):
            return None
        said = decision_in(record, kept.process)
        answer = Answer(
            next((option for option in question.options if option.plan == said["plan"]), None),
            record.journal.choices[kept.process].reason or "",
            tuple(dict.fromkeys(by_content[content] for content in kept.cites)),
            said["stated"],
            said["summary"],
            said["speech"],
            tuple(said["constraints"]),
            tuple(promise["plan"] for promise in said["promises"]),
        )
        charge(record, None, cost := Cost(cached=1))
        return ModelResponse(question, answer, cost, cached_from=kept.process)

    def _key(self, desire: Desire, question: Question) -> str:
        """Return a question's cache key.

        It covers all but the time, the names of its beliefs, episodes and calls with no result.
        """
        workspace = question.workspace
        sources = sorted({excerpt.source or "" for excerpt in (*workspace.matched, *workspace.slots)})
        whose = [self._requests.name, desire.goal.iri, question.goal_label, desire.key]
        news = [one.node for one in workspace.recalled if one.kind != "episode" and (one.terms or one.reason)]
        told = [question.trends, [one.iri for one in question.commitments], question.awaited, sorted(news)]
        told += [question.speaks]
        return digest([whose, question.fingerprint, sources, told, [astuple(option) for option in question.options]])
