"""The routes that ask, and change nothing."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from bdi_engine.beliefs.sources import Source
from bdi_engine.reader import Reader
from bdi_engine.server import answers
from bdi_engine.server.access import Live

router = APIRouter(prefix="/api", tags=["Asking"])

Thing = Annotated[str, Query(description="An IRI, a prefixed name or a local name, such as INV-42.")]
TextOrJson = Literal["json", "text"]

_TYPES = {"json": "application/json", "turtle": "text/turtle", "html": "text/html"}


@router.get("/server")
async def server(live: Live) -> dict[str, Any]:
    """The agent file's name, the clock, the prefixes, and whether the token that was sent may write."""
    own = {"agent": live.served.settings.agent_name, "may_write": live.has_token}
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
    return StreamingResponse(live.served.listeners.stream(cursor), media_type="text/event-stream")


async def _trace(live: Live, verb: str, format: str, *arguments: str, **options: object) -> Response:
    text = await live.read(answers.trace, verb, format, arguments, options)
    return Response(text, media_type=_TYPES.get(format, "text/plain"))


def _source(source: Source) -> dict[str, Any]:
    return {key: getattr(source, key) for key in ("name", "loads", "last_loaded", "valid_from", "forgotten", "erased")}
