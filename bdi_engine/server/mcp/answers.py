"""What the reading processes do for the tools. Answers are text for a model, and so are kept short."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from bdi_engine.explain.english import counted
from bdi_engine.live.prompts import prompts
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import Term
from bdi_engine.reader import Reader

Fingerprints: TypeAlias = dict[tuple[str, Term], str]  # by verb, and by anything that can name the desire

_LONGEST = 100_000  # characters


def table(reader: Reader, /, sparql: str, limit: int, **options: Any) -> str:
    """Run a query, and return its first rows as tab-separated text."""
    results, prefixes = reader.query(sparql, **options), reader.prefixes
    warning = f"{results.warning}\n" if results.warning else ""
    if results.form == "ASK":
        return warning + ("true" if results.boolean else "false")
    rows = ("\t".join(shorten(term, prefixes) if term else "" for term in row) for row in results.terms[:limit])
    fitting = _fitting(rows)
    shown = f", of which the first {len(fitting):,} are shown" if len(results) > len(fitting) else ""
    return warning + "\n".join([f"{counted(len(results), 'row')}{shown}.", "\t".join(results.variables), *fitting])


def trace(reader: Reader, /, verb: str, *arguments: str, **options: Any) -> tuple[str, Fingerprints]:
    """Return the text of the reader's answer to `verb`, and the fingerprints that the text shows."""
    answer = getattr(reader, verb)(*arguments, **options)
    lines = str(answer).split("\n")
    left_out = len(lines) - len(fitting := _fitting(lines))
    text = "\n".join(fitting + [f"(cut here, with {counted(left_out, 'more line')})"] * bool(left_out))
    shown: Fingerprints = {}
    with reader._mind.reading():
        for prompt in prompts(reader._mind.record, answer.steps):
            if (fingerprint := prompt.command.facts.get("fingerprint")) and fingerprint in text:
                desire = reader._mind.desires.get(prompt.desire)
                shown |= {(prompt.verb, name): fingerprint for name in (desire.iri, desire.goal.iri, *desire.things)}
    return text, shown


def _fitting(lines: Iterable[str]) -> list[str]:
    """The first lines that fit in an answer, each whole, unless the very first is too long by itself."""
    fitting, room = list[str](), _LONGEST
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            return fitting or [f"{line[:_LONGEST]}... (cut)"]
        fitting.append(line)
    return fitting
