"""The route for `bdi report`."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from bdi_engine.explain.report import Filters
from bdi_engine.explain.sheet import SheetFormat
from bdi_engine.server import answers
from bdi_engine.server.access import Live

router = APIRouter(prefix="/api", tags=["Asking"])

_TYPES = {
    "table": "text/plain",
    "csv": "text/csv",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


async def _filters(
    goal: str | None = None,
    status: Annotated[list[str] | None, Query(description="Statuses, or `open`.")] = None,
    obstacle: str | None = None,
    held_up_by: str | None = None,
    name: str | None = None,
    since: Annotated[str | None, Query(alias="from")] = None,
    until: Annotated[str | None, Query(alias="to")] = None,
) -> Filters:
    return Filters(goal, status, obstacle, held_up_by, name, since, until)


ReportFilters = Annotated[Filters, Depends(_filters)]


@router.get("/report", response_class=Response, responses={200: {"content": {kind: {} for kind in _TYPES.values()}}})
async def report(
    live: Live,
    filters: ReportFilters,
    sort: str = "formed",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=0)] = None,
    format: SheetFormat = "json",
) -> Response:
    """List the desires, with their reasons, approvers and calls."""
    content = await live.read(answers.report, format, vars(filters) | {"sort": sort, "offset": offset, "limit": limit})
    saved = {"Content-Disposition": f'attachment; filename="report.{format}"'} if format in ("csv", "xlsx") else None
    return Response(content, media_type=_TYPES[format], headers=saved)
