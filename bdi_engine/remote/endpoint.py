"""Requests to one service of a remote store, through SPARQLWrapper."""

import json
import re
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, quote_plus
from urllib.request import HTTPRedirectHandler, build_opener

import pyoxigraph as ox
from SPARQLWrapper import INSERT, JSON, POST, SELECT, SPARQLWrapper

from bdi_engine.errors import BdiError, InputError
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.syntax.faults import MAX_BYTES
from bdi_engine.rdf.terms import Term
from bdi_engine.remote.address import Address
from bdi_engine.remote.credentials import Credentials

Row = dict[str, Term]  # by variable, with its question mark

REJECTED = (400, 500)  # how stores answer a request whose text they cannot take
_QUOTED = 300  # characters of a server's complaint
_LONGEST_TIMEOUT = 86_400
_NOT_UNDERSTOOD = (400, 404, 405, 415)
_TOO_MANY = 429
_RETRIES = 10


class EndpointError(BdiError):
    """A remote store could not be reached, refused a request, or gave less than a whole answer."""

    status: int | None = None  # of HTTP, if it answered with an error


class RefusedError(EndpointError):
    """The request was turned away, so it was not carried out and will not be."""


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


class _Wrapper(SPARQLWrapper):
    """A SPARQLWrapper that follows no redirects. The original would take the credentials along to any host."""

    seconds: float

    def _query(self) -> tuple[HTTPResponse, str]:
        return build_opener(NoRedirects).open(self._createRequest(), timeout=self.seconds), self.returnFormat


class Endpoint:
    """Sends queries or updates to one URL, with authentication, retries, and limits on time and size."""

    def __init__(self, address: Address, timeout: float) -> None:
        if not 0 < timeout <= _LONGEST_TIMEOUT:
            raise InputError(f"The timeout is {timeout:g}. Give more than 0 and at most {_LONGEST_TIMEOUT:,} seconds.")
        self.name = address.name
        self._url, self._timeout = address.url, timeout
        self._credentials = Credentials()
        self._needs_challenge = self._credentials.has_password  # or a store that wants Digest would be sent Basic
        secrets = self._credentials.secrets
        spellings = {spell(text) for text in (*secrets, *address.hidden) if text for spell in (str, quote, quote_plus)}
        self._secrets = sorted(spellings, key=len, reverse=True)

    def select(self, query: str) -> list[Row]:
        """Return the rows of a SELECT query. A server may leave some out, which `answers.all_rows` detects."""
        body = self._request(query, SELECT)
        try:
            rows = json.loads(body)["results"]["bindings"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self.error("gave an answer that is cut short, or is not SPARQL results in JSON") from None
        blanks: dict[str, Term] = {}
        try:
            return [{f"?{name}": _term(cell, blanks) for name, cell in row.items()} for row in rows]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self.error("gave a value that is no RDF 1.1 term", str(error)) from None

    def update(self, text: str) -> None:
        self._request(text, INSERT)

    def rejects(self, value: Term) -> bool:
        """Return whether a query fails for having this literal in it, while one without it is answered."""

        def fails(literal: Term) -> bool:
            try:
                self.select(f"SELECT ({literal} AS ?value) {{}}")
            except EndpointError as error:
                if error.status not in REJECTED:
                    raise
                return True
            return False

        return fails(value) and not fails("1") and fails(value)  # twice, since the store may have had a bad moment

    def error(self, what: str, words: str = "") -> EndpointError:
        """Return an error about this endpoint. `words` come from the server, so secrets in them are masked."""
        for secret in self._secrets:
            words = words.replace(secret, "***")
        words = printable(" ".join(words.split()))[:_QUOTED].rstrip(".")
        return EndpointError(f"{self.name} {what}{f': {words}' if words else ''}.")

    def _request(self, text: str, kind: str) -> bytes:
        try:
            response, deadline = self._open(text, kind)
            with response:
                # Virtuoso marks so an answer that it stopped working on, in which counts are partial too.
                if response.status == 206 or response.headers.get("X-SQL-State"):
                    raise self.error("says that its answer is partial", response.headers.get("X-SQL-Message", ""))
                if len(body := _read(response, deadline, MAX_BYTES)) > MAX_BYTES:
                    raise self.error(f"gave more than the limit of {MAX_BYTES >> 30} GiB. Ask for less at a time")
                return body
        except (OSError, HTTPException) as failure:
            cause = failure.reason if isinstance(failure, URLError) else failure
            if isinstance(cause, TimeoutError):
                raise self.error(f"did not answer in full within {self._timeout:g} s (see --timeout)") from None
            if isinstance(failure, URLError):
                raise self.error("cannot be reached", getattr(cause, "strerror", None) or str(cause)) from None
            raise self.error("broke off its answer") from None

    def _open(self, text: str, kind: str) -> tuple[HTTPResponse, float]:
        """Return the response and its deadline.

        A request is repeated to answer a challenge, or if the store is busy.
        """
        waits: list[float] = []
        challenged, is_final = False, True
        while True:
            deadline = time.monotonic() + self._timeout
            try:
                if self._needs_challenge:
                    self._ask_for_challenge()
                return self._post(text, kind, self._credentials.header(self._url)), deadline
            except HTTPError as refusal:
                with refusal:
                    if challenged := refusal.code == 401 and not challenged and self._take_challenge(refusal):
                        continue
                    is_final &= refusal.code < 400 or refusal.code in (401, 403, _TOO_MANY, *_NOT_UNDERSTOOD)
                    wait = _wait_asked(refusal, len(waits))
                    if wait is None:
                        error = self._refusal(refusal, deadline, kind)
                    elif len(waits) == _RETRIES or sum(waits) + wait > self._timeout:
                        error = self.error(
                            f"is busy (HTTP {refusal.code}), and after {sum(waits):.0f} s of waiting needs "
                            f"{wait:,.0f} s more. Try later, or allow a longer wait with --timeout"
                        )
                    else:
                        waits.append(wait)
                        time.sleep(wait)
                        continue
                    error = RefusedError(error) if is_final else error
                    error.status = refusal.code
                    raise error from None

    def _post(self, text: str, kind: str, authorization: str) -> HTTPResponse:
        wrapper = _Wrapper(self._url, returnFormat=JSON, agent="bdi-engine")
        wrapper.setMethod(POST)
        wrapper.setOnlyConneg(True)
        # setQuery would guess the kind from the first word that looks like one, even inside an IRI.
        wrapper.queryString, wrapper.queryType, wrapper.seconds = text, kind, self._timeout
        if authorization:
            wrapper.addCustomHttpHeader("Authorization", authorization)
        return wrapper.query().response

    def _take_challenge(self, refusal: HTTPError) -> bool:
        """Read a 401's challenge, and return whether to try again.

        Virtuoso challenges only a request with no credentials, so that takes another.
        """
        challenges = refusal.headers.get_all("WWW-Authenticate", [])
        self._needs_challenge = self._credentials.has_password and not challenges
        return self._needs_challenge or self._credentials.accept(challenges)

    def _ask_for_challenge(self) -> None:
        """Learn how the store wants the password. The request asks nothing, in case it is let in without one."""
        try:
            self._post("ASK {}", SELECT, "").close()
        except HTTPError as refusal:
            if _wait_asked(refusal, 0) is not None:
                raise
            with refusal:
                self._credentials.accept(refusal.headers.get_all("WWW-Authenticate", []))
        self._needs_challenge = False

    def _refusal(self, refusal: HTTPError, deadline: float, kind: str) -> EndpointError:
        if 300 <= refusal.code < 400:
            onwards = refusal.headers.get("Location", "").partition("?")[0].rpartition("@")[2]
            return self.error("redirects, which is never followed. If you trust the new address, give that", onwards)
        if refusal.code in (401, 403):
            advice = "Check" if self._credentials.are_set else "Set"
            names = "BDI_ENDPOINT_USER and BDI_ENDPOINT_PASSWORD, or BDI_ENDPOINT_TOKEN"
            return self.error(f"refused access (HTTP {refusal.code}). {advice} {names}")
        what = f"answered HTTP {refusal.code}"
        if kind == INSERT and refusal.code in _NOT_UNDERSTOOD:
            what += " to an update (if the store takes them elsewhere, give --update-endpoint; "
            what += "if it has no default graph, --graph)"
        return self.error(what, _read(refusal, deadline, 1 << 16).decode(errors="replace"))


def _read(response: Any, deadline: float, limit: int) -> bytes:
    """Read a body until it ends or exceeds `limit`.

    The deadline stops a trickle, which a socket's timeout would not.
    """
    body = bytearray()
    while len(body) <= limit and (chunk := response.read1(1 << 20)):
        if time.monotonic() > deadline:
            raise TimeoutError
        body += chunk
    return bytes(body)


def _wait_asked(refusal: HTTPError, earlier: int) -> float | None:
    """Return the seconds after which to try again, or None if the refusal is not temporary."""
    asked = refusal.headers.get("Retry-After", "").strip()
    if refusal.code != _TOO_MANY and not (refusal.code == 503 and asked):
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        if until := parsedate_tz(asked):
            now = parsedate_tz(refusal.headers.get("Date", ""))  # the server's clock may differ from ours
            return max(0, mktime_tz(until) - (mktime_tz(now) if now else time.time()))
    return float(2**earlier)


def _term(cell: dict[str, str], blanks: dict[str, Term]) -> Term:
    """Convert a cell of JSON results. Oxigraph's reader would refuse labels such as Virtuoso's nodeID://b1."""
    kind, value = cell["type"], cell["value"]
    if kind == "bnode":
        return blanks.setdefault(value, f"_:b{len(blanks)}")
    if kind not in ("uri", "literal", "typed-literal") or "its:dir" in cell:
        raise ValueError("triple terms and text directions are not supported")
    try:
        if kind == "uri":
            return str(ox.NamedNode(value))
        if cell.get("xml:lang"):
            return str(ox.Literal(value, language=cell["xml:lang"]))
        return str(ox.Literal(value, datatype=ox.NamedNode(cell["datatype"]) if "datatype" in cell else None))
    except ValueError as error:
        raise ValueError(f"{value} ({error})") from None
