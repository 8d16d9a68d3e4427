"""The routes for monitors: `/health` and `/metrics`."""

import asyncio
import time
from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from bdi_engine.errors import BdiError
from bdi_engine.server.access import Live
from bdi_engine.server.metrics import Metric, exposition, store_metrics

public, private = APIRouter(tags=["Monitoring"]), APIRouter(tags=["Monitoring"])

_ANSWER_SECONDS = 10


@public.head("/health", include_in_schema=False)
@public.get("/health")
async def health(live: Live) -> Response:
    """Answer 200 if the agent is at work, and 503 if it is `failing`, `stuck` or `stopping`. It needs no token."""
    status = await _status(live)
    return JSONResponse({"status": status}, 200 if status == "ok" else 503)


@private.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(live: Live) -> Response:
    """Metrics in Prometheus's text format."""
    (found, commit), status = await asyncio.gather(live.read(store_metrics), _status(live))
    shown, as_of = live.served.readers.projected
    lag = max(time.time() - as_of, 0) if shown < commit else 0
    found.append(Metric("projection_lag_seconds", "How far the RDF for SPARQL is behind the journal.", lag))
    found.append(Metric("healthy", "1 if /health says ok, and otherwise 0.", status == "ok"))
    body, media_type = exposition(found)
    return Response(body, media_type=media_type)


async def _status(live: Live) -> str:
    with suppress(TimeoutError, BdiError):
        async with asyncio.timeout(_ANSWER_SECONDS):
            return str(await live.served.owner.call(None, "health"))
    return "stopping" if live.served.owner.gone.is_set() else "stuck"
