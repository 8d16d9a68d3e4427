"""The page, its files, and what it reads."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from bdi_engine.explain.picture.showing import STYLE_SHEET
from bdi_engine.explain.trend import Unit
from bdi_engine.intentions.quorums import UnverifiedName
from bdi_engine.record.querying import Scope
from bdi_engine.record.questions import questions
from bdi_engine.server.access import Access, Live
from bdi_engine.server.explorer import answering, finding, lists, querying, views
from bdi_engine.server.explorer.timeline import timeline
from bdi_engine.server.reports import ReportFilters

_FILES = {path.name: path for path in (*Path(__file__).with_name("static").iterdir(), STYLE_SHEET)}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# With Trusted Types required and no policy allowed, the browser refuses to take any string for markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

pages = APIRouter(include_in_schema=False)
api = APIRouter(prefix="/api/explorer", include_in_schema=False)


@pages.get("/")
async def page() -> FileResponse:
    return await file("index.html")


@pages.get("/explorer/{name}")
async def file(name: str) -> FileResponse:
    if name not in _FILES:
        raise HTTPException(404, "The explorer has no such file.")
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
    return FileResponse(_FILES[name], media_type=_TYPES[_FILES[name].suffix], headers=headers)


@api.get("/waiting")
async def waiting(live: Live, limit: Annotated[int, Query(ge=1, le=500)] = 10, unit: Unit | None = None) -> Any:
    return await live.read(views.waiting, limit, unit)


@api.get("/list")
async def list_page(
    live: Live, filters: ReportFilters, sort: str = "formed", page: Annotated[int, Query(ge=1)] = 1
) -> Any:
    return await live.read(lists.page, filters, sort, page)


@api.get("/held-up")
async def held_up(live: Live, thing: str) -> Any:
    return await live.read(lists.held_up, thing)


@api.get("/search")
async def search(request: Request, live: Live, text: Annotated[str, Query(max_length=1000)] = "") -> Any:
    state = request.app.state
    if not hasattr(state, "names"):
        readers = live.served.readers  # not `live.read`, which ends with the request
        state.names = finding.NameSearch(lambda coverage: readers.read(finding.names_since, coverage))
    candidates, complete = await state.names.candidates(text)
    return await live.read(finding.found, text, candidates) | {"complete": complete}


@api.get("/thing")
async def about(live: Live, thing: str) -> Any:
    return await live.read(views.thing, thing)


@api.get("/trace")
async def trace(live: Live, thing: str) -> Any:
    return await live.read(views.trace, thing)


@api.get("/why-not")
async def why_not(live: Live, thing: str, at: str | None = None) -> Any:
    return await live.read(views.why_not, thing, at)


@api.get("/workspaces")
async def workspaces(live: Live, thing: str, group: int = 0, text: Annotated[str, Query(max_length=200)] = "") -> Any:
    return await live.read(views.workspaces, thing, group, text)


@api.get("/timeline")
async def over_time(
    live: Live, thing: str, limit: Annotated[int, Query(ge=1, le=1000)] = 100, glance: bool = False
) -> Any:
    return await live.read(timeline, thing, limit, glance=glance)


@api.get("/standing")
async def standing(live: Live, desire: str) -> Any:
    return await live.read(answering.standing, desire, _approver(live))


@api.get("/approvals")
async def approvals(live: Live) -> Any:
    return await live.read(answering.approvals, _approver(live))


def _approver(live: Access) -> str | None:
    holder = live.holder
    return (holder.name or UnverifiedName("?")) if holder and holder.may("approve") else None


@api.post("/query")
async def query(
    live: Live,
    query: Annotated[str, Body()],
    scope: Annotated[Scope, Body()] = "all",
    at: Annotated[str | None, Body()] = None,
    known_at: Annotated[str | None, Body(alias="known-at")] = None,
) -> Response:
    return Response(await live.read(querying.answer, query, scope, at, known_at), media_type="application/json")


@api.get("/questions")
async def competency_questions() -> Any:
    return [{"number": each.number, "wording": each.wording, "text": each.text} for each in questions().values()]
