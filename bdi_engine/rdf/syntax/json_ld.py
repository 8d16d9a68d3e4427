"""JSON-LD with local copies of its remote contexts, and without the standard's silent losses."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyoxigraph as ox

from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.syntax.faults import MAX_NESTING, Fault

_KEYWORDS = frozenset(
    f"@{word}"
    for word in re.findall(
        r"\w+", "context direction graph id included index json language list nest none reverse set type value"
    )
)
_TOO_DEEP = f"it is nested more than {MAX_NESTING} deep, which is the limit"


class JsonLd:
    """A checked JSON-LD text, with its remote contexts inlined.

    `local_copy` gives the text of the context at a URL, or None.
    """

    def __init__(self, text: str, local_copy: Callable[[str], str | None]) -> None:
        self._local_copy = local_copy
        self._opaque = {"@value"}  # keys whose values may be JSON literals
        self._inlined = False
        data = _load(text)
        self._visit(data, 1)
        self.text = json.dumps(data) if self._inlined else text
        self.says_it_is_empty = isinstance(data, dict) and data.get("@graph") == []

    def _visit(self, data: Any, depth: int) -> None:
        if depth > MAX_NESTING:
            raise Fault(_TOO_DEEP)
        if isinstance(data, list):
            for item in data:
                if isinstance(item, dict | list):
                    self._visit(item, depth + 1)
        elif isinstance(data, dict):
            if "@context" in data:
                data["@context"] = self._context(data["@context"], depth + 1)
            for key, value in data.items():
                if key[:1] == "@" and key not in _KEYWORDS and key[1:].isalpha():
                    hint = did_you_mean(key.lower(), _KEYWORDS)
                    raise Fault(f'the key "{key}" is not a JSON-LD keyword{hint}, so its value would be lost')
                if isinstance(value, dict | list) and key != "@context":
                    (_check_depth if key in self._opaque else self._visit)(value, depth + 1)

    def _context(self, context: Any, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise Fault(f"its contexts include each other, or {_TOO_DEEP}")
        if isinstance(context, str):
            return self._context(self._remote(context), depth + 1)
        if isinstance(context, list):
            parts = [self._context(part, depth + 1) for part in context]
            return [item for part in parts for item in (part if isinstance(part, list) else [part])]
        if isinstance(context, dict):
            if isinstance(address := context.get("@import"), str):
                if not isinstance(imported := self._remote(address), dict):
                    raise Fault(f"the context {address} is imported, so it must be one JSON object")
                del context["@import"]
                context = imported | context
            _check_depth(context, depth)
            _check_chains(context)
            for term, definition in context.items():
                if isinstance(definition, dict) and "@context" in definition:
                    definition["@context"] = self._context(definition["@context"], depth + 2)
                if definition == "@value" or (isinstance(definition, dict) and definition.get("@type") == "@json"):
                    self._opaque.add(term)
        return context

    def _remote(self, address: str) -> Any:
        try:
            text = self._local_copy(address)
            data = None if text is None else _load(text)
        except Fault as fault:
            place = f" (line {fault.line})" if fault.line else ""
            raise Fault(f"the local copy of the context {address} cannot be read{place}: {fault}") from None
        if text is None:
            raise Fault(
                f"it needs the context {address}, and contexts are never fetched. "
                f"Save a copy, and supply it with --context URL=FILE, as in --context {address}=context.jsonld"
            )
        if not isinstance(data, dict) or "@context" not in data:
            raise Fault(f'the local copy of the context {address} has no "@context" key')
        self._inlined = True
        return data["@context"]


def checked(quads: Iterable[ox.Quad]) -> Iterator[ox.Quad]:
    """Pass on the quads of a lenient parse, and raise Fault for any that a strict one would silently drop."""
    good: set[object] = set()
    for quad in quads:
        predicate, value = quad.predicate, quad.object
        if predicate not in good:
            if not _is_valid(predicate):
                raise Fault(
                    f'the key "{predicate.value}" is not mapped to an IRI, so its values would be lost. '
                    'Define it in "@context", give an "@vocab", or map it to null to leave it out. '
                    "Plain JSON needs a mapping instead, which `bdi map` drafts"
                )
            good.add(predicate)
        for term in (quad.subject, value, quad.graph_name):
            if term not in good:
                if not _is_valid(term):
                    raise Fault(f"{term} has a relative or ill-formed IRI, label or language tag, and would be lost")
                good.add(term)
        yield quad


def _is_valid(term: object) -> bool:
    try:
        if isinstance(term, ox.NamedNode | ox.BlankNode):
            type(term)(term.value)
        elif isinstance(term, ox.Literal):
            ox.Literal("", language=term.language) if term.language else ox.NamedNode(term.datatype.value)
    except ValueError:
        return False
    return True


def _load(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise Fault(error.msg, error.lineno, error.colno, foreign=not text[: error.pos].strip()) from None
    except RecursionError:
        raise Fault(_TOO_DEEP) from None
    except ValueError:
        raise Fault("a number has too many digits. Write it as a string with a datatype") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Fault(f'the key "{key}" appears twice in one object. Put its values in one array')
    return found


def _check_depth(data: Any, depth: int) -> None:
    if isinstance(data, dict | list):
        if depth > MAX_NESTING:
            raise Fault(_TOO_DEEP)
        for item in data.values() if isinstance(data, dict) else data:
            _check_depth(item, depth + 1)


def _check_chains(context: dict[str, Any]) -> None:
    """Refuse a long chain of terms that are defined by other terms, which would overflow Oxigraph's stack."""
    waiting = {}
    for term, definition in context.items():
        parts = [term, *(definition.values() if isinstance(definition, dict) else [definition])]
        names = {name for part in parts if isinstance(part, str) for name in (part, part.partition(":")[0])}
        waiting[term] = {name for name in names - {term} if not name.startswith("@")}
    for _ in range(MAX_NESTING):
        waiting = {term: names for term, names in waiting.items() if any(name in waiting for name in names)}
        if not waiting:
            return
    raise Fault(f'the context defines "{next(iter(waiting))}" through itself, or through over {MAX_NESTING} terms')
