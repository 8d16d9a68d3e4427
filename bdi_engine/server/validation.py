"""Checks on a request to the API that the web framework leaves out."""

from codecs import BOM_UTF8

from fastapi import Request
from pydantic_core import from_json

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable


async def known_parameters(request: Request) -> None:
    """Refuse a parameter that the route would ignore, and so answer another question than was asked."""
    route = request.scope["route"]
    if route.name != "load":  # its parameters are one model, which forbids others by itself
        takers = (route.dependant, *route.dependant.dependencies)
        known = [parameter.alias for taker in takers for parameter in taker.query_params]
        for name in request.query_params.keys() - known:
            raise InputError(f"This route's address takes no parameter {printable(name)}{did_you_mean(name, known)}.")


async def valid_json(request: Request) -> None:
    """Refuse what Python's lenient parser has let through: lone surrogates, NaN and deep nesting."""
    if request.scope["route"].body_field:
        try:
            from_json((await request.body()).removeprefix(BOM_UTF8), allow_inf_nan=False)
        except ValueError as error:
            raise InputError(f"The body must be valid JSON, sent as application/json: {error}.") from None
