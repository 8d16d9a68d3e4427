"""An endpoint's URL, and the parts of it that may be shown and stored."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import Term, iri
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import ENG

_GRAPH_PARAMETERS = ("default-graph-uri", "named-graph-uri", "using-graph-uri", "using-named-graph-uri")
_SECRET_PARAMETER = re.compile("key|token|pass|pwd|secret|auth|sig|credential", re.IGNORECASE)
_SERVICE = re.compile("/(?:query|update|sparql|statements)$")


class Address(NamedTuple):
    """A checked endpoint URL. Only `name` and `dataset` are safe to show or store."""

    url: str  # for requests only
    name: str
    dataset: Term  # the same for a store's query and update services
    names_graphs: bool
    hidden: tuple[str, ...]  # the values of parameters that `name` leaves out


def address_of(given: str) -> Address:
    """Parse and check an endpoint's URL. No error quotes the URL, since it may hold a password."""
    try:
        parts = urlsplit(given.strip())
        parameters = parse_qsl(parts.query, keep_blank_values=True)
        if "@" in parts.netloc or any(_SECRET_PARAMETER.search(name) for name, _ in parameters):
            raise InputError(
                "The endpoint's URL holds credentials, which other users of this machine can read. Set "
                "BDI_ENDPOINT_USER and BDI_ENDPOINT_PASSWORD, or BDI_ENDPOINT_TOKEN, instead."
            )
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
        host = parts.netloc.lower().encode("idna").decode()
        place = f"{parts.scheme}://{host}{quote(parts.path, safe='%/:@!$&()*+,;=')}"
        dataset = ENG[f"endpoint:{quote(_SERVICE.sub('', place.rstrip('/')), safe=':/')}"]
        iri(place)
    except ValueError:
        raise InputError("An endpoint is a whole http or https URL, such as http://localhost:7878/query.") from None
    graphs = [pair for pair in parameters if pair[0] in _GRAPH_PARAMETERS]
    others = [pair for pair in parameters if pair not in graphs]
    shown = [*([urlencode(graphs, safe=":/")] if graphs else []), *([digest(urlencode(others))[:8]] if others else [])]
    return Address(
        f"{place}?{urlencode(parameters)}" if parameters else place,
        f"{place}?{'&'.join(shown)}" if shown else place,
        dataset,
        bool(graphs),
        tuple(value for _, value in others),
    )


def services(url: str, update_url: str | None) -> tuple[Address, Address]:
    """Return the addresses for queries and for updates. Oxigraph and Fuseki call theirs /query and /update."""
    reading = re.sub(r"/update(?=$|\?)", "/query", url.strip(), count=1)
    return address_of(reading), address_of(update_url or re.sub(r"/query(?=$|\?)", "/update", reading, count=1))
