"""The routes that tell the agent something. Each answers once its write is committed and can be read."""

import asyncio
import gzip
import io
import zlib
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from bdi_engine.beliefs.loading import Loaded
from bdi_engine.errors import InputError
from bdi_engine.explain.run_report import DesireOutcome, RunReport
from bdi_engine.intentions.approval_lists import MOST_APPROVALS, Approval, Refused, Total
from bdi_engine.intentions.quorums import UnverifiedName
from bdi_engine.server import media
from bdi_engine.server.access import Live, unauthorized
from bdi_engine.server.guard import too_large
from bdi_engine.server.live_wording import for_live_agent

router = APIRouter(prefix="/api", tags=["Telling"])
answers = APIRouter(prefix="/api", tags=["Answering"])

_RDF_BODY = {"required": True, "content": {kind: {"schema": {"type": "string"}} for kind in media.RDF | media.TABLES}}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `append` would otherwise end beliefs


class HowToLoad(_Strict):
    source: str | None = Field(None, description="The load is compared with this source's last one. RDF needs it.")
    map: str | None = Field(None, description="For a table: the file name of one of the server's mappings.")
    append: bool = Field(False, description="Keep what the source said before and does not say now.")
    overrule: bool = Field(False, description="Let the load win over the agent's own effects.")
    same: bool | None = Field(None, description="Whether a blank node is the look-alike that it replaces.")
    valid_from: str | None = Field(None, alias="valid-from", description="When the statements became true.")
    valid_until: str | None = Field(None, alias="valid-until", description="When they stop being true.")


class Word(_Strict):
    by: str = Field("a holder of the token", min_length=1, description="Who answers. A personal token overrides it.")
    reason: str | None = Field(None, description="Why, for the record.")


class Shown(_Strict):
    thing: str = Field(description="A thing in the world, or the desire's own IRI.")
    fingerprint: str = Field(description="From the list of approvals, or the status.")


class Many(Word):
    approvals: list[Shown] = Field(min_length=1, max_length=MOST_APPROVALS)


class Answer(Word):
    thing: str = Field(description="A thing in the world, or the desire's own IRI.")
    fingerprint: str | None = Field(None, description="From the status. Refuse if what it showed has changed since.")


class Retry(Answer):
    again: StrictBool = Field(False, description="Start over even if a call succeeded. It is made a second time.")
    replan: StrictBool = Field(False, description="Move a plan that is under way to the agent's new version.")


class Choice(Answer):
    plan: str = Field(description="One of the options that the status lists.")


class Resolution(Answer):
    done: StrictBool = Field(description="Whether the call happened.")
    again: StrictBool = Field(False, description="Make a call that did not happen again, with the same key.")
    results: dict[str, str] = Field({}, description="Of the call: text, unless the action declares a type.")


class Recorded(BaseModel):
    message: str


class ManyRecorded(Recorded):
    approved: list[Approval]
    refused: list[Refused]
    totals: list[Total]


class Report(BaseModel):
    ok: bool
    summary: str
    desires: list[DesireOutcome]
    notes: list[str]
    problems: list[str]


@router.post("/load", openapi_extra={"requestBody": _RDF_BODY})
async def load(request: Request, live: Live, how: Annotated[HowToLoad, Query()]) -> Loaded:
    """Load the RDF or the table in the body, gzipped or not."""
    kind = media.media_type(request.headers.get("content-type", ""))
    is_table = how.map is not None or (kind in media.TABLES and kind not in media.RDF)
    if kind not in (formats := media.TABLES if is_table else media.RDF):
        raise HTTPException(415, f"Name the format in the Content-Type header: {', '.join(formats)}.")
    if how.source is None and not is_table:
        raise InputError("RDF needs the name of its source: add source=NAME to the address. A table needs map=NAME.")
    data, most = await request.body(), live.served.settings.limits.bytes
    if not data:
        raise InputError("The body is empty. To end all that a source says, use `bdi forget`.")
    if data.startswith(b"\x1f\x8b") and await asyncio.to_thread(_unpacks_beyond, data, most):
        raise too_large(most, "That is its size once it is unpacked.")
    # N-Triples is Turtle too, and people send either as plain text.
    input_format = "turtle" if kind == "text/plain" else formats[kind]
    loaded: list[Loaded] = await live.write(
        "load", data, input_format=input_format, is_table=is_table, **how.model_dump()
    )
    return replace(loaded[0], state=loaded[0].state.strip("<>"))


@router.post("/run")
async def run(live: Live) -> Report:
    """Answer once nothing is ready or under way. The agent acts unasked, so the report holds only what was left."""
    report: RunReport = await live.served.owner.call(None, "run")
    return Report.model_validate(report, from_attributes=True)


@answers.post("/decide")
async def decide(live: Live, choice: Choice) -> Recorded:
    """Choose a plan in place of a model."""
    return await _record(live, "decide", choice)


@answers.post("/approve")
async def approve(live: Live, answer: Answer) -> Recorded:
    """Approve the calls that the status shows, with the values that it shows."""
    return await _record(live, "approve", answer)


@answers.post("/approve-many")
async def approve_many(live: Live, many: Many) -> ManyRecorded:
    """Approve many in one commit, each as its own fingerprint shows it. One that is refused stops no other."""
    fingerprints = {shown.thing: shown.fingerprint for shown in many.approvals}
    approved = await live.write("approve_many", fingerprints, by=_name(live, many), reason=many.reason)
    return ManyRecorded.model_validate(approved, from_attributes=True)


@answers.post("/reject")
async def reject(live: Live, answer: Answer) -> Recorded:
    """Reject the plan or step that waits for approval. A plan is an option again once its values change."""
    return await _record(live, "reject", answer)


@answers.post("/retry")
async def retry(live: Live, word: Retry) -> Recorded:
    """Give a failed or unconfirmed desire another try."""
    return await _record(live, "retry", word)


@answers.post("/resolve")
async def resolve(live: Live, resolution: Resolution) -> Recorded:
    """Say whether a call in doubt happened."""
    return await _record(live, "resolve", resolution)


async def _record(live: Live, verb: str, word: Word) -> Recorded:
    said: dict[str, Any] = word.model_dump() | {"by": _name(live, word)}
    return Recorded(message=for_live_agent(str(await live.write(verb, **said))))


def _name(live: Live, word: Word) -> str:
    if not (holder := live.holder):
        raise unauthorized("The token has been revoked.")
    return holder.name or UnverifiedName(word.by)


def _unpacks_beyond(data: bytes, most: int) -> bool:
    with suppress(EOFError, OSError, zlib.error), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        return stream.seek(most + 1) > most
    return False  # loading says what is wrong with it
