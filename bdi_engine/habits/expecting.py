"""What a habit expects its calls to return. A model may have gone on only because a check said "clear" or `true`."""

from collections.abc import Collection, Iterator

from bdi_engine.desires.episode import Move
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, is_iri, text_of
from bdi_engine.record.record import digest

_MOST_VERDICTS = 3  # once as many have led on in the same way, the result is taken to have no bearing


def verdicts_in(results: Bindings, passed_on: Collection[str]) -> dict[str, list[str]]:
    """The single words and truth values that no later step takes."""
    return {
        name: [_digest(term)]
        for name, term in results.items()
        if name not in passed_on and not is_iri(term) and text_of(term).replace("_", "").isalpha()
    }


def unexpected(move: Move, results: Bindings) -> Iterator[str]:
    for name, seen in move.get("expects", {}).items():
        if len(seen) < _MOST_VERDICTS and _digest(results.get(name)) not in seen:
            yield name


def expect_too(move: Move, results: Bindings) -> None:
    for name in list(unexpected(move, results)):
        move["expects"] = {**move["expects"], name: [*move["expects"][name], _digest(results.get(name))]}


def _digest(term: Term | None) -> str:
    return digest(text_of(term) if term else "")[:8]
