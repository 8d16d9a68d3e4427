"""What the reading processes do for the tools. Answers are text for a model, and so are kept short."""

from typing import Any

from bdi_engine.explain.english import counted
from bdi_engine.rdf.names import shorten
from bdi_engine.reader import Reader

_LONGEST = 100_000  # characters


def table(reader: Reader, /, sparql: str, limit: int, **options: Any) -> str:
    results, prefixes = reader.query(sparql, **options), reader.prefixes
    warning = f"{results.warning}\n" if results.warning else ""
    if results.form == "ASK":
        return warning + ("true" if results.boolean else "false")
    rows = ("\t".join(shorten(term, prefixes) if term else "" for term in row) for row in results.terms[:limit])
    shown = f", of which the first {limit:,} are shown" if len(results) > limit else ""
    return _bounded(
        warning + "\n".join([f"{counted(len(results), 'row')}{shown}.", "\t".join(results.variables), *rows])
    )


def trace(reader: Reader, /, verb: str, *arguments: str, **options: Any) -> str:
    return _bounded(str(getattr(reader, verb)(*arguments, **options)))


def _bounded(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}\n(cut here, at {_LONGEST:,} characters)"
