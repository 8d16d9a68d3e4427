"""Posts what newly waits for a person to an address that the user names.

It follows the event log from a cursor, which the store's file `webhook` keeps once the receiver has answered. So
nothing is lost to an outage or a crash, and the agent never waits for the receiver.
"""

import json
import logging
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec

from bdi_engine.agent import Agent
from bdi_engine.deliberation.choice import OUTRUN, UNSURE
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.ranks import is_settled
from bdi_engine.errors import BdiError, InputError
from bdi_engine.intentions.approval_lists import approval_of
from bdi_engine.intentions.quorums import approvals_of
from bdi_engine.journal.sharing import replace_json
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import is_iri, text_of
from bdi_engine.record.event_log import START
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import Status

_WORDS = {
    Status.IN_DOUBT: "in doubt",
    Status.UNAPPROVED: "to approve",
    Status.UNDECIDED: "to decide",
    Status.FAILED: "failed",
}
_MOST_EVENTS, _MOST_ITEMS = 10_000, 500  # of one look, and of one request
_TIMEOUT, _GATHER_SECONDS, _LONGEST_PAUSE = 10, 1, 300  # seconds

_logger = logging.getLogger("bdi_engine")


class WebhookError(BdiError):
    """The receiver did not take a request."""


@dataclass
class _Place:
    cursor: str = START
    told: dict[str, str] = field(default_factory=dict)  # the id of each open desire's item, since a wake repeats it


class Webhook:
    """The webhook of one agent. `page` is the explorer's address, if it is known."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            is_good = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            is_good = False
        if not (is_good and url.isascii() and url.isprintable() and " " not in url):  # it is secret, so is not quoted
            raise InputError("The webhook must be an http:// or https:// address in ASCII, with no user name in it.")
        self._url, self.page = url, ""
        self._place: _Place | None = None
        self._file: Path | None = None
        self._stirred, self._stopped = threading.Event(), threading.Event()

    def deliver(self, agent: Agent, on_its_thread: Callable[[Callable[[], Any]], Any] = lambda work: work()) -> None:
        """Post all that is new. Raises WebhookError, and then the next delivery goes on from the same place."""
        has_more = True
        while has_more and not self._stopped.is_set():
            items, place, has_more = on_its_thread(lambda: self._look(agent))
            if items:
                self._post(items)
            if self._file and (items or has_more or (self._place and place.told != self._place.told)):
                replace_json(self._file, msgspec.to_builtins(place)).close()
            self._place = place

    def start(self, agent: Agent, submit: Callable[[Callable[[], Any]], Future[Any]]) -> None:
        """Deliver on a thread of its own, after each `stir`, until `stop`."""

        def keep_delivering() -> None:
            pause = _GATHER_SECONDS
            while self._stirred.wait() and not self._stopped.wait(pause):
                self._stirred.clear()
                try:
                    self.deliver(agent, lambda work: submit(work).result())
                    pause = _GATHER_SECONDS
                except BdiError as error:
                    if not self._stopped.is_set():
                        pause = min(2 * pause, _LONGEST_PAUSE)
                        _logger.warning("%s It is tried again in %d s.", error, pause, extra={"event": "webhook"})
                    self._stirred.set()

        self.stir()
        threading.Thread(target=keep_delivering, name="bdi webhook", daemon=True).start()

    def stir(self) -> None:
        self._stirred.set()

    def stop(self) -> None:
        self._stopped.set()
        self._stirred.set()

    def _look(self, agent: Agent) -> tuple[list[dict[str, Any]], _Place, bool]:
        """Return the next items, the place after them, and whether more events follow."""
        mind = agent.mind
        with mind.reading():
            desires, events, old = mind.desires, mind.record.events, self._place or self._stored_place(mind.folder)
            try:
                place = _Place(events.resolve(old.cursor), dict(old.told))
            except InputError:  # after a restore or a prune
                place = _Place(events.resolve(START), dict(old.told))
            items = dict[str, dict[str, Any]]()
            for entry in islice(events.after(place.cursor), _MOST_EVENTS):
                place.cursor = entry.cursor
                if entry.kind != "desire" or not (entry.detail in _WORDS or entry.node in place.told):
                    continue
                desire, told = desires.get(entry.node), place.told.pop(entry.node, None)
                if own := _id_if_waiting(desire, has_model=agent._model is not None):
                    if not desire.status.ended:
                        place.told[entry.node] = own
                    if own != told and entry.detail == desire.status:
                        items[own] = self._item(desires, desire, own)
                    elif own != told:  # a later event tells of this
                        place.told.pop(entry.node, None)
                if len(items) == _MOST_ITEMS:
                    break
            return list(items.values()), place, next(events.after(place.cursor), None) is not None

    def _stored_place(self, folder: Path | None) -> _Place:
        self._place, self._file = _Place(), folder and folder / "webhook"
        with suppress(OSError, msgspec.DecodeError):  # then all that waits is told anew
            self._place = msgspec.json.decode(self._file.read_bytes(), type=_Place) if self._file else self._place
        return self._place

    def _item(self, desires: Desires, desire: Desire, own: str) -> dict[str, Any]:
        prefixes, iri = desires.record.prefixes(), text_of(desire.iri)
        things = [shorten(thing, prefixes) for thing in desire.things if is_iri(thing)]
        item = {"id": own, "desire": iri, "status": desire.status, "goal": desire.goal.label, "things": things}
        if desire.status is Status.UNAPPROVED:
            approval = approval_of(desires, desire, prefixes)
            return item | {"needed": approval.needed, "approvers": approval.approvers} | self._link(iri)
        return item | self._link(iri)

    def _link(self, iri: str) -> dict[str, str]:
        return {"url": f"{self.page}/?{urlencode({'thing': iri})}"} if self.page else {}

    def _post(self, items: list[dict[str, Any]]) -> None:
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import Request, build_opener

        from bdi_engine.remote.endpoint import NoRedirects

        # Chat services read `text` as markup, so it has nothing from the data.
        counts = Counter(item["status"] for item in items)
        summary = ", ".join(f"{counts[status]:,} {words}" for status, words in _WORDS.items() if counts[status])
        body = {"text": f"The agent needs a person: {summary}. {self.page}".strip(), "waiting": items}
        headers = {"Content-Type": "application/json", "User-Agent": "bdi-engine"}
        try:
            build_opener(NoRedirects).open(
                Request(self._url, json.dumps(body).encode(), headers), None, _TIMEOUT
            ).close()
        except HTTPError as error:
            error.close()
            raise WebhookError(f"The webhook answered with status {error.code}.") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)  # whose message could quote the address
            raise WebhookError(f"The webhook cannot be reached ({type(cause).__name__}).") from None


def _id_if_waiting(desire: Desire, *, has_model: bool) -> str | None:
    """Return a digest of what a desire asks of a person, or None if it asks nothing."""
    call, proposal = desire.frame and desire.frame.call, desire.proposal
    match desire.status:
        case Status.IN_DOUBT if call and not (call.idempotent or call.resolution):
            return digest(call.action)
        case Status.UNAPPROVED if proposal and "word" not in proposal:
            return digest(desire.iri, proposal["fingerprint"], *approvals_of(proposal))
        case Status.UNDECIDED if not has_model or (desire.waited_on or "").startswith((UNSURE, OUTRUN)):
            return None if desire.answer else digest(desire.iri, desire.waited_on or "", *desire.tried)
        case Status.FAILED if not (is_settled(desire) or desire.retry):
            return digest(desire.iri, "failed")
    return None
