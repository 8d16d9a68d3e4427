"""The routes that ask, and change nothing."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from bdi_engine.beliefs.sources import Source
from bdi_engine.intentions.approval_lists import MOST_APPROVALS, Approval, Total
from bdi_engine.intentions.quorums import UnverifiedName
from bdi_engine.reader import Reader
from bdi_engine.server import answers
from bdi_engine.server.access import Live

router = APIRouter(prefix="/api", tags=["Asking"])

Thing = Annotated[str, Query(description="An IRI, a prefixed name or a local name, such as INV-42.")]
TextOrJson = Literal["json", "text"]

_TYPES = {"json": "application/json", "turtle": "text/turtle", "html": "text/html"}


class Waiting(BaseModel):
    approvals: list[Approval]
    totals: list[Total]
    has_more: bool


@router.get("/server")
async def server(live: Live) -> dict[str, Any]:
    """The agent file's name, the clock, the prefixes, and the `name` and `right` of the token that was sent."""
    name, right = (holder.name, holder.right) if (holder := live.holder) else (None, None)
    may_write = bool(holder and holder.may("approve"))
    own = {"agent": live.served.settings.agent_name, "name": name, "right": right, "may_write": may_write}
    return own | await live.read(answers.surroundings)


@router.get("/status")
async def status(
    live: Live, limit: Annotated[int, Query(ge=0, le=10**9)] = 20, format: TextOrJson = "json"
) -> Response:
    """Show what is waiting, and why."""
    return await _trace(live, "status", format, limit=limit)


@router.get("/explain")
async def explain(
    live: Live, thing: Thing, format: Literal["json", "text", "turtle", "mermaid", "html"] = "json"
) -> Response:
    """Explain what the agent did about a thing, and why."""
    return await _trace(live, "explain", format, thing, across=False)


@router.get("/why-not")
async def why_not(live: Live, thing: Thing, at: str | None = None, format: TextOrJson = "json") -> Response:
    """Explain why the agent did not act on a thing."""
    return await _trace(live, "why_not", format, thing, at=at)


@router.get("/history")
async def history(
    live: Live, thing: Thing, limit: Annotated[int, Query(ge=0, le=10**9)] = 100, format: TextOrJson = "json"
) -> Response:
    """How the beliefs about a thing changed over time."""
    return await _trace(live, "history", format, thing, limit=limit)


@router.get("/approvals")
async def approvals(
    live: Live,
    mine: Annotated[bool, Query(description="Only those that this token can approve.")] = False,
    goal: str | None = None,
    limit: Annotated[int, Query(ge=0, le=MOST_APPROVALS)] = MOST_APPROVALS,
) -> Waiting:
    """List what waits for approval, most urgent first, with its total."""
    by = None
    if mine:
        if not (holder := live.holder) or not holder.may("approve"):
            return Waiting(approvals=[], totals=[], has_more=False)
        by = holder.name or UnverifiedName("?")
    found = await live.read(Reader.approvals, by=by, goal=goal, limit=limit)
    return Waiting.model_validate(found, from_attributes=True)


@router.get("/sources")
async def sources(live: Live) -> list[dict[str, Any]]:
    """List the sources that have been loaded."""
    return list(map(_source, await live.read(Reader.sources)))


@router.get("/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def events(
    live: Live,
    after: Annotated[str, Query(description="An event's id, `start` or `now`.")] = "now",
    last_event_id: Annotated[str | None, Header(description="It takes the place of `after`.")] = None,
) -> Response:
    """Server-sent events, each with JSON data: loaded, desire, call, decision, outcome, problem and change."""
    cursor = await live.read(Reader.cursor, last_event_id or after)

    async def while_allowed() -> AsyncIterator[bytes]:
        async with aclosing(live.served.listeners.stream(cursor)) as stream:
            async for text in stream:
                if not (live.served.settings.open_reads or live.holder):  # its token has been revoked
                    return
                yield text

    return StreamingResponse(while_allowed(), media_type="text/event-stream")


async def _trace(live: Live, verb: str, format: str, *arguments: str, **options: object) -> Response:
    text = await live.read(answers.trace, verb, format, arguments, options)
    return Response(text, media_type=_TYPES.get(format, "text/plain"))


def _source(source: Source) -> dict[str, Any]:
    return {key: getattr(source, key) for key in ("name", "loads", "last_loaded", "valid_from", "forgotten", "erased")}
