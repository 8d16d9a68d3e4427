"""The questions that are with a model, or wait their turn. The agent never waits inside a desire for one of them.

A desire that needs the model joins the backlog. Once all else is at rest it is *granted* a turn and served again, and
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
from bdi_engine.deliberation.model import Consultation, Model
from bdi_engine.desires.desire import Desire
from bdi_engine.rdf.terms import Term, text_of

T = TypeVar("T")
Job: TypeAlias = Callable[[Model], Consultation[T]]


class Place(NamedTuple):
    """In the order of desires."""

    unhurried: float  # minus the urgency
    deadline: float
    things: tuple[str, ...]
    goal: Term
    desire: Term


@dataclass(eq=False)
class ModelRequest:
    place: Place = Place(0, 0, (), "", "")  # noqa: RUF009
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
        """A fault in a user's own model class is raised on the agent's thread, where someone hears of it."""
        if isinstance(self.result, BaseException):
            raise self.result
        assert self.result is not None
        return self.result


class ModelRequests:
    """`limited` gives the model for one question. Only the jobs leave the agent's thread."""

    def __init__(self, name: str, limited: Callable[[], Model], on_answer: Callable[[], object]) -> None:
        self.name = name
        self.load: float | None = None  # of a live agent
        self.confidence = 1.0  # of the last answer
        self.backlog: dict[Term, Place] = {}
        self.awaited: set[Term] = set()  # those of the backlog on which a conversation awaits an answer
        # Those reopened by what came of other answers go last, or each further answer would reopen them again.
        self.reopened: set[Term] = set()
        self.granted: set[Term] = set()
        self.sent: dict[Term, ModelRequest] = {}
        self.unanswered: dict[Term, tuple[str, float]] = {}  # the question that got no usable answer, and when
        self.outdated: dict[Term, Any] = {}  # the context of the answer that came too late, until the next is sent
        self.answered = 0
        self._limited, self._on_answer = limited, on_answer

    def ask(self, desire: Desire, fingerprint: str, job: Job[T]) -> Consultation[T] | None:
        """None until the answer is in. The job must not touch the store."""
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

    def place_of(self, desire: Desire) -> Place:
        unhurried = math.inf if desire.iri in self.reopened else -desire.urgency
        deadline = math.inf if desire.deadline is None else desire.deadline
        return Place(unhurried, deadline, tuple(map(text_of, desire.things)), desire.goal.iri, desire.iri)

    def arrived(self, desire: Desire) -> ModelRequest | None:
        request = self.sent.get(desire.iri)
        return request if request and request.released else None

    def has_turn(self, desire: Desire) -> bool:
        """If not, it will be served again when it has."""
        if desire.iri in self.granted:
            return True
        if desire.iri not in self.sent:
            self.backlog[desire.iri] = self.place_of(desire)
        return False

    def send(self, desire: Desire, request: ModelRequest, job: Job[Any]) -> None:
        self.granted.remove(desire.iri)
        self.reopened.discard(desire.iri)
        if self.unanswered.get(desire.iri, ("",))[0] == request.fingerprint:
            return
        self.unanswered.pop(desire.iri, None)
        self.sent[desire.iri], request.answered_before = request, self.answered
        start(request, job, self._limited(), self._on_answer)

    def discard(self, desire: Desire) -> None:
        """Its answer came too late."""
        self.outdated[desire.iri] = self.sent.pop(desire.iri).context
        self.backlog[desire.iri] = self.place_of(desire)

    def give_up(self, desire: Desire, fingerprint: str) -> None:
        self.unanswered[desire.iri] = (fingerprint, time.monotonic())

    def postpone(self, request: ModelRequest, priority: float) -> None:
        """Let the answers on all that is more urgent than this be acted on first."""
        request.place = request.place._replace(unhurried=-priority)
        request.released, request.postponed = False, True


def at_once(model: Model, settings: Controller) -> int:
    return min(settings.calls_at_once, getattr(model, "at_once", None) or settings.calls_at_once)


def start(request: ModelRequest, job: Job[Any], model: Model, on_answer: Callable[[], object] = lambda: None) -> None:
    def work() -> None:
        try:
            request.result = job(model)
        except BaseException as error:
            request.result = error
        request.arrived = time.monotonic()
        request.done.set()
        on_answer()

    # As a daemon, so that a service that never answers cannot keep the program from ending.
    threading.Thread(target=work, name="bdi model", daemon=True).start()
