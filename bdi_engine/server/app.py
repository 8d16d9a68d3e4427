"""The routes, who may call each, and how each way of failing becomes a status code."""

from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from bdi_engine.errors import BdiError, InputError
from bdi_engine.live.encoding import encodable
from bdi_engine.live.limits import LimitError
from bdi_engine.live.readers import Readers
from bdi_engine.rdf.names import printable
from bdi_engine.record.clock import Clock
from bdi_engine.server import answers, listeners, metrics, monitoring, reads, reports, sparql, writes
from bdi_engine.server.access import Live, Served, needs, own_path, unauthorized
from bdi_engine.server.explorer import routes as explorer
from bdi_engine.server.explorer import views
from bdi_engine.server.guard import Guard
from bdi_engine.server.live_wording import for_live_agent
from bdi_engine.server.media import NotAcceptableError
from bdi_engine.server.settings import Settings
from bdi_engine.server.validation import known_parameters, valid_json

_STATUSES = {NotAcceptableError: 406, InputError: 400, LimitError: 503, BdiError: 500}
_REFUSED = (BdiError, HTTPException, RequestValidationError, ClientDisconnect)
_QUERIES = {("GET", "/sparql"): sparql.query, ("POST", "/sparql"): sparql.posted_query}
_signing_in = APIRouter(prefix="/api", tags=["Signing in"])


class Refusal(BaseModel):
    """The body of every error response."""

    error: str


@_signing_in.post("/session")
async def session(live: Live, ticket: Annotated[str, Body(embed=True)]) -> dict[str, str | None]:
    """Trade the ticket in a link from `bdi token --link`, or a token, for one that lasts until the server stops."""
    if redeemed := live.served.tokens.redeem(ticket):
        token, holder = redeemed
        return {"token": token, "name": holder.name, "right": holder.right}
    raise unauthorized("This link has been used, or is too old. `bdi token --link` prints a new one.")


def readers_for(settings: Settings) -> Readers:
    modules = [module.__name__ for module in (answers, views, listeners, metrics)]
    return Readers(settings.folder, Clock(), settings.limits, modules)


def build_app(served: Served) -> ASGIApp:
    refusals: dict[int | str, dict[str, Any]] = {code: {"model": Refusal} for code in ("4XX", "5XX")}
    app = FastAPI(
        title="bdi-engine",
        version=version("bdi-engine"),
        docs_url=None,  # these two pages would fetch their scripts from another site
        redoc_url=None,
        responses=refusals,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.served = served
    bearer, may_read = Depends(HTTPBearer(auto_error=False)), needs("read")  # the first only describes it
    reading = [] if served.settings.open_reads else [bearer, Depends(may_read)]
    strict = [Depends(known_parameters), Depends(valid_json)]
    app.include_router(sparql.router, dependencies=reading)
    app.include_router(reads.router, dependencies=[*reading, *strict])
    app.include_router(reports.router, dependencies=[*reading, *strict])
    app.include_router(writes.router, dependencies=[bearer, Depends(needs("administer")), *strict])
    app.include_router(writes.answers, dependencies=[bearer, Depends(needs("approve")), *strict])
    app.include_router(_signing_in, dependencies=strict)
    app.include_router(monitoring.public)
    app.include_router(monitoring.private, dependencies=reading)
    app.include_router(explorer.pages)
    app.include_router(explorer.api, dependencies=reading)
    for kind in _REFUSED:
        app.add_exception_handler(kind, _refuse)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        """Route a request. SPARQL queries bypass FastAPI, whose layers cost as much as answering a simple one."""
        if not (query := _QUERIES.get((scope["method"], own_path(scope)))):
            return await app(scope, receive, send)
        request = Request({**scope, "app": app}, receive)
        try:
            if reading:
                await may_read(request)
            response = await query(request)
        except _REFUSED as error:
            response = await _refuse(request, error)
        return await response(scope, receive, send)

    return Guard(route, served)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        return JSONResponse({"error": encodable(printable(" ".join(map(_sentence, error.errors()))))}, 400)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"error": encodable(for_live_agent(str(error)))}, status)


def _sentence(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid" or fault["loc"] == ("body",):
        return "The body must be a JSON object, sent with the Content-Type application/json."
    return f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}."
