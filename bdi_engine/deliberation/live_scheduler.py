"""Schedules the questions of a live agent, which never waits for an answer."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.freshness import last_change
from bdi_engine.deliberation.intervals import Pressure, interval, load_of
from bdi_engine.deliberation.letters import Letters
from bdi_engine.deliberation.limits import RateLimit, Traffic
from bdi_engine.deliberation.model import Model, ModelUnreachableError
from bdi_engine.deliberation.scheduler import ModelScheduler, Wait
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.wait_index import JUDGEMENT
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

_LONGEST_SILENCE = 3600  # seconds, whatever a service asks for
_SECOND_TRY = 300  # seconds after which a live agent asks again what got no usable answer


class LiveScheduler(ModelScheduler):
    """Grants turns as soon as the limits allow. It pauses while the service is down, and spaces out repeated waits."""

    def __init__(
        self, model: Model, traffic: Traffic, settings: Controller, on_answer: Callable[[], object], rate: RateLimit
    ) -> None:
        super().__init__(model, traffic, settings, on_answer)
        self._rate = rate
        self._model = self._rate.limit(self._model)
        self._quiet_until = self._retry_at = self._surveyed = -math.inf
        self._waits: dict[Term, tuple[float, bool]] = {}  # when the model last chose to wait, and whether it was again
        self._change: int | None = None
        self._alert = False
        self._news: list[str] = []  # of an outage, to be told once

    def limited(self) -> Model:
        self._alert = False
        return self._model

    def begin(self, desires: Desires) -> list[Term]:
        """Return the desires that wait for judgement and are not yet queued, or are due to be asked again."""
        requests, now = self.requests, time.monotonic()
        if self._change != last_change(desires):
            for request in requests.sent.values():
                request.own_work = False
        for iri in [iri for iri, (_, since) in requests.unanswered.items() if now - since > _SECOND_TRY]:
            del requests.unanswered[iri]
        known = (requests.backlog, requests.sent, requests.unanswered)
        if (
            desires.wait_index.count(JUDGEMENT) <= sum(len(some) for some in known)
            or now - self._surveyed < self.settings.base_interval
        ):
            return []
        self._surveyed = now
        return [iri for iri in desires.wait_index.holders(JUDGEMENT) if not any(iri in some for some in known)]

    def next(self, desires: Desires, wait: Wait) -> list[Term]:
        """Collect the answers that have come, and return the desires to serve now. It never waits."""
        requests = self.requests
        self._note_wait(desires)
        self._drop_served()
        for request in self.under_way:
            if request.done.is_set():
                self._collect(desires, request)
                if isinstance(error := request.consultation.error, ModelUnreachableError):
                    self._pause_after(error)
        # One call that hangs holds back the answers on less urgent desires, but not for long.
        late = time.monotonic() - self.settings.longest_interval
        for rank, request in enumerate(sorted(requests.sent.values(), key=lambda request: request.place)):
            if request.collected and (rank == 0 or request.arrived < late):
                return self._release(request)
        self._alert |= desires.log.alert
        if not requests.backlog or time.monotonic() < self._quiet_until:
            return []
        room = 1 - len(self.under_way) if self.outage else self._width
        turns = sum(not self._rate.wait_for(calls + 1) for calls in range(int(room)))
        return self._grant(turns, self._resting(desires))

    def word(self, desires: Desires, letters: Letters, wait: Wait) -> Collection[Term]:
        """Send for the letters' paragraphs and add those that have come. Return the letters that still wait for one."""
        wanted = letters.paragraphs_wanted(self.settings)
        # An erasure may have changed a letter while the model was adding to it.
        self._paragraphs = {key: one for key, one in self._paragraphs.items() if one.context == wanted.get(key)}
        for letter, job in wanted.items():
            if letter in self._paragraphs and self._paragraphs[letter].done.is_set():
                self._add_paragraph(desires, letters, letter)
            elif letter not in self._paragraphs and not self.outage:
                self._send_for_paragraph(letter, job)
        return self._paragraphs.keys()

    def end(self, desires: Desires) -> list[str]:
        """Finish a step, and return a message for any new outage."""
        self._change, news, self._news = last_change(desires), self._news, []
        return [f"The model gave no usable answer: {fault} It will be asked again." for fault in news]

    @property
    def asking(self) -> int:
        """The number of questions and paragraphs that are queued or with the model."""
        return len(self.requests.backlog) + len(self.requests.sent) + len(self._paragraphs)

    def next_in(self, desires: Desires) -> float:
        """Return the seconds until the next step is due. An answer that arrives does not wait for this."""
        settings, backlog, resting = self.settings, self.requests.backlog, self._resting(desires)
        if not backlog or len(self.under_way) >= (1 if self.outage else int(self._width)):
            return min(settings.base_interval, settings.longest_interval)
        due = max(self._quiet_until, min(resting.values()) if len(resting) == len(backlog) else -math.inf)
        return min(max(due - time.monotonic(), self._rate.wait_for(1), 0), settings.longest_interval)

    def _pause_after(self, error: ModelUnreachableError) -> None:
        """Leave a failing service alone for a while. If one question may be the cause, only that one waits."""
        until = time.monotonic() + min(max(error.retry_after, self.settings.longest_interval), _LONGEST_SILENCE)
        self._retry_at, self._news = until, [str(error)]
        if error.retry_after or not error.of_this_prompt or len(self._failed) > 1:
            self._quiet_until = max(self._quiet_until, until)

    def _note_wait(self, desires: Desires) -> None:
        """Remember if the answer just served was to wait."""
        if self._released and desires.get(iri := self._released.place.desire).waited_on:
            now, longest = time.monotonic(), self.settings.longest_interval
            self._waits = {iri: wait for iri, wait in self._waits.items() if now - wait[0] < longest}
            self._waits[iri] = (now, iri in self._waits)

    def _resting(self, desires: Desires) -> dict[Term, float]:
        """Return the queued questions that may not be asked yet, with the time from which they may.

        Without this, a busy sensor beside a desire that the model waits on would use up the calls of all others.
        """
        requests, traffic, now = self.requests, self._traffic, time.monotonic()
        queue = traffic.queue + len(requests.backlog)
        requests.load = load_of(self.settings, queue, len(traffic.agents), traffic.latency)
        due = {iri: self._retry_at for iri in self._failed if iri in requests.backlog}
        for iri, (at, is_repeated) in self._waits.items():
            if is_repeated and (place := requests.backlog.get(iri)):
                pressure = Pressure(
                    urgency=max(-place.minus_urgency, 0),
                    conversation=iri in requests.awaited,
                    alert=self._alert or bool(desires.count(Status.IN_DOUBT)),
                    confidence=requests.confidence,
                    load=requests.load,
                )
                due.setdefault(iri, at + interval(self.settings, pressure))
        return {iri: at for iri, at in due.items() if at > now}
