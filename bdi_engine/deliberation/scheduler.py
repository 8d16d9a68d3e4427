"""Schedules the questions for a model: their order, how many go at once, and a run's caps."""

from __future__ import annotations

import heapq
import threading
from collections.abc import Callable, Collection, Iterable
from typing import TypeAlias

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.cost import Cost, charge
from bdi_engine.deliberation.letters import Letters
from bdi_engine.deliberation.limits import Allowance, Traffic, cancellable
from bdi_engine.deliberation.model import Model, ModelUnreachableError
from bdi_engine.deliberation.model_requests import Job, ModelRequest, ModelRequests, at_once, start
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.wait_index import JUDGEMENT
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

Wait: TypeAlias = Callable[[threading.Event], bool]  # gives False if the run is to stop

_CALLS_SET_ASIDE, _TOKENS_SET_ASIDE = 6, 8000  # for each question that is with the model
_WIDENING = 0.125  # more questions at once, for each answer that came in time


class ModelScheduler:
    """What `RunScheduler` and `LiveScheduler` share: granting turns, collecting answers and noticing outages.

    The interpreter calls a subclass's `begin` once, `next` whenever it has no other work, `word` for the letters'
    paragraphs, and `end`.
    """

    def __init__(self, model: Model, traffic: Traffic, settings: Controller, on_answer: Callable[[], object]) -> None:
        self.settings, self.on_answer = settings, on_answer
        self.requests = ModelRequests(model.name, self.limited, on_answer)
        self.requests.load = traffic.given_load
        self.outage: str | None = None  # why the service cannot be asked
        self._failing = False  # the last question got no usable answer
        self._traffic, self._abandoned = traffic, threading.Event()
        self._model = traffic.limit(cancellable(self._abandoned, model))
        self._widest: float = at_once(model, settings)
        self._width: float = self._widest
        self._spent = Cost()
        self._failed: dict[Term, int] = {}  # how many were answered when the service failed on each, latest last
        self._tried_another = False  # whether another question was sent after the service failed on just one
        self._released: ModelRequest | None = None
        self._paragraphs: dict[Term, ModelRequest] = {}  # by letter

    def limited(self) -> Model:
        """Return the model for one question, wrapped in its limits."""
        return self._model

    def abandon(self) -> None:
        """Stop sending and retrying requests."""
        self._abandoned.set()

    @property
    def under_way(self) -> list[ModelRequest]:
        """The requests that were sent, and whose answers have not been collected."""
        return [request for request in list(self.requests.sent.values()) if not request.collected]

    @property
    def state(self) -> str:
        """The controller's state while the agent's own thread is not at work, as `status` shows it."""
        if self.outage or self._failing:
            return "fallback"
        under_way = [one for one in (*self.under_way, *list(self._paragraphs.values())) if not one.done.is_set()]
        if self._abandoned.is_set() or not (under_way or self.requests.sent):
            return "collecting" if self.requests.backlog and not self._abandoned.is_set() else "idle"
        return "compressing" if any(request.compressing for request in under_way) else "deciding"

    def note_state(self, desires: Desires) -> None:
        """Save the state in the record's header, since `status` may be asked in another process."""
        header = desires.record.header
        if not desires.wait_index.count(JUDGEMENT):
            self.outage, self._failing = None, False
        if (state := self.state) == "idle":
            header.pop("controller", None)
        else:
            header["controller"] = state

    def note_reopened(self, iris: Iterable[Term]) -> None:
        """Send to the back of the queue the desires whose questions were reopened by acting on the last answer."""
        if self._released:
            self.requests.reopened.update(iris)

    def _drop_served(self) -> None:
        """Drop the turns and answers that the desires just served did not take, and adapt how many go at once."""
        requests = self.requests
        released = self._released
        if released and released.own_work and released.place.desire in requests.outdated:
            self._width = max(self._width // 2, 1)  # questions that hang on each other's outcome go best one by one
        elif released:
            self._width = min(self._width + _WIDENING, self._widest)
        self._released = None
        requests.granted.clear()
        requests.reopened &= requests.backlog.keys()
        for iri in [iri for iri, request in requests.sent.items() if request.released]:
            del requests.sent[iri]
        for iri in [iri for iri in requests.outdated if iri not in requests.backlog]:
            del requests.outdated[iri]
        self._failed = {iri: n for iri, n in self._failed.items() if iri in requests.backlog or iri in requests.sent}

    def _send_for_paragraph(self, letter: Term, job: Job[str]) -> ModelRequest:
        self._paragraphs[letter] = request = ModelRequest(context=job)
        start(request, job, self.limited(), self.on_answer)
        return request

    def _add_paragraph(self, desires: Desires, letters: Letters, letter: Term) -> None:
        consultation = self._paragraphs.pop(letter).consultation
        charge(desires.record, None, consultation.cost)
        self._spent += consultation.cost
        letters.add_paragraph(letter, consultation)
        if consultation.unreachable:
            self.outage = consultation.faults[-1]

    def _grant(self, most: float, resting: Collection[Term] = ()) -> list[Term]:
        """Give turns to at most `most` desires from the front of the backlog, and return them."""
        requests = self.requests
        # In an outage the questions take turns, for it may be one of them that the service fails on.
        turn = {iri: number for number, iri in enumerate(self._failed, 1)} if self.outage else {}
        room = int(max(min(most, self._width - len(self.under_way)), 0))
        ready = (place for iri, place in requests.backlog.items() if iri not in resting)
        first = heapq.nsmallest(room, ready, key=lambda place: (turn.get(place.desire, 0), place))
        for place in first:
            del requests.backlog[place.desire]
            requests.awaited.discard(place.desire)
            requests.granted.add(place.desire)
        return [place.desire for place in first]

    def _collect(self, desires: Desires, request: ModelRequest) -> None:
        """Book an answer's cost. If the service or a cap kept it from coming, the question goes back to the backlog."""
        requests, consultation = self.requests, request.consultation
        request.collected, self._failing = True, consultation.answer is None
        charge(desires.record, None, consultation.cost)
        self._spent += consultation.cost
        before = self._failed.pop(request.place.desire, requests.answered)
        if not (consultation.unreachable or (consultation.capped and self._is_capped())):
            requests.answered += 1
            self.outage, self._tried_another = None, False
            return
        if isinstance(error := consultation.error, ModelUnreachableError) and error.of_this_prompt:
            if before < requests.answered:  # it has answered others since it last failed on this one
                return
            self._failed[request.place.desire] = requests.answered
        del requests.sent[request.place.desire]
        requests.backlog[request.place.desire] = request.place
        if consultation.unreachable and request.answered_before == requests.answered:
            self.outage = consultation.faults[-1]
        elif consultation.unreachable:  # it has answered others meanwhile, so it is only overloaded
            self._width = max(self._width // 2, 1)

    def _release(self, request: ModelRequest) -> list[Term]:
        request.released, self._released = True, request
        return [request.place.desire]

    def _is_capped(self) -> bool:
        return False


class RunScheduler(ModelScheduler):
    """The scheduler of a run, which waits for each answer in the order of desires.

    Nothing here depends on which answer comes first, so the same answers always lead to the same run.
    """

    def begin(self, desires: Desires) -> list[Term]:
        """Return the desires that wait for judgement."""
        return list(desires.wait_index.holders(JUDGEMENT))

    def next(self, desires: Desires, wait: Wait) -> list[Term]:
        """Return the desires to serve now, waiting for an answer if need be. With none, nothing is left to ask."""
        requests = self.requests
        self._drop_served()
        while True:
            first = min(requests.sent.values(), key=lambda request: request.place, default=None)
            may_ask = bool(requests.backlog) and not self.outage and not self._is_capped()
            if first and first.collected and not (may_ask and min(requests.backlog.values()) < first.place):
                return self._release(first)
            if may_ask and (granted := self._grant(self._affordable())):
                return granted
            awaited = min(self.under_way, key=lambda request: request.place, default=None)
            is_lone_failure = len(self._failed) == 1 < len(requests.backlog) and not self._is_capped()
            if awaited is None and is_lone_failure and not self._tried_another:
                self._tried_another = True
                return self._grant(1)
            if awaited is None or not wait(awaited.done):
                return []
            self._collect(desires, awaited)

    def word(self, desires: Desires, letters: Letters, wait: Wait) -> Collection[Term]:
        """Have the model add to the letters. Returns those that must wait for it."""
        wanted = letters.paragraphs_wanted(self.settings)
        for letter, job in wanted.items():
            if self.outage or self._is_capped():
                break
            if not wait(self._send_for_paragraph(letter, job).done):
                return letters.paragraphs_wanted(self.settings)
            self._add_paragraph(desires, letters, letter)
        return ()

    def end(self, desires: Desires) -> list[str]:
        """Collect the last answers, stop asking, and return a message if questions are left over."""
        for request in self.under_way:
            if request.done.is_set():
                self._collect(desires, request)
        self.abandon()
        settings, spent = self.settings, self._spent
        left = sum(desires.get(iri).status is Status.UNDECIDED for iri in self.requests.backlog)
        if not left or not (self.outage or self._is_capped()):
            return []
        if self.outage:
            why = f"The model gave no usable answer: {self.outage}"
        elif spent.calls >= settings.calls_per_run:
            why = f"The run reached its cap on calls to the model (eng:callsPerRun {settings.calls_per_run})."
        else:
            why = f"The run reached its cap on the model's tokens (eng:tokensPerRun {settings.tokens_per_run})."
        return [f"{why} Questions left for the next run: {left:,}."]

    def limited(self) -> Model:
        """Return the model with its own share of the run's caps, so that no question takes what another was left."""
        calls = min(self.settings.calls_per_run - self._spent.calls, _CALLS_SET_ASIDE)
        return Allowance(calls, self.settings.tokens_per_run - self._spent.tokens).limit(self._model)

    def _is_capped(self) -> bool:
        return self._spent.calls >= self.settings.calls_per_run or self._spent.tokens >= self.settings.tokens_per_run

    def _affordable(self) -> int:
        calls, tokens = (
            self.settings.calls_per_run - self._spent.calls,
            self.settings.tokens_per_run - self._spent.tokens,
        )
        return max(min(calls // _CALLS_SET_ASIDE, tokens // _TOKENS_SET_ASIDE), 1) - len(self.under_way)
