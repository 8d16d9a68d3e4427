"""What a habit expects its calls to return. A model may have gone on only because a check said "clear", `true` or 0."""

import re
from collections.abc import Collection, Iterator

from bdi_engine.journal.schema import Move
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, literal, text_of

_MOST_VERDICTS = 10  # once as many have led on in the same way, the result is taken to have no bearing
_WORDS = re.compile(r"[^\W\d]+([ -][^\W\d]+){0,2}")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d{1,3})?")
_SIGNS = {"< 0": "below zero", "= 0": "zero", "> 0": "above zero"}


def verdicts_in(results: Bindings, but: Collection[str] = ()) -> dict[str, list[str]]:
    """Return the results that may be verdicts: truth values, signs of numbers, and texts of up to three words."""
    return {
        name: [_verdict(term)]
        for name, term in results.items()
        if name not in but and (_verdict(term) in _SIGNS or _WORDS.fullmatch(re.split("[/#]", text_of(term))[-1]))
    }


def unexpected(move: Move, results: Bindings) -> Iterator[str]:
    """Yield the names of the results that differ from all that this step has met before."""
    for name, seen in _expected(move).items():
        if _verdict(results.get(name)) not in seen:
            yield name


def expect_too(move: Move, results: Bindings) -> None:
    """Add these results to those that a step expects."""
    for name in list(unexpected(move, results)):
        move["expects"] = {**move["expects"], name: [*move["expects"][name], _verdict(results.get(name))]}


def in_words(name: str, term: Term | None) -> str:
    if term is None:
        return f"no {name[1:]}"
    sign = _SIGNS.get(_verdict(term))
    return f"{name[1:]} = {text_of(term)[:100]}{f' ({sign})' if sign else ''}"


def as_filters(move: Move) -> str:
    """Return a pattern that holds if a step's results are as expected. A missing result never passes."""

    def test(name: str, verdict: str) -> str:
        return f"xsd:double({name}) {verdict}" if verdict in _SIGNS else f"STR({name}) = {literal(text_of(verdict))}"

    return " ".join(
        f"FILTER({' || '.join(test(name, verdict) for verdict in seen if verdict)})"
        for name, seen in _expected(move).items()
    )


def _expected(move: Move) -> dict[str, list[str]]:
    return {name: seen for name, seen in move.get("expects", {}).items() if len(seen) < _MOST_VERDICTS}


def _verdict(term: Term | None) -> str:
    """Reduce a result to what is compared: a number to its sign, anything else to itself."""
    if term and _NUMBER.fullmatch(text_of(term)):
        number = float(text_of(term))
        return "< 0" if number < 0 else "> 0" if number else "= 0"
    return term or ""
