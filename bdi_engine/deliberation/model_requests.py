"""The queue of questions for a model. The agent never blocks on one while it serves a desire.

A desire that needs the model joins the backlog. When no other work is left it is *granted* a turn and served again, and
then sends its question, which a thread of its own takes to the model. When the answer is in, the desire is *released*
and served a third time. Grants and releases go in the order of desires, never in the order in which answers come.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.embedding import Embedder
from bdi_engine.deliberation.model import Consultation, Model
from bdi_engine.desires.desire import Desire
from bdi_engine.rdf.terms import Term, text_of
from bdi_engine.threads import run_in_pool

T = TypeVar("T")
Job: TypeAlias = Callable[[Model], Consultation[T]]


class QueuePosition(NamedTuple):
    """The sort key of a desire in the queue. The lowest goes first."""

    minus_urgency: float
    deadline: float
    things: tuple[str, ...]
    goal: Term
    desire: Term


@dataclass(eq=False)
class ModelRequest:
    """One question that has been sent to a model, and later its result."""

    place: QueuePosition = QueuePosition(0, 0, (), "", "")  # noqa: RUF009
    fingerprint: str = ""
    context: Any = None  # what the asker wants back with the answer
    answered_before: int = 0  # how many answers had been collected when it was sent
    done: threading.Event = field(default_factory=threading.Event)
    result: Consultation[Any] | BaseException | None = None
    arrived: float = math.inf
    compressing: bool = False
    own_work: bool = True  # nothing but the agent's effects has changed the world since it was sent
    collected: bool = False
    released: bool = False
    postponed: bool = False

    @property
    def consultation(self) -> Consultation[Any]:
        """The result. An exception from a user's model class is raised here, on the agent's thread, to be seen."""
        if isinstance(self.result, BaseException):
            raise self.result
        assert self.result is not None
        return self.result


class ModelRequests:
    """Tracks each desire's question from the backlog to its answer.

    `limited` gives the model for one question. Only the jobs leave the agent's thread.
    """

    def __init__(self, name: str, limited: Callable[[], Model], on_answer: Callable[[], object]) -> None:
        self.name = name
        self.load: float | None = None  # of a live agent
        self.confidence = 1.0  # of the last answer
        self.has_listeners: Callable[[], bool] = lambda: False  # to the decisions that come of the answers
        self.backlog: dict[Term, QueuePosition] = {}
        self.awaited: set[Term] = set()  # those of the backlog on which a conversation awaits an answer
        # Those reopened by what came of other answers go last, or each further answer would reopen them again.
        self.reopened: set[Term] = set()
        self.granted: set[Term] = set()
        self.sent: dict[Term, ModelRequest] = {}
        self.unanswered: dict[Term, tuple[str, float]] = {}  # the question that got no usable answer, and when
        self.outdated: dict[Term, Any] = {}  # the context of the answer that came too late, until the next is sent
        self.answered = 0
        self.embedder: Embedder | None = None
        self._limited, self._on_answer = limited, on_answer

    def ask(self, desire: Desire, fingerprint: str, job: Job[T]) -> Consultation[T] | None:
        """Queue or send a question, and return None until its answer is in. The job must not touch the store."""
        request = self.arrived(desire)
        if request and request.fingerprint == fingerprint:
            del self.sent[desire.iri]
            if request.consultation.answer is None:
                self.give_up(desire, fingerprint)
            return request.consultation
        if request:
            self.discard(desire)
        if self.has_turn(desire):
            self.send(desire, ModelRequest(self.place_of(desire), fingerprint), job)
        return None

    def place_of(self, desire: Desire) -> QueuePosition:
        minus_urgency = math.inf if desire.iri in self.reopened else -desire.urgency
        deadline = math.inf if desire.deadline is None else desire.deadline
        return QueuePosition(minus_urgency, deadline, tuple(map(text_of, desire.things)), desire.goal.iri, desire.iri)

    def arrived(self, desire: Desire) -> ModelRequest | None:
        """Return a desire's request if its answer has been released."""
        request = self.sent.get(desire.iri)
        return request if request and request.released else None

    def has_turn(self, desire: Desire) -> bool:
        """Return whether a desire may send its question now. If not, it is queued and will be served again."""
        if desire.iri in self.granted:
            return True
        if desire.iri not in self.sent:
            self.backlog[desire.iri] = self.place_of(desire)
        return False

    def send(self, desire: Desire, request: ModelRequest, job: Job[Any]) -> None:
        """Use a granted turn to send a question, unless the same one has already got no usable answer."""
        self.granted.remove(desire.iri)
        self.reopened.discard(desire.iri)
        if self.unanswered.get(desire.iri, ("",))[0] == request.fingerprint:
            return
        self.unanswered.pop(desire.iri, None)
        self.sent[desire.iri], request.answered_before = request, self.answered
        start(request, job, self._limited(), self._on_answer)

    def discard(self, desire: Desire) -> None:
        """Drop an answer that is out of date, and queue the desire again."""
        self.outdated[desire.iri] = self.sent.pop(desire.iri).context
        self.backlog[desire.iri] = self.place_of(desire)

    def give_up(self, desire: Desire, fingerprint: str) -> None:
        """Note that a question got no usable answer, so that it is not sent again unchanged."""
        self.unanswered[desire.iri] = (fingerprint, time.monotonic())

    def postpone(self, request: ModelRequest, priority: float) -> None:
        """Let the answers on all that is more urgent than this be acted on first."""
        request.place = request.place._replace(minus_urgency=-priority)
        request.released, request.postponed = False, True


def at_once(model: Model, settings: Controller) -> int:
    """Return how many calls may be under way together, by the agent's settings and the model's own limit."""
    return min(settings.calls_at_once, getattr(model, "at_once", None) or settings.calls_at_once)


def start(request: ModelRequest, job: Job[Any], model: Model, on_answer: Callable[[], object] = lambda: None) -> None:
    """Run a job on another thread, and leave its result or exception in the request."""

    def work() -> None:
        try:
            request.result = job(model)
        except BaseException as error:
            request.result = error
        request.arrived = time.monotonic()
        request.done.set()
        on_answer()

    run_in_pool(work)
