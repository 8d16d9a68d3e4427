"""Media types, and which of them a client would rather have."""

from functools import lru_cache

from bdi_engine.errors import InputError

RESULTS = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/xml": "xml",
}
RDF = {
    "text/turtle": "turtle",
    "application/n-triples": "ntriples",
    "application/rdf+xml": "rdfxml",
    "application/ld+json": "jsonld",
    "application/trig": "trig",
    "application/n-quads": "nquads",
    "application/turtle": "turtle",
    "application/x-turtle": "turtle",
    "text/n3": "turtle",
    "text/plain": "ntriples",
    "application/json": "jsonld",
    "application/xml": "rdfxml",
}
TABLES = {
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/jsonl": "jsonl",
    "application/x-ndjson": "jsonl",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.ms-excel": "xls",
    "application/vnd.oasis.opendocument.spreadsheet": "ods",
}


class NotAcceptableError(InputError):
    """The answer can be written in no type that the client takes."""


def media_type(header: str) -> str:
    return header.partition(";")[0].strip().lower()


@lru_cache(maxsize=16)
def negotiate(accept: str, offered: tuple[str, ...]) -> str:
    """Pick a media type for an Accept header: by quality, then the more specific range, then the offer's order."""
    qualities = {media_type(entry): _quality(entry) for entry in (accept.strip() or "*/*").split(",")}

    def rank(offer: str) -> tuple[float, int]:
        ranges = (offer, f"{offer.partition('/')[0]}/*", "*/*")
        return next(((qualities[each], -place) for place, each in enumerate(ranges) if each in qualities), (0, 0))

    if rank(best := max(offered, key=rank))[0] > 0:
        return best
    raise NotAcceptableError(f"The Accept header allows none of this answer's types: {', '.join(offered)}.")


def _quality(entry: str) -> float:
    for parameter in entry.split(";")[1:]:
        name, _, value = parameter.partition("=")
        if name.strip().lower() == "q":
            try:
                return float(value)
            except ValueError:
                return 0
    return 1
