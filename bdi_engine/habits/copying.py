"""Tells a value that a model copied from one that it made up. Only the first kind can become a variable."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from bdi_engine.journal.schema import Copy
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import Term, Triple, is_iri, is_literal, local_name, text_of
from bdi_engine.record.record import digest

_LONGEST_PATH = 3
_MOST_SOURCES = 6  # a value that is found in more places tells nothing
_CONFIRMATIONS = 3  # distinct values

Trail = tuple[list[str], list[Triple]]  # a source, and the statements along it


def sources_of(value: Term, roots: Mapping[str, Term], shown: Collection[Triple], world: Statements) -> list[Trail]:
    """Return each path from a root to the value, along statements that the model saw and that leave no choice."""
    links: dict[Term, list[tuple[str, Term, Triple]]] = defaultdict(list)
    for statement in sorted(shown):
        subject, predicate, other = statement
        if list(islice(world.match(subject, predicate, None), 2)) == [statement]:
            links[subject].append((predicate, other, statement))
        if not is_literal(other) and list(islice(world.match(None, predicate, other), 2)) == [statement]:
            links[other].append((f"^{predicate}", subject, statement))

    def follow(path: list[str], nodes: list[Term], statements: list[Triple]) -> Iterator[Trail]:
        if nodes[-1] == value:
            yield path, statements
        elif len(statements) < _LONGEST_PATH:
            for link, node, statement in links[nodes[-1]]:
                # A way that leads through another root is that root's.
                if node not in nodes and (node == value or node not in roots.values()):
                    yield from follow([*path, link], [*nodes, node], [*statements, statement])

    found = [trail for name, term in sorted(roots.items()) for trail in follow([name], [term], [])]
    found = [trail for trail in found if not trail[1]] or found
    return found if len(found) <= _MOST_SOURCES else []


def observed(variable: str, value: Term, sources: list[list[str]], *, one_of_few: bool) -> Copy:
    """Return what one case shows of where a value was copied from.

    One case makes it sure if a source has the variable's own name, or if nobody would hit on the value by chance.
    """
    named = any(_plain(source[-1]) == _plain(variable) for source in sources)
    sure = bool(sources) and (named or (not one_of_few and _is_distinctive(value)))
    return {"sources": sources, "seen": [digest(value)[:2]], "sure": sure}


def narrowed(known: Mapping[str, Copy], now: Mapping[str, Copy]) -> dict[str, Copy]:
    """Keep the sources that have given the model's value every time."""
    copies = {**now, **known}
    for variable in known.keys() & now.keys():
        old, new = known[variable], now[variable]
        sources = [source for source in old["sources"] if source in new["sources"]]
        if sources or not old["sure"]:  # one case that lacks a value says nothing against a sure source
            seen = sorted({*old["seen"], *new["seen"]})[:_CONFIRMATIONS]
            sure = old["sure"] or len(seen) == _CONFIRMATIONS or (new["sure"] and sources == new["sources"])
            copies[variable] = {"sources": sources, "seen": seen, "sure": bool(sources) and sure}
    return copies


def pattern_for(copies: Mapping[str, Copy]) -> str:
    """Return a pattern that binds each variable from its sure sources. If there are several, they must agree."""
    parts = []
    for variable, copy in sorted(copies.items()):
        for place, (root, *links) in enumerate(copy["sources"] if copy["sure"] else ()):
            if links:
                parts.append(f"{root} {'/'.join(links)} {variable} .")
            elif root == variable:
                parts.append(f"FILTER(BOUND({variable}))")
            elif place or [variable] in copy["sources"]:
                parts.append(f"FILTER(sameTerm({root}, {variable}))")
            else:
                parts.append(f"BIND({root} AS {variable})")
    return " ".join(parts)


def _plain(name: str) -> str:
    name = local_name(name) if is_iri(name) else name[1:] if name[0] == "?" else ""
    return re.sub(r"^has(?=[A-Z_])|[_-]", "", name).casefold()


def _is_distinctive(value: Term) -> bool:
    """Return whether a value is unlikely to match by chance: a name or a sentence, not a word, date or round number."""
    text = text_of(value)
    if is_iri(value):
        return True
    if re.match(r"\d{4}-\d\d|\d\d?:\d\d", text) or text.isalpha():
        return False
    if re.fullmatch(r"[-+]?[\d.]+", text):
        return len(re.sub(r"\D", "", text).strip("0")) >= 4 and not re.fullmatch(r"(19|20)\d\d", text)
    return len(text) >= 5
