"""`/sparql`: the query operation of the SPARQL 1.1 Protocol."""

import json
from urllib.parse import parse_qs

from fastapi import APIRouter, HTTPException, Request, Response

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.server import answers, media
from bdi_engine.server.access import Access

router = APIRouter(tags=["SPARQL"])

_FORM, _DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
_READ_ONLY = "This endpoint is read-only. To tell the agent something, POST it as RDF to /api/load."
_OPTIONS = {
    "scope": "What the default graph holds: all, world or record.",
    "at": "As of what was true at this time.",
    "known-at": "As of what the agent believed at this time.",
}
_GRAPHS = {
    "default-graph-uri": "A belief to take as the default graph, as with FROM.",
    "named-graph-uri": "A belief to take as a named graph, as with FROM NAMED.",
}
_TEXT = {"schema": {"type": "string"}}
_PARAMETERS = [{"name": name, "in": "query", "description": t, **_TEXT} for name, t in (_OPTIONS | _GRAPHS).items()]
_ANSWER = {"200": {"description": "The answer", "content": dict.fromkeys([*media.RESULTS, *media.RDF], _TEXT)}}
_QUERY = {"name": "query", "in": "query", "required": True, **_TEXT}
_BODIES = {_DIRECT: _TEXT, _FORM: {"schema": {"type": "object", "properties": {"query": _TEXT["schema"]}}}}


@router.get("/sparql", openapi_extra={"parameters": [_QUERY, *_PARAMETERS], "responses": _ANSWER})
async def query(request: Request) -> Response:
    """Ask in SPARQL. The Accept header picks the format."""
    return await _answer(request, _fields(request.scope["query_string"]))


@router.post(
    "/sparql", openapi_extra={"parameters": _PARAMETERS, "requestBody": {"content": _BODIES}, "responses": _ANSWER}
)
async def posted_query(request: Request) -> Response:
    """Ask in SPARQL, as a form or as the body itself."""
    kind, address = media.media_type(request.headers.get("content-type", "")), request.scope["query_string"]
    if kind == "application/sparql-update":
        raise HTTPException(403, _READ_ONLY)
    if kind not in _BODIES:
        raise HTTPException(415, f"Send the query with the Content-Type {_DIRECT}, or as a form.")
    body = await request.body()
    fields = _fields(address + b"&" + body if kind == _FORM else address)
    if kind == _DIRECT:
        fields.setdefault("query", []).append(_text(body))
    return await _answer(request, fields)


async def _answer(request: Request, fields: dict[str, list[str]]) -> Response:
    if "update" in fields:
        raise HTTPException(403, _READ_ONLY)
    if "query" not in fields:
        raise InputError("Give a query, as in /sparql?query=ASK%7B%7D.")
    for name in ("query", *_OPTIONS):
        if len(fields.get(name, ())) > 1:
            raise InputError(f"The request has more than one {name}.")
    for name in fields.keys() - {"query", *_OPTIONS, *_GRAPHS}:
        # Clients add parameters of their own, such as `format`, so only a misspelling is refused.
        if hint := did_you_mean(name.lower(), [*_OPTIONS, *_GRAPHS]):
            raise InputError(f"There is no parameter {printable(name)}{hint}.")
    options = {name.replace("-", "_"): fields[name][0] for name in _OPTIONS if name in fields}
    dataset = [(graph, name == "named-graph-uri") for name in _GRAPHS for graph in fields.get(name, ())]
    text, accept = fields["query"][0].removeprefix("\ufeff"), ",".join(request.headers.getlist("accept"))
    live = Access(request)  # quicker than as a dependency
    body, kind, warning = await live.read(answers.sparql, text, accept, dataset, **options)
    warned = {"Warning": f"199 bdi-engine {json.dumps(warning)}"} if warning else {}
    return Response(body, media_type=kind, headers={"Vary": "Accept", **warned})


def _fields(encoded: bytes) -> dict[str, list[str]]:
    try:
        return parse_qs(_text(encoded), errors="strict", max_num_fields=1000)
    except ValueError:
        raise InputError("The request's parameters are not UTF-8 text, or there are more than 1,000.") from None


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise InputError("The request is not UTF-8 text.") from None
